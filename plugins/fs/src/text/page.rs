//! One page of numbered lines, from a file that arrives in chunks.
//!
//! Only what is shown is decoded, and nothing is kept of the rest, so the file may be any size.

use std::fmt::Write;

use encoding_rs::{Decoder, Encoding, UTF_8};
use memchr::{memchr, memchr_iter};
use toolcrib_sdk::{Error, Result};

use super::codec::{self, Sniffed};
use super::guess::guess;
use super::lines::count;
use crate::words::{counted, size};

/// Characters of one line.
const WIDTH: usize = 2000;
/// Room for a cut line's number and marker.
const MARKER_ROOM: usize = 80;
/// Room for the notes after the last line.
const NOTE_ROOM: usize = 100;
/// Bytes that are decoded, or skipped, at a time.
const PIECE: usize = 2048;

#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub(crate) offset: u64,
    pub(crate) limit: u64,
    pub(crate) column: u64,
    /// Characters, notes included.
    pub(crate) room: usize,
}

#[derive(Debug)]
pub(crate) struct Page {
    pub(crate) text: String,
    /// The first line that was left out.
    pub(crate) next: Option<u64>,
}

pub(crate) struct Pager {
    lines: Lines,
    /// Unknown until a byte outside ASCII is to be shown.
    encoding: Option<&'static Encoding>,
    decoder: Option<Decoder>,
    decoded: String,
    bom: usize,
    is_first: bool,
    saw_end: bool,
}

impl Pager {
    /// None if the first chunk shows that the file is binary.
    pub(crate) fn new(first: &[u8], request: Request) -> Option<Self> {
        let (encoding, bom) = match codec::sniff(first) {
            Sniffed::Binary => return None,
            Sniffed::Known(codec) => (Some(codec.encoding), codec.bom),
            Sniffed::AsciiBased => (None, 0),
        };
        let ends_with_cr = memchr(b'\n', first).is_none() && memchr(b'\r', first).is_some();
        let room = request.room.saturating_sub(NOTE_ROOM);
        let lines = Lines {
            request,
            terminator: if ends_with_cr { b'\r' } else { b'\n' },
            out: String::with_capacity(room.min(first.len() * 2)),
            room,
            width: room.saturating_sub(MARKER_ROOM).clamp(1, WIDTH),
            number: 1,
            is_open: false,
            line: None,
            next: None,
            short_line: None,
        };
        Some(Self { lines, encoding, decoder: None, decoded: String::new(), bom, is_first: true, saw_end: false })
    }

    /// Takes the next chunk, and says whether another is wanted.
    pub(crate) fn feed(&mut self, chunk: &[u8], is_last: bool) -> bool {
        let is_first = std::mem::take(&mut self.is_first);
        let mut rest = if is_first { &chunk[self.bom.min(chunk.len())..] } else { chunk };
        // Lines past the page are counted only when that needs no more reading.
        while !rest.is_empty() && (is_last || self.lines.next.is_none()) {
            if self.encoding.is_none_or(Encoding::is_ascii_compatible) {
                let passed = self.lines.pass(rest);
                if passed > 0 {
                    (rest, self.decoder) = (&rest[passed..], None);
                    continue;
                }
            }
            let (piece, after) = rest.split_at(rest.len().min(PIECE));
            if self.encoding.is_none()
                && piece.is_ascii()
                && let Ok(text) = str::from_utf8(piece)
            {
                self.lines.push(text);
            } else {
                // From the start of the file if possible, so that an edit will guess the same.
                let sample = if is_first { chunk } else { rest };
                let encoding = *self.encoding.get_or_insert_with(|| guess(whole_characters(sample, is_last)));
                let decoder = self.decoder.get_or_insert_with(|| encoding.new_decoder_without_bom_handling());
                self.decoded.clear();
                self.decoded.reserve(PIECE * 3 + 16);
                let _ = decoder.decode_to_string(piece, &mut self.decoded, is_last && after.is_empty());
                self.lines.push(&self.decoded);
            }
            rest = after;
        }
        self.saw_end = is_last;
        !is_last && self.lines.next.is_none()
    }

