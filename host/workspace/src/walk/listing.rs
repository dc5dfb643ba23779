//! A walk that returns names.

use std::cmp::Ordering;
use std::io;

use cap_std::fs::Dir;
use rustix::fs::AtFlags;
use toolcrib_policy::{Error, RelPath};

use super::{Coverage, MOST_RESULT_BYTES, Selection, Visitor, Walk};
use crate::failure::file_error;
use crate::{Kind, Metadata, View};

/// What a walk returns.
#[derive(Clone, Debug)]
pub struct WalkOptions {
    /// At most this many entries.
    pub limit: usize,
    /// By modification time instead of by path.
    pub newest_first: bool,
    /// Folders, symlinks and special files too.
    pub include_folders: bool,
    /// Only paths that sort after this one.
    pub after: Option<String>,
}

impl Default for WalkOptions {
    fn default() -> Self {
        Self { limit: 1000, newest_first: false, include_folders: false, after: None }
    }
}

/// The result of a walk.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// The first entries in the order asked for.
    pub entries: Vec<Metadata>,
    /// How many matched, returned or not.
    pub total: u64,
    /// How complete the walk was.
    pub coverage: Coverage,
}

struct Collector<'a> {
    options: &'a WalkOptions,
    after: Option<&'a RelPath>,
    entries: Vec<Metadata>,
    bytes: usize,
    total: u64,
}

impl View<'_> {
    /// Lists the selected files.
    pub fn walk(&self, selection: &Selection, options: &WalkOptions) -> Result<Listing, Error> {
        let start = self.reachable(&selection.path)?;
        let found = self.workspace.describe(&start).map_err(|error| file_error("read", &start, &error))?;
        if !found.is_dir() {
            return Ok(Listing {
                entries: vec![Metadata::new(start, &found)],
                total: 1,
                coverage: Coverage::default(),
            });
        }
        let after = options.after.as_deref().map(str::parse).transpose()?;
        let collector = || Collector { options, after: after.as_ref(), entries: Vec::new(), bytes: 0, total: 0 };
        let walk = Walk::new(*self, selection, start)?;
        let mut all = collector();
        for mut part in walk.run(collector)? {
            all.entries.append(&mut part.entries);
            all.total += part.total;
        }
        all.trim();
        Ok(Listing { entries: all.entries, total: all.total, coverage: walk.coverage() })
    }
}

impl Collector<'_> {
    /// Sorts, and keeps the first entries that the limits allow.
    fn trim(&mut self) {
        let newest_first = self.options.newest_first;
        let order = |a: &Metadata, b: &Metadata| {
            let by_time = if newest_first { b.modified.cmp(&a.modified) } else { Ordering::Equal };
            by_time.then_with(|| a.path.cmp(&b.path))
        };
        if self.entries.len() > self.options.limit {
            self.entries.select_nth_unstable_by(self.options.limit, order);
            self.entries.truncate(self.options.limit);
        }
        // This sort merges the threads' sorted parts instead of starting again.
        self.entries.sort_by(order);
        self.bytes = 0;
        let fits = |entry: &&Metadata| {
            self.bytes += weight(entry);
            self.bytes <= MOST_RESULT_BYTES
        };
        let kept = self.entries.iter().take_while(fits).count();
        self.entries.truncate(kept);
    }
}

impl Visitor for Collector<'_> {
    fn finish(&mut self) {
        self.trim();
    }

    fn visit(&mut self, holder: &Dir, path: RelPath, kind: Kind) -> io::Result<()> {
        if (kind != Kind::File && !self.options.include_folders) || self.after.is_some_and(|after| path <= *after) {
            return Ok(());
        }
        // One system call. cap-std would open the name first, in case it were a path.
        let found = rustix::fs::statat(holder, path.name(), AtFlags::SYMLINK_NOFOLLOW)?;
        let modified = Metadata::nanoseconds(found.st_mtime, u64::from(found.st_mtime_nsec as u32));
        let executable = kind == Kind::File && found.st_mode & 0o100 != 0;
        let entry = Metadata { path, kind, size: found.st_size.unsigned_abs(), modified, executable };
        self.total += 1;
        self.bytes += weight(&entry);
        self.entries.push(entry);
        if self.entries.len() > self.options.limit.saturating_mul(2).max(1024) || self.bytes > 2 * MOST_RESULT_BYTES {
            self.trim();
        }
        Ok(())
    }
}

fn weight(entry: &Metadata) -> usize {
    size_of::<Metadata>() + entry.path.as_str().len()
}
