//! The journal, and the lock that guards it and the workspace.
//!
//! An entry is one file: a line of JSON, then for each step the bytes before and the bytes after.
//! It is named `pending` while its commit is under way, and by its number afterwards.

use std::collections::HashSet;
use std::fmt;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use toolcrib_policy::{Error, ErrorKind, RelPath, quote};

use super::node::{Node, Step};
use super::{Author, Change, Effect, Recovery};
use crate::failure::private_error;
use crate::private::keep_newest;
use crate::{Version, Workspace, create_private_folder, random_id};

const FORMAT: u32 = 1;
const OVERWRITING: &str = "overwriting";
/// Standard-library code commits each file by itself, so history is counted in calls.
const KEPT_CALLS: usize = 1000;
const KEPT: usize = 20_000;
const KEPT_BYTES: u64 = 1 << 30;
/// Pruning looks at every entry, so it waits for this many small ones or a large one.
const PRUNE_EVERY: u64 = 32;
const LARGE_ENTRY: u64 = 1 << 20;
const LOCK_PATIENCE: Duration = Duration::from_secs(60);
const LOCK_POLL: Duration = Duration::from_millis(2);

/// A commit's number in its workspace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ChangeId(u64);

/// One commit of the workspace's history.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Its number.
    pub id: ChangeId,
    /// When it was made, in seconds since the Unix epoch.
    pub time: u64,
    /// The tool that made it.
    pub tool: String,
    /// The commit that it undid, if it is an undo.
    pub reverts: Option<ChangeId>,
    /// What it changed.
    pub changes: Vec<Change>,
}

impl Summary {
    /// One that another machine's journal gave.
    pub fn new(id: ChangeId, time: u64, tool: String, reverts: Option<ChangeId>, changes: Vec<Change>) -> Self {
        Self { id, time, tool, reverts, changes }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    format: u32,
    time: u64,
    pub(super) session: String,
    #[serde(default)]
    call: u64,
    tool: String,
    pub(super) reverts: Option<ChangeId>,
    /// Part of the name of each staged file.
    pub(super) nonce: String,
    /// The folders that the commit makes, outermost first.
    pub(super) folders: Vec<RelPath>,
    pub(super) steps: Vec<Step>,
}

#[derive(Debug)]
pub(crate) struct Journal {
    folder: PathBuf,
    /// The journal's folder that has the lock: this one, or that of the tenant's operator.
    locked: PathBuf,
    pub(super) pending: PathBuf,
    /// Where recovery keeps the versions that it could not choose between.
    pub(super) kept: PathBuf,
    /// Lines up this process's threads, which would otherwise all poll the lock file.
    turn: Mutex<()>,
    /// Recoveries that nobody has been told of yet.
    pub(super) untold: Mutex<Vec<Recovery>>,
}

/// The right to change the workspace. The system releases it if the host dies.
pub(super) struct Lock<'a> {
    journal: &'a Journal,
    _file: File,
    _turn: MutexGuard<'a, ()>,
}

impl Entry {
    pub(super) fn new(author: Author<'_>, reverts: Option<ChangeId>, folders: Vec<RelPath>, steps: Vec<Step>) -> Self {
        let time = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
        let (session, tool) = (author.session.to_owned(), author.tool.to_owned());
        Self { format: FORMAT, time, session, call: author.call, tool, reverts, nonce: random_id(), folders, steps }
    }

