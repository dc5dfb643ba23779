//! Keeps the user's signing keys from tools, wherever they lie.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toolcrib_market::Key;
use toolcrib_policy::Error;
use toolcrib_workspace::Version;

use crate::{Folders, records};

#[derive(Serialize, Deserialize)]
struct Known {
    path: PathBuf,
}

impl Folders {
    /// Hides a secret key's file in the sessions that start from now on, for as long as it holds a key.
    pub fn hide_key(&self, file: &Path) -> Result<(), Error> {
        let Some(path) = file.canonicalize().ok().filter(|path| path.is_file()) else { return Ok(()) };
        let record = self.data.join(format!("keys/{}.json", Version::of(path.as_os_str().as_encoded_bytes())));
        if record.exists() { Ok(()) } else { records::write(&record, &Known { path }) }
    }

    pub(crate) fn hidden_keys(&self) -> impl Iterator<Item = PathBuf> {
        let known =
            records::list(&self.data.join("keys"), "json").into_iter().filter_map(|file| records::read_any(&file));
        known.map(|Known { path }| path).filter(|path| path.is_file() && Key::is_in(path))
    }
}
