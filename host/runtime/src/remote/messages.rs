//! All that crosses the link. Both ends are the same version, since a machine runs a copy of the user's binary.

use std::path::Path;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;
use toolcrib_policy::{AdminArea, Capabilities, Error, ErrorKind, Grant, Origin, RelPath, Rule, Tier};
use toolcrib_workspace::{Change, ChangeId, Effect};

use crate::approval::Question;
use crate::{CallError, Chat, Decision, Image, Output};

/// A host's own error is not cut as a tool's result is.
const LONGEST_FAULT: usize = 16_000;
/// No system has a longer one.
const LONGEST_PATH: usize = 4096;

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
    /// What `agent.request` does for a service, a folder or a variable.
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

/// What far asks of near, for the request of this number.
#[derive(Serialize, Deserialize)]
pub(super) struct Needed(pub(super) u64, pub(super) Need);

#[derive(Serialize, Deserialize)]
pub(super) enum Need {
    /// Gives what standing approvals now cover.
    Approval(Question),
    Inquiry {
        question: String,
        options: Vec<String>,
    },
    /// A nested call. Gives an [`Outcome`].
    Call {
        tool: String,
        arguments: String,
    },
    /// A top-level call.
    Dispatch {
        tool: String,
        arguments: String,
    },
    Completion(Chat),
    /// Gives a [`Head`].
    Send(Outgoing),
    /// More of a response's body.
    Read {
        response: u64,
        most: usize,
    },
    Lookup(Lookup),
}

/// What the `admin` import knows only near.
#[derive(Serialize, Deserialize)]
pub(crate) enum Lookup {
    Tool(String),
    Packs,
    Assets {
        pack: String,
    },
    Asset {
        pack: String,
        name: String,
    },
    Document(String),
    /// Whether a person trusts the workspace's document.
    Pinned {
        name: String,
        digest: String,
    },
}

/// What far tells near, of the request of this number.
#[derive(Serialize, Deserialize)]
pub(super) struct Reported(pub(super) u64, pub(super) Report);

#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    Progress {
        message: String,
        done: u64,
        total: Option<u64>,
    },
    Allowed {
        rule: Rule,
        message: String,
    },
    Refused {
        rule: Rule,
        message: String,
    },
    Committed {
        id: ChangeId,
        changes: Vec<Changed>,
    },
    /// The pack has let go of a response.
    Dropped {
        response: u64,
    },
}

/// A pack's own request, before any check.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outgoing {
    pub(crate) method: String,
    pub(crate) url: String,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: Vec<Piece>,
    pub(crate) time: Duration,
    pub(crate) head_time: Option<Duration>,
    pub(crate) redirects: u32,
    pub(crate) always_ask: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Piece {
    pub(crate) bytes: Blob,
    /// The file that they are, if they are one.
    pub(crate) path: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Head {
    pub(super) response: u64,
    pub(super) status: u16,
    pub(super) url: String,
    pub(super) headers: Vec<(String, String)>,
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

/// A [`Change`]: its path, and whether the file was there before and after.
#[derive(Serialize, Deserialize)]
pub(super) struct Changed(String, bool, bool);

#[derive(Serialize, Deserialize)]
pub(super) enum Outcome {
    Output { text: String, data: Option<String>, images: Vec<(String, Blob)> },
    Failure { fault: Fault, data: Option<String>, ran: bool },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Fault {
    pub(super) kind: ErrorKind,
    pub(super) message: String,
    pub(super) rule: Option<Rule>,
}

/// Bytes, in base64.
pub(crate) struct Blob(pub(crate) Vec<u8>);

impl Lookup {
    /// What a call must hold to ask for it.
    pub(crate) fn area(&self) -> AdminArea {
        if matches!(self, Self::Document(_) | Self::Pinned { .. }) { AdminArea::Config } else { AdminArea::Registry }
    }
}

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(from)?).map(Self).map_err(de::Error::custom)
    }
}

impl From<Error> for Fault {
    fn from(Error { kind, mut message, rule, .. }: Error) -> Self {
        message.truncate(message.floor_char_boundary(LONGEST_FAULT));
        Self { kind, message, rule }
    }
}

impl From<Fault> for Error {
    fn from(Fault { kind, mut message, rule }: Fault) -> Self {
        message.truncate(message.floor_char_boundary(LONGEST_FAULT));
        let mut error = Self::new(kind, message);
        error.rule = rule;
        error
    }
}

impl From<Result<Output, CallError>> for Outcome {
    fn from(outcome: Result<Output, CallError>) -> Self {
        match outcome {
            Ok(Output { text, data, images }) => {
                let images = images.into_iter().map(|image| (image.media_type, Blob(image.bytes)));
                Self::Output { text, data, images: images.collect() }
            }
            Err(CallError { kind, message, rule, data, ran }) => {
                Self::Failure { fault: Fault { kind, message, rule }, data, ran }
            }
        }
    }
}

impl Outcome {
    pub(super) fn into_result(self) -> Result<Output, CallError> {
        match self {
            Self::Output { text, data, images } => {
                let images = images.into_iter().map(|(media_type, Blob(bytes))| Image { media_type, bytes });
                Ok(Output { text, data, images: images.collect() })
            }
            Self::Failure { fault: Fault { kind, message, rule }, data, ran } => {
                Err(CallError { kind, message, rule, data, ran })
            }
        }
    }
}

impl Changed {
    pub(super) fn all(changes: &[Change]) -> Vec<Self> {
        let each = |Change { path, effect }: &Change| {
            Self(path.to_string(), *effect != Effect::Created, *effect != Effect::Removed)
        };
        changes.iter().map(each).collect()
    }

    /// Leaves out what names no path.
    pub(super) fn read(changes: Vec<Self>) -> Vec<Change> {
        let each = |Self(path, was, is)| {
            let effect = match (was, is) {
                (false, _) => Effect::Created,
                (_, false) => Effect::Removed,
                _ => Effect::Modified,
            };
            Some(Change { path: RelPath::outside(Path::new(&path)).or_else(|| path.parse().ok())?, effect })
        };
        changes.into_iter().filter(|Self(path, ..)| path.len() <= LONGEST_PATH).filter_map(each).collect()
    }
}
