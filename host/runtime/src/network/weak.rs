//! Records for a call that may be over, without keeping its session alive.

use std::any::Any;
use std::sync::{Arc, Weak};

use crate::audit::Recorder;
use crate::session::State;
use crate::{Pack, Session};

/// A session owns its jobs, so what a job holds must not own the session.
pub(crate) struct WeakRecorder {
    /// A [`State`]. Naming it would lead an embedder's compiler round the whole session again, past its recursion limit.
    session: Weak<dyn Any + Send + Sync>,
    call: u64,
    caller: Option<u64>,
    name: String,
    pack: Option<Pack>,
}

impl WeakRecorder {
    pub(crate) fn of(recorder: &Recorder) -> Self {
        let Recorder { session, call, caller, name, pack } = recorder.clone();
        Self { session: Arc::<State>::downgrade(&session.0), call, caller, name, pack }
    }

    pub(crate) fn upgrade(&self) -> Option<Recorder> {
        let (session, name, pack) =
            (Session(self.session.upgrade()?.downcast().ok()?), self.name.clone(), self.pack.clone());
        Some(Recorder { session, call: self.call, caller: self.caller, name, pack })
    }
}
