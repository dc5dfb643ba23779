//! The changes that a call asks for.

use std::sync::Arc;

use crate::Version;
use crate::resolve::LastLink;

/// What must be true of a path for a change to go ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expect {
    /// Nothing.
    Anything,
    /// It does not exist.
    Absent,
    /// It is a file with this content.
    Version(Version),
}

/// Changes to make together. They apply in order, each seeing the ones before it.
#[derive(Clone, Debug, Default)]
pub struct Changeset {
    pub(super) operations: Vec<Operation>,
    pub(super) counts_as_read: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Operation {
    Write { path: String, bytes: Arc<Vec<u8>>, expect: Expect },
    Remove { path: String, expect: Expect },
    Rename { source: String, target: String, expect: Expect },
    SetExecutable { path: String, executable: bool },
}

impl Changeset {
    /// Creates or replaces a file, making its parents.
    pub fn write(&mut self, path: impl Into<String>, bytes: impl Into<Vec<u8>>, expect: Expect) -> &mut Self {
        self.push(Operation::Write { path: path.into(), bytes: Arc::new(bytes.into()), expect })
    }

    /// Removes a file, or a symlink itself.
    pub fn remove(&mut self, path: impl Into<String>, expect: Expect) -> &mut Self {
        self.push(Operation::Remove { path: path.into(), expect })
    }

    /// Moves a file or a symlink to a path that must not exist.
    pub fn rename(&mut self, source: impl Into<String>, target: impl Into<String>, expect: Expect) -> &mut Self {
        self.push(Operation::Rename { source: source.into(), target: target.into(), expect })
    }

    /// Sets or clears a file's permission to run.
    pub fn set_executable(&mut self, path: impl Into<String>, executable: bool) -> &mut Self {
        self.push(Operation::SetExecutable { path: path.into(), executable })
    }

    /// Makes the commit mark each written file as read by its session.
    pub fn counts_as_read(&mut self) -> &mut Self {
        self.counts_as_read = true;
        self
    }

    fn push(&mut self, operation: Operation) -> &mut Self {
        self.operations.push(operation);
        self
    }

    /// Every path that it writes.
    pub(super) fn paths(&self) -> impl Iterator<Item = (&str, LastLink)> {
        self.operations.iter().flat_map(|operation| {
            let (first, second, last_link) = match operation {
                Operation::Write { path, .. } | Operation::SetExecutable { path, .. } => (path, None, LastLink::Follow),
                Operation::Remove { path, .. } => (path, None, LastLink::Keep),
                Operation::Rename { source, target, .. } => (source, Some(target), LastLink::Keep),
            };
            [first].into_iter().chain(second).map(move |path| (path.as_str(), last_link))
        })
    }
}
