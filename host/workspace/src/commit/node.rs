//! The state of one path, before or after a commit.

use std::io;
use std::sync::Arc;

use cap_std::fs::MetadataExt;
use serde::{Deserialize, Serialize};
use toolcrib_policy::{Error, RelPath};

use crate::failure::file_error;
use crate::{Kind, Version, Workspace};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Node {
    Absent,
    File(FileNode),
    Link(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FileNode {
    /// In the journal these follow the header.
    #[serde(skip)]
    pub(super) bytes: Arc<Vec<u8>>,
    pub(super) size: u64,
    pub(super) version: Version,
    pub(super) executable: bool,
    /// What to create it with, if it has been a file before.
    pub(super) rights: Option<Rights>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Rights {
    pub(super) mode: u32,
    pub(super) user: u32,
    pub(super) group: u32,
}

/// One path's part in a commit.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Step {
    pub(super) path: RelPath,
    pub(super) before: Node,
    pub(super) after: Node,
    /// The symlinks that the call reached it through.
    #[serde(skip)]
    pub(super) links: Vec<RelPath>,
    /// How it looked when `before` was read.
    #[serde(skip)]
    pub(super) stamp: Stamp,
}

/// Enough to notice a write by a program that does not take the lock, such as an editor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stamp(Option<(u64, u64, i64, i64)>);

impl Stamp {
    pub(super) fn of(found: Option<&cap_std::fs::Metadata>) -> Self {
        Self(found.map(|found| (found.ino(), found.len(), found.mtime(), found.mtime_nsec())))
    }
}

impl Node {
    pub(super) fn file(bytes: Arc<Vec<u8>>, executable: bool, rights: Option<Rights>) -> Self {
        Self::File(FileNode { size: bytes.len() as u64, version: Version::of(&bytes), bytes, executable, rights })
    }

    pub(super) fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    pub(super) fn as_file(&self) -> Option<&FileNode> {
        match self {
            Self::File(file) => Some(file),
            _ => None,
        }
    }

    pub(super) fn version(&self) -> Option<Version> {
        self.as_file().map(|file| file.version)
    }

    /// A file's content, or a link's target.
    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Self::Absent => &[],
            Self::File(file) => &file.bytes,
            Self::Link(target) => target.as_bytes(),
        }
    }

    pub(super) fn is_executable(&self) -> bool {
        self.as_file().is_some_and(|file| file.executable)
    }

    pub(super) fn same_content(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Absent, Self::Absent) => true,
            (Self::File(a), Self::File(b)) => a.version == b.version,
            (Self::Link(a), Self::Link(b)) => a == b,
            _ => false,
        }
    }

    pub(super) fn same(&self, other: &Self) -> bool {
        self.same_content(other) && self.is_executable() == other.is_executable()
    }
}

impl Workspace {
    /// A step that leaves `path` as it now is.
    pub(super) fn observe(&self, path: &RelPath) -> Result<Step, Error> {
        let failed = |error| file_error("write", path, &error);
        let found = present(self.describe(path)).map_err(failed)?;
        let node = match &found {
            None => Node::Absent,
            Some(found) if found.is_symlink() => {
                let target = self.holder(path).and_then(|(dir, name)| dir.read_link_contents(name)).map_err(failed)?;
                let not_text =
                    |_| Error::invalid(format!("{} is a symlink to a name that is not UTF-8.", path.quoted()));
                Node::Link(target.into_os_string().into_string().map_err(not_text)?)
            }
            Some(found) => {
                Kind::of(found.file_type()).require_file(path)?;
                let file = self.open_file(path.clone())?;
                let bytes = file.read_whole(self.limits.file_size)?;
                Node::file(
                    Arc::new(bytes),
                    file.metadata().executable,
                    Some(Rights { mode: found.mode() & 0o777, user: found.uid(), group: found.gid() }),
                )
            }
        };
        let stamp = Stamp::of(found.as_ref());
        Ok(Step { path: path.clone(), before: node.clone(), after: node, links: Vec::new(), stamp })
    }
}

/// Turns "not found" into none.
pub(super) fn present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
