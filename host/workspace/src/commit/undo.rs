//! Reverts a commit, as a commit of its own.

use toolcrib_policy::{Error, ErrorKind, RelPath};

use super::node::{Node, Step};
use super::plan::Plan;
use super::{Author, ChangeId, Consent, Outcome};
use crate::View;

impl View<'_> {
    /// Reverts a commit, unless one of its files changed since.
    ///
    /// Without an id it takes the latest that still stands: the author's own, or for an author
    /// with no record of reads, which is a one-shot call, anybody's.
    pub fn undo(&self, id: Option<ChangeId>, author: Author<'_>, consent: Option<Consent>) -> Result<Outcome, Error> {
        if self.authority.held().write.is_empty() {
            self.authority.check_write(&RelPath::root())?;
        }
        let lock = self.lock()?;
        let id = id.map_or_else(|| self.latest(author), Ok)?;
        let entry = self.workspace.journal.entry(id)?;
        let steps = self.reverse(id, &entry.steps).map_err(|error| Consent::explain(consent.as_ref(), error))?;
        let reads = author.reads.filter(|_| entry.session == author.session);
        let plan = Plan { steps, reverts: Some(id), tidy: entry.folders };
        self.carry_out(&lock, plan, Author { reads, ..author }, consent)
    }

    fn latest(&self, author: Author<'_>) -> Result<ChangeId, Error> {
        for header in self.workspace.journal.standing()? {
            // Passing over one would undo an earlier change in its place.
            let (id, entry) = header?;
            if entry.reverts.is_none() && (author.reads.is_none() || entry.session == author.session) {
                return Ok(id);
            }
        }
        let whose = if author.reads.is_some() { "This session" } else { "This workspace" };
        Err(Error::not_found(format!("{whose} has no change left to undo.")))
    }

    /// The latest change after `id` that touched `path` and still stands.
    fn later(&self, id: ChangeId, path: &RelPath) -> Result<Option<ChangeId>, Error> {
        let touches = |step: &Step| step.path.is_within(path) || path.is_within(&step.path);
        for header in self.workspace.journal.standing()? {
            let (later, entry) = header?;
            if later <= id {
                break;
            }
            // An undo of something since then only cancels it.
            if entry.reverts.is_none_or(|undone| undone < id) && entry.steps.iter().any(touches) {
                return Ok(Some(later));
            }
        }
        Ok(None)
    }

    fn reverse(&self, id: ChangeId, done: &[Step]) -> Result<Vec<Step>, Error> {
        let changed = |path: &RelPath| {
            let advice = match self.later(id, path) {
                Ok(Some(later)) => format!("Undo change {later} first."),
                Ok(None) => "A command or another program changed it, which undo cannot reach. Edit it instead.".into(),
                Err(error) => return error,
            };
            Error::conflict(format!("{} has changed since change {id}, so nothing was undone. {advice}", path.quoted()))
        };
        let mut steps = Vec::new();
        for step in done {
            self.workspace.rules.check_visible(&step.path)?;
            self.check_write(&step.path)?;
            let now = self.workspace.observe(&step.path);
            steps.push(now.map_err(|error| {
                if error.kind == ErrorKind::InvalidArguments { changed(&step.path) } else { error }
            })?);
        }
        if steps.iter().zip(done).all(|(now, step)| now.before.same(&step.before)) {
            return Err(Error::conflict(format!("Change {id} is already undone.")));
        }
        for (now, step) in steps.iter_mut().zip(done) {
            if !now.before.same_content(&step.after) {
                return Err(changed(&step.path));
            }
            now.after = step.before.clone();
            // A later chmod is not this commit's to undo.
            if let (Node::File(restored), Node::File(left)) = (&mut now.after, &step.after)
                && restored.executable == left.executable
            {
                restored.executable = now.before.is_executable();
            }
        }
        Ok(steps)
    }
}
