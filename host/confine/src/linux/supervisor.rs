//! Starts one command in a sandbox, under a supervisor that is the first process of its PID namespace.
//!
//! The supervisor keeps its capabilities, to add covers later. The command cannot trace or signal it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, Resource, Rlimit, WaitOptions};
use rustix::thread::UnshareFlags;

use super::cgroup::Group;
use super::filters::Filters;
use super::fork::{self, Doing};
use super::{FILES, Namespaces, covers, mounts, restrict};
use crate::channel::{Channel, Tag};
use crate::child::Target;
use crate::layout::place_descriptors;
use crate::{Child, Cover, Launch, support};

const LEFTOVERS_NAMED: usize = 32;

/// All that the forked side needs, made ready by the host.
struct Plan<'a> {
    launch: Launch,
    command: Command,
    writable: Option<&'a [PathBuf]>,
    filters: &'static Filters,
    join_group: Option<File>,
}

pub(super) fn start(sandbox: &Namespaces, mut launch: Launch) -> io::Result<Child> {
    launch.lift_descriptors()?;
    launch.covers.sort();
    let for_root = launch.processes.filter(|_| rustix::process::getuid().is_root());
    let (group, join_group) = for_root.and_then(Group::new).unzip();
    let mut keep = sandbox.handles.numbers();
    keep.extend(
        launch.descriptors.iter().map(|(_, pipe)| pipe.as_raw_fd()).chain(join_group.iter().map(File::as_raw_fd)),
    );
    let writable = support().landlock.then_some(&sandbox.writable[..]);
    let plan = Plan { command: launch.command()?, launch, writable, filters: Filters::get(false)?, join_group };

    let (middle, channel) = fork::fork(&keep, |host| {
        sandbox.handles.enter()?;
        fork::unshare(UnshareFlags::NEWNS | UnshareFlags::NEWPID | UnshareFlags::NEWIPC | UnshareFlags::NEWUTS)?;
        Err(fork::hand_to_sibling(host, || supervise(plan, host))).doing("starting the supervisor")
    })?;

    fork::reap_middle(middle)?;
    let target = Arc::new(Target { pid: Mutex::new(Pid::from_raw(channel.receive()?.number)), is_group: false });
    // The supervisor waits for this, so that it stays in the middle process's group until its id is known.
    let started = channel.send(Tag::Done, 0, &[], &[]).and_then(|()| channel.receive());
    let child = Child { channel, target: target.clone(), reaper: Mutex::default() };
    let reaper = std::thread::Builder::new().name("toolcrib-reaper".into()).spawn(move || {
        target.await_end();
        target.pid.lock().take().into_iter().for_each(fork::reap);
        drop(group);
    })?;
    *child.reaper.lock() = Some(reaper);
    started.map(|_| child)
}

fn supervise(plan: Plan<'_>, host: &Channel) -> io::Result<()> {
    host.receive()?;
    let (command, children) = start_command(plan)?;
    host.send(Tag::Done, 0, &[], &[])?;
    loop {
        let mut events = [PollFd::new(host, PollFlags::IN), PollFd::new(&children, PollFlags::IN)];
        rustix::io::retry_on_intr(|| rustix::event::poll(&mut events, None))?;
        if !events[0].revents().is_empty() {
            // If the host is gone this fails, and the end of this process is the end of all.
            add_cover(host)?;
            continue;
        }
        rustix::io::read(&children, &mut [0; 1024])?;
        let mut status = None;
        while let Ok(Some((pid, ended))) = rustix::process::wait(WaitOptions::NOHANG) {
            status = status.or((pid == command).then_some(ended.as_raw()));
        }
        if let Some(status) = status {
            // When this process exits, the kernel ends every other one of the namespace.
            return host.send(Tag::Ended, status, &leftovers(), &[]);
        }
    }
}

