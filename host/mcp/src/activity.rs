//! Whether something is in use, and since when it has not been.

use std::time::{Duration, Instant};

use tokio::sync::watch;

/// Clones count together.
#[derive(Clone)]
pub(crate) struct Activity(watch::Sender<State>);

/// One use, until this is dropped.
pub(crate) struct Busy(Activity);

struct State {
    uses: usize,
    last: Instant,
}

impl Default for Activity {
    fn default() -> Self {
        Self(watch::Sender::new(State { uses: 0, last: Instant::now() }))
    }
}

impl Activity {
    pub(crate) fn begin(&self) -> Busy {
        self.0.send_modify(|state| state.uses += 1);
        Busy(self.clone())
    }

    pub(crate) fn uses(&self) -> usize {
        self.0.borrow().uses
    }

    /// Unless it is in use.
    pub(crate) fn idle_since(&self) -> Option<Instant> {
        let state = self.0.borrow();
        (state.uses == 0).then_some(state.last)
    }

    pub(crate) fn has_been_idle_for(&self, time: Duration) -> bool {
        self.idle_since().is_some_and(|since| since.elapsed() >= time)
    }

    /// Returns once it is not in use.
    pub(crate) async fn quiet(&self) {
        // This holds a sender, so the channel cannot close.
        let _ = self.0.subscribe().wait_for(|state| state.uses == 0).await;
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.0.send_modify(|state| *state = State { uses: state.uses - 1, last: Instant::now() });
    }
}
