//! The record of what tools did and were refused.

use std::time::Duration;

use serde::{Serialize, Serializer};
use serde_json::Value;
use toolcrib_policy::{Error, ErrorKind, HookTime, Rule};
use toolcrib_workspace::{Change, ChangeId};

use crate::redaction::Redactor;
use crate::{Answer, Pack, Session};

const LONGEST_MESSAGE: usize = 2000;
const LONGEST_RESULT: usize = 2000;

/// Receives every [`AuditEvent`] of a host.
pub trait AuditSink: Send + Sync {
    /// Called in order for each call, on whichever thread runs it. The call waits for this to return.
    fn record(&self, event: AuditEvent);
}

/// Something that happened in a call. Its text is bounded, and has lost whatever is or looks like a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AuditEvent {
    /// The session's id.
    pub session: String,
    /// The call's number in its host, from 1. It is 0 for what happened outside any call.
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
    /// The call was made. Nothing has been asked or run yet.
    #[non_exhaustive]
    Started {
        /// The session's root.
        workspace: String,
        /// The session's mode.
        mode: String,
        /// The arguments as they were sent, with long values cut.
        arguments: Value,
    },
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
    /// The tool had a question of its own for the user.
    #[non_exhaustive]
    Inquired {
        /// The question.
        question: String,
        /// The answers that it suggested.
        options: Vec<String>,
    },
    /// That question is over. One that is withdrawn with its call has no such event.
    #[non_exhaustive]
    Replied {
        /// The user's answer, if one came.
        reply: Option<String>,
    },
    /// One of the user's hooks ran.
    #[non_exhaustive]
    Hook {
        /// Its name, or its place in the config.
        hook: String,
        /// Whether it ran before the call or after it.
        when: HookTime,
        /// What came of it.
        outcome: HookOutcome,
        /// The reason that it gave, or why it failed.
        reason: Option<String>,
        /// What it added to the result.
        note: Option<String>,
        /// The new arguments, if it changed them.
        arguments: Option<Value>,
        /// How long it ran.
        #[serde(rename = "duration_us", serialize_with = "microseconds")]
        duration: Duration,
    },
    /// The call is the same as those just before it, and the session is marked.
    #[non_exhaustive]
    Repeated {
        /// How many there have been in a row.
        count: u32,
    },
    /// A different call, or a user's message, took that mark away.
    MovedOn,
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
        #[serde(rename = "duration_us", serialize_with = "microseconds")]
        duration: Duration,
        /// The start of the result's text, or of the error's.
        result: String,
    },
    /// The model answered the tool.
    #[non_exhaustive]
    Completed {
        /// Tokens in and out, where the model says.
        tokens: Option<(u64, u64)>,
        /// How long it took.
        #[serde(rename = "duration_us", serialize_with = "microseconds")]
        duration: Duration,
    },
}

/// What came of a hook's run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HookOutcome {
    /// It had no objection.
    Passed,
    /// It changed the arguments.
    Changed,
    /// It wanted a person asked.
    Asked,
    /// It denied the call.
    Denied,
    /// It withheld the result.
    Withheld,
    /// It gave no valid reply. Before a call, that denies it.
    Failed,
    /// The call ended while it ran.
    Cancelled,
}

fn microseconds<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(duration.as_micros().try_into().unwrap_or(u64::MAX))
}

impl AuditKind {
    /// Arguments and results can be large, so they were cut, and redacted, before they were copied.
    fn redacted(mut self, redactor: &Redactor) -> Self {
        let clean = |text: &mut String| *text = redactor.excerpt(text, LONGEST_MESSAGE);
        match &mut self {
            Self::Refused { message, .. } | Self::Allowed { message, .. } => clean(message),
            Self::Asked { question, .. } => clean(question),
            Self::Inquired { question, options } => options.iter_mut().chain([question]).for_each(clean),
            Self::Replied { reply } => reply.iter_mut().for_each(clean),
            Self::Hook { reason, note, .. } => reason.iter_mut().chain(note).for_each(clean),
            Self::Committed { changes, .. } => {
                for change in changes {
                    if let Ok(path) = redactor.excerpt(change.path.as_str(), LONGEST_MESSAGE).parse() {
                        change.path = path;
                    }
                }
            }
            Self::Started { .. }
            | Self::Repeated { .. }
            | Self::MovedOn
            | Self::Ended { .. }
            | Self::Completed { .. } => {}
        }
        self
    }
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
    /// With no sink and no stream, the event is not even made.
    pub(crate) fn record(&self, kind: impl FnOnce() -> AuditKind) {
        if let Some(near) = &self.session.0.upstream {
            return near.record(self.call, kind().redacted(&self.session.0.redactor));
        }
        if !self.is_heard() {
            return;
        }
        let (host, redactor) = (&self.session.host().0, &self.session.0.redactor);
        let event = AuditEvent {
            session: self.session.id().to_owned(),
            call: self.call,
            caller: self.caller,
            tool: if self.pack.is_some() { self.name.clone() } else { redactor.excerpt(&self.name, LONGEST_MESSAGE) },
            digest: self.pack.as_ref().map(|pack| pack.digest().to_owned()),
            kind: kind().redacted(redactor),
        };
        if let Some(sender) = host.events.sender() {
            // The last reader may just have gone.
            let _ = sender.send(event.clone());
        }
        if let Some(sink) = &host.audit {
            sink.record(event);
        }
    }

    fn is_heard(&self) -> bool {
        let host = &self.session.host().0;
        host.audit.is_some() || host.events.sender().is_some()
    }

    /// What to record of a call's arguments, taken before checking consumes them.
    pub(crate) fn excerpt_arguments(&self, arguments: &Value) -> Value {
        self.session.0.redactor.excerpt_json(arguments)
    }

    /// What to record of a result.
    pub(crate) fn excerpt_result(&self, text: &str) -> String {
        if self.is_heard() { self.session.0.redactor.excerpt(text, LONGEST_RESULT) } else { String::new() }
    }

    pub(crate) fn started(&self, excerpt: &Value) {
        self.record(|| AuditKind::Started {
            workspace: self.session.root().to_string_lossy().into_owned(),
            mode: self.session.mode().name().to_owned(),
            arguments: excerpt.clone(),
        });
    }

    pub(crate) fn refusal(&self, error: &Error) {
        if let Some(rule) = error.rule {
            self.record(|| AuditKind::Refused { rule, message: error.message.clone() });
        }
    }
}
