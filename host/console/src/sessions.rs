//! The audit log's sessions. Each line is read once for the list, and once more if its session is opened.

mod calls;
mod row;

use std::collections::VecDeque;
use std::time::SystemTime;

use parking_lot::Mutex;
use serde_json::{Value, json};
use toolcrib::{AuditLog, Error, Folders, LogCursor, LogIndex, LoggedSession, quote};

use self::calls::Calls;

const MOST_LISTED: usize = 500;
/// The sessions whose rows are kept in memory.
const MOST_OPEN: usize = 8;

pub(crate) struct Sessions {
    log: AuditLog,
    index: Mutex<Index>,
    open: Mutex<Open>,
}

#[derive(Default)]
struct Index {
    sessions: LogIndex,
    cursor: LogCursor,
    revision: u64,
}

#[derive(Default)]
struct Open {
    /// The one that was last looked at comes first.
    sessions: VecDeque<Calls>,
    readings: u64,
}

/// How the list stands.
pub(crate) struct Listing {
    /// Grows whenever the log has changed.
    pub(crate) revision: u64,
    /// Why the log cannot be read.
    pub(crate) problem: Option<String>,
}

impl Sessions {
    pub(crate) fn new(folders: &Folders) -> Self {
        Self { log: AuditLog::new(folders), index: Mutex::default(), open: Mutex::default() }
    }

    /// Brings the list up to date.
    pub(crate) fn listing(&self) -> Listing {
        let Index { sessions, cursor, revision } = &mut *self.index.lock();
        let before = cursor.clone();
        let problem = self.log.update(sessions, cursor).err().map(|error| error.message);
        *revision += u64::from(before != *cursor);
        Listing { revision: *revision, problem }
    }

    /// The sessions that were last active, and how many more there are.
    pub(crate) fn latest(&self) -> (Value, usize) {
        let shown = |LoggedSession { id, workspace, first, last, calls, failures, repeating, .. }: &LoggedSession| {
            json!({
                "id": id,
                "workspace": workspace,
                "first_ms": logged_time(first),
                "last_ms": logged_time(last),
                "calls": calls,
                "failures": failures,
                "repeating": repeating,
            })
        };
        let all = &self.index.lock().sessions.sessions;
        (all.iter().take(MOST_LISTED).map(shown).collect(), all.len().saturating_sub(MOST_LISTED))
    }

    /// Up to `most` workspaces, the one that was last active first.
    pub(crate) fn workspaces(&self, most: usize) -> Vec<String> {
        self.listing();
        let (index, mut found) = (self.index.lock(), Vec::new());
        for workspace in index.sessions.sessions.iter().filter_map(|session| session.workspace.as_ref()) {
            if found.len() < most && !found.contains(workspace) {
                found.push(workspace.clone());
            }
        }
        found
    }

    /// Uses a session's calls, with all that has been logged by now.
    pub(crate) fn with<T>(&self, id: &str, work: impl FnOnce(&mut Calls) -> Result<T, Error>) -> Result<T, Error> {
        let Open { sessions, readings } = &mut *self.open.lock();
        let known = sessions.iter().position(|calls| calls.id() == id).and_then(|place| sessions.remove(place));
        let mut calls = known.filter(|calls| calls.is_still_in(&self.log)).unwrap_or_else(|| {
            *readings += 1;
            Calls::new(id, *readings)
        });
        calls.read_on(&self.log)?;
        if calls.is_empty() {
            return Err(Error::not_found(format!("The audit log has no session {}, or no longer.", quote(id))));
        }
        let done = work(&mut calls);
        sessions.truncate(MOST_OPEN - 1);
        sessions.push_front(calls);
        done
    }

    /// One call in full.
    pub(crate) fn card(&self, id: &str, number: u64) -> Result<Value, Error> {
        self.with(id, |calls| calls.card(number, &self.log))
    }
}

/// Since 1970.
pub(crate) fn milliseconds(time: SystemTime) -> f64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0.0, |since| since.as_micros() as f64 / 1e3)
}

fn logged_time(time: &str) -> f64 {
    humantime::parse_rfc3339(time).map_or(0.0, milliseconds)
}
