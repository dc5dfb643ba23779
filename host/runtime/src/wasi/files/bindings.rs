//! The functions of `wasi:filesystem`, as wasmtime's bindings have them.

use std::hash::{DefaultHasher, Hash, Hasher};

use toolcrib_policy::{Error, RelPath, Use};
use toolcrib_workspace::{Kind, Metadata};
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, ErrorCode, MetadataHashValue,
    NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::paths::spelled;
use super::streams::{PIECE, Reader, Writer};
use super::{Descriptor, Fault, Object, code_for};
use crate::guest::{Charge, Context};
use crate::wasi::Attempt::{self, Look, Use as Using};

type Handle = Resource<types::Descriptor>;
type ListingHandle = Resource<types::DirectoryEntryStream>;

struct Listing(std::vec::IntoIter<DirectoryEntry>, #[expect(dead_code, reason = "held")] Charge);

/// The bindings name wasmtime's own types. The table holds ours under the same numbers, and checks each type.
fn cast<From: 'static, To: 'static>(handle: &Resource<From>) -> Resource<To> {
    Resource::new_own(handle.rep())
}

impl Context {
    fn descriptor(&self, handle: &Handle) -> Result<Descriptor, Fault> {
        Ok(self.handles.get::<Descriptor>(&cast(handle))?.clone())
    }

    async fn path_at(&mut self, folder: &Handle, name: &str) -> Result<String, Fault> {
        self.path_in(self.descriptor(folder)?, name).await
    }

    /// Works on an open descriptor.
    fn on<T>(&self, handle: &Handle, work: impl FnOnce(Descriptor) -> Result<T, Fault>) -> FsResult<T> {
        self.tell(Using, self.descriptor(handle).and_then(work))
    }

    /// Works on a name in a folder.
    async fn at<T>(
        &mut self,
        (folder, name): (Handle, String),
        attempt: Attempt,
        work: impl FnOnce(&mut Self, &str) -> Result<T, Fault>,
    ) -> FsResult<T> {
        let outcome = self.path_at(&folder, &name).await.and_then(|path| work(self, &path));
        self.tell(attempt, outcome)
    }

    fn writer(&mut self, handle: &Handle, offset: Option<u64>) -> FsResult<Resource<DynOutputStream>> {
        let draft = self.on(handle, |open| open.to_write())?;
        Ok(self
            .handles
            .push(Box::new(Writer { draft, offset, untold: self.faces.untold.clone() }) as DynOutputStream)?)
    }
}

impl preopens::Host for Context {
    /// The root is `/`, and is at its real path too for a call that holds some of it.
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Handle, String)>> {
        let (frame, mut names) = (self.frame(), vec!["/".to_owned()]);
        if frame.authority.held().has(Use::Read) || frame.authority.held().has(Use::Write) {
            names.extend(frame.session().root().to_str().filter(|real| *real != "/").map(str::to_owned));
        }
        let flags = DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY;
        let root = Descriptor { object: Object::Folder(RelPath::root()), flags };
        names.into_iter().map(|name| Ok((cast(&self.handles.push(root.clone())?), name))).collect()
    }
}

impl types::Host for Context {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(&mut self, error: Resource<wasmtime::Error>) -> wasmtime::Result<Option<ErrorCode>> {
        Ok(self.handles.get(&error)?.downcast_ref::<Error>().map(code_for))
    }
}

impl types::HostDescriptor for Context {
    fn read_via_stream(&mut self, handle: Handle, offset: u64) -> FsResult<Resource<DynInputStream>> {
        let object = self.on(&handle, |open| open.to_read())?;
        Ok(self.handles.push(Box::new(Reader { object, offset }) as DynInputStream)?)
    }

    fn write_via_stream(&mut self, handle: Handle, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.writer(&handle, Some(offset))
    }

    fn append_via_stream(&mut self, handle: Handle) -> FsResult<Resource<DynOutputStream>> {
        self.writer(&handle, None)
    }

