//! What a manifest can ask the host to do for its pack, so that the host need know no pack by name.

use serde::Deserialize;
use serde_json::Value;

use super::{Manifest, ToolSpec};
use crate::arguments::Pattern;
use crate::{Mode, RelPath};

/// `[sandbox]`: how the pack's programs are confined, beyond what the call holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SandboxSpec {
    /// They are not shown the hidden files that git tracks either.
    pub hide_tracked: bool,
    /// They are shown no files, forwarded services or package caches.
    pub bare: bool,
    /// Their proxy also leads to the session's sites and published ports.
    pub sites: bool,
}

/// `[needs.NAME]`: a program that the user has to install. A setting of the same name says where it is instead.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NeededProgram {
    /// What a person knows it as.
    pub title: String,
    /// The names that it may have on the PATH, in the order to try them.
    pub names: Vec<String>,
    /// A command that installs it.
    pub install: String,
}

/// `[tools.NAME.on_write]`: the files that the tool is called with, as `path`, after another call has written one.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct OnWrite {
    modes: Vec<Mode>,
    /// Regular expressions.
    paths: Vec<String>,
    /// What the writer is told, before the error, if the tool fails.
    pub failure: String,
}

/// What a parameter is to the host, which has to know some things before the tool runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// Shell text that the tool will run.
    Shell,
    /// The folder that it runs in.
    Folder,
    /// An object of its environment variables.
    Variables,
    /// Whether it runs outside the sandbox.
    Unconfined,
    /// The machine that it runs on.
    Machine,
    /// A job's id.
    Job,
    /// A saved output's id.
    Output,
}

impl OnWrite {
    /// Whether it applies in this mode, or in the one that this is based on.
    pub fn applies_in(&self, mode: &Mode) -> bool {
        mode.lineage().any(|name| self.modes.iter().any(|own| own.name() == name))
    }

    /// Whether the tool is for this file.
    pub fn takes(&self, path: &RelPath) -> bool {
        self.paths.iter().any(|pattern| Pattern::new(pattern).is_ok_and(|pattern| pattern.is_in(path.as_str())))
    }

    pub(super) fn check(&self) -> Result<(), String> {
        self.paths.iter().try_for_each(|pattern| Pattern::new(pattern).map(drop))
    }
}

impl ToolSpec {
    /// Among a call's arguments, that of the parameter with this role. It is null if there is none.
    pub fn argument<'a>(&self, role: Role, arguments: &'a Value) -> &'a Value {
        self.params
            .iter()
            .find(|(_, param)| param.role == Some(role))
            .map_or(&Value::Null, |(name, _)| &arguments[name])
    }

    /// Whether a parameter has this role.
    pub fn has_role(&self, role: Role) -> bool {
        self.params.iter().any(|(_, param)| param.role == Some(role))
    }

    /// Whether its pack's settings, an object, have the values that it is of no use without.
    pub fn is_set_up(&self, settings: &Value) -> bool {
        self.needs_settings.iter().all(|(name, values)| values.contains(&settings[name]))
    }
}

impl Manifest {
    /// The first thing that it asks for which no grant can give, and so only a built-in pack may have.
    pub fn privilege(&self) -> Option<&'static str> {
        let any = |has: fn(&ToolSpec) -> bool| self.tools.iter().any(has);
        let asked = [
            (!self.capabilities.admin.is_empty(), "admin"),
            (self.sandbox.sites, "sandbox.sites"),
            // `doctor` passes on its advice as the host's own.
            (!self.needs.is_empty(), "needs"),
            (any(|tool| tool.on_write.is_some()), "on_write"),
            // These would move a remote workspace's call to the user's own machine.
            (any(|tool| tool.all_machines), "all_machines"),
            (any(|tool| [Role::Machine, Role::Job, Role::Output].into_iter().any(|role| tool.has_role(role))), "role"),
        ];
        asked.into_iter().find_map(|(is_asked, key)| is_asked.then_some(key))
    }
}
