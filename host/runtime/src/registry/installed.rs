//! The user's installed packs, as the store has them at this moment.
//!
//! Each look checks the store's stamp, so a change counts from the next call. What is running already is
//! ended by a thread that looks on its own. A pack's manifest is read when it is first described, and its
//! file when it is first called, so that many packs cost little at the start.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use toolcrib_market::{Installed as Record, Stamp, Store};
use toolcrib_packfile::Outline;
use toolcrib_policy::{Config, Error, Grant, Manifest, PackName, Refusal, Rule};

use super::{Registered, Watch};
use crate::{Pack, rules};

pub(crate) struct Installed {
    pub(crate) store: Store,
    config: Config,
    shelf: Mutex<Option<Shelf>>,
    watch: Arc<Watch>,
}

struct Shelf {
    stamp: Stamp,
    packs: BTreeMap<PackName, Arc<Shelved>>,
}

pub(crate) struct Shelved {
    pub(crate) name: PackName,
    pub(crate) record: Record,
    /// Whether the config names its tools, which then have to be checked against its manifest.
    pub(super) is_ruled: bool,
    owner: Weak<Installed>,
    withdrawn: CancellationToken,
    manifest: OnceLock<Manifest>,
    assets: OnceLock<Vec<String>>,
    registered: OnceLock<Arc<Registered>>,
}

impl Installed {
    pub(super) fn new(store: Store, config: Config, watch: Arc<Watch>) -> Arc<Self> {
        Arc::new(Self { store, config, shelf: Mutex::default(), watch })
    }

    pub(super) fn all(self: &Arc<Self>) -> Vec<Arc<Shelved>> {
        self.look(|packs| packs.values().cloned().collect())
    }

    pub(super) fn get(self: &Arc<Self>, name: &str) -> Option<Arc<Shelved>> {
        self.look(|packs| packs.get(name).cloned())
    }

    pub(super) fn look<T>(self: &Arc<Self>, read: impl FnOnce(&BTreeMap<PackName, Arc<Shelved>>) -> T) -> T {
        let mut shelf = self.shelf.lock();
        if let Some(current) = shelf.as_ref().filter(|shelf| self.store.is_current(&shelf.stamp)) {
            return read(&current.packs);
        }
        let (state, stamp) = self.store.read_stamped();
        // A state that cannot be read grants nothing.
        let records =
            state.inspect_err(|error| tracing::warn!("no installed pack can be used: {error}")).unwrap_or_default();
        let is_first = shelf.is_none();
        let (mut gone, mut has_changed) = (shelf.take().map(|shelf| shelf.packs).unwrap_or_default(), false);
        let shelve = |(name, record): (PackName, Record)| {
            let withdrawn = match gone.get(&name).cloned() {
                Some(old) if old.record == record => return gone.remove_entry(&name).unwrap_or((name, old)),
                Some(old) if takes_nothing(&record, &old.record) => gone.remove(&name).unwrap_or(old).withdrawn.clone(),
                _ => CancellationToken::new(),
            };
            has_changed = true;
            let (is_ruled, owner) = (rules::name_tools_of(&self.config, &name), Arc::downgrade(self));
            let (manifest, assets, registered) = Default::default();
            (name.clone(), Arc::new(Shelved { name, record, is_ruled, owner, withdrawn, manifest, assets, registered }))
        };
        let packs = records.packs.into_iter().filter(|(name, _)| !name.is_reserved()).map(shelve).collect();
        gone.values().for_each(|old| old.withdrawn.cancel());
        let found = read(&shelf.insert(Shelf { stamp, packs }).packs);
        drop(shelf);
        self.watch.report(!gone.is_empty(), !is_first && (has_changed || !gone.is_empty()));
        found
    }
}

/// Whether all that ran under `old` may go on under `new`.
fn takes_nothing(new: &Record, old: &Record) -> bool {
    let grants = old.grant.as_ref().zip(new.grant.as_ref());
    (new.current.digest, &new.current.revoked, &new.settings)
        == (old.current.digest, &old.current.revoked, &old.settings)
        && grants.is_some_and(|(old, new)| old.is_within(new))
}

impl Shelved {
    /// Its grant, unless it has none or its market has revoked it.
    pub(super) fn grant(&self) -> Result<&Grant, Error> {
        let name = &self.name;
        self.record.current.check_not_revoked(name)?;
        self.record.grant.as_ref().ok_or_else(|| {
            let remedy = format!("The user can give it one again with `toolcrib grant {name}`.");
            Refusal::new(Rule::Grant, format!("the grant of `{name}` was revoked"), remedy).into()
        })
    }

    pub(super) fn is_unread(&self) -> bool {
        self.registered.get().is_none() && self.grant().is_ok()
    }

    /// A failure is not kept, so that mending the file is enough.
    pub(super) fn manifest(&self) -> Result<&Manifest, Error> {
        self.grant()?;
        if let Some(manifest) = self.manifest.get() {
            return Ok(manifest);
        }
        let owner = self.owner()?;
        let (manifest, _) =
            owner.store.manifest(&self.name, &self.record.current)?.with_settings(self.record.settings.clone())?;
        rules::check_names(&owner.config, &manifest)?;
        Ok(self.manifest.get_or_init(|| manifest))
    }

    /// The names of its assets. A search for skills asks every pack, so the file is not kept for that.
    pub(crate) fn assets(&self) -> Result<&[String], Error> {
        self.manifest()?;
        if let Some(names) = self.assets.get() {
            return Ok(names);
        }
        let names = match self.registered.get() {
            Some(registered) => registered.pack.assets().map(str::to_owned).collect(),
            None => {
                Outline::of(&self.owner()?.store.pack(&self.name, &self.record.current)?)?.assets.into_keys().collect()
            }
        };
        Ok(self.assets.get_or_init(|| names))
    }

    pub(super) fn registered(&self) -> Result<Arc<Registered>, Error> {
        let (grant, Record { current, settings, publisher, .. }) = (self.grant()?, &self.record);
        if let Some(registered) = self.registered.get() {
            return Ok(registered.clone());
        }
        let owner = self.owner()?;
        let pack = Pack::installed(owner.store.pack(&self.name, current)?, current.digest.hex())?
            .with_settings(settings.clone())?;
        if pack.manifest().name != self.name {
            return Err(Error::failed(format!(
                "The store has another pack under the name `{}`. Install it again.",
                self.name
            )));
        }
        rules::check_names(&owner.config, pack.manifest())?;
        owner.watch.start();
        let keeper = publisher.as_ref().map_or(current.digest.to_string(), |publisher| publisher.key.to_string());
        Ok(self.registered.get_or_init(|| Registered::new(pack, grant.clone(), keeper, self.withdrawn.clone())).clone())
    }

    fn owner(&self) -> Result<Arc<Installed>, Error> {
        self.owner.upgrade().ok_or_else(|| Error::failed("The host has ended."))
    }
}
