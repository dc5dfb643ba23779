//! What near asks of far, and its answers. Both ends are the same version, since a machine runs a copy of the user's binary.

mod needs;
mod values;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolcrib_policy::{Capabilities, Grant, Origin, Rule, Tier};
use toolcrib_workspace::ChangeId;

pub(super) use self::needs::{Head, Need, Needed, Report, Reported};
pub(crate) use self::needs::{Lookup, Outgoing, Piece};
pub(crate) use self::values::Blob;
pub(super) use self::values::{Changed, Fault, Outcome};
use crate::Decision;

/// What near asks of far.
#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// The bytes of a file in a workspace's `.toolcrib/`, if it is there.
    OwnFile { root: String, name: String },
    /// Starts a session.
    Open(Opening),
    /// The latest [commits](Commit).
    History { seat: u64, count: usize },
    /// One of them in full.
    Recorded { seat: u64, id: ChangeId },
    /// A part of a pack's file. They come in order, and the last is empty.
    Store { upload: u64, digest: String, part: Blob },
    /// Is answered with [`Done`].
    Work(Box<Work>),
}

/// What near tells far.
#[derive(Serialize, Deserialize)]
pub(super) enum Update {
    Modes { seat: u64, modes: Vec<String> },
    Close { seat: u64 },
    Withdrawn { serial: u64 },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Opening {
    /// Names the session on this channel.
    pub(super) seat: u64,
    /// Near's id for it, which the journal and packs see.
    pub(super) id: String,
    pub(super) root: String,
    /// As TOML, without all that is near's alone.
    pub(super) config: String,
    /// The certificates in the user's `ca_files`.
    pub(super) authorities: String,
    pub(super) modes: Vec<String>,
    pub(super) one_shot: bool,
    /// Whether it has bounds that only the sandbox can hold a command to.
    pub(super) is_bounded: bool,
    pub(super) reads_git_config: bool,
}

/// An admitted call, as the parts that its authority is made of, and something to do with that.
#[derive(Serialize, Deserialize)]
pub(super) struct Work {
    pub(super) seat: u64,
    /// The number of its top-level call.
    pub(super) top: u64,
    /// Each call above it, from the top, and then itself.
    pub(super) chain: Vec<Step>,
    pub(super) modes: Vec<String>,
    /// What the session's bounds leave it, if they limit paths, programs or hosts.
    pub(super) bounded: Option<Capabilities>,
    pub(super) is_approved: bool,
    pub(super) has_model: bool,
    pub(super) patience: Option<Duration>,
    /// The hosts that a person let the session reach, each with whether it may have a private address.
    pub(super) hosts: Vec<(String, bool)>,
    /// What standing approvals cover there. A job in the background has no call to ask through.
    pub(super) standing: Option<Vec<String>>,
    pub(super) deed: Deed,
}

/// One call of a chain.
#[derive(Serialize, Deserialize)]
pub(super) struct Step {
    pub(super) tool: String,
    pub(super) tier: Tier,
    pub(super) asked: Capabilities,
    #[serde(default)]
    pub(super) optional_tools: Vec<String>,
    pub(super) grant: Grant,
    pub(super) origin: Origin,
    pub(super) digest: String,
    pub(super) serial: u64,
    pub(super) keeper: String,
    pub(super) settings: String,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Deed {
    /// Runs the tool with these arguments. Gives an [`Outcome`], or none if far lacks the pack.
    Run(String),
    /// What `admin.request` does for a service, a folder or a variable.
    Request { kind: String, value: String, reason: String },
    /// A process import of a pack that runs near.
    Errand(Value),
    /// Judges these arguments' paths and command. Gives [`Judged`].
    Explain(Value),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Done<T> {
    pub(super) value: Result<T, Fault>,
    pub(super) had_effect: bool,
    pub(super) notes: Vec<String>,
}

/// The checks of an explanation, and its notes.
pub(super) type Judged = (Vec<(Rule, Decision, String)>, Vec<String>);

#[derive(Serialize, Deserialize)]
pub(super) struct Commit {
    pub(super) id: ChangeId,
    pub(super) time: u64,
    pub(super) tool: String,
    pub(super) reverts: Option<ChangeId>,
    pub(super) changes: Vec<Changed>,
}
