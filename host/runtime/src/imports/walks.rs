//! `toolcrib:pack/workspace`: the options and results of walks and searches.

use toolcrib_workspace as files;
use wasmtime::Result;
use wasmtime::component::Resource;

use super::bindings::toolcrib::pack::workspace as api;
use super::held::Held;
use super::length;
use crate::guest::Context;

pub type HeldSelection = Held<files::Selection>;
pub type HeldWalkOptions = Held<files::WalkOptions>;
pub type HeldSearchOptions = Held<files::SearchOptions>;

impl api::HostSelection for Context {
    fn new(&mut self, path: String) -> Result<Resource<HeldSelection>> {
        let bytes = path.len();
        self.hold(files::Selection { path, ..Default::default() }, bytes)
    }

    fn glob(&mut self, handle: Resource<HeldSelection>, pattern: String) -> Result<()> {
        self.change(&handle, pattern.len(), |selection| selection.globs.push(pattern))
    }

    fn include_ignored(&mut self, handle: Resource<HeldSelection>) -> Result<()> {
        self.change(&handle, 0, |selection| selection.include_ignored = true)
    }

    fn max_depth(&mut self, handle: Resource<HeldSelection>, depth: u32) -> Result<()> {
        self.change(&handle, 0, |selection| selection.max_depth = Some(depth))
    }

    fn drop(&mut self, handle: Resource<HeldSelection>) -> Result<()> {
        self.release(handle).map(drop)
    }
}

impl api::HostWalkOptions for Context {
    fn new(&mut self) -> Result<Resource<HeldWalkOptions>> {
        self.hold(files::WalkOptions::default(), 0)
    }

    fn limit(&mut self, handle: Resource<HeldWalkOptions>, count: u32) -> Result<()> {
        self.change(&handle, 0, |options| options.limit = length(count))
    }

    fn newest_first(&mut self, handle: Resource<HeldWalkOptions>) -> Result<()> {
        self.change(&handle, 0, |options| options.newest_first = true)
    }

    fn include_folders(&mut self, handle: Resource<HeldWalkOptions>) -> Result<()> {
        self.change(&handle, 0, |options| options.include_folders = true)
    }

    fn after(&mut self, handle: Resource<HeldWalkOptions>, path: String) -> Result<()> {
        self.change(&handle, path.len(), |options| options.after = Some(path))
    }

    fn drop(&mut self, handle: Resource<HeldWalkOptions>) -> Result<()> {
        self.release(handle).map(drop)
    }
}

impl api::HostSearchOptions for Context {
    fn new(&mut self, pattern: String) -> Result<Resource<HeldSearchOptions>> {
        let bytes = pattern.len();
        self.hold(files::SearchOptions::new(pattern), bytes)
    }

    fn literal(&mut self, handle: Resource<HeldSearchOptions>) -> Result<()> {
        self.change(&handle, 0, |options| options.literal = true)
    }

    fn case_insensitive(&mut self, handle: Resource<HeldSearchOptions>) -> Result<()> {
        self.change(&handle, 0, |options| options.case_insensitive = true)
    }

    fn multiline(&mut self, handle: Resource<HeldSearchOptions>) -> Result<()> {
        self.change(&handle, 0, |options| options.multiline = true)
    }

    fn context(&mut self, handle: Resource<HeldSearchOptions>, before: u32, after: u32) -> Result<()> {
        self.change(&handle, 0, |options| options.context = (length(before), length(after)))
    }

    fn limit(&mut self, handle: Resource<HeldSearchOptions>, count: u32) -> Result<()> {
        self.change(&handle, 0, |options| options.limit = length(count))
    }

    fn from_line(&mut self, handle: Resource<HeldSearchOptions>, number: u64) -> Result<()> {
        self.change(&handle, 0, |options| options.from_line = number)
    }

    fn counts_only(&mut self, handle: Resource<HeldSearchOptions>) -> Result<()> {
        self.change(&handle, 0, |options| options.counts_only = true)
    }

    fn max_line_length(&mut self, handle: Resource<HeldSearchOptions>, bytes: u32) -> Result<()> {
        self.change(&handle, 0, |options| options.max_line_length = length(bytes))
    }

    fn drop(&mut self, handle: Resource<HeldSearchOptions>) -> Result<()> {
        self.release(handle).map(drop)
    }
}

impl From<files::Coverage> for api::Coverage {
    fn from(files::Coverage { timed_out, unreadable }: files::Coverage) -> Self {
        Self { timed_out, unreadable }
    }
}

impl From<files::Listing> for api::Listing {
    fn from(files::Listing { entries, total, coverage }: files::Listing) -> Self {
        Self { entries: entries.into_iter().map(Into::into).collect(), total, coverage: coverage.into() }
    }
}

impl From<files::Matches> for api::Matches {
    fn from(files::Matches { files, total_files, total_lines, coverage }: files::Matches) -> Self {
        let line =
            |files::Line { number, text, matched, column, cut }| api::Line { number, text, matched, column, cut };
        let file = |files::FileMatches { path, count, lines, binary }| api::FileMatches {
            path: path.into(),
            count,
            lines: lines.into_iter().map(line).collect(),
            binary,
        };
        Self { files: files.into_iter().map(file).collect(), total_files, total_lines, coverage: coverage.into() }
    }
}
