//! Measuring and deleting a tree in Toolcrib's own folders that commands have written.
//!
//! It may hold anything: symlinks, folders that nobody may enter or change, such as Go's module cache, and more depth
//! than there are descriptors. So each step starts from an open folder, which no symlink leads out of.

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use cap_std::ambient_authority;
use cap_std::fs::{Dir, MetadataExt, Permissions};

use crate::random_id;

const MOST_OPEN: usize = 32;
const BLOCK: u64 = 512;

/// The room that a folder takes on the disk, but for what is very deep or cannot be read.
pub fn private_tree_size(folder: &Path) -> u64 {
    fn size(dir: &Dir, depth: usize) -> u64 {
        let measure = |name: OsString| {
            let found = dir.symlink_metadata(&name).ok()?;
            let inner = (found.is_dir() && depth < MOST_OPEN).then(|| dir.open_dir(&name).ok()).flatten();
            Some((found.blocks() * BLOCK).saturating_add(inner.map_or(0, |inner| size(&inner, depth + 1))))
        };
        names(dir).into_iter().flatten().filter_map(measure).fold(0, u64::saturating_add)
    }
    Dir::open_ambient_dir(folder, ambient_authority()).map_or(0, |dir| size(&dir, 0))
}

/// Deletes a folder with all that is in it. A symlink is deleted, and never followed.
pub fn remove_private_tree(folder: &Path) -> io::Result<()> {
    if !folder.symlink_metadata()?.is_dir() {
        return std::fs::remove_file(folder);
    }
    let top = Dir::open_ambient_dir(folder, ambient_authority())?;
    while empty(&top, &top, 0)? {}
    std::fs::remove_dir(folder)
}

/// What is too deep is moved up into `top`. Returns whether anything was.
fn empty(top: &Dir, dir: &Dir, depth: usize) -> io::Result<bool> {
    let mut has_moved = false;
    for name in names(dir)? {
        let found = dir.symlink_metadata(&name)?;
        if !found.is_dir() {
            dir.remove_file(&name)?;
            continue;
        }
        if found.mode() & 0o700 != 0o700 {
            dir.set_permissions(&name, Permissions::from_std(PermissionsExt::from_mode(0o700)))?;
        }
        if depth < MOST_OPEN {
            has_moved |= empty(top, &dir.open_dir(&name)?, depth + 1)?;
            dir.remove_dir(&name)?;
        } else {
            dir.rename(&name, top, random_id())?;
            has_moved = true;
        }
    }
    Ok(has_moved)
}

fn names(dir: &Dir) -> io::Result<Vec<OsString>> {
    dir.entries()?.map(|entry| Ok(entry?.file_name())).collect()
}
