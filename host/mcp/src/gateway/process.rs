//! A stdio server's process, in the sandbox of the call that started it.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::watch;
use toolcrib::{Child, Command, Error, NativeCall, escape_controls};

use super::wire::{LARGEST_MESSAGE, too_large};
use crate::batch;

const BUFFER: usize = 64 << 10;
const ERRORS_KEPT: usize = 2000;
/// How long a server whose output has closed gets to exit, so that its status can be told.
const LAST_WORDS: Duration = Duration::from_millis(500);
/// How long a server gets to exit by itself, once its input is closed.
const GRACE: Duration = Duration::from_secs(2);

/// Dropping it closes the process's input, and ends it if it does not then exit.
pub(super) struct Process {
    /// Until it is dropped.
    child: Option<Child>,
    input: Input,
    pub(super) errors: Stderr,
    told: Mutex<Vec<String>>,
    has_overrun: Arc<AtomicBool>,
}

/// The end of what a process wrote to stderr. The sender goes when there will be no more.
#[derive(Clone)]
pub(super) struct Stderr(watch::Receiver<Vec<u8>>);

/// Its input. rmcp would close that on a task, which a program that is ending may never run.
#[derive(Clone)]
pub(super) struct Input(Arc<Mutex<Option<Sender>>>);

impl Process {
    pub(super) async fn start(call: &NativeCall, command: Command) -> Result<(Self, Input, DuplexStream), Error> {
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
        let (input, (written, lines)) = (Input(Arc::new(Mutex::new(Some(input)))), tokio::io::duplex(BUFFER));
        tokio::spawn(relay(pipe, written, has_overrun.clone()));
        let (child, errors, told) = (Some(child), Stderr(errors), Mutex::default());
        Ok((Self { child, input: input.clone(), errors, told, has_overrun }, input, lines))
    }

    /// The sandbox's notes: those that are new, or with `again` all of them.
    pub(super) fn notes(&self, again: bool) -> Vec<String> {
        let notes = self.child.as_ref().map(Child::notes).unwrap_or_default();
        let told = std::mem::replace(&mut *self.told.lock(), notes.clone());
        notes.into_iter().filter(|note| again || !told.contains(note)).collect()
    }

    /// Adds how it ended, what it last said, and what the sandbox kept from it.
    pub(super) async fn explain(&self, mut error: Error) -> Error {
        if self.has_overrun.load(Relaxed) {
            return too_large();
        }
        if let Some(child) = &self.child
            && let Some(end) = child.ended_within(LAST_WORDS).await
        {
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

impl Drop for Process {
    fn drop(&mut self) {
        self.input.0.lock().take();
        self.child.take().into_iter().for_each(|child| child.end_within(GRACE));
    }
}

impl Input {
    fn with_pipe<T>(&self, poll: impl FnOnce(Pin<&mut Sender>) -> Poll<io::Result<T>>) -> Poll<io::Result<T>> {
        let closed = || Poll::Ready(Err(io::ErrorKind::BrokenPipe.into()));
        self.0.lock().as_mut().map(Pin::new).map_or_else(closed, poll)
    }
}

impl AsyncWrite for Input {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.with_pipe(|pipe| pipe.poll_write(context, bytes))
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.with_pipe(|pipe| pipe.poll_flush(context))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.with_pipe(|pipe| pipe.poll_shutdown(context))
    }
}

/// Passes its output on, a message to a line. It stops at a line that is too long: skipping that would leave its call
/// waiting.
async fn relay(output: Receiver, mut lines: DuplexStream, has_overrun: Arc<AtomicBool>) -> io::Result<()> {
    let mut output = BufReader::with_capacity(BUFFER, output);
    loop {
        let mut line = Vec::new();
        if (&mut output).take(LARGEST_MESSAGE.0 + 1).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        line.pop_if(|last| *last == b'\n');
        if line.len() > LARGEST_MESSAGE.bytes() {
            has_overrun.store(true, Relaxed);
            return Ok(());
        }
        for mut message in batch::members(&line).unwrap_or_else(|| vec![line]) {
            message.push(b'\n');
            // Once nobody listens the rest is still read, so that a server can say goodbye unharmed.
            let _ = lines.write_all(&message).await;
        }
    }
}
