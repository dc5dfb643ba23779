//! Describing, reading and listing.

use cap_std::fs::MetadataExt;
use rustix::buffer::spare_capacity;
use rustix::io::{Errno, pread};
use toolcrib_policy::{AdminArea, Error, RelPath, Size, quote};

use crate::commit::is_staged;
use crate::failure::file_error;
use crate::open::open_to_read;
use crate::outputs::OUTPUT_PREFIX;
use crate::{Version, View, Workspace};

/// A folder with more entries is paged by a walk.
const MOST_LISTED: usize = 200_000;

/// What a path names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A regular file.
    File,
    /// A folder.
    Folder,
    /// A symlink.
    Symlink,
    /// A FIFO, a socket or a device.
    Other,
}

/// What is known of a path without opening it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metadata {
    /// The resolved path, or `output:ID`.
    pub path: RelPath,
    /// What it is.
    pub kind: Kind,
    /// Its size in bytes.
    pub size: u64,
    /// When it last changed, in nanoseconds since the Unix epoch.
    pub modified: u64,
    /// Whether it is a file that its owner may run.
    pub executable: bool,
}

/// A whole file.
#[derive(Clone, Debug)]
pub struct Contents {
    /// The resolved path.
    pub path: RelPath,
    /// Its bytes.
    pub bytes: Vec<u8>,
    /// Their version.
    pub version: Version,
}

/// An open regular file.
#[derive(Debug)]
pub struct File {
    pub(crate) file: std::fs::File,
    metadata: Metadata,
}

impl Kind {
    pub(crate) fn of(kind: cap_std::fs::FileType) -> Self {
        match () {
            () if kind.is_file() => Self::File,
            () if kind.is_dir() => Self::Folder,
            () if kind.is_symlink() => Self::Symlink,
            () => Self::Other,
        }
    }

    /// Refuses anything but a regular file.
    pub(crate) fn require_file(self, path: &RelPath) -> Result<(), Error> {
        let path = path.quoted();
        match self {
            Self::File => Ok(()),
            Self::Folder => {
                Err(Error::invalid(format!("{path} is a folder, not a file. List it, or name a file in it.")))
            }
            Self::Symlink => {
                Err(Error::conflict(format!("{path} was replaced by a symlink while it was opened. Try again.")))
            }
            Self::Other => Err(Error::invalid(format!("{path} is a FIFO, a socket or a device, not a regular file."))),
        }
    }
}

impl Metadata {
    pub(crate) fn nanoseconds(seconds: i64, rest: u64) -> u64 {
        u64::try_from(seconds).unwrap_or(0).saturating_mul(1_000_000_000).saturating_add(rest)
    }

    pub(crate) fn new(path: RelPath, found: &cap_std::fs::Metadata) -> Self {
        let kind = Kind::of(found.file_type());
        Self {
            path,
            kind,
            size: found.len(),
            modified: Self::nanoseconds(found.mtime(), found.mtime_nsec().unsigned_abs()),
            executable: kind == Kind::File && found.mode() & 0o100 != 0,
        }
    }
}

impl File {
    pub(crate) fn new(path: RelPath, file: std::fs::File) -> Result<Self, Error> {
        let found = cap_std::fs::Metadata::from_file(&file).map_err(|error| file_error("read", &path, &error))?;
        let metadata = Metadata::new(path, &found);
        metadata.kind.require_file(&metadata.path)?;
        Ok(Self { file, metadata })
    }

    /// The file as it was when opened.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// Up to `length` bytes; fewer only at the end of the file.
    pub fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        // The size is only a guess at how much to allocate: the file may have grown.
        let expected = usize::try_from(self.metadata.size.saturating_sub(offset)).unwrap_or(usize::MAX);
        let mut bytes = Vec::with_capacity(length.min(expected.saturating_add(1)));
        while bytes.len() < length {
            let filled = bytes.len();
            if filled == bytes.capacity() {
                bytes.reserve_exact(filled.min(length - filled));
            }
            match pread(&self.file, spare_capacity(&mut bytes), offset.saturating_add(filled as u64)) {
                Ok(0) => break,
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(file_error("read", &self.metadata.path, &error.into())),
            }
        }
        bytes.truncate(length);
        Ok(bytes)
    }

    /// All of it, unless that is more than `limit`.
    pub(crate) fn read_whole(&self, limit: Size) -> Result<Vec<u8>, Error> {
        let bytes =
            (self.metadata.size <= limit.0).then(|| self.read(0, limit.bytes().saturating_add(1))).transpose()?;
        bytes.filter(|bytes| bytes.len() <= limit.bytes()).ok_or_else(|| too_large(&self.metadata.path, limit))
    }
}

