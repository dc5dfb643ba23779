//! Shortens what programs print.

use toolcrib_kit::fold::fold;
pub use toolcrib_kit::text::{clip, digest, notes};

const LONGEST_LINE: usize = 300;

/// The first lines that are not blank.
pub fn head(text: &str, most: usize) -> String {
    let lines = shown(text);
    if lines.len() > most { lines[..most].join("\n") + "\n…" } else { lines.join("\n") }
}

/// The last lines that are not blank.
pub fn tail(text: &str, most: usize) -> String {
    let lines = shown(text);
    lines[lines.len().saturating_sub(most)..].join("\n")
}

pub fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}")).collect::<Vec<_>>().join("\n")
}

/// Each line as a terminal would leave it: its last frame, without colours.
fn shown(text: &str) -> Vec<String> {
    let left = fold(text.as_bytes());
    left.lines().map(str::trim_end).filter(|line| !line.is_empty()).map(|line| clip(line, LONGEST_LINE)).collect()
}

/// The number that the text starts with.
pub fn number(text: &str) -> Option<u64> {
    text[..text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len())].parse().ok()
}

/// The parts of `file:line: rest` or `file:line:column: rest`.
pub fn located(text: &str) -> Option<(&str, u64, &str)> {
    text.match_indices(':').find_map(|(at, _)| {
        let after = &text[at + 1..];
        // First, or each colon of a long line would search the rest of it.
        let line = number(after)?;
        let rest = after.split_once(": ").map_or("", |(_, rest)| rest);
        Some((text[..at].trim_start(), line, rest))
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
        assert_eq!(located(&"a:".repeat(200_000)), None);
    }
}
