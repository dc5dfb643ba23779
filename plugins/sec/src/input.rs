//! A workspace file of any size, read a piece at a time.

use std::io::{self, Read, Seek, SeekFrom};

use toolcrib_sdk::{Result, session, workspace};

/// Small enough to stay in the processor's cache between the host's copy and its use.
const PIECE: u32 = 256 << 10;
const BETWEEN_REPORTS: u64 = 64 << 20;

pub struct Input {
    file: workspace::File,
    /// Resolved, and relative to the root.
    pub path: String,
    /// When it was opened. Nothing past it is read, so a file that keeps growing has an end.
    pub size: u64,
    position: u64,
}

impl Input {
    pub fn open(path: &str) -> Result<Self> {
        let file = workspace::open(path)?;
        let workspace::Metadata { path, size, .. } = file.metadata();
        Ok(Self { file, path, size, position: 0 })
    }

    /// The next bytes, or none at the end.
    pub fn piece(&mut self) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.next(PIECE)?).filter(|bytes| !bytes.is_empty()))
    }

    /// Gives `take` the rest, a piece at a time. The result has a gap if the file ended early.
    pub fn stream(&mut self, mut take: impl FnMut(&[u8])) -> Result<Vec<String>> {
        while let Some(piece) = self.piece()? {
            take(&piece);
        }
        let shrank = || format!("the file shrank while it was read, and ended after {} bytes", self.position);
        Ok(Vec::from_iter((self.position < self.size).then(shrank)))
    }

    fn next(&mut self, most: u32) -> Result<Vec<u8>> {
        let start = self.position;
        let length = self.size.saturating_sub(start).min(most.into());
        if length == 0 {
            return Ok(Vec::new());
        }
        let bytes = self.file.read(start, length as u32)?;
        self.position += bytes.len() as u64;
        if start / BETWEEN_REPORTS != self.position / BETWEEN_REPORTS {
            session::progress("Reading", self.position, Some(self.size));
        }
        Ok(bytes)
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes =
            self.next(buffer.len().min(PIECE as usize) as u32).map_err(|error| io::Error::other(error.message))?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}

impl Seek for Input {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(by) => self.size.checked_add_signed(by),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
