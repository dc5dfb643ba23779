//! Mounts, made by descriptor, so that a path cannot be swapped between the look and the mount.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, StatVfsMountFlags};
use rustix::mount::{FsMountFlags, FsOpenFlags, MountAttrFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags};

use super::fork::Doing;
use crate::Shown;

pub(super) const WRITABLE: MountAttrFlags = MountAttrFlags::MOUNT_ATTR_NOSUID.union(MountAttrFlags::MOUNT_ATTR_NODEV);
pub(super) const READ_ONLY: MountAttrFlags = WRITABLE.union(MountAttrFlags::MOUNT_ATTR_RDONLY);
/// A device can be written through a read-only mount, and its mode cannot be changed.
pub(super) const DEVICE: MountAttrFlags = READ_ONLY.difference(MountAttrFlags::MOUNT_ATTR_NODEV);

/// A handle on `path` itself, even if it is a symlink, reached through none.
pub(super) fn locate(path: &Path) -> io::Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    match rustix::fs::openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
        // What was seen at that path is no longer there.
        Err(rustix::io::Errno::LOOP | rustix::io::Errno::NOTDIR) => Err(rustix::io::Errno::NOENT),
        located => located,
    }
    .doing(format_args!("finding {path:?}"))
}

/// A handle on the very inode that the layout was made from.
pub(super) fn locate_shown(shown: &Shown) -> io::Result<OwnedFd> {
    let place = File::from(locate(&shown.path)?);
    let found = place.metadata()?;
    if (found.dev(), found.ino()) != shown.inode {
        return Err(io::Error::new(io::ErrorKind::NotFound, format!("{:?} was replaced just now", shown.path)));
    }
    Ok(place.into())
}

/// A detached copy of what is at `path`, following symlinks, with all that is mounted under it.
pub(super) fn clone_tree(path: &Path, attributes: MountAttrFlags) -> io::Result<OwnedFd> {
    let place = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())
        .doing(format_args!("finding {path:?}"))?;
    clone_at(&place, attributes)
}

pub(super) fn clone_at(place: &OwnedFd, attributes: MountAttrFlags) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE
        | OpenTreeFlags::AT_EMPTY_PATH;
    let tree = rustix::mount::open_tree(place, "", flags).doing("copying a mount")?;
    restrict(&tree, attributes, true)?;
    Ok(tree)
}

/// Adds attributes to a mount. None is ever taken away.
pub(super) fn restrict(mount: impl AsFd, attributes: MountAttrFlags, recursive: bool) -> io::Result<()> {
    // `struct mount_attr`: what to set, what to clear, the propagation, and an id mapping.
    let request = [u64::from(attributes.bits()), 0, 0, 0];
    let flags = libc::AT_EMPTY_PATH | if recursive { libc::AT_RECURSIVE } else { 0 };
    // SAFETY: the path and the request are valid for the call, which only reads them.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            mount.as_fd().as_raw_fd(),
            c"".as_ptr(),
            flags,
            request.as_ptr(),
            size_of_val(&request),
        )
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()).doing("restricting a mount") }
}

/// A new, detached file system. An option with an empty value is a flag.
pub(super) fn create(kind: &str, options: &[(&str, &str)], attributes: MountAttrFlags) -> io::Result<OwnedFd> {
    let made = rustix::mount::fsopen(kind, FsOpenFlags::FSOPEN_CLOEXEC).and_then(|context| {
        for (key, value) in options {
            match *value {
                "" => rustix::mount::fsconfig_set_flag(&context, *key)?,
                value => rustix::mount::fsconfig_set_string(&context, *key, value)?,
            }
        }
        rustix::mount::fsconfig_create(&context)?;
        rustix::mount::fsmount(&context, FsMountFlags::FSMOUNT_CLOEXEC, attributes)
    });
    made.doing(format_args!("mounting {kind}"))
}

pub(super) fn attach(tree: &OwnedFd, path: &Path) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_SYMLINKS;
    rustix::mount::move_mount(tree, "", CWD, path, flags).doing(format_args!("mounting {path:?}"))
}

pub(super) fn attach_at(tree: &OwnedFd, place: &OwnedFd) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    rustix::mount::move_mount(tree, "", place, "", flags).doing("covering a path")
}

pub(super) fn is_folder(place: &OwnedFd) -> io::Result<bool> {
    Ok(rustix::fs::FileType::from_raw_mode(rustix::fs::fstat(place)?.st_mode).is_dir())
}

/// Mounts this PID namespace's own `/proc`, in which the supervisor does not show.
pub(super) fn mount_proc() -> io::Result<()> {
    // In a user namespace, the kernel refuses one that keeps access times otherwise than the one that is there.
    let attributes = WRITABLE | MountAttrFlags::MOUNT_ATTR_NOEXEC | access_times("/proc")?;
    attach(&create("proc", &[("hidepid", "ptraceable")], attributes)?, "/proc".as_ref())
}

/// How the mount at `path` keeps access times.
fn access_times(path: &str) -> io::Result<MountAttrFlags> {
    // `ST_RELATIME`. On libc's backend, rustix names it for some C libraries only.
    const RELATIME: StatVfsMountFlags = StatVfsMountFlags::from_bits_retain(0x1000);
    let flags = rustix::fs::statvfs(path).doing(format_args!("finding {path:?}"))?.f_flag;
    let mut attributes = if flags.contains(StatVfsMountFlags::NOATIME) {
        MountAttrFlags::MOUNT_ATTR_NOATIME
    } else if flags.contains(RELATIME) {
        MountAttrFlags::MOUNT_ATTR_RELATIME
    } else {
        MountAttrFlags::MOUNT_ATTR_STRICTATIME
    };
    attributes.set(MountAttrFlags::MOUNT_ATTR_NODIRATIME, flags.contains(StatVfsMountFlags::NODIRATIME));
    Ok(attributes)
}

/// Makes an empty file system this process's root, and returns its mount. Nothing of the old root can then be reached.
pub(super) fn enter_empty_root() -> io::Result<OwnedFd> {
    let root = create("tmpfs", &[("mode", "755")], WRITABLE)?;
    // A new root must be mounted somewhere under the old one.
    attach(&root, "/dev".as_ref())?;
    rustix::process::fchdir(&root)?;
    // This stacks the old root on the new one, so it needs no folder to be put in.
    rustix::process::pivot_root(".", ".").doing("changing the root")?;
    rustix::mount::unmount(".", UnmountFlags::DETACH).doing("dropping the old root")?;
    rustix::process::chdir("/")?;
    Ok(root)
}
