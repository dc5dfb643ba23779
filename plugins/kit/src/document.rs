//! A file's text, and the way back from a change in that text to the file's bytes.
//!
//! Matching works on decoded text with `\n` line ends. The result is never that text encoded again:
//! it is the old bytes with the new ones spliced in, so damaged bytes, mixed line ends and
//! characters with two spellings all survive.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memmem};
use toolcrib_sdk::{Error, Result};

use super::align::{Line, align, shared_ends};
use super::codec::{BOM, Codec};
use super::lines;

/// Well past what the host takes, and short of exhausting the guest's memory.
const LARGEST_RESULT: usize = 64 << 20;
/// Aligning more lines than this would cost more memory than the file.
const MOST_ALIGNED: usize = 500_000;
/// How many changed places are remembered for showing.
const MOST_SPANS: usize = 50;

pub struct Document<'a> {
    raw: &'a [u8],
    pub codec: Codec,
    /// Without a BOM, and with `\n` for every line end.
    pub text: Cow<'a, str>,
    /// The commonest line end, if there is any.
    pub ending: Option<&'static str>,
    has_mixed_endings: bool,
    is_damaged: bool,
}

/// New text for a range of [`Document::text`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice<'a> {
    pub range: Range<usize>,
    pub text: Cow<'a, str>,
    /// Its line ends are written as they are, instead of as the file has them.
    pub verbatim: bool,
}

impl<'a> Splice<'a> {
    pub fn new(range: Range<usize>, text: impl Into<Cow<'a, str>>) -> Self {
        Self { range, text: text.into(), verbatim: false }
    }
}

#[derive(Debug)]
pub struct Spliced {
    pub bytes: Vec<u8>,
    pub count: usize,
    /// The first few changed places, in the new text.
    pub spans: Vec<Range<usize>>,
}

impl<'a> Document<'a> {
    pub fn new(raw: &'a [u8], codec: Codec) -> Self {
        let (mut text, is_damaged) = codec.encoding.decode_without_bom_handling(&raw[codec.bom.min(raw.len())..]);
        let all = lines::newlines(&text);
        let crlf = memmem::find_iter(text.as_bytes(), "\r\n").count();
        let ending = match all {
            0 if text.contains('\r') => Some("\r"),
            0 => None,
            _ if crlf * 2 > all => Some("\r\n"),
            _ => Some("\n"),
        };
        if let Cow::Owned(text) = &mut text {
            // The decoder reserves for the worst case, three times the file.
            text.shrink_to_fit();
        }
        if crlf > 0 || ending == Some("\r") {
            text = text.replace(if crlf > 0 { "\r\n" } else { "\r" }, "\n").into();
        }
        Self { raw, codec, text, ending, has_mixed_endings: crlf > 0 && crlf < all, is_damaged }
    }

    pub fn has_crlf(&self) -> bool {
        self.has_mixed_endings || self.ending == Some("\r\n")
    }

