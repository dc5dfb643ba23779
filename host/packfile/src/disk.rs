//! Files that are read within a bound, and written whole.

#![expect(clippy::disallowed_methods, reason = "files that the user named, not the workspace's")]

use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// A regular file's bytes, or none if there are more than `most`.
pub fn read_bounded(path: &Path, most: u64) -> io::Result<Option<Vec<u8>>> {
    let size = match path.metadata()? {
        found if !found.is_file() => return Err(io::Error::other("it is not a regular file")),
        found if found.len() > most => return Ok(None),
        found => found.len(),
    };
    // It may be growing, or not know its size.
    let mut bytes = Vec::with_capacity(usize::try_from(size).unwrap_or(0) + 1);
    File::open(path)?.take(most.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= most).then_some(bytes))
}

/// Replaces a file whole, or leaves it. It keeps its permissions, and a link to it stays a link.
pub fn save(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let before = real.metadata().ok();
    save_with(&real, 0o666, |file| {
        before.map_or(Ok(()), |before| file.set_permissions(before.permissions()))?;
        file.write_all(bytes)
    })
}

/// Puts a new file of this mode in the place of `path`, once all that `write` gives it is on the disk.
/// Until then its name starts with `.tmp`.
pub fn save_with(path: &Path, mode: u32, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
    write(file.as_file_mut())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    // The file is in place by now, so a failure here must not be taken to mean that it is not.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
