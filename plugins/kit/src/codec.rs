//! Which encoding a file is in, and converting to and from it.

use encoding_rs::{BIG5, DecoderResult, EUC_JP, EUC_KR, Encoding, GBK, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs::{WINDOWS_1250, WINDOWS_1251, WINDOWS_1252};
use memchr::{memchr, memmem};
use toolcrib_sdk::{Error, Result};

use super::guess::{fits, guess};

/// How much of a file's start decides whether it is text, as in git.
const HEAD: usize = 8000;

pub const BOM: char = '\u{feff}';

/// How a file's bytes stand for text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Codec {
    pub encoding: &'static Encoding,
    /// The length of its byte order mark, or 0.
    pub bom: usize,
}

/// What the start of a file says.
pub enum Sniffed {
    Binary,
    Known(Codec),
    /// ASCII means ASCII, and only [`guess`] can say what the other bytes mean.
    AsciiBased,
}

pub fn sniff(bytes: &[u8]) -> Sniffed {
    let head = &bytes[..bytes.len().min(HEAD)];
    // UTF-32's mark starts with UTF-16's.
    if head.starts_with(b"\xff\xfe\0\0") || head.starts_with(b"%PDF-") {
        return Sniffed::Binary;
    }
    if let Some((encoding, bom)) = Encoding::for_bom(head) {
        return Sniffed::Known(Codec { encoding, bom });
    }
    let has_nul = memchr(0, head).is_some();
    let is_utf8 = str::from_utf8(head).map_or_else(|error| error.error_len().is_none(), |_| true);
    if is_utf8 && !has_nul {
        return Sniffed::AsciiBased;
    }
    if let Some(encoding) = [UTF_16LE, UTF_16BE].into_iter().find(|encoding| is_bare_utf16(head, encoding)) {
        return Sniffed::Known(Codec { encoding, bom: 0 });
    }
    let controls = head.iter().filter(|&&byte| is_control(byte.into())).count();
    // Source with a stray NUL in a string is still source.
    let is_text = if has_nul { is_utf8 && controls * 50 < head.len() } else { controls * 20 <= head.len() };
    if is_text { Sniffed::AsciiBased } else { Sniffed::Binary }
}

fn is_control(unit: u16) -> bool {
    unit < 0x20 && !matches!(unit, 0x09..=0x0d | 0x1a | 0x1b)
}

fn is_bare_utf16(head: &[u8], encoding: &'static Encoding) -> bool {
    let read = if encoding == UTF_16LE { u16::from_le_bytes } else { u16::from_be_bytes };
    let (mut ascii, mut has_newline) = (0, false);
    let (pairs, _) = head.as_chunks();
    for unit in pairs.iter().map(|&pair| read(pair)) {
        if is_control(unit) {
            return false;
        }
        ascii += usize::from(unit < 0x80);
        has_newline |= unit == 0x0a;
    }
    pairs.len() >= 4 && (ascii == pairs.len() || (has_newline && ascii * 2 >= pairs.len()))
}

impl Codec {
    pub const PLAIN: Self = Self { encoding: UTF_8, bom: 0 };

    /// None for a binary file.
    pub fn detect(bytes: &[u8]) -> Option<Self> {
        match sniff(bytes) {
            Sniffed::Binary => None,
            Sniffed::Known(codec) => Some(codec),
            Sniffed::AsciiBased => Some(Self { encoding: guess(bytes), bom: 0 }),
        }
    }

