//! The commit that a `committed` event names.

use toolcrib_policy::Error;
use toolcrib_workspace::{ChangeId, Recorded};

use crate::Session;

impl Session {
    /// One of the workspace's commits in full, for a person to read.
    pub fn recorded(&self, id: ChangeId) -> Result<Recorded, Error> {
        self.0.workspace.recorded(id)
    }
}