    /// Reads an entry without its files' bytes.
    pub(super) fn read_header(path: &Path) -> io::Result<(Self, BufReader<File>)> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let (mut reader, mut line) = (BufReader::new(File::open(path)?), String::new());
        reader.read_line(&mut line)?;
        if serde_json::from_str::<Versioned>(&line)?.format > FORMAT {
            return Err(io::Error::new(io::ErrorKind::Unsupported, "a newer Toolcrib wrote it, so upgrade this one"));
        }
        Ok((serde_json::from_str(&line)?, reader))
    }

    pub(super) fn read(path: &Path) -> io::Result<Self> {
        let (mut entry, mut reader) = Self::read_header(path)?;
        for node in entry.steps.iter_mut().flat_map(|step| [&mut step.before, &mut step.after]) {
            let Node::File(file) = node else { continue };
            let mut bytes = Vec::new();
            reader.by_ref().take(file.size).read_to_end(&mut bytes)?;
            if Version::of(&bytes) != file.version {
                return Err(io::Error::new(io::ErrorKind::InvalidData, "its copy of a file is damaged"));
            }
            file.bytes = Arc::new(bytes);
        }
        Ok(entry)
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        let mut writer = BufWriter::new(File::create(path)?);
        serde_json::to_writer(&mut writer, self)?;
        writer.write_all(b"\n")?;
        let nodes = self.steps.iter().flat_map(|step| [&step.before, &step.after]);
        nodes.filter_map(Node::as_file).try_for_each(|file| writer.write_all(&file.bytes))?;
        writer.into_inner()?.sync_all()
    }
}

impl Journal {
    pub(crate) fn new(state: &Path, locked: &Path) -> Self {
        let (folder, locked) = (state.join("journal"), locked.join("journal"));
        let (turn, untold) = Default::default();
        Self { pending: folder.join("pending"), kept: state.join("kept"), folder, locked, turn, untold }
    }

    /// Waits for the lock, as long as `go_on` agrees.
    pub(super) fn lock(&self, go_on: impl Fn() -> Result<(), Error>) -> Result<Lock<'_>, Error> {
        let deadline = Instant::now() + LOCK_PATIENCE;
        while Instant::now() < deadline {
            go_on()?;
            if let Some(turn) = self.turn.try_lock_for(10 * LOCK_POLL) {
                match self.lock_file(turn)? {
                    Some(lock) => return Ok(lock),
                    None => std::thread::sleep(LOCK_POLL),
                }
            }
        }
        Err(Error::new(ErrorKind::Transient, "Another change has held this workspace for a minute. Try again."))
    }

    pub(super) fn try_lock(&self) -> Result<Option<Lock<'_>>, Error> {
        self.turn.try_lock().map_or(Ok(None), |turn| self.lock_file(turn))
    }

    fn lock_file<'a>(&'a self, turn: MutexGuard<'a, ()>) -> Result<Option<Lock<'a>>, Error> {
        let failed = |error| private_error("open the journal, so nothing was changed,", &error);
        let file = create_private_folder(&self.folder)
            .and_then(|()| create_private_folder(&self.locked))
            .and_then(|()| File::create(self.locked.join("lock")))
            .map_err(failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock { journal: self, _file: file, _turn: turn })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failed(error)),
        }
    }

    pub(super) fn path(&self, id: ChangeId) -> PathBuf {
        self.folder.join(id.to_string())
    }

    /// An entry with its files' bytes.
    pub(super) fn entry(&self, id: ChangeId) -> Result<Entry, Error> {
        Entry::read(&self.path(id)).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::not_found(format!("There is no change {id}, or it is too old to undo.")),
            _ => private_error(&format!("read change {id}"), &error),
        })
    }

    /// Newest first.
    pub(super) fn ids(&self) -> io::Result<Vec<ChangeId>> {
        let mut ids = Vec::new();
        for entry in super::node::present(fs::read_dir(&self.folder))?.into_iter().flatten() {
            ids.extend(entry?.file_name().to_str().and_then(|name| name.parse().ok()).map(ChangeId));
        }
        ids.sort_unstable_by(|a, b| b.cmp(a));
        Ok(ids)
    }

    /// The entries that can still be read, newest first, without their files' bytes. One of a later format is an error.
    pub(super) fn headers(&self) -> Result<impl Iterator<Item = Result<(ChangeId, Entry), Error>>, Error> {
        let ids = self.ids().map_err(|error| private_error("read the journal", &error))?;
        Ok(ids.into_iter().filter_map(|id| match Entry::read_header(&self.path(id)) {
            Ok((entry, _)) => Some(Ok((id, entry))),
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                Some(Err(private_error(&format!("read change {id}"), &error)))
            }
            Err(_) => None,
        }))
    }

    /// The same without those that were undone. An undo that was undone in turn counts for nothing.
    pub(super) fn standing(&self) -> Result<impl Iterator<Item = Result<(ChangeId, Entry), Error>>, Error> {
        let mut undone = HashSet::new();
        Ok(self.headers()?.filter(move |header| {
            let Ok((id, entry)) = header else { return true };
            let stands = !undone.contains(id);
            undone.extend(entry.reverts.filter(|_| stands));
            stands
        }))
    }

    /// Names the file that is being written in place, which is the only one that a crash can tear.
    pub(super) fn while_overwriting(&self, path: &RelPath, write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let mark = self.folder.join(OVERWRITING);
        fs::write(&mark, path.as_str())?;
        write().and_then(|()| fs::remove_file(&mark))
    }

    pub(super) fn was_overwriting(&self, path: &RelPath) -> bool {
        fs::read(self.folder.join(OVERWRITING)).is_ok_and(|marked| marked == path.as_str().as_bytes())
    }

    fn rename_durably(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)?;
        File::open(&self.folder)?.sync_all()
    }
}

