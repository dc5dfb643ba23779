//! Opens resolved paths without following any symlink.

use std::io;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, Metadata, OpenOptions};
use toolcrib_policy::RelPath;

use crate::Workspace;

impl Workspace {
    /// Opens a folder. cap-std alone would follow a link that stays under the root, and that could
    /// still lead out of a call's scope or into a hidden folder.
    pub(crate) fn folder(&self, path: &RelPath) -> io::Result<Dir> {
        let (top, skipped) = match self.extra.holding(path) {
            Some((folder, dir)) => (dir, folder.names().count()),
            None if path.is_outside() => return Err(io::ErrorKind::PermissionDenied.into()),
            None => (&self.dir, 0),
        };
        let mut names = path.names().skip(skipped);
        let first = names.next().map_or_else(|| top.try_clone(), |name| top.open_dir_nofollow(name))?;
        names.try_fold(first, |dir, name| dir.open_dir_nofollow(name))
    }

    /// Opens the folder that holds `path`, and gives its name there.
    pub(crate) fn holder<'a>(&self, path: &'a RelPath) -> io::Result<(Dir, &'a str)> {
        match path.parent().filter(|parent| !parent.is_outside() || self.extra.holding(parent).is_some()) {
            Some(parent) => Ok((self.folder(&parent)?, path.name())),
            None => Ok((self.folder(path)?, ".")),
        }
    }

    /// Whether `path` is known to exist under the root with no symlink on the way. This is the usual
    /// case, and Linux can tell in one system call.
    pub(crate) fn has_no_link(&self, path: &RelPath) -> bool {
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{Mode, OFlags, ResolveFlags};
            let how = ResolveFlags::NO_SYMLINKS | ResolveFlags::BENEATH;
            rustix::fs::openat2(&self.dir, path.as_str(), OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), how).is_ok()
        }
        #[cfg(not(target_os = "linux"))]
        path.is_root()
    }

    pub(crate) fn describe(&self, path: &RelPath) -> io::Result<Metadata> {
        let (dir, name) = self.holder(path)?;
        dir.symlink_metadata(name)
    }
}

/// Options that neither follow a symlink nor wait on a FIFO that took a file's place.
pub(crate) fn cautious() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.follow(FollowSymlinks::No).nonblock(true);
    options
}

pub(crate) fn open_to_read(dir: &Dir, name: &str) -> io::Result<std::fs::File> {
    Ok(dir.open_with(name, cautious().read(true))?.into_std())
}

/// The text of a small regular file anywhere on the machine, such as git's config.
pub(crate) fn read_ambient_text(path: &std::path::Path) -> Option<String> {
    let small = path.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_SETTINGS_FILE);
    small.then(|| std::fs::read(path).ok()).flatten().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// Ignore files and git config are read up to this size.
pub(crate) const LARGEST_SETTINGS_FILE: u64 = 1 << 20;
