//! git commands that throw work away, here or on a remote.

use std::path::Path;

use super::Objection;
use crate::Place;
use crate::git::Git;
use crate::options::Options;
use crate::paths::{Reach, reach, resolve};
use crate::word::Word;

pub(super) fn check(words: &[Word], folder: Option<&Path>, place: Place<'_>) -> Option<Objection> {
    let git = Git::read(words)?;
    let (subcommand, arguments) = git.subcommand()?;
    let options = Options::anywhere(arguments, "-o --push-option -e --exclude -b -B -c -C -s --source");
    if options.has("-n --dry-run -h --help") {
        return None;
    }
    let folder = git.folders.iter().fold(folder.map(Path::to_owned), |from, to| resolve(&to.text, from.as_deref()));
    let names_everything = || {
        options.operands.iter().any(|word| {
            // git expands wildcards itself, quoted or not.
            let reach = reach(&Word { globs: true, ..word.clone() }, folder.as_deref(), place);
            word.is(&[":/", ":/."]) || matches!(reach, Reach::Workspace | Reach::Contents | Reach::Home)
        })
    };
    let forced = options.has("-f") || options.has_long("--force");
    let discards = match subcommand {
        "push" => {
            let rewrites = forced || options.has_long("--force-with-lease") || options.has_long("--mirror");
            let by_refspec = options.operands.iter().any(|word| word.text.starts_with('+'));
            return (rewrites || by_refspec).then_some(Objection::Asks("is a force push"));
        }
        "reset" => options.has_long("--hard"),
        "clean" => true,
        "checkout" => forced || (!options.has("-p --patch --ours --theirs") && names_everything()),
        "switch" => forced || options.has("--discard-changes"),
        "restore" => (!options.has("-S --staged") || options.has("-W --worktree")) && names_everything(),
        "rm" => forced && !options.has("--cached") && names_everything(),
        "stash" => options.operands.first().is_some_and(|word| word.text == "clear"),
        _ => false,
    };
    discards.then_some(Objection::Asks("throws away uncommitted work"))
}
