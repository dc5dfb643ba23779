//! The steps that install exactly what a lock file names.

use toolcrib_policy::{Error, PackName};

use super::{Client, Step};
use crate::listing::withdrawn;
use crate::lock::Place;
use crate::{Choice, Location, Lock, LockedMarket, LockedPack, Source, State, Stored, distrust};

impl Client {
    /// The lock's markets that the user does not have, under any name.
    pub async fn missing_markets<'a>(&self, lock: &'a Lock) -> Result<Vec<(&'a PackName, &'a LockedMarket)>, Error> {
        let mut state = self.store.read()?;
        if lock.markets.values().any(|market| market.among(&state).is_none()) {
            // The lock may have a market's new key before the user does.
            self.catalogs_afresh().await?;
            state = self.store.read()?;
        }
        let missing: Vec<_> = lock.markets.iter().filter(|(_, market)| market.among(&state).is_none()).collect();
        match missing.iter().find(|(name, _)| state.markets.contains_key(*name)) {
            Some((name, market)) => Err(distrust(
                format!(
                    "the lock file's market `{name}`, with the key {}, is not your market of that name",
                    market.key
                ),
                "If you trust it, add it under another name with `toolcrib market add`.",
            )),
            None => Ok(missing),
        }
    }

    async fn catalogs_afresh(&self) -> Result<(), Error> {
        for name in self.store.read()?.markets.keys().filter(|_| !self.is_offline) {
            // What is wrong with one is said when it is needed.
            let _ = self.refresh(name).await;
        }
        Ok(())
    }

    /// A step for each locked pack, even if it stays as it is. The lock's markets must have been added.
    pub async fn plan_sync(&self, lock: &Lock, unsigned: bool) -> Result<Vec<Step>, Error> {
        self.catalogs().await?;
        let (state, mut steps) = (self.store.read()?, Vec::new());
        for (name, locked) in &lock.packs {
            let mut step = self.locked_step(&state, lock, name, locked).await?;
            if (step.name(), &step.stored.version, step.stored.key) != (name, &locked.version, locked.publisher) {
                let cause = format!(
                    "the file that the lock has for {name} {} has another name, version or publisher",
                    locked.version
                );
                return Err(distrust(cause, "Write the lock file again with `toolcrib lock`."));
            }
            if step.signer.is_none() && !step.is_current() && !unsigned {
                return Err(distrust(
                    format!("the locked pack `{name}` is not signed"),
                    "Accept that with `--unsigned`.",
                ));
            }
            step.stored.check_not_revoked(name)?;
            caution_against_the_user(&mut step);
            steps.push(step);
        }
        let is_used = |market| steps.iter().any(|step: &Step| step.stored.source.market() == Some(market));
        for fault in self.catalogs().await?.iter().filter(|one| is_used(&one.name)).filter_map(|one| one.fault.as_ref())
        {
            self.warn(&format!("{fault} Until then, no revocation is heard of."));
        }
        Ok(steps)
    }

    /// The packs that [`Self::plan_sync`] would fetch from an address which only the lock file names.
    pub fn new_addresses<'a>(&self, lock: &'a Lock) -> Result<Vec<(&'a PackName, Source)>, Error> {
        let (state, mut new) = (self.store.read()?, Vec::new());
        for (name, locked) in &lock.packs {
            let Place::Direct(address @ (Location::Web(_) | Location::Registry(_))) = lock.place_of(name, locked)?
            else {
                continue;
            };
            let (source, current) = (Source::Direct(address), state.packs.get(name).map(|pack| &pack.current));
            if !current.is_some_and(|current| current.source == source || current.digest == locked.digest) {
                new.push((name, source));
            }
        }
        Ok(new)
    }

    async fn locked_step(
        &self,
        state: &State,
        lock: &Lock,
        name: &PackName,
        locked: &LockedPack,
    ) -> Result<Step, Error> {
        let (installed, version) = (state.packs.get(name), &locked.version);
        let fitting = installed.map(|pack| pack.choice.clone()).filter(|choice| choice.range.admits_early(version));
        let choice: Choice = fitting.unwrap_or_default();
        let source = match lock.place_of(name, locked)? {
            Place::Direct(location) => Source::Direct(location),
            Place::Market(market) => Source::Market(market.among(state).cloned().ok_or_else(|| {
                distrust(
                    format!("the market of `{name}` is not the one that the lock file means"),
                    "Check its location.",
                )
            })?),
        };
        let kept = installed.map(|pack| &pack.current).filter(|current| current.digest == locked.digest);
        let catalog = self.catalogs().await?.iter().find(|catalog| Some(&catalog.name) == source.market());
        let Some(catalog) = catalog.filter(|_| kept.is_none()) else {
            let source = kept.map_or(source, |kept| kept.source.clone());
            let parcel = self.obtain(state, name, &source, &locked.digest, kept.map(|kept| kept.size)).await?;
            return Step::new(self, state, parcel, source, choice);
        };
        let listing = catalog.listing(name)?;
        let release = listing.release(version).filter(|release| release.digest == locked.digest).ok_or_else(|| {
            let cause = format!("{source} does not have {name} {version} with the locked digest {}", locked.digest);
            distrust(cause, "Ask its operator, or write the lock file again with `toolcrib lock`.")
        })?;
        if let Some(why) = release.unfit() {
            let remedy = format!("Run `toolcrib install {name}`, and then `toolcrib lock`.");
            return Err(distrust(format!("the locked {name} {version} {why}"), remedy));
        }
        let mut step = self.step_for(state, name, source, release, choice).await?;
        step.notes.extend(release.bar().map(|why| format!("{version} {why}.")));
        Ok(step)
    }
}

/// Anyone may have written the lock file, and the store serves every workspace.
fn caution_against_the_user(step: &mut Step) {
    let Some(before) = step.before.clone().filter(|_| !step.is_current()) else { return };
    step.caution_if_older();
    let (Stored { version, source, yanked, .. }, range) = (&step.stored, &before.choice.range);
    let cautions = [
        yanked.as_deref().map(|reason| format!("It {}.", withdrawn("yanked", reason))),
        (!range.admits_early(version))
            .then(|| format!("It is outside the range {range} that you chose, which is dropped.")),
        (*source != before.current.source)
            .then(|| format!("Yours is from {}, where updates will no longer look.", before.current.source)),
    ];
    step.cautions.extend(cautions.into_iter().flatten());
}
