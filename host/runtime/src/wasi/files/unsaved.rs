//! Files that a guest is writing.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use parking_lot::Mutex;
use toolcrib_policy::{Error, RelPath, Size};
use toolcrib_workspace::{Changeset, Expect, Kind, Metadata, Outcome, Version};

use crate::frame::Frame;
use crate::guest::Charge;
use crate::imports::{check_room, commit_asking, note_commit};

/// One guest's drafts. Each path has one at most, which all its descriptors share.
#[derive(Default)]
pub(crate) struct Unsaved {
    drafts: Vec<Draft>,
    /// Why the first file that could not be saved was not.
    lost: Option<Error>,
}

/// A file's content as the guest has made it.
#[derive(Clone)]
pub(super) struct Draft(Arc<Mutex<State>>);

pub(super) struct State {
    pub(super) path: RelPath,
    /// The path as the guest named it, since a protected symlink on the way must count.
    pub(super) given: String,
    pub(super) bytes: Vec<u8>,
    pub(super) expect: Expect,
    pub(super) changed: bool,
    /// Why a write to it was refused. What came before that must not take the old file's place.
    pub(super) spoiled: Option<Error>,
    pub(super) largest: Size,
    pub(super) charge: Charge,
}

impl Draft {
    pub(super) fn metadata(&self) -> Metadata {
        let modified = UNIX_EPOCH.elapsed().map_or(0, |time| time.as_nanos() as u64);
        let state = self.0.lock();
        Metadata {
            path: state.path.clone(),
            kind: Kind::File,
            size: state.bytes.len() as u64,
            modified,
            executable: false,
        }
    }

    pub(super) fn read(&self, offset: u64, length: usize) -> Vec<u8> {
        let state = self.0.lock();
        let rest = usize::try_from(offset).ok().and_then(|offset| state.bytes.get(offset..)).unwrap_or_default();
        rest[..length.min(rest.len())].to_vec()
    }

    /// Writes at `offset`, or at the end.
    pub(super) fn write(&self, offset: Option<u64>, bytes: &[u8]) -> Result<(), Error> {
        let mut state = self.0.lock();
        let (size, count) = (state.bytes.len() as u64, bytes.len() as u64);
        let start = offset.unwrap_or(size);
        if count > 0 {
            state.resize(start.saturating_add(count).max(size))?;
            state.bytes[start as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        Ok(())
    }

    pub(super) fn resize(&self, size: u64) -> Result<(), Error> {
        self.0.lock().resize(size)
    }

    /// Commits it, asking first if its path is protected.
    async fn save(&self, frame: &Frame) -> Result<(), Error> {
        let Some(changes) = self.changes(frame)? else { return Ok(()) };
        commit_asking(frame, |files, consent| files.commit(&changes, frame.author(), consent)).await?;
        self.note_saved(frame);
        Ok(())
    }

    /// Returns false if a person would have to be asked.
    fn save_unasked(&self, frame: &Frame) -> Result<bool, Error> {
        let Some(changes) = self.changes(frame)? else { return Ok(true) };
        let Outcome::Done(committed) = frame.files(|files| files.commit(&changes, frame.author(), None))? else {
            return Ok(false);
        };
        note_commit(frame, &committed);
        self.note_saved(frame);
        Ok(true)
    }

    fn changes(&self, frame: &Frame) -> Result<Option<Changeset>, Error> {
        let (state, mut changes) = (self.0.lock(), Changeset::default());
        state.spoiled.clone().map_or(Ok(()), Err)?;
        if !state.changed {
            return Ok(None);
        }
        check_room(frame)?;
        changes.write(&state.given, state.bytes.clone(), state.expect);
        Ok(Some(changes))
    }

    fn note_saved(&self, frame: &Frame) {
        let mut state = self.0.lock();
        let may_compare = frame.authority.check_read(&state.path).is_ok();
        state.expect = if may_compare { Expect::Version(Version::of(&state.bytes)) } else { Expect::Anything };
        state.changed = false;
    }

    fn is_closed(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

impl State {
    fn resize(&mut self, size: u64) -> Result<(), Error> {
        let fits = if size > self.largest.0 {
            let (path, most) = (self.path.quoted(), self.largest);
            Err(Error::limit(format!("{path} cannot be larger than {most} (`file_size` under [limits]).")))
        } else {
            self.charge.raise_to(size as usize)
        };
        fits.inspect_err(|error| self.spoiled = Some(error.clone()))?;
        self.bytes.resize(size as usize, 0);
        self.changed = true;
        Ok(())
    }
}

impl Unsaved {
    pub(super) fn add(&mut self, state: State) -> Draft {
        let draft = Draft(Arc::new(Mutex::new(state)));
        self.drafts.push(draft.clone());
        draft
    }

    pub(super) fn find(&self, path: &RelPath) -> Option<Draft> {
        self.drafts.iter().find(|draft| draft.0.lock().path == *path).cloned()
    }

    /// The drafts at `path` or under it.
    pub(super) fn within(&self, path: &RelPath) -> Vec<Draft> {
        self.drafts.iter().filter(|draft| draft.0.lock().path.is_within(path)).cloned().collect()
    }

    /// Makes a draft nameless, as an open file is once it is removed.
    pub(super) fn forget(&mut self, path: &RelPath) {
        self.drafts.retain(|draft| draft.0.lock().path != *path);
    }

    /// Lets the drafts at or under `source` follow it to `target`.
    pub(super) fn rename(&mut self, source: &RelPath, target: &RelPath) {
        for draft in self.within(source) {
            let mut state = draft.0.lock();
            let below = state.path.below(source).unwrap_or_default().split('/');
            state.path = below.fold(target.clone(), |path, name| path.child(name).unwrap_or(path));
            state.given = super::paths::spelled(&state.path);
        }
    }

    /// Commits a draft now, unless it has been removed.
    pub(super) async fn save(&self, frame: &Frame, draft: &Draft) -> Result<(), Error> {
        if self.drafts.iter().any(|known| Arc::ptr_eq(&known.0, &draft.0)) { draft.save(frame).await } else { Ok(()) }
    }

    /// Commits the closed drafts that need no person. Closing cannot wait for one.
    pub(super) fn save_closed_unasked(&mut self, frame: &Frame) {
        let lost = &mut self.lost;
        self.drafts.retain(|draft| {
            let saved = if draft.is_closed() { draft.save_unasked(frame) } else { Ok(false) };
            !saved.map_err(|error| lose(lost, frame, draft, error)).unwrap_or(true)
        });
    }

    pub(super) async fn save_closed(&mut self, frame: &Frame) {
        for draft in self.drafts.extract_if(.., |draft| draft.is_closed()).collect::<Vec<_>>() {
            draft.save(frame).await.unwrap_or_else(|error| lose(&mut self.lost, frame, &draft, error));
        }
    }

    /// At the end of a call. Fails if any file of the call could not be saved.
    pub(crate) async fn save_all(&mut self, frame: &Frame) -> Result<(), Error> {
        self.save_closed(frame).await;
        for draft in &self.drafts {
            draft.save(frame).await.unwrap_or_else(|error| lose(&mut self.lost, frame, draft, error));
        }
        self.lost.take().map_or(Ok(()), Err)
    }
}

fn lose(lost: &mut Option<Error>, frame: &Frame, draft: &Draft, mut error: Error) {
    frame.note_refusal(&error);
    let path = draft.0.lock().path.quoted();
    error.message = format!("What {} wrote to {path} was not saved. {}", frame.name(), error.message);
    lost.get_or_insert(error);
}