    /// Text from a caller, in the form of [`Self::text`].
    pub fn normalize<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let text = lines::with_lf(if self.codec.bom > 0 { text.trim_start_matches(BOM) } else { text });
        if self.ending == Some("\r") { text.replace('\r', "\n").into() } else { text }
    }

    /// The file with `content` in place of its text from `start` on.
    pub fn write_from(&self, start: usize, content: &str) -> Result<Vec<u8>> {
        let range = start..self.text.len();
        let splice = match self.ending {
            Some(_) => Splice::new(range, self.normalize(content)),
            None if self.codec.bom > 0 => {
                Splice { range, text: content.trim_start_matches(BOM).into(), verbatim: true }
            }
            None => Splice { range, text: content.into(), verbatim: true },
        };
        Ok(self.splice([splice])?.bytes)
    }

    /// The file with these changes, which must be in order and apart.
    pub fn splice<'s>(&self, splices: impl IntoIterator<Item = Splice<'s>>) -> Result<Spliced> {
        let start = Position { raw: self.codec.bom.min(self.raw.len()), text: 0 };
        let out = Vec::with_capacity(self.raw.len() + 4096);
        let mut writer = Writer { document: self, out, copied: 0, at: start, ending: None };
        let (mut count, mut spans, mut added, mut removed) = (0, Vec::new(), 0, 0);
        for Splice { range, text, verbatim } in splices {
            let old = self.text.get(range.clone()).ok_or_else(misplaced)?;
            if spans.len() < MOST_SPANS {
                let (start, end) = shared_ends(old, &text);
                let at = range.start + added - removed;
                spans.push(at + start..at + text.len() - end);
                (added, removed) = (added + text.len(), removed + old.len());
            }
            if verbatim {
                writer.put(range, &text, "\n")?;
            } else {
                writer.change(range.start, old, &text)?;
            }
            count += 1;
        }
        let Writer { mut out, copied, .. } = writer;
        out.reserve_exact(self.raw.len() - copied);
        out.extend_from_slice(&self.raw[copied..]);
        Ok(Spliced { bytes: out, count, spans })
    }

    /// Steps over one character or line end, and returns the line end if it was one.
    fn step(&self, at: &mut Position) -> Option<&'static str> {
        let unit = self.codec.first(&self.raw[at.raw..]);
        at.raw += unit.raw;
        at.text += unit.decoded;
        match unit.lead {
            b'\n' => Some("\n"),
            b'\r' if at.raw < self.raw.len() && self.codec.first(&self.raw[at.raw..]).lead == b'\n' => {
                at.raw += unit.raw;
                Some("\r\n")
            }
            _ => None,
        }
    }

    /// Moves forward to a position in the text.
    fn advance(&self, at: &mut Position, to: usize) -> Result<()> {
        if matches!(self.text, Cow::Borrowed(_)) && to >= at.text {
            *at = Position { raw: at.raw + to - at.text, text: to };
        }
        while at.text < to && at.raw < self.raw.len() {
            self.step(at);
        }
        if at.text == to { Ok(()) } else { Err(misplaced()) }
    }
}

/// Big5 has single characters that decode as a letter and its accent.
fn misplaced() -> Error {
    Error::invalid("The change starts or ends inside one of the file's characters. Include more of the line.")
}

/// One place, in the bytes and in the text.
#[derive(Clone, Copy)]
struct Position {
    raw: usize,
    text: usize,
}

struct Writer<'d> {
    document: &'d Document<'d>,
    out: Vec<u8>,
    /// The old bytes before this are dealt with.
    copied: usize,
    at: Position,
    /// The line end that was last looked up, and where it is, so that a long line is scanned once.
    ending: Option<(usize, &'static str)>,
}

