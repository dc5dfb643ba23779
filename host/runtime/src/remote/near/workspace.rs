//! A session whose workspace is on another machine.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use serde_json::Value;
use tempfile::TempDir;
use toolcrib_policy::{Error, quote};
use toolcrib_workspace::{ChangeId, Recorded, Summary, create_private_folder};

use super::policy;
use super::seats::{Seat, place};
use crate::frame::Frame;
use crate::remote::messages::{Blob, Changed, Commit, Done, Judged, Request};
use crate::{Check, Explanation, Host, Session, SessionBuilder, WorkspaceConfig, trust};

/// What the sessions in one remote workspace share.
pub(crate) struct Remote {
    pub(crate) machine: String,
    pub(super) path: String,
    /// `ID:PATH`.
    pub(crate) root: PathBuf,
    /// An empty folder, for what runs near: hooks, servers, and the tools that use no files.
    pub(crate) stand_in: PathBuf,
    _temporary: TempDir,
    /// The host with the workspace's own config laid over its own, once that has been read.
    pub(crate) tightened: OnceLock<Host>,
}

impl Host {
    /// Starts a session in the workspace at `path` on one of the user's [machines](Self::machines). The path is
    /// absolute, or starts in the home there.
    ///
    /// Opening it reaches nothing. Its first call connects, and asks before Toolcrib is copied there. Tools that use
    /// files or programs then run on the machine, while rules, approvals, secrets and the audit log stay here.
    ///
    /// ```no_run
    /// use toolcrib::{Folders, Host, json};
    ///
    /// # #[tokio::main]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let folders = Folders::from_env()?;
    /// let machines = folders.machines().program("/usr/local/bin/toolcrib");
    /// let host = Host::builder(folders).built_in(toolcrib_builtin::PACKS).machines(machines).build()?;
    /// let session = host.session_on("lab", "/srv/app").open()?;
    /// println!("{}", session.call("git.status", json!({})).await?.text);
    /// host.disconnect().await;
    /// # Ok(())
    /// # }
    /// ```
    pub fn session_on(&self, machine: &str, path: &str) -> SessionBuilder {
        SessionBuilder::new(self.clone(), path.into()).on(machine)
    }
}

impl Remote {
    pub(crate) fn new(host: &Host, machine: &str, path: &str) -> Result<Arc<Self>, Error> {
        if host.is_tenant() {
            return Err(Error::invalid("A tenant's workspace cannot be on another machine. Name a folder."));
        }
        if host.machines().get(machine)?.is_plain() {
            return Err(Error::invalid(format!(
                "The machine `{machine}` takes plain commands only, so it cannot hold a workspace. Use exec.run with machine={machine}."
            )));
        }
        if path.is_empty() || path.contains('\0') {
            let given = quote(&format!("{machine}:{path}"));
            return Err(Error::invalid(format!("{given} names no folder. Write it like `{machine}:/srv/app`.")));
        }
        // One spelling, since approvals and memories are kept under it.
        let path = PathBuf::from_iter(std::path::Path::new(path).components()).to_string_lossy().into_owned();
        let path = path.strip_prefix("~/").or(path.strip_prefix("./")).unwrap_or(&path).to_owned();
        let (stand_in, _temporary) = stand_in().map_err(|error| {
            Error::failed(format!("Cannot make a temporary folder: {error}. Set TMPDIR to one that can be written."))
        })?;
        let (root, machine) = (format!("{machine}:{path}").into(), machine.to_owned());
        Ok(Arc::new(Self { machine, path, root, stand_in, _temporary, tightened: OnceLock::new() }))
    }
}

/// It lies deep in a private folder, so that a hook's `../check.sh` cannot be a file that anyone put in `/tmp`.
fn stand_in() -> std::io::Result<(PathBuf, TempDir)> {
    let temporary =
        tempfile::Builder::new().prefix("toolcrib-").permissions(Permissions::from_mode(0o700)).tempdir()?;
    let folder = temporary.path().join("stands/in/for/a/remote/workspace");
    create_private_folder(&folder).map(|()| (folder, temporary))
}

