//! Adding markets, and keeping their indexes current.

use toolcrib_policy::{Error, ErrorKind, PackName, did_you_mean};

use super::Client;
use crate::remote::{Bound, Fetched, Remote};
use crate::store::{INDEX, TOKEN};
use crate::wording::listed;
use crate::{Digest, Found, Index, Listing, Location, Market, PublicKey, State, Token, about, distrust, random};

/// A market, as far as it can be known now.
#[non_exhaustive]
pub struct Catalog {
    /// The user's name for it.
    pub name: PackName,
    /// Why nothing may be taken from it now.
    pub fault: Option<Error>,
    /// The last one that was accepted.
    index: Option<Index>,
}

impl Catalog {
    /// Its index. If it has a fault, that is an older one, and says only what names it has.
    pub fn index(&self) -> Option<&Index> {
        self.index.as_ref()
    }

    pub(super) fn has(&self, name: &PackName) -> bool {
        self.index().is_some_and(|index| index.listing(name.as_str()).is_some())
    }

    pub(super) fn listing(&self, name: &PackName) -> Result<Listing, Error> {
        self.fault.clone().map_or(Ok(()), Err)?;
        self.index().and_then(|index| index.listing(name.as_str())).ok_or_else(|| unlisted(name, &[self]))
    }
}

impl Client {
    /// Adds a market whose index `key` signed, or gives one that is there a new location or token.
    /// A `token` is stored; with `variable`, that is read at each use instead.
    pub async fn add_market(
        &self,
        name: &PackName,
        location: Location,
        key: &PublicKey,
        token: Option<&str>,
        variable: Option<&str>,
    ) -> Result<Index, Error> {
        let in_variable = variable.map(|name| Token::Variable(name.to_owned()));
        let value = token.map(|token| token.trim().to_owned()).or(self.store.token(in_variable.as_ref())?);
        let fetched = Remote::new(self, &location, value.clone()).index(None, &self.index_bound(name)).await?;
        let Fetched { bytes, tag } = fetched.ok_or_else(|| Error::failed("The market sent no index."))?;
        let index = Index::verify(bytes, Some(key)).and_then(unexpired).map_err(about_index(name))?;
        let (header, id) = (index.header(), Digest(random()?));
        let token = if token.is_some() { Some(Token::Stored(id)) } else { in_variable };
        self.store.change(|state| {
            let is_this = |market: &Market| market.id == header.id && header.signer.follows(&market.operator.key);
            if let Some((other, _)) = state.markets.iter().find(|(other, market)| *other != name && is_this(market)) {
                return Err(Error::invalid(format!(
                    "That is the market `{other}`. To move it, add it again under that name."
                )));
            }
            if state.markets.get(name).is_some_and(|known| !is_this(known)) {
                let cause = format!("`{name}` is another market, or has another key");
                return Err(distrust(
                    cause,
                    format!("Choose another name, or run `toolcrib market remove {name}` first."),
                ));
            }
            state.reclaim(name, &header.id, &header.signer)?;
            if let Some(value) = value.filter(|_| matches!(token, Some(Token::Stored(_)))) {
                self.store.put(&id, TOKEN, value.as_bytes())?;
            }
            self.accept(state, name, &index, tag, location, token)
        })?;
        Ok(index)
    }

    /// Forgets a market, and returns the packs that came from it. They stay.
    pub fn remove_market(&self, name: &PackName) -> Result<Vec<PackName>, Error> {
        self.store.read()?.market(name)?;
        self.store.change(|state| {
            let own = state.packs_from(name);
            let removed = state.markets.remove(name).filter(|_| !own.is_empty());
            state.removed.extend(removed.map(|market| (name.clone(), (market.id, market.operator.key))));
            Ok(own)
        })
    }

    /// Gets a market's index, and marks the installed versions that it yanks or revokes.
    pub async fn refresh(&self, name: &PackName) -> Result<Index, Error> {
        let market = self.store.read()?.market(name)?.clone();
        self.refresh_known(name, &market).await
    }

