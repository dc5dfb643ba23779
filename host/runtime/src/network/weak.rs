//! Records for a call that may be over, without keeping its session alive.

use std::sync::{Arc, Weak};

use crate::audit::Recorder;
use crate::session::State;
use crate::{Pack, Session};

/// A session owns its jobs, so what a job holds must not own the session.
pub(super) struct WeakRecorder {
    session: Weak<State>,
    call: u64,
    caller: Option<u64>,
    name: String,
    pack: Option<Pack>,
}

impl WeakRecorder {
    pub(super) fn of(recorder: &Recorder) -> Self {
        let Recorder { session, call, caller, name, pack } = recorder.clone();
        Self { session: Arc::downgrade(&session.0), call, caller, name, pack }
    }

    pub(super) fn upgrade(&self) -> Option<Recorder> {
        let (session, name, pack) = (Session(self.session.upgrade()?), self.name.clone(), self.pack.clone());
        Some(Recorder { session, call: self.call, caller: self.caller, name, pack })
    }
}
