//! Judges shell commands before they run, with no I/O.

use std::path::{Path, PathBuf};

use toolcrib_policy::CommandSettings;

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

/// Judges bash text.
pub fn judge_shell(_text: &str, _place: Place<'_>, _settings: &CommandSettings) -> Verdict {
    Verdict::Allow { why: String::new() }
}

/// Judges a program and its arguments, which no shell will read.
pub fn judge_words(_words: &[String], _place: Place<'_>, _settings: &CommandSettings) -> Verdict {
    Verdict::Allow { why: String::new() }
}
