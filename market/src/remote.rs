//! Gets files from wherever they lie. Nothing here believes them.

mod answers;
mod credentials;
mod push;
mod registry;
mod web;

use std::path::Path;

pub(crate) use registry::Registry;
use toolcrib_packfile::read_bounded;
use toolcrib_policy::{Error, ErrorKind, PackName};
use url::Url;
pub(crate) use web::Web;

use crate::location::{INDEX_FILE, pack_path};
use crate::{Client, Digest, Location, distrust, shown};

/// One location, with the way to it.
pub(crate) enum Remote<'a> {
    Folder(&'a Path),
    Web(Web<'a>, &'a Url, Option<String>),
    Registry(Box<Registry<'a>>),
}

/// What is being fetched, and how much of it will be taken.
pub(crate) struct Bound {
    pub(crate) what: String,
    pub(crate) most: u64,
    /// Where `most` comes from, to follow "larger than".
    pub(crate) why: String,
    pub(crate) is_exact: bool,
}

pub(crate) struct Fetched {
    pub(crate) bytes: Vec<u8>,
    /// What the server calls this version of it.
    pub(crate) tag: Option<String>,
}

impl<'a> Remote<'a> {
    pub(crate) fn new(client: &'a Client, location: &'a Location, token: Option<String>) -> Self {
        match location {
            Location::Folder(path) => Self::Folder(path),
            Location::Web(url) => Self::Web(Web::new(client, url), url, token),
            Location::Registry(url) => Self::Registry(Box::new(Registry::new(client, url, token))),
        }
    }

    /// A market's index, or none if it is still the one with this tag.
    pub(crate) async fn index(&self, known: Option<&str>, bound: &Bound) -> Result<Option<Fetched>, Error> {
        match self {
            Self::Folder(folder) => Ok(Some(Fetched { bytes: read(&folder.join(INDEX_FILE), bound)?, tag: None })),
            Self::Web(web, url, token) => web.get(&format!("{url}{INDEX_FILE}"), token.as_deref(), known, bound).await,
            Self::Registry(registry) => registry.index(known, bound).await,
        }
    }

    /// A market's pack.
    pub(crate) async fn pack(&self, name: &PackName, digest: &Digest, bound: &Bound) -> Result<Vec<u8>, Error> {
        match self {
            Self::Folder(folder) => read(&folder.join(pack_path(digest)), bound),
            Self::Web(web, url, token) => {
                web.file(&format!("{url}{}", pack_path(digest)), token.as_deref(), bound).await
            }
            Self::Registry(registry) => registry.blob(&registry.repository_of(name), digest, bound).await,
        }
    }

    /// The one pack that the location itself names.
    pub(crate) async fn single(&self, bound: &Bound) -> Result<Vec<u8>, Error> {
        match self {
            Self::Folder(file) => read(file, bound),
            Self::Web(web, url, token) => web.file(url.as_str(), token.as_deref(), bound).await,
            Self::Registry(registry) => registry.artifact(bound).await,
        }
    }
}

impl Bound {
    /// For what a registry says around the files themselves. A client is expected to take a manifest of this size.
    fn small(what: &str) -> Self {
        Self { what: what.to_owned(), most: 4 << 20, why: "4 MiB".to_owned(), is_exact: false }
    }

    fn exceeded(&self) -> Error {
        let cause = format!("{} is larger than {}, so it was not read to its end", self.what, self.why);
        distrust(cause, "Check the location, and tell whoever serves it.")
    }
}

fn read(path: &Path, bound: &Bound) -> Result<Vec<u8>, Error> {
    // A share that is not mounted is as a server that is down.
    let failed = |error| Error::new(ErrorKind::Transient, format!("Cannot read {}: {error}.", shown(path)));
    read_bounded(path, bound.most).map_err(failed)?.ok_or_else(|| bound.exceeded())
}
