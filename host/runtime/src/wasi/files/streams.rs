//! An open file as a stream. Neither kind ever waits.

use bytes::Bytes;
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::{Draft, Fault, Object};
use crate::wasi::{Attempt, Untold};

/// The most that one read or write carries.
pub(super) const PIECE: usize = 1 << 20;

pub(super) struct Reader {
    pub(super) object: Object,
    pub(super) offset: u64,
}

pub(super) struct Writer {
    pub(super) draft: Draft,
    /// None appends.
    pub(super) offset: Option<u64>,
    pub(super) untold: Untold,
}

#[async_trait::async_trait]
impl Pollable for Reader {
    async fn ready(&mut self) {}
}

impl InputStream for Reader {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        match self.object.read(self.offset, size.min(PIECE)) {
            Ok(bytes) if bytes.is_empty() && size > 0 => Err(StreamError::Closed),
            Ok(bytes) => {
                self.offset += bytes.len() as u64;
                Ok(bytes.into())
            }
            Err(Fault::Error(error)) => Err(StreamError::LastOperationFailed(error.into())),
            Err(_) => Err(StreamError::trap("this is not a file")),
        }
    }
}

#[async_trait::async_trait]
impl Pollable for Writer {
    async fn ready(&mut self) {}
}

impl OutputStream for Writer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.draft.write(self.offset, &bytes).map_err(|error| {
            self.untold.keep(&error, Attempt::Use);
            StreamError::LastOperationFailed(error.into())
        })?;
        self.offset = self.offset.map(|offset| offset + bytes.len() as u64);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(PIECE)
    }
}
