//! The connections that have shown no token yet.
//!
//! They count against no tenant's share. If they could fill the server, anyone could keep the tenants out.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use toolcrib::CancellationToken;

/// What ends each of them, in the order of their arrival.
#[derive(Clone, Default)]
pub(super) struct Lobby(Arc<Mutex<Waiting>>);

#[derive(Default)]
struct Waiting {
    arrivals: u64,
    ends: BTreeMap<u64, CancellationToken>,
}

/// One connection's place there, until it leaves or is dropped.
pub(super) struct Place(Lobby, u64);

impl Lobby {
    pub(super) fn enter(&self, end: CancellationToken) -> Place {
        let Waiting { arrivals, ends } = &mut *self.0.lock();
        *arrivals += 1;
        ends.insert(*arrivals, end);
        Place(self.clone(), *arrivals)
    }

    pub(super) fn turn_out_oldest(&self) {
        if let Some((_, end)) = self.0.lock().ends.pop_first() {
            end.cancel();
        }
    }
}

impl Place {
    pub(super) fn leave(&self) {
        self.0.0.lock().ends.remove(&self.1);
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.leave();
    }
}
