//! A call that may outlive the request that made it.

use std::pin::pin;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinHandle;
use toolcrib::{
    Answer, ApprovalRequest, Approver, Call, CallError, CancellationToken, Error, Inbox, Inquiry, Output, Posted,
    Progress, Reply, Session, async_trait,
};

use crate::http::Lane;

/// A little under the minute after which clients give up.
const PATIENCE: Duration = Duration::from_secs(50);

/// The latest that a call has said of its progress.
pub(crate) type Reports = watch::Receiver<Option<Progress>>;

/// What makes two requests the same call.
#[derive(PartialEq)]
pub(crate) struct Identity {
    pub(crate) session: String,
    pub(crate) tool: String,
    pub(crate) arguments: Value,
}

/// A call on a task of its own. Dropping this cancels it.
pub(crate) struct Running {
    pub(crate) identity: Arc<Identity>,
    pub(crate) reports: Reports,
    outcome: JoinHandle<Result<Output, CallError>>,
    questions: mpsc::Receiver<Asked>,
    cancel: CancellationToken,
}

/// What a call does next.
pub(crate) enum Step {
    Ends(Result<Output, CallError>),
    Asks(Asked),
}

/// What a person is asked.
#[derive(Clone)]
pub(crate) enum Question {
    Approval(ApprovalRequest),
    Inquiry(Inquiry),
}

/// What they said. One of the wrong kind for its question is a no.
pub(crate) enum Said {
    Answer(Answer),
    Reply(Reply),
}

/// An open question. Dropping it answers no.
pub(crate) struct Asked {
    pub(crate) question: Question,
    reply: oneshot::Sender<Said>,
    /// The waiting call owns this, so the question leaves the inbox as soon as it stops waiting.
    posted: Weak<OnceLock<Posted>>,
}

/// Hands a call's questions to whichever request is serving it.
struct Relay(mpsc::Sender<Asked>);

impl Identity {
    /// The same bytes however a client orders the keys.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut all = json!([self.session, self.tool, self.arguments]);
        all.sort_all_objects();
        all.to_string().into_bytes()
    }
}

impl Running {
    pub(crate) fn start(session: &Session, identity: Arc<Identity>, lane: Lane) -> Self {
        let ((latest, reports), (relay, questions)) = (watch::channel(None), mpsc::channel(1));
        let (session, cancel) = (session.clone(), CancellationToken::new());
        let call = Call::new(&identity.tool, identity.arguments.clone())
            .cancel_with(cancel.clone())
            .patience(PATIENCE)
            .on_progress(move |report| drop(latest.send_replace(Some(report))))
            .approver(Arc::new(Relay(relay)));
        let outcome = tokio::spawn(async move { lane.run(pin!(session.run(call))).await });
        Self { identity, reports, outcome, questions, cancel }
    }

    /// Not to be called again once the call has ended.
    pub(crate) async fn next(&mut self) -> Step {
        loop {
            tokio::select! {
                biased;
                ended = &mut self.outcome => {
                    let crashed = |error| Err(Error::failed(format!("The host failed while running the tool: {error}.")).into());
                    return Step::Ends(ended.unwrap_or_else(crashed));
                }
                Some(asked) = self.questions.recv() => if asked.is_open() {
                    return Step::Asks(asked);
                },
            }
        }
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.outcome.is_finished()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl Question {
    pub(crate) fn id(&self) -> &str {
        match self {
            Self::Approval(request) => &request.id,
            Self::Inquiry(inquiry) => &inquiry.id,
        }
    }

    pub(crate) fn is_for_operator(&self) -> bool {
        matches!(self, Self::Approval(request) if request.for_operator)
    }
}

impl Asked {
    pub(crate) fn answer(self, said: Said) {
        // A call that has stopped waiting says so in its own result.
        let _ = self.reply.send(said);
    }

    pub(crate) fn is_open(&self) -> bool {
        !self.reply.is_closed()
    }

    pub(crate) async fn withdrawn(&mut self) {
        self.reply.closed().await;
    }

    /// Leaves the question for `toolcrib approve` and the console.
    pub(crate) fn post(&self, session: &Session) -> Result<(), Error> {
        if let Some(place) = self.posted.upgrade() {
            let _ = place.set(match &self.question {
                Question::Approval(request) => Inbox::post(session, request)?,
                Question::Inquiry(inquiry) => Inbox::post_inquiry(session, inquiry)?,
            });
        }
        Ok(())
    }

    /// What a person told either.
    pub(crate) fn posted_answer(&self) -> Option<Said> {
        let place = self.posted.upgrade()?;
        match self.question {
            Question::Approval(_) => place.get()?.answer().map(Said::Answer),
            Question::Inquiry(_) => place.get()?.reply().map(Said::Reply),
        }
    }
}

impl Relay {
    async fn put(&self, question: Question) -> Option<Said> {
        let ((reply, said), posted) = (oneshot::channel(), Arc::new(OnceLock::new()));
        // If nobody takes the question, it is dropped with its sender.
        let _ = self.0.send(Asked { question, reply, posted: Arc::downgrade(&posted) }).await;
        said.await.ok()
    }
}

#[async_trait]
impl Approver for Relay {
    async fn approve(&self, request: &ApprovalRequest) -> Answer {
        match self.put(Question::Approval(request.clone())).await {
            Some(Said::Answer(answer)) => answer,
            _ => Answer::No,
        }
    }

    async fn inquire(&self, inquiry: &Inquiry) -> Reply {
        match self.put(Question::Inquiry(inquiry.clone())).await {
            Some(Said::Reply(reply)) => reply,
            // The client failed to show the form.
            _ => Reply::Nobody,
        }
    }
}
