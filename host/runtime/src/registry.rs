//! The host's packs, each with its grant and its compiled code.

mod installed;
mod served;
mod watch;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

pub(crate) use installed::{Installed, Shelved};
use served::Served;
use tokio::sync::{Mutex, OwnedMutexGuard, oneshot};
use tokio_util::sync::CancellationToken;
use toolcrib_market::Store;
use toolcrib_policy::{
    Config, Error, Glance, Grant, Manifest, Origin, Refusal, Rule, ToolName, ToolSpec, did_you_mean, quote,
};

use watch::Watch;

use crate::engine::{Code, Engine, Prepared};
use crate::rules::{self, Followed};
use crate::{Pack, Servers, Session, WorkspaceConfig};

#[derive(Clone, Default)]
pub(crate) struct Registry {
    /// Those that the host was built with. Each hides a server or an installed pack of its name.
    fixed: BTreeMap<String, Arc<Registered>>,
    /// A server hides an installed pack too, which would otherwise take over the rules that name it.
    pub(crate) served: Option<Arc<Served>>,
    pub(crate) installed: Option<Arc<Installed>>,
    pub(crate) watch: Arc<Watch>,
    pub(crate) rules: Arc<Followed>,
}

pub(crate) struct Registered {
    pub(crate) pack: Pack,
    pub(crate) grant: Grant,
    /// Tells it from another version of its pack, or the same with other settings.
    pub(crate) serial: u64,
    /// Whose state it shares: its publisher's, or for a pack with none just its own.
    pub(crate) keeper: String,
    /// Cancelled once an installed pack is removed, replaced, revoked or granted less.
    pub(crate) withdrawn: CancellationToken,
    code: OnceLock<Arc<Code>>,
    /// Held by the one thread that compiles for waiting calls.
    compiling: Arc<Mutex<()>>,
}

/// A pack as it is listed, which for an installed one does not take reading its file.
#[derive(Clone)]
pub(crate) enum Entry {
    /// One that the host was built with, or a server as it is now.
    Fixed(Arc<Registered>),
    Installed(Arc<Shelved>),
}

/// One tool of a registered pack.
#[derive(Clone)]
pub(crate) struct Tool {
    pub(crate) owner: Arc<Registered>,
    index: usize,
}

impl Registry {
    pub(crate) fn add(&mut self, pack: Pack, grant: Grant) -> Result<(), Error> {
        let name = pack.manifest().name.to_string();
        if self.fixed.contains_key(&name) {
            return Err(Error::invalid(format!(
                "Two packs are named `{name}`, so their tools would clash. Leave one out."
            )));
        }
        self.fixed.insert(name, Registered::new(pack, grant, String::new(), CancellationToken::new()));
        Ok(())
    }

    /// Adds the sources whose packs change while the host runs.
    pub(crate) fn follow(&mut self, store: Option<Store>, servers: Option<Arc<dyn Servers>>, config: &Config) {
        self.installed = store.map(|store| Installed::new(store, config.clone(), self.watch.clone()));
        self.served = servers.map(|servers| Served::new(servers, config.clone(), self.watch.clone()));
        let (installed, served) =
            (self.installed.as_ref().map(Arc::downgrade), self.served.as_ref().map(Arc::downgrade));
        if installed.is_some() || served.is_some() {
            let (rules, watch) = (self.rules.clone(), Arc::downgrade(&self.watch));
            let _ = self.watch.look.set(Box::new(move || {
                watch.upgrade().into_iter().for_each(|watch| watch.report(false, rules.look()));
                let installed = installed.as_ref().and_then(Weak::upgrade).map(|installed| installed.look(|_| ()));
                served.as_ref().and_then(Weak::upgrade).map(|served| served.look(|_| ())).or(installed).is_some()
            }));
        }
    }

    /// The same packs under a workspace's config, which may narrow the built-in ones and add to the rules.
    pub(crate) fn tightened(&self, workspace: WorkspaceConfig) -> Self {
        let mut fixed = self.fixed.clone();
        for (name, settings) in &workspace.in_force.packs {
            fixed.entry(name.to_string()).and_modify(|owner| {
                let grant = owner.grant.clone().narrowed(settings);
                *owner = Registered::new(owner.pack.clone(), grant, owner.keeper.clone(), owner.withdrawn.clone());
            });
        }
        Self { fixed, rules: Arc::new(self.rules.under(workspace)), ..self.clone() }
    }

    /// Refuses a narrowing, a rule or a hook that applies to nothing, which would leave the user believing in it.
    pub(crate) fn check_names(&self, config: &Config) -> Result<(), Error> {
        let built_in = || {
            let packs = self.fixed().map(|entry| &entry.pack).filter(|pack| pack.origin() == Origin::BuiltIn);
            packs.map(|pack| pack.manifest().name.as_str())
        };
        if let Some(name) = config.packs.keys().find(|name| !built_in().any(|known| known == name.as_str())) {
            let near = did_you_mean(name.as_str(), built_in());
            return Err(Error::invalid(format!(
                "The config has [packs.{name}], which is not a built-in pack.{near} Narrow an installed one with `toolcrib revoke`."
            )));
        }
        self.fixed().try_for_each(|entry| rules::check_names(config, entry.pack.manifest()))
    }