/// Returns the command's id, and a descriptor that is readable when any child ends.
fn start_command(plan: Plan<'_>) -> io::Result<(Pid, OwnedFd)> {
    let Plan { launch, mut command, writable, filters, join_group } = plan;
    rustix::process::setsid()?;
    // Takes whichever of the standard numbers are free, so that nothing else can end up there.
    let null = || File::options().read(true).write(true).open("/dev/null");
    let standard = [null()?, null()?, null()?];
    mounts::mount_proc()?;
    write_files(&launch.files)?;
    launch.covers.iter().try_for_each(covers::apply)?;
    // Mounts that are copied into a further user namespace are locked together. Unlocked, some kernels
    // part them when the command ends, and a folder that it had passed to a job would be left bare.
    super::enter_new(UnshareFlags::empty())?;
    // Root could write `/proc/sys` even with no capabilities.
    mounts::restrict(mounts::locate("/proc".as_ref())?, mounts::READ_ONLY, false)?;
    // This process is a copy of the host, with all that the host knows.
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
    if !launch.folder.is_dir() {
        return Err(io::Error::other("its working folder is not there, or is not shown to it"));
    }
    let mut paths = writable.map(|writable| restrict::paths(&[PathBuf::from("/")], writable)).transpose()?;
    let children = watch_children()?;

    let mut exec = || -> io::Result<std::convert::Infallible> {
        if let Some(mut group) = join_group.as_ref() {
            group.write_all(b"0").doing("joining its cgroup")?;
        }
        let most = launch
            .processes
            .map(u64::from)
            .filter(|most| rustix::process::getrlimit(Resource::Nproc).maximum.is_none_or(|hard| *most < hard));
        for (resource, limit) in [(Resource::Core, Some(0)), (Resource::Nproc, most)] {
            limit
                .map(|_| rustix::process::setrlimit(resource, Rlimit { current: limit, maximum: limit }))
                .transpose()?;
        }
        rustix::process::setsid()?;
        restrict::drop_capabilities()?;
        paths.take().map(restrict::enforce).transpose().doing("applying Landlock")?;
        filters.apply().doing("filtering system calls")?;
        standard.iter().try_for_each(|null| rustix::io::fcntl_setfd(null, rustix::io::FdFlags::empty()))?;
        place_descriptors(&launch.descriptors)?;
        unblock_signals();
        Err(command.exec())
    };
    let command = fork::spawn(|| match exec() {
        Err(error) => error,
    })?;
    Ok((command, children))
}

fn write_files(files: &[(&str, String)]) -> io::Result<()> {
    let folder = mounts::create("tmpfs", &[("mode", "755")], mounts::WRITABLE)?;
    mounts::attach(&folder, FILES.as_ref())?;
    files.iter().try_for_each(|(name, text)| fs::write(Path::new(FILES).join(name), text))?;
    mounts::restrict(&folder, mounts::READ_ONLY, false)
}

fn add_cover(host: &Channel) -> io::Result<()> {
    let message = host.receive()?;
    let path = OsString::from_vec(message.bytes).into();
    let cover = match message.tag {
        Tag::Pin => Cover::Pin(path),
        Tag::Protect => Cover::Protect(path),
        Tag::NoExec => Cover::NoExec(path),
        _ => Cover::Hide(path),
    };
    match covers::apply(&cover) {
        // It has gone again, and the host will hear of wherever it went.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        applied => applied,
    }
}

/// The names of the namespace's other processes, each followed by NUL. Not empty if there may be any.
fn leftovers() -> Vec<u8> {
    // With no child left, there is nobody else.
    if rustix::process::wait(WaitOptions::NOHANG).is_err() {
        return Vec::new();
    }
    let is_other = |entry: &fs::DirEntry| {
        entry.file_name().to_str().and_then(|name| name.parse::<u32>().ok()).is_some_and(|pid| pid != 1)
    };
    let others = fs::read_dir("/proc").into_iter().flatten().flatten().filter(is_other).take(LEFTOVERS_NAMED);
    let names = others
        .filter_map(|entry| fs::read(entry.path().join("comm")).ok())
        .flat_map(|name| [name.trim_ascii(), b"\0"].concat());
    names.chain([0]).collect()
}

/// Every signal has been blocked since the fork, so SIGCHLD waits to be read here.
fn watch_children() -> io::Result<OwnedFd> {
    let mut set = MaybeUninit::uninit();
    // SAFETY: the set is written before it is read, and a descriptor that is returned is new.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        libc::sigaddset(set.as_mut_ptr(), libc::SIGCHLD);
        match libc::signalfd(-1, set.as_ptr(), libc::SFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            number => Ok(OwnedFd::from_raw_fd(number)),
        }
    }
}

fn unblock_signals() {
    let mut none = MaybeUninit::uninit();
    // SAFETY: the set is written before it is read.
    unsafe {
        libc::sigemptyset(none.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), std::ptr::null_mut());
    }
}

#[cfg(test)]
mod tests {
    use rustix::io::Errno;
    use rustix::net::{Shutdown, shutdown};

    use super::*;

    #[test]
    fn a_supervisor_whose_id_never_came_is_ended_and_reaped() {
        let (middle, _channel) = fork::fork(&[], |host| {
            // So SIGPIPE kills this process as it tells the id.
            shutdown(host, Shutdown::Write)?;
            unblock_signals();
            Err(fork::hand_to_sibling(host, || host.receive().map(drop)))
        })
        .unwrap();
        assert!(fork::reap_middle(middle).is_err());
        assert_eq!(rustix::process::test_kill_process_group(middle), Err(Errno::SRCH));
    }
}
