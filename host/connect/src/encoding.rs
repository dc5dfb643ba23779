//! A config file's bytes as text, and back in the same form.

use crate::{
    error::{Malformed, line_after},
    profile::Quirk,
};

const BOM: char = '\u{feff}';

/// How a file was saved. The default is what a new file gets.
#[derive(Clone, Copy, Default)]
pub(crate) struct Encoding {
    units: Units,
    bom: bool,
}

#[derive(Clone, Copy, Default)]
enum Units {
    #[default]
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// Gives the text without its byte order mark. Never lossy, since it will be written back.
    pub fn decode(bytes: &[u8]) -> Result<(Self, String), Malformed> {
        // JSON and TOML start with an ASCII character, so a zero byte betrays unmarked UTF-16.
        let (units, mut text) = match bytes {
            [0xff, 0xfe, ..] | [_, 0, ..] => (Units::Utf16Le, utf16(bytes, u16::from_le_bytes)?),
            [0xfe, 0xff, ..] | [0, _, ..] => (Units::Utf16Be, utf16(bytes, u16::from_be_bytes)?),
            _ => match str::from_utf8(bytes) {
                Ok(text) => (Units::Utf8, text.to_owned()),
                Err(error) => return Err(not_unicode(&bytes[..error.valid_up_to()])),
            },
        };
        let bom = text.starts_with(BOM);
        if bom {
            text.remove(0);
        }
        Ok((Self { units, bom }, text))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let text: String = self.bom.then_some(BOM).into_iter().chain(text.chars()).collect();
        match self.units {
            Units::Utf8 => text.into_bytes(),
            Units::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Units::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }

    pub fn quirk(self) -> Option<Quirk> {
        match self.units {
            Units::Utf8 => self.bom.then_some(Quirk::Utf8Bom),
            Units::Utf16Le | Units::Utf16Be => Some(Quirk::Utf16),
        }
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Malformed> {
    let (pairs, odd) = bytes.as_chunks();
    let mut text = String::new();
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(decoded.map_err(|_| not_unicode(text.as_bytes()))?);
    }
    if odd.is_empty() { Ok(text) } else { Err(not_unicode(text.as_bytes())) }
}

fn not_unicode(before: &[u8]) -> Malformed {
    Malformed {
        line: line_after(before),
        cause: "the text is neither UTF-8 nor UTF-16 (clients expect UTF-8)".to_owned(),
    }
}
