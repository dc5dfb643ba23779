//! An approver that the test answers for.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use toolcrib::{Answer, ApprovalRequest, Approver, async_trait};

use super::wait_until;

#[derive(Default)]
pub struct Person(Mutex<VecDeque<Asked>>);

pub struct Asked {
    pub request: ApprovalRequest,
    reply: oneshot::Sender<Answer>,
}

impl Person {
    pub fn new() -> Arc<Self> {
        Arc::default()
    }

    /// Waits for the next question.
    pub fn asked(&self) -> Asked {
        wait_until("a question comes", || !self.0.lock().is_empty());
        self.0.lock().pop_front().unwrap()
    }

    pub fn has_questions(&self) -> bool {
        !self.0.lock().is_empty()
    }
}

impl Asked {
    pub fn answer(self, answer: Answer) {
        self.reply.send(answer).expect("the call is still waiting");
    }

    /// For a call that may just have ended.
    pub fn answer_if_open(self, answer: Answer) {
        let _ = self.reply.send(answer);
    }

    pub fn is_withdrawn(&self) -> bool {
        self.reply.is_closed()
    }
}

#[async_trait]
impl Approver for Person {
    async fn approve(&self, request: &ApprovalRequest) -> Answer {
        let (reply, answer) = oneshot::channel();
        self.0.lock().push_back(Asked { request: request.clone(), reply });
        answer.await.unwrap_or(Answer::No)
    }
}
