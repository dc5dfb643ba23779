//! Changes to what is installed and granted.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use toolcrib_policy::{Error, Grant, PackName, Tier, quote};

use super::Client;
use crate::listing::withdrawn;
use crate::{Index, Market, Offer, State, Stored, distrust};

impl Client {
    /// Installs every offer and removes every pack named, or does nothing.
    ///
    /// A person must have agreed to each offer that [needs it](Offer::needs_consent).
    pub fn apply(&self, offers: &[Offer], removals: &[PackName]) -> Result<(), Error> {
        // A store that is right already may be read-only.
        if removals.is_empty() && offers.iter().all(Offer::changes_nothing) {
            return Ok(());
        }
        self.store.change(|state| {
            let markets = state.markets.clone();
            let indexes = LazyCell::new(|| self.indexes(&markets));
            for offer in offers {
                let (step, record) = (&offer.step, offer.record());
                let (name, now) = (step.name(), state.packs.get(step.name()));
                if now != step.before.as_ref() && now != Some(&record) {
                    return Err(Error::conflict(format!(
                        "Another command changed `{name}` meanwhile. Run this again."
                    )));
                }
                if !step.is_current() {
                    // A refresh while a person was being asked may have brought a revocation.
                    check_not_withdrawn(&indexes, name, &record.current)?;
                }
                step.put_files()?;
                state.packs.insert(name.clone(), record);
            }
            for name in removals {
                state.pack(name)?;
            }
            state.packs.retain(|name, _| !removals.contains(name));
            let changed = offers.iter().filter(|offer| !offer.step.is_current()).map(|offer| offer.step.name());
            state.check_dependencies(&changed.chain(removals).collect::<Vec<_>>())
        })
    }

    /// Refuses to remove a pack that is not installed, or that another needs. Returns the state as it is.
    pub fn check_removal(&self, names: &[PackName]) -> Result<State, Error> {
        let state = self.store.read()?;
        names.iter().try_for_each(|name| state.pack(name).map(drop))?;
        let mut after = state.clone();
        after.packs.retain(|name, _| !names.contains(name));
        after.check_dependencies(&names.iter().collect::<Vec<_>>()).map(|()| state)
    }

    /// The last index of each market. Reading one means hashing all of it, so it is not done for each pack.
    pub(super) fn indexes(&self, markets: &BTreeMap<PackName, Market>) -> Vec<(PackName, Index)> {
        markets.iter().filter_map(|(name, market)| Some((name.clone(), self.store.index(market)?))).collect()
    }

    /// Lowers a pack's tier, and takes these items from its grant. With neither, it takes the whole grant.
    /// Returns what is left. It reads no file of the pack, so that it works on any.
    pub fn revoke(&self, name: &PackName, tier: Option<Tier>, items: &[String]) -> Result<Option<Grant>, Error> {
        self.store.read()?.pack(name)?;
        self.store.change(|state| {
            let mut installed = state.pack(name)?.clone();
            installed.grant = installed.grant.filter(|_| tier.is_some() || !items.is_empty());
            if let Some(grant) = &mut installed.grant {
                grant.tier = tier.map_or(grant.tier, |tier| tier.min(grant.tier));
                let held = grant.capabilities.clone();
                for item in items {
                    let taken = held.pick(item)?;
                    let left = held.beyond(&taken);
                    if !left.intersect(&taken).is_empty() || (taken.is_empty() && item.contains('=')) {
                        let holds = Some(held.items().join(" ")).filter(|all| !all.is_empty());
                        return Err(Error::invalid(format!(
                            "{} is not a whole item of what `{name}` holds, which is {}. Revoke an item or a kind, \
                             and grant the part to keep.",
                            quote(item),
                            holds.map_or("nothing".to_owned(), |all| quote(&all))
                        )));
                    }
                    grant.capabilities = grant.capabilities.beyond(&taken);
                }
            }
            let left = installed.grant.clone();
            state.packs.insert(name.clone(), installed);
            Ok(left)
        })
    }
}

/// Refuses a version that the last index of a market which it heeds has revoked.
pub(super) fn check_not_withdrawn(
    indexes: &[(PackName, Index)],
    name: &PackName,
    stored: &Stored,
) -> Result<(), Error> {
    let heeded = indexes.iter().filter(|(market, _)| stored.source.heeds(market));
    let listings = heeded.filter_map(|(_, index)| index.listing(name.as_str()));
    let releases = listings.flat_map(|listing| listing.releases);
    match releases.filter(|release| release.digest == stored.digest).find_map(|release| release.revoked) {
        Some(reason) => Err(distrust(
            format!("{name} {} {}", stored.version, withdrawn("revoked", &reason)),
            "Take another version.",
        )),
        None => Ok(()),
    }
}
