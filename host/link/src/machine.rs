//! One machine of the registry.

use std::fmt;
use std::num::NonZeroU16;
use std::ops::Not;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolcrib_policy::{Error, escape_controls, quote};

use crate::{Destination, Facts, HostKey};

const DEFAULT_FOLDER: &str = "toolcrib-work";
const LONGEST_ID: usize = 40;
const LONGEST_TEXT: usize = 1000;

/// A machine's table in `machines.toml`. None of it is for packs but the description and the facts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Entry {
    /// Where it is.
    pub destination: Destination,
    /// The port, if it is not that of the ssh config.
    pub port: Option<NonZeroU16>,
    /// The private key to offer.
    pub identity: Option<PathBuf>,
    /// The ssh config to read in place of the user's.
    pub ssh_config: Option<PathBuf>,
    /// The one key that it may show. Without one, the user's `known_hosts` decides.
    pub host_key: Option<HostKey>,
    /// What it is for, in a line that models see.
    pub description: Option<String>,
    /// Where `machine=ID` commands work.
    pub folder: Option<String>,
    /// Whether Toolcrib is never to be copied there.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub plain: bool,
    /// What the last probe found.
    pub facts: Option<Facts>,
}

/// A machine that the user has added.
#[derive(Clone, PartialEq, Eq)]
pub struct Machine {
    /// What packs call it.
    pub id: String,
    pub(crate) entry: Entry,
}

impl Entry {
    /// An entry with everything else at its default.
    pub fn new(destination: Destination) -> Self {
        Self {
            destination,
            port: None,
            identity: None,
            ssh_config: None,
            host_key: None,
            description: None,
            folder: None,
            plain: false,
            facts: None,
        }
    }

    /// An empty one is none.
    pub(crate) fn description(&self) -> Option<&str> {
        self.description.as_deref().filter(|text| !text.is_empty())
    }
}

impl Machine {
    /// Checks what the entry's types do not.
    pub fn new(id: &str, entry: Entry) -> Result<Self, Error> {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
        if !(1..=LONGEST_ID).contains(&id.len()) || !id.chars().all(is_plain) || id.starts_with('-') {
            return Err(Error::invalid(format!(
                "{} is not a machine's id: use up to {LONGEST_ID} lower-case letters, digits, `-` and `_`, with no `-` first.",
                quote(id)
            )));
        }
        let is_line = |text: &str| text.len() <= LONGEST_TEXT && !text.contains('\n') && escape_controls(text) == text;
        let paths = [&entry.identity, &entry.ssh_config].map(|path| path.as_ref().map(|path| path.to_str()));
        let texts = [entry.description(), entry.folder.as_deref()].map(|text| text.map(Some));
        for (key, text) in ["identity", "ssh_config", "description", "folder"].iter().zip([paths, texts].concat()) {
            if text.is_some_and(|text| !text.is_some_and(|text| is_line(text) && !text.is_empty())) {
                return Err(Error::invalid(format!(
                    "The {key} of `{id}` must be one line of text, of 1 to {LONGEST_TEXT} bytes."
                )));
            }
        }
        Ok(Self { id: id.to_owned(), entry })
    }

    /// How it is reached. This is for a person, never for a pack.
    pub fn entry(&self) -> &Entry {
        &self.entry
    }

    /// Its destination and port. This too is for a person.
    pub fn address(&self) -> String {
        let port = self.entry.port.map(|port| format!(", port {port}")).unwrap_or_default();
        format!("{}{port}", self.entry.destination)
    }

    /// Whether it gets plain commands alone: the user said so, or Toolcrib does not run there.
    pub fn is_plain(&self) -> bool {
        self.entry.plain || self.entry.facts.as_ref().is_some_and(|facts| facts.runs_toolcrib == Some(false))
    }

    /// Where `machine=ID` commands work: an absolute path, or one from the remote user's home.
    pub fn folder(&self) -> &str {
        match self.entry.folder.as_deref() {
            None => DEFAULT_FOLDER,
            Some("~" | "~/") => ".",
            Some(folder) => folder.strip_prefix("~/").map_or(folder, |rest| rest.trim_start_matches('/')),
        }
    }

    /// Its id and what it has, on one line that a pack may see.
    pub fn summary(&self) -> String {
        let description = self.entry.description().map(|text| format!(" ({text})")).unwrap_or_default();
        let mut parts = self.entry.facts.as_ref().map_or_else(|| vec!["not probed yet".to_owned()], Facts::phrases);
        if self.is_plain() {
            parts.push("plain commands only, unconfined".to_owned());
        }
        escape_controls(&format!("{}{description}: {}", self.id, parts.join("; "))).into_owned()
    }

    /// The same as data.
    pub fn view(&self) -> Value {
        let Entry { description, facts, .. } = &self.entry;
        json!({ "id": self.id, "description": description, "plain": self.is_plain(), "facts": facts, "summary": self.summary() })
    }
}

/// Logs get no address either.
impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine").field("id", &self.id).finish_non_exhaustive()
    }
}
