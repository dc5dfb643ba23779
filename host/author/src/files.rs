//! An author's files, with errors that name them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use toolcrib_policy::{Error, decode_document, quote};

/// Far more than any manifest or list of dependencies.
const LARGEST_DOCUMENT: u64 = 16 << 20;

/// Writes a built pack whole or not at all, so that a host never loads half of one.
pub fn save(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).and_then(|()| toolcrib_packfile::save(path, bytes)).map_err(cannot("write", path))
}

pub(crate) fn shown(path: &Path) -> String {
    quote(&path.to_string_lossy())
}

pub(crate) fn cannot(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::failed(format!("Cannot {verb} {}: {error}.", shown(path)))
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(cannot("read", path))
}

/// A document that a person saved, in whatever encoding, or none if it is not there.
pub(crate) fn document(path: &Path) -> Result<Option<String>, Error> {
    if !path.is_file() {
        return Ok(None);
    }
    let bytes = toolcrib_packfile::read_bounded(path, LARGEST_DOCUMENT).map_err(cannot("read", path))?;
    let bytes = bytes.ok_or_else(|| wrong(path, "it is larger than 16 MiB"))?;
    decode_document(&bytes).map(|text| Some(text.into_owned())).map_err(|error| wrong(path, error))
}

pub(crate) fn wrong(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("{}: {cause}", shown(path)))
}

pub(crate) fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, bytes))
        .map_err(cannot("write", path))
}

/// Removes a file or a folder, if it is there. Of a symlink, only the link goes.
pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
    .map_err(cannot("remove", path))
}

/// All that is under a folder but folders and dot files, in order. Symlinks are listed, not followed.
pub(crate) fn walk(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).map_err(cannot("read", folder))? {
        let entry = entry.map_err(cannot("read", folder))?;
        if entry.file_name().as_encoded_bytes().starts_with(b".") || entry.file_name() == "__pycache__" {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            found.extend(walk(&entry.path())?);
        } else {
            found.push(entry.path());
        }
    }
    found.sort();
    Ok(found)
}
