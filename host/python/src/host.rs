//! A host or a tenant.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroU8;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use toolcrib::{AuditLog, Config, Error, Folders, HostBuilder, SecretStore};
use toolcrib_mcp::Gateway;

use crate::events::Events;
use crate::failure::Result;
use crate::packs::{PackFile, PythonPack};
use crate::process::{Owned, blocking, check_not_forked};
use crate::secrets::{Secret, Secrets};
use crate::session::{self, Session};

/// Config, data, cache and store.
type Paths<P = PathBuf> = (P, P, P, Option<P>);

#[pyclass(frozen, module = "toolcrib._native")]
pub(crate) struct Host {
    host: Owned<toolcrib::Host>,
    secrets: Arc<Secrets>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    config: Option<String>,
    read_config: bool,
    files: Vec<PackFile>,
    native: Vec<PythonPack>,
    installed: bool,
    gateway: bool,
    audit_log: bool,
    stored_secrets: bool,
    model: bool,
    variables: Option<BTreeMap<String, String>>,
}

#[pyfunction]
pub(crate) fn user_folders() -> Result<Paths<OsString>> {
    let Folders { config, data, cache, store, .. } = Folders::from_env()?;
    Ok((config.into(), data.into(), cache.into(), store.map(Into::into)))
}

impl Options {
    /// `config` holds unless these name another.
    fn build(self, builder: HostBuilder, folders: &Folders, config: Config) -> Result<Host> {
        let config = match self.config {
            Some(text) => {
                Config::parse(text.as_bytes()).map_err(|error| Error::invalid(format!("The config: {error}")))?
            }
            None if self.read_config => folders.read_config()?,
            None => config,
        };
        let secrets = Arc::new(Secrets::new(self.stored_secrets.then(|| SecretStore::new(folders))));
        let mut builder = builder.secrets(secrets.clone());
        for file in self.files {
            let (pack, grant) = file.load(&config.limits)?;
            builder = builder.pack(pack, grant);
        }
        for pack in self.native {
            builder = builder.native(pack.native()?);
        }
        if self.installed {
            builder = builder.installed();
        }
        if self.gateway {
            builder = builder.servers(Arc::new(Gateway::new(folders)));
        }
        if self.model {
            builder = builder.calls_bring_a_model();
        }
        if self.audit_log {
            builder = builder.audit(Arc::new(AuditLog::new(folders)));
        }
        builder = self.variables.into_iter().fold(builder, HostBuilder::variables);
        Ok(Host { host: Owned::new(builder.config(config).build()?), secrets })
    }
}

#[pymethods]
impl Host {
    /// This starts no thread, so a host can be built before a fork.
    #[new]
    fn new(py: Python<'_>, paths: Paths, built_in: bool, options: Options) -> Result<Self> {
        check_not_forked()?;
        let mut folders = Folders::under("");
        (folders.config, folders.data, folders.cache, folders.store) = paths;
        let packs = if built_in { toolcrib_builtin::DESCRIBED } else { &[] };
        py.detach(|| {
            options.build(
                toolcrib::Host::builder(folders.clone()).built_in_described(packs),
                &folders,
                Config::default(),
            )
        })
    }

    fn tenant(&self, py: Python<'_>, name: &str, share: Option<NonZeroU8>, options: Options) -> Result<Self> {
        let operator = self.host.get("host")?;
        let builder = share.into_iter().fold(operator.tenant(name)?, HostBuilder::share);
        py.detach(|| options.build(builder, &operator.folders().tenant(name)?, operator.config().clone()))
    }

    fn session(&self, py: Python<'_>, root: PathBuf, options: session::Options) -> Result<Session> {
        let host = self.host.get("host")?;
        Ok(blocking(py, || options.open(host.session(root), host.config()))?)
    }

    fn set_secrets(&self, secrets: Vec<Secret>) -> Result<()> {
        check_not_forked()?;
        Ok(self.secrets.replace(secrets)?)
    }

    fn packs(&self) -> Result<Vec<String>> {
        Ok(self.host.get("host")?.packs().map(|(pack, _)| pack.manifest().name.to_string()).collect())
    }

    fn precompile(&self, py: Python<'_>, pack: &str) -> Result<()> {
        Ok(blocking(py, || self.host.get("host")?.precompile(pack))?)
    }

    fn events(&self) -> Result<Events> {
        Ok(Events::new(self.host.get("host")?.events()))
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| drop(self.host.take()));
    }
}