    /// `bytes` is the file's size, which stands in for the number of lines when that is unknown.
    pub(crate) fn finish(mut self, bytes: u64) -> Result<Page> {
        if self.saw_end && self.lines.is_open {
            self.lines.end_line();
        }
        let Lines { request: Request { offset, column, .. }, out: mut text, number, next, short_line, .. } = self.lines;
        let total = number - 1;
        if self.saw_end && offset > total.max(1) {
            let has = counted(total, "line");
            return Err(Error::invalid(format!("The file has {has}, so offset {offset} is past its end.")));
        }
        if let Some(length) = short_line {
            let has = counted(length, "character");
            return Err(Error::invalid(format!("Line {offset} has {has}, so column {column} is past its end.")));
        }
        let next = next.filter(|&next| !self.saw_end || next <= total);
        if let Some(encoding) = self.encoding.filter(|&encoding| encoding != UTF_8) {
            let _ = writeln!(text, "[Encoding: {}]", encoding.name());
        }
        if let Some(next) = next {
            let of = if self.saw_end { total.to_string() } else { format!("a {} file", size(bytes)) };
            let _ = writeln!(text, "[Lines {offset}-{} of {of}. Go on with offset={next}.]", next - 1);
        } else if total == 0 {
            text.push_str("[The file is empty.]\n");
        }
        text.pop();
        Ok(Page { text, next })
    }
}

/// Drops a character that the end of a chunk may have split. No encoding has a trail byte below `0`.
fn whole_characters(bytes: &[u8], is_last: bool) -> &[u8] {
    let end = bytes.iter().rposition(|&byte| byte < b'0').filter(|_| !is_last);
    end.map_or(bytes, |end| &bytes[..end])
}

/// Numbers and cuts lines.
struct Lines {
    request: Request,
    terminator: u8,
    out: String,
    room: usize,
    width: usize,
    /// The line that the next byte belongs to.
    number: u64,
    /// Whether any of that line has gone by.
    is_open: bool,
    /// That line, if it is being shown.
    line: Option<Shown>,
    /// Set once the page is full.
    next: Option<u64>,
    /// The first line's length, if it ended before the column asked for.
    short_line: Option<u64>,
}

struct Shown {
    /// Where it starts in the output, and where its text does.
    mark: usize,
    start: usize,
    /// Characters before `column`: those that went by, and those still to.
    skipped: u64,
    to_skip: u64,
    characters: usize,
    /// Bytes past the cut.
    over: u64,
    ends_with_cr: bool,
}

impl Lines {
    /// Goes over bytes that will not be shown, and returns how many.
    fn pass(&mut self, bytes: &[u8]) -> usize {
        let mut passed = 0;
        if self.next.is_some() {
            self.number += count(self.terminator, bytes) as u64;
            passed = bytes.len();
        } else if self.number < self.request.offset {
            for piece in bytes.chunks(PIECE) {
                let (ends, wanted) = (count(self.terminator, piece) as u64, self.request.offset - self.number);
                self.number += ends.min(wanted);
                if ends >= wanted {
                    passed += memchr_iter(self.terminator, piece).nth(wanted as usize - 1).map_or(0, |end| end + 1);
                    break;
                }
                passed += piece.len();
            }
        } else if let Some(line) = self.line.as_mut().filter(|line| line.over > 0) {
            passed = memchr(self.terminator, bytes).unwrap_or(bytes.len());
            line.over += passed as u64;
            line.ends_with_cr = bytes[..passed].last().map_or(line.ends_with_cr, |&last| last == b'\r');
        }
        if let Some(&last) = bytes[..passed].last() {
            self.is_open = last != self.terminator;
        }
        passed
    }

    fn push(&mut self, mut text: &str) {
        loop {
            text = &text[self.pass(text.as_bytes())..];
            if text.is_empty() {
                return;
            }
            let Some(end) = memchr(self.terminator, text.as_bytes()) else { return self.take(text) };
            self.take(&text[..end]);
            self.end_line();
            text = &text[end + 1..];
        }
    }

    /// Adds part of a line that is shown.
    fn take(&mut self, mut part: &str) {
        self.is_open = true;
        let line = self.line.get_or_insert_with(|| {
            let mark = self.out.len();
            crate::words::push_number(&mut self.out, self.number);
            self.out.push('\t');
            let to_skip = if self.number == self.request.offset { self.request.column - 1 } else { 0 };
            Shown { mark, start: self.out.len(), skipped: 0, to_skip, characters: 0, over: 0, ends_with_cr: false }
        });
        if part.is_empty() {
            return;
        }
        line.ends_with_cr = part.ends_with('\r');
        if line.to_skip > 0 {
            let (length, characters) = first_characters(part, usize::try_from(line.to_skip).unwrap_or(usize::MAX));
            line.to_skip -= characters as u64;
            line.skipped += characters as u64;
            part = &part[length..];
        }
        let (length, characters) = first_characters(part, self.width - line.characters);
        self.out.push_str(&part[..length]);
        line.characters += characters;
        line.over += (part.len() - length) as u64;
    }

