//! Notices when the packs that can change while a host runs have changed, and ends what was withdrawn.

use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::{Session, session};

const LOOK_EVERY: Duration = Duration::from_millis(200);

/// Looks at every source of packs, and returns false once the host has ended.
type Look = Box<dyn Fn() -> bool + Send + Sync>;

#[derive(Default)]
pub(crate) struct Watch {
    /// None for a host whose packs are all fixed.
    pub(super) look: OnceLock<Look>,
    sessions: Mutex<Vec<Weak<session::State>>>,
    started: OnceLock<()>,
    changes: watch::Sender<()>,
}

impl Watch {
    /// Has a session's instances and children ended when their pack is withdrawn.
    pub(crate) fn oversee(&self, session: &Session) {
        if self.look.get().is_some() {
            session.enlist(&mut self.sessions.lock());
        }
    }

    /// Is marked whenever a pack has changed.
    pub(crate) fn changes(self: &Arc<Self>) -> watch::Receiver<()> {
        self.start();
        self.changes.subscribe()
    }

    /// Call this with no lock held, since sessions look at the packs in turn.
    pub(super) fn report(&self, has_withdrawn: bool, has_changed: bool) {
        if has_withdrawn {
            let sessions: Vec<_> = self.sessions.lock().iter().filter_map(Weak::upgrade).map(Session).collect();
            sessions.iter().for_each(Session::end_withdrawn);
        }
        if has_changed {
            self.changes.send_replace(());
        }
    }

    /// Starts the thread that looks between calls.
    pub(super) fn start(self: &Arc<Self>) {
        if self.look.get().is_none() {
            return;
        }
        self.started.get_or_init(|| {
            let this = self.clone();
            let started = std::thread::Builder::new().name("toolcrib-store".into()).spawn(move || {
                while this.look.get().is_some_and(|look| look()) {
                    std::thread::sleep(LOOK_EVERY);
                }
            });
            if let Err(error) = started {
                tracing::warn!("changes to installed packs and servers will be noticed only at calls: {error}");
            }
        });
    }
}
