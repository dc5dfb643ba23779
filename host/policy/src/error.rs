//! The errors that reach a pack or its caller.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a call or an import failed. The set is closed, as it is in the WIT package.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorKind {
    /// The request is wrong, and sending it again will not help.
    InvalidArguments,
    /// The thing named does not exist.
    NotFound,
    /// A rule, a grant or a person refused.
    Denied,
    /// Something changed in the meantime, or is in use.
    Conflict,
    /// It may work if tried again.
    Transient,
    /// Time ran out.
    Timeout,
    /// A size or a count is past its limit.
    Limit,
    /// Anything else.
    Failed,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The rule behind a [`Refusal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// The tool's own tier.
    Tier,
    /// What the pack's manifest asks for.
    Manifest,
    /// What the user granted.
    Grant,
    /// The session's mode.
    Mode,
    /// What the calling tool holds.
    Caller,
    /// The edge of the workspace.
    Root,
    /// A hidden path.
    Hidden,
    /// A protected path.
    Protected,
    /// A person's answer, or the lack of one.
    Approval,
    /// The user's allow, ask and deny rules for tools.
    Rules,
    /// The command guard, or the user's command prefixes.
    Guard,
    /// One of the user's hooks.
    Hook,
    /// The level of confinement, or a request to run outside it.
    Confinement,
    /// What hosts and addresses may be reached.
    Network,
    /// What a pack may import.
    Import,
    /// Signatures, pinned keys, and what a market says of a pack.
    Trust,
    /// What the session, or one that it came from, was limited to.
    Bounds,
    /// What belongs to the machine's operator, and not to a tenant.
    Tenant,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Something that policy does not allow, and what would allow it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause} (rule: {rule}). {remedy}")]
#[non_exhaustive]
pub struct Refusal {
    /// The rule that refused.
    pub rule: Rule,
    /// What was refused, as a sentence without its full stop.
    pub cause: String,
    /// The command or setting that would allow it.
    pub remedy: String,
}

impl Refusal {
    /// A refusal by `rule`.
    pub fn new(rule: Rule, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { rule, cause: cause.into(), remedy: remedy.into() }
    }
}

/// A failure of a closed kind, worded with its cause and what to try next.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// Why it failed.
    pub kind: ErrorKind,
    /// The cause, and what to try next.
    pub message: String,
    /// The rule that refused, if the host did. A pack cannot set this.
    pub rule: Option<Rule>,
}

macro_rules! constructors {
    ($($name:ident => $kind:ident),*) => {$(
        #[doc = concat!("An error of kind [`ErrorKind::", stringify!($kind), "`].")]
        pub fn $name(message: impl Into<String>) -> Self {
            Self::new(ErrorKind::$kind, message)
        }
    )*};
}

impl Error {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), rule: None }
    }

    constructors!(
        invalid => InvalidArguments,
        not_found => NotFound,
        conflict => Conflict,
        timeout => Timeout,
        limit => Limit,
        failed => Failed
    );
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self { kind: ErrorKind::Denied, message: refusal.to_string(), rule: Some(refusal.rule) }
    }
}
