//! Replacing one piece of text with another.

pub(crate) mod indent;
pub(crate) mod loose;
pub(crate) mod nearest;
#[cfg(test)]
mod tests;

use memchr::memmem::Finder;
use toolcrib_sdk::{Error, Result};

use crate::text::align::align;
use crate::text::document::{Document, Splice, Spliced};
use crate::text::lines::{self, Cursor};
use crate::words::{counted, places};

/// Which of several matches to replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Which {
    Only,
    All,
    /// From 1.
    Nth(u64),
}

#[derive(Debug)]
pub(crate) struct Edited {
    pub(crate) spliced: Spliced,
    /// What the caller would not expect.
    pub(crate) note: Option<&'static str>,
}

pub(crate) fn replace(document: &Document, old: &str, new: &str, which: Which) -> Result<Edited> {
    let text = &*document.text;
    if old.is_empty() && text.is_empty() {
        let splice = Splice { verbatim: true, ..Splice::new(0..0, new) };
        return Ok(Edited { spliced: document.splice([splice])?, note: None });
    }
    let are_same = old == new;
    let (old, new) = (&*document.normalize(old), &*document.normalize(new));
    if old.is_empty() {
        return Err(Error::invalid("The text to replace is empty. To insert, repeat a neighbouring line in both."));
    }
    if old == new {
        let but = if are_same { "" } else { " but for line ends, which stay as the file has them" };
        return Err(Error::invalid(format!("old_string and new_string are the same{but}.")));
    }

    let finder = Finder::new(old);
    let matches = || finder.find_iter(text.as_bytes());
    let Some(first) = matches().next() else { return replace_loosely(document, old, new, which) };
    let listed = |starts: &mut dyn Iterator<Item = usize>| {
        let mut cursor = Cursor::new(text);
        places(starts.map(|start| cursor.line_at(start)))
    };
    let (start, most) = match which {
        Which::All => (first, usize::MAX),
        Which::Nth(nth) => {
            let found = usize::try_from(nth.saturating_sub(1)).ok().and_then(|index| matches().nth(index));
            let missing = || {
                let (times, at) = (counted(matches().count() as u64, "time"), listed(&mut matches()));
                Error::not_found(format!("There is no occurrence {nth}: old_string occurs {times}, at {at}."))
            };
            (found.ok_or_else(missing)?, 1)
        }
        Which::Only => {
            if let Some(second) = finder.find(&text.as_bytes()[first + 1..]) {
                return Err(Error::invalid(match matches().count() {
                    1 => format!(
                        "old_string matches overlapping places, at {}. Add text around it.",
                        listed(&mut [first, first + 1 + second].into_iter())
                    ),
                    count => format!(
                        "old_string matches {count} places, at {}. Add text around it, or pass replace_all or occurrence.",
                        listed(&mut matches())
                    ),
                }));
            }
            (first, 1)
        }
    };
    let starts = finder.find_iter(&text.as_bytes()[start..]).take(most).map(|at| start + at);
    let spliced = document.splice(starts.map(|at| Splice::new(at..at + old.len(), new)))?;
    let is_among_tabs = text[lines::around(text, start)].starts_with('\t');
    let note = (is_among_tabs && new.contains("\n  ") && !old.contains("\n  "))
        .then_some("The new lines are indented with spaces, as sent, but the file uses tabs here.");
    Ok(Edited { spliced, note })
}

fn replace_loosely(document: &Document, old: &str, new: &str, which: Which) -> Result<Edited> {
    let text = &*document.text;
    let found = loose::find(text, old);
    match (&found[..], which) {
        ([range], Which::Only | Which::All) => {
            let fitted = indent::fit(text, range.clone(), &align(old, new));
            Ok(Edited { spliced: document.splice(fitted.splices)?, note: Some(fitted.note) })
        }
        ([], _) => Err(Error::not_found(format!("old_string was not found.{}", nearest::advice(text, old, new)))),
        _ => {
            let mut cursor = Cursor::new(text);
            let at = places(found.iter().map(|range| cursor.line_at(range.start)));
            Err(Error::invalid(format!(
                "old_string matches only if indentation is ignored, at {at}. Copy the text exactly, with enough around it."
            )))
        }
    }
}
