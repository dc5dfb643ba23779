//! A workspace's own config, and whether a person trusts it.

mod documents;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};
use toolcrib_policy::{Config, DocumentError, Error, Overlay, decode_document};
use toolcrib_workspace::{Version, Workspace, WorkspaceOptions};

pub use self::documents::WorkspaceDocument;
pub(crate) use self::documents::{check_pinned, document, own_document};
use crate::{Folders, records};

const FOLDER: &str = ".toolcrib";
pub(crate) const FILE: &str = "config.toml";
/// A person has to be able to read it all before trusting it.
pub(crate) const LARGEST: u64 = 64 << 10;

/// A workspace's `.toolcrib/config.toml`, as it was when it was read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WorkspaceConfig {
    /// The file.
    pub path: PathBuf,
    /// Its text.
    pub text: String,
    /// The SHA-256 of its bytes.
    pub digest: String,
    /// Whether a person trusts it.
    pub trust: Trust,
    /// The user's config with this one over it: all of it if it is trusted, or else what tightens.
    pub in_force: Config,
    /// The keys that count only once it is trusted, each in backticks.
    pub needs_trust: Vec<String>,
    pin: PathBuf,
}

/// Whether all of a workspace's config counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Trust {
    /// No person has trusted it.
    Untrusted,
    /// It has changed since a person trusted it.
    Changed,
    /// A person trusted these very bytes, in this workspace.
    Trusted,
}

#[derive(Serialize, Deserialize)]
struct Pin {
    digest: String,
}

impl WorkspaceConfig {
    /// Reads the config of the workspace at `root`, if it has one, and lays it over `user`.
    ///
    /// A file that cannot be read is an error, since going on without it would drop its rules.
    pub fn read(folders: &Folders, root: &Path, user: &Config) -> Result<Option<Self>, Error> {
        let path = root.join(FOLDER).join(FILE);
        let is_users_own =
            || path.canonicalize().is_ok_and(|real| folders.config_file().canonicalize().is_ok_and(|own| own == real));
        if !path.is_symlink() && is_users_own() {
            return Ok(None);
        }
        let Some(bytes) = read_plain(root, FILE)? else { return Ok(None) };
        Self::of(path, &bytes, user, Some(pin_file(folders, root)?)).map(Some)
    }

    /// The config of the workspace at `root` on another machine, which is never trusted.
    pub(crate) fn remote(root: &Path, bytes: &[u8], user: &Config) -> Result<Self, Error> {
        Self::of(root.join(FOLDER).join(FILE), bytes, user, None)
    }

    fn of(path: PathBuf, bytes: &[u8], user: &Config, pin: Option<PathBuf>) -> Result<Self, Error> {
        let wrong = |error: DocumentError| Error::invalid(format!("{}: {error}", path.display()));
        let (overlay, digest) = (Overlay::parse(bytes, user).map_err(wrong)?, Version::of(bytes).to_string());
        let trust = pin.as_ref().map_or(Trust::Untrusted, |pin| Trust::of(pin, &digest));
        let (tightened, needs_trust) = overlay.untrusted(user).map_err(wrong)?;
        let in_force = if trust == Trust::Trusted { overlay.trusted(user).map_err(wrong)? } else { tightened };
        let text = decode_document(bytes).map_err(wrong)?.into_owned();
        Ok(Self { path, text, digest, trust, in_force, needs_trust, pin: pin.unwrap_or_default() })
    }

    /// Trusts the bytes that were read, whatever the file holds by now. This is the person's to call.
    pub fn pin(&self) -> Result<(), Error> {
        records::write(&self.pin, &Pin { digest: self.digest.clone() })
    }

    /// Takes the trust back, and returns whether there was any.
    pub fn unpin(folders: &Folders, root: &Path) -> Result<bool, Error> {
        records::remove(&pin_file(folders, root)?)
    }

    /// Whether it has hooks, which run outside the sandbox once it is trusted.
    pub fn has_hooks(&self) -> bool {
        let written: toml::Table = toml::from_str(&self.text).unwrap_or_default();
        written.get("hooks").and_then(toml::Value::as_array).is_some_and(|hooks| !hooks.is_empty())
    }

    /// Says what was ignored and why, if anything was.
    pub fn warning(&self) -> Option<String> {
        let why = self.trust.doubt()?;
        (!self.needs_trust.is_empty()).then(|| {
            format!(
                "{FOLDER}/{FILE} {why}, so it may only tighten. Ignored: {}. `toolcrib trust` makes all of it count.",
                self.needs_trust.join(", ")
            )
        })
    }
}

impl Trust {
    fn of(pin: &Path, digest: &str) -> Self {
        match records::read::<Pin>(pin) {
            Some(pinned) if pinned.digest == digest => Self::Trusted,
            Some(_) => Self::Changed,
            None => Self::Untrusted,
        }
    }

    fn doubt(self) -> Option<&'static str> {
        match self {
            Self::Untrusted => Some("is not trusted"),
            Self::Changed => Some("has changed since it was trusted"),
            Self::Trusted => None,
        }
    }
}

fn pin_file(folders: &Folders, root: &Path) -> Result<PathBuf, Error> {
    Ok(state_folder(folders, root)?.join("trust.json"))
}

fn state_folder(folders: &Folders, root: &Path) -> Result<PathBuf, Error> {
    Ok(Workspace::open_ambient(root, &WorkspaceOptions::new(&folders.data))?.state_folder().to_owned())
}

/// A file of the workspace's own folder, if it is there.
pub(crate) fn read_plain(root: &Path, name: &str) -> Result<Option<Vec<u8>>, Error> {
    let path = root.join(FOLDER).join(name);
    let absent = |error: io::Error| matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory);
    if path.symlink_metadata().is_err_and(absent) {
        return Ok(None);
    }
    read_regular(root, name).map(Some).map_err(|error| {
        Error::invalid(format!(
            "{}: {error}. It must be a regular file of up to {} KiB, with no symlink on the way: replace or remove it.",
            path.display(),
            LARGEST >> 10
        ))
    })
}

/// Follows no symlink, which could put a secret into an error message, and waits for no FIFO.
fn read_regular(root: &Path, name: &str) -> io::Result<Vec<u8>> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let folder = rustix::fs::open(root.join(FOLDER), flags | OFlags::DIRECTORY, Mode::empty())?;
    let file = File::from(rustix::fs::openat(folder, name, flags, Mode::empty())?);
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    if file.take(LARGEST + 1).read_to_end(&mut bytes)? as u64 > LARGEST {
        return Err(io::Error::other("it is too large"));
    }
    Ok(bytes)
}
