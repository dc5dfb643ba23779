//! Hosts that share an engine, and nothing else.

use toolcrib_policy::{Error, Refusal, Rule};

use crate::frame::Frame;
use crate::{Host, HostBuilder};

impl Host {
    /// Sets up a tenant: a host on this one's engine, with its config and its built-in packs.
    ///
    /// Everything else is the tenant's own, and starts empty: packs, grants, settings, secrets, state, approvals,
    /// journals and the audit log, kept in [`Folders::tenant`](crate::Folders::tenant). It runs calls in its
    /// [share](HostBuilder::share) of this host's slots and memory. Of the environment, its packs can be granted
    /// only what `env` under `[exec]` names. Build each tenant once, and keep it.
    ///
    /// A tenant's user does not own the machine. So its commands never get the operator's git credentials or a port
    /// on the loopback, and a question that reaches past the tenant is marked
    /// [`for_operator`](crate::ApprovalRequest::for_operator).
    ///
    /// ```
    /// use std::sync::Arc;
    /// use toolcrib::{AuditLog, Folders, Host, SecretStore};
    ///
    /// # let (state, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
    /// # let (state, project) = (state.path(), project.path());
    /// let operator = Host::builder(Folders::under(state)).built_in(toolcrib_builtin::PACKS).build()?;
    /// let folders = operator.folders().tenant("acme")?;
    /// let (log, secrets) = (AuditLog::new(&folders), SecretStore::new(&folders));
    /// let acme = operator.tenant("acme")?.installed().audit(Arc::new(log)).secrets(Arc::new(secrets)).build()?;
    /// assert!(acme.session(project).open()?.tool("fs.read").is_ok());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn tenant(&self, name: &str) -> Result<HostBuilder, Error> {
        let named = self.variable_names().into_iter().filter(|name| self.config().exec.env.contains(name));
        let variables = named.filter_map(|name| Some((name.clone(), self.variable(&name)?))).collect();
        Ok(Self::builder(self.folders().tenant(name)?).config(self.config().clone()).variables(variables).under(self))
    }

    /// Whether it was made by [`Self::tenant`].
    pub fn is_tenant(&self) -> bool {
        self.0.is_tenant
    }
}

/// Whether a yes under this rule would give a tenant something of the machine's: a command outside the sandbox, a
/// grant, a folder, or a file that makes a program run a command later.
pub(crate) fn reaches_past_a_tenant(rule: Rule) -> bool {
    matches!(rule, Rule::Confinement | Rule::Grant | Rule::Protected | Rule::Root)
}

impl Frame {
    /// Refuses what only the machine's own user has.
    pub(crate) fn check_not_a_tenant(&self, what: &str) -> Result<(), Refusal> {
        if self.session().host().is_tenant() {
            let cause = format!("{} runs for a tenant, and may not {what}", self.name());
            return Err(Refusal::new(Rule::Tenant, cause, "The machine's operator can do that themselves."));
        }
        Ok(())
    }
}
