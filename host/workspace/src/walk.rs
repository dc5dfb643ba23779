//! Walks a tree in parallel, through open folders.
//!
//! The matchers and the searcher are ripgrep's. The traversal is not: ripgrep's goes by ambient
//! path, so a folder swapped for a symlink would show names from outside the root. Descending by
//! handle closes that, and spares the kernel from resolving each path from the top.

mod entries;
mod ignores;
mod lines;
mod listing;
mod queue;
mod search;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use cap_std::fs::Dir;
use ignore::overrides::{Override, OverrideBuilder};
use toolcrib_policy::{Error, RelPath, quote};

pub use lines::Line;
pub use listing::{Listing, WalkOptions};
pub use search::{FileMatches, Matches, SearchOptions};

use crate::failure::file_error;
use crate::resolve::LONGEST_PATH;
use crate::{Kind, View};
use ignores::Ignores;
use queue::Queue;

/// A folder's files are shared out in batches, so that one huge folder keeps every thread busy.
const BATCH: usize = 64;
const MOST_GLOB_BYTES: usize = 16 << 10;
/// What one walk or search returns, whatever its options say.
const MOST_RESULT_BYTES: usize = 48 << 20;

/// Which files a walk or a search visits.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The folder to start from, or one file. It is visited even if it is ignored.
    pub path: String,
    /// Globs to keep, or with a leading `!` to drop.
    pub globs: Vec<String>,
    /// Whether to visit ignored files.
    pub include_ignored: bool,
    /// How deep to go; 1 is the folder's own entries.
    pub max_depth: Option<u32>,
}

/// How complete a walk or a search was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// Time ran out, so totals are lower bounds.
    pub timed_out: bool,
    /// Files and folders that could not be read.
    pub unreadable: u64,
}

/// One thread's work on the entries that a walk selects.
trait Visitor: Send {
    fn visit(&mut self, holder: &Dir, path: RelPath, kind: Kind) -> io::Result<()>;

    /// The last of its work, while the other threads do theirs.
    fn finish(&mut self) {}
}

struct Folder {
    dir: Dir,
    path: RelPath,
    depth: u32,
    ignores: Ignores,
}

enum Task {
    Descend(Arc<Folder>, RelPath),
    Visit(Arc<Folder>, Vec<(RelPath, Kind)>),
}

/// One walk under way.
struct Walk<'a> {
    view: View<'a>,
    selection: &'a Selection,
    start: RelPath,
    globs: Override,
    deadline: Instant,
    timed_out: AtomicBool,
    unreadable: AtomicU64,
}

impl<'a> Walk<'a> {
    fn new(view: View<'a>, selection: &'a Selection, start: RelPath) -> Result<Self, Error> {
        let deadline = Instant::now() + view.workspace.limits.search_time.0;
        let (timed_out, unreadable) = Default::default();
        Ok(Self { view, selection, start, globs: compile(&selection.globs)?, deadline, timed_out, unreadable })
    }

    /// Visits all that is selected under the starting folder, and returns each thread's visitor.
    fn run<V: Visitor>(&self, visitor: impl Fn() -> V + Sync) -> Result<Vec<V>, Error> {
        let workspace = self.view.workspace;
        let failed = |error| file_error("read", &self.start, &error);
        let dir = workspace.folder(&self.start).and_then(|dir| entries::open(&dir, ".")).map_err(failed)?;
        let ignores =
            if self.selection.include_ignored { Ignores::none() } else { Ignores::above(workspace, &self.start) };
        let tasks = self.read(Folder { dir, path: self.start.clone(), depth: 0, ignores }).map_err(failed)?;
        let visitors = Queue::drain(tasks, visitor, |visitor, task| self.perform(visitor, task), V::finish);
        self.view.check_not_cancelled()?;
        Ok(visitors)
    }

    fn coverage(&self) -> Coverage {
        Coverage { timed_out: self.timed_out.load(Relaxed), unreadable: self.unreadable.load(Relaxed) }
    }

