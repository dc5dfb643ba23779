//! Shortens and escapes text, and adds notes to it.

/// At most `most` characters, and a mark if there were more.
pub fn clip(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(at, _)| format!("{}…", &text[..at]))
}

/// Its words, clipped.
pub fn one_line(text: &str, most: usize) -> String {
    clip(&text.split_whitespace().collect::<Vec<_>>().join(" "), most)
}

/// On one line, with whatever is invisible or would steer a terminal spelt out.
pub fn escaped(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            ' '..='~' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

/// Each note on a line of its own, to follow a result.
pub fn notes(notes: &[String]) -> String {
    notes.iter().map(|note| format!("\n[{note}]")).collect()
}

/// A short name for the text, fit for a file.
pub fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}
