//! What the path rules say of a path, for a caller that will not touch it.

use toolcrib_policy::Error;

use crate::View;
use crate::protection::Protection;
use crate::resolve::LastLink;

impl View<'_> {
    /// Refuses a path as a read or a write would. For a write that would ask first, says why.
    pub fn judge_path(&self, path: &str, write: bool) -> Result<Option<String>, Error> {
        if !write {
            return self.reachable(path).map(|_| None);
        }
        let resolved = self.writable(path, LastLink::Follow)?;
        Ok(Protection::new(self.workspace).reason(&resolved.path, &resolved.links))
    }
}
