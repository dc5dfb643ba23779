//! Reading config files without leaving the workspace, and replacing them all or not at all.

#![allow(clippy::disallowed_methods, reason = "a client's config is written for the user, never for a pack")]

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Write},
    os::unix::fs::{MetadataExt, fchown},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use crate::Error;

/// A config file as it is on disk.
pub(crate) struct OnDisk {
    /// Where the client looks.
    pub path: PathBuf,
    /// Where that leads, with every link followed.
    pub target: PathBuf,
    existing: Option<(Metadata, Vec<u8>)>,
}

impl OnDisk {
    pub fn read(root: &Path, relative: &str) -> Result<Self, Error> {
        let path = root.join(relative);
        let root = root.canonicalize().map_err(Error::io("open the workspace", root))?;
        let target = resolve(&root.join(relative)).map_err(Error::io("resolve", &path))?;
        if !target.starts_with(&root) {
            return Err(Error::OutsideRoot { file: path, target });
        }
        let existing = match fs::metadata(&target) {
            // Opening a FIFO would block.
            Ok(metadata) if !metadata.is_file() => {
                return Err(Error::Unwritable { file: path, what: "not a regular file" });
            }
            Ok(metadata) => Some((metadata, fs::read(&target).map_err(Error::io("read", &path))?)),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(Error::io("read", path)(error)),
        };
        Ok(Self { path, target, existing })
    }

    /// The content, or `None` if there is no file.
    pub fn bytes(&self) -> Option<&[u8]> {
        self.existing.as_ref().map(|(_, bytes)| bytes.as_slice())
    }

    /// Puts `bytes` in a file beside the target, ready to be renamed over it. `None` means that a
    /// rename would lose a hard link or the owner, so the target must be written in place.
    fn stage(&self, bytes: &[u8], made: &mut Vec<PathBuf>) -> io::Result<Option<NamedTempFile>> {
        let folder = self.target.parent().ok_or(ErrorKind::InvalidInput)?;
        make_folder(folder, made)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix(".toolcrib-");
        let mut staged = match &self.existing {
            // The default would be private; a new config gets what the umask gives any file.
            None => builder.make_in(folder, |path| File::create_new(path))?,
            Some((old, _)) => {
                let staged = builder.tempfile_in(folder)?;
                if !can_stand_in(staged.as_file(), old) {
                    return Ok(None);
                }
                staged.as_file().set_permissions(old.permissions())?;
                staged
            }
        };
        staged.write_all(bytes)?;
        staged.as_file().sync_all()?;
        Ok(Some(staged))
    }

    fn restore(&self) -> io::Result<()> {
        match self.bytes() {
            Some(bytes) => fs::write(&self.target, bytes),
            None => fs::remove_file(&self.target),
        }
    }
}

/// Gives each file its new content. After a failure, the files are as they were.
pub(crate) fn replace_all(changes: &[(&OnDisk, &[u8])]) -> Result<(), Error> {
    let mut made = Vec::new();
    stage_then_rename(changes, &mut made).inspect_err(|_| {
        for folder in made.iter().rev() {
            // Best effort, here and below: the first error is the one that the user can act on.
            let _ = fs::remove_dir(folder);
        }
    })
}

fn stage_then_rename(changes: &[(&OnDisk, &[u8])], made: &mut Vec<PathBuf>) -> Result<(), Error> {
    let mut staged = Vec::new();
    for (file, bytes) in changes {
        // A rename would succeed regardless, against the wish that the mode expresses.
        if file.existing.as_ref().is_some_and(|(old, _)| old.permissions().readonly()) {
            return Err(Error::Unwritable { file: file.path.clone(), what: "read-only" });
        }
        staged.push(file.stage(bytes, made).map_err(Error::io("write", &file.path))?);
    }
    for (index, ((file, bytes), staged)) in changes.iter().zip(staged).enumerate() {
        let (result, touched) = match staged {
            Some(staged) => (staged.persist(&file.target).map(drop).map_err(|failed| failed.error), &changes[..index]),
            None => (fs::write(&file.target, bytes), &changes[..=index]),
        };
        if let Err(error) = result {
            for (file, _) in touched {
                let _ = file.restore();
            }
            return Err(Error::io("write", &file.path)(error));
        }
    }
    Ok(())
}

/// Like `canonicalize`, but the end of the path, or of a link on it, need not exist yet.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let missing = match path.canonicalize() {
        Err(error) if error.kind() == ErrorKind::NotFound => error,
        resolved => return resolved,
    };
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
        return Err(missing);
    };
    // Joined afresh, because a trailing slash would hide a link from `read_link`.
    let parent = resolve(parent)?;
    let path = parent.join(name);
    match fs::read_link(&path) {
        Ok(link) => resolve(&parent.join(link)),
        Err(_) => Ok(path),
    }
}

fn make_folder(folder: &Path, made: &mut Vec<PathBuf>) -> io::Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir(folder)?;
        made.push(folder.to_owned());
    }
    Ok(())
}

/// Gives `new` the owner of `old`, and says whether it can then take its place with nothing lost.
fn can_stand_in(new: &File, old: &Metadata) -> bool {
    old.nlink() == 1 && fchown(new, Some(old.uid()), Some(old.gid())).is_ok()
}
