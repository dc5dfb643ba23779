//! A few numbered lines, for a result or an error.

use std::fmt::Write;
use std::ops::Range;

use super::lines::{self, Cursor};

const MOST_LINES: usize = 30;
/// Bytes of one line.
const WIDTH: usize = 300;

/// The lines that the spans touch, each on a new line. For an empty span between two lines, both.
pub(crate) fn excerpt(text: &str, spans: &[Range<usize>]) -> String {
    let (mut out, mut cursor, mut shown, mut done) = (String::new(), Cursor::new(text), 0, 0);
    for span in spans {
        let (mut start, end) = (span.start.min(text.len()), span.end.min(text.len()));
        let is_gap = start == end && start > 0 && text.as_bytes()[start - 1] == b'\n';
        let last = if start == end { end } else { end - 1 };
        start = (start - usize::from(is_gap)).max(done);
        while start <= last && start < text.len() + usize::from(done <= start && !text.ends_with('\n')) {
            let number = cursor.line_at(start) + 1;
            if shown == MOST_LINES {
                let _ = write!(out, "\n[More from line {number} on.]");
                return out;
            }
            let line = lines::around(text, start);
            let _ = write!(out, "\n{number}\t{}", window(&text[line.clone()], start - line.start));
            (shown, done, start) = (shown + 1, line.end + 1, line.end + 1);
        }
    }
    if text.is_empty() { String::new() } else { out }
}

/// A line, cut down to the part around `focus` if it is long.
pub(crate) fn window(line: &str, focus: usize) -> String {
    let start = line.floor_char_boundary(focus.saturating_sub(WIDTH / 3).min(line.len().saturating_sub(WIDTH)));
    let end = line.floor_char_boundary(start + WIDTH);
    [if start > 0 { "…" } else { "" }, &line[start..end], if end < line.len() { "…" } else { "" }].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_touched_line_is_shown_once() {
        assert_eq!(excerpt("ab\ncd\nef\n", &[0..1, 1..2, 6..9]), "\n1\tab\n3\tef");
        assert_eq!(excerpt("ab\ncd\nef", &[3..3, 8..8]), "\n1\tab\n2\tcd\n3\tef");
    }

    #[test]
    fn long_lines_and_long_changes_are_cut() {
        let text = format!("{0}HERE{0}\n{1}", "é".repeat(5000), "x\n".repeat(99));
        let shown = excerpt(&text, &[10_000..10_004, 10_004..text.len()]);
        assert!(shown.contains("éHEREé") && shown.len() < 600 && shown.ends_with("[More from line 31 on.]"));
    }
}
