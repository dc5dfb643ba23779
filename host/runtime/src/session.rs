//! One agent's work in one workspace.

pub(crate) mod modes;
mod requested;
pub(crate) mod requests;
mod sub_agent;

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::sync::{CancellationToken, DropGuard};
use toolcrib_policy::{Bounds, Error, Mode};
use toolcrib_workspace::{ReadRecord, Recovery, Summary, Workspace, WorkspaceOptions, random_id};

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

/// Sets up a [`Session`].
#[must_use]
pub struct SessionBuilder {
    host: Host,
    root: PathBuf,
    modes: Modes,
    approver: Option<Arc<dyn Approver>>,
    one_shot: bool,
    lists_everything: bool,
    dialect: Option<Dialect>,
    bounds: Bounds,
    parent: Option<Session>,
    /// The session that it shares a workspace with, and ends with.
    source: Option<Session>,
    machine: Option<String>,
    /// The id of the session that it stands for, and the way there.
    near: Option<(String, Upstream)>,
    is_mode_chosen: bool,
}

impl SessionBuilder {
    pub(crate) fn new(host: Host, root: PathBuf) -> Self {
        let (approver, one_shot, lists_everything, dialect, bounds, parent, source) = Default::default();
        Self {
            modes: host.config().mode.clone().into(),
            host,
            root,
            approver,
            one_shot,
            lists_everything,
            dialect,
            bounds,
            parent,
            source,
            machine: None,
            near: None,
            is_mode_chosen: false,
        }
    }

    pub(crate) fn on(self, machine: &str) -> Self {
        Self { machine: Some(machine.to_owned()), ..self }
    }

    /// Starts in this mode instead of the config's.
    pub fn mode(mut self, mode: Mode) -> Self {
        (self.modes, self.is_mode_chosen) = (mode.into(), true);
        self
    }

    /// Holds every call to these bounds, as well as to any that it has already.
    pub fn bounds(mut self, bounds: &Bounds) -> Self {
        self.bounds = self.bounds.intersect(bounds);
        self
    }

    /// Sends questions to `approver`. Without one, whatever would ask is refused.
    pub fn approver(mut self, approver: Arc<dyn Approver>) -> Self {
        self.approver = Some(approver);
        self
    }

    /// Keeps no record of reads, so that a file can be edited unread, and lets an undo without an
    /// id take any session's latest change. For a session that lasts one call.
    pub fn one_shot(mut self) -> Self {
        self.one_shot = true;
        self
    }

    /// Lists every tool, however many there are.
    pub fn list_all_tools(mut self) -> Self {
        self.lists_everything = true;
        self
    }