    async fn refresh_known(&self, name: &PackName, market: &Market) -> Result<Index, Error> {
        let token = self.store.token(market.token.as_ref()).map_err(about(&format!("The market `{name}`")))?;
        let (remote, bound) = (Remote::new(self, &market.location, token), self.index_bound(name));
        let (mut known, mut is_damaged) = (market.tag.as_deref(), false);
        let Fetched { bytes, tag } = loop {
            match remote.index(known.take(), &bound).await?.ok_or_else(|| self.store.index(market)) {
                Ok(fetched) => break fetched,
                Err(Some(kept)) => return unexpired(kept).map_err(about_index(name)),
                Err(None) => is_damaged = true,
            }
        };
        let digest = Digest::of(&bytes);
        let is_kept = self.store.path(&digest, INDEX).metadata().is_ok_and(|kept| kept.len() == bytes.len() as u64);
        if digest == market.index && is_kept && !is_damaged {
            return Index::known(digest, bytes).and_then(unexpired).map_err(about_index(name));
        }
        let index = Index::verify(bytes, Some(&market.operator.key)).map_err(about_index(name))?;
        check_follows(&index, market).and_then(|()| check_unexpired(&index)).map_err(about_index(name))?;
        self.store.change(|state| {
            let Market { location, token, .. } = state.market(name)?.clone();
            self.accept(state, name, &index, tag, location, token)
        })?;
        Ok(index)
    }

    fn accept(
        &self,
        state: &mut State,
        name: &PackName,
        index: &Index,
        tag: Option<String>,
        location: Location,
        token: Option<Token>,
    ) -> Result<(), Error> {
        // Under the lock, since another command may have accepted a later one meanwhile.
        state.markets.get(name).map_or(Ok(()), |known| check_follows(index, known)).map_err(about_index(name))?;
        self.store.put(&index.digest(), INDEX, index.bytes())?;
        let crate::Header { id, signer: operator, sequence, expires, .. } = index.header().clone();
        let market = Market { location, token, id, operator, sequence, expires, index: index.digest(), tag };
        state.markets.insert(name.clone(), market);
        for (pack, installed) in &mut state.packs {
            let was_revoked = installed.current.revoked.is_some();
            let own = installed.previous.iter_mut().chain([&mut installed.current]);
            for stored in own.filter(|stored| stored.source.heeds(name)) {
                let releases = index.listing(pack.as_str()).map(|listing| listing.releases).unwrap_or_default();
                if let Some(release) = releases.into_iter().find(|release| release.digest == stored.digest) {
                    (stored.yanked, stored.revoked) = (release.yanked, release.revoked.or(stored.revoked.take()));
                }
            }
            if let (false, Err(revoked)) = (was_revoked, installed.current.check_not_revoked(pack)) {
                self.warn(&revoked.message);
            }
        }
        Ok(())
    }

    /// Every market, refreshed if it can be. One that is out of reach is taken as it was, until that expires.
    pub async fn catalogs(&self) -> Result<&[Catalog], Error> {
        let each = async || {
            let mut catalogs = Vec::new();
            for (name, market) in self.store.read()?.markets {
                catalogs.push(self.catalog(name, &market).await);
            }
            Ok(catalogs)
        };
        self.catalogs.get_or_try_init(each).await.map(Vec::as_slice)
    }

    async fn catalog(&self, name: PackName, market: &Market) -> Catalog {
        let failure = match self.is_offline {
            true => None,
            false => match self.refresh_known(&name, market).await {
                Ok(index) => return Catalog { name, fault: None, index: Some(index) },
                Err(error) => Some(error),
            },
        };
        let index = self.store.index(market);
        let is_out_of_reach = |error: &Error| matches!(error.kind, ErrorKind::Transient | ErrorKind::Timeout);
        let fault = match (failure, &index) {
            (Some(error), index) if index.is_none() || !is_out_of_reach(&error) => Some(error),
            (failure, Some(kept)) => {
                failure.iter().for_each(|error| self.warn(&format!("{error} The last index of `{name}` is used.")));
                check_unexpired(kept).map_err(about_index(&name)).err()
            }
            (_, None) => {
                Some(Error::failed(format!("The index of `{name}` is damaged. Run `toolcrib market refresh`.")))
            }
        };
        Catalog { name, fault, index }
    }

    /// Searches every market that has no fault, or just this one.
    pub async fn search(&self, query: &str, market: Option<&PackName>, limit: usize) -> Result<Found, Error> {
        let (sound, faulty): (Vec<_>, Vec<_>) =
            self.named(market).await?.into_iter().partition(|one| one.fault.is_none());
        let faults: Vec<_> = faulty.iter().filter_map(|catalog| catalog.fault.as_ref()).collect();
        if let ([], [first, ..]) = (&sound[..], &faults[..]) {
            return Err((*first).clone());
        }
        faults.iter().for_each(|fault| self.warn(&format!("{fault} That market was left out.")));
        Ok(Found::among(&sound, query, limit))
    }

