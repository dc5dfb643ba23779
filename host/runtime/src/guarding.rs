//! Puts a command to the guard.

use std::path::Path;

use toolcrib_guard::{Place, Verdict};

use crate::Session;

/// What is to be started.
#[derive(Clone, Debug)]
pub(crate) enum Line {
    Shell(String),
    /// A program, then its arguments.
    Words(Vec<String>),
}

/// `folder` is the absolute working folder.
pub(crate) fn judge(session: &Session, line: &Line, folder: &Path, confined: bool) -> Verdict {
    let home = std::env::home_dir();
    let disposable = if confined { vec!["/tmp".into()] } else { Vec::new() };
    let place = Place { root: session.root(), folder, home: home.as_deref(), disposable: &disposable };
    let settings = &session.host().config().commands;
    match line {
        Line::Shell(text) => toolcrib_guard::judge_shell(text, place, settings),
        Line::Words(words) => toolcrib_guard::judge_words(words, place, settings),
    }
}
