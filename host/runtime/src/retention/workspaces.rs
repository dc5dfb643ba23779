//! What is kept about workspaces that nobody uses, or that are gone.
//!
//! A root that is missing may be on a disk that is unplugged, or in another container, and its journal and memories are
//! the user's. So they go only if every sweep for a long time has missed the root, and no call has used it meanwhile.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::rule::{DAY, MONTH, Retention, age, files_in, folders_in};
use super::{remove_staged, trash};
use crate::{processes, records};

const NOTE: &str = "root.json";
/// Its time is that of the first sweep that missed the root.
const MISSING: &str = "missing";
const MISSING_FOR: Duration = DAY.saturating_mul(90);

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

/// Returns the state folders that stay.
pub(super) fn sweep(data: &Path) -> Vec<PathBuf> {
    let mut states = folders_in(&data.join("workspaces"));
    for state in states.extract_if(.., |state| is_long_gone(state) && !holds_the_only_copy(state)) {
        tracing::info!("deleting {}, whose workspace has been gone for 90 days", state.display());
        trash::put(data, &state);
    }
    for state in &states {
        Retention::for_a(MONTH).thin(files_in(&state.join("outputs")));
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
    let _ = File::create_new(&mark);
    age(&mark) > Some(MISSING_FOR)
}

/// The user was told that a recovery had kept versions of their files there.
fn holds_the_only_copy(state: &Path) -> bool {
    state.join("kept").read_dir().is_ok_and(|mut entries| entries.next().is_some())
}
