//! Works out what a changeset would do, and whether it may.

use std::collections::HashMap;

use toolcrib_policy::{Error, RelPath, Size, quote};

use super::changeset::Operation;
use super::node::{Node, Step};
use super::{ChangeId, Changeset, Expect, is_staged};
use crate::View;
use crate::outputs::OUTPUT_PREFIX;
use crate::read::too_large;
use crate::resolve::{LastLink, Resolved};

const DEEPEST: usize = 65;
pub(super) const MOST_FILES: usize = 10_000;

/// Each path's state before and after.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) steps: Vec<Step>,
    /// The commit that this undoes.
    pub(super) reverts: Option<ChangeId>,
    /// Folders to remove afterwards if they are empty.
    pub(super) tidy: Vec<RelPath>,
}

struct Planner<'a> {
    view: View<'a>,
    steps: Vec<Step>,
    by_path: HashMap<RelPath, usize>,
    bytes_read: u64,
}

impl View<'_> {
    pub(super) fn check_write(&self, path: &RelPath) -> Result<(), Error> {
        self.authority.check_write(path)?;
        Ok(self.workspace.extra.check_writable(path)?)
    }

    pub(super) fn writable(&self, given: &str, last_link: LastLink) -> Result<Resolved, Error> {
        let resolved = self.resolve(given, last_link)?;
        self.check_write(&resolved.path)?;
        let why = match () {
            () if given.starts_with(OUTPUT_PREFIX) => "a saved output cannot be changed",
            () if given.ends_with('/') => "a file's name does not end in a slash",
            () if resolved.path.names().any(is_staged) => "Toolcrib keeps such names for its own use",
            () if resolved.path.names().count() > DEEPEST => "it is more than 64 folders deep",
            () => return Ok(resolved),
        };
        Err(Error::invalid(format!("Cannot write {}: {why}.", quote(given))))
    }
}

impl Plan {
    pub(super) fn of(view: View<'_>, changes: &Changeset) -> Result<Self, Error> {
        let mut planner = Planner { view, steps: Vec::new(), by_path: HashMap::new(), bytes_read: 0 };
        changes.operations.iter().try_for_each(|operation| planner.add(operation))?;
        planner.check_nesting()?;
        Ok(Self { steps: planner.steps, ..Self::default() })
    }
}

impl Planner<'_> {
    fn add(&mut self, operation: &Operation) -> Result<(), Error> {
        self.view.check_not_cancelled()?;
        let largest = self.view.workspace.limits.file_size;
        match operation {
            Operation::Write { path, bytes, expect } => {
                let step = self.step(path, LastLink::Follow, *expect)?;
                if Size(bytes.len() as u64) > largest {
                    return Err(too_large(&step.path, largest));
                }
                let rights = step.after.as_file().and_then(|file| file.rights);
                step.after = Node::file(bytes.clone(), step.after.is_executable(), rights);
            }
            Operation::Remove { path, expect } => drop(take(self.step(path, LastLink::Keep, *expect)?)?),
            Operation::Rename { source, target, expect } => {
                let view = self.view;
                let source = self.step(source, LastLink::Keep, *expect)?;
                // Moving a file to where the call can read it would be a way to read it.
                view.authority.check_read(&source.path)?;
                let node = take(source)?;
                self.step(target, LastLink::Keep, Expect::Absent)?.after = node;
            }
            Operation::SetExecutable { path, executable } => {
                let step = self.step(path, LastLink::Follow, Expect::Anything)?;
                let Node::File(file) = &mut step.after else { return Err(missing(&step.path)) };
                file.executable = *executable;
            }
        }
        Ok(())
    }

    /// The step for a path, which must be as expected after the changes so far.
    fn step(&mut self, given: &str, last_link: LastLink, expect: Expect) -> Result<&mut Step, Error> {
        // A link that an earlier change removed or replaced is not followed.
        let itself = self.view.resolve(given, LastLink::Keep)?.path;
        let changed = self.by_path.contains_key(&itself);
        let Resolved { path, links } = self.view.writable(given, if changed { LastLink::Keep } else { last_link })?;
        if let Expect::Version(_) = expect {
            // Otherwise a call could test its guesses at content that it may not read.
            self.view.authority.check_read(&path)?;
        }
        let index = match self.by_path.get(&path) {
            Some(&index) => index,
            None => self.observe(path)?,
        };
        let step = &mut self.steps[index];
        step.links.extend(links);
        let path = step.path.quoted();
        match expect {
            _ if last_link == LastLink::Follow && matches!(step.after, Node::Link(_)) => {
                Err(Error::conflict(format!("{path} has just become a symlink. Change it in a call of its own.")))
            }
            Expect::Absent if !step.after.is_absent() => Err(Error::conflict(format!("{path} already exists."))),
            Expect::Version(version) if step.after.version() != Some(version) => {
                Err(Error::conflict(format!("{path} changed since it was read. Read it again.")))
            }
            _ => Ok(step),
        }
    }

    fn observe(&mut self, path: RelPath) -> Result<usize, Error> {
        let step = self.view.workspace.observe(&path)?;
        let most = self.view.workspace.limits.buffers;
        self.bytes_read += step.before.bytes().len() as u64;
        if self.steps.len() == MOST_FILES || self.bytes_read > most.0 {
            return Err(Error::limit(format!(
                "One commit can change {MOST_FILES} files, of {most} in all (`buffers` under [limits]). Split the change."
            )));
        }
        self.by_path.insert(path, self.steps.len());
        self.steps.push(step);
        Ok(self.steps.len() - 1)
    }

    fn check_nesting(&self) -> Result<(), Error> {
        for step in &self.steps {
            let mut folders = std::iter::successors(step.path.parent(), RelPath::parent);
            if let Some(folder) = folders.find(|folder| self.by_path.contains_key(folder)) {
                let (folder, path) = (folder.quoted(), step.path.quoted());
                return Err(Error::invalid(format!(
                    "{folder} cannot be both a file and the folder of {path} in one change."
                )));
            }
        }
        Ok(())
    }
}

fn take(step: &mut Step) -> Result<Node, Error> {
    match std::mem::replace(&mut step.after, Node::Absent) {
        Node::Absent => Err(missing(&step.path)),
        node => Ok(node),
    }
}

fn missing(path: &RelPath) -> Error {
    Error::not_found(format!("{} does not exist.", path.quoted()))
}
