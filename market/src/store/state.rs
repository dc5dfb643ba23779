//! What `state.json` holds.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolcrib_policy::{Error, FormatOne, Glance, Grant, PackName, VersionRange, did_you_mean, escape_controls, quote};

use super::{INDEX, MANIFEST, PACK, TOKEN};
use crate::listing::withdrawn;
use crate::wording::listed;
use crate::{Digest, Location, PublicKey, Signer, distrust, shown};

/// The user's markets and installed packs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct State {
    format: FormatOne,
    /// Each market, by the user's name for it.
    pub markets: BTreeMap<PackName, Market>,
    /// Each pack.
    pub packs: BTreeMap<PackName, Installed>,
    /// The id and key of each removed market that packs came from, so that no other can adopt them by its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) removed: BTreeMap<PackName, (String, PublicKey)>,
}

/// A market that the user added, as its last accepted index left it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Market {
    /// Where it is.
    pub location: Location,
    /// What opens it, if it is private.
    pub token: Option<Token>,
    /// Its own id.
    pub id: String,
    /// The pinned key.
    pub operator: Signer,
    /// No index below this is accepted.
    pub sequence: u64,
    /// When that index expires.
    pub expires: String,
    pub(crate) index: Digest,
    pub(crate) tag: Option<String>,
}

/// Where a market's token is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Token {
    /// In this environment variable.
    Variable(String),
    /// In the store, in a file with this random name.
    Stored(Digest),
}

/// An installed pack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Installed {
    /// The pinned key, unless the pack is unsigned.
    pub publisher: Option<Signer>,
    /// What it may do. With none, it has no tools.
    pub grant: Option<Grant>,
    /// Its settings, as the user gave them.
    pub settings: Map<String, Value>,
    /// Which versions an update may take.
    pub choice: Choice,
    /// The version that runs.
    pub current: Stored,
    /// The one before, to go back to.
    pub previous: Option<Stored>,
}

/// Which versions the user wants.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Choice {
    /// The range.
    pub range: VersionRange,
    /// Whether pre-releases will do.
    pub pre: bool,
    /// The version that the user went back from. Updates wait for a later one.
    pub left: Option<Version>,
    /// Whether it is here only because another pack needed it.
    pub is_dependency: bool,
}

/// One version in the store.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Stored {
    /// The version.
    pub version: Version,
    /// Its file's digest.
    pub digest: Digest,
    /// Its file's length.
    pub size: u64,
    /// Where it came from.
    pub source: Source,
    /// The key that signed it.
    pub key: Option<PublicKey>,
    /// The packs that it needs.
    pub dependencies: BTreeMap<PackName, VersionRange>,
    /// Enough of each tool to list the pack without reading it.
    pub tools: Vec<(String, Glance)>,
    /// Why its market no longer offers it.
    pub yanked: Option<String>,
    /// Why its market revoked it. Nothing clears this.
    pub revoked: Option<String>,
    pub(crate) manifest: Digest,
}

/// Where a pack came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Source {
    /// The market of this name.
    Market(PackName),
    /// A file or an address.
    Direct(Location),
}

impl State {
    pub(super) fn parse(bytes: &[u8], path: &Path) -> Result<Self, Error> {
        serde_json::from_slice(bytes).map_err(|error| {
            let format = serde_json::from_slice::<Value>(bytes).ok().and_then(|whole| whole["format"].as_u64());
            Error::invalid(match format {
                Some(format @ 2..) => format!("{} is format {format}. Upgrade Toolcrib.", shown(path)),
                _ => format!(
                    "{} is damaged: {}. Restore it, or move it aside and install your packs again.",
                    shown(path),
                    escape_controls(&error.to_string())
                ),
            })
        })
    }

    /// The installed pack of this name.
    pub fn pack(&self, name: &PackName) -> Result<&Installed, Error> {
        self.packs.get(name).ok_or_else(|| {
            if name.is_reserved() {
                return Error::invalid(format!("`{name}` is built in. Narrow it with [packs.{name}] in the config."));
            }
            let near = did_you_mean(name.as_str(), self.packs.keys().map(PackName::as_str));
            Error::not_found(format!("`{name}` is not installed.{near} `toolcrib packs` shows what is."))
        })
    }

    /// The market of this name.
    pub fn market(&self, name: &PackName) -> Result<&Market, Error> {
        self.markets.get(name).ok_or_else(|| {
            let near = did_you_mean(name.as_str(), self.markets.keys().map(PackName::as_str));
            Error::not_found(format!("There is no market `{name}`.{near} `toolcrib market list` shows them."))
        })
    }

