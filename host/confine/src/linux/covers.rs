//! Covers paths for one command.

use std::io;
use std::path::Path;

use rustix::mount::MountAttrFlags;

use super::LOCKED;
use super::mounts::{READ_ONLY, attach, attach_at, clone_at, clone_tree, is_folder, locate};
use crate::Cover;

pub(super) fn apply(cover: &Cover) -> io::Result<()> {
    match cover {
        Cover::Hide(path) => hide(path),
        Cover::Protect(path) => remount(path, READ_ONLY),
        Cover::NoExec(path) => remount(path, MountAttrFlags::MOUNT_ATTR_NOEXEC),
        // The kernel will not rename what is a mount point anywhere in the namespace. Mounting on
        // the folder itself would make moving a file into it a move between devices, which `git mv`
        // does not do, so the mount goes on a second view of it, where no command can look.
        Cover::Pin(path) => {
            let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return Ok(()) };
            let pins = Path::new(LOCKED).join("pins");
            attach(&clone_at(&locate(parent)?, READ_ONLY)?, &pins)?;
            hide(&pins.join(name))
        }
    }
}

fn remount(path: &Path, attributes: MountAttrFlags) -> io::Result<()> {
    let place = locate(path)?;
    attach_at(&clone_at(&place, attributes)?, &place)
}

/// The blanks have mode 000, which stops root too, since commands have no capabilities.
pub(super) fn hide(path: &Path) -> io::Result<()> {
    let place = locate(path)?;
    let blank = Path::new(LOCKED).join(if is_folder(&place)? { "folder" } else { "file" });
    attach_at(&clone_tree(&blank, READ_ONLY)?, &place)
}
