//! From the flags and the environment to a host and a session.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use toolcrib::{
    Config, DIALECTS, Dialect, Error, ErrorKind, Folders, Grant, Host, HostBuilder, Mode, Pack, SecretStore,
    SessionBuilder, WorkspaceConfig, did_you_mean, quote, split_root,
};
use toolcrib_mcp::Gateway;

use crate::args::{Global, GrantFlags, PackFlags};
use crate::log;
use crate::report::warn;

/// How long a cancelled guest gets to finish a commit before the process ends.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

/// The folders and config of the user, or of one of their tenants.
pub(crate) struct Setup {
    pub(crate) folders: Folders,
    pub(crate) config: Config,
    /// The workspace's own config, which `config` includes.
    pub(crate) workspace: Option<WorkspaceConfig>,
    /// The operator's host, and the tenant's name.
    tenant: Option<(Host, String)>,
}

impl Setup {
    /// The user's own, for a command that takes no `--tenant`.
    pub(crate) fn load() -> Result<Self, Error> {
        let folders = Folders::from_env()?;
        Ok(Self { config: folders.read_config()?, folders, workspace: None, tenant: None })
    }

    /// The user's, or that of `--tenant`.
    pub(crate) fn of(global: &Global) -> Result<Self, Error> {
        let Some(name) = &global.tenant else { return Self::load() };
        global.folders()?;
        Self::of_tenant(&Self::load()?.operator()?, name)
    }

    /// The same with the default config, so that a broken one cannot stand in the way.
    pub(crate) fn unconfigured(global: &Global) -> Result<Self, Error> {
        Ok(Self { folders: global.folders()?, config: Config::default(), workspace: None, tenant: None })
    }

    pub(crate) fn of_tenant(operator: &Host, name: &str) -> Result<Self, Error> {
        let folders = operator.folders().tenant(name)?;
        let config = folders.read_config_over(operator.config())?;
        Ok(Self { folders, config, workspace: None, tenant: Some((operator.clone(), name.to_owned())) })
    }

    /// The same with the workspace's own config laid over it, and a warning of what was ignored.
    pub(crate) fn for_workspace(global: &Global) -> Result<Self, Error> {
        // A command that needs a workspace says what is wrong with the root when it opens one.
        global.root().iter().try_fold(Self::of(global)?, |setup, root| setup.in_workspace(root))
    }

    pub(crate) fn in_workspace(mut self, root: &Path) -> Result<Self, Error> {
        if let Some(own) = WorkspaceConfig::read(&self.folders, root, &self.config)? {
            own.warning().into_iter().for_each(warn);
            self.config = own.in_force.clone();
            self.workspace = Some(own);
        }
        Ok(self)
    }

    /// The host whose engine, slots and built-in packs the tenants share.
    pub(crate) fn operator(&self) -> Result<Host, Error> {
        Host::builder(self.folders.clone()).config(self.config.clone()).built_in(toolcrib_builtin::PACKS).build()
    }

    /// A host with the built-in packs, and those that the flags add.
    pub(crate) fn host_with(&self, flags: &PackFlags) -> Result<HostBuilder, Error> {
        Ok(self.added_packs(flags)?.into_iter().fold(self.host(), |host, (pack, grant)| host.pack(pack, grant)))
    }

    /// The packs that the flags add, and their grants.
    pub(crate) fn added_packs(
        &self,
        PackFlags { files, grant: flags }: &PackFlags,
    ) -> Result<Vec<(Pack, Grant)>, Error> {
        if files.is_empty() && !flags.is_empty() {
            return Err(Error::invalid(
                "--tier, --allow and --set are for --pack. To narrow a built-in pack, use [packs.NAME] in the config.",
            ));
        }
        let packs = flags.packs(files, &self.config.limits)?;
        for (pack, grant) in &packs {
            // Otherwise the user would see a tool missing from the list, and no reason.
            let manifest = pack.manifest();
            manifest.tools.iter().filter_map(|tool| grant.admits(manifest, tool, pack.origin()).err()).for_each(warn);
        }
        Ok(packs)
    }

    /// A host with the built-in packs and the installed ones.
    pub(crate) fn host(&self) -> HostBuilder {
        let host = match &self.tenant {
            Some((operator, name)) => operator.tenant(name).expect("its folders were found by this name"),
            None => Host::builder(self.folders.clone()).built_in(toolcrib_builtin::PACKS).user_ignore_file(),
        };
        let host = host.config(self.config.clone()).secrets(Arc::new(SecretStore::new(&self.folders)));
        let host = host.servers(Arc::new(Gateway::new(&self.folders)));
        host.installed().audit(log::audit(&self.folders))
    }

    /// A pack file, and the grant that the flags give it.
    pub(crate) fn pack(&self, file: &Path, flags: &GrantFlags) -> Result<(Pack, Grant), Error> {
        Ok(flags.packs(&[file.to_owned()], &self.config.limits)?.remove(0))
    }
}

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
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        if self.root.is_none() && (root.parent().is_none() || home.is_some_and(|home| home.starts_with(&root))) {
            return Err(Error::invalid(
                "The current folder is your home, or above it. Change to a project, or name one with `--root`.",
            ));
        }
        Ok(root)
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

/// Runs `work` to its end. Guests have threads of their own, so one is enough for the rest.
pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> Result<T, Error> {
    block_on_both(work, async {})
}

/// The same for work that may reach other machines. They are told that it is over, however it ended.
pub(crate) fn block_on_host<T>(host: &Host, work: impl Future<Output = T>) -> Result<T, Error> {
    block_on_both(work, host.disconnect())
}

fn block_on_both<T>(work: impl Future<Output = T>, last: impl Future<Output = ()>) -> Result<T, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Error::failed(format!("Cannot start: {error}.")))?;
    let result = runtime.block_on(async {
        let mut signals = Signals::catch();
        tokio::select! {
            biased;
            () = signals.next() => Err(Error::failed("Stopped by a signal.")),
            result = work => Ok(result),
        }
    });
    runtime.block_on(last);
    runtime.shutdown_timeout(GRACE);
    result
}

/// The signals that ask the process to stop.
///
/// Dying at once would leave what running commands have planted. Returning drops the session, which
/// ends them and looks their files over.
pub(crate) struct Signals([Option<Signal>; 3]);

impl Signals {
    /// Needs a runtime.
    pub(crate) fn catch() -> Self {
        Self([SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(|kind| signal(kind).ok()))
    }

    /// The same, but a hangup stays ignored if it was, as under `nohup`. Only Linux tells that without `unsafe`.
    #[expect(clippy::disallowed_methods, reason = "what the system says of this process")]
    pub(crate) fn catch_for_a_service() -> Self {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let ignored =
            status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
        if ignored.is_some_and(|mask| mask & (1 << (SignalKind::hangup().as_raw_value() - 1)) != 0) {
            return Self([signal(SignalKind::interrupt()).ok(), signal(SignalKind::terminate()).ok(), None]);
        }
        Self::catch()
    }

    pub(crate) async fn next(&mut self) {
        std::future::poll_fn(|context| {
            let came = self.0.iter_mut().flatten().any(|signal| signal.poll_recv(context).is_ready());
            if came { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }
}
