//! Finding text whatever the space around its lines.

use std::ops::Range;

use memchr::memmem::Finder;

use crate::text::lines::{self, Cursor};
use crate::words::MOST_PLACES;

/// Candidates may overlap, so rejecting them without end would be quadratic.
const MOST_COMPARED: usize = 1 << 28;

/// The text with each line trimmed. Its lines keep their numbers.
pub(crate) fn trimmed(text: &str, trim: fn(&str) -> &str) -> String {
    let mut out = String::with_capacity(text.len());
    for line in text.split('\n') {
        out.push_str(trim(line));
        out.push('\n');
    }
    out.pop();
    out
}

/// The first few places where `old` is, if space at the ends of lines is ignored. As with an exact
/// match, it may start and end within a line, though not within a word.
pub(crate) fn find(text: &str, old: &str) -> Vec<Range<usize>> {
    if lines::is_blank(old) {
        return Vec::new();
    }
    let (mut haystack, needle) = (trimmed(text, str::trim), trimmed(old, str::trim));
    // A model ends its last line even where the file does not.
    if !text.ends_with('\n') {
        haystack.push('\n');
    }
    let (first, last) = (&old[lines::around(old, 0)], &old[lines::around(old, old.len())]);
    let needs_line_start = first.starts_with(char::is_whitespace);
    let needs_line_end = last.ends_with(char::is_whitespace) && !lines::is_blank(last);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let splits_word = |at: usize| haystack[..at].ends_with(is_word) && haystack[at..].starts_with(is_word);

    let (mut in_haystack, mut in_text) = (Cursor::new(&haystack), Cursor::new(text));
    // Where the line of a position starts in the text, and where the position itself is.
    let mut original = |at: usize| {
        let Some(start) = in_text.start_of(in_haystack.line_at(at)) else { return (text.len(), text.len()) };
        let line = &text[lines::around(text, start)];
        (start, start + line.len() - line.trim_start().len() + at - lines::around(&haystack, at).start)
    };
    let (finder, mut found, mut from) = (Finder::new(&needle), Vec::new(), 0);
    for _ in 0..=MOST_COMPARED / needle.len() {
        let next = finder.find(&haystack.as_bytes()[from..]).filter(|_| found.len() <= MOST_PLACES);
        let Some(start) = next.map(|at| from + at) else { return found };
        let end = start + needle.len();
        from = start + 1;
        let at_line_start = start == 0 || haystack[..start].ends_with('\n');
        let at_line_end = haystack[end..].starts_with('\n');
        if (needs_line_start && !at_line_start) || (needs_line_end && !at_line_end) {
            continue;
        }
        if splits_word(start) || splits_word(end) {
            continue;
        }
        let ((start_of_first, start), (start_of_last, end)) = (original(start), original(end));
        let end = match last {
            "" => start_of_last,
            _ if needs_line_end => lines::around(text, end).end,
            _ => end,
        };
        found.push(if at_line_start { start_of_first } else { start }..end);
    }
    // The search was cut short, so a lone match may not be the only one.
    if found.len() == 1 { Vec::new() } else { found }
}
