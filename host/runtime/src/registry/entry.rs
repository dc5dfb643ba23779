//! A pack as it is listed, and which of its tools a session has.

use std::sync::Arc;

use toolcrib_policy::{Error, Glance, Grant, Manifest, Origin, ToolName, ToolSpec};

use super::tool::check_usable;
use super::{Registered, Shelved};
use crate::Session;

/// A pack as it is listed, which for an installed one does not take reading its file.
#[derive(Clone)]
pub(crate) enum Entry {
    /// One that the host was built with, or a server as it is now.
    Fixed(Arc<Registered>),
    Installed(Arc<Shelved>),
}

impl Entry {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Fixed(owner) => owner.pack.manifest().name.as_str(),
            Self::Installed(shelved) => shelved.name.as_str(),
        }
    }

    pub(crate) fn registered(&self) -> Result<Arc<Registered>, Error> {
        match self {
            Self::Fixed(owner) => Ok(owner.clone()),
            Self::Installed(shelved) => shelved.registered(),
        }
    }

    /// Its manifest, unless something keeps the whole pack from use.
    pub(crate) fn manifest(&self) -> Result<&Manifest, Error> {
        match self {
            Self::Fixed(owner) => Ok(owner.pack.manifest()),
            Self::Installed(shelved) => shelved.manifest(),
        }
    }

    /// Refuses a tool above its pack's grant or the mode's ceiling, or one that a rule denies.
    pub(crate) fn check_usable(&self, spec: &ToolSpec, session: &Session) -> Result<(), Error> {
        let (grant, origin) = self.grant()?;
        if let Self::Fixed(owner) = self {
            owner.pack.check_offered(spec, session.root())?;
        }
        Ok(check_usable(self.manifest()?, spec, grant, origin, session)?)
    }

    /// The tools that a session may use.
    pub(crate) fn usable(&self, session: &Session) -> Vec<&ToolSpec> {
        let all = self.manifest().into_iter().flat_map(|manifest| &manifest.tools);
        all.filter(|spec| self.check_usable(spec, session).is_ok()).collect()
    }

    /// The same in outline, without reading an installed pack's manifest.
    pub(crate) fn glances(&self, session: &Session) -> Vec<Glance> {
        match self {
            Self::Installed(shelved) if !shelved.is_ruled && session.is_bound_by_its_mode_alone() => {
                let (Ok(grant), mode) = (shelved.grant(), session.mode()) else { return Vec::new() };
                let is_denied = |tool: &str| {
                    session.host().with_rules(|config| {
                        config.tool_patterns().next().is_some()
                            && !ToolName::new(&shelved.name, tool)
                                .is_ok_and(|name| config.check_not_denied(&name, &mode).is_ok())
                    })
                };
                let usable = shelved.record.current.tools.iter().filter(|(tool, glance)| {
                    glance.tier <= grant.tier && mode.allows(self.name(), glance, Origin::Installed) && !is_denied(tool)
                });
                usable.map(|(_, glance)| glance.clone()).collect()
            }
            _ => self.usable(session).into_iter().map(ToolSpec::glance).collect(),
        }
    }

    fn grant(&self) -> Result<(&Grant, Origin), Error> {
        match self {
            Self::Fixed(owner) => Ok((&owner.grant, owner.pack.origin())),
            Self::Installed(shelved) => Ok((shelved.grant()?, Origin::Installed)),
        }
    }
}
