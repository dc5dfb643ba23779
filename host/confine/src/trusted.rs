//! Programs that the user's own settings name, such as hooks and ssh. They run unconfined.

use std::ffi::OsStr;
use std::io;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

/// A command with the host's own rights. Nothing that a pack says may choose its program.
///
/// It has pipes for its three streams, and no terminal to prompt on. Set arguments, folder and
/// environment through the [`Command`] that it dereferences to.
#[derive(Debug)]
pub struct Trusted(Command);

/// Dropping it before it has been waited for ends its process group.
#[derive(Debug)]
pub struct TrustedChild(Child);

impl Trusted {
    /// A command that runs `program`.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(program);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[expect(unsafe_code, reason = "leaving the host's terminal")]
        // SAFETY: `setsid` is one system call, and is safe between fork and exec.
        unsafe {
            command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
        }
        Self(command)
    }

    /// The same, with the workspace left off the PATH: a tool could put a program of that name there.
    pub fn outside(root: &Path, program: impl AsRef<OsStr>) -> Self {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let is_outside = |folder: &PathBuf| {
            !folder.starts_with(root) && folder.canonicalize().is_ok_and(|real| !real.starts_with(root))
        };
        let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute()).filter(is_outside);
        let mut command = Self::new(program);
        command.env(
            "PATH",
            std::env::join_paths(folders).ok().filter(|path| !path.is_empty()).unwrap_or("/usr/bin:/bin".into()),
        );
        command
    }

    /// Starts it.
    pub fn start(&mut self) -> io::Result<TrustedChild> {
        self.0.spawn().map(TrustedChild)
    }

    /// Gives it `input` and waits for its end. More than `most` bytes on either stream is an error.
    pub async fn finish(&mut self, input: &[u8], most: u64) -> io::Result<Output> {
        let mut child = self.start()?;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let feed = async {
            if let Some(mut stdin) = stdin {
                // It need not read its input.
                let _ = stdin.write_all(input).await;
            }
            Ok(())
        };
        let ((), stdout, stderr) = tokio::try_join!(feed, read_bounded(stdout, most), read_bounded(stderr, most))?;
        Ok(Output { status: child.wait().await?, stdout, stderr })
    }
}

async fn read_bounded(stream: Option<impl AsyncRead + Unpin>, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(stream) = stream
        && stream.take(most.saturating_add(1)).read_to_end(&mut bytes).await? as u64 > most
    {
        return Err(io::Error::other(format!("it printed more than {most} bytes")));
    }
    Ok(bytes)
}

impl Drop for TrustedChild {
    fn drop(&mut self) {
        if let Some(pid) = self.0.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process_group(pid, Signal::KILL);
        }
    }
}

macro_rules! dereferences {
    ($($outer:ty => $inner:ty),*) => {$(
        impl Deref for $outer {
            type Target = $inner;

            fn deref(&self) -> &$inner {
                &self.0
            }
        }

        impl DerefMut for $outer {
            fn deref_mut(&mut self) -> &mut $inner {
                &mut self.0
            }
        }
    )*};
}

dereferences!(Trusted => Command, TrustedChild => Child);
