//! Parks a call while a person is asked.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use toolcrib_policy::{Error, Refusal, Rule, Ruling, escape_controls, quote};
use toolcrib_workspace::random_id;

use super::{Answer, ApprovalRequest, Approver, Question, one_line};
use crate::frame::{Frame, cancelled};
use crate::network::chain;
use crate::{AuditKind, rules, standing};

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

    /// Asks whether the call may do `what`, in every mode and whatever was answered before.
    pub(crate) async fn confirm(&self, what: &str, detail: String, remedy: String) -> Result<(), Error> {
        let text = format!("{} wants to {what}", self.name());
        self.ask(Question { rule: Rule::Grant, text, detail, remedy, subjects: Vec::new() }).await?;
        self.note_effect();
        Ok(())
    }

    /// Whether standing approvals already answer the question.
    fn is_settled(&self, Question { text, subjects, .. }: &Question) -> bool {
        let settled = standing::holds(self.session(), &chain(self), subjects);
        if settled {
            self.recorder.record(|| {
                let subjects: Vec<_> = subjects.iter().map(|subject| quote(subject)).collect();
                let message = format!("{}, and a standing approval covers {}", one_line(text), subjects.join(", "));
                AuditKind::Allowed { rule: Rule::Approval, message }
            });
        }
        settled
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
            standing::keep_for_session(session, &chain(self), subjects);
        } else if answer == Some(Answer::Always)
            && let Err(error) = standing::keep_always(session, &chain(self), subjects)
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
