//! The operations that name a path. Each sees the workspace with the guest's drafts laid over it.

use std::sync::Arc;

use toolcrib_policy::{Error, Refusal, RelPath, Rule};
use toolcrib_workspace::{Changeset, Expect, Kind, Metadata, Place};
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorFlags, ErrorCode, OpenFlags};

use super::unsaved::State;
use super::{Descriptor, Draft, Fault, Object};
use crate::guest::Context;
use crate::imports::commit_asking;

/// A path as the workspace must be given it, so that no name is taken for `~` or `output:ID`.
pub(super) fn spelled(path: &RelPath) -> String {
    if path.is_outside() { path.to_string() } else { format!("./{}", path.as_str()) }
}

impl Context {
    /// The path that `name` has in `folder`. Drafts that wait for a person are settled first.
    pub(super) async fn path_in(&mut self, folder: Descriptor, name: &str) -> Result<String, Fault> {
        let frame = self.frame().clone();
        self.faces.files.save_closed(&frame).await;
        match folder.object {
            Object::Folder(_) if name.is_empty() => Err(ErrorCode::NoEntry.into()),
            Object::Folder(_) if name.starts_with('/') => Ok(name.to_owned()),
            Object::Folder(folder) if folder.is_root() => Ok(format!("./{}", name.trim_end_matches('/'))),
            Object::Folder(folder) => Ok(format!("{}/{}", spelled(&folder), name.trim_end_matches('/'))),
            _ => Err(ErrorCode::NotDirectory.into()),
        }
    }

    fn place(&self, path: &str, follow: bool) -> Result<Place, Fault> {
        Ok(self.with_drafts(self.frame().files(|files| files.look(path, follow))?))
    }

    fn place_to_write(&self, path: &str, follow: bool) -> Result<Place, Fault> {
        Ok(self.with_drafts(self.frame().files(|files| files.look_to_write(path, follow))?))
    }

    fn with_drafts(&self, mut place: Place) -> Place {
        place.found = self.faces.files.find(&place.path).map(|draft| draft.metadata()).or(place.found);
        place
    }

    pub(super) fn stat_path(&self, path: &str, follow: bool) -> Result<Metadata, Fault> {
        Ok(self.place(path, follow)?.found.ok_or(ErrorCode::NoEntry)?)
    }

    pub(super) fn open_path(
        &mut self,
        path: &str,
        follow: bool,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> Result<Descriptor, Fault> {
        let writes = flags.contains(DescriptorFlags::WRITE) || how.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE);
        let is_new = how.contains(OpenFlags::CREATE | OpenFlags::EXCLUSIVE);
        let place = if writes { self.place_to_write(path, follow && !is_new)? } else { self.place(path, follow)? };
        let object = match place.found.as_ref().map(|found| found.kind) {
            Some(_) if is_new => return Err(ErrorCode::Exist.into()),
            Some(Kind::Symlink) => return Err(ErrorCode::Loop.into()),
            Some(Kind::Folder) if writes => return Err(ErrorCode::IsDirectory.into()),
            Some(Kind::Folder) => Object::Folder(place.path),
            Some(_) if how.contains(OpenFlags::DIRECTORY) => return Err(ErrorCode::NotDirectory.into()),
            None if !how.contains(OpenFlags::CREATE) || !place.has_folder => return Err(ErrorCode::NoEntry.into()),
            _ if writes => Object::Draft(self.draft(path, place, how)?),
            _ => match self.faces.files.find(&place.path) {
                Some(draft) => Object::Draft(draft),
                None => {
                    let counted = self.frame().session().host().0.slots.open_file()?;
                    Object::Saved(Arc::new((self.frame().files(|files| files.open(path))?, counted)))
                }
            },
        };
        Ok(Descriptor { object, flags })
    }

    /// A draft starts empty, or with content that the call may read. So it can be read without a further check.
    fn draft(&mut self, given: &str, Place { path, found, .. }: Place, how: OpenFlags) -> Result<Draft, Fault> {
        let truncates = how.contains(OpenFlags::TRUNCATE);
        if let Some(draft) = self.faces.files.find(&path) {
            truncates.then(|| draft.resize(0)).transpose()?;
            return Ok(draft);
        }
        let (bytes, expect) = match found {
            Some(found) if !truncates || found.kind != Kind::File => {
                let contents = self.frame().files(|files| files.read(given, None))?;
                (contents.bytes, Expect::Version(contents.version))
            }
            _ => (
                Vec::new(),
                if truncates && !how.contains(OpenFlags::EXCLUSIVE) { Expect::Anything } else { Expect::Absent },
            ),
        };
        let (changed, largest) = (!matches!(expect, Expect::Version(_)), self.frame().limits().file_size);
        let charge = self.buffers.charge(bytes.len())?;
        Ok(self.faces.files.add(State {
            path,
            given: given.to_owned(),
            bytes,
            expect,
            changed,
            spoiled: None,
            largest,
            charge,
        }))
    }

