//! The names of packs and tools.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use crate::{Error, quote};

/// Model APIs allow 64 characters, and clients put the server's name in front.
const LONGEST_TOOL_NAME: usize = 48;
const LONGEST_PACK_NAME: usize = 40;

/// Every built-in pack's name, present in this build or not. Modes and rules trust these names.
const RESERVED: [&str; 24] = [
    "agent", "browser", "code", "exec", "fs", "gate", "gh", "git", "lint", "machine", "market", "mcp", "memory",
    "plugin", "sast", "sbom", "sec", "skill", "sys", "test", "time", "tools", "vt", "web",
];

/// A pack's name: lower-case letters, digits and hyphens.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PackName(String);

impl PackName {
    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether only a built-in pack may have this name.
    pub fn is_reserved(&self) -> bool {
        RESERVED.contains(&self.as_str())
    }
}

impl TryFrom<String> for PackName {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        if name.len() <= LONGEST_PACK_NAME && is_word(&name, "-") {
            return Ok(Self(name));
        }
        Err(Error::invalid(format!(
            "{} is not a pack name: start with a lower-case letter, go on with those, digits and hyphens, and use at most {LONGEST_PACK_NAME}",
            quote(&name)
        )))
    }
}

impl FromStr for PackName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        name.to_owned().try_into()
    }
}

impl std::borrow::Borrow<str> for PackName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for PackName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A tool's full name, such as `fs.read`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ToolName {
    full: Arc<str>,
    dot: usize,
}

impl ToolName {
    /// The name of `tool` in `pack`.
    pub fn new(pack: &PackName, tool: &str) -> Result<Self, Error> {
        let full = format!("{pack}.{tool}");
        if !is_word(tool, "-_") {
            return Err(Error::invalid(format!(
                "{} is not a tool name: start with a lower-case letter, and go on with those, digits, hyphens and underscores",
                quote(tool)
            )));
        }
        if full.len() > LONGEST_TOOL_NAME {
            return Err(Error::invalid(format!(
                "{} is longer than the {LONGEST_TOOL_NAME} characters that clients accept: shorten the tool's or the pack's name",
                quote(&full)
            )));
        }
        Ok(Self { full: full.into(), dot: pack.as_str().len() })
    }

    /// The longest start of `stem` that fits with `end` after it.
    pub fn shortened(pack: &PackName, stem: &str, end: &str) -> Result<Self, Error> {
        let room = LONGEST_TOOL_NAME.saturating_sub(pack.as_str().len() + 1 + end.len());
        Self::new(pack, &format!("{}{end}", &stem[..stem.floor_char_boundary(room.max(1))]))
    }

    /// The full name.
    pub fn as_str(&self) -> &str {
        &self.full
    }

    /// The pack's part.
    pub fn pack(&self) -> &str {
        &self.full[..self.dot]
    }

    /// The tool's part.
    pub fn tool(&self) -> &str {
        &self.full[self.dot + 1..]
    }

    /// The name for model APIs, which reject dots. A pack's name has no underscore, so two tools
    /// never share one.
    pub fn wire(&self) -> String {
        format!("{}_{}", self.pack(), self.tool())
    }

    /// Whether `name` is its full name or its wire name.
    pub fn is_named(&self, name: &str) -> bool {
        Self::split(name) == Some((self.pack(), self.tool()))
    }

    /// Splits a full name or a wire name into its pack and tool.
    pub fn split(name: &str) -> Option<(&str, &str)> {
        name.split_once(['.', '_'])
    }
}

impl fmt::Display for ToolName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.full)
    }
}

impl Serialize for ToolName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.full)
    }
}

fn is_word(name: &str, punctuation: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || punctuation.contains(c))
}
