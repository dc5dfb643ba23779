//! Words the operating system's errors.

use std::io;

use rustix::io::Errno;
use toolcrib_policy::{Error, ErrorKind, RelPath};

/// A failure to `action` (such as "read") a path of the workspace.
pub(crate) fn file_error(action: &str, path: &RelPath, error: &io::Error) -> Error {
    let path = path.quoted();
    match Errno::from_io_error(error) {
        _ if error.kind() == io::ErrorKind::NotFound => Error::not_found(format!("{path} does not exist.")),
        Some(Errno::NOTDIR) => Error::invalid(format!("Cannot {action} {path}: a part of that path is not a folder.")),
        Some(Errno::LOOP) => {
            Error::conflict(format!("{path} was replaced by a symlink while it was opened. Try again."))
        }
        Some(Errno::NAMETOOLONG) => Error::invalid(format!("Cannot {action} {path}: the name is too long.")),
        Some(Errno::MFILE | Errno::NFILE | Errno::INTR | Errno::AGAIN) => {
            Error::new(ErrorKind::Transient, format!("Cannot {action} {path} just now: {error}. Try again."))
        }
        _ => Error::failed(format!("Cannot {action} {path}: {error}.")),
    }
}

/// A failure in Toolcrib's own data folder. Its path stays out of the message, which a pack reads.
pub(crate) fn private_error(action: &str, error: &io::Error) -> Error {
    Error::failed(format!("Cannot {action} in Toolcrib's data folder: {error}. `toolcrib doctor` checks that folder."))
}
