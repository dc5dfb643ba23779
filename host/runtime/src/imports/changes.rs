//! `toolcrib:pack/workspace`: changesets, and commits that may have to ask.

use toolcrib_policy::{Error, Rule};
use toolcrib_workspace::{Changeset, Committed, Consent, Effect, Expect, Outcome, Preview, View};
use wasmtime::component::Resource;

use super::bindings::toolcrib::pack::workspace as api;
use super::held::Held;
use crate::AuditKind;
use crate::approval::Question;
use crate::frame::Frame;
use crate::guest::Context;

const MOST_COMMITS: usize = 10_000;

/// A setter cannot fail, so a bad argument to one is kept for `commit` to return.
pub type HeldChangeset = Held<Result<Changeset, Error>>;

/// Makes a commit. If it touches a protected path, a person is shown the diff first.
pub(crate) async fn commit_asking(
    frame: &Frame,
    commit: impl Fn(View<'_>, Option<Consent>) -> Result<Outcome, Error>,
) -> Result<Committed, Error> {
    check_room(frame)?;
    let mut consent = None;
    let committed = loop {
        // The workspace is not locked while the person thinks, so the consent names the content.
        match frame.files(|files| commit(files, consent.take()))? {
            Outcome::Done(committed) => break committed,
            Outcome::Ask(Preview { protected, diff, consent: to_this }) => {
                let (path, why) = &protected[0];
                let more =
                    if protected.len() > 1 { format!(" and {} more", protected.len() - 1) } else { String::new() };
                let question = Question {
                    rule: Rule::Protected,
                    text: format!(
                        "{} wants to change the protected path {} ({why}){more}",
                        frame.name(),
                        path.quoted()
                    ),
                    detail: diff,
                    remedy: "The user can make the change, or add the path to `unprotect` under [files] in Toolcrib's config.".to_owned(),
                    subjects: Vec::new(),
                };
                frame.ask(question).await?;
                consent = Some(to_this);
            }
        }
    };
    note_commit(frame, &committed);
    Ok(committed)
}

/// One call must not push its own changes, and all before them, out of the journal.
pub(crate) fn check_room(frame: &Frame) -> Result<(), Error> {
    if frame.top.changes.lock().len() >= MOST_COMMITS {
        return Err(Error::limit(format!("One call can make {MOST_COMMITS} commits, so that each can be undone.")));
    }
    Ok(())
}

pub(crate) fn note_commit(frame: &Frame, committed: &Committed) {
    if let Some(id) = committed.id {
        frame.note_effect();
        frame.top.changes.lock().push(id);
        frame.recorder.record(|| AuditKind::Committed { id, changes: committed.changes.clone() });
    }
}

impl Context {
    fn add_change(
        &mut self,
        handle: &Resource<HeldChangeset>,
        bytes: usize,
        expect: api::Expect,
        add: impl FnOnce(&mut Changeset, Expect) -> &mut Changeset,
    ) -> wasmtime::Result<()> {
        let expect = match expect {
            api::Expect::Anything => Ok(Expect::Anything),
            api::Expect::Absent => Ok(Expect::Absent),
            api::Expect::Version(version) => version.parse().map(Expect::Version),
        };
        self.change(handle, bytes, |held| match (&mut *held, expect) {
            (Ok(changes), Ok(expect)) => _ = add(changes, expect),
            (Ok(_), Err(error)) => *held = Err(error),
            (Err(_), _) => {}
        })
    }
}

impl api::HostChangeset for Context {
    fn new(&mut self) -> wasmtime::Result<Resource<HeldChangeset>> {
        self.hold(Ok(Changeset::default()), 0)
    }

    fn write(
        &mut self,
        handle: Resource<HeldChangeset>,
        path: String,
        bytes: Vec<u8>,
        expect: api::Expect,
    ) -> wasmtime::Result<()> {
        self.add_change(&handle, path.len() + bytes.len(), expect, |changes, expect| changes.write(path, bytes, expect))
    }

    fn remove(&mut self, handle: Resource<HeldChangeset>, path: String, expect: api::Expect) -> wasmtime::Result<()> {
        self.add_change(&handle, path.len(), expect, |changes, expect| changes.remove(path, expect))
    }

    fn rename(
        &mut self,
        handle: Resource<HeldChangeset>,
        source: String,
        target: String,
        expect: api::Expect,
    ) -> wasmtime::Result<()> {
        self.add_change(&handle, source.len() + target.len(), expect, |changes, expect| {
            changes.rename(source, target, expect)
        })
    }

    fn set_executable(
        &mut self,
        handle: Resource<HeldChangeset>,
        path: String,
        executable: bool,
    ) -> wasmtime::Result<()> {
        self.add_change(&handle, path.len(), api::Expect::Anything, |changes, _| {
            changes.set_executable(path, executable)
        })
    }

    fn counts_as_read(&mut self, handle: Resource<HeldChangeset>) -> wasmtime::Result<()> {
        self.add_change(&handle, 0, api::Expect::Anything, |changes, _| changes.counts_as_read())
    }

    fn drop(&mut self, handle: Resource<HeldChangeset>) -> wasmtime::Result<()> {
        self.release(handle).map(drop)
    }
}

impl From<Committed> for api::Committed {
    fn from(Committed { id, changes, .. }: Committed) -> Self {
        Self { id: id.map(|id| id.to_string()), changes: changes.into_iter().map(Into::into).collect() }
    }
}

impl From<toolcrib_workspace::Change> for api::Change {
    fn from(change: toolcrib_workspace::Change) -> Self {
        let effect = match change.effect {
            Effect::Created => api::Effect::Created,
            Effect::Modified => api::Effect::Modified,
            Effect::Removed => api::Effect::Removed,
        };
        Self { path: change.path.into(), effect }
    }
}
