//! Reads the log back: its sessions, and one session's events.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolcrib_policy::Error;

use super::lines::Unended;
use super::{AuditLog, FORMAT, LogCursor, LogPlace};

/// What the log holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogIndex {
    /// The sessions, the one that was last active first.
    pub sessions: Vec<LoggedSession>,
    /// How many lines were passed over, being torn or in a later format.
    pub unreadable: u64,
    /// The file and the line number of the last of those.
    pub last_unreadable: Option<(PathBuf, u64)>,
}

/// As much of one session as the log still holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LoggedSession {
    /// Its id.
    pub id: String,
    /// Its root.
    pub workspace: Option<String>,
    /// The time of its first event, in RFC 3339.
    pub first: String,
    /// The time of its last.
    pub last: String,
    /// The calls that ended, nested ones included.
    pub calls: u64,
    /// Those that failed.
    pub failures: u64,
    /// Whether it was last seen repeating one call.
    pub repeating: bool,
}

/// The little of a line that the index needs.
#[derive(Deserialize)]
struct Heading<'a> {
    format: u64,
    time: &'a str,
    session: &'a str,
    event: &'a str,
    workspace: Option<Cow<'a, str>>,
    error: Option<&'a str>,
}

impl AuditLog {
    /// Lists the sessions in every file that is kept.
    pub fn index(&self) -> Result<LogIndex, Error> {
        let mut index = LogIndex::default();
        self.add_to(&mut index, &mut LogCursor::default(), Unended::Read).map(|()| index)
    }

    /// Adds to `index` what has been written since `cursor`, and moves that on. Both start from their defaults.
    pub fn update(&self, index: &mut LogIndex, cursor: &mut LogCursor) -> Result<(), Error> {
        if !self.still_has(cursor) {
            (*index, *cursor) = Default::default();
        }
        self.add_to(index, cursor, Unended::Left)
    }

    fn add_to(&self, index: &mut LogIndex, cursor: &mut LogCursor, unended: Unended) -> Result<(), Error> {
        let mut places: Option<HashMap<String, usize>> = None;
        self.each_line(cursor, unended, |at, line| {
            let Some(heading) = serde_json::from_slice::<Heading<'_>>(line).ok().filter(|line| line.format == FORMAT)
            else {
                index.unreadable += 1;
                index.last_unreadable = Some((self.path(at.file), at.line));
                return;
            };
            let places =
                places.get_or_insert_with(|| index.sessions.iter().map(|known| known.id.clone()).zip(0..).collect());
            let place = places.get(heading.session).copied().unwrap_or_else(|| {
                let (id, first) = (heading.session.to_owned(), heading.time.to_owned());
                places.insert(id.clone(), index.sessions.len());
                index.sessions.push(LoggedSession { id, first, ..Default::default() });
                index.sessions.len() - 1
            });
            index.sessions[place].count(heading);
        })?;
        if places.is_some() {
            index.sessions.sort_by(|a, b| b.last.cmp(&a.last));
        }
        Ok(())
    }

    /// The lines of the session with this id, in the order of writing.
    pub fn events(&self, session: &str) -> Result<Vec<Value>, Error> {
        let mut events = Vec::new();
        self.each_event(session, &mut LogCursor::default(), Unended::Read, |_, event| events.push(event))?;
        Ok(events)
    }

    /// Visits those that have been written since `cursor`, and moves that on.
    pub fn events_since(
        &self,
        session: &str,
        cursor: &mut LogCursor,
        visit: impl FnMut(LogPlace, Value),
    ) -> Result<(), Error> {
        self.each_event(session, cursor, Unended::Left, visit)
    }

    /// One of those again, unless its file has gone.
    pub fn event_at(&self, place: LogPlace) -> Option<Value> {
        serde_json::from_slice(&self.line_at(place).ok()?).ok()
    }

    fn each_event(
        &self,
        session: &str,
        cursor: &mut LogCursor,
        unended: Unended,
        mut visit: impl FnMut(LogPlace, Value),
    ) -> Result<(), Error> {
        let id = memchr::memmem::Finder::new(session);
        self.each_line(cursor, unended, |place, line| {
            let event = id.find(line).and_then(|_| serde_json::from_slice::<Value>(line).ok());
            if let Some(event) = event.filter(|event| event["format"] == FORMAT && event["session"] == session) {
                visit(place, event);
            }
        })
    }
}

impl LoggedSession {
    fn count(&mut self, line: Heading<'_>) {
        line.time.clone_into(&mut self.last);
        match line.event {
            "started" => self.workspace = line.workspace.map(Cow::into_owned),
            "ended" => {
                self.calls += 1;
                self.failures += u64::from(line.error.is_some());
            }
            "repeated" => self.repeating = true,
            "moved-on" => self.repeating = false,
            _ => {}
        }
    }
}
