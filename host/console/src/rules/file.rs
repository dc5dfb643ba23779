//! The config file, and one tool's own entries in it.

use std::path::PathBuf;

use toolcrib::{Decision, Error, Folders, ToolName};
use toolcrib_connect::TomlLists;

/// The strictest first.
const LISTS: [(Decision, &str); 3] = [(Decision::Deny, "deny"), (Decision::Ask, "ask"), (Decision::Allow, "allow")];

pub(super) struct File {
    pub(super) path: PathBuf,
    /// Names the bytes that were read.
    pub(super) version: String,
    lists: TomlLists,
}

impl File {
    pub(super) fn read(folders: &Folders) -> Result<Self, Error> {
        let path = folders.config_file();
        let bytes = folders.config_bytes()?.unwrap_or_default();
        let lists = TomlLists::parse(&bytes).map_err(|cause| Error::invalid(format!("{}: {cause}", path.display())))?;
        Ok(Self { version: blake3::hash(&bytes).to_hex().to_string(), lists, path })
    }

    /// The strictest list that has the tool's whole name, in a mode's table or else in `[rules]`.
    pub(super) fn entry(&self, mode: Option<&str>, tool: &ToolName) -> Option<Decision> {
        let has = |list| self.lists.get(&key(mode, list)).into_iter().any(|entry| tool.is_named(entry));
        LISTS.into_iter().find(|(_, list)| has(list)).map(|(decision, _)| decision)
    }

    /// Leaves the tool's name in that table's list for `decision` alone. Patterns stay as they are.
    pub(super) fn set(&mut self, mode: Option<&str>, tool: &ToolName, decision: Option<Decision>) {
        for (own, list) in LISTS {
            let key = key(mode, list);
            if decision != Some(own) {
                self.lists.remove(&key, |entry| tool.is_named(entry));
            } else if !self.lists.get(&key).into_iter().any(|entry| tool.is_named(entry)) {
                self.lists.push(&key, tool.as_str());
            }
        }
    }

    pub(super) fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let bytes = Some(self.lists.to_bytes()).filter(|bytes| bytes.len() as u64 <= Folders::LARGEST_CONFIG);
        bytes.ok_or_else(|| Error::limit("The config would be over 1 MiB, so it was not changed. Shorten it."))
    }

    pub(super) fn save(&self, folders: &Folders, bytes: &[u8]) -> Result<(), Error> {
        let failed = |cause: &dyn std::fmt::Display| {
            Error::failed(format!(
                "Cannot change {}: {cause}. Make it writable, or edit it yourself.",
                self.path.display()
            ))
        };
        // A rename would replace it all the same.
        if self.path.metadata().is_ok_and(|found| found.permissions().readonly()) {
            return Err(failed(&"it is read-only"));
        }
        folders.save_config(bytes).map_err(|error| failed(&error))
    }
}

fn key<'a>(mode: Option<&'a str>, list: &'a str) -> Vec<&'a str> {
    mode.map_or_else(|| vec!["rules", list], |mode| vec!["modes", mode, list])
}
