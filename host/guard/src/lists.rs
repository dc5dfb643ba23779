//! What never runs, and what always asks. No prefix changes either list.

mod discarding;
mod machine;
mod publishing;
mod removal;

use std::path::Path;

use crate::Place;
use crate::findings::Findings;
use crate::word::{Word, show};

const BY_HAND: &str = "No setting allows it: if it is really needed, ask the user to run it themselves.";
const STAY_INSIDE: &str =
    "No setting allows it: name what to remove inside the workspace, or ask the user to run it themselves.";

/// What a command does that puts it on a list.
#[derive(Clone, Copy)]
pub(crate) enum Objection {
    Never { does: &'static str, remedy: &'static str },
    Asks(&'static str),
}

pub(crate) const FORK_BOMB: Objection = never("is a fork bomb");
pub(crate) const WRITES_A_DISK: Objection = never("writes to a block device");
pub(crate) const RUNS_A_DOWNLOAD: Objection = Objection::Asks("runs a download as a program");
pub(crate) const RUNS_A_SAMPLE: Objection = Objection::Never {
    does: "runs a sample",
    remedy: "Look into it without running it, as the sec pack does. If it is meant to be run, the user can change `samples` under [files] in Toolcrib's config.",
};

const fn never(does: &'static str) -> Objection {
    Objection::Never { does, remedy: BY_HAND }
}

impl Objection {
    pub(crate) fn raise(self, words: &[Word], findings: &mut Findings) {
        match self {
            Self::Never { does, remedy } => {
                findings.deny(format!("{} {does}, which the guard never allows", show(words)), remedy);
            }
            Self::Asks(does) => findings.ask(format!("{} {does}, which always asks", show(words)), None),
        }
    }
}

/// Checks one command, which runs in `folder` if that is known.
pub(crate) fn check(words: &[Word], folder: Option<&Path>, place: Place<'_>) -> Option<Objection> {
    let (program, arguments) = words.split_first()?;
    if matches!(arguments, [only] if only.is(&["--help", "--version"])) {
        return None;
    }
    machine::check(program.program(), arguments, folder)
        .or_else(|| removal::check(program.program(), arguments, folder, place))
        .or_else(|| discarding::check(words, folder, place))
        .or_else(|| publishing::check(words))
}
