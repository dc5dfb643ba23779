//! Where a market, or a single pack, is to be found.

mod reference;

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use toolcrib_policy::{Error, quote};
use url::Url;

use crate::Digest;
pub(crate) use reference::Reference;

pub(crate) const INDEX_FILE: &str = "index.json";

/// A folder, an address on the web, or a place in an OCI registry.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// A path.
    Folder(PathBuf),
    /// An `https://` or `http://` address.
    Web(Url),
    /// `oci://HOST/PATH`.
    Registry(Url),
}

impl Location {
    /// A market's location as a person typed it, with any path made absolute against `base`.
    pub fn of_market(text: &str, base: &Path) -> Result<Self, Error> {
        let text = text.strip_suffix(&format!("/{INDEX_FILE}")).unwrap_or(text);
        match text.parse()? {
            Self::Folder(path) => {
                let real = base.join(&path).canonicalize().ok().filter(|real| real.to_str().is_some());
                real.map(Self::Folder).ok_or_else(|| {
                    Error::not_found(format!(
                        "There is no folder {}. A market is a folder, an https:// address or oci://HOST/PATH.",
                        quote(text)
                    ))
                })
            }
            Self::Web(url) | Self::Registry(url) if url.query().is_some() || url.fragment().is_some() => {
                Err(Error::invalid("A market's address cannot have `?` or `#`. Give a token with `--token`."))
            }
            Self::Registry(url) if url.path().contains([':', '@']) => {
                Err(Error::invalid(format!("{} names one artifact. Leave out its tag or digest.", quote(text))))
            }
            Self::Web(mut url) => {
                url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
                Ok(Self::Web(url))
            }
            registry => Ok(registry),
        }
    }
}

/// Where a pack lies in a market's folder.
pub(crate) fn pack_path(digest: &Digest) -> String {
    format!("sha256/{}.wasm", digest.hex())
}

impl FromStr for Location {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_scheme = |scheme: &str| scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
        if !text.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme)) {
            return Ok(Self::Folder(text.into()));
        }
        let mut url = Url::parse(text).map_err(|error| Error::invalid(format!("That is not an address: {error}.")))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Error::invalid("An address cannot hold a user name or a password. Give those with `--token`."));
        }
        let wrong = |why: &str| Error::invalid(format!("{} {why}.", quote(text)));
        match url.scheme() {
            "https" | "http" => Ok(Self::Web(url)),
            "file" => url.to_file_path().map(Self::Folder).map_err(|()| wrong("is not a path on this machine")),
            "oci" => {
                let path = url.path().trim_end_matches('/').to_owned();
                if url.host_str().is_none() {
                    return Err(wrong("is not oci://HOST/PATH"));
                }
                Reference::parse(&path).map_err(wrong)?;
                url.set_path(&path);
                Ok(Self::Registry(url))
            }
            _ => Err(wrong("is not a folder, an https:// address or oci://HOST/PATH")),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) => path.display().fmt(f),
            Self::Web(url) | Self::Registry(url) => url.fmt(f),
        }
    }
}

crate::as_text!(Location);
