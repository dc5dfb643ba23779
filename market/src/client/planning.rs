//! From what the user asks for to verified steps. Nothing is changed yet.

use std::collections::BTreeMap;
use std::str::FromStr;

use toolcrib_policy::{Error, PackName, VersionRange, quote};

use super::choosing::{Chooser, Goal, held_back};
use super::{Client, Step};
use crate::parcel::size_limit;
use crate::remote::{Bound, Remote};
use crate::store::PACK;
use crate::{Choice, Digest, Location, Parcel, PublicKey, Release, Source, State, about, distrust};

/// What to install.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Wanted {
    /// `NAME[@RANGE]`, from a market.
    Named(PackName, VersionRange),
    /// A file that ends in `.wasm`, or an address.
    Direct(Location),
}

/// How to install it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// The market to take names from.
    pub market: Option<PackName>,
    /// Whether pre-releases will do.
    pub pre: bool,
    /// The key that must have signed it. An address needs one.
    pub key: Option<PublicKey>,
    /// Whether a file or an address may have no signature.
    pub unsigned: bool,
}

impl FromStr for Wanted {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.contains("://") || text.to_ascii_lowercase().ends_with(".wasm") {
            return Ok(Self::Direct(match text.parse()? {
                Location::Folder(file) => Location::Folder(std::path::absolute(&file).unwrap_or(file)),
                address => address,
            }));
        }
        let (name, range) = text.split_once('@').unwrap_or((text, "*"));
        let hint = if name.contains(['/', '\\', '.']) { ". A file's name must end in `.wasm`." } else { "." };
        let name: PackName = name.parse().map_err(|error: Error| Error::invalid(error.message + hint))?;
        if name.is_reserved() {
            let cause = format!("`{name}` is the name of a built-in pack, which no other may shadow");
            return Err(distrust(cause, "There is nothing to install."));
        }
        Ok(Self::Named(name, range.parse().map_err(|error: Error| Error::invalid(error.message + "."))?))
    }
}

impl Client {
    /// The steps that install these packs and what they need. Each pack that was named has one, even if it stays as it is.
    pub async fn plan_install(&self, wanted: &[Wanted], request: &Request) -> Result<Vec<Step>, Error> {
        request.market.iter().try_for_each(|market| self.store.read()?.market(market).map(drop))?;
        let mut goals = BTreeMap::new();
        for one in wanted {
            let (name, goal) = match one {
                Wanted::Named(name, range) => {
                    let choice = Choice { range: range.clone(), pre: request.pre, ..Choice::default() };
                    (name.clone(), Goal::Install(choice, request.market.clone()))
                }
                Wanted::Direct(location) => {
                    let source = Source::Direct(location.clone());
                    if !matches!(location, Location::Folder(_)) && request.key.is_none() && !request.unsigned {
                        let cause = format!("nothing says who should have signed {source}");
                        return Err(distrust(cause, "Give its publisher's key with `--key FILE.pub`."));
                    }
                    let parcel = self.fetch_direct(location, None).await?;
                    if parcel.signer.is_none() && !request.unsigned {
                        let remedy = "Have its publisher sign it, or accept that with `--unsigned`.";
                        return Err(distrust(format!("{source} is not signed"), remedy));
                    }
                    (parcel.manifest.name.clone(), Goal::Take(parcel.into(), source))
                }
            };
            if goals.insert(name.clone(), goal).is_some() {
                return Err(Error::invalid(format!("`{name}` is named twice, and a pack has one version at a time.")));
            }
        }
        let mut steps = self.plan(goals).await?;
        let named = steps.iter_mut().filter(|step| step.needed_by.is_none());
        named.into_iter().try_for_each(|step| request.key.iter().try_for_each(|key| step.vouch(key)))?;
        Ok(steps)
    }

