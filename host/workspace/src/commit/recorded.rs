//! A past commit, as a person is shown it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use toolcrib_policy::Error;

use super::{ChangeId, preview};
use crate::Workspace;

/// What the journal has of one commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recorded {
    /// The id of the session that made it.
    pub session: String,
    /// All of it as a diff, which says where it is cut.
    pub diff: String,
    /// The commit that undid it, unless that was undone in turn.
    pub undone_by: Option<ChangeId>,
}

impl Workspace {
    /// One commit in full. This is for a person, since it goes by no call's authority.
    pub fn recorded(&self, id: ChangeId) -> Result<Recorded, Error> {
        let entry = self.journal.entry(id)?;
        let (mut undone, mut undone_by) = (HashSet::new(), None);
        for (later, header) in self.journal.headers()?.flatten().take_while(|(later, _)| *later > id) {
            if let Some(reverted) = header.reverts.filter(|_| !undone.contains(&later)) {
                undone.insert(reverted);
                undone_by = undone_by.or((reverted == id).then_some(later));
            }
        }
        Ok(Recorded { diff: preview::diff(&entry.steps), session: entry.session, undone_by })
    }
}
