//! What is kept about workspaces that nobody uses, or that are gone.
//!
//! A root that is missing may be on a disk that is unplugged, or in another container, so memories, approvals and
//! kept versions stay. The bulk goes once sweeps have long missed the root, and no call has used it meanwhile.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::rule::{DAY, MONTH, Retention, age, files_in, folders_in};
use super::{remove_staged, sandboxes, trash};
use crate::{processes, records, stores};

const NOTE: &str = "root.json";
/// It has a byte for each day on which a sweep missed the root, so that a wrong clock is worth one day.
const MISSING: &str = "missing";
const MOST_DAYS_MISSING: u64 = 90;
const BULK: [&str; 4] = ["journal", "outputs", "jobs", sandboxes::FOLDER];

#[derive(Serialize, Deserialize)]
struct Note {
    root: PathBuf,
}

/// Says whose state this is, since its name is only a digest. Returns false if there is none yet.
pub(super) fn note_use(state: &Path, root: &Path) -> bool {
    if !state.exists() {
        return false;
    }
    let _ = fs::remove_file(state.join(MISSING));
    if !state.join(NOTE).exists() {
        // Without it, the workspace is never taken for gone.
        let _ = records::write(&state.join(NOTE), &Note { root: root.to_owned() });
    }
    true
}

/// Returns the state folders.
pub(super) fn sweep(data: &Path) -> Vec<PathBuf> {
    let states = folders_in(&data.join("workspaces"));
    for state in &states {
        if is_long_gone(state) {
            for folder in folders_in(state).iter().filter(|folder| BULK.iter().any(|name| folder.ends_with(name))) {
                tracing::info!("deleting {}, whose workspace has long been gone", folder.display());
                trash::put(data, folder);
            }
        }
        for folder in ["outputs", stores::CACHES] {
            Retention::for_a(MONTH).thin(files_in(&state.join(folder)));
        }
        processes::prune_kept_jobs(folders_in(&state.join("jobs")));
        [state, &state.join("approvals")].into_iter().for_each(|folder| remove_staged(folder));
    }
    states
}

fn is_long_gone(state: &Path) -> bool {
    // `ID:PATH` is on another machine, which sweeps its own part.
    let root = records::read(&state.join(NOTE)).map(|Note { root }| root).filter(|root| root.is_absolute());
    let mark = state.join(MISSING);
    if !root.is_some_and(|root| root.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)) {
        let _ = fs::remove_file(mark);
        return false;
    }
    let days = || mark.metadata().map_or(0, |found| found.len());
    if days() < MOST_DAYS_MISSING && age(&mark).is_none_or(|age| age >= DAY) {
        let _ = File::options().create(true).append(true).open(&mark).and_then(|mut file| file.write_all(b"."));
    }
    days() >= MOST_DAYS_MISSING
}
