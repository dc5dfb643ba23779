//! The file that holds a user's servers. Hosts share it: it is replaced whole, under a lock.

#![expect(clippy::disallowed_methods, reason = "the host's own file, not the workspace's")]

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use toolcrib::{Error, Folders, PackName, Size, did_you_mean};
use toolcrib_packfile::{read_bounded, save_with};

use super::server::Server;

pub(super) type Servers = BTreeMap<PackName, Server>;

const FORMAT: u32 = 1;
const LARGEST: Size = Size::mib(64);

pub(super) struct Roster {
    folders: Folders,
    file: PathBuf,
}

/// Tells whether the file has changed since it was read.
pub(super) struct Stamp {
    seen: Option<(u64, i64, i64)>,
    /// Held open, so that no later file can have its number.
    _file: Option<File>,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    servers: T,
}

impl Roster {
    pub(super) fn new(folders: &Folders) -> Self {
        Self { file: folders.data.join("servers.json"), folders: folders.clone() }
    }

    pub(super) fn read(&self) -> Result<Servers, Error> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::failed(format!("{}: {cause}. Mend it, or remove it and add the servers again.", self.file.display()))
        };
        let bytes = match read_bounded(&self.file, LARGEST.0) {
            Ok(bytes) => bytes.ok_or_else(|| damaged(&format_args!("it is over {LARGEST}")))?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Servers::new()),
            Err(error) => return Err(damaged(&error)),
        };
        let Stored { format, servers: serde::de::IgnoredAny } =
            serde_json::from_slice(&bytes).map_err(|error| damaged(&error))?;
        if format != FORMAT {
            let file = self.file.display();
            return Err(Error::failed(format!("{file} has format {format}, which needs a newer Toolcrib.")));
        }
        // serde's own words would repeat a value, which may be a token.
        let misfit = |error: serde_json::Error| damaged(&format_args!("line {} does not fit its format", error.line()));
        Ok(serde_json::from_slice::<Stored<Servers>>(&bytes).map_err(misfit)?.servers)
    }

    /// The stamp is taken first, so a change in between shows as one.
    pub(super) fn read_stamped(&self) -> (Result<Servers, Error>, Stamp) {
        let file = File::open(&self.file).ok();
        let found = file.as_ref().map_or_else(|| self.file.metadata(), File::metadata);
        (self.read(), Stamp { seen: found.ok().map(identity), _file: file })
    }

    /// It costs one system call.
    pub(super) fn is_current(&self, stamp: &Stamp) -> bool {
        self.file.metadata().ok().map(identity) == stamp.seen
    }

    pub(super) fn get(&self, name: &PackName) -> Result<Server, Error> {
        let mut servers = self.read()?;
        servers.remove(name).ok_or_else(|| {
            let near = did_you_mean(name.as_str(), servers.keys().map(PackName::as_str));
            Error::not_found(format!(
                "There is no server `{name}`. `mcp.list_servers` names those that there are.{near}"
            ))
        })
    }

    /// Stores what `edit` makes of the servers, if it succeeds and changes any.
    pub(super) fn edit<T>(&self, edit: impl FnOnce(&mut Servers) -> Result<T, Error>) -> Result<T, Error> {
        let failed = |error: io::Error| Error::failed(format!("Cannot write {}: {error}.", self.file.display()));
        self.folders.check_data()?;
        let lock = File::create(self.file.with_extension("lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;
        let before = self.read()?;
        let mut servers = before.clone();
        let result = edit(&mut servers)?;
        if servers != before {
            let bytes = serde_json::to_vec_pretty(&Stored { format: FORMAT, servers }).map_err(io::Error::from);
            let bytes = bytes.map_err(failed)?;
            if bytes.len() > LARGEST.bytes() {
                return Err(Error::limit(format!("The servers and their tools may take {LARGEST}. Remove one.")));
            }
            save_with(&self.file, 0o600, |file| file.write_all(&bytes)).map_err(failed)?;
        }
        Ok(result)
    }
}

fn identity(found: Metadata) -> (u64, i64, i64) {
    (found.ino(), found.ctime(), found.ctime_nsec())
}