/// Puts the workspace's own config in force, if it is remote and that is yet to be done. No call runs before that,
/// even near, since going on without the file would drop its rules.
pub(crate) async fn settle(session: &Session, frame: Option<&Frame>) -> Result<(), Error> {
    let Some(remote) = session.0.remote.as_ref().filter(|_| !session.0.is_settled.load(Relaxed)) else { return Ok(()) };
    let own = &session.0.host;
    if remote.tightened.get().is_none() {
        let tightened = match session.fetch_own_file(trust::FILE, frame).await? {
            Some(bytes) => tighten(own, remote, &bytes)?,
            None => own.clone(),
        };
        let _ = remote.tightened.set(tightened);
    }
    session.start_in(&own.config().mode, &session.host().config().mode);
    Ok(())
}

/// The machine is no more trusted than a cloned repository is.
fn tighten(own: &Host, remote: &Remote, bytes: &[u8]) -> Result<Host, Error> {
    let config = WorkspaceConfig::remote(&remote.root, bytes, own.config())?;
    if !config.needs_trust.is_empty() {
        let (file, ignored) = (config.path.display(), config.needs_trust.join(", "));
        tracing::warn!("{file} is on another machine, so it may only tighten. Ignored: {ignored}.");
    }
    own.tightened(config)
}

impl Session {
    /// The machine that its workspace is on, unless that is this one.
    pub fn machine(&self) -> Option<&str> {
        self.0.remote.as_ref().map(|remote| remote.machine.as_str())
    }

    /// [`Self::history`], wherever the workspace is.
    pub async fn fetch_history(&self, count: usize) -> Result<Vec<Summary>, Error> {
        if self.machine().is_none() {
            return self.history(count);
        }
        let seat = self.own_seat().await?;
        let commits: Vec<Commit> = seat.line.peer.request(&Request::History { seat: seat.number, count }).await?;
        let summary = |Commit { id, time, tool, reverts, changes }| {
            let tool = crate::approval::one_line(&tool);
            Summary::new(id, time.min(u32::MAX.into()), tool, reverts, Changed::read(changes))
        };
        Ok(commits.into_iter().take(count).map(summary).collect())
    }

    /// One commit in full, wherever the workspace is. This is for a person, since it goes by no call's authority.
    pub async fn fetch_recorded(&self, id: ChangeId) -> Result<Recorded, Error> {
        if self.machine().is_none() {
            return self.0.workspace.recorded(id);
        }
        let seat = self.own_seat().await?;
        seat.line.peer.request(&Request::Recorded { seat: seat.number, id }).await
    }

    /// A file of the workspace's `.toolcrib/`, if it is there. Connecting may need an approval, which `frame` asks for.
    pub(crate) async fn fetch_own_file(&self, name: &str, frame: Option<&Frame>) -> Result<Option<Vec<u8>>, Error> {
        if self.machine().is_none() {
            return trust::read_plain(self.root(), name);
        }
        let (link, root) = place(self, None)?;
        let peer = self.host().0.lines.reach(&link, frame).await?.peer.clone();
        let request = Request::OwnFile { root, name: name.to_owned() };
        let found: Option<Blob> = peer.request_as(peer.number(), &request, 2 * trust::LARGEST as usize).await?;
        Ok(found.map(|Blob(bytes)| bytes))
    }

    async fn own_seat(&self) -> Result<Arc<Seat>, Error> {
        settle(self, None).await?;
        Seat::of(self, None, None).await
    }

    /// [`Self::explain`], wherever the workspace is: a remote one's machine judges the paths and the command.
    pub async fn fetch_explanation(&self, tool: &str, arguments: Value) -> Result<Explanation, Error> {
        settle(self, None).await?;
        let (mut explanation, left) = self.explain_near(tool, arguments)?;
        let Some((tool, authority, arguments)) = left else { return Ok(explanation) };
        let seat = self.own_seat().await?;
        let work = Box::new(policy::explaining(&seat, self, &tool, &authority, arguments));
        let done: Done<Judged> = seat.line.peer.request(&Request::Work(work)).await?;
        let (checks, notes) = done.value?;
        let shown = |text: &String| crate::approval::one_line(text);
        for (rule, decision, message) in &checks {
            explanation.decision = explanation.decision.max(*decision);
            explanation.checks.push(Check { rule: *rule, decision: *decision, message: shown(message) });
        }
        explanation.notes.extend(notes.iter().map(shown));
        Ok(explanation)
    }
}