    pub(super) fn list_folder(&self, folder: &RelPath) -> Result<Vec<Metadata>, Fault> {
        let mut entries = self.frame().files(|files| files.list(&spelled(folder)))?;
        for draft in self.faces.files.within(folder).iter().map(Draft::metadata) {
            if draft.path.parent().as_ref() == Some(folder) && entries.iter().all(|entry| entry.path != draft.path) {
                entries.push(draft);
            }
        }
        Ok(entries)
    }

    pub(super) fn read_link(&self, path: &str) -> Result<String, Fault> {
        match self.stat_path(path, false)?.kind {
            Kind::Symlink => Ok(self.frame().files(|files| files.link_text(path))?),
            _ => Err(ErrorCode::Invalid.into()),
        }
    }

    pub(super) fn create_folder(&self, path: &str) -> Result<(), Fault> {
        // `makedirs` starts with folders that are there already, and that the call may not write.
        if self.place(path, false).is_ok_and(|place| place.found.is_some()) {
            return Err(ErrorCode::Exist.into());
        }
        self.frame().files(|files| files.create_folder(path))?;
        self.frame().note_effect();
        Ok(())
    }

    pub(super) fn remove_folder(&self, path: &str) -> Result<(), Fault> {
        let place = self.place_to_write(path, false)?;
        if place.found.ok_or(ErrorCode::NoEntry)?.kind != Kind::Folder {
            return Err(ErrorCode::NotDirectory.into());
        }
        if !self.faces.files.within(&place.path).is_empty() || !self.frame().files(|files| files.remove_folder(path))? {
            return Err(ErrorCode::NotEmpty.into());
        }
        self.frame().note_effect();
        Ok(())
    }

    pub(super) async fn remove_file(&mut self, path: &str) -> Result<(), Fault> {
        let place = self.frame().files(|files| files.look_to_write(path, false))?;
        match place.found.map(|found| found.kind) {
            Some(Kind::Folder) => return Err(ErrorCode::IsDirectory.into()),
            Some(_) => self.commit(Changeset::default().remove(path, Expect::Anything)).await?,
            None => _ = self.faces.files.find(&place.path).ok_or(ErrorCode::NoEntry)?,
        }
        self.faces.files.forget(&place.path);
        Ok(())
    }

    /// A folder moves as one commit of all its files, so that each of them is judged.
    pub(super) async fn rename(&mut self, source: &str, target: &str) -> Result<(), Fault> {
        let frame = self.frame().clone();
        let (from, to) = (self.place_to_write(source, false)?, self.place_to_write(target, false)?);
        let is_folder = from.found.ok_or(ErrorCode::NoEntry)?.kind == Kind::Folder;
        match to.found.map(|found| found.kind == Kind::Folder) {
            _ if from.path == to.path => return Ok(()),
            _ if to.path.is_within(&from.path) => return Err(ErrorCode::Invalid.into()),
            None if !to.has_folder => return Err(ErrorCode::NoEntry.into()),
            Some(true) if !is_folder => return Err(ErrorCode::IsDirectory.into()),
            Some(false) if is_folder => return Err(ErrorCode::NotDirectory.into()),
            Some(true) if !self.list_folder(&to.path)?.is_empty() => return Err(ErrorCode::NotEmpty.into()),
            _ => {}
        }
        for draft in self.faces.files.within(&from.path) {
            self.faces.files.save(&frame, &draft).await?;
        }
        let planned = frame.files(|files| files.plan_move(source, target))?;
        let moved = match frame.files(|files| files.begin_move(&planned)) {
            Ok(()) => self.commit(&planned.changes).await,
            refused => refused,
        };
        frame.files(|files| files.end_move(&planned, moved.is_ok()));
        moved?;
        frame.note_effect();
        self.faces.files.forget(&to.path);
        self.faces.files.rename(&from.path, &to.path);
        Ok(())
    }

    /// Checks that the call could change `path`, which exists. Times are not the guest's to set.
    pub(super) fn touch(&self, path: &str, follow: bool) -> Result<(), Fault> {
        Ok(self.place_to_write(path, follow)?.found.map(drop).ok_or(ErrorCode::NoEntry)?)
    }

    /// A second name would be a way around the rules, for this call or for a later one.
    pub(super) fn refuse_link(&self) -> Fault {
        let cause = format!("{} may not make a link", self.frame().name());
        Error::from(Refusal::new(Rule::Import, cause, "No pack can: copy the file instead.")).into()
    }

    fn commit(&self, changes: &Changeset) -> impl Future<Output = Result<(), Error>> + Send + use<> {
        let (frame, changes) = (self.frame().clone(), changes.clone());
        async move {
            commit_asking(&frame, |files, consent| files.commit(&changes, frame.author(), consent)).await.map(drop)
        }
    }
}
