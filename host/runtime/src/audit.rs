//! The record of what tools did and were refused.

use std::time::Duration;

use serde::Serialize;
use toolcrib_policy::{Error, ErrorKind, Rule};
use toolcrib_workspace::{Change, ChangeId};

use crate::{Answer, Pack, Session};

/// Receives every [`AuditEvent`] of a host.
pub trait AuditSink: Send + Sync {
    /// Called in order for each call, on whichever thread runs it. The call waits for this to return.
    fn record(&self, event: AuditEvent);
}

/// Something that happened in a call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AuditEvent {
    /// The session's id.
    pub session: String,
    /// The call's number in its host.
    pub call: u64,
    /// The number of the call that made it, if it is nested.
    pub caller: Option<u64>,
    /// The tool's full name, or the name given if there is no such tool.
    pub tool: String,
    /// The digest of the tool's pack.
    pub digest: Option<String>,
    /// What happened.
    #[serde(flatten)]
    pub kind: AuditKind,
}

/// What happened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum AuditKind {
    /// The call, or something that it tried, was refused. The host records this itself, whatever
    /// the pack then says, for the first 32 refusals of a call by each rule.
    #[non_exhaustive]
    Refused {
        /// The rule that refused.
        rule: Rule,
        /// The refusal in words.
        message: String,
    },
    /// The call, or a command or a host that it wanted, was let through without asking.
    #[non_exhaustive]
    Allowed {
        /// The rule that decided.
        rule: Rule,
        /// What was allowed and why, in words.
        message: String,
    },
    /// A person was asked.
    #[non_exhaustive]
    Asked {
        /// The question.
        question: String,
        /// The answer, which is no if none came.
        answer: Answer,
    },
    /// Files changed.
    #[non_exhaustive]
    Committed {
        /// The commit's id.
        id: ChangeId,
        /// What changed.
        changes: Vec<Change>,
    },
    /// The call is over. Every call has exactly one of these, even if its caller went away.
    #[non_exhaustive]
    Ended {
        /// Why it failed, if it did.
        error: Option<ErrorKind>,
        /// How many times the pack was run: 0 if it was turned away, more than 1 if it was retried.
        attempts: u32,
        /// How many things that the pack tried were refused, recorded or not.
        refusals: u64,
        /// From the request to the result.
        duration: Duration,
    },
}

/// The part of an event that says which call it belongs to.
#[derive(Clone)]
pub(crate) struct Recorder {
    pub(crate) session: Session,
    pub(crate) call: u64,
    pub(crate) caller: Option<u64>,
    pub(crate) name: String,
    pub(crate) pack: Option<Pack>,
}

impl Recorder {
    /// With no sink, the event is not even made.
    pub(crate) fn record(&self, kind: impl FnOnce() -> AuditKind) {
        if let Some(sink) = &self.session.host().0.audit {
            sink.record(AuditEvent {
                session: self.session.id().to_owned(),
                call: self.call,
                caller: self.caller,
                tool: self.name.clone(),
                digest: self.pack.as_ref().map(|pack| pack.digest().to_owned()),
                kind: kind(),
            });
        }
    }

    pub(crate) fn refusal(&self, error: &Error) {
        if let Some(rule) = error.rule {
            self.record(|| AuditKind::Refused { rule, message: error.message.clone() });
        }
    }
}
