//! Notices a change that breaks a JSON, TOML or source file.

use serde::de::IgnoredAny;
use toolcrib_kit::{PARSED, extension};
use toolcrib_sdk::{Value, json, session};

use crate::text::codec::Codec;
use crate::text::document::Document;
use crate::text::lines;

/// Parsing TOML builds a tree many times the file's size.
const LARGEST_TOML: usize = 2 << 20;
const LARGEST_SOURCE: usize = 1 << 20;

/// Whether [`note`] may have anything to say of this file.
pub(crate) fn applies(path: &str) -> bool {
    ["json", "toml"].iter().chain(&PARSED).any(|known| *known == extension(path))
}

/// Something to say of a change.
pub(crate) enum Note {
    Said(String),
    /// Source is parsed by another pack, so only once the change is made: not while it races others, nor for each try.
    Source {
        path: String,
        before: Vec<u8>,
        after: Vec<u8>,
    },
}

impl Note {
    pub(crate) fn text(self) -> Option<String> {
        match self {
            Self::Said(text) => Some(text),
            Self::Source { path, before, after } => source_note(&path, &before, &after),
        }
    }
}

/// A note if `after` does not parse, though `before` did. For a new file, `before` is empty.
pub(crate) fn note(path: &str, before: &[u8], after: &[u8]) -> Option<Note> {
    if PARSED.contains(&&*extension(path)) && before.len().max(after.len()) <= LARGEST_SOURCE {
        return Some(Note::Source { path: path.to_owned(), before: before.to_vec(), after: after.to_vec() });
    }
    data_note(path, before, after).map(Note::Said)
}

fn data_note(path: &str, before: &[u8], after: &[u8]) -> Option<String> {
    let (language, fault): (_, fn(&str) -> Option<String>) = match &*extension(path) {
        "json" => ("JSON", json_fault),
        "toml" if before.len().max(after.len()) <= LARGEST_TOML => ("TOML", toml_fault),
        _ => return None,
    };
    let why = {
        let after = Document::new(after, Codec::detect(after)?).text;
        let why = fault(&after)?;
        // In a new file, and in these, a comment shows a dialect that strict JSON says nothing about.
        let allows_comments =
            before.is_empty() || ["tsconfig", "jsconfig", ".vscode/"].iter().any(|part| path.contains(part));
        if language == "JSON" && allows_comments && has_comment(&after) {
            return None;
        }
        why
    };
    if before.is_empty() {
        return (!after.is_empty()).then(|| format!("{path} is not valid {language}: {why}."));
    }
    let did_parse = fault(&Document::new(before, Codec::detect(before)?).text).is_none();
    did_parse.then(|| format!("{path} no longer parses as {language}: {why}."))
}

/// The `code` pack has the parsers. Where this session lacks it, or it is not yet compiled, there is no note.
fn source_note(path: &str, before: &[u8], after: &[u8]) -> Option<String> {
    let check = |bytes: &[u8]| {
        let arguments = json!({ "path": path, "content": Codec::detect(bytes)?.decode(bytes) });
        session::call("code.syntax", &arguments.to_string()).ok()?.data?.parse::<Value>().ok()
    };
    let found = check(after)?;
    let (language, error) = (found["language"].as_str()?, &found["error"]);
    let why = format!("{}, at line {}", error["message"].as_str()?, error["line"]);
    if before.is_empty() {
        // Sound C often fails to parse, for its macros.
        return (!["C", "C++"].contains(&language)).then(|| format!("{path} does not parse as {language}: {why}."));
    }
    check(before)?["error"].is_null().then(|| format!("{path} no longer parses as {language}: {why}."))
}

fn json_fault(text: &str) -> Option<String> {
    serde_json::from_str::<IgnoredAny>(text).err().map(|error| error.to_string())
}

fn toml_fault(text: &str) -> Option<String> {
    let error = toml::de::DeTable::parse(text).err()?;
    let at = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
    Some(format!("{} at line {}", error.message(), lines::newlines(&text[..at]) + 1))
}

/// Outside a string, JSON has no other use for a slash.
fn has_comment(json: &str) -> bool {
    let (mut bytes, mut in_string) = (json.bytes(), false);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => drop(bytes.next()),
            b'/' if !in_string => return true,
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_that_this_change_broke_gets_a_note() {
        for (path, before, after, expected) in [
            ("a.json", "{}", "{\n\"a\": 1,\n}", Some("at line 3")),
            ("a.JSON", "\u{feff}{}", "", Some("no longer parses as JSON")),
            ("a.json", "", "{\"url\": \"a//b\"", Some("is not valid JSON")),
            ("package.json", "{}", "// why\n{}", Some("no longer parses")),
            ("a.toml", "a = 1\n", "a = 1\r\na = 2\r\n", Some("duplicate key at line 2")),
            ("a.json", "{}", "\u{feff}[1]", None),
            ("a.json", "{", "{{", None),
            ("a.json", "// why\n{}", "// why\n{", None),
            ("a.json", "", "// why\n{}", None),
            ("tsconfig.json", "{}", "{/* why */}", None),
            ("a.txt", "{}", "{", None),
        ] {
            let note = data_note(path, before.as_bytes(), after.as_bytes());
            assert_eq!(note.is_some(), expected.is_some(), "{after}: {note:?}");
            assert!(note.unwrap_or_default().contains(expected.unwrap_or_default()), "{after}");
        }
    }
}
