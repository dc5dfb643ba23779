//! Shortens what programs print.

use std::hash::{DefaultHasher, Hash, Hasher};

const LONGEST_LINE: usize = 300;

/// At most `most` characters, and a mark if there were more.
pub fn clip(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(at, _)| format!("{}…", &text[..at]))
}

/// The first lines that are not blank.
pub fn head(text: &str, most: usize) -> String {
    let mut lines = shown(text);
    let kept = lines.by_ref().take(most).collect::<Vec<_>>().join("\n");
    if lines.next().is_some() { kept + "\n…" } else { kept }
}

/// The last lines that are not blank.
pub fn tail(text: &str, most: usize) -> String {
    let mut lines: Vec<_> = shown(text).rev().take(most).collect();
    lines.reverse();
    lines.join("\n")
}

pub fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}")).collect::<Vec<_>>().join("\n")
}

/// Each note on a line of its own, to follow a result.
pub fn notes(notes: &[String]) -> String {
    notes.iter().map(|note| format!("\n[{note}]")).collect()
}

/// Each line as a terminal would leave it: its last frame, without colours.
fn shown(text: &str) -> impl DoubleEndedIterator<Item = String> {
    let frames = text.lines().filter_map(|line| line.trim_end().rsplit('\r').next());
    frames.map(|frame| clip(plain(frame).trim_end(), LONGEST_LINE)).filter(|line| !line.is_empty())
}

fn plain(line: &str) -> String {
    let mut parts = line.split("\x1b[");
    let first = parts.next();
    let rest = parts.map(|part| part.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, after)| after));
    first.into_iter().chain(rest).flat_map(str::chars).filter(|&c| c == '\t' || !c.is_control()).collect()
}

/// A short name for the text, fit for a file.
pub fn digest(text: &str) -> String {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

/// The number that the text starts with.
pub fn number(text: &str) -> Option<u64> {
    text[..text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len())].parse().ok()
}

/// The parts of `file:line: rest` or `file:line:column: rest`.
pub fn located(text: &str) -> Option<(&str, u64, &str)> {
    text.match_indices(':').find_map(|(at, _)| {
        let after = &text[at + 1..];
        let rest = after.split_once(": ").map_or("", |(_, rest)| rest);
        Some((text[..at].trim_start(), number(after)?, rest))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_shortened_and_places_are_read() {
        assert_eq!(tail("a\n\n10%\r100%\n\x1b[31mred\x1b[0m\n", 2), "100%\nred");
        assert_eq!(head("a\nb\nc", 2), "a\nb\n…");
        assert_eq!(clip("价格表", 2), "价格…");
        assert_eq!(located("  my shop/a.rs:3:14: error: no"), Some(("my shop/a.rs", 3, "error: no")));
        assert_eq!(located("error: no"), None);
    }
}
