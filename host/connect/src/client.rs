//! The clients, and how people spell them.

use std::{fmt, str::FromStr};

use serde::{Serialize, Serializer};

use crate::{
    Error,
    profile::{self, Profile},
};

/// An agent client that Toolcrib can be added to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Client {
    /// Anthropic's Claude Code.
    ClaudeCode,
    /// OpenAI's Codex.
    Codex,
    /// The Cursor editor and its CLI.
    Cursor,
    /// The chat agent of Visual Studio Code.
    VsCode,
    /// Google's Gemini CLI.
    Gemini,
}

impl Client {
    /// Every client.
    pub const ALL: [Self; 5] = [Self::ClaudeCode, Self::Codex, Self::Cursor, Self::VsCode, Self::Gemini];

    /// The name on the command line, such as `claude-code`.
    pub fn name(self) -> &'static str {
        self.profile().name
    }

    pub(crate) fn profile(self) -> &'static Profile {
        match self {
            Self::ClaudeCode => &profile::CLAUDE_CODE,
            Self::Codex => &profile::CODEX,
            Self::Cursor => &profile::CURSOR,
            Self::VsCode => &profile::VS_CODE,
            Self::Gemini => &profile::GEMINI,
        }
    }

    fn spellings(self) -> impl Iterator<Item = &'static str> {
        self.profile().aliases.iter().copied().chain([self.name()])
    }

    fn spelt(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|client| client.spellings().any(|name| name == word))
    }
}

impl FromStr for Client {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let word = name.trim().to_lowercase().replace([' ', '_'], "-");
        Self::spelt(&word).ok_or_else(|| {
            let known = Self::ALL.into_iter().flat_map(Self::spellings);
            Error::UnknownClient {
                name: name.to_owned(),
                nearest: toolcrib_policy::nearest(&word, known).and_then(Self::spelt),
            }
        })
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Client {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
