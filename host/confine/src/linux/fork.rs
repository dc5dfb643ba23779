//! Runs host code in a process of its own, since a process with threads cannot change its user namespace.
//!
//! The child is a copy of the host with one thread. The C library's `fork` leaves its allocator
//! usable there, so ordinary Rust runs; what must be avoided is any lock that another thread may
//! have held, which rules out logging, stdio and first uses of lazy statics.

use std::fmt::Display;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::panic::{AssertUnwindSafe, catch_unwind};

use rustix::io::retry_on_intr;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process_group, setpgid, waitid, waitpgid, waitpid,
};
use rustix::thread::UnshareFlags;

use crate::channel::{Channel, Tag};

/// Half a mebibyte, in units that keep it aligned.
const STACK: usize = 32 << 10;

/// Adds to an error what was being done.
pub(super) trait Doing<T> {
    fn doing(self, what: impl Display) -> io::Result<T>;
}

impl<T, E: Into<io::Error>> Doing<T> for Result<T, E> {
    fn doing(self, what: impl Display) -> io::Result<T> {
        self.map_err(Into::into).map_err(|error| io::Error::new(error.kind(), format!("{what}: {error}")))
    }
}

/// Runs `work` in a child to its end, and returns the descriptors that it handed over.
pub(super) fn in_child(keep: &[RawFd], work: impl FnOnce(&Channel) -> io::Result<()>) -> io::Result<Vec<OwnedFd>> {
    let (pid, channel) = fork(keep, work)?;
    let message = channel.receive();
    reap(pid);
    Ok(message?.descriptors)
}

/// Starts `work` in a child that has no descriptor but its channel and `keep`. An error is sent to the host.
pub(super) fn fork(keep: &[RawFd], work: impl FnOnce(&Channel) -> io::Result<()>) -> io::Result<(Pid, Channel)> {
    let (ours, theirs) = Channel::pair()?;
    let mut keep = [keep, &[theirs.as_fd().as_raw_fd()]].concat();
    keep.sort_unstable();
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: the signal sets are written before they are read. The child keeps to what the module's
    // comment allows, and leaves by `_exit`, so nothing of the host's is dropped or flushed twice.
    // Signals are blocked until it has put aside the host's handlers.
    let (pid, error) = unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let (pid, error) = (libc::fork(), io::Error::last_os_error());
        if pid == 0 {
            (1..=libc::SIGRTMAX()).for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL));
            report(&theirs, || close_all_but(&keep).and_then(|()| work(&theirs)));
            libc::_exit(0);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut());
        (pid, error)
    };
    Ok((Pid::from_raw(pid.max(0)).ok_or(error).doing("starting a process")?, ours))
}

pub(super) fn reap(pid: Pid) {
    let _ = retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
}

pub(super) fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: this is only called in a forked child, and never parts it from its descriptors.
    unsafe { rustix::thread::unshare_unsafe(flags) }.doing("making a namespace")
}

/// Runs `work` as the first process of the PID namespace that was just made, and waits for it.
pub(super) fn as_first_process(work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    // SAFETY: the caller is a forked child, with one thread.
    match unsafe { libc::fork() } {
        0 => work(),
        pid => Pid::from_raw(pid.max(0)).map(reap).ok_or_else(io::Error::last_os_error),
    }
}

/// Hands `work` to a new process whose parent is the host, tells the host its id, and exits.
///
/// The new process takes over this one's memory, since copying the host's once more would be a
/// good part of a command's cost.
pub(super) fn hand_to_sibling(host: &Channel, work: impl FnOnce() -> io::Result<()>) -> io::Error {
    extern "C" fn run(job: *mut libc::c_void) -> libc::c_int {
        // SAFETY: it is the closure below, in a frame that its owner never leaves.
        let job = unsafe { &mut *job.cast::<&mut dyn FnMut()>() };
        job();
        0
    }

    if let Err(error) = setpgid(None, None) {
        return error.into();
    }
    let mut work = Some(work);
    let mut job = || report(host, || work.take().map_or(Ok(()), |work| work()));
    let (mut job, mut stack) = (&mut job as &mut dyn FnMut(), Vec::<u128>::with_capacity(STACK));
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
    // SAFETY: the stack is aligned and never freed. From the clone on, this process makes two system
    // calls and touches no memory but its own stack, so the new one has all the rest to itself.
    unsafe {
        match libc::clone(run, top.cast(), libc::CLONE_VM | libc::CLONE_PARENT | libc::SIGCHLD, (&raw mut job).cast()) {
            -1 => io::Error::last_os_error(),
            pid => {
                let _ = rustix::io::write(host, &crate::channel::head(Tag::Supervisor, pid, 0));
                libc::_exit(0)
            }
        }
    }
}

/// Waits for the process that calls [`hand_to_sibling`]. If it was killed, it may have made a sibling and told nobody, so
/// this ends all of its group.
pub(super) fn reap_middle(middle: Pid) -> io::Result<()> {
    let ended = retry_on_intr(|| waitid(WaitId::Pid(middle), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT));
    if !ended.is_ok_and(|status| status.is_some_and(|status| !status.exited())) {
        reap(middle);
        return Ok(());
    }
    let _ = kill_process_group(middle, Signal::KILL);
    reap(middle);
    while retry_on_intr(|| waitpgid(middle, WaitOptions::empty())).is_ok() {}
    Err(io::Error::other("it was killed as it started"))
}

/// Runs a forked process's work, and tells the host if it fails.
fn report(host: &Channel, work: impl FnOnce() -> io::Result<()>) {
    if let Ok(Err(error)) = catch_unwind(AssertUnwindSafe(work)) {
        let number = if error.kind() == io::ErrorKind::NotFound { libc::ENOENT } else { libc::EIO };
        let _ = host.send(Tag::Failed, number, error.to_string().as_bytes(), &[]);
    }
}

/// Runs `exec` in a child that borrows this process's memory, which is much quicker than copying
/// the host's once more. `exec` returns only if it fails.
pub(super) fn spawn(mut exec: impl FnMut() -> io::Error) -> io::Result<Pid> {
    struct Job<'a>(&'a mut dyn FnMut() -> io::Error, Option<io::Error>);

    extern "C" fn run(job: *mut libc::c_void) -> libc::c_int {
        // SAFETY: it is the `Job` below, whose owner is suspended until this process execs or exits.
        let job = unsafe { &mut *job.cast::<Job<'_>>() };
        job.1 = Some(job.0());
        127
    }

    let (mut job, mut stack) = (Job(&mut exec, None), Vec::<u128>::with_capacity(STACK));
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
    // SAFETY: the stack is aligned, and outlives the child's use of it. The caller has one thread,
    // which is suspended meanwhile, so the child has the memory to itself.
    let pid = unsafe {
        libc::clone(run, top.cast(), libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD, (&raw mut job).cast())
    };
    match job.1 {
        Some(error) => Err(error),
        None => Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error),
    }
}

/// `keep` is sorted. The standard streams go too: the host's stdout may be a protocol stream.
fn close_all_but(keep: &[RawFd]) -> io::Result<()> {
    let mut first = 0;
    for end in keep.iter().map(|&number| number.cast_unsigned()).chain([u32::MAX]) {
        // SAFETY: the owners of these descriptors are never used or dropped in this process.
        if first < end && unsafe { libc::syscall(libc::SYS_close_range, first, end - 1, 0) } != 0 {
            return Err(io::Error::last_os_error()).doing("closing descriptors");
        }
        first = end.saturating_add(1);
    }
    Ok(())
}
