//! An open root, and one call's view of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use toolcrib_policy::{
    Authority, Error, FileSettings, FolderSettings, Limits, PathRules, Refusal, RelPath, Rule, quote,
};

use crate::Version;
use crate::commit::Journal;
use crate::extra::ExtraFolders;
use crate::outputs::Outputs;
use crate::resolve::trace_links;
use crate::survey::Surveyor;

/// How to open a [`Workspace`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WorkspaceOptions {
    /// Where journals and saved outputs go. Hosts that share a workspace must share this too.
    pub data: PathBuf,
    /// What its state is kept under, if the folder only stands in for a workspace on another machine.
    pub name: Option<PathBuf>,
    /// The data folder that has the lock on commits, if it is another's. Tenants share their operator's.
    pub locks: Option<PathBuf>,
    /// Toolcrib's other folders and files, which are hidden wherever they lie.
    pub private: Vec<PathBuf>,
    /// The user's changes to the hidden and protected paths.
    pub files: FileSettings,
    /// The extra folders.
    pub folders: FolderSettings,
    /// Words of the user's own commands that may name scripts, which are protected: absolute, from
    /// `~/`, or relative to the root.
    pub scripts: Vec<String>,
    /// The limits.
    pub limits: Limits,
    /// Whether walks honour the ignore file that the user's own git config names.
    pub user_ignore_file: bool,
}

impl WorkspaceOptions {
    /// The default rules and limits, with private state under `data`.
    pub fn new(data: impl Into<PathBuf>) -> Self {
        let (files, folders, limits) = Default::default();
        Self {
            data: data.into(),
            name: None,
            locks: None,
            private: Vec::new(),
            scripts: Vec::new(),
            files,
            folders,
            limits,
            user_ignore_file: false,
        }
    }
}

/// An open root folder.
#[derive(Debug)]
pub struct Workspace {
    pub(crate) dir: Dir,
    pub(crate) root: PathBuf,
    pub(crate) extra: ExtraFolders,
    state: PathBuf,
    pub(crate) rules: PathRules,
    pub(crate) limits: Limits,
    pub(crate) user_ignore_file: bool,
    pub(crate) journal: Arc<Journal>,
    pub(crate) outputs: Outputs,
    pub(crate) surveyor: Surveyor,
    pub(crate) scripts: Vec<String>,
}

/// A workspace as one call may see it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) authority: &'a Authority,
    pub(crate) cancelled: &'a (dyn Fn() -> bool + Sync),
}

impl Workspace {
    /// Opens `root`. Nothing is written until a change is committed or an output is saved.
    pub fn open_ambient(root: &Path, options: &WorkspaceOptions) -> Result<Self, Error> {
        let shown = quote(&root.to_string_lossy());
        let cannot =
            |error| Error::invalid(format!("Cannot open the workspace {shown}: {error}. Name a folder as the root."));
        let root = root.canonicalize().map_err(cannot)?;
        let dir = Dir::open_ambient_dir(&root, ambient_authority()).map_err(cannot)?;

        let mut rules = PathRules::new(options.files.clone());
        let mut own = Vec::new();
        for private in options.private.iter().chain([&options.data]) {
            for path in trace_links(&std::path::absolute(private).map_err(cannot)?) {
                if root.starts_with(&path) {
                    let cause = format!("the workspace {shown} lies in Toolcrib's own folder");
                    return Err(Refusal::new(Rule::Hidden, cause, "Choose another root, or move TOOLCRIB_HOME.").into());
                }
                if let Some(path) = under(&root, &path).or_else(|| RelPath::outside(&path)) {
                    rules.hide_private(&path);
                }
                own.push(path);
            }
        }

        let key = Version::of(options.name.as_ref().unwrap_or(&root).as_os_str().as_encoded_bytes()).to_string();
        let state_in = |data: &Path| data.join("workspaces").join(&key[..24]);
        let state = state_in(&options.data);
        Ok(Self {
            dir,
            extra: ExtraFolders::open(&options.folders, &root, &rules)?,
            root,
            rules,
            limits: options.limits.clone(),
            user_ignore_file: options.user_ignore_file,
            journal: Arc::new(Journal::new(&state, &state_in(options.locks.as_ref().unwrap_or(&options.data)))),
            outputs: Outputs::new(&state),
            surveyor: Surveyor::new(own),
            scripts: options.scripts.clone(),
            state,
        })
    }

    /// The same workspace with one more extra folder, by its real path. This one stays as it is.
    pub fn with_folder(&self, real: &Path, writable: bool) -> Result<Self, Error> {
        let shown = quote(&real.to_string_lossy());
        let cannot = |error| Error::failed(format!("The folder {shown} cannot be opened: {error}."));
        Ok(Self {
            dir: self.dir.try_clone().map_err(cannot)?,
            root: self.root.clone(),
            extra: self.extra.with(real, writable, &self.root, &self.rules).map_err(cannot)?,
            state: self.state.clone(),
            rules: self.rules.clone(),
            limits: self.limits.clone(),
            user_ignore_file: self.user_ignore_file,
            journal: self.journal.clone(),
            outputs: Outputs::new(&self.state),
            surveyor: self.surveyor.for_more_trees(),
            scripts: self.scripts.clone(),
        })
    }

    /// The root's real path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder, in Toolcrib's data, for what is kept about this workspace. It may not exist yet.
    pub fn state_folder(&self) -> &Path {
        &self.state
    }

    /// The workspace under `authority`. Long operations give up once `cancelled` returns true.
    pub fn view<'a>(&'a self, authority: &'a Authority, cancelled: &'a (dyn Fn() -> bool + Sync)) -> View<'a> {
        View { workspace: self, authority, cancelled }
    }

    /// Saves a result's whole text, and returns the id that makes it the path `output:ID`.
    pub fn save_output(&self, text: &str) -> Result<String, Error> {
        self.outputs.save(text)
    }

    /// Starts an output that grows, such as a job's log. Returns its id, and handles to write and to read it.
    pub fn create_output(&self) -> Result<(String, [std::fs::File; 2]), Error> {
        self.outputs.create()
    }

    /// Deletes an output that is of no more use.
    pub fn remove_output(&self, id: &str) {
        self.outputs.remove(id);
    }
}

impl View<'_> {
    pub(crate) fn check_not_cancelled(&self) -> Result<(), Error> {
        if (self.cancelled)() { Err(Error::failed("The call was cancelled.")) } else { Ok(()) }
    }
}

/// A real, absolute path as a path under `root`, if it is one.
pub(crate) fn under(root: &Path, path: &Path) -> Option<RelPath> {
    path.strip_prefix(root).ok()?.to_str()?.parse().ok()
}
