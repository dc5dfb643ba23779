//! What far asks of near and tells it while a call runs.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use toolcrib_policy::{AdminArea, Rule};
use toolcrib_workspace::ChangeId;

use super::{Blob, Changed};
use crate::Chat;
use crate::approval::Question;

/// What far asks of near, for the request of this number.
#[derive(Serialize, Deserialize)]
pub(in crate::remote) struct Needed(pub(in crate::remote) u64, pub(in crate::remote) Need);

#[derive(Serialize, Deserialize)]
pub(in crate::remote) enum Need {
    /// Gives what standing approvals now cover.
    Approval(Question),
    Inquiry {
        question: String,
        options: Vec<String>,
    },
    /// A nested call. Gives an [`Outcome`](super::Outcome).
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
pub(in crate::remote) struct Reported(pub(in crate::remote) u64, pub(in crate::remote) Report);

#[derive(Serialize, Deserialize)]
pub(in crate::remote) enum Report {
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
pub(in crate::remote) struct Head {
    pub(in crate::remote) response: u64,
    pub(in crate::remote) status: u16,
    pub(in crate::remote) url: String,
    pub(in crate::remote) headers: Vec<(String, String)>,
}

impl Lookup {
    /// What a call must hold to ask for it.
    pub(crate) fn area(&self) -> AdminArea {
        if matches!(self, Self::Document(_) | Self::Pinned { .. }) { AdminArea::Config } else { AdminArea::Registry }
    }
}