    fn end_line(&mut self) {
        let number = self.number;
        (self.number, self.is_open) = (number + 1, false);
        let Some(mut line) = self.line.take() else { return };
        if line.ends_with_cr && line.over > 0 {
            line.over -= 1;
        } else if line.ends_with_cr && line.characters > 0 {
            self.out.pop();
            line.characters -= 1;
        } else if line.ends_with_cr {
            line.skipped -= 1;
        }
        if line.characters == 0 && line.skipped + line.to_skip > 0 {
            self.short_line = Some(line.skipped);
        }
        let end = self.out.len();
        if line.over > 0 {
            let column = line.skipped + line.characters as u64 + 1;
            let _ = write!(self.out, "[cut, {} more: offset={number} column={column}]", size(line.over));
        }
        self.out.push('\n');
        let cost = line.start - line.mark + line.characters + self.out.len() - end;
        if cost > self.room && number > self.request.offset {
            self.out.truncate(line.mark);
            self.next = Some(number);
        } else if self.number - self.request.offset == self.request.limit {
            self.next = Some(self.number);
        }
        self.room = self.room.saturating_sub(cost);
    }
}

/// The bytes and the characters in the first `most` characters of `text`.
fn first_characters(text: &str, most: usize) -> (usize, usize) {
    if text.is_ascii() {
        return (text.len().min(most), text.len().min(most));
    }
    text.char_indices().nth(most).map_or_else(|| (text.len(), text.chars().count()), |(length, _)| (length, most))
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: Request = Request { offset: 1, limit: 2000, column: 1, room: 30_000 };

    fn page(bytes: &[u8], chunk: usize, request: Request) -> Result<Page> {
        let mut pager = Pager::new(bytes, request).unwrap();
        let mut at = 0;
        while pager.feed(&bytes[at..bytes.len().min(at + chunk)], at + chunk >= bytes.len()) {
            at += chunk;
        }
        pager.finish(bytes.len() as u64)
    }

    fn whole(bytes: &[u8], request: Request) -> String {
        page(bytes, 1 << 30, request).map_or_else(|error| error.message, |page| page.text)
    }

    #[test]
    fn notes_appear_only_when_something_is_left_out() {
        assert_eq!(whole(b"a\r\n\nb", ALL), "1\ta\n2\t\n3\tb");
        assert_eq!(whole(b"a\rb\r", Request { limit: 2, ..ALL }), "1\ta\n2\tb");
        assert_eq!(whole(b"", ALL), "[The file is empty.]");
        assert_eq!(whole(b"caf\xe9\n", ALL), "1\tcafé\n[Encoding: windows-1252]");
        let second = Request { offset: 2, limit: 1, ..ALL };
        assert_eq!(whole(b"a\nb\nc", second), "2\tb\n[Lines 2-2 of 3. Go on with offset=3.]");
        assert_eq!(whole(b"a\n", second), "The file has 1 line, so offset 2 is past its end.");
        let far = Request { column: 4, ..ALL };
        assert_eq!(whole(b"ab\r\n", far), "Line 1 has 2 characters, so column 4 is past its end.");
    }

    #[test]
    fn following_the_notes_gives_every_character_once() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..150 {
            let lines: Vec<String> = (0..rng.usize(1..12))
                .map(|_| {
                    let length = rng.choice([0, 1, 40, 700, 1999, 2000, 2001, 4500]).unwrap();
                    (0..length).map(|_| rng.choice(['a', ' ', 'é', '日', '😀']).unwrap()).collect()
                })
                .collect();
            let text: String = lines.iter().flat_map(|line| [line, rng.choice(["\n", "\r\n"]).unwrap()]).collect();
            let utf16 = || [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_be_bytes).collect();
            let bytes: Vec<u8> = if rng.bool() { utf16() } else { text.clone().into_bytes() };
            let (chunk, room) = (rng.usize(50..20_000), rng.usize(400..9000));
            let mut seen = vec![String::new(); lines.len()];
            let mut requests = vec![Request { limit: rng.u64(1..9), room, ..ALL }];
            while let Some(request) = requests.pop() {
                let page = page(&bytes, chunk, request).unwrap();
                assert!(page.text.chars().count() <= room);
                requests.extend(page.next.filter(|_| request.column == 1).map(|offset| Request { offset, ..request }));
                for (number, line) in page.text.split('\n').filter_map(|line| line.split_once('\t')) {
                    let (offset, (text, marker)) =
                        (number.parse().unwrap(), line.split_once('[').unwrap_or((line, "")));
                    seen[offset as usize - 1] += text;
                    if let Some((_, column)) = marker.trim_end_matches(']').split_once("column=") {
                        requests.push(Request { offset, limit: 1, column: column.parse().unwrap(), room });
                    }
                }
            }
            assert_eq!(seen, lines);
        }
    }
}
