//! What a pack asks for, and what a grant gives.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::scope::FolderSet;
use crate::{NameSet, Scope, Size, Span};

/// A request in a manifest, or the same granted. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Capabilities {
    /// Paths to read.
    pub read: Scope,
    /// Paths to write.
    pub write: Scope,
    /// Folders outside the root to read. They count only where `[folders]` in the config opens them too.
    pub folders: FolderSet,
    /// Programs to start.
    pub programs: NameSet,
    /// Hosts to reach.
    pub hosts: NameSet,
    /// Environment variables to see.
    pub env: NameSet,
    /// Tools to call.
    pub tools: NameSet,
    /// Secrets that the host adds to requests.
    pub secrets: BTreeSet<Secret>,
    /// The configured model.
    pub model: bool,
    /// Parts of the host itself. Only for built-in packs.
    pub admin: BTreeSet<AdminArea>,
    /// Guest memory above the default.
    pub memory: Option<Size>,
    /// Processor time above the default.
    pub cpu: Option<Span>,
}

/// A secret, and the one host that receives it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Secret {
    /// The name that the user stores it under.
    pub name: String,
    /// The host.
    pub host: String,
    /// How it is sent.
    pub scheme: SecretScheme,
    /// Whether a request goes without it, and does not fail, when it is not set or not granted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

/// How a secret is sent: `"bearer"`, `"basic"` or `{ header = "NAME" }`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SecretScheme {
    /// `Authorization: Bearer`.
    Bearer,
    /// `Authorization: Basic`.
    Basic,
    /// A header of this name.
    Header(String),
}

/// A part of the `admin` import.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AdminArea {
    /// The list of tools.
    Registry,
    /// Saved outputs.
    Outputs,
    /// The session's mode, and requests for more.
    Mode,
    /// Top-level calls and sub-sessions.
    Dispatch,
    /// Installed packs and markets.
    Packs,
    /// Other MCP servers.
    Servers,
    /// Remote machines.
    Machines,
    /// The user's documents beside the config.
    Config,
    /// The programs that Toolcrib installed, and the packages that the workspace's commands downloaded.
    Programs,
}

/// One kind of capability, as a tool's `uses` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the field of `Capabilities` with that name")]
pub enum Use {
    Read,
    Write,
    Folders,
    Programs,
    Hosts,
    Env,
    Tools,
    Secrets,
    Model,
    Admin,
}

impl fmt::Display for AdminArea {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Use {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Capabilities {
    /// What both hold.
    pub fn intersect(&self, other: &Self) -> Self {
        Self {
            read: self.read.intersect(&other.read),
            write: self.write.intersect(&other.write),
            folders: self.folders.intersect(&other.folders),
            programs: self.programs.intersect(&other.programs),
            hosts: self.hosts.intersect(&other.hosts),
            env: self.env.intersect(&other.env),
            tools: self.tools.intersect(&other.tools),
            secrets: &self.secrets & &other.secrets,
            model: self.model && other.model,
            admin: &self.admin & &other.admin,
            memory: self.memory.min(other.memory),
            cpu: self.cpu.min(other.cpu),
        }
    }

    /// Only the kinds in `uses`. Memory and processor time belong to the whole pack.
    pub fn share(&self, uses: &[Use]) -> Self {
        fn kept<T: Clone + Default>(value: &T, used: bool) -> T {
            if used { value.clone() } else { T::default() }
        }
        Self {
            read: kept(&self.read, uses.contains(&Use::Read)),
            write: kept(&self.write, uses.contains(&Use::Write)),
            folders: kept(&self.folders, uses.contains(&Use::Folders)),
            programs: kept(&self.programs, uses.contains(&Use::Programs)),
            hosts: kept(&self.hosts, uses.contains(&Use::Hosts)),
            env: kept(&self.env, uses.contains(&Use::Env)),
            tools: kept(&self.tools, uses.contains(&Use::Tools)),
            secrets: kept(&self.secrets, uses.contains(&Use::Secrets)),
            model: kept(&self.model, uses.contains(&Use::Model)),
            admin: kept(&self.admin, uses.contains(&Use::Admin)),
            memory: self.memory,
            cpu: self.cpu,
        }
    }

    /// As a manifest is written: only the kinds that are held.
    pub fn to_table(&self) -> Value {
        let mut table = json!(self);
        if let Value::Object(kinds) = &mut table {
            kinds.retain(|_, held| ![Value::Null, json!([]), json!(false)].contains(held));
        }
        table
    }

    /// Whether anything of this kind is held.
    pub fn has(&self, kind: Use) -> bool {
        match kind {
            Use::Read => !self.read.is_empty(),
            Use::Write => !self.write.is_empty(),
            Use::Folders => !self.folders.is_empty(),
            Use::Programs => !self.programs.is_empty(),
            Use::Hosts => !self.hosts.is_empty(),
            Use::Env => !self.env.is_empty(),
            Use::Tools => !self.tools.is_empty(),
            Use::Secrets => !self.secrets.is_empty(),
            Use::Model => self.model,
            Use::Admin => !self.admin.is_empty(),
        }
    }

    /// Refuses a request that would cost the host far more than its text: each of `tools` holds a copy of it, and an
    /// intersection compares every entry with every other.
    pub(crate) fn check_size(&self, tools: usize) -> Result<(), String> {
        const MOST_ENTRIES: usize = 2000;
        const MOST_TEXT: usize = 64 << 10;
        const MOST_COPIED: usize = 16 << 20;
        /// About what an entry takes in memory beyond its text.
        const PER_ENTRY: usize = 64;
        let paths = self.read.iter().chain(self.write.iter()).chain(self.folders.iter());
        let names = [&self.programs, &self.hosts, &self.env, &self.tools].into_iter().flat_map(NameSet::iter);
        let secrets = self.secrets.iter().map(|secret| json!(secret).to_string().len());
        let lengths = paths.map(|path| path.as_str().len()).chain(names.map(String::len)).chain(secrets);
        let (entries, text) = lengths.fold((0, 0), |(entries, text), length| (entries + 1, text + length));
        if entries > MOST_ENTRIES || text > MOST_TEXT {
            let fix = "name a folder for its files, or end a name in `*`";
            return Err(format!("it may have {MOST_ENTRIES} entries and 64 KiB at most: {fix}"));
        }
        if (text + entries * PER_ENTRY).saturating_mul(tools) > MOST_COPIED {
            return Err(format!("it is too long for a pack of {tools} tools: ask for less, or split the pack"));
        }
        Ok(())
    }

    /// Whether it could both learn something private and send it away, which a safe tool may not.
    pub(crate) fn can_upload(&self) -> bool {
        let learning = [Use::Read, Use::Folders, Use::Programs, Use::Env, Use::Tools, Use::Admin];
        self.has(Use::Hosts) && learning.into_iter().any(|kind| self.has(kind))
    }
}
