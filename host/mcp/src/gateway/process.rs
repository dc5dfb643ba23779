//! A stdio server's process, in the sandbox of the call that started it.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::watch;
use toolcrib::{Child, Command, Error, NativeCall, escape_controls};

use super::wire::{LARGEST_MESSAGE, too_large};

const ERRORS_KEPT: usize = 2000;
/// How long a server whose output has closed gets to exit, so that its status can be told.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// Dropping it ends the process.
pub(super) struct Process {
    child: Child,
    pub(super) errors: Stderr,
    told: Mutex<Vec<String>>,
    has_overrun: Arc<AtomicBool>,
}

/// The end of what a process wrote to stderr. The sender goes when there will be no more.
#[derive(Clone)]
pub(super) struct Stderr(watch::Receiver<Vec<u8>>);

/// Its output, which fails at a line that is too long. Skipping that line would leave its call waiting.
pub(super) struct Lines {
    pipe: Receiver,
    length: usize,
    has_overrun: Arc<AtomicBool>,
}

impl Process {
    pub(super) async fn start(call: &NativeCall, command: Command) -> Result<(Self, Sender, Lines), Error> {
        let mut child = call.spawn(command).await?;
        let (Some(input), Some(pipe), Some(mut stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::failed("Its pipes could not be opened."));
        };
        let (tail, errors) = watch::channel(Vec::new());
        tokio::spawn(async move {
            let mut chunk = vec![0; 16 << 10];
            while let Ok(count @ 1..) = stderr.read(&mut chunk).await {
                tail.send_modify(|tail| {
                    tail.extend(&chunk[..count]);
                    tail.drain(..tail.len().saturating_sub(ERRORS_KEPT));
                });
            }
        });
        let has_overrun = Arc::<AtomicBool>::default();
        Ok((
            Self { child, errors: Stderr(errors), told: Mutex::default(), has_overrun: has_overrun.clone() },
            input,
            Lines { pipe, length: 0, has_overrun },
        ))
    }

    /// The sandbox's notes: those that are new, or with `again` all of them.
    pub(super) fn notes(&self, again: bool) -> Vec<String> {
        let notes = self.child.notes();
        let told = std::mem::replace(&mut *self.told.lock(), notes.clone());
        notes.into_iter().filter(|note| again || !told.contains(note)).collect()
    }

    /// Adds how it ended, what it last said, and what the sandbox kept from it.
    pub(super) async fn explain(&self, mut error: Error) -> Error {
        if self.has_overrun.load(Relaxed) {
            return too_large();
        }
        if let Some(end) = self.child.ended_within(LAST_WORDS).await {
            error.message = format!("Its process is gone: {end}.");
            let _ = tokio::time::timeout(LAST_WORDS, self.errors.0.clone().wait_for(|_| false)).await;
        }
        self.errors.add_to(&mut error);
        error.message.extend(self.notes(true).into_iter().map(|note| format!("\n{note}")));
        error
    }
}

impl Stderr {
    pub(super) fn add_to(&self, error: &mut Error) {
        let said = String::from_utf8_lossy(&self.0.borrow()).trim().to_owned();
        if !said.is_empty() {
            error.message += &format!(" Its last words on stderr:\n{}", escape_controls(&said));
        }
    }
}

impl AsyncRead for Lines {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.length > LARGEST_MESSAGE.bytes() {
            self.has_overrun.store(true, Relaxed);
            return Poll::Ready(Err(io::Error::other(too_large())));
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.pipe).poll_read(context, buffer))?;
        let new = &buffer.filled()[before..];
        self.length = new.iter().rev().position(|byte| *byte == b'\n').unwrap_or(self.length + new.len());
        Poll::Ready(Ok(()))
    }
}
