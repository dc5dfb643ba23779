//! What was meant by a path that does not exist.

use toolcrib_sdk::workspace::{self, Selection, WalkOptions};
use toolcrib_sdk::{Error, ErrorKind};

use super::is_output;
use crate::names;

const MOST_SUGGESTED: usize = 3;
/// Names of one path that may be wrong.
const MOST_MENDED: usize = 8;
/// Longer than any file system allows.
const LONGEST_NAME: usize = 1024;

/// The one existing path that looks the same as `path`.
pub(super) fn look_alike(path: &str) -> Option<String> {
    let same = |typed: &str, name: &str| (names::appearance(typed) == names::appearance(name)).then_some(0);
    <[String; 1]>::try_from(candidates(path, &same, MOST_MENDED)).ok().map(|[path]| path)
}

/// Adds near names to the host's error for a missing path.
pub(super) fn explain(path: &str, mut error: Error) -> Error {
    if error.kind != ErrorKind::NotFound || is_output(path) {
        return error;
    }
    let forward = path.trim().replace('\\', "/");
    let mut near = candidates(&forward, &names::distance, MOST_MENDED);
    near.truncate(MOST_SUGGESTED);
    if near.is_empty() {
        near = elsewhere(names::split(&forward).1);
    }
    if !near.is_empty() {
        error.message += &format!(" Did you mean `{}`?", near.join("` or `"));
    }
    error
}

/// Existing paths whose every name is near the one typed, the nearest first.
fn candidates(path: &str, distance: &dyn Fn(&str, &str) -> Option<usize>, depth: usize) -> Vec<String> {
    let (folder, typed) = names::split(path);
    if typed.is_empty() || typed.len() > LONGEST_NAME {
        return Vec::new();
    }
    let entries = match workspace::list(folder) {
        Ok(entries) => entries,
        Err(error) if error.kind == ErrorKind::NotFound && depth > 0 => {
            let folders = candidates(folder, distance, depth - 1);
            folders.iter().take(MOST_SUGGESTED).flat_map(|folder| workspace::list(folder).unwrap_or_default()).collect()
        }
        Err(_) => Vec::new(),
    };
    let scored =
        entries.into_iter().filter_map(|entry| Some((distance(typed, names::split(&entry.path).1)?, entry.path)));
    // A dangling symlink is listed, but is no answer to its own name.
    let scored: Vec<_> = scored.filter(|(_, near)| near != path).collect();
    let best = scored.iter().map(|(distance, _)| *distance).min();
    scored.into_iter().filter(|(distance, _)| Some(*distance) == best).map(|(_, path)| path).collect()
}

/// Paths with this name in other folders.
fn elsewhere(name: &str) -> Vec<String> {
    if name.is_empty() || name.len() > LONGEST_NAME {
        return Vec::new();
    }
    let (files, options) = (Selection::new("."), WalkOptions::new());
    files.glob(&names::escape(name));
    options.include_folders();
    options.limit(MOST_SUGGESTED as u32);
    let entries = workspace::walk(&files, &options).map(|listing| listing.entries).unwrap_or_default();
    entries.into_iter().map(|entry| entry.path).filter(|path| names::split(path).1 == name).collect()
}