    async fn read(&mut self, handle: Handle, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        let length = length.min(PIECE as u64) as usize;
        let bytes = self.on(&handle, |open| open.to_read()?.read(offset, length))?;
        let ended = bytes.len() < length;
        Ok((bytes, ended))
    }

    async fn write(&mut self, handle: Handle, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.on(&handle, |open| Ok(open.to_write()?.write(Some(offset), &bytes)?)).map(|()| bytes.len() as u64)
    }

    async fn set_size(&mut self, handle: Handle, size: u64) -> FsResult<()> {
        self.on(&handle, |open| Ok(open.to_write()?.resize(size)?))
    }

    async fn sync(&mut self, handle: Handle) -> FsResult<()> {
        let Object::Draft(draft) = self.on(&handle, Ok)?.object else { return Ok(()) };
        let frame = self.frame().clone();
        let saved = self.faces.files.save(&frame, &draft).await;
        self.tell(Using, saved.map_err(Fault::from))
    }

    async fn sync_data(&mut self, handle: Handle) -> FsResult<()> {
        self.sync(handle).await
    }

    async fn advise(&mut self, _: Handle, _: u64, _: u64, _: Advice) -> FsResult<()> {
        Ok(())
    }

    async fn get_flags(&mut self, handle: Handle) -> FsResult<DescriptorFlags> {
        Ok(self.on(&handle, Ok)?.flags)
    }

    async fn get_type(&mut self, handle: Handle) -> FsResult<DescriptorType> {
        Ok(self.stat(handle).await?.type_)
    }

    async fn stat(&mut self, handle: Handle) -> FsResult<DescriptorStat> {
        Ok(stat(&self.on(&handle, Ok)?.object.metadata()))
    }

    async fn stat_at(&mut self, folder: Handle, flags: PathFlags, name: String) -> FsResult<DescriptorStat> {
        Ok(stat(&self.at((folder, name), Look, |this, path| this.stat_path(path, follows(flags))).await?))
    }

    async fn metadata_hash(&mut self, handle: Handle) -> FsResult<MetadataHashValue> {
        Ok(identity(&self.on(&handle, Ok)?.object.metadata()))
    }

    async fn metadata_hash_at(
        &mut self,
        folder: Handle,
        flags: PathFlags,
        name: String,
    ) -> FsResult<MetadataHashValue> {
        Ok(identity(&self.at((folder, name), Look, |this, path| this.stat_path(path, follows(flags))).await?))
    }

    async fn is_same_object(&mut self, a: Handle, b: Handle) -> wasmtime::Result<bool> {
        let path = |handle| self.handles.get::<Descriptor>(&cast(handle)).map(|open| open.object.metadata().path);
        Ok(path(&a)? == path(&b)?)
    }

    async fn set_times(&mut self, handle: Handle, _: NewTimestamp, _: NewTimestamp) -> FsResult<()> {
        self.on(&handle, |open| self.touch(&spelled(&open.object.metadata().path), false))
    }

    async fn set_times_at(
        &mut self,
        folder: Handle,
        flags: PathFlags,
        name: String,
        _: NewTimestamp,
        _: NewTimestamp,
    ) -> FsResult<()> {
        self.at((folder, name), Using, |this, path| this.touch(path, follows(flags))).await
    }

