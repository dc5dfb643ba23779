//! What the checks of one run look at.

use toolcrib_checks::changes::Changes;
use toolcrib_checks::scope::Scope;
use toolcrib_sdk::{Error, Result};

use crate::config::{Check, Name};
use crate::passed;

pub(crate) struct Work<'a> {
    pub(crate) goal: &'a str,
    /// Found once, before a test can add files.
    changes: Result<Option<Changes>>,
    /// What is not committed, where git has no branch to compare with. `changes` are then those since the last pass.
    edits: Option<Changes>,
}

impl<'a> Work<'a> {
    pub(crate) fn new(goal: &'a str, plan: &[Check]) -> Self {
        let needs_changes = plan.iter().any(|check| check.name == Name::Judge || check.only_changed());
        let found = if needs_changes { Changes::find() } else { Ok(None) };
        match found {
            Ok(Some(edits)) if edits.misses_commits => {
                let changes = passed::last(plan).and_then(|commit| Changes::since(commit.as_deref()));
                Self { goal, changes: changes.map(Some), edits: Some(edits) }
            }
            changes => Self { goal, changes, edits: None },
        }
    }

    /// Whether it includes commits that another tool's `changed` would leave out.
    pub(crate) fn has_unseen_commits(&self) -> bool {
        self.edits.as_ref().is_some_and(|edits| !matches!(&self.changes, Ok(Some(all)) if all.base == edits.base))
    }

    /// What is not committed, if every file counts because no pass is known either.
    pub(crate) fn edits_without_base(&self) -> Option<&Changes> {
        self.edits.as_ref().filter(|_| matches!(&self.changes, Ok(Some(all)) if all.base.is_none()))
    }

    /// The commit that a pass vouches for. With edits there is none, since they may be what made it pass.
    pub(crate) fn commit(&self) -> Option<&str> {
        self.edits.as_ref().filter(|edits| edits.all().next().is_none())?.base.as_deref()
    }

    /// None outside a repository.
    pub(crate) fn changes(&self) -> Result<Option<&Changes>> {
        self.changes.as_ref().map(Option::as_ref).map_err(|error| Error::new(error.kind, error.message.clone()))
    }

    /// Why there is nothing to check, if that is so.
    pub(crate) fn unchanged(&self) -> Option<&'static str> {
        let why =
            if self.edits.is_some() { "Nothing has changed since the gate passed." } else { "Nothing has changed." };
        matches!(&self.changes, Ok(Some(changes)) if changes.all().next().is_none()).then_some(why)
    }

    pub(crate) fn scope(&self, only_changed: bool) -> Result<Scope> {
        let scope = Scope::new(".", false)?;
        if only_changed { scope.only(self.changes()?) } else { Ok(scope) }
    }
}
