//! One editing interface over JSON and TOML, so that the merge rules are written once.

mod json;
mod lines;
mod toml;

use serde_json::Value;

pub use self::toml::TomlLists;
use crate::{error::Malformed, profile::Quirk};

/// The names that lead from the top of a file to a value.
pub(crate) type Key<'a> = &'a [&'a str];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Json,
    Toml,
}

impl Format {
    pub fn parse(self, text: &str) -> Result<Box<dyn Document>, Malformed> {
        Ok(match self {
            Self::Json => Box::new(json::Json::parse(text)?),
            Self::Toml => Box::new(toml::Toml::parse(text)?),
        })
    }

    /// What the format calls a set of keys and values.
    pub fn map_name(self) -> &'static str {
        match self {
            Self::Json => "an object",
            Self::Toml => "a table",
        }
    }
}

/// What can be stored at a key.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Leaf<'a> {
    Bool(bool),
    Text(&'a str),
    List(&'a [String]),
}

/// A change to one element of a list, which leaves the comments around the others alone.
pub(crate) enum Splice<'a> {
    Insert(&'a str),
    Replace(&'a str),
    Remove,
}

/// A file's syntax tree. The caller checks types and indices with [`Document::get`] before it edits.
pub(crate) trait Document {
    fn get(&self, key: Key) -> Option<Value>;
    /// The line, from 1, on which the value at `key` starts.
    fn line(&self, key: Key) -> Option<usize>;
    /// Stores a value, making the maps that lead to it.
    fn set(&mut self, key: Key, leaf: Leaf);
    fn splice(&mut self, key: Key, index: usize, splice: Splice);
    fn render(&self) -> String;
    /// The extensions of the format that the file uses.
    fn quirks(&self) -> Vec<Quirk>;
}
