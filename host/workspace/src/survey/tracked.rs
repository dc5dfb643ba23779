//! The hidden files that git tracks, which are not masked: history shows them anyway, and git
//! cannot work with a tracked file that it cannot read.
//!
//! The index alone cannot say which they are, since a child could add a name to it and be shown the
//! file in its next command. A name counts only if it was there before any child ran in this
//! workspace, or was once there with the file's very content.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::repository::{Listed, listed};
use crate::{Workspace, create_private_folder, random_id};

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    tracked: BTreeSet<PathBuf>,
}

impl Workspace {
    pub(super) fn tracked_among<'a>(&self, hidden: impl Iterator<Item = &'a Path>) -> BTreeSet<PathBuf> {
        let file = self.state_folder().join("tracked.json");
        // A record that cannot be read vouches for nothing.
        let before = match std::fs::read(&file) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
            read => {
                let record = read.ok().and_then(|bytes| serde_json::from_slice::<Record>(&bytes).ok());
                Some(record.filter(|record| record.format == 1).map(|record| record.tracked).unwrap_or_default())
            }
        };
        let counts = |path: &&Path, by_name: bool| match listed(path) {
            Listed::No => false,
            Listed::ByName => by_name,
            Listed::AsItIs => true,
        };
        let hidden: Vec<_> = hidden.collect();
        let select = |by_name: &dyn Fn(&Path) -> bool| -> BTreeSet<_> {
            hidden.iter().copied().filter(|path| counts(path, by_name(path))).map(Path::to_owned).collect()
        };
        let tracked = select(&|path| before.as_ref().is_none_or(|before| before.contains(path)));
        if before.as_ref() == Some(&tracked) {
            return tracked;
        }
        let (record, draft) = (Record { format: 1, tracked }, file.with_extension(random_id()));
        let saved = create_private_folder(self.state_folder())
            .and_then(|()| std::fs::write(&draft, serde_json::to_vec(&record)?))
            .and_then(|()| std::fs::rename(&draft, &file));
        // Without a record, every survey would take itself for the first.
        if saved.is_ok() { record.tracked } else { select(&|_| false) }
    }
}
