//! The audit log on disk.
//!
//! It is a folder of numbered files, and every host appends to the highest. No file is ever
//! renamed, so hosts need no lock: two that find a file full at once both go on to the same next
//! one, and a host that is stopped holds up no other.

#![allow(clippy::disallowed_methods, reason = "the host's own files, not the workspace's")]

mod figures;
mod lines;
mod reading;

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use rustix::fs::OFlags;
use serde::Serialize;
use toolcrib_policy::Size;
use toolcrib_workspace::create_private_folder;

use crate::{AuditEvent, AuditKind, AuditSink, Folders};
pub use figures::{Figures, ToolFigures};
pub use lines::{LogCursor, LogPlace};
pub use reading::{LogIndex, LoggedSession};

const FORMAT: u64 = 1;
/// The journal has them all.
const MOST_CHANGES: usize = 100;

/// Appends events as JSON Lines to files under the data folder that only the user can read.
///
/// An event costs one `write`, and is not synced. If it cannot be written, the call goes on, and
/// the first such failure is logged as a warning.
#[derive(Debug)]
pub struct AuditLog {
    folder: PathBuf,
    file_size: Size,
    files: NonZeroUsize,
    writer: Mutex<Writer>,
}

#[derive(Debug, Default)]
struct Writer {
    file: Option<File>,
    /// The file's size after this host's last line, if no other host wrote meanwhile.
    end: u64,
    has_warned: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    format: u64,
    time: String,
    #[serde(flatten)]
    event: &'a AuditEvent,
    #[serde(skip_serializing_if = "Option::is_none")]
    more_changes: Option<usize>,
    /// At a call's start, so that a reader can tell one that runs from one whose host has died.
    #[serde(skip_serializing_if = "Option::is_none")]
    process: Option<u32>,
}

impl AuditLog {
    /// The log in the data folder, which keeps 16 files of 8 MiB. Nothing is made until the first event.
    pub fn new(folders: &Folders) -> Self {
        let files = const { NonZeroUsize::new(16).unwrap() };
        Self { folder: folders.data.join("audit"), file_size: Size::mib(8), files, writer: Mutex::default() }
    }

    /// Starts a new file once one has `file_size` bytes, and then deletes all but the latest `files`.
    #[must_use]
    pub fn retain(self, files: NonZeroUsize, file_size: Size) -> Self {
        Self { files, file_size: file_size.max(Size(1)), ..self }
    }

    fn append(&self, writer: &mut Writer, mut line: Vec<u8>) -> io::Result<()> {
        // Another host may have filled this file, or deleted it, since the last event.
        let (size, file) = match writer.file.take().and_then(|file| Some((size_unless_deleted(&file)?, file))) {
            Some((size, file)) if size < self.file_size.0 => (size, file),
            _ => {
                writer.end = 0;
                self.open_latest()?
            }
        };
        if size != writer.end && ends_torn(&file, size)? {
            line.insert(0, b'\n');
        }
        (&file).write_all(&line)?;
        (writer.file, writer.end) = (Some(file), size + line.len() as u64);
        Ok(())
    }

    fn open_latest(&self) -> io::Result<(u64, File)> {
        create_private_folder(&self.folder)?;
        let numbers = self.numbers()?;
        let mut number = numbers.last().copied().unwrap_or(1);
        let mut options = OpenOptions::new();
        options.read(true).append(true).create(true).mode(0o600).custom_flags(OFlags::NOFOLLOW.bits().cast_signed());
        loop {
            let file = options.open(self.path(number))?;
            let size = file.metadata()?.len();
            if size < self.file_size.0 {
                for &old in numbers.iter().filter(|&&old| number - old >= self.files.get() as u64) {
                    // Another host may have been first. One that stays is tried again next time.
                    let _ = fs::remove_file(self.path(old));
                }
                return Ok((size, file));
            }
            number = number.checked_add(1).ok_or_else(|| io::Error::other("no file number is left"))?;
        }
    }

    fn path(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{number:08}.jsonl"))
    }

    /// Of the files, oldest first.
    fn numbers(&self) -> io::Result<Vec<u64>> {
        let number = |entry: fs::DirEntry| entry.file_name().to_str()?.strip_suffix(".jsonl")?.parse().ok();
        let mut numbers: Vec<u64> = fs::read_dir(&self.folder)?.flatten().filter_map(number).collect();
        numbers.sort_unstable();
        numbers.dedup();
        Ok(numbers)
    }
}

fn size_unless_deleted(file: &File) -> Option<u64> {
    // Once a file's times have been asked for, Linux journals new ones at the next write, which doubles its cost.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, StatxFlags, statx};
        if let Ok(found) = statx(file, c"", AtFlags::EMPTY_PATH, StatxFlags::SIZE | StatxFlags::NLINK) {
            return (found.stx_nlink > 0).then_some(found.stx_size);
        }
    }
    file.metadata().ok().filter(|found| found.nlink() > 0).map(|found| found.len())
}

/// Whether a crash or a full disk left half a line, which would spoil the next one too.
fn ends_torn(file: &File, size: u64) -> io::Result<bool> {
    let mut last = [b'\n'];
    if let Some(at) = size.checked_sub(1) {
        file.read_at(&mut last, at)?;
    }
    if last == [b'\n'] {
        return Ok(false);
    }
    // A line that another host is writing right now can show in part, but the file then grows.
    std::thread::sleep(Duration::from_millis(2));
    Ok(file.metadata()?.len() == size)
}

impl AuditSink for AuditLog {
    fn record(&self, mut event: AuditEvent) {
        let more_changes = match &mut event.kind {
            AuditKind::Committed { changes, .. } if changes.len() > MOST_CHANGES => {
                Some(changes.drain(MOST_CHANGES..).count())
            }
            _ => None,
        };
        let time = humantime::format_rfc3339_micros(SystemTime::now().max(SystemTime::UNIX_EPOCH)).to_string();
        let mut line = Vec::with_capacity(1024);
        let process = matches!(event.kind, AuditKind::Started { .. }).then(std::process::id);
        let encoded =
            serde_json::to_writer(&mut line, &Line { format: FORMAT, time, event: &event, more_changes, process });
        line.push(b'\n');

        let mut writer = self.writer.lock();
        if let Err(error) = encoded.map_err(io::Error::from).and_then(|()| self.append(&mut writer, line))
            && !std::mem::replace(&mut writer.has_warned, true)
        {
            tracing::warn!(
                "Cannot write the audit log in {:?}: {error}. Calls go on unrecorded until it is writable.",
                self.folder
            );
        }
    }
}
