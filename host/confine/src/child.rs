//! A command that has been started.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::Cover;
use crate::channel::{Channel, Tag};

/// A running command and all that it starts. Dropping it ends them.
///
/// Its descriptor becomes readable when the command has ended.
#[derive(Debug)]
pub struct Child {
    pub(crate) channel: Channel,
    pub(crate) target: Arc<Target>,
    /// The thread that waits for its supervisor. When that is over, so is every process.
    pub(crate) reaper: Mutex<Option<std::thread::JoinHandle<()>>>,
}

/// What to signal, until it has been reaped and its id may be another's.
#[derive(Debug)]
pub(crate) struct Target {
    pub(crate) pid: Mutex<Option<Pid>>,
    pub(crate) is_group: bool,
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// By itself, with this status.
    Code(i32),
    /// By this signal.
    Signal(i32),
}

/// A command's end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ended {
    /// How it ended.
    pub exit: Exit,
    /// The names of processes that were still running then, and were ended with it.
    pub leftovers: Vec<String>,
}

impl Target {
    pub(crate) fn kill(&self) {
        if let Some(pid) = *self.pid.lock() {
            let _ = if self.is_group { kill_process_group(pid, Signal::KILL) } else { kill_process(pid, Signal::KILL) };
        }
    }

    /// Waits for the process to end, and leaves it unreaped so that its id stays its own.
    pub(crate) fn await_end(&self) {
        use rustix::process::{WaitId, WaitIdOptions, waitid};
        let Some(pid) = *self.pid.lock() else { return };
        let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT));
    }
}

impl Child {
    /// Ends the command and all that it started, without waiting.
    pub fn kill(&self) {
        self.target.kill();
    }

    /// Waits for the command's end. At the full level, none of its processes is left when this returns.
    pub fn wait(&self) -> Ended {
        let message = self.channel.receive();
        // Unless the supervisor says that it was alone, the kernel is still ending the rest.
        if !message.as_ref().is_ok_and(|message| message.bytes.is_empty()) {
            drop(self.reaper.lock().take().map(std::thread::JoinHandle::join));
        }
        let Ok(message) = message else { return Ended { exit: Exit::Signal(libc::SIGKILL), leftovers: Vec::new() } };
        let status = ExitStatus::from_raw(message.number);
        let names = message.bytes.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Ended {
            exit: status.code().map_or_else(|| Exit::Signal(status.signal().unwrap_or(0)), Exit::Code),
            leftovers: names.map(|name| String::from_utf8_lossy(name).into_owned()).collect(),
        }
    }

    /// Adds a cover while it runs. If that cannot be done, the command is ended.
    pub fn cover(&self, cover: &Cover) -> io::Result<()> {
        let (tag, path) = match cover {
            Cover::Pin(path) => (Tag::Pin, path),
            Cover::Protect(path) => (Tag::Protect, path),
            Cover::Hide(path) => (Tag::Hide, path),
            Cover::NoExec(path) => (Tag::NoExec, path),
        };
        self.channel.send(tag, 0, path.as_os_str().as_encoded_bytes(), &[]).inspect_err(|_| self.kill())
    }
}

impl AsFd for Child {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.channel.as_fd()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}
