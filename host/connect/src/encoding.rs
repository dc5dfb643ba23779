//! A config file's bytes as text, and how a client may object to them.

use std::borrow::Cow;

use crate::{error::Malformed, profile::Quirk};

/// The text without its byte order mark. Never lossy, since it will be written back.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Malformed> {
    toolcrib_policy::decode_document(bytes).map_err(|error| Malformed {
        line: error.line.unwrap_or(1),
        cause: "the text is neither UTF-8 nor UTF-16 (clients expect UTF-8)".to_owned(),
    })
}

/// How bytes that [`decode`] takes differ from plain UTF-8.
pub(crate) fn quirk(bytes: &[u8]) -> Option<Quirk> {
    match bytes {
        [0xef, 0xbb, 0xbf, ..] => Some(Quirk::Utf8Bom),
        [0xfe | 0xff | 0, ..] | [_, 0, ..] => Some(Quirk::Utf16),
        _ => None,
    }
}
