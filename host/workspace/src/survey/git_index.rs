//! Finds files in git's index, of version 2 or 3, in which names are whole.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use sha1::{Digest, Sha1};

use super::repository::place;
use crate::open::read_ambient_text;

const LARGEST_INDEX: u64 = 256 << 20;
/// No entry's name starts before this.
const FIRST_NAME: usize = 62;
const ID: usize = 20;
/// An entry has the blob's id, then so many bytes of flags, and then the name.
const FLAGS: [usize; 2] = [2, 4];

/// How the index has a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Listed {
    ByName,
    AsItIs,
}

/// Those of `paths` that their repositories list. Each index is gone through once, however many they are.
pub(super) fn listed<'a>(paths: impl Iterator<Item = &'a Path>) -> Vec<(&'a Path, Listed)> {
    let mut by_repository = BTreeMap::<PathBuf, Vec<_>>::new();
    for path in paths.filter(|path| !path.is_symlink()) {
        if let Some((folder, relative)) = place(path) {
            by_repository.entry(folder).or_default().push((path, relative.as_os_str().as_encoded_bytes()));
        }
    }
    by_repository.iter().filter_map(|(folder, files)| listed_in(&folder.join("index"), files)).flatten().collect()
}

/// Each of `files` has its path, and the name that the index would give it.
fn listed_in<'a>(index: &Path, files: &[(&'a Path, &[u8])]) -> Option<Vec<(&'a Path, Listed)>> {
    let small = index.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_INDEX);
    let index = small.then(|| std::fs::read(index).ok())??;
    let names = AhoCorasick::new(files.iter().map(|(_, name)| [name, &b"\0"[..]].concat())).ok()?;
    let mut starts = vec![Vec::new(); files.len()];
    for found in names.find_overlapping_iter(&index).filter(|found| found.start() >= FIRST_NAME) {
        starts[found.pattern().as_usize()].push(found.start());
    }
    let judge = |(&(path, name), starts): (&(&'a Path, &[u8]), Vec<usize>)| {
        let flags = || starts.iter().flat_map(|start| FLAGS.map(|size| start - size));
        // The flags end in the name's length, which tells it from the end of a longer name.
        flags().find(|&at| usize::from(u16::from_be_bytes([index[at], index[at + 1]]) & 0xfff) == name.len())?;
        let has = |text: &str| {
            let id = Sha1::new().chain_update(format!("blob {}\0", text.len())).chain_update(text).finalize();
            flags().any(|at| index[at - ID..at] == id[..])
        };
        let text = read_ambient_text(path)?;
        Some((path, if has(&text) || has(&text.replace("\r\n", "\n")) { Listed::AsItIs } else { Listed::ByName }))
    };
    Some(files.iter().zip(starts).filter_map(judge).collect())
}
