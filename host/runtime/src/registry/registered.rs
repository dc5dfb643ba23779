//! A pack with its grant, and its code once that is compiled.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use tokio::sync::{Mutex, OwnedMutexGuard, oneshot};
use tokio_util::sync::CancellationToken;
use toolcrib_policy::{Error, Grant, Refusal, Rule, quote};

use super::Tool;
use crate::Pack;
use crate::engine::{Code, Engine, Prepared};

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
