//! The user's rules for tools, read again whenever their config changes.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use toolcrib_policy::{Config, Error, Overlay, escape_controls};

use crate::{Folders, Host, Trust, WorkspaceConfig};

/// Some editors empty a file, or move it away, before they write it. That must not pass for a config with no rules.
const SAVING: Duration = Duration::from_millis(150);

/// Empty unless the host [follows](Host::follow_rules) its rules.
#[derive(Default)]
pub(crate) struct Followed(OnceLock<Source>);

struct Source {
    folders: Folders,
    workspace: Option<WorkspaceConfig>,
    files: Vec<PathBuf>,
    latest: Mutex<Latest>,
}

struct Latest {
    /// Empty before the first look.
    stamps: Vec<Option<Stamp>>,
    /// The last one that could be read.
    config: Arc<Config>,
    /// Why the latest cannot be.
    broken: Option<String>,
}

#[derive(PartialEq)]
struct Stamp {
    size: u64,
    inode: u64,
    times: [i64; 4],
}

impl Host {
    /// Reads the config in its folders again whenever that changes, for the `allow`, `ask` and `deny` lists of
    /// `[rules]` and of the modes, and for `ask_every_call`. Every other setting stays as the host was built.
    ///
    /// `workspace` is laid over it each time, as it was read. While the config cannot be read, every call is refused,
    /// and the cause is logged as a warning. A call in a mode that the config no longer has is refused too.
    pub fn follow_rules(&self, workspace: Option<WorkspaceConfig>) {
        self.0.registry.rules.0.get_or_init(|| Source::new(self.folders(), self.config().clone(), workspace));
    }

    /// Uses the config whose rules held at the last look.
    pub(crate) fn with_rules<T>(&self, work: impl FnOnce(&Config) -> T) -> T {
        let latest = self.0.registry.rules.0.get().map(|source| source.latest.lock().config.clone());
        work(latest.as_deref().unwrap_or(self.config()))
    }
}

impl Followed {
    /// The same rules with a workspace's laid over them.
    pub(crate) fn under(&self, workspace: WorkspaceConfig) -> Self {
        let source = self.0.get().map(|own| Source::new(&own.folders, workspace.in_force.clone(), Some(workspace)));
        source.map(|source| Self(source.into())).unwrap_or_default()
    }

    pub(crate) fn is_on(&self) -> bool {
        self.0.get().is_some()
    }

    /// Whether the config could not be read at the last look.
    pub(crate) fn is_broken(&self) -> bool {
        self.0.get().is_some_and(|source| source.latest.lock().broken.is_some())
    }

    /// Reads the config if its file has changed, and returns whether the rules have.
    pub(crate) fn look(&self) -> bool {
        let Some(source) = self.0.get() else { return false };
        let mut latest = source.latest.lock();
        let mut stamps = source.stamps();
        if stamps == latest.stamps && latest.broken.is_none() {
            return false;
        }
        let is_blank = |stamp: &Option<Stamp>| stamp.as_ref().is_none_or(|stamp| stamp.size == 0);
        if stamps.iter().zip(&latest.stamps).any(|(now, before)| is_blank(now) && !is_blank(before)) {
            std::thread::sleep(SAVING);
            stamps = source.stamps();
        }
        let read = source.read();
        let broken = read.as_ref().err().map(|error| error.message.clone());
        if let Some(why) = broken.as_ref().filter(|_| broken != latest.broken) {
            tracing::warn!("Every call is refused until the config is corrected. {}", escape_controls(why));
        }
        (latest.stamps, latest.broken) = (stamps, broken);
        let Ok(config) = read else { return false };
        let before = std::mem::replace(&mut latest.config, Arc::new(config));
        (&before.rules, &before.modes) != (&latest.config.rules, &latest.config.modes)
    }
}

impl Source {
    fn new(folders: &Folders, config: Config, workspace: Option<WorkspaceConfig>) -> Self {
        let files = folders.private().map(Folders::config_file).collect();
        let latest = Latest { stamps: Vec::new(), config: Arc::new(config), broken: None };
        Self { folders: folders.clone(), workspace, files, latest: Mutex::new(latest) }
    }

    fn stamps(&self) -> Vec<Option<Stamp>> {
        let stamp = |file: &PathBuf| {
            let found = file.metadata().ok()?;
            let times = [found.mtime(), found.mtime_nsec(), found.ctime(), found.ctime_nsec()];
            Some(Stamp { size: found.len(), inode: found.ino(), times })
        };
        self.files.iter().map(stamp).collect()
    }

    fn read(&self) -> Result<Config, Error> {
        let user = match &self.folders.operator {
            Some(operator) => self.folders.read_config_over(&operator.read_config()?)?,
            None => self.folders.read_config()?,
        };
        let Some(WorkspaceConfig { path, text, trust, .. }) = &self.workspace else { return Ok(user) };
        let laid = Overlay::parse(text.as_bytes(), &user).and_then(|overlay| match trust {
            Trust::Trusted => overlay.trusted(&user),
            _ => overlay.untrusted(&user).map(|(tightened, _)| tightened),
        });
        laid.map_err(|error| Error::invalid(format!("{}: {error}", path.display())))
    }
}