    /// The steps that update one pack, or mend its file.
    pub async fn plan_update(&self, name: &PackName) -> Result<Vec<Step>, Error> {
        let state = self.store.read()?;
        let current = &state.pack(name)?.current;
        let goal = match &current.source {
            Source::Market(market) if state.markets.contains_key(market) => Goal::Update,
            Source::Direct(address @ (Location::Web(_) | Location::Registry(_))) if current.key.is_some() => {
                let parcel = self.fetch_direct(address, None).await?;
                let is_newer = parcel.manifest.version > current.version || parcel.digest == current.digest;
                if parcel.manifest.name != *name || !is_newer || parcel.signer.is_none() {
                    let cause = format!(
                        "{} now serves {parcel}, which is not a later, signed version of {name} {}",
                        current.source, current.version
                    );
                    return Err(distrust(cause, "Ask its publisher why. `toolcrib install` takes it all the same."));
                }
                let left = state.pack(name)?.choice.left.as_ref();
                let parcel = match left.is_some_and(|left| parcel.manifest.version <= *left) {
                    true => self.obtain(&state, name, &current.source, &current.digest, Some(current.size)).await?,
                    false => parcel,
                };
                Goal::Take(parcel.into(), current.source.clone())
            }
            source => {
                let parcel = self.obtain(&state, name, source, &current.digest, Some(current.size)).await?;
                Goal::Take(parcel.into(), source.clone())
            }
        };
        self.plan([(name.clone(), goal)].into()).await
    }

    /// The steps that go back to the version before. Later updates pass over the one that is left.
    pub async fn plan_rollback(&self, name: &PackName) -> Result<Vec<Step>, Error> {
        if self.store.read()?.pack(name)?.current.source.market().is_some() {
            // The version before may have been revoked since the last refresh.
            self.catalogs().await?;
        }
        let state = self.store.read()?;
        let installed = state.pack(name)?;
        let previous = installed.previous.as_ref().ok_or_else(|| {
            Error::not_found(format!("`{name}` has had no other version. Name one: `toolcrib install {name}@VERSION`."))
        })?;
        let parcel = self.obtain(&state, name, &previous.source, &previous.digest, Some(previous.size)).await?;
        let mut steps = self.plan([(name.clone(), Goal::Take(parcel.into(), previous.source.clone()))].into()).await?;
        for step in steps.iter_mut().filter(|step| step.needed_by.is_none()) {
            step.choice.left = Some(installed.current.version.clone()).filter(|left| *left > previous.version);
        }
        Ok(steps)
    }

    /// A step that keeps a pack as it is, to change its grant or its settings. Nothing is fetched.
    pub fn plan_regrant(&self, name: &PackName) -> Result<Step, Error> {
        let state = self.store.read()?;
        let installed = state.pack(name)?;
        let parcel = Parcel::open(self.store.pack(name, &installed.current)?)?;
        Step::new(self, &state, parcel, installed.current.source.clone(), installed.choice.clone())
    }

    async fn plan(&self, mut goals: BTreeMap<PackName, Goal>) -> Result<Vec<Step>, Error> {
        // A file whose needs are met asks no market.
        let mut state = self.store.read()?;
        let alone = Chooser { state: &state, catalogs: &[], goals: &goals }.choose().is_ok();
        let catalogs = if alone { &[][..] } else { self.catalogs().await? };
        state = self.store.read()?;
        let (chosen, mut steps) = (Chooser { state: &state, catalogs, goals: &goals }.choose()?, Vec::new());
        for (name, one) in &chosen {
            let (name, version, market) = (name.clone(), one.version.clone(), &one.market);
            let needer =
                chosen.iter().find(|(_, other)| other.dependencies.contains_key(&name)).map(|(name, _)| name.clone());
            let (installed, goal) = (state.packs.get(&name), goals.remove(&name));
            let needed_by = needer.filter(|_| goal.is_none());
            let kept = installed.map(|pack| &pack.current).filter(|current| current.version == version);
            let had = installed.map(|pack| pack.choice.clone());
            let choice = match goal {
                Some(Goal::Take(parcel, source)) => {
                    steps.push(Step::new(self, &state, *parcel, source, had.unwrap_or_default())?);
                    continue;
                }
                None if kept.is_some() => continue,
                Some(Goal::Install(choice, _)) => choice,
                _ => had.unwrap_or(Choice { is_dependency: true, ..Choice::default() }),
            };
            let catalog = catalogs.iter().find(|catalog| Some(&catalog.name) == market.as_ref());
            let catalog = catalog.ok_or_else(|| Error::failed(format!("`{name}` has no market.")))?;
            let (listing, source) = (catalog.listing(&name)?, Source::Market(catalog.name.clone()));
            let mut step = match (kept, listing.release(&version)) {
                (Some(kept), _) => {
                    let parcel = self.obtain(&state, &name, &source, &kept.digest, Some(kept.size)).await?;
                    Step::new(self, &state, parcel, source, choice)?
                }
                (None, Some(release)) => self.step_for(&state, &name, source, release, choice).await?,
                (None, None) => return Err(Error::failed(format!("`{name}` has no version {version}."))),
            };
            step.notes.extend(held_back(&listing, &step.choice, &version).filter(|_| needed_by.is_none()));
            if needed_by.is_some() {
                step.caution_if_older();
            }
            step.needed_by = needed_by;
            steps.push(step);
        }
        Ok(steps)
    }