    /// A pack's listing, and its market: the one named, the one that it is installed from, or the only one that has it.
    pub async fn listing(&self, name: &PackName, market: Option<&PackName>) -> Result<(PackName, Listing), Error> {
        let installed = self.store.read()?.packs.remove(name);
        let market = market.or(installed.as_ref().and_then(|pack| pack.current.source.market()));
        let catalog = only_one_with(name, &self.named(market).await?)?;
        Ok((catalog.name.clone(), catalog.listing(name)?))
    }

    async fn named(&self, market: Option<&PackName>) -> Result<Vec<&Catalog>, Error> {
        market.map_or(Ok(()), |name| self.store.read()?.market(name).map(drop))?;
        let all = self.catalogs().await?.iter().filter(|catalog| market.is_none_or(|name| *name == catalog.name));
        Some(all.collect::<Vec<_>>()).filter(|all| !all.is_empty()).ok_or_else(no_markets)
    }

    pub(super) fn index_bound(&self, name: &PackName) -> Bound {
        let why = format!("the {} that one may be (`index_file` under [limits])", self.limits.index_file);
        Bound { what: format!("the index of `{name}`"), most: self.limits.index_file.0, why, is_exact: false }
    }
}

/// The one market that has a name. If several do, none is taken, or a market could shadow another's pack.
pub(super) fn only_one_with<'a>(name: &PackName, catalogs: &[&'a Catalog]) -> Result<&'a Catalog, Error> {
    match catalogs.iter().copied().filter(|catalog| catalog.has(name)).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => {
            Err(catalogs.iter().find_map(|catalog| catalog.fault.clone()).unwrap_or_else(|| unlisted(name, catalogs)))
        }
        ref several => {
            let names: Vec<_> = several.iter().map(|catalog| format!("`{}`", catalog.name)).collect();
            let cause =
                format!("the markets {} each have a pack named `{name}`, and one may shadow another", listed(&names));
            Err(distrust(cause, format!("Say which you mean: `toolcrib install {name} --market NAME`.")))
        }
    }
}

fn unlisted(name: &PackName, catalogs: &[&Catalog]) -> Error {
    let names = catalogs.iter().filter_map(|catalog| catalog.index()).flat_map(Index::lines).map(|(name, _)| name);
    let place = match catalogs {
        [] => return no_markets(),
        [only] => format!("The market `{}` has no", only.name),
        _ => "No market has a".to_owned(),
    };
    Error::not_found(format!("{place} pack `{name}`.{}", did_you_mean(name.as_str(), names)))
}

fn no_markets() -> Error {
    Error::not_found("There are no markets. The user adds one with `toolcrib market add NAME LOCATION --key FILE.pub`.")
}

fn about_index(name: &PackName) -> impl FnOnce(Error) -> Error {
    move |error| about(&format!("The index of the market `{name}`"))(error)
}

/// Refuses an index that could undo what a market is known to have said.
fn check_follows(index: &Index, known: &Market) -> Result<(), Error> {
    let (header, seen) = (index.header(), known.sequence);
    let cause = if header.id != known.id || !header.signer.follows(&known.operator.key) {
        "it is that of another market".to_owned()
    } else if header.sequence < seen {
        format!("it is number {}, which is older than the number {seen} that was seen before", header.sequence)
    } else if header.sequence == seen && index.digest() != known.index {
        format!("it is number {seen}, but not the number {seen} that was seen before")
    } else {
        return Ok(());
    };
    Err(distrust(cause, "A mirror may be behind: try again later, or tell its operator."))
}

fn check_unexpired(index: &Index) -> Result<(), Error> {
    if !index.header().has_expired() {
        return Ok(());
    }
    let cause = format!("it expired at {}, so it may be hiding a revocation", index.header().expires);
    Err(distrust(cause, "Check this machine's clock. Its operator signs it again with `toolcrib market renew`."))
}

fn unexpired(index: Index) -> Result<Index, Error> {
    check_unexpired(&index).map(|()| index)
}
