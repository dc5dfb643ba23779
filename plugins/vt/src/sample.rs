//! A workspace file, and its hash.

use sha2::{Digest, Sha256};
use toolcrib_sdk::{Error, Result, session, workspace};

use crate::indicator::{Indicator, Kind};
use crate::report::shown;

/// VirusTotal takes no more.
const LARGEST_MIB: u64 = 650;
const PIECE: u32 = 256 << 10;
const BETWEEN_REPORTS: u64 = 64 << 20;

pub(crate) struct Sample {
    /// Resolved.
    pub(crate) path: String,
    pub(crate) size: u64,
    pub(crate) hash: Indicator,
}

impl Sample {
    pub(crate) fn read(path: &str) -> Result<Self> {
        let file = workspace::open(path)?;
        let workspace::Metadata { path, size, .. } = file.metadata();
        if size > LARGEST_MIB << 20 {
            return Err(Error::limit(format!(
                "`{}` has {size} bytes, and VirusTotal takes {LARGEST_MIB} MiB at most. To look it up all the same, \
                 give vt.lookup its hash from sec.hash.",
                shown(&path, 300)
            )));
        }
        let mut hasher = Sha256::new();
        for offset in (0..size).step_by(PIECE as usize) {
            if offset > 0 && offset.is_multiple_of(BETWEEN_REPORTS) {
                session::progress("Hashing", offset, Some(size));
            }
            hasher.update(file.read(offset, (size - offset).min(PIECE.into()) as u32)?);
        }
        Ok(Self { path, size, hash: Indicator { kind: Kind::File, text: format!("{:x}", hasher.finalize()) } })
    }

    /// Its name without its folders, and with nothing that could end a header or a quoted string.
    pub(crate) fn name(&self) -> String {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        name.chars().map(|c| if c.is_alphanumeric() || " .-_+()".contains(c) { c } else { '_' }).collect()
    }
}
