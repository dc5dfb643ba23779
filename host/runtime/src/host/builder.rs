//! Setting up a host.

use std::collections::BTreeMap;
use std::num::NonZeroU8;
use std::sync::Arc;

use toolcrib_link::Machines;
use toolcrib_link::channel::Keeper;
use toolcrib_policy::{Config, Error, Grant, Origin, PackSettings, quote};

use super::{Host, Shared, egress, variable};
use crate::engine::Engine;
use crate::model::Endpoint;
use crate::registry::Registry;
use crate::slots::Slots;
use crate::{AuditSink, Folders, HttpStandIn, Model, NativePack, Pack, SecretSource, Servers};

/// Sets up a [`Host`].
#[must_use]
pub struct HostBuilder {
    folders: Folders,
    parts: Parts,
}

#[derive(Default)]
struct Parts {
    config: Config,
    operator: Option<Host>,
    share: Option<NonZeroU8>,
    serves_tenants: bool,
    user_ignore_file: bool,
    installed: bool,
    built_in: Vec<Result<Pack, Error>>,
    packs: Vec<(Pack, Grant)>,
    native: Vec<NativePack>,
    servers: Option<Arc<dyn Servers>>,
    audit: Option<Arc<dyn AuditSink>>,
    model: Option<Arc<dyn Model>>,
    calls_bring_a_model: bool,
    secrets: Option<Arc<dyn SecretSource>>,
    http_stand_in: Option<Arc<dyn HttpStandIn>>,
    variables: Option<BTreeMap<String, String>>,
    machines: Option<Machines>,
    keeper: Option<Keeper>,
    engine: Option<Arc<Engine>>,
}

impl HostBuilder {
    pub(super) fn new(folders: Folders) -> Self {
        Self { folders, parts: Parts::default() }
    }

    /// Sets the mode, limits and path rules. No config file is read unless the caller reads one.
    pub fn config(mut self, config: Config) -> Self {
        self.parts.config = config;
        self
    }

    /// Reads the user's own git config: walks honour the ignore file that it names, and commands commit as the user.
    pub fn user_ignore_file(mut self) -> Self {
        self.parts.user_ignore_file = true;
        self
    }

