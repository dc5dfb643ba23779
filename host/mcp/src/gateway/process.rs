//! A stdio server's process, in the sandbox of the call that started it.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::watch;
use toolcrib::{Child, Command, Error, NativeCall, escape_controls};

use super::masking;
use super::references::fill;
use super::server::Table;
use super::wire::{LARGEST_MESSAGE, too_large};

const ERRORS_KEPT: usize = 2000;
/// How long a server whose output has closed gets to exit, so that its status can be told.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// Dropping it ends the process.
pub(super) struct Process {
    child: Child,
    /// The end of what it wrote to stderr. The sender goes when there will be no more.
    errors: watch::Receiver<Vec<u8>>,
    has_overrun: Arc<AtomicBool>,
}

/// Its output, which fails at a line that is too long. Skipping that line would leave its call waiting.
pub(super) struct Lines {
    pipe: Receiver,
    length: usize,
    has_overrun: Arc<AtomicBool>,
}

impl Process {
    pub(super) async fn start(
        call: &NativeCall,
        words: impl Iterator<Item = &String>,
        env: &Table,
        folder: Option<&str>,
    ) -> Result<(Self, Sender, Lines), Error> {
        let words = words.map(|word| fill(call, word, None)).collect::<Result<Vec<_>, _>>()?;
        let mut command = Command::new(words).folder(folder.unwrap_or("."));
        for (name, written) in env {
            let value = fill(call, written, None)?;
            if masking::is_credential(name, &value) {
                call.session().redact(&value);
            }
            command = command.env(name, value);
        }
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
        Ok((Self { child, errors, has_overrun: has_overrun.clone() }, input, Lines { pipe, length: 0, has_overrun }))
    }

    pub(super) fn notes(&self) -> Vec<String> {
        self.child.notes()
    }

    /// Adds how it ended, what it last said, and what the sandbox kept from it.
    pub(super) async fn explain(&self, mut error: Error) -> Error {
        if self.has_overrun.load(Relaxed) {
            return too_large();
        }
        if let Some(end) = self.child.ended_within(LAST_WORDS).await {
            error.message = format!("Its process is gone: {end}.");
            let _ = tokio::time::timeout(LAST_WORDS, self.errors.clone().wait_for(|_| false)).await;
        }
        let said = String::from_utf8_lossy(&self.errors.borrow()).trim().to_owned();
        if !said.is_empty() {
            error.message += &format!(" Its last words on stderr:\n{}", escape_controls(&said));
        }
        error.message.extend(self.notes().into_iter().map(|note| format!("\n{note}")));
        error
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
