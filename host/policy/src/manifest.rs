//! `pack.toml`.

mod services;
mod written;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use services::{NeededProgram, OnWrite, Role, SandboxSpec};

use crate::{Capabilities, Mode, PackName, Params, Tier, ToolName, VersionRange};

/// The custom section of a component that holds its `pack.toml`.
pub const MANIFEST_SECTION: &str = "toolcrib-manifest";

/// What a pack says of itself.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Manifest {
    /// Its name, which its tools' names start with.
    pub name: PackName,
    /// Its version.
    pub version: Version,
    /// What it is for.
    pub description: String,
    /// Words in a message that suggest this pack.
    pub keywords: Vec<String>,
    /// How long an instance lives.
    pub lifetime: Lifetime,
    /// What its user is asked to set.
    pub settings: Params,
    /// What it asks for. A grant may be smaller.
    pub capabilities: Capabilities,
    /// The packs whose tools it calls, which are installed with it.
    pub dependencies: BTreeMap<PackName, VersionRange>,
    /// The tools that it can do without. A call to one fails at once rather than wait for the compiler.
    pub optional_tools: Vec<String>,
    /// Whether it can make again all that it keeps for a workspace, so that the host may delete what goes unused.
    pub store_is_cache: bool,
    /// How its programs are confined.
    pub sandbox: SandboxSpec,
    /// The programs that its user has to install.
    pub needs: BTreeMap<String, NeededProgram>,
    /// Its tools, in the order written.
    pub tools: Vec<ToolSpec>,
}

/// How long an instance of a pack lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lifetime {
    /// A fresh instance for each call.
    #[default]
    Call,
    /// One instance for each session and authority.
    Session,
}

/// Whether the host may run a failed call again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Retry {
    /// Never: only other arguments would help.
    #[default]
    Args,
    /// After a `transient` error, if the call had no effect.
    Transient,
}

/// One tool of a pack.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolSpec {
    /// Its full name.
    pub name: ToolName,
    /// What a model is told of it.
    pub description: String,
    /// Its tier.
    pub tier: Tier,
    /// Its share of what the pack asks for.
    pub capabilities: Capabilities,
    /// The only modes that it runs in, if it names any.
    pub modes: Option<Vec<Mode>>,
    /// A lower cap on its result's characters than the host's.
    pub output_cap: Option<NonZeroUsize>,
    /// Its retry class.
    pub retry: Retry,
    /// Whether calling it again with the same arguments is how it is meant to be used.
    pub polling: bool,
    /// Whether it is of no use without a model, and so is listed only where there is one.
    pub needs_model: bool,
    /// The settings that it is of no use without, each with the values that will do.
    pub needs_settings: BTreeMap<String, Vec<Value>>,
    /// Whether it is about the jobs of every machine.
    pub all_machines: bool,
    /// The files that it is called with when they are written.
    pub on_write: Option<OnWrite>,
    /// Its parameters.
    pub params: Params,
}

impl Manifest {
    /// The manifest of tools that are no component's, and have no `pack.toml`. It asks for all that they use.
    pub fn of_tools(name: PackName, description: String, tools: Vec<ToolSpec>) -> Self {
        Self {
            name,
            version: Version::new(0, 0, 0),
            description,
            keywords: Vec::new(),
            lifetime: Lifetime::Call,
            settings: Params::default(),
            capabilities: tools.iter().fold(Capabilities::default(), |all, tool| all.union(&tool.capabilities)),
            dependencies: BTreeMap::new(),
            optional_tools: Vec::new(),
            store_is_cache: false,
            sandbox: SandboxSpec::default(),
            needs: BTreeMap::new(),
            tools,
        }
    }

    /// The highest tier of its tools.
    pub fn highest_tier(&self) -> Tier {
        self.tools.iter().map(|tool| tool.tier).max().unwrap_or(Tier::Safe)
    }

    /// The tool of this short name.
    pub fn tool(&self, name: &str) -> Option<&ToolSpec> {
        self.tools.iter().find(|tool| tool.name.tool() == name)
    }
}

impl ToolSpec {
    /// A tool with no parameters and no capabilities.
    pub fn new(name: ToolName, description: String, tier: Tier) -> Self {
        let (capabilities, modes, output_cap, retry, polling, needs_model, params) = Default::default();
        let (needs_settings, all_machines, on_write) = Default::default();
        Self {
            name,
            description,
            tier,
            capabilities,
            modes,
            output_cap,
            retry,
            polling,
            needs_model,
            needs_settings,
            all_machines,
            on_write,
            params,
        }
    }
}

#[cfg(test)]
mod tests;
