//! The way to one machine.

use std::path::PathBuf;

use crate::{Machine, Machines};

/// The way to one machine. It holds no connection itself.
#[derive(Clone, Debug)]
pub struct Link {
    pub(crate) machines: Machines,
    pub(crate) machine: Machine,
    /// The entry's files, as absolute paths.
    pub(crate) identity: Option<PathBuf>,
    pub(crate) ssh_config: Option<PathBuf>,
}

/// Something that a person must agree to first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Consent {
    /// What would be done, to follow "wants to". A model may be told it.
    pub what: String,
    /// The particulars, for the person alone.
    pub detail: String,
    /// The command by which they can agree, if they cannot be asked.
    pub remedy: String,
}

impl Link {
    /// The machine, as it was when the registry was read.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }
}
