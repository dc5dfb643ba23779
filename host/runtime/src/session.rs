//! One agent's work in one workspace.

mod builder;
pub(crate) mod modes;
mod requested;
pub(crate) mod requests;
mod sub_agent;

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::sync::{CancellationToken, DropGuard};
use toolcrib_policy::{Bounds, Error, Mode};
use toolcrib_workspace::{ReadRecord, Recovery, Summary, Workspace};

pub use self::builder::SessionBuilder;
use self::modes::Modes;
pub(crate) use self::requested::{Forwarded, Requested};
pub use self::sub_agent::SubAgent;
use crate::instances::Instances;
use crate::processes::Processes;
use crate::remote::{Remote, Seats, Upstream};
use crate::stores::Stores;
use crate::{Approver, Call, CallError, Dialect, Host, Output, pipeline};

/// A workspace, a mode, and what an agent has read and loaded. Clones are the same session.
#[derive(Clone)]
pub struct Session(pub(crate) Arc<State>);

pub(crate) struct State {
    pub(crate) id: String,
    pub(crate) host: Host,
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) approver: Option<Arc<dyn Approver>>,
    pub(crate) reads: Option<ReadRecord>,
    pub(crate) lists_everything: bool,
    pub(crate) dialect: Option<Dialect>,
    pub(crate) bookmarks: crate::dialect::Bookmarks,
    /// The packs that `tools.load` added to the list.
    pub(crate) loaded: Mutex<HashSet<String>>,
    pub(crate) instances: Instances,
    pub(crate) stores: Stores,
    pub(crate) watches: crate::watching::Watches,
    pub(crate) processes: Processes,
    pub(crate) remembered: crate::standing::Remembered,
    /// One for all the sessions that share a workspace: what one is given, another may read there.
    pub(crate) redactor: Arc<crate::redaction::Redactor>,
    pub(crate) repeats: crate::repeats::Repeats,
    pub(crate) kept: crate::native::Kept,
    pub(crate) bounds: Bounds,
    pub(crate) closed: CancellationToken,
    /// Cancelled when the last clone goes.
    pub(crate) dropped: (CancellationToken, DropGuard),
    /// Where its workspace really is, if `workspace` only stands in for one on another machine.
    pub(crate) remote: Option<Arc<Remote>>,
    /// False until a remote workspace's own config is in force.
    pub(crate) is_settled: AtomicBool,
    pub(crate) seats: Seats,
    /// On a machine: the way to the session that this one stands for.
    pub(crate) upstream: Option<Upstream>,
    is_mode_chosen: bool,
    requested: Arc<Requested>,
    modes: Mutex<Modes>,
    /// The session whose mode and rules hold here too, if this is a sub-session.
    parent: Option<Session>,
    /// Its sub-sessions and subdivisions.
    offspring: Mutex<Vec<Weak<State>>>,
}

