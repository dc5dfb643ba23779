//! What the global flags name: the folders, the workspace, and a session in it.

use std::path::{Path, PathBuf};

use toolcrib::{
    Config, DIALECTS, Dialect, Error, ErrorKind, Folders, Host, Mode, SessionBuilder, did_you_mean, quote, split_root,
};

use crate::args::Global;

impl Global {
    /// The user's folders, or those of `--tenant`. A slip in its name must not pass for a new tenant.
    pub(crate) fn folders(&self) -> Result<Folders, Error> {
        let own = Folders::from_env()?;
        let Some(name) = &self.tenant else { return Ok(own) };
        let (folders, known) = (own.tenant(name)?, own.tenants());
        if !known.contains(name) {
            let near = did_you_mean(name, known.iter().map(String::as_str));
            return Err(Error::not_found(format!(
                "There is no tenant `{name}`.{near} `toolcrib token add` makes one."
            )));
        }
        Ok(folders)
    }

    /// The machine and the path, if `--root` is `ID:PATH`. A folder of that name counts only if there is no such
    /// machine, since a repository can bring one, or a link to anywhere.
    pub(crate) fn remote(&self) -> Option<(&str, &str)> {
        let is_unknown = |id| {
            let found = Folders::from_env().map(|folders| folders.machines().get(id));
            matches!(found, Ok(Err(error)) if error.kind == ErrorKind::NotFound)
        };
        self.root.as_deref().and_then(|root| split_root(root).filter(|(id, _)| !(root.is_dir() && is_unknown(id))))
    }

    /// The workspace as the audit log names it, wherever it is.
    pub(crate) fn root_name(&self) -> Result<PathBuf, Error> {
        if self.remote().is_none() {
            return self.root();
        }
        Ok(self.workspace(&Host::builder(self.folders()?).build()?)?.open()?.root().to_owned())
    }

    /// A session in the workspace, wherever it is, that no other flag has a say in.
    pub(crate) fn workspace(&self, host: &Host) -> Result<SessionBuilder, Error> {
        match self.remote() {
            Some((machine, path)) => Ok(host.session_on(machine, path)),
            None => Ok(host.session(self.root()?)),
        }
    }

    /// The workspace's real path. Clients often start a server in home or in `/`, and an agent must
    /// not get all of that by accident.
    pub(crate) fn root(&self) -> Result<PathBuf, Error> {
        let given = self.root.as_deref().unwrap_or(Path::new("."));
        let shown = quote(&given.to_string_lossy());
        if self.remote().is_some() {
            return Err(Error::invalid(format!(
                "{shown} is on another machine, and this command works only on a folder of this one. Change `--root`."
            )));
        }
        let root = given
            .canonicalize()
            .map_err(|error| Error::invalid(format!("Cannot open the workspace {shown}: {error}. Check `--root`.")))?;
        if self.root.is_none() && is_home_or_above(&root) {
            return Err(Error::invalid(
                "The current folder is your home, or above it. Change to a project, or name one with `--root`.",
            ));
        }
        Ok(root)
    }

    /// A line to add where something was not found, if the root is by default a subfolder of a repository.
    /// Otherwise it is empty. The root never widens by itself.
    pub(crate) fn project_above(&self) -> String {
        let Some(root) = self.root().ok().filter(|_| self.root.is_none()) else { return String::new() };
        let mut folders = root.ancestors().take_while(|folder| !is_home_or_above(folder));
        let Some(levels @ 1..) = folders.position(|folder| folder.join(".git").exists()) else { return String::new() };
        let top = vec![".."; levels].join("/");
        format!(
            "\nThe workspace is this folder, and its repository starts above it. To work there, add `--root {top}`."
        )
    }

    pub(crate) fn session(&self, host: &Host) -> Result<SessionBuilder, Error> {
        self.flagged(host, self.workspace(host)?)
    }

    pub(crate) fn session_in(&self, host: &Host, root: PathBuf) -> Result<SessionBuilder, Error> {
        self.flagged(host, host.session(root))
    }

    fn flagged(&self, host: &Host, session: SessionBuilder) -> Result<SessionBuilder, Error> {
        // Without the flag, a remote workspace's own config may yet lower the mode.
        let session = if self.mode.is_some() { session.mode(self.mode(host.config())?) } else { session };
        Ok(self.dialect()?.into_iter().fold(session, SessionBuilder::dialect))
    }

    /// The dialect that `--dialect` names.
    pub(crate) fn dialect(&self) -> Result<Option<Dialect>, Error> {
        let Some(name) = &self.dialect else { return Ok(None) };
        let names: Vec<_> = DIALECTS.iter().map(|dialect| dialect.name).collect();
        let (all, near) = (names.join(", "), did_you_mean(name, names));
        let unknown = || Error::invalid(format!("{} is not a dialect: use {all}.{near}", quote(name)));
        Dialect::named(name).map(Some).ok_or_else(unknown)
    }

    /// The mode that `--mode` names, or else the config's.
    pub(crate) fn mode(&self, config: &Config) -> Result<Mode, Error> {
        self.mode.as_deref().map_or_else(|| Ok(config.mode.clone()), |name| config.mode_named(name))
    }
}

/// Such a folder is never a workspace by default, and is never suggested as one. `folder` is a real path.
pub(crate) fn is_home_or_above(folder: &Path) -> bool {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    folder.parent().is_none() || home.is_some_and(|home| home.starts_with(folder))
}
