//! Sandboxes' folders: a pack's scratch space, and what its commands added to the package caches.
//!
//! A sandbox holds a shared lock on its folder, whose time is that of its last use. One that reads another's caches
//! holds those and their folder.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use toolcrib_policy::PackName;
use toolcrib_workspace::{create_private_folder, private_tree_size};

use super::rule::{MONTH, Retention, folders_in};
use super::{trash, try_lock};

/// In a workspace's state. Each folder in it is named `PACK-DIGEST`.
pub(crate) const FOLDER: &str = "sandboxes";
/// In such a folder.
pub(crate) const CACHES: &str = "caches";
/// In each slot of the caches. A sandbox holds it, and made it anew when it began.
const SLOT_LOCK: &str = "lock";
/// For those that are not in use, in all workspaces together.
const UNUSED: Retention = Retention { age: MONTH, count: 1000, bytes: 20 << 30 };

/// Keeps a sandbox's folder from being deleted.
pub(crate) struct Hold(File);

impl Hold {
    /// Makes the folder if it is not there.
    pub(crate) fn take(folder: &Path) -> io::Result<Self> {
        loop {
            create_private_folder(folder)?;
            let held = match File::open(folder) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => Self(opened?),
            };
            // Where there are no locks, a sweep cannot get one either.
            if matches!(held.0.try_lock_shared(), Err(TryLockError::WouldBlock)) {
                std::thread::sleep(Duration::from_millis(1));
                continue;
            }
            let inode = held.0.metadata()?.ino();
            if folder.metadata().is_ok_and(|found| found.ino() == inode) {
                held.note_use();
                return Ok(held);
            }
        }
    }

    fn note_use(&self) {
        let _ = self.0.set_modified(SystemTime::now());
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.note_use();
    }
}

/// What can go by itself.
enum Part {
    Folder(PathBuf),
    /// One session's additions to the caches, which the next takes over. A busy server never lets go of the folder.
    Slot(PathBuf),
}

impl Part {
    /// What is locked while it is in use, and has the time of that. An older Toolcrib locks only a slot.
    fn signs(&self) -> (&Path, Vec<PathBuf>) {
        let (folder, slots) = match self {
            Self::Folder(folder) => (folder.as_path(), folders_in(&folder.join(CACHES))),
            Self::Slot(slot) => (slot.parent().unwrap_or(slot), vec![slot.clone()]),
        };
        (folder, slots.iter().map(|slot| slot.join(SLOT_LOCK)).filter(|lock| lock.is_file()).collect())
    }

    /// None while it is in use.
    fn lock(&self) -> Option<Vec<File>> {
        let (folder, slots) = self.signs();
        [folder].into_iter().chain(slots.iter().map(PathBuf::as_path)).map(try_lock).collect()
    }

    fn used(&self) -> Option<SystemTime> {
        let (folder, mut stamped) = self.signs();
        stamped.extend(matches!(self, Self::Folder(_)).then(|| folder.to_owned()));
        stamped.iter().filter_map(|path| path.symlink_metadata().ok()?.modified().ok()).max()
    }

    /// A slot itself stays, since another sandbox may be about to lock it.
    fn trees(&self) -> Vec<PathBuf> {
        match self {
            Self::Folder(folder) => vec![folder.clone()],
            Self::Slot(slot) => folders_in(slot),
        }
    }
}

fn unused_parts(folder: PathBuf) -> Vec<Part> {
    let whole = Part::Folder(folder.clone());
    if whole.lock().is_some() {
        return vec![whole];
    }
    let slots = folders_in(&folder.join(CACHES)).into_iter().map(Part::Slot);
    slots.filter(|slot| slot.lock().is_some() && !slot.trees().is_empty()).collect()
}

pub(super) fn sweep(data: &Path, states: &[PathBuf]) {
    // By age first, since measuring takes long enough for a short-lived host to end.
    for size_of in [|_: &Path| 0, private_tree_size] {
        let measure = |part: Part| {
            let time = part.used()?;
            Some((time, part.trees().iter().map(|tree| size_of(tree)).sum(), (part, time)))
        };
        let unused = states.iter().flat_map(|state| folders_in(&state.join(FOLDER))).flat_map(unused_parts);
        for (part, time) in UNUSED.stale(unused.filter_map(measure).collect(), SystemTime::now()) {
            if let Some(_locks) = part.lock().filter(|_| part.used() == Some(time)) {
                part.trees().iter().for_each(|tree| trash::put(data, tree));
            }
        }
    }
}

/// Removes these packs' folders from each workspace's state. One that a host has yet to let go of stays in the trash until it has.
pub(crate) fn remove(data: &Path, states: impl Iterator<Item = PathBuf>, packs: &[&PackName]) {
    for folder in states.flat_map(|state| folders_in(&state.join(FOLDER))) {
        let owner = folder.file_name().and_then(|name| name.to_str()?.rsplit_once('-'));
        if owner.is_some_and(|(owner, _)| packs.iter().any(|pack| pack.as_str() == owner)) {
            trash::put(data, &folder);
        }
    }
    trash::empty(data);
}
