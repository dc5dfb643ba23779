//! What a POSIX-like interface needs beyond reads and commits: looking at a name, and folders.
//!
//! An empty folder holds nothing to lose, so making or removing one is not journaled.

use std::io::ErrorKind::{AlreadyExists, DirectoryNotEmpty, NotFound};

use toolcrib_policy::{Error, Refusal, RelPath, Rule};

use super::plan::MOST_FILES;
use super::{Changeset, Expect};
use crate::failure::file_error;
use crate::protection::Protection;
use crate::resolve::LastLink;
use crate::{Kind, Metadata, View};

/// A resolved name, and what is there.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Place {
    /// The name.
    pub path: RelPath,
    /// What has it. Size and time are zero unless the call may read it.
    pub found: Option<Metadata>,
    /// Whether the folder that would hold it exists.
    pub has_folder: bool,
}

/// The move of a file or a folder.
#[derive(Debug, Default)]
pub struct Move {
    /// Moves every file. Commit it between [`View::begin_move`] and [`View::end_move`].
    pub changes: Changeset,
    /// Each folder's old and new name, outermost first.
    folders: Vec<(RelPath, RelPath)>,
}

fn last_link(follow: bool) -> LastLink {
    if follow { LastLink::Follow } else { LastLink::Keep }
}

