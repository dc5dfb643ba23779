//! The user's settings for commands, and for the sandbox that they run in.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{NameSet, Patterns};

/// How well the system can hold a child to its call's authority.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Confinement {
    /// Not at all.
    None,
    /// To the root's edge and off the network, with nothing hidden or protected inside the root.
    Reduced,
    /// Wholly.
    #[default]
    Full,
}

impl fmt::Display for Confinement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Command prefixes, such as `"git push"`. Deny always wins; between allow and ask, the longer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CommandSettings {
    /// These run without asking.
    pub allow: Vec<String>,
    /// These ask.
    pub ask: Vec<String>,
    /// These never run.
    pub deny: Vec<String>,
    /// What happens to a command that no prefix names.
    pub others: Unlisted,
}

/// What happens to a command that no prefix names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unlisted {
    /// It runs, unless the guard objects.
    #[default]
    Allow,
    /// It asks.
    Ask,
    /// It never runs.
    Deny,
}

/// What confined commands are given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ExecSettings {
    /// More of the host's environment variables to pass on.
    pub env: NameSet,
    /// Hidden files that commands may use all the same. Their values are redacted from results.
    pub expose: Patterns,
    /// Whether commands follow the nearest Python virtual environment.
    pub follow_venv: bool,
}

impl Default for ExecSettings {
    fn default() -> Self {
        Self { env: NameSet::default(), expose: Patterns::default(), follow_venv: true }
    }
}

/// What commands and packs can reach.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct NetworkSettings {
    /// Hosts that commands reach without asking: `host`, `host:port` or `*.domain`. A private or
    /// loopback address is reached only if it is named here, with no wildcard.
    pub allow: Vec<String>,
    /// Hosts that nothing reaches. An address here also matches any name that resolves to it.
    pub deny: Vec<String>,
    /// Whether commands reach the public package registries without asking.
    pub registries: bool,
    /// An `http://` or `https://` proxy to go through, instead of the one that the environment names.
    pub proxy: Option<String>,
    /// Absolute paths of PEM files, with more certificate authorities to trust.
    pub ca_files: Vec<PathBuf>,
    /// Local services to forward into the sandbox, by name: `host:port`, or a Unix socket's absolute path.
    pub services: BTreeMap<String, String>,
}

/// Folders outside the root, by absolute path or from `~/`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FolderSettings {
    /// Folders to read.
    pub read: Vec<PathBuf>,
    /// Folders to read and write.
    pub write: Vec<PathBuf>,
}
