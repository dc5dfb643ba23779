//! The children that are using a gateway: whom to ask through, and whom to tell.
//!
//! They share a network, so a connection cannot be traced to one of them. A question goes through the
//! newest whose call is running, and a note goes to all.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::watch;
use toolcrib_egress::Task;
use toolcrib_policy::{Error, Refusal, Rule};

use super::weak::WeakRecorder;
use crate::AuditKind;
use crate::approval::Question;
use crate::audit::Recorder;
use crate::frame::Frame;

/// A child that tries host after host must fill neither the result nor the audit log.
const MOST_SHOWN: usize = 8;
const MOST_RECORDED: usize = 32;
const MOST_WAITING: usize = 16;

/// One child's use of a gateway, from its start to its end. It does not keep its call alive.
pub(crate) struct Visit(Arc<Visitor>);

#[derive(Default)]
pub(super) struct Visits {
    visitors: Mutex<Vec<Weak<Visitor>>>,
}

struct Visitor {
    /// The call that started the child, or the last to use it.
    call: Mutex<(Weak<Frame>, WeakRecorder)>,
    notes: Distinct,
    allowed: Distinct,
    /// By subject. A yes lasts as long as the child, whatever else it was.
    questions: Mutex<BTreeMap<String, Asking>>,
}

/// A question has a task of its own, so that a client that gives up and tries again finds it still open.
struct Asking {
    text: String,
    answer: Answer,
    _task: Task,
}

type Answer = watch::Receiver<Option<Result<(), Error>>>;

/// The first messages that differ.
#[derive(Default)]
pub(super) struct Distinct(Mutex<Vec<String>>);

impl Visits {
    pub(super) fn begin(&self, frame: &Arc<Frame>) -> Visit {
        let visitor = Arc::new(Visitor {
            call: Mutex::new((Arc::downgrade(frame), WeakRecorder::of(&frame.recorder))),
            notes: Distinct::default(),
            allowed: Distinct::default(),
            questions: Mutex::default(),
        });
        let mut visitors = self.visitors.lock();
        visitors.retain(|visitor| visitor.strong_count() > 0);
        visitors.push(Arc::downgrade(&visitor));
        Visit(visitor)
    }

    /// Waits for the answer on `subject`, asking only if nobody has yet.
    pub(super) async fn ask(&self, subject: String, question: Question, unasked: Refusal) -> Result<(), Error> {
        let Some(mut answer) = self.join_or_ask(subject, question)? else { return Err(unasked.into()) };
        let answered = answer.wait_for(Option::is_some).await.ok().and_then(|answer| answer.clone());
        answered.unwrap_or_else(|| Err(unasked.into()))
    }

    fn join_or_ask(&self, subject: String, question: Question) -> Result<Option<Answer>, Error> {
        // Held throughout, so that two connections cannot both find that nobody has asked.
        let visitors = self.visitors.lock();
        let visitors: Vec<_> = visitors.iter().rev().filter_map(Weak::upgrade).collect();
        for visitor in &visitors {
            let mut questions = visitor.questions.lock();
            questions.retain(|_, asking| asking.is_open() || matches!(*asking.answer.borrow(), Some(Ok(()))));
            if let Some(asking) = questions.get(&subject) {
                return Ok(Some(asking.answer.clone()));
            }
        }
        let Some((visitor, frame)) = visitors.iter().find_map(|visitor| Some((visitor, visitor.running()?))) else {
            return Ok(None);
        };
        let mut questions = visitor.questions.lock();
        if questions.values().filter(|asking| asking.is_open()).count() >= MOST_WAITING {
            let cause = format!("{}, but {MOST_WAITING} other hosts are waiting for approval", question.text);
            return Err(Refusal::new(Rule::Network, cause, question.remedy).into());
        }
        let (text, (tell, answer)) = (question.text.clone(), watch::channel(None));
        let _task = Task::spawn(async move {
            if let Some(outcome) = frame.top.cancel.run_until_cancelled(frame.ask(question)).await
                && !frame.has_ended()
            {
                tell.send_replace(Some(outcome));
            }
        });
        questions.insert(subject, Asking { text, answer: answer.clone(), _task });
        Ok(Some(answer))
    }

    /// Tells every child's caller, and the audit log if it is a refusal. Returns the words.
    pub(super) fn report(&self, error: &Error) -> String {
        let note = match error.rule {
            Some(_) => format!("The sandbox blocked a connection. This is no bug in the code. {error}"),
            None => error.message.clone(),
        };
        let mut told = self.newest_first();
        told.retain(|visitor| visitor.notes.add(&note));
        if let Some(recorder) = recorder(&told) {
            recorder.refusal(error);
        }
        note
    }

    pub(super) fn record_allowed(&self, rule: Rule, message: String) {
        let mut told = self.newest_first();
        told.retain(|visitor| visitor.allowed.add(&message));
        if let Some(recorder) = recorder(&told) {
            recorder.record(|| AuditKind::Allowed { rule, message });
        }
    }

    fn newest_first(&self) -> Vec<Arc<Visitor>> {
        self.visitors.lock().iter().rev().filter_map(Weak::upgrade).collect()
    }
}

/// That of the likeliest cause: a child whose call is running, or else the newest.
fn recorder(visitors: &[Arc<Visitor>]) -> Option<Recorder> {
    visitors.iter().find(|visitor| visitor.running().is_some()).or(visitors.first())?.call.lock().1.upgrade()
}

impl Visitor {
    fn running(&self) -> Option<Arc<Frame>> {
        self.call.lock().0.upgrade().filter(|frame| !frame.has_ended())
    }
}

impl Asking {
    fn is_open(&self) -> bool {
        self.answer.has_changed().is_ok() && self.answer.borrow().is_none()
    }
}

impl Visit {
    /// Hands a child that has outlived its call to the one that uses it now, to ask through and to tell afresh.
    pub(crate) fn continue_in(&self, frame: &Arc<Frame>) {
        let mut call = self.0.call.lock();
        if call.0.as_ptr() != Arc::as_ptr(frame) {
            *call = (Arc::downgrade(frame), WeakRecorder::of(&frame.recorder));
            self.0.notes.0.lock().clear();
        }
    }

    pub(crate) fn is_asking(&self) -> bool {
        self.0.questions.lock().values().any(Asking::is_open)
    }

    /// What was blocked since the visit began or was handed on, worded for a model.
    pub(crate) fn notes(&self) -> Vec<String> {
        let questions = self.0.questions.lock();
        let open = questions.values().filter(|asking| asking.is_open());
        let waiting = open.map(|asking| format!("{}, and was kept waiting for the user's approval.", asking.text));
        self.0.notes.shown().into_iter().chain(waiting.take(MOST_SHOWN)).collect()
    }
}

impl Distinct {
    /// Whether it was new, and there was room for it.
    pub(super) fn add(&self, message: &str) -> bool {
        let mut messages = self.0.lock();
        let added = messages.len() < MOST_RECORDED && !messages.iter().any(|known| known == message);
        if added {
            messages.push(message.to_owned());
        }
        added
    }

    pub(super) fn shown(&self) -> Vec<String> {
        let messages = self.0.lock();
        let more = (messages.len() > MOST_SHOWN).then(|| "More connections were blocked or failed.".to_owned());
        messages.iter().take(MOST_SHOWN).cloned().chain(more).collect()
    }
}
