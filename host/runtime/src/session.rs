//! One agent's work in one workspace.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use toolcrib_policy::{Error, Mode};
use toolcrib_workspace::{ReadRecord, Recovery, Summary, Workspace, WorkspaceOptions, random_id};

use crate::instances::Instances;
use crate::processes::Processes;
use crate::stores::Stores;
use crate::{Approver, Call, CallError, Host, Output, pipeline};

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
    /// The packs that `tools.load` added to the list.
    pub(crate) loaded: Mutex<HashSet<String>>,
    pub(crate) instances: Instances,
    pub(crate) stores: Stores,
    pub(crate) processes: Processes,
    pub(crate) remembered: crate::standing::Remembered,
    pub(crate) redactor: crate::redaction::Redactor,
    pub(crate) repeats: crate::repeats::Repeats,
    mode: Mutex<Mode>,
}

/// Sets up a [`Session`].
#[must_use]
pub struct SessionBuilder {
    host: Host,
    root: PathBuf,
    mode: Mode,
    approver: Option<Arc<dyn Approver>>,
    one_shot: bool,
    lists_everything: bool,
}

impl SessionBuilder {
    pub(crate) fn new(host: Host, root: PathBuf) -> Self {
        Self { mode: host.config().mode.clone(), host, root, approver: None, one_shot: false, lists_everything: false }
    }

    /// Starts in this mode instead of the config's.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.mode = mode;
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

    /// Opens the workspace.
    pub fn open(self) -> Result<Session, Error> {
        let shared = &self.host.0;
        let mut options = WorkspaceOptions::new(&shared.folders.data);
        options.private =
            vec![shared.folders.config.clone(), shared.folders.config_file(), shared.folders.cache.clone()];
        options.private.extend(shared.folders.store.iter().cloned().chain(shared.folders.hidden_keys()));
        options.files = shared.config.files.clone();
        // A hook runs unconfined, so a tool must not be able to change its script.
        options.scripts = shared.config.hooks.iter().flat_map(|hook| hook.paths()).map(str::to_owned).collect();
        options.folders = shared.config.folders.clone();
        options.limits = shared.config.limits.clone();
        options.user_ignore_file = shared.user_ignore_file;
        let workspace = Workspace::open_ambient(&self.root, &options)?;
        Ok(self.start(Arc::new(workspace)))
    }

    fn start(self, workspace: Arc<Workspace>) -> Session {
        let session = Session(Arc::new(State {
            id: random_id(),
            host: self.host,
            workspace,
            approver: self.approver,
            reads: (!self.one_shot).then(ReadRecord::default),
            lists_everything: self.lists_everything,
            loaded: Mutex::default(),
            instances: Instances::default(),
            stores: Stores::default(),
            processes: Processes::default(),
            remembered: Default::default(),
            redactor: Default::default(),
            repeats: Default::default(),
            mode: Mutex::new(self.mode),
        }));
        session.host().0.registry.installed.iter().for_each(|installed| installed.oversee(&session));
        session
    }
}

impl Session {
    /// Runs a tool, by its full name or its wire name.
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

    /// Its host.
    pub fn host(&self) -> &Host {
        &self.0.host
    }

    /// The real path of its workspace.
    pub fn root(&self) -> &Path {
        self.0.workspace.root()
    }

    /// Its mode.
    pub fn mode(&self) -> Mode {
        self.0.mode.lock().clone()
    }

    /// Changes the mode for the calls that start from now on, drops session-lifetime instances, and
    /// ends the commands of tools that it does not admit.
    /// This is the person's to call: it can raise the mode without asking.
    pub fn set_mode(&self, mode: Mode) {
        let before = std::mem::replace(&mut *self.0.mode.lock(), mode.clone());
        if before != mode {
            self.0.instances.clear();
            self.0.processes.end_unusable(self);
        }
    }

    /// Drops the instances, and ends the commands, of packs that were withdrawn.
    pub(crate) fn end_withdrawn(&self) {
        self.0.instances.drop_withdrawn();
        self.0.processes.end_unusable(self);
    }

    /// A new session in the same workspace and the present mode, which has read and loaded nothing.
    pub fn subdivide(&self) -> Self {
        let State { host, workspace, approver, reads, lists_everything, .. } = &*self.0;
        let builder = SessionBuilder {
            mode: self.mode(),
            approver: approver.clone(),
            one_shot: reads.is_none(),
            lists_everything: *lists_everything,
            ..host.session(self.root())
        };
        builder.start(workspace.clone())
    }

    /// The workspace's latest commits, by any session, newest first.
    pub fn history(&self, count: usize) -> Result<Vec<Summary>, Error> {
        self.0.workspace.history(count)
    }

    /// Rolls back the commit of a host that died. Each call does this first, and notes it in its result.
    pub fn recover(&self) -> Result<Vec<Recovery>, Error> {
        self.0.workspace.recover()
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
