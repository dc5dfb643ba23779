//! The `~` of a path that the user or git's config wrote.

use std::path::{Path, PathBuf};

/// The path with the user's home for a leading `~`. Without a home, and for `~name`, it stays as it is.
pub fn expand_home(path: &Path) -> PathBuf {
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| path.to_owned())
}
