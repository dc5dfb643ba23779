//! What the user is shown.

use std::{fmt, path::PathBuf};

use serde::Serialize;

use crate::{Client, Plan};

/// What [`Plan::write`] did. Its `Display` includes the notes, so it can be shown alone.
#[derive(Debug, Clone, Serialize)]
pub struct Written {
    /// The client that was set up.
    pub client: Client,
    /// Every file of the plan.
    pub files: Vec<WrittenFile>,
    /// Steps left to the user, and what the set-up does not cover.
    pub notes: Vec<String>,
}

/// One file of a [`Written`].
#[derive(Debug, Clone, Serialize)]
pub struct WrittenFile {
    /// Where the client reads it.
    pub path: PathBuf,
    /// What happened to it.
    pub outcome: Outcome,
}

/// What happened to a config file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// It did not exist.
    Created,
    /// The set-up was merged into it.
    Updated,
    /// It needed no change, and was not touched.
    AlreadySet,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Created => "created",
            Self::Updated => "updated",
            Self::AlreadySet => "already set",
        })
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for file in &self.files {
            writeln!(f, "Add to {}:\n\n{}\n", file.path.display(), file.snippet.trim())?;
        }
        writeln!(f, "Run this again with --write to have it merged in.")?;
        write_notes(f, &self.notes)
    }
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for file in &self.files {
            writeln!(f, "{}: {}", file.path.display(), file.outcome)?;
        }
        write_notes(f, &self.notes)
    }
}

/// Ends without a line end, as `Display` does by convention.
fn write_notes(f: &mut fmt::Formatter<'_>, notes: &[String]) -> fmt::Result {
    notes.iter().try_for_each(|note| write!(f, "\n- {note}"))
}
