//! The built-in tools' advice, in a dialect's names.
//!
//! A result mixes a tool's own words with the user's files and commands, which must reach the model as they are. So
//! only known phrases are reworded, and only in the place where their tool puts them.

use crate::{Alias, Dialect};

/// What a tool's text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Said {
    /// Its output, whether or not it then failed.
    Output,
    /// Why it has none.
    Error,
}

#[derive(Clone, Copy)]
enum Place {
    /// An error's own lines. Those that it quotes from a file are numbered.
    Error,
    /// A line in brackets, among numbered ones.
    Note,
    /// One of the lines in brackets after a command's output, which starts with this.
    LastNote(&'static str),
    /// The marker at the end of a numbered line that was cut.
    CutLine,
}

/// The start of a tool's full name, a place in its text, and a phrase there that names a tool or a parameter.
const PHRASES: &[(&str, Place, &str)] = &[
    ("fs.read", Place::Note, "Go on with offset="),
    ("fs.read", Place::Note, ", so offset "),
    ("fs.read", Place::CutLine, " more: offset="),
    ("fs.read", Place::Error, ", so offset "),
    ("fs.read", Place::Error, "`path` is required: the file to read."),
    ("fs.", Place::Error, "the line numbers that fs_read adds."),
    ("fs.", Place::Error, "To create it, use fs_write."),
    ("fs.patch", Place::Error, "Give `patch` or `edits`"),
    ("exec.", Place::Error, "with no limit, use exec_start."),
    ("exec.", Place::LastNote("[Job "), "For more: exec_tail id="),
    ("exec.", Place::LastNote("[Timed out after "), "or use exec_start."),
    ("exec.", Place::LastNote("[The timeout was lowered "), "exec_start has none."),
    ("git.", Place::Error, "run git with exec.run."),
    ("git.", Place::Error, "run `git init` with exec.run."),
];

impl Dialect {
    /// Puts the advice in a built-in tool's text into the dialect's names. Its parameters are renamed too if the call
    /// came through `alias`.
    pub fn reword_notes(self, tool: &str, alias: Option<&Alias>, said: Said, text: &mut String) {
        for &(_, place, phrase) in PHRASES.iter().filter(|(start, ..)| tool.starts_with(start)) {
            if !text.contains(phrase) {
                continue;
            }
            let reworded = self.reword(&alias.map_or_else(|| phrase.to_owned(), |alias| alias.reword(phrase)));
            let mut lines: Vec<_> = text.split('\n').map(str::to_owned).collect();
            let mut is_last_note = true;
            for line in lines.iter_mut().rev() {
                let is_note = line.starts_with('[') && line.ends_with(']');
                is_last_note &= is_note;
                let Some(at) = line.rfind(phrase) else { continue };
                let number = line.split_once('\t').and_then(|(start, _)| start.trim().parse::<u64>().ok());
                let is_the_tools = match place {
                    Place::Error => said == Said::Error && number.is_none(),
                    Place::Note => is_note,
                    Place::LastNote(start) => is_last_note && line.starts_with(start),
                    Place::CutLine => number.is_some_and(|number| is_cut_marker(&line[at + phrase.len()..], number)),
                };
                if is_the_tools {
                    line.replace_range(at..at + phrase.len(), &reworded);
                }
            }
            *text = lines.join("\n");
        }
    }
}

/// A real marker names the line that it ends.
fn is_cut_marker(rest: &str, line: u64) -> bool {
    let column = rest.strip_prefix(&format!("{line} column=")).and_then(|rest| rest.strip_suffix(']'));
    column.is_some_and(|column| column.parse::<u64>().is_ok())
}
