//! What a user does with markets and with the store.

mod applying;
mod choosing;
mod markets;
mod planning;
mod pushing;
mod step;
mod syncing;

use std::sync::Arc;

pub use choosing::Outlook;
pub use markets::Catalog;
pub use planning::{Request, Wanted};
pub use pushing::Pushed;
pub use step::Step;
pub(crate) use step::Tie;
use tokio::sync::OnceCell;
use toolcrib_egress::Egress;
use toolcrib_policy::{Error, Limits};

use crate::Store;

/// Says why a host could not load a pack's file, without running any of it.
pub type Vet = fn(&[u8], &Limits) -> Result<(), Error>;

type Listener = Box<dyn Fn(Event<'_>) + Send + Sync>;

/// One command's dealings with the markets and the store. It refreshes the markets once at most.
pub struct Client {
    pub(crate) store: Store,
    pub(crate) egress: Arc<Egress>,
    pub(crate) limits: Limits,
    vet: Vet,
    listener: Option<Listener>,
    is_offline: bool,
    catalogs: OnceCell<Vec<Catalog>>,
}

/// What a person may want to see meanwhile.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// More of a file has come.
    Download {
        /// The file.
        what: &'a str,
        /// How many bytes so far.
        done: u64,
        /// Out of how many, if that is known.
        total: Option<u64>,
    },
    /// Something is amiss, though the work goes on.
    Warning(&'a str),
}

impl Client {
    /// A client that reaches the network through `egress`, and installs only what `vet` passes.
    pub fn new(store: Store, egress: Arc<Egress>, limits: Limits, vet: Vet) -> Self {
        Self { store, egress, limits, vet, listener: None, is_offline: false, catalogs: OnceCell::new() }
    }

    /// Passes each event to `listener`, which must not block.
    #[must_use]
    pub fn on_event(mut self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        self.listener = Some(Box::new(listener));
        self
    }

    /// Works from each market's last index, without asking for a newer one.
    #[must_use]
    pub fn offline(mut self, is_offline: bool) -> Self {
        self.is_offline = is_offline;
        self
    }

    /// Its store.
    pub fn store(&self) -> &Store {
        &self.store
    }

    pub(crate) fn tell(&self, event: Event<'_>) {
        self.listener.iter().for_each(|listener| listener(event));
    }

    fn warn(&self, warning: &str) {
        self.tell(Event::Warning(warning));
    }
}
