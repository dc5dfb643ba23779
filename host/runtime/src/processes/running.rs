//! A child from its start to its end: its output, its deadline, and what there is to say of it.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use toolcrib_confine::Child;
use toolcrib_policy::{Error, Size, Tier, quote};

use super::covering::Covering;
use super::site::Site;
use crate::Session;
use crate::frame::Frame;
use crate::network::{Loan, Published, Visit};
use crate::registry::Lineage;

/// How often the deadline and the covers are looked at.
const TICK: Duration = Duration::from_millis(50);
/// What a pipe can hold at the most. More after the end comes from a process that got away.
const LAST_BYTES: usize = 1 << 20;
const MOST_NOTES: usize = 20;
/// A shell's status for a program that it found and could not execute.
const NOT_EXECUTABLE: toolcrib_confine::Exit = toolcrib_confine::Exit::Code(126);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
    Killed,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Status {
    /// Set last, when the output is all in and the notes are complete.
    pub(crate) exit: Option<Exit>,
    pub(crate) log_size: u64,
}

pub(super) enum Sink {
    /// 0 is stdout and 1 stderr.
    Memory {
        stream: usize,
        room: u64,
    },
    Log {
        file: File,
        room: Size,
    },
}

#[derive(Default)]
pub(crate) struct Captured {
    pub(crate) streams: [Vec<u8>; 2],
    pub(crate) dropped: u64,
}

/// What lives as long as the child does. None of it holds the session.
pub(super) struct Attachments {
    pub(super) visit: Option<Visit>,
    pub(super) loan: Option<Loan>,
    pub(super) published: Vec<(u16, Published)>,
    pub(super) covering: Option<Covering>,
    /// It counts from the child's start. Before that, a person may be asked about the loan.
    timeout: Option<Duration>,
    tools: Lineage,
    site: Arc<Site>,
}

#[derive(Default)]
pub(crate) struct Running {
    /// A plain command on another machine has none. Its descriptor and its thread's stack go when it ends.
    child: Option<Weak<Child>>,
    pub(super) stopping: CancellationToken,
    /// Why a plain command never started.
    pub(super) failure: OnceLock<Error>,
    /// Whether it goes on when its session is closed.
    pub(super) is_kept: AtomicBool,
    /// Whether a plain command's connection dropped before its end.
    pub(super) is_lost: AtomicBool,
    tools: Lineage,
    status: watch::Sender<Status>,
    /// Why the host ended it, if it did.
    stopped: Mutex<Option<Exit>>,
    notes: Mutex<Vec<String>>,
    /// Until it ends.
    outside: Mutex<(Option<Visit>, Option<Loan>)>,
    pub(crate) captured: Mutex<Captured>,
    /// Each published port, and its number outside.
    pub(crate) ports: Vec<(u16, u16)>,
    pub(super) network: Option<Arc<toolcrib_confine::Network>>,
}

/// Ends a child when its owner goes, as a guest does when its call is cancelled.
pub(crate) struct Owned(pub(crate) Arc<Running>);

impl Drop for Owned {
    fn drop(&mut self) {
        self.0.kill();
    }
}

impl Attachments {
    pub(super) fn new(frame: &Frame, site: Arc<Site>, timeout: Option<Duration>) -> Self {
        let tools = Lineage::of(frame);
        Self { visit: None, loan: None, published: Vec::new(), covering: None, timeout, tools, site }
    }
}

impl Running {
    pub(super) fn look_after(
        child: Child,
        pipes: Vec<(PipeReader, Sink)>,
        mut attached: Attachments,
    ) -> io::Result<Arc<Self>> {
        let child = Arc::new(child);
        let running = Arc::new(Self {
            child: Some(Arc::downgrade(&child)),
            tools: std::mem::take(&mut attached.tools),
            outside: Mutex::new((attached.visit.take(), attached.loan.take())),
            ports: attached.published.iter().map(|(inside, published)| (*inside, published.outside)).collect(),
            network: attached.site.sandbox.network(),
            ..Self::default()
        });
        pipes.iter().try_for_each(|(pipe, _)| rustix::io::ioctl_fionbio(pipe, true))?;
        let this = running.clone();
        std::thread::Builder::new()
            .name("toolcrib-child".into())
            .spawn(move || this.attend(&child, pipes, attached))?;
        Ok(running)
    }

    /// For a command that is no process here. Its runner heeds `stopping`, and calls `take` and `end`.
    pub(super) fn elsewhere(frame: &Frame) -> Self {
        Self { tools: Lineage::of(frame), ..Self::default() }
    }

    pub(super) fn is_elsewhere(&self) -> bool {
        self.child.is_none()
    }

    pub(crate) fn status(&self) -> Status {
        *self.status.borrow()
    }

    /// Waits until `done` or the child's end, but no longer than `most`.
    pub(crate) async fn wait(&self, most: Duration, done: impl Fn(&Status) -> bool) -> Status {
        let mut status = self.status.subscribe();
        drop(tokio::time::timeout(most, status.wait_for(|status| status.exit.is_some() || done(status))).await);
        self.status()
    }

    pub(crate) fn kill(&self) {
        self.stop(Exit::Killed);
    }

    pub(crate) fn notes(&self) -> Vec<String> {
        let (visit, loan) = &*self.outside.lock();
        let mut notes =
            [visit.as_ref().map(Visit::notes), loan.as_ref().map(Loan::notes), Some(self.notes.lock().clone())]
                .map(Option::unwrap_or_default)
                .concat();
        if notes.len() > MOST_NOTES {
            let more = notes.drain(MOST_NOTES..).count();
            notes.push(format!("There were {more} more notes like these."));
        }
        notes
    }