    /// A file's text, without its byte order mark. What does not decode is U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> std::borrow::Cow<'_, str> {
        self.encoding.decode_without_bom_handling(&bytes[self.bom..]).0
    }

    /// Whether the encoding was guessed, and may give one character several spellings.
    pub fn is_legacy(self) -> bool {
        ![UTF_8, UTF_16LE, UTF_16BE].contains(&self.encoding)
    }

    /// A few characters are too few to guess from. Text known to be in the file settles it.
    pub fn knowing(self, bytes: &[u8], known: &str) -> Self {
        let line = known.lines().find(|line| !line.is_ascii()).map(str::trim);
        let Some(line) = line.filter(|_| self.is_legacy()) else { return self };
        let holds = |encoding: &'static Encoding| {
            let (encoded, _, unmappable) = encoding.encode(line);
            !unmappable && memmem::find(bytes, &encoded).is_some()
        };
        if holds(self.encoding) {
            return self;
        }
        let common = [GBK, SHIFT_JIS, BIG5, EUC_KR, EUC_JP, WINDOWS_1252, WINDOWS_1251, WINDOWS_1250];
        let found = common.into_iter().find(|encoding| holds(encoding) && fits(encoding, bytes));
        found.map_or(self, |encoding| Self { encoding, bom: 0 })
    }

    /// Appends `text` in this encoding, or refuses a character that would not read back.
    pub fn encode(self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        if self.encoding == UTF_16LE {
            out.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
        } else if self.encoding == UTF_16BE {
            out.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
        } else if self.encoding == UTF_8 || text.is_ascii() {
            out.extend_from_slice(text.as_bytes());
        } else {
            let (bytes, ..) = self.encoding.encode(text);
            let (back, _) = self.encoding.decode_without_bom_handling(&bytes);
            if back != text {
                let lost = text.chars().find(|lost| !self.holds(*lost)).unwrap_or(char::REPLACEMENT_CHARACTER);
                return Err(Error::invalid(format!(
                    "The file is in {}, which has no `{lost}` (U+{:04X}). Use an escape or another character.",
                    self.encoding.name(),
                    u32::from(lost)
                )));
            }
            out.extend_from_slice(&bytes);
        }
        Ok(())
    }

    fn holds(self, character: char) -> bool {
        let text = character.to_string();
        self.encoding.decode_without_bom_handling(&self.encoding.encode(&text).0).0 == text
    }

    /// The first character of `bytes`, which must not be empty.
    pub fn first(self, bytes: &[u8]) -> Unit {
        let ascii = match *bytes {
            [byte @ ..0x80, 0, ..] if self.encoding == UTF_16LE => Some((byte, 2)),
            [0, byte @ ..0x80, ..] if self.encoding == UTF_16BE => Some((byte, 2)),
            [byte @ ..0x80, ..] if self.encoding != UTF_16LE && self.encoding != UTF_16BE => Some((byte, 1)),
            _ => None,
        };
        if let Some((lead, raw)) = ascii {
            return Unit { raw, decoded: 1, lead };
        }
        let malformed = |raw: usize| Unit { raw: raw.max(1), decoded: '\u{fffd}'.len_utf8(), lead: 0xef };
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        let mut out = [0; 16];
        for fed in 1..=bytes.len() {
            match decoder.decode_to_utf8_without_replacement(&bytes[fed - 1..fed], &mut out, fed == bytes.len()) {
                (DecoderResult::Malformed(length, _), ..) => return malformed(length.into()),
                (_, _, 0) => {}
                (_, _, decoded) => return Unit { raw: fed, decoded, lead: out[0] },
            }
        }
        malformed(bytes.len())
    }
}

/// One character, or one run of bytes that decodes as U+FFFD.
pub struct Unit {
    /// Its length in the file.
    pub raw: usize,
    /// Its length as UTF-8.
    pub decoded: usize,
    /// Its first byte as UTF-8.
    pub lead: u8,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(bytes: &[u8]) -> &'static str {
        Codec::detect(bytes).map_or("binary", |codec| codec.encoding.name())
    }

    #[test]
    fn encodings_are_told_apart() {
        let source = format!("{}let nul = '\0';\n", "let a = 1;\n".repeat(40));
        for (bytes, expected) in [
            (&b""[..], "UTF-8"),
            ("naïve 日本\n".as_bytes(), "UTF-8"),
            (b"na\xc3\xafve caf\xc3\xa9 \xff\n", "UTF-8"),
            (source.as_bytes(), "UTF-8"),
            (b"\xff\xfea\0", "UTF-16LE"),
            (b"\0a\0b\0c\0\n", "UTF-16BE"),
            (b"n=1\n# caf\xe9\n", "windows-1252"),
            (b"# caf\xe9", "windows-1252"),
            (b"# -*- coding: koi8-r -*-\n# \xc1\n", "KOI8-R"),
            (&GBK.encode("// 这是一个中文注释，用来测试编码。\n").0, "GBK"),
            (&SHIFT_JIS.encode("// これは日本語のコメントです。\n").0, "Shift_JIS"),
            (b"abc\0def\0", "binary"),
            (b"\x7fELF\x02\x01\x01\0\0\0", "binary"),
            (b"\x01\x02\xff\xfe\x03\x04", "binary"),
            (b"\xff\xfe\0\0a\0\0\0", "binary"),
        ] {
            assert_eq!(name(bytes), expected, "{bytes:?}");
        }
    }

    #[test]
    fn known_text_corrects_a_guess() {
        let bytes = GBK.encode("a = '中'\n").0;
        assert_eq!(Codec { encoding: EUC_KR, bom: 0 }.knowing(&bytes, "'中'").encoding, GBK);
    }

    #[test]
    fn a_character_that_would_read_back_as_another_is_refused() {
        let error = Codec { encoding: SHIFT_JIS, bom: 0 }.encode("日¥", &mut Vec::new()).unwrap_err();
        assert!(error.message.contains("U+00A5"), "{error}");
    }
}
