//! Recursive removal.

use std::path::Path;

use super::{Objection, STAY_INSIDE};
use crate::Place;
use crate::find::Find;
use crate::options::Options;
use crate::paths::{Reach, reach};
use crate::word::Word;

pub(super) fn check(program: &str, arguments: &[Word], folder: Option<&Path>, place: Place<'_>) -> Option<Objection> {
    let targets = match program {
        "rm" => {
            let options = Options::anywhere(arguments, "");
            if !options.has("-r -R") && !options.has_long("--recursive") {
                let empties = options.operands.iter().any(|word| reach(word, folder, place) == Reach::Contents);
                return objection(Reach::Contents).filter(|_| empties);
            }
            options.operands
        }
        "rimraf" => Options::anywhere(arguments, "").operands,
        "find" => Some(Find::read(arguments)).filter(|find| find.deletes)?.found,
        _ => return None,
    };
    let objections = targets.iter().filter_map(|target| objection(reach(target, folder, place)));
    objections.min_by_key(|objection| matches!(objection, Objection::Asks(_)))
}

fn objection(reach: Reach) -> Option<Objection> {
    let never = |does| Objection::Never { does, remedy: STAY_INSIDE };
    Some(match reach {
        Reach::Ordinary => return None,
        Reach::Contents => Objection::Asks("throws away uncommitted work by emptying the workspace"),
        Reach::Repository => Objection::Asks("throws away the repository"),
        Reach::EverythingIfUnset => Objection::Asks("removes everything if its variable is not set"),
        Reach::PerhapsOutside => Objection::Asks("may remove something outside the workspace"),
        Reach::Workspace => never("removes the workspace itself"),
        Reach::Home => never("removes the home folder"),
        Reach::Outside => never("removes a tree outside the workspace"),
    })
}
