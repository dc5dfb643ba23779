//! Counting and finding lines without an index, which could be larger than the file.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memrchr};

/// How often `byte` occurs. Without SIMD, `memchr` counts a byte at a time; this takes eight.
pub fn count(byte: u8, bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    const LOW: u64 = ONES * 0x7f;
    let hits = |word: &[u8; 8]| {
        let differs = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
        (!(((differs & LOW) + LOW) | differs | LOW)).count_ones() as usize
    };
    let (blocks, rest) = bytes.as_chunks::<32>();
    let mut total = rest.iter().filter(|&&other| other == byte).count();
    for block in blocks {
        if let [a, b, c, d] = block.as_chunks().0 {
            total += hits(a) + hits(b) + hits(c) + hits(d);
        }
    }
    total
}

pub fn newlines(text: &str) -> usize {
    count(b'\n', text.as_bytes())
}

/// How many lines there are, counting a last one that has no line end.
pub fn total(text: &str) -> usize {
    newlines(text) + usize::from(!text.is_empty() && !text.ends_with('\n'))
}

/// The line around a position, without its line end.
pub fn around(text: &str, at: usize) -> Range<usize> {
    let (before, after) = text.as_bytes().split_at(at);
    memrchr(b'\n', before).map_or(0, |end| end + 1)..at + memchr(b'\n', after).unwrap_or(after.len())
}

pub fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains("\r\n") { text.replace("\r\n", "\n").into() } else { text.into() }
}

pub fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

/// Converts between positions and line indices, both from 0. A move costs the distance moved.
pub struct Cursor<'a> {
    text: &'a str,
    at: usize,
    line: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, line: 0 }
    }

    pub fn line_at(&mut self, at: usize) -> usize {
        let between = count(b'\n', &self.text.as_bytes()[at.min(self.at)..at.max(self.at)]);
        self.line = if at < self.at { self.line - between } else { self.line + between };
        self.at = at;
        self.line
    }

    /// Where a line starts. After a final line end there is one more, which is empty.
    pub fn start_of(&mut self, line: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        while self.line < line {
            self.at += memchr(b'\n', &bytes[self.at..])? + 1;
            self.line += 1;
        }
        while self.line > line {
            self.at = memrchr(b'\n', &bytes[..self.at])?;
            self.line -= 1;
        }
        self.at = memrchr(b'\n', &bytes[..self.at]).map_or(0, |end| end + 1);
        Some(self.at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counting_by_words_agrees_with_counting_by_bytes() {
        let mut rng = fastrand::Rng::with_seed(1);
        for length in 0..300 {
            let bytes: Vec<_> = (0..length).map(|_| rng.choice([b'\n', 0x0b, 0x8a, 0, 0xff]).unwrap()).collect();
            assert_eq!(count(b'\n', &bytes), bytes.iter().filter(|&&byte| byte == b'\n').count());
        }
    }

    #[test]
    fn a_cursor_moves_both_ways() {
        let mut cursor = Cursor::new("ab\n\ncd\n");
        let starts = [2, 0, 9, 3, 1].map(|line| cursor.start_of(line));
        assert_eq!(starts, [Some(4), Some(0), None, Some(7), Some(3)]);
        assert_eq!([5, 1, 3].map(|at| cursor.line_at(at)), [2, 0, 1]);
    }
}
