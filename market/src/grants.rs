//! Grants that an operator gives in a file, where nobody is there to be asked.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolcrib_policy::{Capabilities, Error, FormatOne, Grant, PackName, Tier};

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
            let entry = |grant: &Grant| Entry {
                publisher,
                digest,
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
        step.is_vouched = true;
        let (mut offer, mut grant) = (step.offer(entry.settings.clone())?, Grant::new(entry.tier));
        for item in &entry.allow {
            grant.capabilities = grant.capabilities.union(&offer.manifest().capabilities.pick(item)?);
        }
        offer.set_grant(Some(&grant));
        Ok(offer)
    }
}
