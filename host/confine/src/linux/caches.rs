//! Package caches that start from the user's and never change them.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use super::mounts::{WRITABLE, clone_tree, create};

/// One set of additions to the caches. Two overlays must not share theirs, so each sandbox that is
/// in use has its own, and the next takes it over.
#[derive(Debug)]
pub(super) struct Slot {
    folder: PathBuf,
    _lock: File,
}

impl Slot {
    pub(super) fn take(caches: &Path) -> io::Result<Self> {
        for number in 0.. {
            let folder = caches.join(number.to_string());
            fs::create_dir_all(&folder)?;
            let lock = File::create(folder.join("lock"))?;
            match lock.try_lock() {
                Ok(()) => return Ok(Self { folder, _lock: lock }),
                Err(fs::TryLockError::WouldBlock) => {}
                Err(fs::TryLockError::Error(error)) => return Err(error),
            }
        }
        Err(io::ErrorKind::QuotaExceeded.into())
    }

    /// Where the additions to the user's cache at `path` are kept.
    pub(super) fn additions(&self, path: &Path) -> PathBuf {
        let mut names: Vec<_> = path.iter().rev().take(2).map(|name| name.to_string_lossy()).collect();
        names.reverse();
        self.folder.join(names.join("-").trim_start_matches('.'))
    }
}

/// The user's cache with the additions over it; or if there is none, or no overlay can be made, the additions alone.
pub(super) fn mount(users: &Path, additions: &Path) -> io::Result<OwnedFd> {
    let overlay = || {
        let (upper, work) = (additions.join("over"), additions.join("work"));
        let lower = File::open(users)?;
        // A volatile overlay leaves a mark here, and without that option, unmounting syncs the whole disk.
        let _ = fs::remove_dir_all(&work);
        [&upper, &work].into_iter().try_for_each(fs::create_dir_all)?;
        let folders = [lower, File::open(upper)?, File::open(work)?];
        // By descriptor, since the options are limited in length and give meaning to commas and colons.
        let [lower, upper, work] = folders.each_ref().map(|folder| format!("/proc/self/fd/{}", folder.as_raw_fd()));
        create(
            "overlay",
            &[("lowerdir", &lower), ("upperdir", &upper), ("workdir", &work), ("userxattr", ""), ("volatile", "")],
            WRITABLE,
        )
    };
    overlay().or_else(|_| {
        let own = additions.join("own");
        fs::create_dir_all(&own).and_then(|()| clone_tree(&own, WRITABLE))
    })
}
