//! A native tool's confined children.

use std::fmt;
use std::time::{Duration, Instant};

use tokio::net::unix::pipe::{Receiver, Sender};
use toolcrib_policy::Error;

use super::NativeCall;
use super::kept::Leaving;
use crate::frame::cancelled;
use crate::guarding::Line;
use crate::processes::{self, Exit, Output, Owned, Request};

/// A program for [`NativeCall::spawn`].
#[must_use]
pub struct Command(Request);

/// A program in the sandbox. Dropping this ends it, with all that it started.
pub struct Child {
    /// Its input.
    pub stdin: Option<Sender>,
    /// Its output.
    pub stdout: Option<Receiver>,
    /// Its errors. It stops if nobody reads them.
    pub stderr: Option<Receiver>,
    running: Owned,
    leaving: Leaving,
}

impl Command {
    /// A program, and then its arguments. No shell reads them.
    pub fn new(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(Request::new(Line::Words(words.into_iter().map(Into::into).collect())))
    }

    /// Sets a variable.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.env.push((name.into(), value.into()));
        self
    }

    /// Starts it in this folder of the workspace, and not in the root.
    pub fn folder(mut self, path: impl Into<String>) -> Self {
        self.0.folder = path.into();
        self
    }
}

impl NativeCall {
    /// Starts a program that the call was granted, past the guard and confined to the call's authority, as a pack's
    /// would be. It may outlive the call, but not the session, its pack or a mode that does not admit the tool.
    pub async fn spawn(&self, command: Command) -> Result<Child, Error> {
        let (frame, runtime) = (self.frame.clone(), tokio::runtime::Handle::current());
        let start = async move {
            let (running, ends) = tokio::select! {
                biased;
                () = frame.top.cancel.cancelled() => return Err(cancelled()),
                started = processes::start(&frame, command.0, Output::Piped) => started?,
            };
            let (running, leaving) = (Owned(running), frame.session().0.kept.leaving.clone());
            let mut child = Child { stdin: None, stdout: None, stderr: None, running, leaving };
            for (number, end, _) in ends {
                let opened = match number {
                    0 => Sender::from_owned_fd(end).map(|pipe| child.stdin = Some(pipe)),
                    1 => Receiver::from_owned_fd(end).map(|pipe| child.stdout = Some(pipe)),
                    _ => Receiver::from_owned_fd(end).map(|pipe| child.stderr = Some(pipe)),
                };
                opened.map_err(|error| Error::failed(format!("The pipe to the child failed: {error}.")))?;
            }
            Ok(child)
        };
        // Starting one may scan the workspace.
        let started = tokio::task::spawn_blocking(move || runtime.block_on(start)).await;
        started.unwrap_or_else(|error| Err(Error::failed(format!("The command could not be started: {error}."))))
    }
}

impl Child {
    /// How it ended, in words, if it has or does within `time`.
    pub async fn ended_within(&self, time: Duration) -> Option<String> {
        Some(match self.running.0.wait(time, |_| false).await.exit? {
            Exit::Code(code) => format!("it exited with status {code}"),
            Exit::Signal(signal) => format!("it was killed by signal {signal}"),
            Exit::TimedOut | Exit::Killed => "the host ended it".to_owned(),
        })
    }

    /// Gives it `time` to end by itself, and then ends it. This does not wait, but the last clone of its session does.
    /// Closing the session, withdrawing its pack, or a mode that does not admit the tool still ends it at once.
    pub fn end_within(self, time: Duration) {
        let (Self { running, leaving, .. }, start) = (self, Instant::now());
        let wait = std::thread::Builder::new().name("toolcrib-leaving".into()).spawn(move || {
            while running.0.status().exit.is_none() && start.elapsed() < time {
                std::thread::sleep(Duration::from_millis(2));
            }
            drop(running);
        });
        let mut leaving = leaving.lock();
        leaving.retain(|wait| !wait.is_finished());
        leaving.extend(wait);
    }

    /// What the sandbox has to say of it so far, such as the hosts that it was refused.
    pub fn notes(&self) -> Vec<String> {
        self.running.0.notes()
    }
}

impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Command({})", self.0.line)
    }
}

impl fmt::Debug for Child {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Child").finish_non_exhaustive()
    }
}
