//! Rolls back a commit that failed or was cut short.

use std::fmt;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use toolcrib_policy::{Error, ErrorKind, RelPath};

use super::journal::{Entry, Lock};
use super::node::Step;
use super::place::staged_name;
use crate::failure::private_error;
use crate::{Workspace, create_private_folder, random_id};

const PATHS_NAMED: usize = 10;

/// What became of a commit that did not finish.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recovery {
    /// Files that were put back as they had been.
    pub restored: Vec<RelPath>,
    /// Files that were neither as before nor as the commit would have them, and were left alone.
    pub untouched: Vec<RelPath>,
    /// The name of the folder, among [`Workspace::kept_versions`], with their other versions, or
    /// with the journal's entry if that could not be read.
    pub kept: Option<String>,
}

impl Workspace {
    /// Rolls back the commit of a host that died, if there is one, and returns each recovery that
    /// has not been reported yet. With nothing to do, this costs one system call.
    pub fn recover(&self) -> Result<Vec<Recovery>, Error> {
        // If the lock is held, the pending entry belongs to a living host.
        if self.journal.pending.exists()
            && let Some(lock) = self.journal.try_lock()?
        {
            self.roll_back_pending(&lock)?;
        }
        Ok(std::mem::take(&mut self.journal.untold.lock()))
    }

    /// The folders where recoveries kept versions. They stay until the user deletes them.
    pub fn kept_versions(&self) -> Vec<PathBuf> {
        self.journal.kept.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
    }

    pub(super) fn roll_back_pending(&self, lock: &Lock<'_>) -> Result<(), Error> {
        let recovery = match Entry::read(&self.journal.pending) {
            Ok(entry) => self.roll_back(lock, &entry),
            Err(error) => match error.kind() {
                io::ErrorKind::NotFound => return Ok(()),
                io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => self.set_aside_pending(),
                _ => Err(error),
            },
        };
        let recovery = recovery.map_err(|error| private_error("recover an interrupted change", &error))?;
        self.journal.untold.lock().push(recovery);
        Ok(())
    }

    /// Rolls back a commit that met `error`, and adds to it what became of the files.
    pub(super) fn abandon(&self, lock: &Lock<'_>, entry: &Entry, mut error: Error) -> Error {
        error.message += &match self.roll_back(lock, entry) {
            Ok(recovery) if recovery.untouched.is_empty() => " Nothing was changed.".to_owned(),
            Ok(recovery) => format!(" {recovery}"),
            Err(cause) => format!(" Rolling back failed too ({cause}), and is tried again with the next call."),
        };
        error
    }

    /// Safe to run again if it is itself cut short.
    fn roll_back(&self, lock: &Lock<'_>, entry: &Entry) -> io::Result<Recovery> {
        let mut recovery = Recovery::default();
        for (index, step) in entry.steps.iter().enumerate() {
            let staged = staged_name(entry, index);
            let unstage = || drop(self.holder(&step.path).and_then(|(dir, _)| dir.remove_file(&staged)));
            unstage();
            let now = match self.observe(&step.path) {
                Ok(now) if now.before.same(&step.before) => continue,
                // No file can be at that path, and none was.
                Err(error) if error.kind == ErrorKind::InvalidArguments && step.before.is_absent() => continue,
                now => now.ok(),
            };
            let back = now
                .filter(|now| now.before.same(&step.after) || self.is_torn(now.before.bytes(), step))
                .map(|now| Step { after: step.before.clone(), ..now });
            if back.is_some_and(|back| self.restore(&back, &staged)) {
                recovery.restored.push(step.path.clone());
            } else {
                unstage();
                self.keep_versions(&entry.nonce, index, step)?;
                recovery.untouched.push(step.path.clone());
                recovery.kept = Some(entry.nonce.clone());
            }
        }
        self.remove_empty(&entry.folders);
        self.sync_holders(entry);
        lock.discard()?;
        Ok(recovery)
    }

    /// Whether `found` is what a crash leaves of a write in place: the start of one version, then
    /// the rest of the other. A rollback that was itself cut short has them the other way round.
    fn is_torn(&self, found: &[u8], step: &Step) -> bool {
        let spliced = |new: &[u8], old: &[u8]| {
            let written = found.iter().zip(new).take_while(|(found, new)| found == new).count();
            found[written..] == old[written.min(old.len())..]
        };
        let (before, after) = (step.before.bytes(), step.after.bytes());
        self.journal.was_overwriting(&step.path) && (spliced(after, before) || spliced(before, after))
    }

    fn restore(&self, step: &Step, staged: &str) -> bool {
        self.stage(step, staged.to_owned()).and_then(|method| self.place(step, method)).is_ok()
    }

    /// The copies are named by number: a path that is too long here would stop recovery for good.
    fn keep_versions(&self, name: &str, index: usize, step: &Step) -> io::Result<()> {
        let folder = self.journal.kept.join(name);
        create_private_folder(&folder)?;
        fs::write(folder.join(format!("{index}.path")), format!("{}\n", step.path))?;
        for (side, node) in [("before", &step.before), ("after", &step.after)] {
            if !node.is_absent() {
                let mut copy = fs::File::create(folder.join(format!("{index}.{side}")))?;
                copy.write_all(node.bytes())?;
                copy.sync_all()?;
            }
        }
        Ok(())
    }

    fn set_aside_pending(&self) -> io::Result<Recovery> {
        let name = random_id();
        let folder = self.journal.kept.join(&name);
        create_private_folder(&folder)?;
        fs::rename(&self.journal.pending, folder.join("damaged-entry"))?;
        Ok(Recovery { kept: Some(name), ..Recovery::default() })
    }
}

impl fmt::Display for Recovery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = |paths: &[RelPath]| {
            let mut names: Vec<_> = paths.iter().take(PATHS_NAMED).map(RelPath::quoted).collect();
            names.extend((paths.len() > PATHS_NAMED).then(|| format!("{} more", paths.len() - PATHS_NAMED)));
            names.join(", ")
        };
        if self.kept.is_some() && self.untouched.is_empty() {
            f.write_str("A change was interrupted and its record is damaged, so it may be half made.")?;
        } else {
            f.write_str("An interrupted change was rolled back.")?;
        }
        if !self.restored.is_empty() {
            write!(f, " Restored: {}.", named(&self.restored))?;
        }
        if !self.untouched.is_empty() {
            write!(f, " Left as found, since they changed in the meantime: {}.", named(&self.untouched))?;
        }
        match &self.kept {
            Some(name) => {
                write!(f, " Other versions are kept in a folder named {name}; `toolcrib doctor` shows where.")
            }
            None => Ok(()),
        }
    }
}
