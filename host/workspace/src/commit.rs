//! Changes that happen whole or not at all, and can be undone.
//!
//! Under a lock that every host on the workspace shares, a commit
//!
//! 1. *plans*: reads each file as it is, checks the rules and preconditions, and works out what it
//!    will become;
//! 2. *journals* both states of every file, durably;
//! 3. *stages* each new file beside its target, and then renames them all into place;
//! 4. gives the journal entry its number, which is the moment that the commit counts.
//!
//! An entry with no number is a commit that was cut short, and the next host to see it rolls it back.

mod changeset;
mod journal;
mod judge;
mod node;
mod place;
mod places;
mod plan;
mod preview;
mod recorded;
mod recover;
mod undo;

use toolcrib_policy::{Error, RelPath};

pub use changeset::{Changeset, Expect};
pub(crate) use journal::Journal;
pub use journal::{ChangeId, Summary};
pub(crate) use place::is_staged;
pub use places::{Move, Place};
pub use preview::{Consent, Preview};
pub use recorded::Recorded;
pub use recover::Recovery;

use crate::{ReadRecord, View};
use journal::{Entry, Lock};
use node::{Node, Step};
use plan::Plan;

/// Who commits.
#[derive(Clone, Copy, Debug)]
pub struct Author<'a> {
    /// The session's id.
    pub session: &'a str,
    /// The top-level call's number in its host.
    pub call: u64,
    /// The tool's name.
    pub tool: &'a str,
    /// The session's record of reads. A one-shot call has none.
    pub reads: Option<&'a ReadRecord>,
}

/// What a commit did to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// It did not exist before.
    Created,
    /// Its content or mode changed.
    Modified,
    /// It no longer exists.
    Removed,
}

/// One path that a commit changed.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Change {
    /// The resolved path.
    pub path: RelPath,
    /// What happened to it.
    pub effect: Effect,
}

/// A commit that was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Committed {
    /// None if every file already was as asked.
    pub id: Option<ChangeId>,
    /// The commit that this one undid, if it is an undo.
    pub reverted: Option<ChangeId>,
    /// What changed.
    pub changes: Vec<Change>,
}

/// How far a commit got.
#[derive(Debug)]
pub enum Outcome {
    /// It was made.
    Done(Committed),
    /// It touches a protected path, and nothing was changed. If a person agrees to the preview,
    /// make the same commit again with its [`Consent`].
    Ask(Preview),
}

impl Effect {
    fn between(was_absent: bool, is_absent: bool) -> Self {
        match (was_absent, is_absent) {
            (true, _) => Self::Created,
            (_, true) => Self::Removed,
            _ => Self::Modified,
        }
    }
}

impl View<'_> {
    /// Makes all of the changes or none.
    pub fn commit(&self, changes: &Changeset, author: Author<'_>, consent: Option<Consent>) -> Result<Outcome, Error> {
        // A call that may not write is refused before it can take the lock from those that may.
        changes.paths().try_for_each(|(path, last_link)| self.writable(path, last_link).map(drop))?;
        let lock = self.lock()?;
        let plan = Plan::of(*self, changes).map_err(|error| Consent::explain(consent.as_ref(), error))?;
        let reads = author.reads.filter(|_| changes.counts_as_read);
        self.carry_out(&lock, plan, Author { reads, ..author }, consent)
    }

    fn lock(&self) -> Result<Lock<'_>, Error> {
        let lock = self.workspace.journal.lock(|| self.check_not_cancelled())?;
        self.workspace.roll_back_pending(&lock)?;
        Ok(lock)
    }

    fn carry_out(
        &self,
        lock: &Lock<'_>,
        mut plan: Plan,
        author: Author<'_>,
        consent: Option<Consent>,
    ) -> Result<Outcome, Error> {
        // After an undo the session knows only the files that it knew before.
        let known = |step: &&Step| {
            plan.reverts.is_none()
                || author.reads.is_some_and(|reads| reads.lock().get(&step.path) == step.before.version())
        };
        let written =
            plan.steps.iter().filter(known).filter_map(|step| Some((step.path.clone(), step.after.version()?)));
        let written: Vec<_> = written.collect();
        plan.steps.retain(|step| !step.before.same(&step.after));
        match consent {
            Some(consent) => {
                consent.check(&plan)?;
                let workspace = self.workspace;
                written.iter().for_each(|(path, version)| {
                    workspace.surveyor.note_approved(workspace.root.join(path.as_str()), *version)
                });
            }
            None => {
                if let Some(preview) = Preview::if_protected(*self, &plan)? {
                    return Ok(Outcome::Ask(preview));
                }
            }
        }
        self.check_not_cancelled()?;

        let effect = |before: &Node, after: &Node| Effect::between(before.is_absent(), after.is_absent());
        let changes =
            plan.steps.iter().map(|step| Change { path: step.path.clone(), effect: effect(&step.before, &step.after) });
        let mut committed = Committed { id: None, reverted: plan.reverts, changes: changes.collect() };
        let mut reads = author.reads.map(ReadRecord::lock);
        if !plan.steps.is_empty() {
            let entry = Entry::new(author, plan.reverts, self.workspace.missing_folders(&plan.steps), plan.steps);
            lock.begin(&entry)?;
            match self.workspace.apply(&entry).and_then(|()| lock.finish()) {
                Ok(id) => committed.id = Some(id),
                Err(error) => return Err(self.workspace.abandon(lock, &entry, error)),
            }
            self.workspace.remove_empty(&plan.tidy);
        }
        if let Some(reads) = &mut reads {
            written.into_iter().for_each(|(path, version)| reads.insert(path, version));
        }
        Ok(Outcome::Done(committed))
    }
}
