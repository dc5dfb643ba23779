//! `wasi:filesystem`, over the workspace.
//!
//! A folder's descriptor is only a path, which is resolved and checked again at each use. A file
//! that is open for writing is a copy in memory, which becomes one commit when it is closed.

mod bindings;
mod paths;
mod streams;
mod unsaved;

use std::sync::Arc;

use toolcrib_policy::{Error, ErrorKind, RelPath, Rule};
use toolcrib_workspace::{File, Kind, Metadata};
use wasmtime_wasi::p2::FsError;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorFlags, ErrorCode};

use super::Attempt;
use crate::guest::Context;
use crate::slots::Counted;
use unsaved::Draft;
pub(super) use unsaved::Unsaved;

/// What a guest's descriptor stands for.
#[derive(Clone)]
struct Descriptor {
    object: Object,
    flags: DescriptorFlags,
}

#[derive(Clone)]
enum Object {
    Folder(RelPath),
    Saved(Arc<(File, Counted)>),
    Draft(Draft),
}

/// How an operation fails.
enum Fault {
    /// In a way that the code says all about.
    Code(ErrorCode),
    /// In a way that the host has words for.
    Error(Error),
    Trap(wasmtime::Error),
}

impl Object {
    fn metadata(&self) -> Metadata {
        match self {
            Self::Folder(path) => {
                Metadata { path: path.clone(), kind: Kind::Folder, size: 0, modified: 0, executable: false }
            }
            Self::Saved(open) => open.0.metadata().clone(),
            Self::Draft(draft) => draft.metadata(),
        }
    }

    fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>, Fault> {
        match self {
            Self::Folder(_) => Err(ErrorCode::IsDirectory.into()),
            Self::Saved(open) => Ok(open.0.read(offset, length)?),
            Self::Draft(draft) => Ok(draft.read(offset, length)),
        }
    }
}

impl Descriptor {
    fn to_read(&self) -> Result<Object, Fault> {
        match &self.object {
            Object::Folder(_) => Err(ErrorCode::IsDirectory.into()),
            _ if !self.flags.contains(DescriptorFlags::READ) => Err(ErrorCode::BadDescriptor.into()),
            object => Ok(object.clone()),
        }
    }

    fn to_write(&self) -> Result<Draft, Fault> {
        match &self.object {
            Object::Draft(draft) if self.flags.contains(DescriptorFlags::WRITE) => Ok(draft.clone()),
            _ => Err(ErrorCode::BadDescriptor.into()),
        }
    }
}

impl Context {
    /// Every failure passes here on its way to the guest, so no refusal can miss the audit log.
    fn tell<T>(&self, attempt: Attempt, outcome: Result<T, Fault>) -> Result<T, FsError> {
        outcome.map_err(|fault| match fault {
            Fault::Code(code) => code.into(),
            Fault::Trap(trap) => FsError::trap(trap),
            Fault::Error(error) => {
                self.frame().note_refusal(&error);
                if error.kind != ErrorKind::NotFound {
                    self.faces.untold.keep(&error, attempt);
                }
                code_for(&error).into()
            }
        })
    }
}

fn code_for(error: &Error) -> ErrorCode {
    match error.kind {
        ErrorKind::Denied if error.rule == Some(Rule::Import) => ErrorCode::NotPermitted,
        ErrorKind::Denied => ErrorCode::Access,
        ErrorKind::NotFound => ErrorCode::NoEntry,
        // The usual reason why a path is no path.
        ErrorKind::InvalidArguments => ErrorCode::NotDirectory,
        ErrorKind::Limit => ErrorCode::FileTooLarge,
        ErrorKind::Conflict | ErrorKind::Transient => ErrorCode::Busy,
        ErrorKind::Timeout | ErrorKind::Failed => ErrorCode::Io,
    }
}

impl From<ErrorCode> for Fault {
    fn from(code: ErrorCode) -> Self {
        Self::Code(code)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<wasmtime::component::ResourceTableError> for Fault {
    fn from(error: wasmtime::component::ResourceTableError) -> Self {
        Self::Trap(error.into())
    }
}