impl Lock<'_> {
    /// Saves the entry. If that fails, the commit must not go on.
    pub(super) fn begin(&self, entry: &Entry) -> Result<(), Error> {
        let journal = self.journal;
        let draft = journal.folder.join("draft");
        entry.write(&draft).and_then(|()| journal.rename_durably(&draft, &journal.pending)).map_err(|error| {
            let _ = fs::remove_file(&draft);
            private_error("save the old content, so nothing was changed,", &error)
        })
    }

    /// Numbers the pending entry, which makes its commit count.
    pub(super) fn finish(&self) -> Result<ChangeId, Error> {
        let journal = self.journal;
        let failed = |error| private_error("record the change", &error);
        let older = journal.ids().map_err(failed)?;
        let id = ChangeId(older.first().map_or(1, |newest| newest.0.saturating_add(1)));
        let size = journal.pending.metadata().map_err(failed)?.len();
        journal.rename_durably(&journal.pending, &journal.path(id)).map_err(failed)?;
        if id.0.is_multiple_of(PRUNE_EVERY) || size > LARGE_ENTRY {
            let entries: Vec<_> = [id].into_iter().chain(older).map(|id| journal.path(id)).collect();
            let count = if entries.len() > KEPT_CALLS { of_latest_calls(&entries).min(KEPT) } else { KEPT };
            keep_newest(entries.into_iter(), count, KEPT_BYTES);
        }
        Ok(id)
    }

    pub(super) fn discard(&self) -> io::Result<()> {
        [&self.journal.pending, &self.journal.folder.join(OVERWRITING)]
            .into_iter()
            .try_for_each(|file| super::node::present(fs::remove_file(file)).map(drop))
    }
}

/// How many of `entries`, which come newest first, the latest calls made.
fn of_latest_calls(entries: &[PathBuf]) -> usize {
    let mut calls = HashSet::new();
    let is_recent = |path: &&PathBuf| {
        calls.insert(Entry::read_header(path).ok().map(|(entry, _)| (entry.session, entry.call)));
        calls.len() <= KEPT_CALLS
    };
    entries.iter().take_while(is_recent).count()
}

impl Workspace {
    /// The latest commits, newest first.
    pub fn history(&self, count: usize) -> Result<Vec<Summary>, Error> {
        let change = |step: Step| Change {
            effect: Effect::between(step.before.is_absent(), step.after.is_absent()),
            path: step.path,
        };
        let summary = |(id, Entry { time, tool, reverts, steps, .. })| Summary {
            id,
            time,
            tool,
            reverts,
            changes: steps.into_iter().map(change).collect(),
        };
        let headers = self.journal.headers()?.take(count);
        Ok(headers
            .filter_map(|header| header.inspect_err(|error| tracing::warn!("{error}")).ok())
            .map(summary)
            .collect())
    }
}

impl fmt::Display for ChangeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for ChangeId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.trim().trim_start_matches('#').parse().map(Self).map_err(|_| {
            Error::invalid(format!("{} is not a change's id: give the number that the change returned.", quote(text)))
        })
    }
}
