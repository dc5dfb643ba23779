//! What a person gave a pack.

use serde::{Deserialize, Serialize};

use crate::items::KINDS;
use crate::{
    Capabilities, Error, Manifest, PackName, PackSettings, Refusal, Rule, Tier, ToolSpec, did_you_mean, quote,
};

/// Where a pack came from, which decides how far it can be trusted and how its grant is changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Origin {
    /// It ships with the host.
    BuiltIn,
    /// A file that the user or the embedder named.
    File,
    /// It is in the user's store.
    Installed,
    /// It is the embedder's own code.
    Native,
    /// It stands for another MCP server.
    Server,
}

impl Origin {
    /// How a person gives `pack` more: the flag, or for a built-in pack the config key.
    pub(crate) fn remedy(self, pack: &PackName, flag: &str, key: &str) -> String {
        match self {
            Self::BuiltIn => format!("The user can change `{key}` under [packs.{pack}] in Toolcrib's config."),
            Self::File => format!("The user can allow it with `{flag}`."),
            Self::Installed => format!("The user can allow it with `toolcrib grant {pack} {flag}`."),
            Self::Native => format!("The program that embeds Toolcrib would have to give it `{key}`."),
            Self::Server => format!("The user can allow it with `toolcrib mcp update {pack} {flag}`."),
        }
    }
}

/// The highest tier and the capabilities that a person gave a pack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Grant {
    /// Tools above this tier are not registered.
    pub tier: Tier,
    /// The pack holds what is both here and in its manifest.
    pub capabilities: Capabilities,
}

impl Grant {
    /// Tools up to `tier`, with no capabilities.
    pub fn new(tier: Tier) -> Self {
        Self { tier, capabilities: Capabilities::default() }
    }

    /// Everything that `manifest` asks for, with tools up to `tier`.
    pub fn as_requested(manifest: &Manifest, tier: Tier) -> Self {
        Self { tier, capabilities: manifest.capabilities.clone() }
    }

    /// Adds one capability, written as `KIND=VALUE`, such as `read=src`.
    pub fn allow(&mut self, text: &str) -> Result<(), Error> {
        let held = &mut self.capabilities;
        match text.split_once('=').unwrap_or((text, "")) {
            ("model", "" | "true") => held.model = true,
            (kind, "") if KINDS.contains(&kind) => {
                return Err(Error::invalid(format!("{} needs a value, as in `read=src`.", quote(kind))));
            }
            ("read", path) => held.read.add(path)?,
            ("write", path) => held.write.add(path)?,
            ("folder" | "folders", path) => held.folders.add(path)?,
            ("secret" | "secrets", _) => return Err(Error::invalid("A secret is granted as a manifest declares it.")),
            ("program" | "programs", name) => held.programs.add(name)?,
            ("host" | "hosts", name) => held.hosts.add(name)?,
            ("env", name) => held.env.add(name)?,
            ("tool" | "tools", name) => held.tools.add(name)?,
            ("memory", size) => held.memory = Some(size.parse()?),
            ("cpu", time) => held.cpu = Some(time.parse()?),
            (kind, _) => {
                return Err(Error::invalid(format!(
                    "{} is not a capability: write KIND=VALUE, where KIND is one of {}.{}",
                    quote(text),
                    KINDS.join(", "),
                    did_you_mean(kind, KINDS)
                )));
            }
        }
        Ok(())
    }

    /// Adds the secret that `manifest` asks for under this name, for the host that it names.
    pub fn allow_secret(&mut self, manifest: &Manifest, name: &str) -> Result<(), Error> {
        let asked = &manifest.capabilities.secrets;
        if !asked.iter().any(|secret| secret.name == name) {
            let near = did_you_mean(name, asked.iter().map(|secret| secret.name.as_str()));
            return Err(Error::invalid(format!(
                "The pack `{}` asks for no secret {}.{near}",
                manifest.name,
                quote(name)
            )));
        }
        self.capabilities.secrets.extend(asked.iter().filter(|secret| secret.name == name).cloned());
        Ok(())
    }

    /// This grant, cut down to what the user's config leaves of it.
    #[must_use]
    pub fn narrowed(mut self, settings: &PackSettings) -> Self {
        let held = &mut self.capabilities;
        self.tier = settings.tier.map_or(self.tier, |tier| tier.min(self.tier));
        if let Some(read) = &settings.read {
            held.read = held.read.intersect(read);
        }
        if let Some(write) = &settings.write {
            held.write = held.write.intersect(write);
        }
        self
    }

    /// Whether it gives nothing that `other` does not.
    pub fn is_within(&self, other: &Self) -> bool {
        self.tier <= other.tier && self.capabilities.beyond(&other.capabilities).is_empty()
    }

    /// Refuses a tool whose tier is above the granted one.
    pub fn admits(&self, manifest: &Manifest, tool: &ToolSpec, origin: Origin) -> Result<(), Refusal> {
        if tool.tier <= self.tier {
            return Ok(());
        }
        Err(Refusal::new(
            Rule::Grant,
            format!("{} is {}, and its pack was granted only {} tools", tool.name, tool.tier, self.tier),
            origin.remedy(&manifest.name, &format!("--tier {}", tool.tier), "tier"),
        ))
    }
}