pub(crate) fn too_large(path: &RelPath, limit: Size) -> Error {
    Error::limit(format!(
        "{} is larger than the {limit} that can be read whole or changed (`file_size` under [limits]).",
        path.quoted()
    ))
}

impl Workspace {
    /// Looks before it opens, since merely opening some devices has an effect.
    pub(crate) fn open_file(&self, path: RelPath) -> Result<File, Error> {
        let failed = |error| file_error("read", &path, &error);
        let (dir, name) = self.holder(&path).map_err(failed)?;
        Kind::of(dir.symlink_metadata(name).map_err(failed)?.file_type()).require_file(&path)?;
        let file = open_to_read(&dir, name).map_err(failed)?;
        File::new(path, file)
    }
}

impl View<'_> {
    /// Describes a path, following symlinks.
    pub fn stat(&self, path: &str) -> Result<Metadata, Error> {
        if let Some(output) = self.saved_output(path)? {
            return Ok(output.metadata);
        }
        let path = self.reachable(path)?;
        let found = self.workspace.describe(&path).map_err(|error| file_error("read", &path, &error))?;
        Ok(Metadata::new(path, &found))
    }

    /// Whether the rules hide a path of this name. No file is looked at.
    pub fn hides(&self, path: &str) -> bool {
        let name = path.parse().ok().or_else(|| self.workspace.name_of(path.as_ref()));
        name.is_some_and(|name| self.workspace.rules.check_visible(&name).is_err())
    }

    /// Opens a regular file.
    pub fn open(&self, path: &str) -> Result<File, Error> {
        match self.saved_output(path)? {
            Some(output) => Ok(output),
            None => self.workspace.open_file(self.readable(path)?),
        }
    }

    /// Reads a regular file of at most `limit`, or the host's limit if that is lower.
    pub fn read(&self, path: &str, limit: Option<Size>) -> Result<Contents, Error> {
        let file = self.open(path)?;
        let most = self.workspace.limits.file_size;
        if let Some(limit) = limit.filter(|limit| file.metadata.size > limit.0 && *limit < most) {
            return Err(Error::limit(format!("{} is larger than the {limit} asked for.", quote(path))));
        }
        let bytes = file.read_whole(most)?;
        Ok(Contents { path: file.metadata.path, version: Version::of(&bytes), bytes })
    }

    /// The version of an open file's whole content.
    pub fn version(&self, file: &File) -> Result<Version, Error> {
        const CHUNK: usize = 1 << 20;
        let (mut hasher, mut offset) = (blake3::Hasher::new(), 0);
        loop {
            self.check_not_cancelled()?;
            let chunk = file.read(offset, CHUNK)?;
            hasher.update(&chunk);
            if chunk.len() < CHUNK {
                return Ok(Version::finish(hasher));
            }
            offset += CHUNK as u64;
        }
    }

    /// A folder's visible entries, by name.
    pub fn list(&self, path: &str) -> Result<Vec<Metadata>, Error> {
        let folder = self.reachable(path)?;
        let failed = |error| file_error("list", &folder, &error);
        let mut listed = Vec::new();
        for entry in self.workspace.folder(&folder).and_then(|dir| dir.entries()).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let Some(path) = entry.file_name().to_str().and_then(|name| folder.child(name)) else { continue };
            // An entry that is gone by now is no error.
            if let Some(found) = entry.metadata().ok().filter(|found| self.shows(&path, found.is_dir())) {
                listed.push(Metadata::new(path, &found));
            }
            if listed.len() > MOST_LISTED {
                let folder = folder.quoted();
                return Err(Error::limit(format!("{folder} has over {MOST_LISTED} entries. Use a glob to pick some.")));
            }
        }
        listed.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(listed)
    }

    /// Whether the call may learn of an entry in a folder that it may look into.
    pub(crate) fn shows(&self, path: &RelPath, is_folder: bool) -> bool {
        let scope = &self.authority.held().read;
        let in_scope = match () {
            () if path.is_outside() => self.authority.check_read(path).is_ok() && !self.workspace.is_second_name(path),
            () if is_folder => scope.reaches(path),
            () => scope.contains(path),
        };
        in_scope && !is_staged(path.name()) && !self.workspace.rules.hides_entry(path)
    }

    /// Opens the saved output that `path` names, if it has that form.
    pub(crate) fn saved_output(&self, path: &str) -> Result<Option<File>, Error> {
        let Some(id) = path.strip_prefix(OUTPUT_PREFIX) else { return Ok(None) };
        self.authority.check_admin(AdminArea::Outputs)?;
        let file = self.workspace.outputs.open(id)?;
        File::new(path.parse()?, file).map(Some)
    }
}