    async fn open_at(
        &mut self,
        folder: Handle,
        path_flags: PathFlags,
        name: String,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Handle> {
        let opened =
            self.at((folder, name), Using, |this, path| this.open_path(path, follows(path_flags), how, flags)).await?;
        Ok(cast(&self.handles.push(opened)?))
    }

    async fn read_directory(&mut self, handle: Handle) -> FsResult<ListingHandle> {
        let listing = self.on(&handle, |open| {
            let Object::Folder(folder) = open.object else { return Err(ErrorCode::NotDirectory.into()) };
            let entry = |found: Metadata| DirectoryEntry { type_: kind(&found), name: found.path.name().to_owned() };
            let entries: Vec<_> = self.list_folder(&folder)?.into_iter().map(entry).collect();
            let charge =
                self.buffers.charge(entries.iter().map(|entry| size_of_val(entry) + entry.name.len()).sum())?;
            Ok(Listing(entries.into_iter(), charge))
        })?;
        Ok(cast(&self.handles.push(listing)?))
    }

    async fn readlink_at(&mut self, folder: Handle, name: String) -> FsResult<String> {
        self.at((folder, name), Look, |this, path| this.read_link(path)).await
    }

    async fn create_directory_at(&mut self, folder: Handle, name: String) -> FsResult<()> {
        self.at((folder, name), Using, |this, path| this.create_folder(path)).await
    }

    async fn remove_directory_at(&mut self, folder: Handle, name: String) -> FsResult<()> {
        self.at((folder, name), Using, |this, path| this.remove_folder(path)).await
    }

    async fn unlink_file_at(&mut self, folder: Handle, name: String) -> FsResult<()> {
        let removed = async {
            let path = self.path_at(&folder, &name).await?;
            self.remove_file(&path).await
        };
        let removed = removed.await;
        self.tell(Using, removed)
    }

    async fn rename_at(&mut self, folder: Handle, name: String, to_folder: Handle, to_name: String) -> FsResult<()> {
        let renamed = async {
            let (source, target) = (self.path_at(&folder, &name).await?, self.path_at(&to_folder, &to_name).await?);
            self.rename(&source, &target).await
        };
        let renamed = renamed.await;
        self.tell(Using, renamed)
    }

    async fn link_at(&mut self, _: Handle, _: PathFlags, _: String, _: Handle, _: String) -> FsResult<()> {
        self.tell(Using, Err(self.refuse_link()))
    }

    async fn symlink_at(&mut self, _: Handle, _: String, _: String) -> FsResult<()> {
        self.tell(Using, Err(self.refuse_link()))
    }

    fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        self.handles.delete::<Descriptor>(cast(&handle))?;
        let frame = self.frame().clone();
        self.faces.files.save_closed_unasked(&frame);
        Ok(())
    }
}

impl types::HostDirectoryEntryStream for Context {
    async fn read_directory_entry(&mut self, handle: ListingHandle) -> FsResult<Option<DirectoryEntry>> {
        Ok(self.handles.get_mut::<Listing>(&cast(&handle))?.0.next())
    }

    fn drop(&mut self, handle: ListingHandle) -> wasmtime::Result<()> {
        Ok(self.handles.delete::<Listing>(cast(&handle)).map(drop)?)
    }
}

fn follows(flags: PathFlags) -> bool {
    flags.contains(PathFlags::SYMLINK_FOLLOW)
}

fn kind(found: &Metadata) -> DescriptorType {
    match found.kind {
        Kind::File => DescriptorType::RegularFile,
        Kind::Folder => DescriptorType::Directory,
        Kind::Symlink => DescriptorType::SymbolicLink,
        Kind::Other => DescriptorType::Unknown,
    }
}

fn stat(found: &Metadata) -> DescriptorStat {
    const BILLION: u64 = 1_000_000_000;
    let time = Some(Datetime { seconds: found.modified / BILLION, nanoseconds: (found.modified % BILLION) as u32 });
    DescriptorStat {
        type_: kind(found),
        link_count: 1,
        size: found.size,
        data_access_timestamp: time,
        data_modification_timestamp: time,
        status_change_timestamp: time,
    }
}

/// What a C library makes an inode number of.
fn identity(found: &Metadata) -> MetadataHashValue {
    let mut hasher = DefaultHasher::new();
    found.path.hash(&mut hasher);
    MetadataHashValue { lower: hasher.finish(), upper: 0 }
}
