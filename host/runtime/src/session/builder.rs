//! Opening a session, by itself or from another.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use toolcrib_policy::{Bounds, Error, Mode};
use toolcrib_workspace::{ReadRecord, Workspace, WorkspaceOptions, random_id};

use super::modes::Modes;
use super::{Session, State};
use crate::instances::Instances;
use crate::processes::Processes;
use crate::remote::{Remote, Seats, Upstream};
use crate::stores::Stores;
use crate::{Approver, Dialect, Host};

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
            options.private.extend(folders.machines().ssh_files());
            options.private.extend(folders.store.iter().cloned().chain(folders.hidden_keys()));
        }
        options.private.extend(self.host.machines().ssh_files());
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
            processes: Processes::beside(self.source.as_ref()),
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
        if let Some(source) = &self.source {
            session.enlist(&mut source.0.offspring.lock());
        }
        session.host().0.registry.watch.oversee(&session);
        session
    }
}

impl Session {
    /// Adds it to a list. Those that have ended leave only when it is full, so that opening one does not visit them all.
    pub(crate) fn enlist(&self, list: &mut Vec<Weak<State>>) {
        if list.len() == list.capacity() {
            list.retain(|other| other.strong_count() > 0);
            list.reserve_exact(list.len());
        }
        list.push(Arc::downgrade(&self.0));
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
}
