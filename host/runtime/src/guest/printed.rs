//! Catches what a guest prints. The host's own stdout may be a protocol stream.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use toolcrib_policy::{Error, Limits, Size};
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError};

/// The most that one write may carry.
const CHUNK: usize = 64 << 10;

/// One call's stdout, stderr and log, under one limit.
#[derive(Clone)]
pub(crate) struct Printed {
    limit: Size,
    /// The limit's key in the config.
    key: &'static str,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    bytes: Vec<u8>,
    counted: usize,
}

impl Printed {
    pub(super) fn new(limits: &Limits) -> Self {
        Self { limit: limits.logs, key: "logs", state: Arc::default() }
    }

    /// For a command, whose stdout is its result.
    pub(crate) fn as_result(limits: &Limits) -> Self {
        Self { limit: limits.result_size, key: "result_size", state: Arc::default() }
    }

    /// Counts output against the limit without keeping it.
    pub(crate) fn count(&self, bytes: usize) -> Result<(), Error> {
        let mut state = self.state.lock();
        state.counted = state.counted.saturating_add(bytes);
        if state.counted > self.limit.bytes() {
            let Self { limit, key, .. } = self;
            return Err(Error::limit(format!("it printed or logged more than {limit} (`{key}` under [limits])")));
        }
        Ok(())
    }

    /// All that was printed. The next call starts afresh.
    pub(crate) fn take(&self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut *self.state.lock()).bytes).into_owned()
    }

    fn keep(&self, bytes: &[u8]) -> Result<(), Error> {
        self.count(bytes.len())?;
        self.state.lock().bytes.extend_from_slice(bytes);
        Ok(())
    }
}

impl IsTerminal for Printed {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Printed {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

#[async_trait::async_trait]
impl Pollable for Printed {
    async fn ready(&mut self) {}
}

impl OutputStream for Printed {
    fn write(&mut self, bytes: Bytes) -> Result<(), StreamError> {
        self.keep(&bytes).map_err(|error| StreamError::Trap(error.into()))
    }

    /// The guest names a length and sends no bytes, so it is checked before any are made.
    fn write_zeroes(&mut self, count: usize) -> Result<(), StreamError> {
        self.count(count).map_err(|error| StreamError::Trap(error.into()))
    }

    fn flush(&mut self) -> Result<(), StreamError> {
        Ok(())
    }

    fn check_write(&mut self) -> Result<usize, StreamError> {
        Ok(CHUNK)
    }
}

impl AsyncWrite for Printed {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Poll::Ready(self.keep(bytes).map(|()| bytes.len()).map_err(io::Error::other))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
