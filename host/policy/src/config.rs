//! The user's `config.toml`.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::document::{FormatOne, parse};
use crate::{DocumentError, Limits, Mode, NameSet, PackName, Patterns, Scope, Tier, decode_document};

/// Everything that the user can set. An unknown key is an error.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    format: FormatOne,
    /// The mode that a session starts in.
    pub mode: Mode,
    /// Bounds on calls.
    pub limits: Limits,
    /// Hidden and protected paths.
    pub files: FileSettings,
    /// Which tools are listed.
    pub tools: ToolSettings,
    /// The MCP server.
    pub mcp: McpSettings,
    /// Narrower grants for built-in packs.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub packs: BTreeMap<PackName, PackSettings>,
}

/// Changes to the built-in hidden and protected patterns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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

/// Narrows one built-in pack's grant. An absent key leaves that part as it ships.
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
}

impl Config {
    /// Reads a config file's bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self, DocumentError> {
        parse(&decode_document(bytes)?)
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
        let config = Config::parse(b"mode = 'prepare'\n[limits]\nmemory = '1.5GB'\n[packs.fs]\nwrite = 'src'").unwrap();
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
            ("format = 2\nnew = 1", ["format 2", "upgrade"]),
        ] {
            let error = Config::parse(text.as_bytes()).unwrap_err().to_string();
            assert!(expected.iter().all(|part| error.contains(part)), "{error}");
        }
    }
}
