//! Defanging, done and undone.

use super::Kind;
use crate::Pattern;

/// Stands for a dot that was defanged, which shows that its writer took the name for an indicator.
pub const MARKED_DOT: u8 = 1;

pub struct Fangs(Pattern);

impl Fangs {
    pub fn new() -> Self {
        let bracketed = r" ?[\[({] ?(?:\.|dot|@|at) ?[\])}] ?|[\[({](?::|://|:/|//|/)[\])}]";
        // Letters only within a scheme, since a query may have `a[x]=1`.
        let scheme = r"h[tx]?\[[tx]{1,2}\][tx]?p|f\[[tx]\]p|h[tx]{2}p\[s\]|\[https?\]";
        // JSON's slash; then a zero-width space and the hyphens of word processors.
        Self(Pattern::new(&format!(r"(?i){bracketed}|{scheme}|\\/|\xE2\x80[\x8B\x90\x91]")).expect("it is fixed"))
    }

    /// Unless `is_whole`, what touches the end is left for the next time, when the space after it may have come.
    pub fn restored(&self, text: &[u8], is_whole: bool) -> Vec<u8> {
        let (mut restored, mut from) = (Vec::with_capacity(text.len()), 0);
        while let Some(found) = self.0.find(text, from).filter(|found| is_whole || found.end < text.len()) {
            restored.extend_from_slice(&text[from..found.start]);
            from = found.end;
            let mut written = text[found].trim_ascii().to_ascii_lowercase();
            restored.extend_from_slice(match &written[..] {
                b"\\/" => b"/",
                [0xe2, _, 0x8b] => b"",
                [0xe2, ..] => b"-",
                [b'h' | b'f', ..] => {
                    written.retain(u8::is_ascii_alphabetic);
                    &written
                }
                _ => match written[1..written.len() - 1].trim_ascii() {
                    b"." | b"dot" => &[MARKED_DOT],
                    b"at" => b"@",
                    inside => inside,
                },
            });
        }
        restored.extend_from_slice(&text[from..]);
        restored
    }
}

/// With its dots as they were meant.
pub fn plain(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(char::from(MARKED_DOT), ".")
}

/// An indicator in a form that no terminal or chat makes a link of.
pub fn defanged(kind: Kind, value: &str) -> String {
    let dotless = value.replace('.', "[.]");
    match kind {
        Kind::Ip | Kind::Domain => dotless.replace(':', "[:]"),
        Kind::Email => dotless.replace('@', "[@]"),
        Kind::Url => {
            let broken = dotless.replace("://", "[://]");
            broken.strip_prefix("http").map_or_else(|| broken.clone(), |rest| format!("hxxp{rest}"))
        }
        Kind::Hash | Kind::Cve | Kind::Registry => value.to_owned(),
    }
}
