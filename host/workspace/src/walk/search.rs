//! A walk that searches what it finds.

use std::collections::BTreeMap;
use std::io::{self, Read};

use cap_std::fs::Dir;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder};
use toolcrib_policy::{Error, RelPath, quote};

use super::lines::{Line, Lines};
use super::{Coverage, MOST_RESULT_BYTES, Selection, Visitor, Walk};
use crate::failure::file_error;
use crate::open::open_to_read;
use crate::{Kind, View};

/// A file up to this size is searched in one piece, which takes the fewest system calls.
const SMALL_FILE: usize = 256 << 10;
/// The longest line, or with `multiline` the largest file. A longer one counts as unreadable.
const LARGEST_PIECE: usize = 64 << 20;
/// Time per byte searched grows with the compiled pattern.
const LARGEST_REGEX: usize = 10 << 20;
const LONGEST_PATTERN: usize = 64 << 10;
const MOST_CONTEXT: usize = 1000;

/// What to look for, and what to return.
#[derive(Clone, Debug)]
pub struct SearchOptions {
    /// A regular expression in ripgrep's syntax.
    pub pattern: String,
    /// Take it as plain text.
    pub literal: bool,
    /// Ignore letter case.
    pub case_insensitive: bool,
    /// Let a match span lines.
    pub multiline: bool,
    /// Lines to return before and after each matching line.
    pub context: (usize, usize),
    /// At most this many matching lines, or files with `counts_only`.
    pub limit: usize,
    /// Pass over the lines before this one.
    pub from_line: u64,
    /// Return each file's count without its lines.
    pub counts_only: bool,
    /// Cut longer lines to a window of this many bytes.
    pub max_line_length: usize,
}

impl SearchOptions {
    /// The first 100 lines that match `pattern`.
    pub fn new(pattern: impl Into<String>) -> Self {
        Self {
            pattern: pattern.into(),
            literal: false,
            case_insensitive: false,
            multiline: false,
            context: (0, 0),
            limit: 100,
            from_line: 1,
            counts_only: false,
            max_line_length: 400,
        }
    }

    fn matcher(&self) -> Result<RegexMatcher, Error> {
        if self.pattern.len() > LONGEST_PATTERN {
            return Err(Error::limit("The pattern is longer than 64 KiB. Search for a part of it."));
        }
        let mut builder = RegexMatcherBuilder::new();
        builder.fixed_strings(self.literal).case_insensitive(self.case_insensitive).size_limit(LARGEST_REGEX);
        // With `crlf`, `$` also matches at the end of a line that Windows saved.
        builder.multi_line(true).crlf(true).dot_matches_new_line(self.multiline);
        builder.line_terminator((!self.multiline).then_some(b'\n')).build(&self.pattern).map_err(|error| {
            let cause = match error.kind() {
                grep_regex::ErrorKind::NotAllowed(_) => "it holds a line end, which needs `multiline`".to_owned(),
                _ => error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned(),
            };
            Error::invalid(format!("{} is not a valid pattern: {cause}.", quote(&self.pattern)))
        })
    }
}

/// One file's matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileMatches {
    /// The file.
    pub path: RelPath,
    /// Its matching lines, returned or not.
    pub count: u64,
    /// The first of them, with their context.
    pub lines: Vec<Line>,
    /// It holds NUL bytes. Only a file named outright is reported so; a walk passes over others.
    pub binary: bool,
}

/// The result of a search.
#[derive(Clone, Debug)]
pub struct Matches {
    /// The first files, in path order.
    pub files: Vec<FileMatches>,
    /// Files with a match, returned or not.
    pub total_files: u64,
    /// Matching lines, returned or not.
    pub total_lines: u64,
    /// How complete the search was.
    pub coverage: Coverage,
}

impl View<'_> {
    /// Searches the selected files. Every file is searched, so the totals are exact and the first
    /// matches are the same whichever thread gets where first.
    pub fn search(&self, selection: &Selection, options: &SearchOptions) -> Result<Matches, Error> {
        let matcher = options.matcher()?;
        let start = self.stat(&selection.path)?;
        let walk = Walk::new(*self, selection, start.path)?;
        let mut all = Found::default();
        if start.kind == Kind::Folder {
            for finder in walk.run(|| Finder::new(&walk, options, &matcher, false))? {
                all.merge(finder.found, options);
            }
        } else {
            let mut finder = Finder::new(&walk, options, &matcher, true);
            match finder.search(walk.start.clone(), self.open(&selection.path)?.file) {
                Err(error) if !walk.must_stop() => return Err(file_error("search", &walk.start, &error)),
                _ => self.check_not_cancelled()?,
            }
            all = finder.found;
        }
        let (total_files, total_lines) = (all.total_files, all.total_lines);
        Ok(Matches { files: all.into_first(options), total_files, total_lines, coverage: walk.coverage() })
    }
}

/// The first files by path that fill the limit, and the totals of all.
#[derive(Default)]
struct Found {
    files: BTreeMap<RelPath, FileMatches>,
    units: usize,
    bytes: usize,
    total_files: u64,
    total_lines: u64,
}

