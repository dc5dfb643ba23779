//! A past commit, as a person is shown it.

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
        let mut later = self.journal.standing()?.flatten().take_while(|(later, _)| *later > id);
        let undone_by = later.find(|(_, header)| header.reverts == Some(id)).map(|(later, _)| later);
        Ok(Recorded { diff: preview::diff(&entry.steps), session: entry.session, undone_by })
    }
}
