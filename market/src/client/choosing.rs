//! Which market each name is taken from, and which of its versions may be.

use std::collections::BTreeMap;
use std::sync::Arc;

use semver::Version;
use serde::Serialize;
use toolcrib_policy::{Error, PackName, Tier};

use super::Client;
use super::markets::only_one_with;
use crate::resolve::{Candidate, Chosen, Options, Present, resolve};
use crate::{Catalog, Choice, Installed, Listing, Parcel, Source, State, distrust};

/// What is to become of a pack that the user named.
pub(super) enum Goal {
    /// The newest version that fits a new choice, from this market if one is named.
    Install(Choice, Option<PackName>),
    /// The newest version that fits the choice that it has.
    Update,
    /// Just this file.
    Take(Box<Parcel>, Source),
}

pub(super) struct Chooser<'a> {
    pub(super) state: &'a State,
    pub(super) catalogs: &'a [Catalog],
    pub(super) goals: &'a BTreeMap<PackName, Goal>,
}

/// What an update would do to one pack.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outlook {
    /// The pack.
    pub name: PackName,
    /// The version that is installed.
    pub version: Version,
    /// The version that an update would take.
    pub update: Option<Version>,
    /// The highest tier of that version's tools.
    pub tier: Option<Tier>,
    /// What else there is to know, such as a newer version that is held back.
    pub notes: Vec<String>,
    /// Why nothing can be said, if its market's index cannot be had or trusted. The notes say so too.
    #[serde(skip)]
    pub fault: Option<Error>,
}

impl Chooser<'_> {
    pub(super) fn choose(&self) -> Result<Chosen, Error> {
        let each =
            self.state.packs.iter().map(|(name, pack)| (name, (&pack.current.version, &pack.current.dependencies)));
        let roots: Vec<_> = self.goals.keys().cloned().collect();
        resolve(&roots, &each.collect::<Present<'_>>(), &|name, near| self.options(name, near))
    }

    pub(super) fn catalog(&self, market: &PackName) -> Result<&Catalog, Error> {
        let missing = || Error::not_found(format!("There is no market `{market}`. `toolcrib market add` adds one."));
        self.catalogs.iter().find(|catalog| catalog.name == *market).ok_or_else(missing)
    }

    fn options(&self, name: &PackName, near: Option<&PackName>) -> Result<Options, Error> {
        let (goal, installed) = (self.goals.get(name), self.state.packs.get(name));
        let choice = match (goal, installed) {
            (Some(Goal::Take(parcel, source)), _) => {
                let (version, dependencies) = (parcel.manifest.version.clone(), parcel.manifest.dependencies.clone());
                let only =
                    Candidate { version, dependencies, market: source.market().cloned(), bar: None, is_at_hand: true };
                return Ok(Options { candidates: vec![only.into()], ..Options::default() });
            }
            (Some(Goal::Install(choice, _)), _) | (_, Some(Installed { choice, .. })) => choice.clone(),
            _ => Choice::default(),
        };
        let market = self.market_of(name, near)?;
        let listing = market.as_ref().map(|market| self.catalog(market)?.listing(name)).transpose();
        // One that is only needed can stay as it is, whatever has become of its market.
        let listing = if goal.is_none() && installed.is_some() { listing.unwrap_or(None) } else { listing? };

        let mut candidates = Vec::from_iter(installed.map(|Installed { current, .. }| Candidate {
            version: current.version.clone(),
            dependencies: current.dependencies.clone(),
            market: market.clone(),
            bar: current.revoked.as_deref().map(|reason| crate::listing::withdrawn("revoked", reason)),
            is_at_hand: !matches!(goal, Some(Goal::Install(..))) || choice.range.admits_early(&current.version),
        }));
        let releases = listing.map(|listing| listing.releases).unwrap_or_default().into_iter();
        for release in releases.filter(|release| installed.is_none_or(|pack| pack.current.version != release.version)) {
            let sound = installed.map(|pack| &pack.current).filter(|current| current.revoked.is_none());
            let is_newer = |version: &Version| release.version > *version;
            let bar = release.bar().or_else(|| match (sound, goal) {
                (Some(current), Some(Goal::Update)) if !is_newer(&current.version) => Some("is older".to_owned()),
                (Some(current), _) if is_newer(&current.version) && !choice.left.iter().all(is_newer) => {
                    Some("is passed over, since you went back from it".to_owned())
                }
                _ => None,
            });
            let (version, dependencies) = (release.version, release.dependencies);
            candidates.push(Candidate { version, dependencies, market: market.clone(), bar, is_at_hand: false });
        }
        // A pack that was not named stays as it is if it can.
        candidates.sort_by_key(|one| std::cmp::Reverse((goal.is_none() && one.is_at_hand, one.version.clone())));
        Ok(Options { candidates: candidates.into_iter().map(Arc::new).collect(), range: choice.range, pre: choice.pre })
    }

    /// A name stays with the source that it was installed from. A pack's needs are met from its own
    /// market where that has them.
    fn market_of(&self, name: &PackName, near: Option<&PackName>) -> Result<Option<PackName>, Error> {
        let (named, is_install) = match self.goals.get(name) {
            Some(Goal::Install(_, market)) => (market.as_ref(), true),
            _ => (None, false),
        };
        let meant = named.or(near.filter(|near| self.catalog(near).is_ok_and(|catalog| catalog.has(name))));
        match (self.state.packs.get(name).map(|pack| &pack.current.source), meant) {
            (Some(source), Some(meant)) if source.market() != Some(meant) => {
                Err(shadowing(name, source, &Source::Market(meant.clone())))
            }
            (Some(source @ Source::Direct(_)), None) if is_install => {
                let offering = only_one_with(name, &self.catalogs.iter().collect::<Vec<_>>())?;
                Err(shadowing(name, source, &Source::Market(offering.name.clone())))
            }
            (Some(source), _) => Ok(source.market().cloned()),
            (None, Some(meant)) => Ok(Some(meant.clone())),
            (None, None) => Ok(Some(only_one_with(name, &self.catalogs.iter().collect::<Vec<_>>())?.name.clone())),
        }
    }
}

