//! What ssh runs on a machine: it joins its stdin and stdout to the daemon, which outlives it.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Child, Stdio};

use toolcrib_confine::Trusted;

use super::Place;
use super::pump::BUFFER;

/// Of what a daemon said as it failed to start.
const LONGEST_COMPLAINT: u64 = 2000;

/// Copies both ways until either side ends, blocking meanwhile. If no daemon is there, it first starts this program
/// with `arguments`, which must lead to [`Listener::inherit`](super::Listener::inherit).
pub fn relay(place: &Place, arguments: &[&str]) -> io::Result<()> {
    let (daemon, started) = connect(place, arguments)?;
    // The standard handles would buffer by lines.
    let stdin = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let inward = daemon.try_clone()?;
    std::thread::Builder::new().spawn(move || {
        copy(stdin, &inward);
        inward.shutdown(Shutdown::Write)
    })?;
    if copy(&daemon, stdout) == 0 && started.is_some() {
        let mut said = Vec::new();
        File::open(place.log())?.take(LONGEST_COMPLAINT).read_to_end(&mut said)?;
        return Err(io::Error::other(format!("the daemon did not answer. {}", String::from_utf8_lossy(&said).trim())));
    }
    Ok(())
}

fn connect(place: &Place, arguments: &[&str]) -> io::Result<(UnixStream, Option<Child>)> {
    let (lock, socket) = (place.lock_file()?, place.socket());
    lock.lock()?;
    match UnixStream::connect(&socket) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => std::fs::remove_file(&socket)?,
        connected => return Ok((connected?, None)),
    }
    // The daemon is handed a socket that already listens, so nobody has to wait for it to be ready.
    let listener = UnixListener::bind(&socket)?;
    let stream = UnixStream::connect(&socket)?;
    // It gets a session of its own, and none of ssh's pipes.
    let mut daemon = Trusted::new(std::env::current_exe()?);
    daemon.args(arguments).stdin(OwnedFd::from(listener)).stdout(Stdio::null()).stderr(File::create(place.log())?);
    Ok((stream, Some(daemon.as_std_mut().spawn()?)))
}

/// Returns how much was read. `io::copy` would splice, which can hold bytes back until more come.
fn copy(mut from: impl Read, mut to: impl Write) -> usize {
    let (mut buffer, mut total) = (vec![0; BUFFER], 0_usize);
    loop {
        match from.read(&mut buffer) {
            Ok(count @ 1..) => {
                total = total.saturating_add(count);
                if to.write_all(&buffer[..count]).is_err() {
                    return total;
                }
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => return total,
        }
    }
}
