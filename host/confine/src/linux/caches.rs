//! Package caches that start from the user's and never change them.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use super::mounts::{READ_ONLY, WRITABLE, clone_tree, create};

/// The system limits the length of their names together.
const MOST_BORROWED: usize = 8;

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
        additions(&self.folder, path)
    }
}

fn additions(slot: &Path, path: &Path) -> PathBuf {
    let mut names: Vec<_> = path.iter().rev().take(2).map(|name| name.to_string_lossy()).collect();
    names.reverse();
    slot.join(names.join("-").trim_start_matches('.'))
}

/// What a cache starts from, topmost first: what the `borrowed` sandboxes added to the user's, and that if there is one.
pub(super) fn layers(users: &Path, borrowed: &[PathBuf]) -> Vec<PathBuf> {
    let slots = borrowed.iter().flat_map(|caches| {
        (0..).map(move |number: u32| caches.join(number.to_string())).take_while(|slot| slot.exists())
    });
    let added = slots.flat_map(|slot| ["over", "own"].map(|name| additions(&slot, users).join(name)));
    let added = added.filter(|folder| folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()));
    added.take(MOST_BORROWED).chain(users.exists().then(|| users.to_owned())).collect()
}

/// The layers with the additions over them, or read-only without. If no overlay can be made, the additions alone,
/// or else the lowest layer.
pub(super) fn mount(layers: &[PathBuf], additions: Option<&Path>) -> io::Result<OwnedFd> {
    // By descriptor, since the options are limited in length and give meaning to commas and colons.
    let name = |folder: &File| format!("/proc/self/fd/{}", folder.as_raw_fd());
    let overlay = || {
        let held = layers.iter().map(File::open).collect::<io::Result<Vec<_>>>()?;
        let lower = held.iter().map(name).reduce(|above, below| above + ":" + &below).ok_or(io::ErrorKind::NotFound)?;
        let Some(additions) = additions else {
            return create("overlay", &[("lowerdir", &lower), ("userxattr", "")], READ_ONLY);
        };
        let (upper, work) = (additions.join("over"), additions.join("work"));
        // A volatile overlay leaves a mark here, and without that option, unmounting syncs the whole disk.
        let _ = fs::remove_dir_all(&work);
        [&upper, &work].into_iter().try_for_each(fs::create_dir_all)?;
        let folders = [File::open(upper)?, File::open(work)?];
        let [upper, work] = folders.each_ref().map(name);
        create(
            "overlay",
            &[("lowerdir", &lower), ("upperdir", &upper), ("workdir", &work), ("userxattr", ""), ("volatile", "")],
            WRITABLE,
        )
    };
    overlay().or_else(|error| match additions.map(|additions| additions.join("own")) {
        Some(own) => fs::create_dir_all(&own).and_then(|()| clone_tree(&own, WRITABLE)),
        None => clone_tree(layers.last().ok_or(error)?, READ_ONLY),
    })
}