pub(super) fn shadowing(name: &PackName, installed: &Source, other: &Source) -> Error {
    distrust(
        format!("`{name}` is installed from {installed}, and the one from {other} would shadow it"),
        format!("If that is what you want, run `toolcrib remove {name}` first."),
    )
}

impl Client {
    /// What updating these packs would do, or with none every pack. No pack is downloaded.
    pub async fn outlooks(&self, names: &[PackName]) -> Result<Vec<Outlook>, Error> {
        let (catalogs, state) = (self.catalogs().await?, self.store.read()?);
        names.iter().try_for_each(|name| state.pack(name).map(drop))?;
        let each = state.packs.iter().filter(|(name, _)| names.is_empty() || names.contains(name));
        let outlook = |(name, installed): (&PackName, &Installed)| {
            let (version, notes) = (installed.current.version.clone(), installed.standing(&state));
            let catalog = catalogs.iter().find(|catalog| Some(&catalog.name) == installed.current.source.market());
            let fault = catalog.and_then(|catalog| catalog.fault.clone());
            let mut outlook = Outlook { name: name.clone(), version, update: None, tier: None, notes, fault };
            if let Err(error) = outlook.fill(installed, &state, catalogs) {
                outlook.notes.push(error.message);
            }
            outlook
        };
        Ok(each.map(outlook).collect())
    }
}

impl Outlook {
    fn fill(&mut self, installed: &Installed, state: &State, catalogs: &[Catalog]) -> Result<(), Error> {
        let (current, goals) = (&installed.current, BTreeMap::from([(self.name.clone(), Goal::Update)]));
        let chooser = Chooser { state, catalogs, goals: &goals };
        let Some(market) = current.source.market().filter(|market| state.markets.contains_key(*market)) else {
            self.notes.push(format!("It is from {}, so there is no index to look in.", current.source));
            return Ok(());
        };
        let listing = chooser.catalog(market)?.listing(&self.name)?;
        let best =
            chooser.choose()?.into_iter().next().map_or(current.version.clone(), |(_, best)| best.version.clone());
        let newer = listing.release(&best).filter(|_| best != current.version);
        (self.update, self.tier) = newer.map(|release| (best.clone(), release.tier)).unzip();
        self.notes.extend(held_back(&listing, &installed.choice, &best));
        Ok(())
    }
}

/// Says why the newest release that is offered was not the one taken.
pub(super) fn held_back(listing: &Listing, choice: &Choice, taken: &Version) -> Option<String> {
    let is_wanted = |release: &&crate::Release| release.is_offered() && (choice.pre || release.version.pre.is_empty());
    let newest = listing.releases.iter().filter(is_wanted).max_by_key(|release| &release.version);
    let newest = newest.filter(|newest| newest.version > *taken)?;
    let (name, version) = (&listing.name, &newest.version);
    let why = newest.unfit().unwrap_or_else(|| match &choice.left {
        _ if !choice.range.admits_early(version) => format!("is outside the range {} that you chose", choice.range),
        Some(left) if version <= left => format!("was left by a rollback. `toolcrib install {name}` takes it again"),
        _ => format!("does not fit with other packs. `toolcrib install {name}@{version}` says why"),
    });
    Some(format!("{version} {why}."))
}
