//! What is found in one file.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// What a definition is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is what its name says")]
pub enum Kind {
    /// All of a file that is in no definition.
    File,
    Module,
    Class,
    Struct,
    Enum,
    Interface,
    Trait,
    Impl,
    Type,
    Function,
    Method,
    /// A function with no body.
    Declaration,
    Property,
    Macro,
    Constant,
    Variable,
}

/// One named thing in a file.
#[derive(Clone, Debug)]
pub struct Definition {
    /// What it is.
    pub kind: Kind,
    /// Its own name.
    pub name: String,
    /// The byte at which that is written.
    pub name_at: usize,
    /// The names of what it belongs to, joined by dots.
    pub container: String,
    /// How many definitions it lies in.
    pub depth: usize,
    /// Its head, on one line.
    pub signature: String,
    /// Its first and last lines, from 1.
    pub lines: (u32, u32),
    /// Its bytes, with the comments and attributes above it.
    pub span: Range<usize>,
}

/// The first place where a file does not parse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// From 1.
    pub line: u32,
    /// What is wrong there.
    pub message: String,
}

/// A file's definitions, each before those in it.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Its language, or none if it was not parsed.
    pub language: Option<&'static str>,
    /// The definitions.
    pub definitions: Vec<Definition>,
    /// Its first syntax error.
    pub fault: Option<Fault>,
}

impl Kind {
    /// Whether what lies in it is local to it.
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Property)
    }

    /// Whether a function in it is a method.
    pub fn has_methods(self) -> bool {
        matches!(self, Self::Class | Self::Struct | Self::Enum | Self::Interface | Self::Trait | Self::Impl)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Outline {
    /// The innermost definition that holds a byte.
    pub fn around(&self, at: usize) -> Option<&Definition> {
        self.definitions.iter().rfind(|definition| definition.span.contains(&at))
    }
}
