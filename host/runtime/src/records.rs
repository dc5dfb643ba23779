//! Small JSON files in the data folder that say what a person decided.
//!
//! Each fact is a file of its own, which appears whole or not at all, so hosts share them with no
//! lock. One that is damaged, or of another format, counts as absent and so grants nothing. One of a
//! later format is never replaced.

#![expect(clippy::disallowed_methods, reason = "the host's own files, not the workspace's")]

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use toolcrib_policy::Error;
use toolcrib_workspace::create_private_folder;

use toolcrib_packfile::read_bounded;

const FORMAT: u32 = 1;
const LARGEST: u64 = 64 << 20;
/// The hexadecimal digits in a record's id.
pub(crate) const ID_LENGTH: usize = 12;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    record: T,
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = read_bounded(path, LARGEST).ok()??;
    check_not_newer(path, &bytes).inspect_err(|error| tracing::warn!("{error}")).ok()?;
    let Versioned { format, record } = serde_json::from_slice(&bytes).ok()?;
    (format == FORMAT).then_some(record)
}

/// For a record that only forbids, and so counts in any format that has its fields.
pub(crate) fn read_any<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&read_bounded(path, LARGEST).ok()??).ok()
}

fn check_not_newer(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Format {
        format: u64,
    }
    match serde_json::from_slice(bytes) {
        Ok(Format { format }) if format > FORMAT.into() => Err(Error::failed(format!(
            "{} is format {format}, which this Toolcrib neither uses nor replaces. Upgrade it, or remove that file.",
            path.display()
        ))),
        _ => Ok(()),
    }
}

pub(crate) fn write(path: &Path, record: &impl Serialize) -> Result<(), Error> {
    if let Ok(Some(old)) = read_bounded(path, LARGEST) {
        check_not_newer(path, &old)?;
    }
    let written = stage(path, record).and_then(|staged| Ok(staged.persist(path)?));
    written.map(drop).map_err(|error| failed(path, &error))
}

/// The record in a file beside `path`, which is removed unless it is persisted.
pub(crate) fn stage(path: &Path, record: &impl Serialize) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    create_private_folder(folder)?;
    let mut staged = NamedTempFile::new_in(folder)?;
    staged.write_all(&serde_json::to_vec(&Versioned { format: FORMAT, record })?)?;
    Ok(staged)
}

/// Returns whether there was such a record.
pub(crate) fn remove(path: &Path) -> Result<bool, Error> {
    match std::fs::remove_file(path) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(failed(path, &error)),
    }
}

/// `ID.EXTENSION` in `folder`, or none if `id` is no id. People type these, so it may be anything.
pub(crate) fn named(folder: &Path, id: &str, extension: &str) -> Option<PathBuf> {
    let is_id = id.len() == ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then(|| folder.join(format!("{id}.{extension}")))
}

/// Every file in `folder` with this extension.
pub(crate) fn list(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// Seconds since 1970.
pub(crate) fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs())
}

pub(crate) fn failed(path: &Path, error: &io::Error) -> Error {
    Error::failed(format!("Cannot change {}: {error}. Make its folder writable, or set TOOLCRIB_HOME.", path.display()))
}
