//! Starts a command as an ordinary process group, for the levels that have no PID namespace.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::process::Pid;

use crate::channel::{Channel, Tag};
use crate::child::Target;
use crate::layout::place_descriptors;
use crate::{Child, Launch};

/// `restrict` runs in the child just before it executes its program, and must not allocate.
pub(crate) fn start(
    mut launch: Launch,
    mut restrict: impl FnMut() -> io::Result<()> + Send + Sync + 'static,
) -> io::Result<Child> {
    launch.lift_descriptors()?;
    let mut command = launch.command()?;
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let descriptors = launch.descriptors;
    #[expect(unsafe_code, reason = "confining the child")]
    // SAFETY: these are system calls only, which are safe between fork and exec.
    unsafe {
        command.pre_exec(move || {
            rustix::process::setsid()?;
            // First, since its rules are a descriptor, whose number may be one that the command is to have.
            restrict()?;
            place_descriptors(&descriptors)
        });
    }
    let (channel, report) = Channel::pair()?;
    let mut process = command.spawn()?;
    drop(command);
    let target = Arc::new(Target { pid: Mutex::new(Some(Pid::from_child(&process))), is_group: true });
    let child = Child { channel, target: target.clone(), reaper: Mutex::default() };

    // If the host dies, this shell's input ends, and it ends the group.
    let mut watchdog = Command::new("/bin/sh");
    watchdog.args(["-c", "read _; kill -s KILL -- \"-$0\"", &process.id().to_string()]).env_clear().process_group(0);
    let mut watchdog = watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;

    let reaper = std::thread::Builder::new().name("toolcrib-reaper".into()).spawn(move || {
        target.await_end();
        target.kill();
        let _ = watchdog.kill().and_then(|()| watchdog.wait());
        *target.pid.lock() = None;
        let status = process.wait().map_or(libc::SIGKILL, ExitStatusExt::into_raw);
        let _ = report.send(Tag::Ended, status, &[], &[]);
    })?;
    *child.reaper.lock() = Some(reaper);
    Ok(child)
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;
    use crate::Exit;

    #[test]
    fn restricting_may_use_a_descriptor_whose_number_the_command_gets() {
        let (rules, (_reader, writer)) = (tempfile::tempfile().unwrap(), io::pipe().unwrap());
        let launch = Launch {
            words: ["/bin/sh", "-c", ":"].map(std::ffi::OsString::from).to_vec(),
            folder: "/".into(),
            descriptors: vec![(rules.as_raw_fd(), writer.into())],
            ..Launch::default()
        };
        // This fails on a pipe.
        let child = start(launch, move || io::Seek::rewind(&mut &rules)).unwrap();
        assert_eq!(child.wait().exit, Exit::Code(0));
    }
}
