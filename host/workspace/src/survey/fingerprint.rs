//! Recognises a small file or folder again.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::Version;

const MOST_ENTRIES: usize = 64;
const MOST_BYTES: u64 = 256 << 10;

/// A digest of the name and all the content. None for what is large, or can be changed by another name.
pub fn fingerprint(path: &Path) -> Option<Version> {
    let (mut hasher, mut ahead, mut bytes) = (blake3::Hasher::new(), vec![path.to_owned()], 0);
    for _ in 0..MOST_ENTRIES {
        let Some(next) = ahead.pop() else { return Some(Version::finish(hasher)) };
        let found = next.symlink_metadata().ok()?;
        hasher.update(next.strip_prefix(path.parent()?).ok()?.as_os_str().as_encoded_bytes()).update(&[0]);
        if found.is_dir() {
            let mut entries: Vec<_> =
                next.read_dir().ok()?.flatten().take(MOST_ENTRIES).map(|entry| entry.path()).collect();
            entries.sort();
            ahead.extend(entries);
            continue;
        }
        bytes += found.len();
        if !found.is_file() || found.nlink() > 1 || bytes > MOST_BYTES {
            return None;
        }
        hasher.update(&found.len().to_le_bytes()).update(&[u8::from(found.mode() & 0o100 != 0)]);
        hasher.update_reader(std::io::Read::take(open(&next)?, found.len())).ok()?;
    }
    None
}

/// Does not wait on a FIFO that has taken the file's place.
fn open(path: &Path) -> Option<std::fs::File> {
    use rustix::fs::{Mode, OFlags};
    rustix::fs::open(path, OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())
        .ok()
        .map(Into::into)
}
