//! A tree is first moved out of the way, so that nobody finds half of it.

use std::fs;
use std::path::Path;

use toolcrib_workspace::{create_private_folder, random_id, remove_private_tree};

use super::rule::folders_in;

const FOLDER: &str = "trash";

pub(super) fn put(data: &Path, tree: &Path) {
    let trash = data.join(FOLDER);
    if let Err(error) = create_private_folder(&trash).and_then(|()| fs::rename(tree, trash.join(random_id()))) {
        tracing::debug!("{} stays for now: {error}", tree.display());
    }
}

/// Deletes all that no sandbox still holds.
pub(super) fn empty(data: &Path) {
    for tree in folders_in(&data.join(FOLDER)) {
        if let Some(Err(error)) = super::try_lock(&tree).map(|_lock| remove_private_tree(&tree)) {
            tracing::debug!("{} stays for now: {error}", tree.display());
        }
    }
}
