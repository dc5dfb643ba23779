//! Reads TOML as people save it, with errors that give the line and the likely fix.

use std::borrow::Cow;
use std::fmt;

use serde::de::DeserializeOwned;

use crate::{did_you_mean, escape_controls};

/// What is wrong in a manifest or a config file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct DocumentError {
    /// The line, from 1, where it is known.
    pub line: Option<usize>,
    /// The cause and the fix.
    pub message: String,
}

impl DocumentError {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self { line: None, message: escape_controls(&message.to_string()).into_owned() }
    }

    /// A mistake at this byte of `text`.
    pub fn at(text: &str, offset: usize, message: impl fmt::Display) -> Self {
        let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        Self { line: Some(line), ..Self::new(message) }
    }
}

impl fmt::Display for DocumentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// The text of a document in UTF-8 or UTF-16, without its byte order mark.
pub fn decode_document(bytes: &[u8]) -> Result<Cow<'_, str>, DocumentError> {
    let unmarked = match bytes {
        [1..=127, 0, ..] => encoding_rs::UTF_16LE,
        [0, 1..=127, ..] => encoding_rs::UTF_16BE,
        _ => encoding_rs::UTF_8,
    };
    match unmarked.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, _, true) => {
            let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            Err(DocumentError::at(&text, offset, "this is not UTF-8 or UTF-16 text: save the file as UTF-8"))
        }
    }
}

/// `text` in the encoding that `original` was saved in, with its byte order mark.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let marked = encoding_rs::Encoding::for_bom(original).is_some();
    let text = if marked { format!("\u{feff}{text}") } else { text.to_owned() };
    match original {
        [0xff, 0xfe, ..] | [1..=127, 0, ..] => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] | [0, 1..=127, ..] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    }
}

/// Parses a document whose `format` key, if it has one, must be 1.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, DocumentError> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u64,
    }
    toml::from_str(text).map_err(|error| {
        // A later format's new keys would otherwise be reported as mistakes.
        if let Ok(Versioned { format: format @ 2.. }) = toml::from_str(text) {
            return DocumentError::new(format!(
                "this is format {format}, and this Toolcrib reads format 1: upgrade it"
            ));
        }
        let mut message = with_suggestion(error.message());
        let line = error.span().and_then(|span| text.lines().nth(text.get(..span.start)?.matches('\n').count()));
        if line.is_some_and(|line| line.trim_start().starts_with("```")) {
            message += "; remove the Markdown fence around the settings";
        } else if line.is_some_and(|line| line.contains(['\u{a0}', '\u{201c}', '\u{2018}'])) {
            message += "; this line has a no-break space or curly quotes, so type those again";
        }
        match error.span() {
            Some(span) => DocumentError::at(text, span.start, message),
            None => DocumentError::new(message),
        }
    })
}

/// Serde words an unknown key as ``unknown field `x`, expected one of `a`, `b` ``.
fn with_suggestion(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next() {
        Some(word) if message.starts_with("unknown ") => {
            let message =
                message.replacen("unknown field", "unknown key", 1).replacen("unknown variant", "unknown value", 1);
            format!("{message}.{}", did_you_mean(word, quoted))
        }
        _ => message.replacen("missing field", "missing key", 1).replacen("a nonzero usize", "a number above 0", 1),
    }
}

/// The `format` key of a document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "i64", into = "i64")]
pub struct FormatOne;

impl TryFrom<i64> for FormatOne {
    type Error = &'static str;

    fn try_from(format: i64) -> Result<Self, Self::Error> {
        if format == 1 { Ok(Self) } else { Err("`format` must be 1") }
    }
}

impl From<FormatOne> for i64 {
    fn from(_: FormatOne) -> Self {
        1
    }
}