impl View<'_> {
    /// Looks at a path that the call may read or write, or at a folder on the way to one.
    pub fn look(&self, given: &str, follow: bool) -> Result<Place, Error> {
        let (path, held) = (self.resolve(given, last_link(follow))?.path, self.authority.held());
        let is_on_the_way = || {
            (path.is_root() || held.read.reaches(&path) || held.write.reaches(&path))
                && self.workspace.folder(&path).is_ok()
        };
        match self.authority.check_read(&path) {
            Err(refusal) if !held.write.contains(&path) && !is_on_the_way() => Err(refusal.into()),
            _ => self.place(path),
        }
    }

    /// Looks at a path that the call may write.
    pub fn look_to_write(&self, given: &str, follow: bool) -> Result<Place, Error> {
        self.place(self.writable(given, last_link(follow))?.path)
    }

    /// Where a symlink leads in the end, as a path from its own folder.
    pub fn link_text(&self, given: &str) -> Result<String, Error> {
        let link = self.resolve(given, LastLink::Keep)?.path;
        self.authority.check_read(&link)?;
        let (target, folder) = (self.look(given, true)?.path, link.parent().unwrap_or_default());
        if target.is_outside() || folder.is_outside() {
            return Ok(target.to_string());
        }
        let shared = folder.names().zip(target.names()).take_while(|(a, b)| a == b).count();
        let steps: Vec<_> = folder.names().skip(shared).map(|_| "..").chain(target.names().skip(shared)).collect();
        Ok(if steps.is_empty() { ".".to_owned() } else { steps.join("/") })
    }

    /// Makes one folder, in one that exists.
    pub fn create_folder(&self, given: &str) -> Result<(), Error> {
        let path = self.unprotected_folder(given)?;
        match self.workspace.holder(&path).and_then(|(dir, name)| dir.create_dir(name)) {
            Err(error) if error.kind() != AlreadyExists => Err(file_error("make", &path, &error)),
            _ => Ok(()),
        }
    }

    /// Removes a folder. Returns false if it is not empty.
    pub fn remove_folder(&self, given: &str) -> Result<bool, Error> {
        let path = self.unprotected_folder(given)?;
        // A commit makes its folders before it fills them.
        let _lock = self.lock()?;
        match self.workspace.holder(&path).and_then(|(dir, name)| dir.remove_dir(name)) {
            Err(error) if error.kind() == DirectoryNotEmpty => Ok(false),
            removed => removed.map(|()| true).map_err(|error| file_error("remove", &path, &error)),
        }
    }

    /// The changes that move `source` to `target`, in place of any file there.
    pub fn plan_move(&self, source: &str, target: &str) -> Result<Move, Error> {
        let (from, to) = (self.look_to_write(source, false)?, self.look_to_write(target, false)?);
        let mut planned = Move::default();
        if from.found.is_none_or(|found| found.kind != Kind::Folder) {
            if to.found.is_some() {
                planned.changes.remove(target, Expect::Anything);
            }
            planned.changes.rename(source, target, Expect::Anything);
            return Ok(planned);
        }
        self.authority.check_read(&from.path)?;
        planned.folders.push((self.unprotected_folder(source)?, self.unprotected_folder(target)?));
        let mut next = 0;
        while let Some((old, new)) = planned.folders.get(next).cloned() {
            next += 1;
            let failed = |error| file_error("move", &old, &error);
            for entry in self.workspace.folder(&old).and_then(|dir| dir.entries()).map_err(failed)? {
                let entry = entry.map_err(failed)?;
                let name = entry.file_name();
                let paths = name.to_str().and_then(|name| old.child(name).zip(new.child(name)));
                let Some((old, new)) = paths.filter(|(old, _)| self.workspace.rules.check_visible(old).is_ok()) else {
                    let cause = format!("{} holds something that is hidden, and cannot be moved", from.path.quoted());
                    return Err(Refusal::new(Rule::Hidden, cause, "The user can move it.").into());
                };
                match entry.file_type().map_err(failed)?.is_dir() {
                    true => planned.folders.push((old, new)),
                    false => _ = planned.changes.rename(self.spelled(&old), self.spelled(&new), Expect::Anything),
                }
                if planned.folders.len() + planned.changes.operations.len() > MOST_FILES {
                    return Err(Error::limit(format!("One move can take {MOST_FILES} files and folders.")));
                }
            }
        }
        Ok(planned)
    }

    /// Makes the new folders, each with its old one's permissions, so that no file is ever more open than it was.
    pub fn begin_move(&self, planned: &Move) -> Result<(), Error> {
        planned.folders.iter().try_for_each(|(old, new)| {
            self.create_folder(&self.spelled(new))?;
            let mode = self.workspace.describe(old).map(|found| found.permissions());
            let copied = mode.and_then(|mode| self.workspace.folder(new)?.set_permissions(".", mode));
            copied.map_err(|error| file_error("make", new, &error))
        })
    }

    /// Removes the folders that were left empty: the old ones if the files moved, and otherwise the new.
    pub fn end_move(&self, planned: &Move, moved: bool) {
        let left = planned.folders.iter().rev().map(|(old, new)| if moved { old } else { new });
        left.for_each(|folder| _ = self.remove_folder(&self.spelled(folder)));
    }

    fn spelled(&self, path: &RelPath) -> String {
        self.workspace.root.join(path.as_str()).to_string_lossy().into_owned()
    }

    fn place(&self, path: RelPath) -> Result<Place, Error> {
        let (found, has_folder) = match self.workspace.describe(&path) {
            Ok(found) => (Some(Metadata::new(path.clone(), &found)), true),
            Err(error) if error.kind() == NotFound => (None, self.workspace.holder(&path).is_ok()),
            Err(error) => return Err(file_error("read", &path, &error)),
        };
        let may_read = self.authority.check_read(&path).is_ok();
        let found = found.map(|found| if may_read { found } else { Metadata { size: 0, modified: 0, ..found } });
        Ok(Place { path, found, has_folder })
    }

    /// A folder has no diff to ask about, so a protected one is refused.
    fn unprotected_folder(&self, given: &str) -> Result<RelPath, Error> {
        let resolved = self.writable(given, LastLink::Keep)?;
        let why = match resolved.path.is_root() {
            true => Some("it is the root".to_owned()),
            false => Protection::new(self.workspace).reason(&resolved.path, &resolved.links),
        };
        let Some(why) = why else { return Ok(resolved.path) };
        let cause = format!("the folder {} is protected ({why})", resolved.path.quoted());
        Err(Refusal::new(Rule::Protected, cause, "The user can make the change.").into())
    }
}
