//! Asking a person, with the call parked meanwhile.

use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use serde::Serialize;
use toolcrib_policy::{Error, Refusal, Rule, ToolName, escape_controls};
use toolcrib_workspace::random_id;

use crate::AuditKind;
use crate::frame::Frame;

/// Puts a question to a person.
#[async_trait]
pub trait Approver: Send + Sync {
    /// Waits for the answer, without blocking the thread. The future is dropped if the call is
    /// cancelled or the question expires, and that counts as no.
    async fn approve(&self, request: &ApprovalRequest) -> Answer;
}

/// A question, worded by the host from resolved paths and real arguments. Control characters in
/// it are already escaped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ApprovalRequest {
    /// Names this question alone.
    pub id: String,
    /// The session's id.
    pub session: String,
    /// The tool that was called, then each that it called in turn. The last one is asking.
    pub chain: Vec<ToolName>,
    /// The digest of the asking tool's pack.
    pub digest: String,
    /// The rule that asks.
    pub rule: Rule,
    /// What the tool wants, as a sentence without its full stop.
    pub question: String,
    /// The diff or the arguments.
    pub detail: String,
}

/// A person's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Answer {
    /// Yes, for this call and this content alone.
    Once,
    /// No.
    No,
}

/// What the host wants to ask.
pub(crate) struct Question {
    pub(crate) rule: Rule,
    pub(crate) text: String,
    pub(crate) detail: String,
    /// The setting that would make asking unnecessary.
    pub(crate) remedy: String,
    /// What a standing approval would cover, such as `command git push` or `host example.com`. The
    /// question is not asked if each has one. With none, it is asked every time.
    pub(crate) subjects: Vec<String>,
}

impl Frame {
    /// Parks the call until a person says yes. Its slot is free and its clocks stand still meanwhile.
    pub(crate) async fn ask(&self, question: Question) -> Result<(), Error> {
        let Question { rule, text, detail, remedy, .. } = question;
        let remedy = remedy.as_str();
        let (session, limits) = (self.session(), self.limits());
        let refuse = |rule, why: &str, remedy: &str| Error::from(Refusal::new(rule, format!("{text}, {why}"), remedy));
        let Some(approver) = &session.0.approver else {
            return Err(refuse(rule, "which needs a person's approval, and there is no way to ask here", remedy));
        };
        // Otherwise a pack could ask until the person gave in.
        if self.top.declined.load(Relaxed) {
            return Err(refuse(Rule::Approval, "but the user has already declined this call", "Do not try it again."));
        }
        let request = ApprovalRequest {
            id: random_id(),
            session: session.id().to_owned(),
            chain: self.chain(),
            digest: self.tool.owner.pack.digest().to_owned(),
            rule,
            question: escape_controls(&text).into_owned(),
            detail: escape_controls(&detail).into_owned(),
        };

        let answer = {
            let _parked = session.host().0.slots.park()?;
            let (_aside, _paused) = (self.top.slot.step_aside(), self.top.idle.pause());
            tokio::time::timeout(limits.approval_time.0, approver.approve(&request)).await.ok()
        };
        self.recorder.record(|| AuditKind::Asked { question: request.question, answer: answer.unwrap_or(Answer::No) });

        if answer != Some(Answer::Once) {
            self.top.declined.store(true, Relaxed);
            return Err(match answer {
                Some(_) => refuse(Rule::Approval, "and the user declined", "Ask the user how to go on."),
                None => refuse(Rule::Approval, &format!("and no answer came in {}", limits.approval_time), remedy),
            });
        }
        if session.mode() != self.mode {
            return Err(Error::conflict("The mode changed while waiting for approval. Make the call again."));
        }
        self.approved.store(true, Relaxed);
        Ok(())
    }
}