    fn must_stop(&self) -> bool {
        if Instant::now() >= self.deadline {
            self.timed_out.store(true, Relaxed);
        }
        self.timed_out.load(Relaxed) || (self.view.cancelled)()
    }

    fn perform(&self, visitor: &mut impl Visitor, task: Task) -> Vec<Task> {
        if self.must_stop() {
            return Vec::new();
        }
        match task {
            Task::Descend(parent, path) => {
                let (depth, ignores) = (parent.depth + 1, parent.ignores.clone());
                let opened = entries::open(&parent.dir, path.name());
                self.tolerate(opened.and_then(|dir| self.read(Folder { dir, path, depth, ignores })))
            }
            Task::Visit(folder, entries) => {
                for (path, kind) in entries {
                    self.tolerate(visitor.visit(&folder.dir, path, kind));
                }
                Vec::new()
            }
        }
    }

    /// Counts a failure, unless the entry is simply gone or the walk is ending anyway.
    fn tolerate<T: Default>(&self, result: io::Result<T>) -> T {
        result.unwrap_or_else(|error| {
            if error.kind() != io::ErrorKind::NotFound && !self.must_stop() {
                self.unreadable.fetch_add(1, Relaxed);
            }
            T::default()
        })
    }

    fn read(&self, mut folder: Folder) -> io::Result<Vec<Task>> {
        let mut entries = Vec::new();
        entries::list(&folder.dir, |name, kind| {
            match name.and_then(|name| folder.path.child(name)).filter(|path| path.as_str().len() <= LONGEST_PATH) {
                Some(path) => entries.push((path, kind)),
                None => drop(self.unreadable.fetch_add(1, Relaxed)),
            }
        })?;
        // Nearly every name can be passed over by its first letter.
        let dotted: Vec<_> = entries.iter().map(|(path, _)| path.name()).filter(|name| name.starts_with('.')).collect();
        folder.ignores.enter(&folder.dir, &folder.path, |name| dotted.contains(&name));

        let folder = Arc::new(folder);
        let descends = self.selection.max_depth.is_none_or(|deepest| folder.depth + 1 < deepest);
        let (mut tasks, mut batches) = (Vec::new(), Vec::<Vec<_>>::new());
        for (path, kind) in entries {
            let is_folder = kind == Kind::Folder;
            let by_glob = self.globs.matched(path.below(&self.start).unwrap_or_default(), is_folder);
            if by_glob.is_ignore()
                || path.name() == ".git"
                || !self.view.shows(&path, is_folder)
                || folder.ignores.ignores(&path, is_folder)
            {
                continue;
            }
            if is_folder && descends {
                tasks.push(Task::Descend(folder.clone(), path.clone()));
            }
            if by_glob.is_whitelist() || self.globs.num_whitelists() == 0 {
                match batches.last_mut().filter(|batch| batch.len() < BATCH) {
                    Some(batch) => batch.push((path, kind)),
                    None => batches.push(vec![(path, kind)]),
                }
            }
        }
        // The last task is taken first, so files go before subfolders and few folders stay open.
        tasks.extend(batches.into_iter().map(|batch| Task::Visit(folder.clone(), batch)));
        Ok(tasks)
    }
}

fn compile(globs: &[String]) -> Result<Override, Error> {
    if globs.iter().map(String::len).sum::<usize>() > MOST_GLOB_BYTES {
        return Err(Error::limit("The globs are longer than 16 KiB together. Use fewer."));
    }
    let mut builder = OverrideBuilder::new(".");
    for glob in globs {
        let (negation, body) = glob.split_at(usize::from(glob.starts_with('!')));
        // In an ignore file, whose syntax this is, `./a` matches nothing and `#a` is a comment.
        let line = match body.strip_prefix("./") {
            Some(anchored) => format!("{negation}/{anchored}"),
            None if body.starts_with('#') => format!("{negation}\\{body}"),
            None => glob.clone(),
        };
        builder.add(&line).map_err(|error| Error::invalid(format!("{} is not a valid glob: {error}.", quote(glob))))?;
    }
    builder.build().map_err(|error| Error::invalid(format!("The globs do not compile: {error}.")))
}
