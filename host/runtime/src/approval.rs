//! Asking a person, with the call parked meanwhile.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use toolcrib_policy::{Error, Refusal, Rule, Ruling, ToolName, escape_controls, quote};
use toolcrib_workspace::random_id;

use crate::frame::{Frame, cancelled};
use crate::inquiry::Inquired;
use crate::standing::{self, Holder};
use crate::{AuditKind, Inquiry, Reply, rules};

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

impl Frame {
    /// Parks the call until a person says yes. Its slot is free and its clocks stand still meanwhile.
    ///
    /// Any task may ask, and several at once. A question ends with the call.
    pub(crate) async fn ask(&self, question: Question) -> Result<(), Error> {
        if let Some(near) = self.upstream() {
            return near.ask(self, question).await;
        }
        if !self.is_settled(&question) {
            tokio::select! {
                biased;
                () = self.top.cancel.cancelled() => return Err(cancelled()),
                asked = self.ask_in_turn(&question) => asked?,
            }
        }
        self.approved.store(true, Relaxed);
        Ok(())
    }

    /// Whether standing approvals already answer the question.
    fn is_settled(&self, Question { text, subjects, .. }: &Question) -> bool {
        let settled = standing::holds(self.session(), &self.holder(), subjects);
        if settled {
            self.recorder.record(|| {
                let subjects: Vec<_> = subjects.iter().map(|subject| quote(subject)).collect();
                let message = format!("{}, and a standing approval covers {}", one_line(text), subjects.join(", "));
                AuditKind::Allowed { rule: Rule::Approval, message }
            });
        }
        settled
    }

    fn holder(&self) -> Holder {
        Holder::of(self.upwards().map(|frame| &frame.tool.owner.pack))
    }

    async fn ask_in_turn(&self, question: &Question) -> Result<(), Error> {
        let Question { rule, text, detail, remedy, subjects } = question;
        let (session, limits) = (self.session(), self.limits());
        let refuse = |rule, why: &str, remedy: &str| Error::from(Refusal::new(rule, format!("{text}, {why}"), remedy));
        let Some(approver) = self.approver().filter(|approver| approver.takes_approvals()) else {
            return Err(refuse(*rule, "which needs a person's approval, and there is no way to ask here", remedy));
        };
        let _turn = self.top.asking.turn.lock().await;
        if self.is_settled(question) {
            return Ok(());
        }
        // Otherwise a pack could ask until the person gave in.
        if self.top.declined.load(Relaxed) {
            return Err(refuse(Rule::Approval, "but the user has already declined this call", "Do not try it again."));
        }
        // A model may be told the question, though never the detail.
        let mut worded = text.clone();
        session.0.redactor.redact(&mut worded);
        let request = ApprovalRequest {
            id: random_id(),
            session: session.id().to_owned(),
            chain: self.chain(),
            digest: self.tool.owner.pack.digest().to_owned(),
            rule: *rule,
            question: one_line(&worded),
            detail: escape_controls(detail).into_owned(),
            subjects: subjects.iter().map(|subject| one_line(subject)).collect(),
            for_operator: session.host().is_tenant() && crate::tenant::reaches_past_a_tenant(*rule),
        };

        let answer = self.parked(approver.approve(&request)).await?;
        let answer = answer.map(|given| if given != Answer::No && subjects.is_empty() { Answer::Once } else { given });
        self.recorder.record(|| AuditKind::Asked { question: request.question, answer: answer.unwrap_or(Answer::No) });

        if matches!(answer, None | Some(Answer::No)) {
            self.top.declined.store(true, Relaxed);
            return Err(match answer {
                Some(_) => refuse(Rule::Approval, "and the user declined", "Ask the user how to go on."),
                None => refuse(Rule::Approval, &format!("and no answer came in {}", limits.approval_time), remedy),
            });
        }
        self.check_unchanged("approval")?;
        if answer == Some(Answer::Session) {
            standing::keep_for_session(session, &self.holder(), subjects);
        } else if answer == Some(Answer::Always)
            && let Err(error) = standing::keep_always(session, &self.holder(), subjects)
        {
            self.top.notes.lock().push(format!("The approval held only this once. {error}"));
        }
        Ok(())
    }

    pub(crate) fn approver(&self) -> Option<&Arc<dyn Approver>> {
        self.top.asking.approver.as_ref().or(self.session().0.approver.as_ref())
    }

    /// Waits for a person, with the call's slot free and its clocks stopped. None if the question expired.
    pub(crate) async fn parked<T>(&self, answer: impl Future<Output = T>) -> Result<Option<T>, Error> {
        let _parked = self.session().host().0.slots.park()?;
        let (_aside, _paused) = (self.top.slot.step_aside(), self.top.idle.pause());
        Ok(tokio::time::timeout(self.limits().approval_time.0, answer).await.ok())
    }

    /// Fails if what admitted the call has changed while it was parked.
    pub(crate) fn check_unchanged(&self, awaited: &str) -> Result<(), Error> {
        let session = self.session();
        // The store is looked at afresh, so that an answer cannot overtake a withdrawal.
        for Frame { tool, .. } in self.upwards() {
            drop(session.host().0.registry.entry(tool.spec().name.pack()));
            if tool.owner.withdrawn.is_cancelled() {
                return Err(tool.owner.withdrawal().into());
            }
        }
        for Frame { tool, modes, .. } in self.upwards() {
            if let Ruling::Deny(refusal) = rules::ruling(session, tool, modes) {
                return Err(refusal.into());
            }
        }
        if session.modes() != self.modes {
            return Err(Error::conflict(format!("The mode changed while waiting for {awaited}. Make the call again.")));
        }
        Ok(())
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
