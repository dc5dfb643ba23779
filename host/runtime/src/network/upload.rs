//! A file in a request's body, held to the bytes that it had when a person was asked about it.
//!
//! An open file is safe from a rename, but not from a write. So each block's digest is taken first, and a block
//! is sent only if it still matches. A copy would need as much disk as the file.

use std::sync::{Arc, Weak};

use toolcrib_egress::Source;
use toolcrib_policy::{Error, Size};
use toolcrib_workspace::{File, Metadata, Version};

use crate::frame::{Frame, Top, cancelled};
use crate::slots::Counted;

/// What egress asks for at a time.
const BLOCK: u64 = 64 << 10;
/// Its digests take 32 MiB.
const LARGEST: Size = Size(64 << 30);

pub(super) struct Upload {
    file: File,
    digests: Vec<Version>,
    call: Weak<Top>,
    _counted: Counted,
}

impl Upload {
    pub(super) fn open(frame: &Frame, path: &str) -> Result<Self, Error> {
        let _counted = frame.session().host().0.slots.open_file()?;
        let file = frame.files(|files| files.open(path))?;
        let mut upload = Self { file, digests: Vec::new(), call: Arc::downgrade(&frame.top), _counted };
        if upload.size() > LARGEST.0 {
            let path = upload.metadata().path.quoted();
            return Err(Error::limit(format!("{path} is larger than the {LARGEST} that a request can carry.")));
        }
        let digests = (0..upload.size().div_ceil(BLOCK)).map(|index| Ok(Version::of(&upload.block(index)?)));
        upload.digests = digests.collect::<Result<_, Error>>()?;
        Ok(upload)
    }

    pub(super) fn metadata(&self) -> &Metadata {
        self.file.metadata()
    }

    /// Finds a change that was made while a person was asked, before anything is sent.
    pub(super) fn check_unchanged(&self) -> Result<(), Error> {
        (0..self.digests.len() as u64).try_for_each(|index| self.checked_block(index).map(drop))
    }

    fn checked_block(&self, index: u64) -> Result<Vec<u8>, Error> {
        let bytes = self.block(index)?;
        if self.digests.get(index as usize) != Some(&Version::of(&bytes)) {
            let path = self.metadata().path.quoted();
            return Err(Error::conflict(format!("{path} changed after the request was made. Make the call again.")));
        }
        Ok(bytes)
    }

    fn block(&self, index: u64) -> Result<Vec<u8>, Error> {
        let call = self.call.upgrade().filter(|call| !call.cancel.is_cancelled()).ok_or_else(cancelled)?;
        // A large file on a slow line is progress.
        call.idle.restart();
        self.file.read(index * BLOCK, BLOCK.min(self.size() - index * BLOCK) as usize)
    }
}

impl Source for Upload {
    fn size(&self) -> u64 {
        self.metadata().size
    }

    fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        let (end, mut bytes) = (offset.saturating_add(length as u64).min(self.size()), Vec::new());
        for index in offset / BLOCK..end.div_ceil(BLOCK) {
            bytes.extend(self.checked_block(index)?);
        }
        bytes.drain(..bytes.len().min((offset % BLOCK) as usize));
        bytes.truncate(length);
        Ok(bytes)
    }
}
