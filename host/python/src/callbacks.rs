//! The traits that an embedder implements, each as a request to Python.

use std::cell::RefCell;

use serde::Deserialize;
use toolcrib::{
    Answer, ApprovalRequest, Approver, Chat, Completion, Error, Model, NativeCall, Progress, ToolCall, async_trait,
    json,
};

use crate::failure::{from_json, from_name, to_json};
use crate::jobs::Outcome;
use crate::mailbox::{Address, Message};
use crate::request::ask;

thread_local! {
    /// Set while [`caller_of`] runs, and then to what it looks for.
    static SOUGHT: RefCell<Option<Option<Address>>> = const { RefCell::new(None) };
}

#[derive(Deserialize)]
struct Completed {
    text: String,
    calls: Vec<(String, String, String)>,
    cut: bool,
    tokens: Option<(u64, u64)>,
}

/// The progress sink of a call that was made from `caller`.
pub(crate) fn progress_sink(caller: Address, is_wanted: bool) -> impl Fn(Progress) + Send + Sync {
    move |progress| {
        let was_sought = SOUGHT.with_borrow_mut(|sought| sought.as_mut().map(|found| *found = Some(caller.clone())));
        if was_sought.is_none() && is_wanted {
            caller.post(Message::Progress(progress));
        }
    }
}

/// Who made the top-level call, and so runs the tool. The progress sink is the only thing of the caller's that a
/// native call leads to, and it runs on the thread that reports.
fn caller_of(call: &NativeCall) -> Option<Address> {
    SOUGHT.set(Some(None));
    call.progress("", 0, None);
    SOUGHT.take().flatten()
}

pub(crate) async fn run_tool(call: NativeCall) -> Outcome {
    let caller = caller_of(&call).ok_or_else(|| Error::failed(format!("Only Python can call {}.", call.tool())))?;
    let body = json!({
        "tool": call.tool(), "arguments": call.arguments(), "session": call.session().id(), "approved": call.is_approved(),
    });
    ask(&caller, "tool", body.to_string(), Some(call)).await
}

#[async_trait]
impl Approver for Address {
    async fn approve(&self, request: &ApprovalRequest) -> Answer {
        let body = json!({ "request": request, "prompt": request.prompt() });
        let answered = ask(self, "approval", body.to_string(), None).await;
        answered.ok().and_then(|answer| from_name("the answer", &answer.text).ok()).unwrap_or(Answer::No)
    }
}

#[async_trait]
impl Model for Address {
    async fn complete(&self, chat: &Chat) -> Result<Completion, Error> {
        let answered = ask(self, "model", to_json(chat)?, None).await;
        let answer = answered.map_err(|error| Error::new(error.kind, error.message))?;
        let Completed { text, calls, cut, tokens } = from_json("the model's completion", &answer.text)?;
        let mut completion = Completion::new(text);
        completion.calls = calls.into_iter().map(|(id, name, arguments)| ToolCall::new(id, name, arguments)).collect();
        (completion.cut, completion.tokens) = (cut, tokens);
        Ok(completion)
    }
}
