//! Where the values of secrets come from.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use toolcrib_policy::{Error, PackName, is_secret_name, plain_host, quote};
use toolcrib_workspace::Version;

use crate::{Folders, records};

/// A shorter one could not be told from ordinary text, and so not be redacted.
const SHORTEST: usize = 4;

/// Gives the host the secrets that it adds to packs' requests.
pub trait SecretSource: Send + Sync {
    /// The value of `name`, which `pack` was granted for `host`. It is asked at each request.
    fn find(&self, pack: &str, name: &str, host: &str) -> Result<Option<FoundSecret>, Error>;
}

/// A secret's value.
#[derive(Clone)]
pub struct FoundSecret {
    pub(crate) value: String,
    pub(crate) is_for_this_host: bool,
}

/// What a stored secret is called, and what it is kept for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SecretKey {
    /// The name that manifests ask for.
    pub name: String,
    /// The only host that may receive it. Without one, a person is asked about each.
    pub host: Option<String>,
    /// The only pack that may have it sent.
    pub pack: Option<PackName>,
}

/// The user's secrets: a file for each in the data folder, which only the user can read.
#[derive(Clone, Debug)]
pub struct SecretStore(PathBuf);

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    key: SecretKey,
    value: String,
}

impl FoundSecret {
    /// A value that its owner meant for the host in question.
    pub fn for_this_host(value: String) -> Self {
        Self { value, is_for_this_host: true }
    }

    /// A value whose owner named no host. A person is asked before it is sent to one.
    pub fn for_no_host(value: String) -> Self {
        Self { value, is_for_this_host: false }
    }
}

impl fmt::Debug for FoundSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FoundSecret").finish_non_exhaustive()
    }
}

impl SecretKey {
    /// Checks each part. The host may be written as an address.
    pub fn new(name: &str, host: Option<&str>, pack: Option<&str>) -> Result<Self, Error> {
        if !is_secret_name(name) {
            // Not quoted: it may be NAME=VALUE.
            return Err(Error::invalid("A secret's name has letters, digits, `_` and `-`. Its value goes on stdin."));
        }
        let plain = |host| {
            plain_host(host)
                .ok_or_else(|| Error::invalid(format!("{} is not one host, such as `example.com`.", quote(host))))
        };
        Ok(Self { name: name.to_owned(), host: host.map(plain).transpose()?, pack: pack.map(str::parse).transpose()? })
    }

    fn admits(&self, pack: &str, name: &str, host: &str) -> bool {
        let without_port = host.rsplit_once(':').map_or(host, |(host, _)| host);
        self.name == name
            && self.pack.as_ref().is_none_or(|only| only.as_str() == pack)
            && self
                .host
                .as_ref()
                .is_none_or(|only| only.eq_ignore_ascii_case(host) || only.eq_ignore_ascii_case(without_port))
    }
}

impl fmt::Display for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.host.iter().try_for_each(|host| write!(f, " --host {host}"))?;
        self.pack.iter().try_for_each(|pack| write!(f, " --pack {pack}"))
    }
}

impl SecretStore {
    /// The most bytes that a value may have. Servers refuse a longer header.
    pub const LONGEST: usize = 8 << 10;

    /// The store in the data folder. Nothing is read or made yet.
    pub fn new(folders: &Folders) -> Self {
        Self(folders.data.join("secrets"))
    }

    /// Stores a value, less the white space around it, in place of any under the same key.
    pub fn set(&self, key: &SecretKey, value: &str) -> Result<(), Error> {
        let value = value.trim().to_owned();
        if !(SHORTEST..=Self::LONGEST).contains(&value.len()) || value.contains(char::is_control) {
            return Err(Error::invalid(format!(
                "A secret is one line of {SHORTEST} to {} bytes, since it is sent as a header. Nothing was stored.",
                Self::LONGEST
            )));
        }
        records::write(&self.file(key), &Stored { key: key.clone(), value })
    }

    /// Every key, in order.
    pub fn list(&self) -> Vec<SecretKey> {
        let mut keys: Vec<_> = self.stored().map(|stored| stored.key).collect();
        keys.sort();
        keys
    }

    /// Returns whether there was such a secret.
    pub fn remove(&self, key: &SecretKey) -> Result<bool, Error> {
        records::remove(&self.file(key))
    }

    fn stored(&self) -> impl Iterator<Item = Stored> {
        records::list(&self.0, "json").into_iter().filter_map(|file| records::read(&file))
    }

    fn file(&self, key: &SecretKey) -> PathBuf {
        self.0.join(format!("{}.json", Version::of(key.to_string().as_bytes())))
    }
}

impl SecretSource for SecretStore {
    fn find(&self, pack: &str, name: &str, host: &str) -> Result<Option<FoundSecret>, Error> {
        let fitting = self.stored().filter(|stored| stored.key.admits(pack, name, host));
        let closest = fitting.max_by_key(|Stored { key, .. }| (key.host.as_ref().map(String::len), key.pack.is_some()));
        Ok(closest.map(|Stored { key, value }| FoundSecret { value, is_for_this_host: key.host.is_some() }))
    }
}