    /// Gets a release, and holds it to all that the index says of it.
    pub(super) async fn step_for(
        &self,
        state: &State,
        name: &PackName,
        source: Source,
        release: &Release,
        choice: Choice,
    ) -> Result<Step, Error> {
        let parcel = self.obtain(state, name, &source, &release.digest, Some(release.size)).await?;
        let (manifest, version) = (&parcel.manifest, &release.version);
        let difference = if (&manifest.name, &manifest.version) != (name, version) {
            format!("is really {parcel}")
        } else if parcel.signer.as_ref().map(|signer| signer.key) != Some(release.publisher) {
            format!("is not signed by {}, as its index says", release.publisher)
        } else if (manifest.highest_tier(), &manifest.dependencies) != (release.tier, &release.dependencies) {
            "has another tier or other dependencies than its index says".to_owned()
        } else {
            let mut step = Step::new(self, state, parcel, source, choice)?;
            step.stored.yanked.clone_from(&release.yanked);
            return Ok(step);
        };
        Err(distrust(format!("what {source} serves as {name} {version} {difference}"), "Tell its operator."))
    }

    /// The file with this digest, from the store if it is there.
    pub(super) async fn obtain(
        &self,
        state: &State,
        name: &PackName,
        source: &Source,
        digest: &Digest,
        size: Option<u64>,
    ) -> Result<Parcel, Error> {
        let what = format!("`{name}` from {source}");
        if size.is_some_and(|size| size > self.limits.pack_file.0) {
            return Err(Error::limit(format!("{what} is larger than {}.", size_limit(&self.limits))));
        }
        let bytes = match (self.store.file(digest, PACK, self.limits.pack_file.0), source) {
            (Some(bytes), _) => bytes,
            (None, Source::Direct(location)) => return self.fetch_direct(location, Some(digest)).await,
            (None, Source::Market(market)) => {
                let (market, most) = (state.market(market)?, size.unwrap_or(self.limits.pack_file.0));
                let why = format!("the {most} bytes that its signed index gives");
                let bound = Bound { what: what.clone(), most, why, is_exact: true };
                let remote = Remote::new(self, &market.location, self.store.token(market.token.as_ref())?);
                checked(remote.pack(name, digest, &bound).await?, Some(digest), &what)?
            }
        };
        Parcel::open(bytes).map_err(about(&what))
    }

    async fn fetch_direct(&self, location: &Location, digest: Option<&Digest>) -> Result<Parcel, Error> {
        let what = Source::Direct(location.clone()).to_string();
        if matches!(location, Location::Folder(file) if !file.exists()) {
            return Err(Error::not_found(format!("There is no file {}.", quote(&location.to_string()))));
        }
        let bound =
            Bound { what: what.clone(), most: self.limits.pack_file.0, why: size_limit(&self.limits), is_exact: false };
        let bytes = Remote::new(self, location, None).single(&bound).await?;
        Parcel::open(checked(bytes, digest, &what)?).map_err(about(&what))
    }
}

fn checked(bytes: Vec<u8>, digest: Option<&Digest>, what: &str) -> Result<Vec<u8>, Error> {
    match digest.filter(|digest| Digest::of(&bytes) != **digest) {
        Some(digest) => Err(distrust(
            format!("{what} does not have the digest {digest}, so it was changed or is another pack"),
            "Tell whoever serves it.",
        )),
        None => Ok(bytes),
    }
}
