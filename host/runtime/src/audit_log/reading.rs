//! Reads the log back, a line at a time.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolcrib_policy::Error;

use super::{AuditLog, FORMAT};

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
        let (mut index, mut places) = (LogIndex::default(), HashMap::<String, usize>::new());
        self.each_line(|file, number, line| {
            let Some(heading) = serde_json::from_slice::<Heading<'_>>(line).ok().filter(|line| line.format == FORMAT)
            else {
                index.unreadable += 1;
                index.last_unreadable = Some((file.to_owned(), number));
                return;
            };
            let place = places.get(heading.session).copied().unwrap_or_else(|| {
                let (id, first) = (heading.session.to_owned(), heading.time.to_owned());
                places.insert(id.clone(), index.sessions.len());
                index.sessions.push(LoggedSession { id, first, ..Default::default() });
                index.sessions.len() - 1
            });
            index.sessions[place].count(heading);
        })?;
        index.sessions.sort_by(|a, b| b.last.cmp(&a.last));
        Ok(index)
    }

    /// The lines of the session with this id, in the order of writing.
    pub fn events(&self, session: &str) -> Result<Vec<Value>, Error> {
        let (mut events, id) = (Vec::new(), memchr::memmem::Finder::new(session));
        self.each_line(|_, _, line| {
            let event = id.find(line).and_then(|_| serde_json::from_slice::<Value>(line).ok());
            events.extend(event.filter(|event| event["format"] == FORMAT && event["session"] == session));
        })?;
        Ok(events)
    }

    fn each_line(&self, mut visit: impl FnMut(&Path, u64, &[u8])) -> Result<(), Error> {
        let failed = |path: &Path, error| Error::failed(format!("Cannot read the audit log, at {path:?}: {error}."));
        let numbers = unless_absent(self.numbers()).map_err(|error| failed(&self.folder, error))?;
        let mut line = Vec::new();
        for path in numbers.into_iter().flatten().map(|number| self.path(number)) {
            // A host may have deleted the oldest since they were listed.
            let Some(file) = unless_absent(File::open(&path)).map_err(|error| failed(&path, error))? else { continue };
            let mut file = BufReader::with_capacity(1 << 16, file);
            for number in 1.. {
                line.clear();
                match file.read_until(b'\n', &mut line).map_err(|error| failed(&path, error))? {
                    0 => break,
                    _ if line == b"\n" => {}
                    _ => visit(&path, number, &line),
                }
            }
        }
        Ok(())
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

fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
