//! Collects one file's matching lines as text of bounded length.

use std::io;
use std::ops::Range;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, Sink, SinkContext, SinkMatch};
use toolcrib_policy::RelPath;

use super::{FileMatches, MOST_RESULT_BYTES, SearchOptions};

/// How much of a file is looked at to guess its encoding.
const SAMPLE: usize = 16 << 10;

/// A matching line, or one of its context.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// From 1.
    pub number: u64,
    /// Without its line end.
    pub text: String,
    /// False for context.
    pub matched: bool,
    /// The character, from 1, at which `text` starts.
    pub column: u64,
    /// Whether the line goes on after `text`.
    pub cut: bool,
}

impl Line {
    pub(super) fn weight(&self) -> usize {
        size_of::<Self>() + self.text.len()
    }
}

pub(super) struct Lines<'a> {
    matcher: &'a RegexMatcher,
    options: &'a SearchOptions,
    /// The start of the file.
    head: &'a [u8],
    encoding: Option<&'static Encoding>,
    keeping: bool,
    lines: Vec<Line>,
    bytes: usize,
    count: u64,
    last_match: u64,
    binary: bool,
}

impl<'a> Lines<'a> {
    /// Unless `wanted`, lines are only counted.
    pub(super) fn new(matcher: &'a RegexMatcher, options: &'a SearchOptions, head: &'a [u8], wanted: bool) -> Self {
        let keeping = wanted && !options.counts_only;
        Self {
            matcher,
            options,
            head,
            encoding: None,
            keeping,
            lines: Vec::new(),
            bytes: 0,
            count: 0,
            last_match: 0,
            binary: false,
        }
    }

    pub(super) fn finish(self, path: RelPath) -> Option<FileMatches> {
        if self.count == 0 {
            return None;
        }
        // The searcher looks for NUL only in the first part of a file that it is given whole.
        let is_utf16 = matches!(self.head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        let binary = self.binary || (!is_utf16 && memchr::memchr(0, self.head).is_some());
        Some(FileMatches { path, count: self.count, lines: if binary { Vec::new() } else { self.lines }, binary })
    }

    fn add(&mut self, number: u64, line: &[u8], matched: bool) {
        if number < self.options.from_line {
            return;
        }
        let full = self.count >= self.options.limit as u64;
        let trails = !matched && number <= self.last_match.saturating_add(self.options.context.1 as u64);
        self.keeping &= (!full || trails) && self.bytes < MOST_RESULT_BYTES / 2;
        if matched {
            (self.count, self.last_match) = (self.count + 1, number);
        }
        if self.keeping {
            let line = self.render(number, line, matched);
            self.bytes += line.weight();
            self.lines.push(line);
        }
    }

    fn render(&mut self, number: u64, line: &[u8], matched: bool) -> Line {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let text = match str::from_utf8(line) {
            Ok(text) => text.into(),
            Err(_) => self.guess_encoding(line).decode_without_bom_handling(line).0,
        };
        let Range { start, end } = self.window(&text, matched);
        let column = text[..start].chars().count() as u64 + 1;
        Line { number, text: text[start..end].to_owned(), matched, column, cut: end < text.len() }
    }

    /// The whole line, or the part around its first hit.
    fn window(&self, text: &str, matched: bool) -> Range<usize> {
        let width = self.options.max_line_length;
        if text.len() <= width {
            return 0..text.len();
        }
        let hit = matched.then(|| self.matcher.find(text.as_bytes()).ok().flatten()).flatten();
        let start = hit.filter(|hit| hit.end() > width).map_or(0, |hit| hit.start().saturating_sub(width / 3));
        let start = text.floor_char_boundary(start.min(text.len() - width));
        start..text.ceil_char_boundary(start + width)
    }

    fn guess_encoding(&mut self, line: &[u8]) -> &'static Encoding {
        self.encoding.get_or_insert_with(|| {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            let sample = &self.head[..self.head.len().min(SAMPLE)];
            // Whole lines only: half a character would rule out the right encoding.
            detector.feed(&sample[..memchr::memrchr(b'\n', sample).map_or(0, |end| end + 1)], false);
            detector.feed(&line[..line.len().min(SAMPLE)], false);
            detector.guess(None, Utf8Detection::Deny)
        })
    }
}

impl Sink for Lines<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        for (number, line) in (found.line_number().unwrap_or(1)..).zip(found.lines()) {
            self.add(number, line, true);
        }
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext<'_>) -> io::Result<bool> {
        self.add(context.line_number().unwrap_or(1), context.bytes(), false);
        Ok(true)
    }

    fn binary_data(&mut self, _: &Searcher, _: u64) -> io::Result<bool> {
        self.binary = true;
        Ok(true)
    }
}
