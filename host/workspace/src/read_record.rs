//! Which version of each file a session has been shown.

use std::collections::HashMap;

use parking_lot::{Mutex, MutexGuard};
use toolcrib_policy::{Error, ErrorKind, RelPath};

use crate::{Version, View};

/// Past this, the record starts again, and the session has to read before it edits.
const MOST_BYTES: usize = 16 << 20;

/// One session's record. The host keeps it because reading and editing are tools of different
/// tiers, whose own stores are apart.
#[derive(Debug, Default)]
pub struct ReadRecord(Mutex<Versions>);

#[derive(Debug, Default)]
pub(crate) struct Versions {
    by_path: HashMap<RelPath, Version>,
    bytes: usize,
}

/// Whether a session has read a file as it now is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// It never has.
    Unread,
    /// It has, and the file changed since.
    Stale,
    /// It has.
    Current,
}

impl ReadRecord {
    /// A commit holds this while it writes, so that its own files never look stale to the session.
    pub(crate) fn lock(&self) -> MutexGuard<'_, Versions> {
        self.0.lock()
    }
}

impl Versions {
    pub(crate) fn get(&self, path: &RelPath) -> Option<Version> {
        self.by_path.get(path).copied()
    }

    pub(crate) fn insert(&mut self, path: RelPath, version: Version) {
        if self.bytes > MOST_BYTES {
            *self = Self::default();
        }
        let size = path.as_str().len() + size_of::<(RelPath, Version)>();
        if self.by_path.insert(path, version).is_none() {
            self.bytes += size;
        }
    }
}

impl View<'_> {
    /// Records that the session was shown this version of a file.
    pub fn mark_read(&self, record: &ReadRecord, path: &str, version: Version) -> Result<(), Error> {
        let path = self.readable(path)?;
        record.lock().insert(path, version);
        Ok(())
    }

    /// Compares a file with what the session was shown.
    pub fn read_state(&self, record: &ReadRecord, path: &str) -> Result<Freshness, Error> {
        let path = self.readable(path)?;
        let versions = record.lock();
        let Some(shown) = versions.by_path.get(&path) else { return Ok(Freshness::Unread) };
        match self.workspace.open_file(path).and_then(|file| self.version(&file)) {
            Ok(version) if version == *shown => Ok(Freshness::Current),
            Err(error) if error.kind != ErrorKind::NotFound => Err(error),
            _ => Ok(Freshness::Stale),
        }
    }
}
