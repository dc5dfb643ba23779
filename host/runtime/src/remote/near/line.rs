//! A host's channels, one to each machine that it uses.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use toolcrib_egress::Task;
use toolcrib_link::channel::Channel;
use toolcrib_link::{Consent, Link, Machine};
use toolcrib_policy::{Error, Origin, Refusal, Rule};

use super::needs::Calls;
use crate::Host;
use crate::frame::Frame;
use crate::registry::Registered;
use crate::remote::messages::Update;
use crate::remote::peer::Peer;

/// By machine.
#[derive(Default)]
pub(crate) struct Lines(Mutex<HashMap<String, Arc<Place>>>);

#[derive(Default)]
struct Place {
    line: Mutex<Option<Arc<Line>>>,
    /// Held by the one call that connects.
    turn: tokio::sync::Mutex<()>,
}

pub(super) struct Line {
    pub(super) machine: Machine,
    pub(super) peer: Arc<Peer>,
    /// They lead back to the host. A trait object keeps an embedder's compiler from following that, past its
    /// recursion limit, to see whether a future is `Send`.
    pub(super) calls: Box<dyn Deref<Target = Calls> + Send + Sync>,
    /// The packs that far has run and that can be withdrawn, by serial number.
    watched: Mutex<HashMap<u64, CancellationToken>>,
    _listening: Task,
}

impl Lines {
    /// The open line to a machine, or else a new one. Without a call to ask through, nothing is copied.
    pub(super) async fn reach(&self, link: &Link, frame: Option<&Frame>) -> Result<Arc<Line>, Error> {
        let machine = link.machine();
        let place = self.0.lock().entry(machine.id.clone()).or_default().clone();
        let _turn = place.turn.lock().await;
        if let Some(line) = place.line.lock().clone().filter(|line| line.leads_to(machine)) {
            return Ok(line);
        }
        let approve = |consent: Consent| async move {
            let Some(frame) = frame else {
                let cause = format!("This would have to {}, which needs a person's approval", consent.what);
                return Err(Refusal::new(Rule::Grant, cause, consent.remedy).into());
            };
            super::apart(frame, crate::machines::ask(frame, consent)).await
        };
        let (name, dialer) = (format!("the machine `{}`", machine.id), link.connect(approve).await?);
        let channel =
            Channel::connect(dialer).await.map_err(|why| Error::failed(format!("Cannot use {name}: {why}")))?;
        let (listening, calls) = (Peer::over(name, channel), Arc::new(Calls::default()));
        let (peer, machine, watched) = (listening.0.clone(), machine.clone(), Mutex::default());
        let _listening = Task::spawn(calls.clone().listen(listening));
        Ok(place
            .line
            .lock()
            .insert(Arc::new(Line { machine, peer, calls: Box::new(calls), watched, _listening }))
            .clone())
    }

    fn all(&self) -> Vec<Arc<Line>> {
        self.0.lock().values().filter_map(|place| place.line.lock().clone()).collect()
    }

    /// Has each machine end what it runs of the packs that were withdrawn.
    pub(crate) fn end_withdrawn(&self) {
        for line in self.all() {
            let mut watched = line.watched.lock();
            let gone = watched.extract_if(|_, withdrawn| withdrawn.is_cancelled());
            gone.for_each(|(serial, _)| line.peer.notify(&Update::Withdrawn { serial }));
        }
    }
}

impl Line {
    /// An entry that the user has changed may be another machine.
    pub(super) fn leads_to(&self, machine: &Machine) -> bool {
        let way = |machine: &Machine| {
            let mut entry = machine.entry().clone();
            (entry.description, entry.facts) = (None, None);
            entry
        };
        self.peer.is_open() && self.machine.id == machine.id && way(&self.machine) == way(machine)
    }

    pub(super) fn watch(&self, owner: &Registered) {
        if matches!(owner.pack.origin(), Origin::Installed | Origin::Server) {
            self.watched.lock().insert(owner.serial, owner.withdrawn.clone());
        }
    }
}

impl Host {
    /// Ends its links to other machines, and with them the calls that run there. Background jobs go on, and the next
    /// call connects again.
    ///
    /// Call it before the runtime ends. Otherwise a machine waits some minutes for the link to come back.
    pub async fn disconnect(&self) {
        for line in self.0.lines.all() {
            line.peer.close().await;
        }
    }
}