    /// Presents the tools under another harness's names. Rules, hooks and the audit log keep the real ones, and
    /// [`Self::open`] refuses a config that uses the dialect's.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.dialect = Some(dialect);
        self
    }

    /// Opens the workspace.
    pub fn open(self) -> Result<Session, Error> {
        self.dialect.map_or(Ok(()), |dialect| crate::dialect::check_config(&self.host, dialect))?;
        if let Some(source) = self.source.clone() {
            return Ok(self.start_beside(&source));
        }
        let path = self.root.to_string_lossy();
        let remote = self.machine.as_ref().map(|machine| Remote::new(&self.host, machine, &path)).transpose()?;
        let shared = &self.host.0;
        let mut options = WorkspaceOptions::new(&shared.folders.data);
        for folders in shared.folders.private() {
            options.private.extend([folders.config.clone(), folders.config_file(), folders.machines_file()]);
            options.private.push(folders.cache.clone());
            options.private.extend(folders.store.iter().cloned().chain(folders.hidden_keys()));
        }
        options.locks = shared.folders.operator.as_ref().map(|operator| operator.data.clone());
        options.private.extend(options.locks.clone());
        // Whoever could change these would run unconfined when another host next connected here.
        options
            .private
            .extend(self.host.keeper().and(std::env::home_dir()).map(|home| home.join(toolcrib_link::FAR_FOLDER)));
        options.files = shared.config.files.clone();
        // A hook runs unconfined, so a tool must not be able to change its script.
        options.scripts = shared.config.hooks.iter().flat_map(|hook| hook.paths()).map(str::to_owned).collect();
        options.folders = shared.config.folders.clone();
        options.limits = shared.config.limits.clone();
        options.user_ignore_file = shared.user_ignore_file;
        if let Some(remote) = &remote {
            (options.name, options.folders) = (Some(remote.root.clone()), Default::default());
        }
        let folder = remote.as_ref().map_or(&*self.root, |remote| &remote.stand_in);
        let workspace = Workspace::open_ambient(folder, &options)?;
        Ok(self.start(Arc::new(workspace), remote))
    }

    fn start_beside(self, source: &Session) -> Session {
        self.start(source.0.workspace.clone(), source.0.remote.clone())
    }

    fn start(self, workspace: Arc<Workspace>, remote: Option<Arc<Remote>>) -> Session {
        let (dropped, (id, upstream)) = (CancellationToken::new(), self.near.unzip());
        let is_settled =
            remote.is_none() || self.source.as_ref().is_some_and(|source| source.0.is_settled.load(Relaxed));
        let session = Session(Arc::new(State {
            id: id.unwrap_or_else(random_id),
            host: self.host,
            workspace,
            approver: self.approver,
            reads: (!self.one_shot).then(ReadRecord::default),
            lists_everything: self.lists_everything,
            dialect: self.dialect,
            bookmarks: Default::default(),
            loaded: Mutex::default(),
            instances: Instances::default(),
            stores: Stores::default(),
            watches: Default::default(),
            processes: Processes::default(),
            remembered: Default::default(),
            redactor: self.source.as_ref().map(|source| source.0.redactor.clone()).unwrap_or_default(),
            repeats: Default::default(),
            kept: Default::default(),
            bounds: self.bounds,
            closed: self.source.as_ref().map(|source| source.0.closed.child_token()).unwrap_or_default(),
            dropped: (dropped.clone(), dropped.drop_guard()),
            remote,
            is_settled: is_settled.into(),
            seats: Seats::default(),
            upstream,
            is_mode_chosen: self.is_mode_chosen,
            requested: Arc::default(),
            modes: Mutex::new(self.modes),
            parent: self.parent,
            offspring: Mutex::default(),
        }));
        if let Some(mut offspring) = self.source.as_ref().map(|source| source.0.offspring.lock()) {
            offspring.retain(|other| other.strong_count() > 0);
            offspring.push(Arc::downgrade(&session.0));
        }
        session.host().0.registry.watch.oversee(&session);
        session
    }
}

impl Session {
    /// Runs a tool, by its full name, its wire name or its name in the session's dialect.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Output, CallError> {
        self.run(Call::new(tool, arguments)).await
    }

    /// Runs a call that can be cancelled or report progress. Dropping the future cancels it too.
    pub async fn run(&self, call: Call) -> Result<Output, CallError> {
        pipeline::call_top_level(self, call).await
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

    /// A new session in the same workspace, the present mode and the same bounds, which has read and loaded nothing.
    pub fn subdivide(&self) -> Self {
        let (parent, modes) = (self.0.parent.clone(), self.0.modes.lock().clone());
        SessionBuilder { parent, modes, ..self.sub_session() }.start_beside(self)
    }

    /// On a machine: sets up a session in the same workspace, which stands for the one of this id in the user's host.
    pub(crate) fn standing_for(&self, id: String, upstream: Upstream) -> SessionBuilder {
        SessionBuilder { parent: None, near: Some((id, upstream)), ..self.sub_session() }
    }

    /// Sets up a session for a sub-agent, which can never do more than this one.
    ///
    /// This session's bounds hold there, and so do its mode and that mode's rules, whatever mode the other is given
    /// and however this one's changes later. It starts with no jobs, no record of reads and no approvals that were
    /// given for a session.
    ///
    /// ```
    /// use toolcrib::{Bounds, Folders, Host, Rule, json};
    ///
    /// # #[tokio::main]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let (state, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
    /// # let host = Host::builder(Folders::under(state.path())).built_in(toolcrib_builtin::PACKS).build()?;
    /// # let session = host.session(project.path()).open()?;
    /// let writer = session.sub_session().bounds(&Bounds::default().tools(["fs"])?.write(["docs"])?).open()?;
    /// let refused = writer.call("exec.run", json!({ "command": "ls" })).await.unwrap_err();
    /// assert_eq!(refused.rule, Some(Rule::Bounds));
    /// # Ok(())
    /// # }
    /// ```
    pub fn sub_session(&self) -> SessionBuilder {
        let State { host, approver, reads, lists_everything, bounds, .. } = &*self.0;
        SessionBuilder {
            modes: self.mode().into(),
            approver: approver.clone(),
            one_shot: reads.is_none(),
            lists_everything: *lists_everything,
            dialect: self.0.dialect,
            bounds: bounds.clone(),
            parent: Some(self.clone()),
            source: Some(self.clone()),
            is_mode_chosen: self.0.is_mode_chosen,
            ..host.session(self.root())
        }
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
