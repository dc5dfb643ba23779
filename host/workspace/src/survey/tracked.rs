//! The hidden files that git tracks, which are not masked: history shows them anyway, and git
//! cannot work with a tracked file that it cannot read.
//!
//! The index alone cannot say which they are, since a child could add a name to it and be shown the
//! file in its next command. A name counts only if it was there before any child ran in this
//! workspace, or was once there with the file's very content.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::git_index::{Listed, listed};
use crate::{Workspace, create_private_folder, random_id};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    tracked: BTreeSet<PathBuf>,
}

impl Workspace {
    pub(super) fn tracked_among<'a>(&self, hidden: impl Iterator<Item = &'a Path>) -> BTreeSet<PathBuf> {
        let file = self.state_folder().join("tracked.json");
        let saved = std::fs::read(&file);
        let is_newer = saved.as_ref().is_ok_and(|bytes| is_newer(bytes));
        // A record that cannot be read vouches for nothing.
        let before = match saved {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
            read => {
                let record = read.ok().and_then(|bytes| serde_json::from_slice::<Record>(&bytes).ok());
                Some(record.filter(|record| record.format == FORMAT).map(|record| record.tracked).unwrap_or_default())
            }
        };
        let listed = listed(hidden);
        let select = |by_name: &dyn Fn(&Path) -> bool| -> BTreeSet<_> {
            let counts = listed.iter().filter(|(path, how)| *how == Listed::AsItIs || by_name(path));
            counts.map(|(path, _)| path.to_path_buf()).collect()
        };
        if is_newer {
            tracing::warn!("{} is from a newer Toolcrib, and is not used. Upgrade this one.", file.display());
            return select(&|_| false);
        }
        let tracked = select(&|path| before.as_ref().is_none_or(|before| before.contains(path)));
        if before.as_ref() == Some(&tracked) {
            return tracked;
        }
        let (record, draft) = (Record { format: FORMAT, tracked }, file.with_extension(random_id()));
        let saved = create_private_folder(self.state_folder())
            .and_then(|()| std::fs::write(&draft, serde_json::to_vec(&record)?))
            .and_then(|()| std::fs::rename(&draft, &file));
        // Without a record, every survey would take itself for the first.
        if saved.is_ok() { record.tracked } else { select(&|_| false) }
    }
}

fn is_newer(record: &[u8]) -> bool {
    serde_json::from_slice::<serde_json::Value>(record)
        .is_ok_and(|whole| whole["format"].as_u64() > Some(FORMAT.into()))
}
