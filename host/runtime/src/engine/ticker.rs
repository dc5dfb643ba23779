//! Makes running guests check their limits.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

const TICK: Duration = Duration::from_millis(10);

/// Advances the engine's epoch while any guest runs. An idle host has no wake-ups.
pub(crate) struct Ticker(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    running: usize,
    /// Whether a guest started since the last tick. Quick calls in a row then need not wake the thread.
    recent: bool,
    stopped: bool,
}

pub(crate) struct Ticking<'a>(&'a Ticker);

impl Ticker {
    pub(crate) fn start(engine: wasmtime::Engine) -> std::io::Result<Self> {
        let shared = Arc::<(Mutex<State>, Condvar)>::default();
        let ticker = Self(shared.clone());
        std::thread::Builder::new().name("toolcrib-ticker".into()).spawn(move || {
            loop {
                let mut state = shared.0.lock();
                shared.1.wait_while(&mut state, |state| state.running == 0 && !state.recent && !state.stopped);
                if state.stopped {
                    return;
                }
                state.recent = false;
                drop(state);
                std::thread::sleep(TICK);
                engine.increment_epoch();
            }
        })?;
        Ok(ticker)
    }

    pub(crate) fn keep_ticking(&self) -> Ticking<'_> {
        self.change(|state| (state.running, state.recent) = (state.running + 1, true));
        Ticking(self)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.0.0.lock());
        self.0.1.notify_one();
    }
}

impl Drop for Ticking<'_> {
    fn drop(&mut self) {
        self.0.0.0.lock().running -= 1;
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.change(|state| state.stopped = true);
    }
}
