//! Where a daemon's socket lies, and the lock under which it comes and goes.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use toolcrib_workspace::create_private_folder;

use crate::ssh::short_hash;

/// The least that a system allows a socket's path, less its NUL.
const LONGEST_SOCKET_PATH: usize = 103;

/// The files of one daemon, in a folder that only its user can enter.
#[derive(Debug)]
pub struct Place {
    folder: PathBuf,
    opened: File,
    name: String,
    /// The one user whose links the daemon takes.
    pub(super) owner: u32,
}

impl Place {
    /// That of the running program's daemon on this host. No sandbox may be shown `folder`: its commands run as the
    /// same user, and whoever reaches the socket chooses the policy.
    pub fn of_this_program(folder: &Path) -> io::Result<Self> {
        let program = std::env::current_exe()?;
        let found = program.metadata()?;
        // Hosts may share a home folder, but not a socket.
        let identity = format!("{:?}", (rustix::system::uname().nodename(), &program, found.len(), found.mtime()));
        Self::named(folder, short_hash(&identity))
    }

    pub(super) fn named(folder: &Path, name: String) -> io::Result<Self> {
        create_private_folder(folder)?;
        let opened = File::open(folder)?;
        let found = opened.metadata()?;
        if found.uid() != rustix::process::geteuid().as_raw() || found.mode() & 0o077 != 0 {
            let cause = format!("{} is open to other users. Make it your own, with mode 700", folder.display());
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, cause));
        }
        Ok(Self { folder: folder.to_owned(), opened, name, owner: found.uid() })
    }

    /// A path to the socket that is short enough to bind, for as long as this lives.
    pub(super) fn socket(&self) -> PathBuf {
        let path = self.file("socket");
        if path.as_os_str().len() > LONGEST_SOCKET_PATH && cfg!(target_os = "linux") {
            return format!("/proc/self/fd/{}/{}.socket", self.opened.as_raw_fd(), self.name).into();
        }
        path
    }

    /// Whoever connects, binds or removes the socket locks this first.
    pub(super) fn lock_file(&self) -> io::Result<File> {
        OpenOptions::new().create(true).append(true).mode(0o600).open(self.file("lock"))
    }

    /// The daemon's stderr.
    pub(super) fn log(&self) -> PathBuf {
        self.file("log")
    }

    fn file(&self, ending: &str) -> PathBuf {
        self.folder.join(format!("{}.{ending}", self.name))
    }
}
