//! What a person is asked, and who puts it to them.

mod parking;

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use toolcrib_policy::{Rule, ToolName, escape_controls};

use crate::inquiry::Inquired;
use crate::{Inquiry, Reply};

/// Puts a question to a person.
///
/// ```
/// use toolcrib::{Answer, ApprovalRequest, Approver, Rule, async_trait};
///
/// struct OnlyPushes;
///
/// #[async_trait]
/// impl Approver for OnlyPushes {
///     async fn approve(&self, request: &ApprovalRequest) -> Answer {
///         let is_push = request.rule == Rule::Tier && request.chain.iter().all(|tool| tool.as_str() == "git.push");
///         if is_push { Answer::Once } else { Answer::No }
///     }
/// }
/// ```
#[async_trait]
pub trait Approver: Send + Sync {
    /// Waits for the answer, without blocking the thread. The future is dropped if the call is
    /// cancelled or the question expires, and that counts as no. A call asks one question at a time.
    async fn approve(&self, request: &ApprovalRequest) -> Answer;

    /// The same for a pack's own question, whose answer is text and grants nothing. By default nobody is asked.
    async fn inquire(&self, _inquiry: &Inquiry) -> Reply {
        Reply::Nobody
    }

    /// False for one that takes packs' questions alone. Whatever needs approval is then refused unasked.
    fn takes_approvals(&self) -> bool {
        true
    }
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
    /// What the tool wants, as one line without its full stop.
    pub question: String,
    /// The command, the diff or the arguments.
    pub detail: String,
    /// What [`Answer::Session`] and [`Answer::Always`] would cover. With none, they count as once.
    pub subjects: Vec<String>,
    /// Whether a yes would reach past the session's [tenant](crate::Host::tenant), as a command outside the sandbox
    /// or a new grant would. Put such a question to the machine's operator, and not to the tenant's user.
    pub for_operator: bool,
}

/// A question as a person is shown it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prompt {
    /// The host's own words, on one line.
    pub question: String,
    /// The command, the diff or the arguments. A tool wrote this, so each line is set off by a bar.
    pub detail: String,
    /// A sentence that says what a standing approval would cover, if one may be given.
    pub standing: Option<String>,
}

/// A person's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Answer {
    /// Yes, for this call and this content alone.
    Once,
    /// Yes, and to the question's subjects for the rest of the session.
    Session,
    /// Yes, and to the question's subjects in this workspace until that is revoked.
    Always,
    /// No.
    No,
}

/// What follows the tool's name in the two questions about a pack's own request.
pub(crate) const TO_SEND: &str = "wants to send";
pub(crate) const TO_USE_A_SECRET: &str = "wants to have your secret";

/// What the host wants to ask.
#[derive(Serialize, Deserialize)]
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

/// How one top-level call asks, with all that it dispatches.
#[derive(Clone)]
pub(crate) struct Asking {
    pub(crate) approver: Option<Arc<dyn Approver>>,
    /// Held while a question is open. So the call's slot is given up and taken back once, and an
    /// answer can settle the questions that wait behind it.
    pub(crate) turn: Arc<tokio::sync::Mutex<Inquired>>,
}

impl Asking {
    pub(crate) fn new(approver: Option<Arc<dyn Approver>>) -> Self {
        Self { approver, turn: Default::default() }
    }
}

impl ApprovalRequest {
    /// Whether it is about an HTTP request of the pack's own, or a secret for one. Those are what an
    /// [`HttpStandIn`](crate::HttpStandIn) answers.
    pub fn is_about_a_request(&self) -> bool {
        let Some(tool) = self.chain.last() else { return false };
        let starts = |words: &&str| self.question.starts_with(&format!("{tool} {words} "));
        self.rule == Rule::Network && [TO_SEND, TO_USE_A_SECRET].iter().any(starts)
    }

    /// What to show.
    pub fn prompt(&self) -> Prompt {
        let subjects: Vec<_> = self.subjects.iter().map(|subject| format!("`{subject}`")).collect();
        Prompt {
            question: format!("{}{}.", self.question, through(&self.chain)),
            detail: barred(&self.detail),
            standing: (!subjects.is_empty())
                .then(|| format!("An answer for this session, or for always here, covers {}.", subjects.join(", "))),
        }
    }
}

impl Prompt {
    /// The answers to offer.
    pub fn answers(&self) -> &'static [Answer] {
        match self.standing {
            Some(_) => &[Answer::Once, Answer::Session, Answer::Always, Answer::No],
            None => &[Answer::Once, Answer::No],
        }
    }
}

/// Names the chain, if the asking tool was called by another.
pub(crate) fn through(chain: &[ToolName]) -> String {
    let chain: Vec<_> = chain.iter().map(ToolName::as_str).collect();
    if chain.len() > 1 { format!(" (through {})", chain.join(" > ")) } else { String::new() }
}

/// Sets a tool's words off from the host's.
pub(crate) fn barred(text: &str) -> String {
    text.lines().map(|line| format!("  | {line}\n")).collect()
}

/// A line feed would let a tool's words pass for a line of the host's.
pub(crate) fn one_line(text: &str) -> String {
    escape_controls(text).replace('\n', "\\n")
}
