//! The host's packs, each with its grant and its compiled code.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use tokio::sync::{Mutex, oneshot};
use toolcrib_policy::{Error, Grant, Refusal, ToolName, ToolSpec};

use crate::engine::{Engine, Prepared};
use crate::{Pack, Session};

#[derive(Default)]
pub(crate) struct Registry {
    packs: BTreeMap<String, Arc<Registered>>,
}

pub(crate) struct Registered {
    pub(crate) pack: Pack,
    pub(crate) grant: Grant,
    prepared: OnceLock<Result<Prepared, Error>>,
    /// Held by the one thread that compiles for waiting calls.
    compiling: Arc<Mutex<()>>,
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
        if self.packs.contains_key(&name) {
            return Err(Error::invalid(format!(
                "Two packs are named `{name}`, so their tools would clash. Leave one out."
            )));
        }
        self.packs
            .insert(name, Arc::new(Registered { pack, grant, prepared: OnceLock::new(), compiling: Arc::default() }));
        Ok(())
    }

    pub(crate) fn packs(&self) -> impl Iterator<Item = &Arc<Registered>> {
        self.packs.values()
    }

    pub(crate) fn pack(&self, name: &str) -> Option<&Arc<Registered>> {
        self.packs.get(name)
    }

    /// The tool of this full name or wire name, whether or not it may be used.
    pub(crate) fn find(&self, name: &str) -> Option<Tool> {
        let (pack, tool) = ToolName::split(name)?;
        self.pack(pack)?.tools().find(|found| found.spec().name.tool() == tool)
    }
}

impl Registered {
    pub(crate) fn tools(self: &Arc<Self>) -> impl Iterator<Item = Tool> {
        (0..self.pack.manifest().tools.len()).map(|index| Tool { owner: self.clone(), index })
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

    /// Refuses a tool above its pack's grant or the mode's ceiling, or one that a rule denies.
    pub(crate) fn check_usable(&self, session: &Session) -> Result<(), Refusal> {
        let Registered { pack, grant, .. } = &*self.owner;
        grant.admits(pack.manifest(), self.spec(), pack.origin())?;
        let mode = session.mode();
        mode.admits(self.spec(), pack.origin())?;
        session.host().config().check_not_denied(&self.spec().name, &mode)
    }
}
