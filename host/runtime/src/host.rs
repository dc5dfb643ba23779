//! What every session shares.

mod builder;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use toolcrib_link::Machines;
use toolcrib_link::channel::Keeper;
use toolcrib_market::Client;
use toolcrib_policy::{Config, Error, Grant};

pub use self::builder::HostBuilder;
use crate::engine::Engine;
use crate::events::Broadcast;
use crate::registry::Registry;
use crate::remote::Lines;
use crate::slots::Slots;
use crate::{AuditSink, Folders, HttpStandIn, Model, Pack, SecretSource, SessionBuilder, WorkspaceConfig};

/// The engine, the packs and the limits. Cloning it is cheap, and clones share all of them.
#[derive(Clone)]
pub struct Host(pub(crate) Arc<Shared>);

#[derive(Clone)]
pub(crate) struct Shared {
    pub(crate) folders: Folders,
    pub(crate) config: Config,
    pub(crate) user_ignore_file: bool,
    pub(crate) registry: Registry,
    pub(crate) engine: Arc<Engine>,
    pub(crate) slots: Arc<Slots>,
    pub(crate) is_tenant: bool,
    pub(crate) events: Arc<Broadcast>,
    pub(crate) model: Option<Arc<dyn Model>>,
    pub(crate) calls_bring_a_model: bool,
    pub(crate) egress: Arc<toolcrib_egress::Egress>,
    pub(crate) audit: Option<Arc<dyn AuditSink>>,
    pub(crate) secrets: Option<Arc<dyn SecretSource>>,
    pub(crate) http_stand_in: Option<Arc<dyn HttpStandIn>>,
    variables: Option<BTreeMap<String, String>>,
    pub(crate) calls_made: Arc<AtomicU64>,
    machines: Machines,
    pub(crate) lines: Arc<Lines>,
    pub(crate) upkeep: Arc<crate::retention::Upkeep>,
    /// Only a machine's daemon has one.
    keeper: Option<Keeper>,
}

/// What [`Host::pack_changes`] returns.
#[derive(Debug)]
pub struct PackChanges(tokio::sync::watch::Receiver<()>);

impl Host {
    /// A host with no packs and the default config, which keeps its files in `folders`.
    pub fn builder(folders: Folders) -> HostBuilder {
        HostBuilder::new(folders)
    }

    /// Starts a session in the workspace at `root`.
    pub fn session(&self, root: impl Into<PathBuf>) -> SessionBuilder {
        SessionBuilder::new(self.clone(), root.into())
    }

    /// The config in force.
    pub fn config(&self) -> &Config {
        &self.0.config
    }

    /// Where it keeps its files.
    pub fn folders(&self) -> &Folders {
        &self.0.folders
    }

    /// The other machines that it can use.
    pub fn machines(&self) -> &Machines {
        &self.0.machines
    }

    /// What keeps a machine's daemon from ending. None in any other host.
    pub(crate) fn keeper(&self) -> Option<&Keeper> {
        self.0.keeper.as_ref()
    }

    /// The same host under a remote workspace's own config. Slots, events, links and installed packs stay shared.
    pub(crate) fn tightened(&self, workspace: WorkspaceConfig) -> Result<Self, Error> {
        let config = workspace.in_force.clone();
        let (registry, egress) = (self.0.registry.tightened(workspace), egress(&config)?);
        registry.check_names(&config)?;
        Ok(Self(Arc::new(Shared { config, registry, egress, ..Shared::clone(&self.0) })))
    }

    /// Each pack that it was built with, and its grant, by name. The installed ones are in [`Folders::store`].
    pub fn packs(&self) -> impl Iterator<Item = (&Pack, &Grant)> {
        self.0.registry.fixed().map(|entry| (&entry.pack, &entry.grant))
    }

    /// Compiles a pack now, or loads it from the cache, so that its first call need not. This blocks.
    pub fn precompile(&self, pack: &str) -> Result<(), Error> {
        let entry =
            self.0.registry.entry(pack).ok_or_else(|| Error::not_found(format!("There is no pack `{pack}`.")))?;
        let owner = entry.registered()?;
        if owner.pack.native().is_some() { Ok(()) } else { owner.prepare(&self.0.engine).map(drop) }
    }

    /// The same for a pack that the host does not have, which shows that it could run here. None of it runs.
    pub fn compile(&self, pack: &Pack) -> Result<(), Error> {
        self.0.engine.prepare(pack).map(drop)
    }

    /// Compiles a pack into the store, for any processor of this architecture, so that an image that holds
    /// the store compiles nothing when it runs. This blocks.
    pub fn compile_into_store(&self, pack: &Pack) -> Result<(), Error> {
        self.0.engine.compile_portable(pack)
    }

    /// Deletes what was compiled into the store, except for the packs of these [digests](Pack::digest).
    pub fn keep_compiled_in_store(&self, digests: &[String]) {
        self.0.engine.keep_portable(digests);
    }

    /// Waits for each change to the [installed](HostBuilder::installed) packs or to the [servers](HostBuilder::servers).
    pub fn pack_changes(&self) -> PackChanges {
        PackChanges(self.0.registry.watch.changes())
    }

    /// A client for the user's markets and store, which goes by this host's limits and network settings.
    pub fn market_client(&self) -> Client {
        let vet = |bytes: &[u8], limits: &_| Pack::from_bytes(bytes.to_vec(), limits).map(drop);
        Client::new(self.0.folders.store(), self.0.egress.clone(), self.0.config.limits.clone(), vet)
    }

    /// Says why compiled code cannot be kept, if it cannot. Packs then compile at every start.
    pub fn check_cache(&self) -> Result<(), Error> {
        self.0.engine.check_cache()
    }

    /// The variables that packs can be granted.
    pub(crate) fn variable_names(&self) -> Vec<String> {
        match &self.0.variables {
            Some(given) => given.keys().cloned().collect(),
            None => std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).collect(),
        }
    }

    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        variable(&self.0.variables, name)
    }
}

fn egress(config: &Config) -> Result<Arc<toolcrib_egress::Egress>, Error> {
    Ok(Arc::new(toolcrib_egress::Egress::new(&config.network, |name| std::env::var(name).ok())?))
}

fn variable(given: &Option<BTreeMap<String, String>>, name: &str) -> Option<String> {
    given.as_ref().map_or_else(|| std::env::var(name).ok(), |given| given.get(name).cloned())
}

impl PackChanges {
    /// Returns once a pack has been installed, updated, removed, revoked or granted differently since the last time.
    pub async fn next(&mut self) {
        if self.0.changed().await.is_err() {
            std::future::pending().await
        }
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.packs().map(|(pack, _)| pack)).finish()
    }
}