    /// Adds components that ship with the program, such as `toolcrib_builtin::PACKS`. Each is granted
    /// what it asks for, less what the config takes away, and may import `admin`.
    pub fn built_in(mut self, components: &[&'static [u8]]) -> Self {
        self.parts.built_in.extend(components.iter().map(|&component| Pack::new(component.into(), Origin::BuiltIn)));
        self
    }

    /// The same from each component, its `pack.toml` and its SHA-256 in hexadecimal, as `toolcrib_builtin::DESCRIBED`
    /// has them. They are taken on trust, so a host starts and calls cached packs without reading the components.
    pub fn built_in_described(mut self, packs: &[(&'static [u8], &[u8], &str)]) -> Self {
        let described = packs.iter().map(|&(component, manifest, digest)| Pack::described(component, manifest, digest));
        self.parts.built_in.extend(described);
        self
    }

    /// Adds a pack that is not trusted. It holds what is both in its manifest and in `grant`.
    ///
    /// ```no_run
    /// use toolcrib::{Folders, Grant, Host, Limits, Pack, Tier};
    ///
    /// let pack = Pack::from_file("todo.wasm".as_ref(), &Limits::default())?;
    /// let mut grant = Grant::new(Tier::Safe);
    /// grant.allow("read=src")?;
    /// let host = Host::builder(Folders::under("state")).pack(pack, grant).build()?;
    /// # Ok::<(), toolcrib::Error>(())
    /// ```
    pub fn pack(mut self, pack: Pack, grant: Grant) -> Self {
        self.parts.packs.push((pack, grant));
        self
    }

    /// Adds the packs in [`Folders::store`], each with the grant that its user gave it, and follows the store as
    /// it changes. A pack that is added here in another way hides an installed one of its name.
    pub fn installed(mut self) -> Self {
        self.parts.installed = true;
        self
    }

    /// Sends every call, refusal, approval and commit to `sink`.
    pub fn audit(mut self, sink: Arc<dyn AuditSink>) -> Self {
        self.parts.audit = Some(sink);
        self
    }

    /// Takes the secrets that packs were granted from `source`, such as a [`SecretStore`](crate::SecretStore).
    pub fn secrets(mut self, source: Arc<dyn SecretSource>) -> Self {
        self.parts.secrets = Some(source);
        self
    }

    /// Lets `stand_in` answer packs' own requests.
    pub fn http_stand_in(mut self, stand_in: Arc<dyn HttpStandIn>) -> Self {
        self.parts.http_stand_in = Some(stand_in);
        self
    }

    /// Gives packs, and their children, the variables that they were granted from these instead of from the process's.
    pub fn variables(mut self, variables: BTreeMap<String, String>) -> Self {
        self.parts.variables = Some(variables);
        self
    }

    /// Adds tools of the embedder's own.
    pub fn native(mut self, pack: NativePack) -> Self {
        self.parts.native.push(pack);
        self
    }

    /// Adds other MCP servers' tools, such as those of `toolcrib_mcp::Gateway`, and lets the `mcp` pack manage them.
    pub fn servers(mut self, servers: Arc<dyn Servers>) -> Self {
        self.parts.servers = Some(servers);
        self
    }

    /// Lets the packs that were granted `model` use this one.
    pub fn model(mut self, model: Arc<dyn Model>) -> Self {
        self.parts.model = Some(model);
        self
    }

    /// Lists the tools that need a model though the host has none, since each call [brings one](crate::Call::model).
    pub fn calls_bring_a_model(mut self) -> Self {
        self.parts.calls_bring_a_model = true;
        self
    }

    /// Has idle instances keep little memory, as suits a host whose [tenants](Host::tenant) come to use hundreds. A host
    /// does so unasked only if a tenant is built before its first pack is compiled or called.
    pub fn serves_tenants(mut self) -> Self {
        self.parts.serves_tenants = true;
        self
    }

    /// Gives a [tenant](Host::tenant) this much of its operator's `calls`, `queue`, `parked` and `total_memory`,
    /// instead of `tenant_share` under the operator's `[limits]`. Shares may add up to more than the whole.
    pub fn share(mut self, percent: NonZeroU8) -> Self {
        self.parts.share = Some(percent);
        self
    }

    /// Uses these machines instead of [`Folders::machines`]. A program that is not `toolcrib` names the binary to copy
    /// to them this way.
    pub fn machines(mut self, machines: Machines) -> Self {
        self.parts.machines = Some(machines);
        self
    }

    /// For a machine's daemon, whose hosts share the engine of its first.
    pub(crate) fn far(mut self, keeper: Keeper, first: Option<&Host>) -> Self {
        (self.parts.keeper, self.parts.engine) = (Some(keeper), first.map(|first| first.0.engine.clone()));
        self
    }

    pub(crate) fn under(mut self, operator: &Host) -> Self {
        self.parts.operator = Some(operator.clone());
        self
    }

    /// Reads the manifests. Nothing is compiled, and no file is written.
    pub fn build(self) -> Result<Host, Error> {
        let Self { folders, mut parts } = self;
        let registry = parts.registry(&folders)?;
        let Parts {
            config, operator, share, user_ignore_file, audit, model, secrets, http_stand_in, variables, ..
        } = parts;
        let (engine, slots) = match operator.as_ref().map(|Host(operator)| operator) {
            Some(operator) => {
                let limits = &operator.config.limits;
                let share = share.unwrap_or(limits.tenant_share);
                (operator.engine.clone(), Slots::share_of(&operator.slots, limits, share))
            }
            None => {
                let engine = parts.engine.unwrap_or_else(|| Arc::new(Engine::new(&folders, &config.limits)));
                (engine, Slots::new(&config.limits))
            }
        };
        if parts.serves_tenants || operator.is_some() {
            engine.expect_tenants();
        }
        let egress = egress(&config)?;
        let model = match (model, &config.model) {
            (None, Some(settings)) => {
                let endpoint =
                    Endpoint::new(settings, egress.clone(), secrets.clone(), |name| variable(&variables, name))?;
                Some(Arc::new(endpoint) as _)
            }
            (own, _) => own,
        };
        Ok(Host(Arc::new(Shared {
            egress,
            machines: parts.machines.unwrap_or_else(|| folders.machines()),
            lines: Arc::default(),
            upkeep: Arc::default(),
            keeper: parts.keeper,
            folders,
            config,
            user_ignore_file,
            registry,
            engine,
            slots: Arc::new(slots),
            is_tenant: operator.is_some(),
            events: Arc::default(),
            model,
            calls_bring_a_model: parts.calls_bring_a_model,
            audit,
            secrets,
            http_stand_in,
            variables,
            calls_made: Arc::default(),
        })))
    }
}

/// A built-in pack with the config's settings. A tenant has its operator's, since one can name a program or a
/// host on the operator's network.
fn set_up(pack: Pack, own: &PackSettings, operator: Option<&Host>) -> Result<Pack, Error> {
    let name = &pack.manifest().name;
    let wrong = |why: &str| Error::invalid(format!("[packs.{name}.settings] in the config: {why}"));
    let mut values = own.settings.clone();
    if let Some(operator) = operator {
        values = operator.config().packs.get(name).map(|theirs| theirs.settings.clone()).unwrap_or_default();
        if let Some((key, _)) = own.settings.iter().find(|&(key, value)| values.get(key) != Some(value)) {
            return Err(wrong(&format!("A tenant cannot set {}. Move it to the operator's config.", quote(key))));
        }
    }
    // Most packs have no settings, and every start comes through here.
    if values.is_empty() && pack.manifest().settings.iter().next().is_none() {
        return Ok(pack);
    }
    pack.with_settings(values).map_err(|error| wrong(&error.message))
}

impl Parts {
    fn registry(&mut self, folders: &Folders) -> Result<Registry, Error> {
        let (config, mut registry) = (&self.config, Registry::default());
        let inherited = self.operator.iter().flat_map(Host::packs).map(|(pack, _)| pack);
        let inherited = inherited.filter(|pack| pack.origin() == Origin::BuiltIn).cloned().map(Ok);
        for pack in inherited.chain(self.built_in.drain(..)) {
            let pack = pack?;
            let settings = config.packs.get(&pack.manifest().name).cloned().unwrap_or_default();
            let pack = set_up(pack, &settings, self.operator.as_ref())?;
            let manifest = pack.manifest();
            let grant = Grant::as_requested(manifest, manifest.highest_tier()).narrowed(&settings);
            registry.add(pack, grant)?;
        }
        self.packs.drain(..).try_for_each(|(pack, grant)| registry.add(pack.with_default_settings()?, grant))?;
        for native in &self.native {
            let (pack, grant) = native.granted(Origin::Native)?;
            registry.add(pack, grant)?;
        }
        registry.check_names(config)?;
        registry.follow(self.installed.then(|| folders.store()), self.servers.take(), config);
        Ok(registry)
    }
}
