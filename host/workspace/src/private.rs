//! Folders and names that are Toolcrib's own.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

/// Makes a folder and its parents for the user alone. Journals hold copies of the user's files.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Twelve hexadecimal digits that nobody can guess.
pub fn random_id() -> String {
    let mut bytes = [0; 6];
    getrandom::fill(&mut bytes).expect("the operating system has random numbers");
    hex::encode(bytes)
}

/// Deletes the oldest of `files`, which come newest first, past `count` of them or `bytes` in all.
/// The newest always stays.
pub(crate) fn keep_newest(files: impl Iterator<Item = std::path::PathBuf>, count: usize, bytes: u64) {
    let mut total = 0;
    for (index, file) in files.enumerate() {
        total += file.metadata().map_or(0, |metadata| metadata.len());
        if index > 0 && (index >= count || total > bytes) {
            // A file that stays is tried again next time.
            let _ = std::fs::remove_file(file);
        }
    }
}
