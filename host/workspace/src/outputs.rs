//! The whole text of results that were cut.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use toolcrib_policy::{Error, quote};

use crate::failure::private_error;
use crate::private::keep_newest;
use crate::{Workspace, create_private_folder, random_id};

pub(crate) const OUTPUT_PREFIX: &str = "output:";
const KEPT: usize = 200;
const KEPT_BYTES: u64 = 256 << 20;

/// They are files, so that a later `toolcrib call` can page what an earlier one saved. Only the
/// caller that got the cut result knows its id.
#[derive(Debug)]
pub(crate) struct Outputs {
    folder: PathBuf,
}

impl Workspace {
    /// Gives an output a second name in the state folder, under which it stays when the output is dropped.
    pub fn link_output(&self, id: &str, path: &Path) -> io::Result<()> {
        fs::hard_link(self.outputs.folder.join(id), path)
    }
}

impl Outputs {
    pub(crate) fn new(state: &Path) -> Self {
        Self { folder: state.join("outputs") }
    }

    pub(crate) fn save(&self, text: &str) -> Result<String, Error> {
        let id = random_id();
        let saved = create_private_folder(&self.folder).and_then(|()| fs::write(self.folder.join(&id), text));
        saved.and_then(|()| self.prune()).map_err(|error| private_error("save the output", &error))?;
        Ok(id)
    }

    /// It is locked while its handles are open, which keeps any host from pruning it.
    pub(crate) fn create(&self) -> Result<(String, [File; 2]), Error> {
        let id = random_id();
        let create = || {
            create_private_folder(&self.folder)?;
            let file = File::options().read(true).append(true).create_new(true).open(self.folder.join(&id))?;
            file.lock_shared()?;
            // Most logs are deleted at once, so pruning need not hold up each command.
            if id.starts_with('0') {
                self.prune()?;
            }
            Ok([file.try_clone()?, file])
        };
        create().map(|files| (id.clone(), files)).map_err(|error| private_error("start the log", &error))
    }

    pub(crate) fn remove(&self, id: &str) {
        let _ = fs::remove_file(self.folder.join(id));
    }

    pub(crate) fn open(&self, id: &str) -> Result<File, Error> {
        let well_formed = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        well_formed.then(|| File::open(self.folder.join(id)).ok()).flatten().ok_or_else(|| {
            Error::not_found(format!(
                "No saved output has the id {}. Old ones are dropped: run the tool again.",
                quote(id)
            ))
        })
    }

    fn prune(&self) -> io::Result<()> {
        let mut files: Vec<_> = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()).collect();
        files.retain(|file| File::open(file).is_ok_and(|file| file.try_lock().is_ok()));
        files.sort_by_cached_key(|file| Reverse(file.metadata().and_then(|found| found.modified()).ok()));
        keep_newest(files.into_iter(), KEPT, KEPT_BYTES);
        Ok(())
    }
}