    /// Notices a change to the rules, which changes what is listed.
    pub(crate) fn look_at_rules(&self) {
        self.watch.report(false, self.rules.look());
    }

    pub(crate) fn fixed(&self) -> impl Iterator<Item = &Arc<Registered>> {
        self.fixed.values()
    }

    /// Those that the host was built with, and then the servers and the installed ones as they are now.
    pub(crate) fn entries(&self) -> Vec<Entry> {
        self.look_at_rules();
        let mut served = self.served.as_ref().map(|served| served.look(Clone::clone)).unwrap_or_default();
        served.retain(|name, _| !self.fixed.contains_key(name));
        let is_taken = |name: &str| self.fixed.contains_key(name) || served.contains_key(name);
        let installed = self.installed.iter().flat_map(|installed| installed.all());
        let visible = installed.filter(|shelved| !is_taken(shelved.name.as_str())).map(Entry::Installed);
        self.fixed().chain(served.values()).cloned().map(Entry::Fixed).chain(visible).collect()
    }

    pub(crate) fn entry(&self, name: &str) -> Option<Entry> {
        let served = || self.served.as_ref()?.look(|packs| packs.get(name).cloned());
        let installed = || self.installed.as_ref()?.get(name).map(Entry::Installed);
        self.fixed.get(name).cloned().or_else(served).map(Entry::Fixed).or_else(installed)
    }

    /// The tool of this full name or wire name, whether or not it may be used. This may read its pack's file.
    pub(crate) fn find(&self, name: &str) -> Result<Option<Tool>, Error> {
        let Some((entry, tool)) = ToolName::split(name).and_then(|(pack, tool)| Some((self.entry(pack)?, tool))) else {
            return Ok(None);
        };
        Ok(entry.registered()?.tool(tool))
    }

    /// Reads a tool's pack if it is yet to be read, on a thread that may block.
    pub(crate) async fn preload(&self, name: &str) {
        if let Some(Entry::Installed(shelved)) = ToolName::split(name).and_then(|(pack, _)| self.entry(pack))
            && shelved.is_unread()
        {
            // Finding the tool meets any error again.
            let _ = tokio::task::spawn_blocking(move || shelved.registered().map(drop)).await;
        }
    }
}

impl Entry {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Fixed(owner) => owner.pack.manifest().name.as_str(),
            Self::Installed(shelved) => shelved.name.as_str(),
        }
    }

    pub(crate) fn registered(&self) -> Result<Arc<Registered>, Error> {
        match self {
            Self::Fixed(owner) => Ok(owner.clone()),
            Self::Installed(shelved) => shelved.registered(),
        }
    }

    /// Its manifest, unless something keeps the whole pack from use.
    pub(crate) fn manifest(&self) -> Result<&Manifest, Error> {
        match self {
            Self::Fixed(owner) => Ok(owner.pack.manifest()),
            Self::Installed(shelved) => shelved.manifest(),
        }
    }

    /// Refuses a tool above its pack's grant or the mode's ceiling, or one that a rule denies.
    pub(crate) fn check_usable(&self, spec: &ToolSpec, session: &Session) -> Result<(), Error> {
        let (grant, origin) = self.grant()?;
        if let Self::Fixed(owner) = self {
            owner.pack.check_offered(spec, session.root())?;
        }
        Ok(check_usable(self.manifest()?, spec, grant, origin, session)?)
    }

    /// The tools that a session may use.
    pub(crate) fn usable(&self, session: &Session) -> Vec<&ToolSpec> {
        let all = self.manifest().into_iter().flat_map(|manifest| &manifest.tools);
        all.filter(|spec| self.check_usable(spec, session).is_ok()).collect()
    }

    /// The same in outline, without reading an installed pack's manifest.
    pub(crate) fn glances(&self, session: &Session) -> Vec<Glance> {
        match self {
            Self::Installed(shelved) if !shelved.is_ruled && session.is_bound_by_its_mode_alone() => {
                let (Ok(grant), mode) = (shelved.grant(), session.mode()) else { return Vec::new() };
                let is_denied = |tool: &str| {
                    session.host().with_rules(|config| {
                        config.tool_patterns().next().is_some()
                            && !ToolName::new(&shelved.name, tool)
                                .is_ok_and(|name| config.check_not_denied(&name, &mode).is_ok())
                    })
                };
                let usable = shelved.record.current.tools.iter().filter(|(tool, glance)| {
                    glance.tier <= grant.tier && mode.allows(self.name(), glance, Origin::Installed) && !is_denied(tool)
                });
                usable.map(|(_, glance)| glance.clone()).collect()
            }
            _ => self.usable(session).into_iter().map(ToolSpec::glance).collect(),
        }
    }

    fn grant(&self) -> Result<(&Grant, Origin), Error> {
        match self {
            Self::Fixed(owner) => Ok((&owner.grant, owner.pack.origin())),
            Self::Installed(shelved) => Ok((shelved.grant()?, Origin::Installed)),
        }
    }
}

