//! The user's `config.toml`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};
use toml::Spanned;

use crate::document::{FormatOne, parse};
use crate::{
    CommandSettings, Confinement, DocumentError, ExecSettings, FolderSettings, HookSettings, HttpSettings, Limits,
    Mode, ModeSettings, ModelSettings, NameSet, NetworkSettings, PackName, Patterns, RuleSettings, Scope, Tier,
    decode_document,
};

/// Everything that the user can set. An unknown key is an error.
///
/// The comments on these fields, and on those of their types, are the text of docs/reference/config.md.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The version of this file's format.
    format: FormatOne,
    /// The mode that a session starts in: a built-in one, or one under `[modes]`.
    #[serde(deserialize_with = "Mode::by_name_alone")]
    pub mode: Mode,
    /// The lowest level of confinement at which commands run without asking.
    pub confinement: Confinement,
    /// The user's own commands, run before and after calls.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<HookSettings>,
    /// Tools that are allowed, ask or are denied, in every mode.
    pub rules: RuleSettings,
    /// Rules for one mode. With `based_on`, the definition of a new one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub modes: BTreeMap<String, ModeSettings>,
    /// Command prefixes, such as `"git push"`, that are allowed, ask or are denied.
    pub commands: CommandSettings,
    /// What confined commands are given.
    pub exec: ExecSettings,
    /// What commands and packs can reach.
    pub network: NetworkSettings,
    /// Folders outside the root, by absolute path or from `~/`.
    pub folders: FolderSettings,
    /// Bounds on what a call may use. Past one comes an error that names it.
    pub limits: Limits,
    /// Hidden and protected paths, and samples.
    pub files: FileSettings,
    /// Which tools are listed.
    pub tools: ToolSettings,
    /// The MCP server.
    pub mcp: McpSettings,
    /// The HTTP service. Only the operator's config counts, not a tenant's or a workspace's.
    pub http: HttpSettings,
    /// The model that packs may use: an endpoint that speaks OpenAI's chat completions.
    pub model: Option<ModelSettings>,
    /// Settings and a narrower grant for a built-in pack. An absent key leaves that part as it ships.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub packs: BTreeMap<PackName, PackSettings>,
}

/// Changes to the built-in hidden and protected patterns, and where samples are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FileSettings {
    /// More paths that no tool may see.
    pub hidden: Patterns,
    /// Exceptions to the hidden paths.
    pub unhide: Patterns,
    /// More paths whose change asks first.
    pub protected: Patterns,
    /// Exceptions to the protected paths.
    pub unprotect: Patterns,
    /// Files that may be hostile, which no command may execute. A list replaces the default.
    pub samples: Patterns,
}

impl Default for FileSettings {
    fn default() -> Self {
        static SAMPLES: LazyLock<Patterns> =
            LazyLock::new(|| Patterns::new(["/samples"]).expect("the built-in pattern is valid"));
        let [hidden, unhide, protected, unprotect] = Default::default();
        Self { hidden, unhide, protected, unprotect, samples: SAMPLES.clone() }
    }
}

/// Which tools are listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ToolSettings {
    /// Packs and tools that are always listed.
    pub pin: NameSet,
}

/// The MCP server's settings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct McpSettings {
    /// Sends a result's data as `structuredContent`. Some clients then drop its text.
    pub structured_content: bool,
}

/// Sets up one built-in pack, and narrows its grant. An absent key leaves that part as it ships.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PackSettings {
    /// Its highest tier.
    pub tier: Option<Tier>,
    /// The paths that it may read.
    pub read: Option<Scope>,
    /// The paths that it may write.
    pub write: Option<Scope>,
    /// Values for the settings that its manifest declares.
    #[serde(deserialize_with = "printable", skip_serializing_if = "Map::is_empty")]
    pub settings: Map<String, Value>,
}

/// JSON makes a null of `nan` and `inf`, and a config that held one could not be printed.
fn printable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Map<String, Value>, D::Error> {
    let values = Map::deserialize(deserializer)?;
    toml::Table::try_from(&values).map_err(|_| de::Error::custom("a setting cannot be `nan` or `inf`"))?;
    Ok(values)
}

impl Config {
    /// Reads a config file's bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self, DocumentError> {
        Self::parse_knowing(&decode_document(bytes)?, &BTreeMap::new())
    }

    /// Reads a config that may also name the modes in `known`.
    pub(crate) fn parse_knowing(text: &str, known: &BTreeMap<String, ModeSettings>) -> Result<Self, DocumentError> {
        #[derive(Deserialize)]
        struct Places {
            mode: Option<Spanned<String>>,
            #[serde(default)]
            modes: BTreeMap<Spanned<String>, ModeSettings>,
        }
        let mut config: Self = parse(text)?;
        let Places { mode, modes } = parse(text)?;
        let mut all = Self { modes: known.clone(), ..Self::default() };
        for (name, mut settings) in modes {
            settings.based_on = settings.based_on.or_else(|| known.get(name.get_ref())?.based_on.clone());
            let placed = |why| DocumentError::at(text, name.span().start, format!("[modes.{name}]: {why}"));
            settings.check(name.get_ref()).map_err(placed)?;
            all.modes.insert(name.into_inner(), settings);
        }
        if let Some(name) = mode {
            let placed = |error| DocumentError::at(text, name.span().start, error);
            config.mode = all.mode_named(name.get_ref()).map_err(placed)?;
        }
        Ok(config)
    }
}

/// Writes the config as TOML.
impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&toml::to_string(self).map_err(|_| fmt::Error)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Size;

    #[test]
    fn what_is_printed_reads_back() {
        let text = "mode = 'prepare'\n[limits]\nmemory = '1.5GB'\n[packs.fs]\nwrite = 'src'\nsettings.a = [1, 'b']";
        let config = Config::parse(text.as_bytes()).unwrap();
        assert_eq!(config.mode.name(), "discussion");
        assert_eq!(config.limits.memory, Size(1_500_000_000));
        assert_eq!(Config::parse(config.to_string().as_bytes()).unwrap(), config);
    }

    #[test]
    fn windows_files_are_read() {
        let text = "\u{feff}# caf\u{e9}\r\nmode = \"plan\"\r\n";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16, &utf16[2..]] {
            assert_eq!(Config::parse(bytes).unwrap().mode.name(), "plan");
        }
    }

    #[test]
    fn mistakes_give_the_line_and_the_fix() {
        for (text, expected) in [
            ("\n[limits]\nmemroy = '1GiB'", ["line 3", "Did you mean `memory`?"]),
            ("mode = 'plann'", ["line 1", "Did you mean `plan`?"]),
            ("[limits]\nmemory = 256", ["line 2", "with a unit"]),
            ("[limits]\ncalls = 0", ["line 2", "above 0"]),
            ("mode =\u{a0}'plan'", ["line 1", "no-break space"]),
            ("[files]\nhidden = ['!a']", ["line 2", "not a path pattern"]),
            ("[packs.gh]\nsettings.a = nan", ["line 2", "cannot be `nan`"]),
            ("format = 2\nnew = 1", ["format 2", "upgrade"]),
        ] {
            let error = Config::parse(text.as_bytes()).unwrap_err().to_string();
            assert!(expected.iter().all(|part| error.contains(part)), "{error}");
        }
    }
}
