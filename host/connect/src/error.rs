//! What can go wrong, worded with its fix.

use std::{io, path::PathBuf};

use crate::Client;

/// Why a client could not be set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The name is no client's.
    #[error("unknown client {name:?}; {}the clients are {}", suggestion(*.nearest), Client::ALL.map(Client::name).join(", "))]
    UnknownClient {
        /// The name as it was given.
        name: String,
        /// The client that was probably meant.
        nearest: Option<Client>,
    },

    /// A path in the [`Setup`](crate::Setup) cannot go into a config file.
    #[error("{} cannot go into a client's config; use an absolute path that is valid Unicode", path.display())]
    UnusablePath {
        /// The command or the root.
        path: PathBuf,
    },

    /// The client would substitute part of a value, and so start something else than was meant.
    #[error("{} would read the `$` in {value:?} as a variable, and has no way to escape it; use a path or value without it", client.profile().title)]
    Expanded {
        /// The client that expands variables.
        client: Client,
        /// The path, mode or environment value.
        value: String,
    },

    /// A config file is not valid text, JSON or TOML.
    #[error("{}:{line}: {cause}; fix the file or move it away, then run this again", file.display())]
    Syntax {
        /// The config file.
        file: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },

    /// A key holds something that cannot be merged with.
    #[error("{}:{line}: {key} must be {expected}; correct or remove it, then run this again", file.display())]
    WrongType {
        /// The config file.
        file: PathBuf,
        /// The line, from 1.
        line: usize,
        /// The key, in words.
        key: String,
        /// What it has to hold.
        expected: &'static str,
    },

    /// The `toolcrib` entry connects to a URL, and an entry cannot also start a command.
    #[error("{}:{line}: the `toolcrib` entry connects to a URL; rename or remove it, then run this again", file.display())]
    RemoteEntry {
        /// The config file.
        file: PathBuf,
        /// The line, from 1.
        line: usize,
    },

    /// A symbolic link leads out of the workspace. A cloned repository could have planted it.
    #[error("{} leads outside the workspace, to {target:?}; remove the link, or run without --write and add the snippet by hand", file.display())]
    OutsideRoot {
        /// The config file.
        file: PathBuf,
        /// Where it leads.
        target: PathBuf,
    },

    /// Something is at the config file's path that must not be replaced.
    #[error("{} is {what}; put a writable file of its own there, or run without --write and add the snippet by hand", file.display())]
    Unwritable {
        /// The config file.
        file: PathBuf,
        /// What it is instead.
        what: &'static str,
    },

    /// The operating system refused.
    #[error("cannot {action} {}: {cause}; check the path and its permissions", path.display())]
    Io {
        /// What was tried.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn io(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.into(), cause }
    }
}

fn suggestion(nearest: Option<Client>) -> String {
    nearest.map_or_else(String::new, |client| format!("did you mean `{client}`? Otherwise, "))
}

/// A place where a file stops making sense, from code that does not know the file's name.
#[derive(Debug)]
pub(crate) struct Malformed {
    pub line: usize,
    pub cause: String,
}

impl Malformed {
    pub fn in_file(self, file: impl Into<PathBuf>) -> Error {
        Error::Syntax { file: file.into(), line: self.line, cause: self.cause }
    }
}
