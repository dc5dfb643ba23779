//! Opens and lists folders with as few system calls as there can be.
//!
//! cap-std opens each folder a second time to list it, and reads it in small pieces. On a large tree
//! that is a good part of a walk. Only single names are opened here, and no symlink is followed.

use std::ffi::CStr;
use std::io;

use cap_std::fs::Dir;
use rustix::fs::{AtFlags, FileType, Mode, OFlags};

use crate::Kind;

/// Opens the folder `name` of `parent`, to be listed once.
pub(super) fn open(parent: &Dir, name: &str) -> io::Result<Dir> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::openat(parent, name, flags, Mode::empty())?.into())
}

/// Passes on each entry's kind, and its name if that is UTF-8.
pub(super) fn list(dir: &Dir, mut each: impl FnMut(Option<&str>, Kind)) -> io::Result<()> {
    let mut entry = |name: &CStr, kind: FileType| {
        // Some file systems do not give the kind with the name.
        let looked_up = || {
            rustix::fs::statat(dir, name, AtFlags::SYMLINK_NOFOLLOW).map(|found| FileType::from_raw_mode(found.st_mode))
        };
        let kind = match if kind == FileType::Unknown { looked_up().unwrap_or(kind) } else { kind } {
            FileType::RegularFile => Kind::File,
            FileType::Directory => Kind::Folder,
            FileType::Symlink => Kind::Symlink,
            _ => Kind::Other,
        };
        if name != c"." && name != c".." {
            each(name.to_str().ok(), kind);
        }
    };
    #[cfg(target_os = "linux")]
    {
        let mut buffer = [std::mem::MaybeUninit::uninit(); 32 << 10];
        let mut entries = rustix::fs::RawDir::new(dir, &mut buffer);
        while let Some(found) = entries.next().transpose()? {
            entry(found.file_name(), found.file_type());
        }
    }
    #[cfg(not(target_os = "linux"))]
    for found in rustix::fs::Dir::read_from(dir)? {
        let found = found?;
        entry(found.file_name(), found.file_type());
    }
    Ok(())
}
