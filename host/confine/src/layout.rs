//! What a sandbox shows, and what to start in it.

use std::ffi::OsString;
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::PathBuf;

use toolcrib_policy::Size;

/// What a sandbox shows beyond the system and the user's toolchains. Paths are real and absolute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The workspace. Of it, only what is in `shown` can be seen.
    pub root: PathBuf,
    /// The user's folders and files, each at its own path.
    pub shown: Vec<Shown>,
    /// Toolcrib's own folders, which are masked if a system folder holds them.
    pub private: Vec<PathBuf>,
    /// Where the sandbox keeps what it adds to the package caches. Without it they are read-only.
    pub caches: Option<PathBuf>,
    /// Other sandboxes' `caches`, whose additions it reads too.
    pub borrowed: Vec<PathBuf>,
    /// Tells it from a sandbox that was made before those last changed, which may not show what is new in them.
    pub borrowed_at: u64,
    /// A folder of installed programs, and whether it is writable.
    pub programs: Option<(PathBuf, bool)>,
    /// A writable folder that outlives the sandbox.
    pub scratch: Option<PathBuf>,
    /// The size of `/tmp`, home and shared memory together.
    pub space: Size,
}

/// A folder, a file or a socket that a sandbox shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shown {
    pub(crate) path: PathBuf,
    pub(crate) writable: bool,
    /// A mount stays with the inode, so a layout is out of date when its path names another.
    pub(crate) inode: (u64, u64),
}

impl Shown {
    /// None if there is nothing at `path`, or it leads through a symlink.
    pub fn new(path: PathBuf, writable: bool) -> Option<Self> {
        let found = path.symlink_metadata().ok()?;
        (path.canonicalize().ok()? == path).then(|| Self { path, writable, inode: (found.dev(), found.ino()) })
    }

    /// A service's socket. The user named it, so symlinks are followed, and it is shown where they lead.
    pub fn socket(path: PathBuf) -> Option<Self> {
        let is_socket = path.metadata().ok()?.file_type().is_socket();
        is_socket.then(|| Self::new(path.canonicalize().ok()?, false))?
    }

    /// Its path.
    pub fn path(&self) -> &std::path::Path {
        &self.path
    }

    /// Whether it may be changed.
    pub fn is_writable(&self) -> bool {
        self.writable
    }
}

/// What one command may not do to a path that its sandbox shows. They sort in the order to apply them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cover {
    /// Rename or remove it.
    Pin(PathBuf),
    /// Change it, or anything in it.
    Protect(PathBuf),
    /// Execute it or anything in it, or load that as a library.
    NoExec(PathBuf),
    /// Read it. It is there, and opening it fails: an empty file could pass for the real one.
    Hide(PathBuf),
}

/// A command.
#[derive(Debug, Default)]
pub struct Launch {
    /// The program, which is looked for on the command's own PATH, and then its arguments.
    pub words: Vec<OsString>,
    /// The working folder.
    pub folder: PathBuf,
    /// The whole environment, but for what the sandbox has to set.
    pub env: Vec<(OsString, OsString)>,
    /// Pipes, and the numbers that the command has them under. A standard stream that is not here is `/dev/null`.
    pub descriptors: Vec<(RawFd, OwnedFd)>,
    /// These take effect only at the full level.
    pub covers: Vec<Cover>,
    /// Small files for it to read, by name, in [`crate::Sandbox::files_folder`].
    pub files: Vec<(&'static str, String)>,
    /// How many processes and threads it may have, where the system can count them.
    pub processes: Option<u32>,
}

impl Launch {
    pub(crate) fn command(&self) -> std::io::Result<std::process::Command> {
        let (program, arguments) = self.words.split_first().ok_or(std::io::ErrorKind::InvalidInput)?;
        let mut command = std::process::Command::new(program);
        command.args(arguments).current_dir(&self.folder).env_clear().envs(self.env.iter().cloned());
        Ok(command)
    }

    /// Moves each descriptor above every number that is wanted, so that placing one cannot close another.
    pub(crate) fn lift_descriptors(&mut self) -> std::io::Result<()> {
        let floor = self.descriptors.iter().map(|(number, _)| number + 1).fold(3, RawFd::max);
        for (_, descriptor) in &mut self.descriptors {
            *descriptor = rustix::io::fcntl_dupfd_cloexec(&*descriptor, floor)?;
        }
        Ok(())
    }
}

/// Gives lifted descriptors their numbers, between fork and exec.
pub(crate) fn place_descriptors(descriptors: &[(RawFd, OwnedFd)]) -> std::io::Result<()> {
    for (number, descriptor) in descriptors {
        #[expect(unsafe_code, reason = "the target is a number, not a descriptor that anything owns")]
        // SAFETY: whatever had that number is of no more use in a process that is about to exec.
        if unsafe { libc::dup2(std::os::fd::AsRawFd::as_raw_fd(descriptor), *number) } < 0 {
            return Err(std::io::Error::last_os_error());
        }
    }
    Ok(())
}