impl Session {
    /// Runs a tool, by its full name, its wire name or its name in the session's dialect.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Output, CallError> {
        self.run(Call::new(tool, arguments)).await
    }

    /// Runs a call that can be cancelled or report progress. Dropping the future cancels it too.
    pub async fn run(&self, call: Call) -> Result<Output, CallError> {
        self.with_upkeep(pin!(pipeline::call_top_level(self, call))).await
    }

    /// Its id, as in the audit events.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// Its host. In a remote workspace, that has the workspace's own config laid over its own from the first call on.
    pub fn host(&self) -> &Host {
        self.0.remote.as_ref().and_then(|remote| remote.tightened.get()).unwrap_or(&self.0.host)
    }

    /// The real path of its workspace, or `ID:PATH` for one on another machine.
    pub fn root(&self) -> &Path {
        self.0.remote.as_ref().map_or(self.folder(), |remote| &remote.root)
    }

    /// Where its commands and hooks start on this machine. For a remote workspace it is empty.
    pub(crate) fn folder(&self) -> &Path {
        self.0.workspace.root()
    }

    /// Its mode.
    pub fn mode(&self) -> Mode {
        self.0.modes.lock().present.clone()
    }

    /// Changes the mode for the calls that start from now on, in sub-sessions too, drops session-lifetime instances, and
    /// ends the commands of tools that it does not admit.
    /// This is the person's to call: it can raise the mode without asking.
    pub fn set_mode(&self, mode: Mode) {
        self.change_modes(|modes| *modes = mode.into());
    }

    fn change_modes(&self, change: impl FnOnce(&mut Modes)) {
        let is_changed = {
            let mut modes = self.0.modes.lock();
            let before = modes.clone();
            change(&mut modes);
            before != *modes
        };
        if is_changed {
            self.each_descendant(&|session| {
                if session.lineage().any(|above| Arc::ptr_eq(&above.0, &self.0)) {
                    session.drop_instances();
                    session.0.processes.end_unusable(session);
                    session.0.seats.tell_modes(session);
                }
            });
        }
    }

    /// Cancels its calls, ends its commands and refuses further calls, here and in the sessions that came from it.
    /// Dropping the last clone does as much, once no call is running.
    pub fn close(&self) {
        self.0.closed.cancel();
        self.each_descendant(&|session| {
            session.drop_instances();
            session.0.processes.end_unusable(session);
            session.0.seats.close();
        });
    }

    /// Drops the instances, and ends the commands, of packs that were withdrawn.
    pub(crate) fn end_withdrawn(&self) {
        self.0.instances.drop_withdrawn();
        self.0.kept.drop_withdrawn();
        self.0.stores.close_withdrawn();
        self.host().0.lines.end_withdrawn();
        self.0.processes.end_unusable(self);
    }

    fn drop_instances(&self) {
        self.0.instances.clear();
        self.0.kept.clear();
    }

    /// This session first.
    fn each_descendant(&self, visit: &dyn Fn(&Self)) {
        visit(self);
        let offspring: Vec<_> = self.0.offspring.lock().iter().filter_map(Weak::upgrade).map(Self).collect();
        offspring.iter().for_each(|session| session.each_descendant(visit));
    }

    /// This session, then each that it is a sub-session of.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |session| session.0.parent.as_ref())
    }

    /// The modes that hold in it: its own first.
    pub(crate) fn modes(&self) -> Vec<Mode> {
        let mut all = Vec::new();
        for Modes { present, left } in self.lineage().map(|session| session.0.modes.lock().clone()) {
            all.extend([present].into_iter().chain(left));
        }
        all
    }

    pub(crate) fn is_bound_by_its_mode_alone(&self) -> bool {
        self.0.parent.is_none() && self.0.bounds == Bounds::default() && self.0.modes.lock().left.is_empty()
    }

    /// The workspace's latest commits, by any session, newest first. For a remote one, use [`Self::fetch_history`].
    pub fn history(&self, count: usize) -> Result<Vec<Summary>, Error> {
        if let Some(machine) = self.machine() {
            return Err(Error::failed(format!("The history is on the machine `{machine}`. Use `fetch_history`.")));
        }
        self.0.workspace.history(count)
    }

    /// Rolls back the commit of a host that died. Each call does this first, and notes it in its result.
    pub fn recover(&self) -> Result<Vec<Recovery>, Error> {
        self.widest_workspace().recover()
    }

    /// Hidden files that commands can read all the same, because git tracks them as they are.
    pub fn tracked_secrets(&self) -> Vec<String> {
        self.0.workspace.tracked_secrets().into_iter().map(Into::into).collect()
    }

    /// The folders where a recovery kept the versions of files that it left alone.
    pub fn kept_versions(&self) -> Vec<PathBuf> {
        self.0.workspace.kept_versions()
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("id", &self.id()).field("root", &self.root()).finish_non_exhaustive()
    }
}
