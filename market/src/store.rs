//! The user's markets and installed packs, on disk.
//!
//! `state.json` says everything, and the files beside it are named by their digests. A change takes a
//! lock, writes its files, and then replaces `state.json` in one rename. So whatever stops it leaves the
//! state before or the state after, and readers need no lock and never write.

mod state;

use std::collections::HashSet;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

pub use state::{Choice, Installed, Market, Source, State, Stored, Token};
use toolcrib_packfile::{read_bounded, save_with};
use toolcrib_policy::{Error, Manifest, PackName};

use crate::{Digest, Index, distrust, shown};

pub(crate) const PACK: &str = "wasm";
pub(crate) const MANIFEST: &str = "toml";
pub(crate) const INDEX: &str = "json";
pub(crate) const TOKEN: &str = "token";

/// A store's folder, which need not exist.
#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
    is_private: bool,
}

/// Tells whether the state has changed since it was read.
#[derive(Debug, Default)]
pub struct Stamp {
    seen: Option<Identity>,
    /// Held open, so that no later file can have its number.
    _file: Option<File>,
}

type Identity = (u64, u64, i64, i64);

impl Store {
    /// The store in this folder, which other users may read, as an image's must be. Nothing is read or made yet.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), is_private: false }
    }

    /// The store in a data folder, which is made for its user alone.
    pub fn in_data(data: &Path) -> Self {
        Self { folder: data.join("packs"), is_private: true }
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// What is installed now.
    pub fn read(&self) -> Result<State, Error> {
        self.read_stamped().0
    }

    /// The same, with a way to notice a change, also after an error.
    pub fn read_stamped(&self) -> (Result<State, Error>, Stamp) {
        let path = self.state_file();
        let unreadable = |error| Error::failed(format!("Cannot read {}: {error}.", shown(&path)));
        let (mut file, found) = match File::open(&path).and_then(|file| file.metadata().map(|found| (file, found))) {
            Ok(opened) => opened,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return (Ok(State::default()), Stamp::default()),
            Err(error) => return (Err(unreadable(error)), Stamp { seen: self.identity(), _file: None }),
        };
        let mut bytes = Vec::new();
        let state = if is_ones_own(&found) {
            file.read_to_end(&mut bytes).map_err(unreadable).and_then(|_| State::parse(&bytes, &path))
        } else {
            let cause = format!("another user could have written {}, which holds your grants", shown(&path));
            Err(distrust(cause, "It must belong to you or to root, and only its owner may write it."))
        };
        (state, Stamp { seen: Some(identity(&found)), _file: Some(file) })
    }

    /// Whether the state is still the one that was read. It costs one system call.
    pub fn is_current(&self, stamp: &Stamp) -> bool {
        self.identity() == stamp.seen
    }

    /// An installed pack's file, if it is still what was installed.
    pub fn pack(&self, name: &PackName, stored: &Stored) -> Result<Vec<u8>, Error> {
        self.file(&stored.digest, PACK, stored.size).ok_or_else(|| {
            distrust(
                format!("the file of {name} {} was changed or removed after it was installed", stored.version),
                format!("The user can mend it with `toolcrib update {name}`, or by installing its file again."),
            )
        })
    }

    /// An installed pack's manifest, from a copy that spares reading the pack.
    pub fn manifest(&self, name: &PackName, stored: &Stored) -> Result<Manifest, Error> {
        match self.file(&stored.manifest, MANIFEST, stored.size).and_then(|text| Manifest::parse(&text).ok()) {
            Some(manifest) => Ok(manifest),
            None => Ok(crate::Parcel::open(self.pack(name, stored)?)?.manifest),
        }
    }

    /// The last index that was accepted from a market, unless its file is damaged.
    pub fn index(&self, market: &Market) -> Option<Index> {
        Index::known(market.index, self.file(&market.index, INDEX, u64::MAX)?).ok()
    }

    /// A market's token, if it has one.
    pub fn token(&self, token: Option<&Token>) -> Result<Option<String>, Error> {
        let value = token.map(|token| match token {
            Token::Variable(name) => {
                std::env::var(name).ok().filter(|value| !value.trim().is_empty()).ok_or_else(|| {
                    Error::failed(format!(
                        "The variable {} should hold its token, and is not set.",
                        toolcrib_policy::quote(name)
                    ))
                })
            }
            Token::Stored(id) => fs::read_to_string(self.path(id, TOKEN)).map_err(|error| {
                Error::failed(format!("Its token cannot be read: {error}. Add the market again with `--token`."))
            }),
        });
        Ok(value.transpose()?.map(|value| value.trim().to_owned()))
    }

    /// Makes one change, whole or not at all.
    pub(crate) fn change<T>(&self, work: impl FnOnce(&mut State) -> Result<T, Error>) -> Result<T, Error> {
        let lock =
            self.make().and_then(|()| OpenOptions::new().create(true).append(true).open(self.folder.join("lock")));
        let _lock = lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(|error| self.unwritable(&error))?;
        let before = self.read()?;
        // What a killed change left may be all that fills the disk.
        self.sweep(&before);
        let mut state = before.clone();
        let done = work(&mut state).and_then(|value| {
            if state != before {
                let write = |file: &mut File| file.write_all(&serde_json::to_vec(&state)?);
                save_with(&self.state_file(), 0o644, write).map_err(|error| self.unwritable(&error))?;
            }
            Ok(value)
        });
        self.sweep(if done.is_ok() { &state } else { &before });
        done
    }

    /// Adds a file, in a change.
    pub(crate) fn put(&self, digest: &Digest, kind: &str, mut content: impl Read) -> Result<(), Error> {
        let mode = if kind == TOKEN { 0o600 } else { 0o644 };
        let saved = save_with(&self.path(digest, kind), mode, |file| io::copy(&mut content, file).map(drop));
        saved.map_err(|error| self.unwritable(&error))
    }

    /// Keeps a download out of memory until it is agreed to, in a file that has no name and so cannot be left behind.
    pub(crate) fn spool(&self, bytes: &[u8]) -> Result<File, Error> {
        let spooled = self.make().and_then(|()| tempfile::tempfile_in(&self.folder));
        let written = spooled.and_then(|mut file| file.write_all(bytes).and_then(|()| file.rewind()).map(|()| file));
        written.map_err(|error| self.unwritable(&error))
    }

    /// A file, if it is there and has this digest.
    pub(crate) fn file(&self, digest: &Digest, kind: &str, most: u64) -> Option<Vec<u8>> {
        read_bounded(&self.path(digest, kind), most).ok()?.filter(|bytes| Digest::of(bytes) == *digest)
    }

    pub(crate) fn path(&self, digest: &Digest, kind: &str) -> PathBuf {
        self.folder.join(format!("files/{}.{kind}", digest.hex()))
    }

    fn state_file(&self) -> PathBuf {
        self.folder.join("state.json")
    }

    fn identity(&self) -> Option<Identity> {
        self.state_file().metadata().ok().as_ref().map(identity)
    }

    fn make(&self) -> io::Result<()> {
        let above = self.folder.parent().filter(|_| self.is_private);
        above.iter().try_for_each(|above| fs::DirBuilder::new().recursive(true).mode(0o700).create(above))?;
        fs::DirBuilder::new().recursive(true).mode(0o755).create(self.folder.join("files"))
    }

    /// Deletes the files of the store's own making that `state` does not name.
    fn sweep(&self, state: &State) {
        let kept: HashSet<_> = state.files().map(|(digest, kind)| self.path(digest, kind)).collect();
        let entries =
            [self.folder.join("files"), self.folder.clone()].into_iter().flat_map(|folder| folder.read_dir()).flatten();
        for entry in entries.flatten().filter(|entry| !kept.contains(&entry.path())) {
            let name = entry.file_name().into_string().unwrap_or_default();
            let is_own = name.split_once('.').is_some_and(|(stem, rest)| match stem {
                "" => rest.starts_with("tmp") && rest.len() == "tmpXXXXXX".len(),
                _ => {
                    [PACK, MANIFEST, INDEX, TOKEN].contains(&rest) && format!("sha256:{stem}").parse::<Digest>().is_ok()
                }
            });
            if is_own {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    pub(crate) fn unwritable(&self, error: &io::Error) -> Error {
        let remedy = match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "Free some space, and try again.",
            _ => "Make it writable, or set TOOLCRIB_STORE to another folder.",
        };
        Error::failed(format!(
            "Cannot write to the store {}: {error}. Nothing was changed. {remedy}",
            shown(&self.folder)
        ))
    }
}

fn identity(found: &Metadata) -> Identity {
    (found.ino(), found.len(), found.ctime(), found.ctime_nsec())
}

fn is_ones_own(found: &Metadata) -> bool {
    [0, rustix::process::geteuid().as_raw()].contains(&found.uid()) && found.mode() & 0o022 == 0
}
