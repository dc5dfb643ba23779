//! The host's packs, each with its grant and its compiled code.

mod installed;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

pub(crate) use installed::{Installed, Shelved};
use tokio::sync::{Mutex, oneshot};
use tokio_util::sync::CancellationToken;
use toolcrib_policy::{Error, Glance, Grant, Manifest, Origin, Refusal, Rule, ToolName, ToolSpec, quote};

use crate::engine::{Engine, Prepared};
use crate::{Pack, Session};

#[derive(Default)]
pub(crate) struct Registry {
    /// Those that the host was built with. Each hides an installed pack of its name.
    fixed: BTreeMap<String, Arc<Registered>>,
    pub(crate) installed: Option<Arc<Installed>>,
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
    prepared: OnceLock<Result<Prepared, Error>>,
    /// Held by the one thread that compiles for waiting calls.
    compiling: Arc<Mutex<()>>,
}

/// A pack as it is listed, which for an installed one does not take reading its file.
#[derive(Clone)]
pub(crate) enum Entry {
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

    pub(crate) fn fixed(&self) -> impl Iterator<Item = &Arc<Registered>> {
        self.fixed.values()
    }

    /// Those that the host was built with, and then the installed ones as they are now.
    pub(crate) fn entries(&self) -> Vec<Entry> {
        let installed = self.installed.iter().flat_map(|installed| installed.all());
        let visible = installed.filter(|shelved| !self.fixed.contains_key(shelved.name.as_str()));
        self.fixed().cloned().map(Entry::Fixed).chain(visible.map(Entry::Installed)).collect()
    }

    pub(crate) fn entry(&self, name: &str) -> Option<Entry> {
        let installed = || self.installed.as_ref()?.get(name).map(Entry::Installed);
        self.fixed.get(name).cloned().map(Entry::Fixed).or_else(installed)
    }

    /// The tool of this full name or wire name, whether or not it may be used. This may read its pack's file.
    pub(crate) fn find(&self, name: &str) -> Result<Option<Tool>, Error> {
        let Some((entry, tool)) = ToolName::split(name).and_then(|(pack, tool)| Some((self.entry(pack)?, tool))) else {
            return Ok(None);
        };
        let owner = entry.registered()?;
        let index = owner.pack.manifest().tools.iter().position(|spec| spec.name.tool() == tool);
        Ok(index.map(|index| Tool { owner, index }))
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
            Self::Installed(shelved) if !shelved.is_ruled => {
                let (Ok(grant), mode, config) = (shelved.grant(), session.mode(), session.host().config()) else {
                    return Vec::new();
                };
                let is_denied = |tool: &str| {
                    config.tool_patterns().next().is_some()
                        && !ToolName::new(&shelved.name, tool)
                            .is_ok_and(|name| config.check_not_denied(&name, &mode).is_ok())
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
    fn new(pack: Pack, grant: Grant, keeper: String, withdrawn: CancellationToken) -> Arc<Self> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let (serial, prepared, compiling) = (MADE.fetch_add(1, Relaxed), OnceLock::new(), Arc::default());
        Arc::new(Self { pack, grant, serial, keeper, withdrawn, prepared, compiling })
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
        self.prepared.get_or_init(|| engine.prepare(&self.pack)).as_ref().map_err(Error::clone)
    }

    /// The same without blocking. Compiling has a thread of its own, which neither a cancelled call
    /// nor the end of the program has to wait for.
    pub(crate) async fn prepared(self: &Arc<Self>, engine: &Arc<Engine>) -> Result<&Prepared, Error> {
        if self.prepared.get().is_none() {
            let turn = self.compiling.clone().lock_owned().await;
            if self.prepared.get().is_none() {
                let (this, engine, (done, wait)) = (self.clone(), engine.clone(), oneshot::channel());
                let started = std::thread::Builder::new().name("toolcrib-compile".into()).spawn(move || {
                    drop((this.prepare(&engine), turn));
                    let _ = done.send(());
                });
                if started.is_err() || wait.await.is_err() {
                    return Err(Error::failed(format!(
                        "The compiler failed on the pack `{}`.",
                        self.pack.manifest().name
                    )));
                }
            }
        }
        self.prepare(engine)
    }
}

impl Tool {
    pub(crate) fn spec(&self) -> &ToolSpec {
        &self.owner.pack.manifest().tools[self.index]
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
    let mode = session.mode();
    mode.admits(spec, origin)?;
    session.host().config().check_not_denied(&spec.name, &mode)
}
