//! Grants that an operator gives in a file, where nobody is there to be asked.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolcrib_policy::{Capabilities, Error, FormatOne, Grant, PackName, Tier};

use crate::client::Tie;
use crate::{Digest, Lock, Offer, PublicKey, State, Step, distrust, read_document, shown};

/// A grants file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grants {
    #[serde(default)]
    format: FormatOne,
    /// The keys of the markets that a lock file may add.
    #[serde(default)]
    markets: Vec<PublicKey>,
    #[serde(default)]
    packs: BTreeMap<PackName, Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    publisher: Option<PublicKey>,
    digest: Option<Digest>,
    /// The key of the market that it must come from, so that a lock file cannot get it from where nothing is revoked.
    market: Option<PublicKey>,
    tier: Tier,
    #[serde(default)]
    allow: Vec<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    settings: Map<String, Value>,
}

impl Grants {
    /// Reads one.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let grants: Self = read_document(path)?;
        for (name, entry) in &grants.packs {
            let wrong = |why: &str| Error::invalid(format!("{}: [packs.{name}]: {why}", shown(path)));
            if entry.publisher.is_none() && entry.digest.is_none() {
                return Err(wrong(
                    "give its `publisher` or its `digest`, or a changed lock file could put any pack in its place.",
                ));
            }
            let check =
                |item: &String| Capabilities::default().pick(item).map(drop).map_err(|error| wrong(&error.message));
            entry.allow.iter().try_for_each(check)?;
        }
        Ok(grants)
    }

    /// What a lock's packs are granted now, as a file's text.
    pub fn text_of(state: &State, lock: &Lock) -> Result<String, Error> {
        let mut packs = BTreeMap::new();
        for name in lock.packs.keys() {
            let installed = state.pack(name)?;
            let (publisher, settings) = (installed.current.key, installed.settings.clone());
            let digest = publisher.is_none().then_some(installed.current.digest);
            let market = installed.current.source.market().map(|market| state.market(market)).transpose()?;
            let entry = |grant: &Grant| Entry {
                publisher,
                digest,
                market: market.map(|market| market.operator.key),
                tier: grant.tier,
                allow: grant.capabilities.items(),
                settings,
            };
            packs.extend(installed.grant.as_ref().map(entry).map(|entry| (name.clone(), entry)));
        }
        let markets = lock.markets.values().map(|market| market.key).collect();
        toml::to_string(&Self { format: FormatOne, markets, packs }).map_err(|error| Error::failed(error.to_string()))
    }

    /// Whether a lock file may add the market with this key.
    pub fn trusts(&self, market: &PublicKey) -> bool {
        self.markets.contains(market)
    }

    /// Whether it speaks of this pack.
    pub fn covers(&self, name: &PackName) -> bool {
        self.packs.contains_key(name)
    }

    /// Whether a lock file may have this pack fetched from an address of its own choosing.
    pub fn lets_fetch(&self, name: &PackName) -> bool {
        self.packs.get(name).is_some_and(|entry| entry.market.is_none())
    }

    /// The step with just what the file gives it, as far as the pack asks for that. It needs no further consent.
    pub fn offer(&self, mut step: Step) -> Result<Offer, Error> {
        let name = step.name().clone();
        let entry =
            self.packs.get(&name).ok_or_else(|| Error::not_found(format!("The grants file has no `{name}`.")))?;
        entry.publisher.iter().try_for_each(|key| step.vouch(key))?;
        if let Some(digest) = entry.digest.filter(|digest| *digest != step.stored.digest) {
            let cause =
                format!("the grants file is for `{name}` with the digest {digest}, and the lock file has another");
            return Err(distrust(
                cause,
                "Look at the new one with `toolcrib pack inspect`, and change the grants file.",
            ));
        }
        if let Some(key) = entry.market.filter(|key| !step.operator.as_ref().is_some_and(|own| own.follows(key))) {
            let source = &step.stored.source;
            let cause =
                format!("the grants file is for `{name}` from the market with the key {key}, not from {source}");
            return Err(distrust(cause, "If that is meant, change `market` in its entry."));
        }
        // The file may be older than the key's retirement, so there only a digest speaks for a change of key.
        step.is_vouched = entry.digest.is_some() || (step.is_vouched && step.tie != Tie::Retired);
        step.check_key()?;
        let (mut offer, mut grant) = (step.offer(entry.settings.clone())?, Grant::new(entry.tier));
        for item in &entry.allow {
            grant.capabilities = grant.capabilities.union(&offer.manifest().capabilities.pick(item)?);
        }
        offer.set_grant(Some(&grant));
        Ok(offer)
    }
}