impl Found {
    /// What a file takes of the limit, and of memory.
    fn weigh(file: &FileMatches) -> (usize, usize) {
        let units = file.lines.iter().filter(|line| line.matched).count().max(1);
        (
            units,
            size_of::<FileMatches>() + file.path.as_str().len() + file.lines.iter().map(Line::weight).sum::<usize>(),
        )
    }

    fn fills(units: usize, bytes: usize, options: &SearchOptions) -> bool {
        units >= options.limit || bytes >= MOST_RESULT_BYTES
    }

    fn wants(&self, path: &RelPath, options: &SearchOptions) -> bool {
        !Self::fills(self.units, self.bytes, options)
            || self.files.last_key_value().is_some_and(|(last, _)| path < last)
    }

    fn keep(&mut self, file: FileMatches, options: &SearchOptions) {
        let (units, bytes) = Self::weigh(&file);
        (self.units, self.bytes) = (self.units + units, self.bytes + bytes);
        self.files.insert(file.path.clone(), file);
        while let Some(last) = self.files.last_entry() {
            let (units, bytes) = Self::weigh(last.get());
            if !Self::fills(self.units - units, self.bytes - bytes, options) {
                break;
            }
            (self.units, self.bytes) = (self.units - units, self.bytes - bytes);
            last.remove();
        }
    }

    fn merge(&mut self, other: Self, options: &SearchOptions) {
        self.total_files += other.total_files;
        self.total_lines += other.total_lines;
        other.files.into_values().for_each(|file| self.keep(file, options));
    }

    /// Cuts the last file's lines where the limit falls.
    fn into_first(self, options: &SearchOptions) -> Vec<FileMatches> {
        let mut files: Vec<_> = self.files.into_values().collect();
        let excess = self.units.saturating_sub(options.limit);
        if let Some(last) = files.last_mut().filter(|_| excess > 0) {
            let mut hits = last.lines.iter().enumerate().rev().filter(|(_, line)| line.matched).skip(excess - 1);
            if let (Some((first_dropped, _)), Some((_, last_kept))) = (hits.next(), hits.next()) {
                let end = last_kept.number + options.context.1 as u64;
                last.lines.truncate(first_dropped);
                last.lines.retain(|line| line.number <= end);
            }
        }
        files
    }
}

/// One thread's searcher, and what it has found.
struct Finder<'a> {
    walk: &'a Walk<'a>,
    options: &'a SearchOptions,
    /// A clone has its own scratch space, so threads do not contend for one.
    matcher: RegexMatcher,
    searcher: Searcher,
    named_outright: bool,
    buffer: Vec<u8>,
    found: Found,
}

impl<'a> Finder<'a> {
    fn new(walk: &'a Walk<'a>, options: &'a SearchOptions, matcher: &RegexMatcher, named_outright: bool) -> Self {
        let (before, after) = if options.counts_only { (0, 0) } else { options.context };
        let searcher = SearcherBuilder::new()
            .before_context(before.min(MOST_CONTEXT))
            .after_context(after.min(MOST_CONTEXT))
            .multi_line(options.multiline)
            .heap_limit(Some(LARGEST_PIECE))
            .binary_detection(if named_outright { BinaryDetection::convert(0) } else { BinaryDetection::quit(0) })
            .build();
        let (matcher, buffer) = (matcher.clone(), vec![0; SMALL_FILE]);
        Self { walk, options, matcher, searcher, named_outright, buffer, found: Found::default() }
    }

    fn search(&mut self, path: RelPath, file: std::fs::File) -> io::Result<()> {
        let mut file = Interruptible { file, walk: self.walk };
        let mut filled = 0;
        while filled < SMALL_FILE {
            match file.read(&mut self.buffer[filled..])? {
                0 => break,
                count => filled += count,
            }
        }
        let head = &self.buffer[..filled];
        let wanted = self.found.wants(&path, self.options);
        let mut lines = Lines::new(&self.matcher, self.options, head, wanted);
        let searched = if filled < SMALL_FILE {
            self.searcher.search_slice(&self.matcher, head, &mut lines)
        } else {
            self.searcher.search_reader(&self.matcher, head.chain(file), &mut lines)
        };
        if let Some(file) = lines.finish(path).filter(|file| !file.binary || self.named_outright) {
            self.found.total_files += 1;
            self.found.total_lines += file.count;
            if wanted {
                self.found.keep(file, self.options);
            }
        }
        searched
    }
}

impl Visitor for Finder<'_> {
    fn visit(&mut self, holder: &Dir, path: RelPath, kind: Kind) -> io::Result<()> {
        if kind != Kind::File {
            return Ok(());
        }
        let file = open_to_read(holder, path.name())?;
        self.search(path, file)
    }
}

/// Ends the search of a huge file when the walk has to stop.
struct Interruptible<'a> {
    file: std::fs::File,
    walk: &'a Walk<'a>,
}

impl Read for Interruptible<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.walk.must_stop() { Err(io::ErrorKind::TimedOut.into()) } else { self.file.read(buffer) }
    }
}