impl Registered {
    pub(crate) fn new(pack: Pack, grant: Grant, keeper: String, withdrawn: CancellationToken) -> Arc<Self> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let (serial, code, compiling) = (MADE.fetch_add(1, Relaxed), OnceLock::new(), Arc::default());
        Arc::new(Self { pack, grant, serial, keeper, withdrawn, code, compiling })
    }

    /// Its tool of this short name.
    pub(crate) fn tool(self: Arc<Self>, name: &str) -> Option<Tool> {
        let index = self.pack.manifest().tools.iter().position(|spec| spec.name.tool() == name)?;
        Some(Tool { owner: self, index })
    }

    pub(crate) fn withdrawal(&self) -> Refusal {
        let cause = format!(
            "the pack {} was removed, replaced, revoked or granted less",
            quote(self.pack.manifest().name.as_str())
        );
        Refusal::new(Rule::Grant, cause + " during the call", "Make the call again.")
    }

    /// Compiles the pack, or loads it from the cache, the first time that it is needed.
    pub(crate) fn prepare(&self, engine: &Engine) -> Result<&Prepared, Error> {
        let code = self.code.get_or_init(|| engine.code_of(&self.pack));
        code.get_or_init(|| engine.prepare(&self.pack)).as_ref().map_err(Error::clone)
    }

    fn is_prepared(&self) -> bool {
        self.code.get().is_some_and(|code| code.get().is_some())
    }

    /// The same without blocking. Compiling has a thread of its own, which neither a cancelled call
    /// nor the end of the program has to wait for.
    pub(crate) async fn prepared(self: &Arc<Self>, engine: &Arc<Engine>) -> Result<&Prepared, Error> {
        if !self.is_prepared() {
            let turn = self.compiling.clone().lock_owned().await;
            if !self.is_prepared() && self.start_preparing(engine, turn).await.is_err() {
                return Err(Error::failed(format!("The compiler failed on the pack `{}`.", self.pack.manifest().name)));
            }
        }
        self.prepare(engine)
    }

    /// Fails if a call would have to wait for the compiler, which it then sets to work.
    pub(crate) fn check_compiled(self: &Arc<Self>, engine: &Arc<Engine>) -> Result<(), Error> {
        if self.is_prepared() || !engine.lacks(&self.pack) {
            return Ok(());
        }
        if let Ok(turn) = self.compiling.clone().try_lock_owned() {
            drop(self.start_preparing(engine, turn));
        }
        Err(Error::failed(format!("The pack `{}` is still being compiled.", self.pack.manifest().name)))
    }

    /// What it returns fails if the thread does, or cannot be started.
    fn start_preparing(self: &Arc<Self>, engine: &Arc<Engine>, turn: OwnedMutexGuard<()>) -> oneshot::Receiver<()> {
        let (this, engine, (done, wait)) = (self.clone(), engine.clone(), oneshot::channel());
        let _ = std::thread::Builder::new().name("toolcrib-compile".into()).spawn(move || {
            drop((this.prepare(&engine), turn));
            let _ = done.send(());
        });
        wait
    }
}

impl Tool {
    pub(crate) fn spec(&self) -> &ToolSpec {
        &self.owner.pack.manifest().tools[self.index]
    }

    /// The code of a tool that is no component's.
    pub(crate) fn handler(&self) -> Option<&Arc<dyn crate::NativeHandler>> {
        self.owner.pack.native().map(|tools| &tools[self.index].handler)
    }

    /// Refuses a tool that was withdrawn, or that the session may not use.
    pub(crate) fn check_usable(&self, session: &Session) -> Result<(), Refusal> {
        let Registered { pack, grant, withdrawn, .. } = &*self.owner;
        if withdrawn.is_cancelled() {
            return Err(self.owner.withdrawal());
        }
        check_usable(pack.manifest(), self.spec(), grant, pack.origin(), session)
    }
}

fn check_usable(
    manifest: &Manifest,
    spec: &ToolSpec,
    grant: &Grant,
    origin: Origin,
    session: &Session,
) -> Result<(), Refusal> {
    grant.admits(manifest, spec, origin)?;
    session.0.bounds.admits(&spec.name, spec.tier)?;
    if spec.needs_model && session.host().0.model.is_none() && !session.host().0.calls_bring_a_model {
        return Err(Refusal::new(Rule::Import, format!("{} needs a model", spec.name), crate::model::HOW_TO_SET));
    }
    session.modes().into_iter().try_for_each(|mode| {
        mode.admits(spec, origin)?;
        session.host().with_rules(|config| config.check_not_denied(&spec.name, &mode))
    })
}
