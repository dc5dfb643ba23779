//! `toolcrib:pack/workspace`: its functions, and open files.

use toolcrib_policy::{Error, Size};
use toolcrib_workspace as files;
use wasmtime::component::Resource;

use super::bindings::toolcrib::pack::workspace as api;
use super::changes::{HeldChangeset, commit_asking};
use super::walks::{HeldSearchOptions, HeldSelection, HeldWalkOptions};
use super::{Fault, length, wit};
use crate::guest::Context;
use crate::slots::Counted;
use crate::watching::Delta;

const MOST_IN_BATCH: usize = 10_000;

pub struct OpenFile {
    file: files::File,
    _counted: Counted,
}

impl api::Host for Context {
    fn stat(&mut self, path: String) -> Result<api::Metadata, Fault> {
        Ok(self.frame().files(|files| files.stat(&path))?.into())
    }

    fn hidden(&mut self, paths: Vec<String>) -> Result<Vec<bool>, Fault> {
        Ok(self.frame().files(|files| paths.iter().map(|path| files.hides(path)).collect()))
    }

    fn open(&mut self, path: String) -> Result<Resource<OpenFile>, Fault> {
        let _counted = self.frame().session().host().0.slots.open_file()?;
        let file = self.frame().files(|files| files.open(&path))?;
        Ok(self.handles.push(OpenFile { file, _counted })?)
    }

    fn read(&mut self, path: String) -> Result<api::Contents, Fault> {
        Ok(self.frame().files(|files| files.read(&path, None))?.into())
    }

    fn read_many(
        &mut self,
        paths: Vec<String>,
        max_size: u64,
    ) -> wasmtime::Result<Vec<Result<api::Contents, wit::Error>>> {
        if paths.len() > MOST_IN_BATCH {
            return Err(Error::limit(format!("it asked for more than {MOST_IN_BATCH} files at once")).into());
        }
        let mut room = self.frame().limits().file_size.0;
        let each = |path: String| match self.frame().files(|files| files.read(&path, Some(Size(max_size.min(room))))) {
            Ok(contents) => {
                room = room.saturating_sub(contents.bytes.len() as u64);
                Ok(Ok(contents.into()))
            }
            Err(error) => wit::Host::convert_error(self, error.into()).map(Err),
        };
        paths.into_iter().map(each).collect()
    }

    fn list(&mut self, path: String) -> Result<Vec<api::Metadata>, Fault> {
        Ok(self.frame().files(|files| files.list(&path))?.into_iter().map(Into::into).collect())
    }

    fn walk(
        &mut self,
        selection: Resource<HeldSelection>,
        options: Resource<HeldWalkOptions>,
    ) -> Result<api::Listing, Fault> {
        let (selection, options) = (self.handles.get(&selection)?, self.handles.get(&options)?);
        Ok(self.frame().files(|files| files.walk(&selection.value, &options.value))?.into())
    }

    fn search(
        &mut self,
        selection: Resource<HeldSelection>,
        options: Resource<HeldSearchOptions>,
    ) -> Result<api::Matches, Fault> {
        let (selection, options) = (self.handles.get(&selection)?, self.handles.get(&options)?);
        Ok(self.frame().files(|files| files.search(&selection.value, &options.value))?.into())
    }

    async fn commit(&mut self, handle: Resource<HeldChangeset>) -> Result<api::Committed, Fault> {
        let changes = self.release(handle).map_err(Fault::Trap)??;
        let frame = self.frame().clone();
        Ok(commit_asking(&frame, |files, consent| files.commit(&changes, frame.author(), consent)).await?.into())
    }

    async fn undo(&mut self, id: Option<String>) -> Result<api::Undone, Fault> {
        let id = id.as_deref().map(str::parse).transpose()?;
        let frame = self.frame().clone();
        let commit = commit_asking(&frame, |files, consent| files.undo(id, frame.author(), consent)).await?;
        Ok(api::Undone {
            reverted: commit.reverted.map(|id| id.to_string()).unwrap_or_default(),
            commit: commit.into(),
        })
    }

    fn mark_read(&mut self, path: String, version: String) -> Result<(), Fault> {
        let (frame, version) = (self.frame(), version.parse()?);
        let Some(record) = frame.author().reads else { return Ok(()) };
        Ok(frame.files(|files| files.mark_read(record, &path, version))?)
    }

    fn read_state(&mut self, path: String) -> Result<api::Freshness, Fault> {
        let frame = self.frame();
        let Some(record) = frame.author().reads else { return Ok(api::Freshness::Untracked) };
        Ok(match frame.files(|files| files.read_state(record, &path))? {
            files::Freshness::Unread => api::Freshness::Unread,
            files::Freshness::Stale => api::Freshness::Stale,
            files::Freshness::Current => api::Freshness::Current,
        })
    }

    fn changes(&mut self, since: Option<String>) -> Result<api::Delta, Fault> {
        let Delta { changes, mark } = self.frame().session().0.watches.since(self.frame(), since.as_deref())?;
        Ok(api::Delta {
            complete: changes.is_some(),
            changes: changes.into_iter().flatten().map(Into::into).collect(),
            mark,
        })
    }
}

impl api::HostFile for Context {
    fn metadata(&mut self, handle: Resource<OpenFile>) -> wasmtime::Result<api::Metadata> {
        Ok(self.handles.get(&handle)?.file.metadata().clone().into())
    }

    fn read(&mut self, handle: Resource<OpenFile>, offset: u64, count: u32) -> Result<Vec<u8>, Fault> {
        let most = self.frame().limits().file_size;
        let bytes = self.handles.get(&handle)?.file.read(offset, length(count).min(most.bytes().saturating_add(1)))?;
        if bytes.len() > most.bytes() {
            return Err(Error::limit(format!(
                "One read may be {most} at most (`file_size` under [limits]). Read less."
            ))
            .into());
        }
        Ok(bytes)
    }

    fn version(&mut self, handle: Resource<OpenFile>) -> Result<String, Fault> {
        let file = &self.handles.get(&handle)?.file;
        Ok(self.frame().files(|files| files.version(file))?.to_string())
    }

    fn drop(&mut self, handle: Resource<OpenFile>) -> wasmtime::Result<()> {
        Ok(self.handles.delete(handle).map(drop)?)
    }
}

impl From<files::Metadata> for api::Metadata {
    fn from(files::Metadata { path, kind, size, modified, executable }: files::Metadata) -> Self {
        let kind = match kind {
            files::Kind::File => api::Kind::File,
            files::Kind::Folder => api::Kind::Folder,
            files::Kind::Symlink => api::Kind::Symlink,
            files::Kind::Other => api::Kind::Other,
        };
        Self { path: path.into(), kind, size, modified, executable }
    }
}

impl From<files::Contents> for api::Contents {
    fn from(files::Contents { path, bytes, version }: files::Contents) -> Self {
        Self { path: path.into(), bytes, version: version.into() }
    }
}
