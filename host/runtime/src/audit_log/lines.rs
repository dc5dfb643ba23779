//! The log's lines, from where a reader last stopped.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::SystemTime;

use toolcrib_policy::Error;

use super::AuditLog;

/// Far more than any event. A longer line is read in pieces, none of which is one.
const LONGEST_LINE: u64 = 4 << 20;

/// How far a reader has come in each file. A host can still add to one after the next has begun.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LogCursor {
    files: BTreeMap<u64, Progress>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Progress {
    /// Tells the file from a later one of its name.
    identity: (u64, Option<SystemTime>),
    bytes: u64,
    lines: u64,
}

/// Where an event is in the log, for as long as its file is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogPlace {
    pub(super) file: u64,
    pub(super) line: u64,
    offset: u64,
    length: usize,
}

/// What to make of a last line with no end.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unended {
    /// This is the only reading, so it counts.
    Read,
    /// A host may be writing it, so it is left for the next reading.
    Left,
}

impl AuditLog {
    /// Whether all that was read up to `cursor` is still there. If not, start again with a new one.
    pub fn still_has(&self, cursor: &LogCursor) -> bool {
        cursor.files.iter().all(|(&number, read)| {
            self.path(number).metadata().is_ok_and(|now| identity(&now) == read.identity && now.len() >= read.bytes)
        })
    }

    pub(super) fn each_line(
        &self,
        cursor: &mut LogCursor,
        unended: Unended,
        mut visit: impl FnMut(LogPlace, &[u8]),
    ) -> Result<(), Error> {
        let numbers = unless_absent(self.numbers()).map_err(|error| failed(&self.folder, &error))?;
        for number in numbers.into_iter().flatten() {
            // A host may have deleted the oldest since they were listed.
            let read = self.read_file(number, cursor, unended, &mut visit);
            unless_absent(read).map_err(|error| failed(&self.path(number), &error))?;
        }
        Ok(())
    }

    fn read_file(
        &self,
        number: u64,
        cursor: &mut LogCursor,
        unended: Unended,
        visit: &mut impl FnMut(LogPlace, &[u8]),
    ) -> io::Result<()> {
        let mut file = File::open(self.path(number))?;
        let found = file.metadata()?;
        let read = cursor.files.entry(number).or_insert(Progress { identity: identity(&found), bytes: 0, lines: 0 });
        if read.identity != identity(&found) || read.bytes >= found.len() {
            return Ok(());
        }
        file.seek(SeekFrom::Start(read.bytes))?;
        let (mut file, mut line) = (BufReader::with_capacity(1 << 16, file), Vec::new());
        loop {
            line.clear();
            let length = file.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)?;
            let is_whole = line.ends_with(b"\n") || length as u64 == LONGEST_LINE;
            if length == 0 || (!is_whole && unended == Unended::Left) {
                return Ok(());
            }
            read.lines += 1;
            if line != b"\n" {
                visit(LogPlace { file: number, line: read.lines, offset: read.bytes, length }, &line);
            }
            read.bytes += length as u64;
        }
    }

    pub(super) fn line_at(&self, place: LogPlace) -> io::Result<Vec<u8>> {
        let mut line = vec![0; place.length];
        File::open(self.path(place.file))?.read_exact_at(&mut line, place.offset).map(|()| line)
    }
}

fn identity(file: &Metadata) -> (u64, Option<SystemTime>) {
    (file.ino(), file.created().ok())
}

fn failed(path: &Path, error: &io::Error) -> Error {
    Error::failed(format!("Cannot read the audit log, at {path:?}: {error}."))
}

fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
