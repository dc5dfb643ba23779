//! A file's bytes, in fixed memory and for bounded work.

use std::cell::{Cell, RefCell};
use std::io::{self, Read, Seek, SeekFrom};

use object::pod::{self, Pod};

use crate::{Flaw, Result};

const BLOCK: u64 = 16 << 10;
const BLOCKS: u64 = 2048;
pub const LONGEST_NAME: usize = 4096;
/// For the names that are held in memory: those of sections, libraries and versions.
pub const LONGEST_LABEL: usize = 256;

type Block = (u64, Vec<u8>);

trait File: Read + Seek {}
impl<T: Read + Seek> File for T {}

pub struct Source {
    file: RefCell<Box<dyn File>>,
    /// Each block has one place that it can be in, and is there with its number.
    cache: RefCell<Vec<Option<Block>>>,
    /// Where reading stops: the end of the file, or of a universal file's slice.
    pub end: u64,
    allowance: Cell<u64>,
}

impl Default for Source {
    fn default() -> Self {
        Self::new(io::empty(), 0)
    }
}

impl Source {
    pub fn new(file: impl Read + Seek + 'static, end: u64) -> Self {
        let cache = RefCell::new(vec![None; BLOCKS as usize]);
        let source = Self { file: RefCell::new(Box::new(file)), cache, end, allowance: Cell::new(0) };
        source.allow_a_table();
        source
    }

    /// An honest table is read about once. One whose rows lead back to each other could be read for ever.
    pub fn allow_a_table(&self) {
        self.allowance.set(self.end.saturating_mul(4).saturating_add(16 << 20));
    }

    pub fn spend(&self, work: usize) -> Result<()> {
        let left = self.allowance.get().checked_sub(work as u64);
        self.allowance.set(left.unwrap_or(0));
        left.map(drop).ok_or(Flaw::Endless)
    }

    /// Lends the bytes from `offset` to the end of its block, of which there is at least one.
    pub fn lend<T>(&self, offset: u64, take: impl FnOnce(&[u8]) -> T) -> Result<T> {
        if offset >= self.end {
            return Err(Flaw::Short);
        }
        let (number, start) = (offset / BLOCK, offset / BLOCK * BLOCK);
        let length = (self.end - start).min(BLOCK) as usize;
        let mut cache = self.cache.borrow_mut();
        let bytes = match &mut cache[(number % BLOCKS) as usize] {
            Some((held, bytes)) if *held == number => bytes,
            place => {
                let (mut file, mut bytes) = (self.file.borrow_mut(), vec![0; length]);
                file.seek(SeekFrom::Start(start))?;
                file.read_exact(&mut bytes)?;
                &mut place.insert((number, bytes)).1
            }
        };
        Ok(take(&bytes[(offset - start) as usize..length]))
    }

    /// Fewer bytes only at the end. The length is never one that the file chose.
    pub fn up_to(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        let length = self.end.saturating_sub(offset).min(length as u64) as usize;
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            let wanted = length - bytes.len();
            self.lend(offset + bytes.len() as u64, |more| bytes.extend_from_slice(&more[..wanted.min(more.len())]))?;
        }
        Ok(bytes)
    }

    pub fn read<T: Pod>(&self, offset: u64) -> Result<T> {
        self.spend(size_of::<T>().max(8))?;
        match self.lend(offset, parse)? {
            Ok(value) => Ok(value),
            Err(_) => parse(&self.up_to(offset, size_of::<T>())?),
        }
    }

    pub fn row<T: Pod>(&self, table: u64, index: u64) -> Result<T> {
        self.read(table.saturating_add(index.saturating_mul(size_of::<T>() as u64)))
    }

    /// The text before the next NUL, cut and marked if it is longer than `most`.
    pub fn string(&self, offset: u64, most: usize) -> Result<String> {
        let mut bytes = Vec::new();
        while bytes.len() <= most {
            let ended = self.lend(offset.saturating_add(bytes.len() as u64), |more| {
                let more = &more[..more.len().min(most + 1 - bytes.len())];
                let text = before_nul(more);
                bytes.extend_from_slice(text);
                text.len() < more.len()
            })?;
            if ended {
                break;
            }
        }
        self.spend(bytes.len())?;
        let text = String::from_utf8_lossy(&bytes[..bytes.len().min(most)]);
        Ok(if bytes.len() > most { format!("{text}…") } else { text.into_owned() })
    }

    pub fn holds(&self, offset: u64, size: u64) -> Result<()> {
        if size == 0 || offset.saturating_add(size) <= self.end { Ok(()) } else { Err(Flaw::Short) }
    }
}

/// A stretch of the file that rows point into.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub offset: u64,
    pub size: u64,
}

impl Extent {
    pub fn string(self, source: &Source, index: u64, most: usize) -> Result<String> {
        if index >= self.size {
            return Err(Flaw::Invalid("a name is outside its table"));
        }
        source.string(self.offset.saturating_add(index), most)
    }
}

pub fn parse<T: Pod>(bytes: &[u8]) -> Result<T> {
    pod::from_bytes(bytes).map(|(value, _)| *value).map_err(|()| Flaw::Short)
}

pub fn before_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|byte| *byte == 0).next().unwrap_or_default()
}

/// A name that is padded to a fixed width.
pub fn padded(bytes: &[u8]) -> String {
    String::from_utf8_lossy(before_nul(bytes)).into_owned()
}
