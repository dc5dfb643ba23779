//! `toolcrib.lock`: the exact packs that a team uses. It grants nothing, and holds no token or setting.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::{Deserialize, Serialize};
use toolcrib_policy::{Error, FormatOne, PackName};

use crate::{Digest, Location, PublicKey, Source, State, cannot, read_document, shown};

const PREFACE: &str = "# Written by `toolcrib lock`. `toolcrib sync` installs exactly these packs.\n";

/// A lock file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    format: FormatOne,
    /// The markets that its packs come from.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub markets: BTreeMap<PackName, LockedMarket>,
    /// Its packs, with all that they need.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub packs: BTreeMap<PackName, LockedPack>,
    /// Its folder, which its paths are relative to.
    #[serde(skip)]
    root: PathBuf,
}

/// A market in a lock file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LockedMarket {
    /// Where it is.
    pub location: Location,
    /// Its operator's key.
    pub key: PublicKey,
    /// Its own id, by which it is known under another name or at a mirror.
    pub id: String,
}

/// A pack in a lock file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LockedPack {
    /// Its version.
    pub version: Version,
    /// Its file's digest.
    pub digest: Digest,
    /// The key that signed it.
    pub publisher: Option<PublicKey>,
    market: Option<PackName>,
    location: Option<Location>,
}

pub(crate) enum Place<'a> {
    Market(&'a LockedMarket),
    Direct(Location),
}

impl Lock {
    /// Its name, in a workspace's root.
    pub const FILE: &str = "toolcrib.lock";

    /// The lock file of the workspace at `root`, if it has one.
    pub fn read(root: &Path) -> Result<Option<Self>, Error> {
        let path = root.join(Self::FILE);
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let lock = Self { root: root.to_owned(), ..read_document(&path)? };
        lock.packs.iter().try_for_each(|(name, pack)| lock.place_of(name, pack).map(drop))?;
        Ok(Some(lock))
    }

    /// A lock of these installed packs, and of all that they need. Markets keep what `earlier` says of them.
    pub fn of(state: &State, names: &[PackName], root: &Path, earlier: Option<&Self>) -> Result<Self, Error> {
        let (markets, packs) = Default::default();
        let (mut lock, mut waiting) =
            (Self { format: FormatOne, markets, packs, root: root.to_owned() }, names.to_vec());
        let portable = |location: &Location| match location {
            Location::Folder(path) => Location::Folder(path.strip_prefix(root).unwrap_or(path).to_owned()),
            address => address.clone(),
        };
        while let Some(name) = waiting.pop() {
            let current = &state.pack(&name)?.current;
            let (version, digest, publisher) = (current.version.clone(), current.digest, current.key);
            let mut locked = LockedPack { version, digest, publisher, market: None, location: None };
            match &current.source {
                Source::Direct(Location::Web(url)) if url.query().is_some() => {
                    return Err(Error::invalid(format!(
                        "The address of `{name}` has a query, which may be a token, and a lock file is shared. \
                         Install it from a market, a file or an address without one, or leave it out with `--drop {name}`."
                    )));
                }
                Source::Direct(location) => locked.location = Some(portable(location)),
                Source::Market(own) => {
                    let market = state.market(own)?;
                    // This user's name for it, or mirror of it, is not the team's.
                    let mut known = earlier.into_iter().flat_map(|earlier| &earlier.markets);
                    let known = known.find(|(_, known)| known.among(state) == Some(own));
                    let (called, location) = known
                        .map_or((own, portable(&market.location)), |(called, known)| (called, known.location.clone()));
                    let entry = LockedMarket { location, key: market.operator.key, id: market.id.clone() };
                    if lock.markets.insert(called.clone(), entry.clone()).is_some_and(|other| other != entry) {
                        return Err(Error::conflict(format!(
                            "Two markets would be `{called}` in the lock file. Add yours under another name."
                        )));
                    }
                    locked.market = Some(called.clone());
                }
            }
            lock.packs.insert(name, locked);
            waiting.extend(current.dependencies.keys().filter(|needed| !lock.packs.contains_key(*needed)).cloned());
        }
        Ok(lock)
    }

    /// Writes it.
    pub fn save(&self) -> Result<(), Error> {
        let (path, text) =
            (self.root.join(Self::FILE), toml::to_string(self).map_err(|error| Error::failed(error.to_string()))?);
        // In place of a link, not through it: a cloned repository chose where that leads.
        let write = |file: &mut std::fs::File| std::io::Write::write_all(file, format!("{PREFACE}{text}").as_bytes());
        toolcrib_packfile::save_with(&path, 0o666, write).map_err(cannot("write", &path))
    }

    /// Where one of its markets is, from this machine.
    pub fn locate(&self, market: &LockedMarket) -> Result<Location, Error> {
        Location::of_market(&market.location.to_string(), &self.root)
    }

    pub(crate) fn place_of(&self, name: &PackName, pack: &LockedPack) -> Result<Place<'_>, Error> {
        match (pack.market.as_ref().map(|market| self.markets.get(market)), &pack.location) {
            (Some(Some(market)), None) => Ok(Place::Market(market)),
            (None, Some(Location::Folder(file))) => Ok(Place::Direct(Location::Folder(self.root.join(file)))),
            (None, Some(address)) => Ok(Place::Direct(address.clone())),
            _ => Err(Error::invalid(format!(
                "{}: [packs.{name}] needs either a `market` that is under [markets], or a `location`.",
                shown(&self.root.join(Self::FILE))
            ))),
        }
    }
}

impl LockedMarket {
    /// The user's name for this market.
    pub(crate) fn among<'a>(&self, state: &'a State) -> Option<&'a PackName> {
        let is_this = |market: &crate::Market| market.id == self.id && market.operator.follows(&self.key);
        state.markets.iter().find(|(_, market)| is_this(market)).map(|(name, _)| name)
    }
}
