//! What decides whether a session has a tool, small enough to be kept for every installed pack.

use serde::{Deserialize, Serialize};

use crate::{Mode, Tier, ToolSpec, Use};

/// A tool without its name, its words and its parameters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Glance {
    /// Its tier.
    pub tier: Tier,
    /// Whether it asks to write.
    pub writes: bool,
    /// Whether it asks for hosts or programs.
    pub reaches_out: bool,
    /// The only modes that it runs in, if it names any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modes: Option<Vec<Mode>>,
}

impl ToolSpec {
    /// What decides whether a session has it.
    pub fn glance(&self) -> Glance {
        let uses = |kind| self.capabilities.has(kind);
        let reaches_out = uses(Use::Hosts) || uses(Use::Programs);
        Glance { tier: self.tier, writes: uses(Use::Write), reaches_out, modes: self.modes.clone() }
    }
}
