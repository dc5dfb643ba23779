//! Judges shell commands before they run, with no I/O.
//!
//! The guard follows a script as bash would and finds each command that would really run. Each is
//! checked against two built-in lists, of what never runs and what always asks, and against the
//! user's prefixes.
//!
//! The two treat doubt differently. The lists catch mistakes, so they go by what a word is *likely*
//! to be, and keep quiet when there is no telling. The user's rules are promises, so they go by what
//! is *certain*, and a command that might break one asks.
//!
//! It is not a boundary: it reads no script file, follows no symlink and knows no language but the
//! shell's. The sandbox is the boundary.

mod find;
mod findings;
mod git;
mod lift;
mod lists;
mod options;
mod paths;
mod prefixes;
mod walk;
mod word;
mod wrappers;

use std::path::{Path, PathBuf};
use std::thread;

use toolcrib_policy::{CommandSettings, Patterns};

use findings::Findings;
use walk::Walker;
use word::Word;

/// Several times what the deepest text that is read at all needs in an unoptimised build.
const STACK: usize = 16 << 20;

/// Where a command would run. Every path is absolute.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// The workspace.
    pub root: &'a Path,
    /// The working folder.
    pub folder: &'a Path,
    /// The user's home.
    pub home: Option<&'a Path>,
    /// Other folders whose contents it may remove, such as the sandbox's own `/tmp`.
    pub disposable: &'a [PathBuf],
    /// The variables that the caller sets for it.
    pub variables: &'a [(String, String)],
}

/// What is to happen to a command. Each `why` is a sentence without its full stop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It runs.
    Allow {
        /// The rule that lets it.
        why: String,
    },
    /// A person is asked.
    Ask {
        /// The part that asks, and the rule.
        why: String,
        /// What a standing approval would cover, such as `git push`. None if it asks every time.
        subjects: Vec<String>,
    },
    /// It never runs.
    Deny {
        /// The part that is denied, and the rule.
        why: String,
        /// What to do instead.
        remedy: String,
    },
}

/// What is to be judged.
#[derive(Clone, Copy, Debug)]
pub enum Command<'a> {
    /// Bash text.
    Shell(&'a str),
    /// A program and its arguments, which no shell will read.
    Words(&'a [String]),
}

/// Judges bash text, where there are no samples.
pub fn judge_shell(text: &str, place: Place<'_>, settings: &CommandSettings) -> Verdict {
    judge(Command::Shell(text), place, settings, &Patterns::default())
}

/// Judges a program and its arguments, where there are no samples.
pub fn judge_words(words: &[String], place: Place<'_>, settings: &CommandSettings) -> Verdict {
    judge(Command::Words(words), place, settings, &Patterns::default())
}

/// Judges a command, which may run none of `samples`.
pub fn judge(command: Command<'_>, place: Place<'_>, settings: &CommandSettings, samples: &Patterns) -> Verdict {
    follow(command, place, settings, samples).verdict()
}

/// Judges bash text by the built-in lists alone. It also gives the first part that would run something that cannot
/// be named beforehand, as a sentence without its full stop.
pub fn inspect_shell(text: &str, place: Place<'_>) -> (Verdict, Option<String>) {
    let mut findings = follow(Command::Shell(text), place, &CommandSettings::default(), &Patterns::default());
    let unknown = findings.first_unknown.take();
    (findings.verdict(), unknown)
}

/// It works on a thread of its own, since the caller may be on what a guest has left of its stack, and
/// so that a panic in the parser is a refusal.
fn follow(command: Command<'_>, place: Place<'_>, settings: &CommandSettings, samples: &Patterns) -> Findings {
    let work = || {
        let mut walker = Walker::new(place, settings, samples);
        place.variables.iter().for_each(|(name, value)| walker.assign(name, Word::literal(value)));
        match command {
            Command::Shell(text) => walker.script(text, &Word::unknown()),
            Command::Words(words) => {
                walker.invoke(&Vec::from_iter(words.iter().map(|word| Word::literal(word))), &Word::unknown(), false)
            }
        };
        walker.into_findings()
    };
    let judged =
        thread::scope(|scope| thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work).ok()?.join().ok());
    judged.unwrap_or_else(|| {
        let mut failed = Findings::default();
        failed.deny("The guard failed while reading the command".to_owned(), "Try again, or write it more simply.");
        failed
    })
}
