//! Puts a command to the guard.

use std::path::Path;

use toolcrib_guard::{Command, Place, Verdict};
use toolcrib_link::shell_word;

use crate::Session;

/// What is to be started.
#[derive(Clone, Debug)]
pub(crate) enum Line {
    Shell(String),
    /// A program, then its arguments.
    Words(Vec<String>),
}

/// `folder` is the absolute working folder.
pub(crate) fn judge(
    session: &Session,
    line: &Line,
    variables: &[(String, String)],
    folder: &Path,
    confined: bool,
) -> Verdict {
    let home = std::env::home_dir();
    let disposable = if confined { vec!["/tmp".into()] } else { Vec::new() };
    let place = Place { root: session.folder(), folder, home: home.as_deref(), disposable: &disposable, variables };
    let command = match line {
        Line::Shell(text) => Command::Shell(text),
        Line::Words(words) => Command::Words(words),
    };
    let config = session.host().config();
    toolcrib_guard::judge(command, place, &config.commands, &config.files.samples)
}

/// As a person would type it.
impl std::fmt::Display for Line {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let quoted = |word: &String| {
            let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "%+,-./:=@_".contains(c));
            if is_plain { word.clone() } else { shell_word(word) }
        };
        match self {
            Self::Shell(text) => f.write_str(text),
            Self::Words(words) => f.write_str(&words.iter().map(quoted).collect::<Vec<_>>().join(" ")),
        }
    }
}