    /// The packs that came from this market.
    pub(crate) fn packs_from(&self, market: &PackName) -> Vec<PackName> {
        let own = self.packs.iter().filter(|(_, pack)| pack.current.source.market() == Some(market));
        own.map(|(name, _)| name.clone()).collect()
    }

    /// Gives a market that is added as `name` the packs that came from it under any name, and no others.
    pub(crate) fn reclaim(&mut self, name: &PackName, id: &str, operator: &Signer) -> Result<(), Error> {
        let is_this = |(known, key): &(String, PublicKey)| known == id && operator.follows(key);
        let orphans: Vec<_> = self.packs_from(name).iter().map(|pack| format!("`{pack}`")).collect();
        if self.removed.get(name).is_some_and(|old| !is_this(old)) && !orphans.is_empty() {
            let cause = format!("{} came from another market, or another key, named `{name}`", listed(&orphans));
            return Err(distrust(cause, "Choose another name for this one, or remove those packs first."));
        }
        let own: Vec<_> = self.removed.extract_if(.., |old, market| old == name || is_this(market)).collect();
        for stored in self.packs.values_mut().flat_map(|pack| pack.previous.iter_mut().chain([&mut pack.current])) {
            if own.iter().any(|(old, _)| stored.source.market() == Some(old)) {
                stored.source = Source::Market(name.clone());
            }
        }
        Ok(())
    }

    /// The packs that need this one.
    pub fn dependents<'a>(&'a self, name: &'a PackName) -> impl Iterator<Item = &'a PackName> {
        self.packs.iter().filter(|(_, pack)| pack.current.dependencies.contains_key(name)).map(|(name, _)| name)
    }

    /// Refuses a state in which one of these packs lacks what it needs, or is not what another needs.
    pub(crate) fn check_dependencies(&self, changed: &[&PackName]) -> Result<(), Error> {
        for (name, pack) in &self.packs {
            let touched = |(needed, _): &(&PackName, _)| changed.contains(&name) || changed.contains(needed);
            for (needed, range) in pack.current.dependencies.iter().filter(touched) {
                let instead = match self.packs.get(needed).map(|found| &found.current.version) {
                    Some(version) if range.admits_early(version) => continue,
                    Some(version) => format!("would have {version}"),
                    None => "would be without it".to_owned(),
                };
                return Err(Error::conflict(format!(
                    "{name} {} needs {needed} {range}, and {instead}. Change or remove `{name}` too. Nothing was changed.",
                    pack.current.version
                )));
            }
        }
        Ok(())
    }

    /// Every file that it names.
    pub(super) fn files(&self) -> impl Iterator<Item = (&Digest, &'static str)> {
        let versions = self.packs.values().flat_map(|pack| pack.previous.iter().chain([&pack.current]));
        let tokens = self.markets.values().filter_map(|market| match &market.token {
            Some(Token::Stored(id)) => Some((id, TOKEN)),
            _ => None,
        });
        let indexes = self.markets.values().map(|market| (&market.index, INDEX));
        versions.flat_map(|stored| [(&stored.digest, PACK), (&stored.manifest, MANIFEST)]).chain(tokens).chain(indexes)
    }
}

impl Market {
    /// Whether its last index has expired.
    pub fn has_expired(&self) -> bool {
        crate::index::has_passed(&self.expires)
    }
}

impl Stored {
    /// Refuses a revoked version, with its market's reason.
    pub fn check_not_revoked(&self, name: &PackName) -> Result<(), Error> {
        self.revoked.as_deref().map_or(Ok(()), |reason| {
            Err(distrust(
                format!("{name} {}, from {}, {}", self.version, self.source, withdrawn("revoked", reason)),
                format!("The user can take another version with `toolcrib update {name}` or `toolcrib install {name}`, or remove it."),
            ))
        })
    }
}

impl Source {
    /// Whether a revocation by this market counts. A copy of a market's file must not be a way around one.
    pub(crate) fn heeds(&self, market: &PackName) -> bool {
        self.market().is_none_or(|own| own == market)
    }

    /// Its market, if it has one.
    pub fn market(&self) -> Option<&PackName> {
        if let Self::Market(name) = self { Some(name) } else { None }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Market(name) => write!(f, "the market `{name}`"),
            // The query may be a signed token.
            Self::Direct(Location::Web(url)) => f.write_str(&quote(&url[..url::Position::AfterPath])),
            Self::Direct(location) => f.write_str(&quote(&location.to_string())),
        }
    }
}