    /// Makes `frame`'s call the one that is asked through about new hosts.
    pub(crate) fn continue_in(&self, frame: &Arc<Frame>) {
        self.outside.lock().0.iter().for_each(|visit| visit.continue_in(frame));
    }

    /// Whether one of its connections is waiting for a person.
    pub(crate) fn is_asking(&self) -> bool {
        self.outside.lock().0.as_ref().is_some_and(Visit::is_asking)
    }

    pub(super) fn note(&self, note: String) {
        self.notes.lock().push(note);
    }

    pub(super) fn may_go_on(&self, session: &Session) -> bool {
        (self.is_kept.load(Relaxed) || !session.0.closed.is_cancelled()) && self.tools.is_usable(session)
    }

    pub(super) fn is_safe(&self) -> bool {
        self.tools.own().is_some_and(|tool| tool.spec().tier == Tier::Safe)
    }

    fn stop(&self, why: Exit) {
        self.stopped.lock().get_or_insert(why);
        self.child.iter().filter_map(Weak::upgrade).for_each(|child| child.kill());
        self.stopping.cancel();
    }

    fn attend(&self, child: &Child, mut pipes: Vec<(PipeReader, Sink)>, mut attached: Attachments) {
        let deadline = attached.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let (mut buffer, mut next_tick) = (vec![0; 64 << 10], Instant::now() + TICK);
        loop {
            let readable = [child.as_fd()].into_iter().chain(pipes.iter().map(|(pipe, _)| pipe.as_fd()));
            let mut events: Vec<_> = readable.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
            let _ = rustix::event::poll(&mut events, Timespec::try_from(TICK).ok().as_ref());
            if !events[0].revents().is_empty() {
                break;
            }
            pipes.retain_mut(|(pipe, sink)| self.pump(pipe, sink, &mut buffer).is_some());
            if Instant::now() >= next_tick {
                if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                    self.stop(Exit::TimedOut);
                }
                let started = Instant::now();
                attached
                    .covering
                    .iter_mut()
                    .flat_map(|covering| covering.keep_up(child))
                    .for_each(|note| self.note(note));
                // Without watches this is a scan of the tree, which must not take all the time there is.
                next_tick = Instant::now() + TICK.max(started.elapsed() * 4);
            }
        }

        let ended = child.wait();
        for (pipe, sink) in &mut pipes {
            let mut taken = 0;
            while let Some(count @ 1..) = self.pump(pipe, sink, &mut buffer).filter(|_| taken < LAST_BYTES) {
                taken += count;
            }
        }
        if !ended.leftovers.is_empty() {
            let names: Vec<_> = ended.leftovers.iter().map(|name| quote(name)).collect();
            self.note(format!("Still running when the command exited, and ended with it: {}. Start what must go on as a background job.", names.join(", ")));
        }
        attached.covering.iter().flat_map(|covering| covering.sweep(true)).for_each(|note| self.note(note));
        if ended.exit == NOT_EXECUTABLE {
            attached.covering.iter().flat_map(Covering::samples_note).for_each(|note| self.note(note));
        }
        let notes = self.notes();
        (*self.outside.lock(), *self.notes.lock()) = ((None, None), notes);
        drop(attached);

        let exit = match (ended.exit, *self.stopped.lock()) {
            (toolcrib_confine::Exit::Code(code), _) => Exit::Code(code),
            (toolcrib_confine::Exit::Signal(signal), stopped) => stopped.unwrap_or(Exit::Signal(signal)),
        };
        self.end(exit);
    }

    pub(super) fn end(&self, exit: Exit) {
        self.status.send_modify(|status| status.exit = Some(exit));
    }

    /// Moves what one read gives, and returns how much that was; none at the end of the stream.
    fn pump(&self, pipe: &mut PipeReader, sink: &mut Sink, buffer: &mut [u8]) -> Option<usize> {
        match pipe.read(buffer) {
            Ok(0) => None,
            Ok(count) => self.take(&buffer[..count], sink),
            Err(_) => Some(0),
        }
    }

    /// Returns how much that was; none if the command had to be ended for it.
    pub(super) fn take(&self, bytes: &[u8], sink: &mut Sink) -> Option<usize> {
        let fitting = |used: u64, room: u64| {
            &bytes[..bytes.len().min(usize::try_from(room.saturating_sub(used)).unwrap_or(usize::MAX))]
        };
        match sink {
            Sink::Memory { stream, room } => {
                let captured = &mut *self.captured.lock();
                let kept = fitting(captured.streams[*stream].len() as u64, *room);
                captured.streams[*stream].extend_from_slice(kept);
                captured.dropped += (bytes.len() - kept.len()) as u64;
            }
            Sink::Log { file, room } => {
                let kept = fitting(self.status().log_size, room.0);
                let problem = match file.write_all(kept) {
                    Ok(()) => {
                        self.status.send_modify(|status| status.log_size += kept.len() as u64);
                        (kept.len() < bytes.len())
                            .then(|| format!("it printed more than {room} (`job_log` under [limits])"))
                    }
                    Err(error) => Some(format!("its log cannot be written: {error}")),
                };
                if let Some(problem) = problem {
                    self.note(format!("The command was ended because {problem}."));
                    self.kill();
                    return None;
                }
            }
        }
        Some(bytes.len())
    }
}
