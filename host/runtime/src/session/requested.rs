//! What a person has let one session's built-in tools reach, beyond the config.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use toolcrib_confine::Network;
use toolcrib_egress::{Naming, Service, Target, Task, forward};
use toolcrib_policy::Error;
use toolcrib_workspace::Workspace;

use crate::Session;
use crate::frame::Frame;

#[derive(Default)]
pub(crate) struct Requested {
    pub(super) hosts: Mutex<HashMap<Target, Naming>>,
    pub(super) services: Mutex<Vec<Target>>,
    pub(super) variables: Mutex<HashSet<String>>,
    /// The workspace with the folders added, once there is one. The first is shared with other sessions.
    pub(super) workspace: Mutex<Option<Arc<Workspace>>>,
}

/// One sandbox's listeners for the requested services, by port.
#[derive(Default)]
pub(crate) struct Forwarded(Mutex<HashMap<u16, Task>>);

impl Requested {
    /// How the target was granted, if it was.
    pub(crate) fn host(&self, target: &Target) -> Option<Naming> {
        self.hosts.lock().get(target).copied()
    }

    pub(crate) fn has_variable(&self, name: &str) -> bool {
        self.variables.lock().contains(name)
    }
}

impl Frame {
    /// None if another pack is in the call's chain: the person said yes to the agent, and not to that.
    pub(crate) fn requested(&self) -> Option<&Arc<Requested>> {
        self.is_all_built_in().then(|| &self.session().0.requested)
    }

    /// The workspace as this call has it. Folders are only ever added.
    pub(crate) fn workspace(&self) -> Arc<Workspace> {
        if self.is_all_built_in() { self.session().widest_workspace() } else { self.session().0.workspace.clone() }
    }
}

impl Session {
    /// The hosts that it was granted, each with whether it may have any address.
    pub(crate) fn requested_hosts(&self) -> Vec<(String, bool)> {
        let hosts = self.0.requested.hosts.lock();
        hosts.iter().map(|(target, naming)| (target.to_string(), *naming == Naming::Exact)).collect()
    }

    /// On a machine: takes over those of the session that it stands for.
    pub(crate) fn add_requested_hosts(&self, hosts: &[(String, bool)]) -> Result<(), Error> {
        for (target, is_exact) in hosts {
            let naming = if *is_exact { Naming::Exact } else { Naming::Wildcard };
            self.0.requested.hosts.lock().insert(Target::parse(target)?, naming);
        }
        Ok(())
    }

    /// The workspace with every folder that the session was granted.
    pub(crate) fn widest_workspace(&self) -> Arc<Workspace> {
        self.0.requested.workspace.lock().as_ref().unwrap_or(&self.0.workspace).clone()
    }
}

impl Forwarded {
    /// Forwards what has been granted since the last time. The sandbox stays, so that commands still reach its jobs.
    pub(crate) fn catch_up(&self, frame: &Frame, network: &Network, report: impl Fn(Error) + Clone + Send + 'static) {
        let mut listeners = self.0.lock();
        for target in frame.requested().map(|requested| requested.services.lock().clone()).unwrap_or_default() {
            let (port, egress) = (target.port(), frame.session().host().0.egress.clone());
            if listeners.contains_key(&port) {
                continue;
            }
            let service = Service { name: target.to_string(), target };
            match network.listen(port).and_then(|inside| forward::service(inside, egress, &service, report.clone())) {
                Ok(listener) => drop(listeners.insert(port, listener)),
                Err(error) => report(Error::failed(format!("`{}` could not be forwarded: {error}.", service.name))),
            }
        }
    }
}