impl Writer<'_> {
    /// Replaces `old`, keeping the bytes of whatever the new text repeats.
    fn change(&mut self, mut at: usize, old: &str, new: &str) -> Result<()> {
        let document = self.document;
        let is_irregular = document.has_mixed_endings || document.is_damaged || document.codec.is_legacy();
        if !is_irregular || !old.contains('\n') || lines::newlines(old) + lines::newlines(new) > MOST_ALIGNED {
            return self.change_middle(at, old, new);
        }
        let mut lines = align(old, new).into_iter().peekable();
        while let Some(line) = lines.next() {
            let (old, new) = match line {
                Line::Keep(old) => (old, old),
                Line::Add(new) => ("", new),
                Line::Remove(old) => {
                    (old, lines.next_if(|next| matches!(next, Line::Add(_))).and_then(|new| new.after()).unwrap_or(""))
                }
            };
            self.change_middle(at, old, new)?;
            at += old.len();
        }
        Ok(())
    }

    fn change_middle(&mut self, at: usize, old: &str, new: &str) -> Result<()> {
        if old == new {
            return Ok(());
        }
        let (start, end) = shared_ends(old, new);
        let new = &new[start..new.len() - end];
        let ending = if new.contains('\n') { self.ending_near(at + start)? } else { "\n" };
        self.put(at + start..at + old.len() - end, new, ending)
    }

    /// New lines end as the line that they go into does, or after the last line end, as that did.
    fn ending_near(&mut self, at: usize) -> Result<&'static str> {
        let document = self.document;
        if !document.has_mixed_endings {
            return Ok(document.ending.unwrap_or("\n"));
        }
        if let Some((_, ending)) = self.ending.filter(|(until, _)| at <= *until) {
            return Ok(ending);
        }
        let (until, ending) = match memchr(b'\n', &document.text.as_bytes()[at..]) {
            Some(distance) => {
                let mut ahead = self.at;
                document.advance(&mut ahead, at + distance)?;
                (at + distance, document.step(&mut ahead))
            }
            None => {
                let mut ahead = Position { raw: document.codec.bom, text: 0 };
                document.advance(&mut ahead, document.text.rfind('\n').unwrap_or(0))?;
                (usize::MAX, document.step(&mut ahead))
            }
        };
        Ok(self.ending.insert((until, ending.unwrap_or("\n"))).1)
    }

    fn put(&mut self, range: Range<usize>, text: &str, ending: &str) -> Result<()> {
        let document = self.document;
        document.advance(&mut self.at, range.start)?;
        self.out.extend_from_slice(&document.raw[self.copied..self.at.raw]);
        let text = if ending == "\n" { Cow::from(text) } else { text.replace('\n', ending).into() };
        if self.out.len() + text.len() > LARGEST_RESULT {
            return Err(Error::limit("The changed file would be over 64 MiB, too large to write."));
        }
        document.codec.encode(&text, &mut self.out)?;
        document.advance(&mut self.at, range.end)?;
        self.copied = self.at.raw;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{BIG5, EUC_JP, EUC_KR, GBK, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

    use super::*;

    fn overwrite(raw: &[u8], content: &str) -> Vec<u8> {
        Document::new(raw, Codec::detect(raw).unwrap()).write_from(0, content).unwrap()
    }

    #[test]
    fn overwriting_keeps_the_form_of_the_file() {
        assert_eq!(overwrite(b"a\r\n", "b\nc\n"), b"b\r\nc\r\n");
        assert_eq!(overwrite(b"a\n", "b\r\n"), b"b\n");
        assert_eq!(overwrite(b"a\rb\r", "c\nd\n"), b"c\rd\r");
        assert_eq!(overwrite(b"", "b\r\n"), b"b\r\n");
        assert_eq!(overwrite(b"\xef\xbb\xbfa", "\u{feff}b"), b"\xef\xbb\xbfb");
        assert_eq!(overwrite(b"\xff\xfea\0\r\0\n\0", "é\n"), b"\xff\xfe\xe9\0\r\0\n\0");
        assert_eq!(overwrite(b"a\r\nb\nc\r\nd\n", "A\nb\nc\nD\ne\n"), b"A\r\nb\nc\r\nD\ne\n");
    }

    /// Stepping by characters has to agree with decoding in bulk, or a splice would land elsewhere.
    #[test]
    fn any_bytes_map_back_to_where_they_came_from() {
        let mut rng = fastrand::Rng::with_seed(2);
        let likely = b"\r\n\0a09\\\x81\x8e\x8f\xa1\xd8\xdc\xe2\xf0\x90";
        for encoding in [UTF_8, UTF_16LE, UTF_16BE, GBK, SHIFT_JIS, BIG5, EUC_JP, EUC_KR, WINDOWS_1252] {
            for _ in 0..3000 {
                let mut byte = |_| if rng.u8(..4) == 0 { rng.u8(..) } else { *rng.choice(likely).unwrap() };
                let raw: Vec<u8> = (0..byte(0) % 13).map(&mut byte).collect();
                let document = Document::new(&raw, Codec { encoding, bom: 0 });
                let mut at = Position { raw: 0, text: 0 };
                while at.raw < raw.len() {
                    document.step(&mut at);
                    let rest = encoding.decode_without_bom_handling(&raw[at.raw..]).0;
                    let rest = rest.replace(if document.ending == Some("\r") { "\r" } else { "\r\n" }, "\n");
                    assert_eq!(document.text.get(at.text..), Some(&*rest), "{encoding:?} {raw:x?}");
                }
            }
        }
    }
}
