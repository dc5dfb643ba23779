//! The HTTP service's bearer tokens.
//!
//! Each is a file in the data folder, named by the SHA-256 of its secret. So the secret is kept nowhere, no
//! comparison can leak it, and a server that looks for the file at each request is never out of date.

#![expect(clippy::disallowed_methods, reason = "the host's own files, not the workspace's")]

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use toolcrib::{Error, Folders, Tier, did_you_mean, quote};
use toolcrib_packfile::{read_bounded, save_with};

const FORMAT: u32 = 1;
const LARGEST: u64 = 64 << 10;
const LONGEST_NAME: usize = 64;
/// Lets a person, or a scanner, tell what a stray secret is for.
const PREFIX: &str = "toolcrib_";

/// The tokens in an operator's folders. A change counts at once in every server that uses them.
#[derive(Clone, Debug)]
pub struct Tokens(Folders);

/// What is known of a token. Its secret is not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Token {
    /// Its name, which no other token has.
    pub name: String,
    /// When it was made, in seconds since 1970.
    pub created: u64,
    /// What it is for.
    pub access: Access,
}

/// What a token is for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Access {
    /// A tenant's tools, in one workspace.
    Tools(ToolAccess),
    /// The metrics, which name every tenant.
    Metrics,
}

/// Whose tools a token has, where, and how far.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ToolAccess {
    /// The [tenant](toolcrib::Host::tenant).
    pub tenant: String,
    /// The workspace.
    pub root: PathBuf,
    /// The mode, which its sessions can never rise above. With none, it is the config's.
    pub mode: Option<String>,
    /// The highest tier of its tools.
    pub tier: Tier,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Record {
    format: u32,
    token: Token,
}

/// The digest of a secret.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint(String);

impl Fingerprint {
    pub(crate) fn of(secret: &str) -> Self {
        Self(hex::encode(Sha256::digest(secret)))
    }
}

impl ToolAccess {
    /// In the config's mode.
    pub fn new(tenant: impl Into<String>, root: impl Into<PathBuf>, tier: Tier) -> Self {
        Self { tenant: tenant.into(), root: root.into(), mode: None, tier }
    }
}

impl Token {
    /// Its tools, unless it is for something else.
    pub fn tools(&self) -> Option<&ToolAccess> {
        if let Access::Tools(tools) = &self.access { Some(tools) } else { None }
    }
}

impl Tokens {
    /// Those in these folders.
    pub fn new(folders: &Folders) -> Self {
        Self(folders.clone())
    }

    /// Makes a token, and its tenant's folder, and returns the token with its secret, which cannot be had again.
    pub fn add(&self, name: &str, mut access: Access) -> Result<(Token, String), Error> {
        check_name(name)?;
        if let Access::Tools(ToolAccess { tenant, root, .. }) = &mut access {
            *root = real_folder(root)?;
            self.0.tenant(tenant)?;
        }
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(|error| Error::failed(format!("Cannot make a secret: {error}.")))?;
        let secret = format!("{PREFIX}{}", hex::encode(random));

        self.0.check_data()?;
        let _locked = self.lock().map_err(|error| failed(&self.folder(), &error))?;
        if self.list()?.iter().any(|token| token.name == name) {
            return Err(Error::invalid(format!("There is a token `{name}` already. Revoke it, or use another name.")));
        }
        if let Access::Tools(ToolAccess { tenant, .. }) = &access {
            self.0.tenant(tenant)?.check_data()?;
        }
        let created = std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs());
        let record = Record { format: FORMAT, token: Token { name: name.to_owned(), created, access } };
        let path = self.file(&Fingerprint::of(&secret));
        save_with(&path, 0o600, |file| file.write_all(&serde_json::to_vec(&record)?))
            .map_err(|error| failed(&path, &error))?;
        Ok((record.token, secret))
    }

    /// All of them, by name.
    pub fn list(&self) -> Result<Vec<Token>, Error> {
        Ok(self.all()?.into_iter().map(|(_, token)| token).collect())
    }

    /// Ends a token, with its calls, streams and jobs. What its tenant has stays.
    pub fn revoke(&self, name: &str) -> Result<Token, Error> {
        let all = self.all()?;
        let Some((path, token)) = all.iter().find(|(_, token)| token.name == name) else {
            let near = did_you_mean(name, all.iter().map(|(_, token)| token.name.as_str()));
            let message = format!("There is no token {}.{near} `toolcrib token list` shows them.", quote(name));
            return Err(Error::not_found(message));
        };
        // A crash must not bring it back.
        let removed = fs::remove_file(path).and_then(|()| File::open(self.folder())?.sync_all());
        removed.map(|()| token.clone()).map_err(|error| failed(path, &error))
    }

    pub(crate) fn find(&self, fingerprint: &Fingerprint) -> Result<Option<Token>, Error> {
        read(&self.file(fingerprint))
    }

    fn all(&self) -> Result<Vec<(PathBuf, Token)>, Error> {
        let entries = match fs::read_dir(self.folder()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|error| failed(&self.folder(), &error))?,
        };
        let mut all = Vec::new();
        for entry in entries {
            let path = entry.map_err(|error| failed(&self.folder(), &error))?.path();
            if path.extension().is_some_and(|extension| extension == "json") {
                all.extend(read(&path)?.map(|token| (path, token)));
            }
        }
        all.sort_by(|(_, a), (_, b)| a.name.cmp(&b.name));
        Ok(all)
    }

    /// Keeps two commands from giving one name to two tokens.
    fn lock(&self) -> io::Result<File> {
        fs::create_dir_all(self.folder())?;
        let file = File::create(self.folder().join("lock"))?;
        file.lock().map(|()| file)
    }

    fn folder(&self) -> PathBuf {
        self.0.data.join("tokens")
    }

    fn file(&self, Fingerprint(digest): &Fingerprint) -> PathBuf {
        self.folder().join(format!("{digest}.json"))
    }
}

/// A file that is damaged, or has a limit that this version does not know, admits nobody.
fn read(path: &Path) -> Result<Option<Token>, Error> {
    let bytes = match read_bounded(path, LARGEST) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(|error| failed(path, &error))?.unwrap_or_default(),
    };
    let record = serde_json::from_slice(&bytes).ok().filter(|record: &Record| record.format == FORMAT);
    if record.is_none() {
        tracing::warn!("{} is not a token of format {FORMAT}. Upgrade Toolcrib, or remove it.", path.display());
    }
    Ok(record.map(|record| record.token))
}

fn check_name(name: &str) -> Result<(), Error> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
    if (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_plain) && !name.starts_with('-') {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{} is not a token's name: use up to {LONGEST_NAME} lower-case letters, digits, `-` and `_`, with no `-` first.",
        quote(name)
    )))
}

fn real_folder(root: &Path) -> Result<PathBuf, Error> {
    let real = root.canonicalize().ok().filter(|real| real.is_dir() && real.to_str().is_some());
    real.ok_or_else(|| {
        let shown = quote(&root.to_string_lossy());
        Error::invalid(format!("A token's root must be a folder whose path is UTF-8, and {shown} is not."))
    })
}

fn failed(path: &Path, error: &io::Error) -> Error {
    Error::failed(format!("{}: {error}.", path.display()))
}
