//! From the flags and the environment to a host.

mod global;
mod running;

use std::path::Path;
use std::sync::Arc;

use toolcrib::{Config, Error, Folders, Grant, Host, HostBuilder, Pack, SecretStore, WorkspaceConfig};
use toolcrib_mcp::Gateway;

pub(crate) use self::global::is_home_or_above;
pub(crate) use self::running::{GRACE, Signals, block_on, block_on_host, runtime};
use crate::args::{Global, GrantFlags, PackFlags};
use crate::log;
use crate::report::warn;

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
        Host::builder(self.folders.clone())
            .config(self.config.clone())
            .built_in_described(toolcrib_builtin::DESCRIBED)
            .serves_tenants()
            .build()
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
            None => {
                Host::builder(self.folders.clone()).built_in_described(toolcrib_builtin::DESCRIBED).user_ignore_file()
            }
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
