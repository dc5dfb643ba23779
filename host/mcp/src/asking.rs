//! A question in MCP's shapes, and the answer out of them.

use rmcp::model::{
    CallToolResult, CancelledNotificationParam, ClientResult, ContentBlock, ElicitRequest, ElicitRequestParams,
    ElicitResult, ElicitationAction, InputRequest, InputRequiredResult, InputResponses, ServerRequest,
};
use rmcp::service::PeerRequestOptions;
use rmcp::{ErrorData, Peer, RoleServer};
use serde_json::{Value, json};
use toolcrib::{Answer, ErrorKind, Reply, Session};

use crate::running::{Asked, Question, Said};

/// The key of the one input request.
pub(crate) fn key(question: &Question) -> &'static str {
    match question {
        Question::Approval(_) => "approval",
        Question::Inquiry(_) => "question",
    }
}

/// Asks through the client while the request stays open, as revisions before 2026-07-28 do.
pub(crate) async fn elicit(peer: &Peer<RoleServer>, mut asked: Asked) -> Result<(), ErrorData> {
    let request = ServerRequest::ElicitRequest(form(&asked.question)?);
    let Ok(sent) = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await else {
        return Ok(());
    };
    let mut open = OpenForm { peer, id: Some(sent.id.clone()) };
    tokio::select! {
        response = sent.await_response() => {
            open.id = None;
            if let Ok(ClientResult::ElicitResult(result)) = response {
                let said = chosen(&asked.question, Some(result));
                asked.answer(said);
            }
        }
        () = asked.withdrawn() => {}
    }
    Ok(())
}

/// Takes a form off the person's screen if the call stops waiting for it.
struct OpenForm<'a> {
    peer: &'a Peer<RoleServer>,
    id: Option<rmcp::model::RequestId>,
}

impl Drop for OpenForm<'_> {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) {
            let (peer, reason) = (self.peer.clone(), "The call no longer waits for this answer.".to_owned());
            runtime.spawn(async move {
                peer.notify_cancelled(CancelledNotificationParam::new(Some(id), Some(reason))).await
            });
        }
    }
}

/// Ends the request with the question, as 2026-07-28 does.
pub(crate) fn input_required(key: &str, form: ElicitRequest, state: String) -> InputRequiredResult {
    InputRequiredResult::new(Some([(key.to_owned(), InputRequest::Elicitation(form))].into()), Some(state))
}

/// The answer in a request that resumes a call, if it has one.
pub(crate) fn given(question: &Question, responses: Option<InputResponses>) -> Option<Said> {
    Some(chosen(question, serde_json::from_value(responses?.remove(key(question))?).ok()))
}

/// For a client that cannot ask, or may not answer. The model reads this, so the diff is not in it: a tool may be
/// able to change a file that it may not read.
pub(crate) fn needs_approve_command(session: &Session, question: &Question) -> CallToolResult {
    let person = if session.host().is_tenant() { "server's operator" } else { "user" };
    let cause = match question {
        Question::Approval(request) => {
            format!("{}, which needs a person's approval (rule: {})", request.question, request.rule)
        }
        Question::Inquiry(inquiry) => {
            let tool = inquiry.chain.last().map(ToString::to_string).unwrap_or_default();
            format!("{tool} has a question, which this client cannot show")
        }
    };
    CallToolResult::error(vec![ContentBlock::text(format!(
        "{}: {cause}. Ask the {person} to run `toolcrib approve {}` in a terminal of their own, or to answer in \
         `toolcrib console`. Then repeat this call with the same arguments: it goes on from where it waits.",
        ErrorKind::Denied,
        question.id()
    ))])
}

/// No field has a default, so a client that accepts a form unread has said nothing. A pack's question has other
/// fields than an approval, so an answer to one cannot be taken for an answer to the other.
pub(crate) fn form(question: &Question) -> Result<ElicitRequest, ErrorData> {
    let text = |title| json!({ "type": "string", "title": title });
    let (prompt, properties, required) = match question {
        Question::Approval(request) => {
            let prompt = request.prompt();
            let field = json!({ "type": "string", "title": "Allow it?", "enum": prompt.answers() });
            (prompt, json!({ "answer": field }), json!(["answer"]))
        }
        Question::Inquiry(inquiry) if inquiry.options.is_empty() => {
            (inquiry.prompt(), json!({ "text": text("Your answer") }), json!(["text"]))
        }
        Question::Inquiry(inquiry) => {
            let choice = json!({ "type": "string", "title": "The pack's options", "enum": inquiry.options });
            (inquiry.prompt(), json!({ "choice": choice, "text": text("Or your own words") }), json!([]))
        }
    };
    let schema = json!({ "type": "object", "properties": properties, "required": required });
    let requested_schema =
        serde_json::from_value(schema).map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
    let standing = prompt.standing.map(|sentence| format!("{sentence}\n")).unwrap_or_default();
    let message = format!("{}\n{standing}\n{}", prompt.question, prompt.detail);
    Ok(ElicitRequest::new(ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema }))
}

fn chosen(question: &Question, result: Option<ElicitResult>) -> Said {
    let accepted = result.filter(|result| result.action == ElicitationAction::Accept);
    let content: Value = accepted.and_then(|result| result.content).unwrap_or_default();
    let field = |name: &str| content[name].as_str().map(str::trim).filter(|text| !text.is_empty());
    match question {
        Question::Approval(_) => Said::Answer(serde_json::from_value(content["answer"].clone()).unwrap_or(Answer::No)),
        Question::Inquiry(inquiry) => Said::Reply(match (field("choice"), field("text")) {
            (Some(choice), Some(text)) => Reply::Text(format!("{choice}\n{text}")),
            (Some(choice), None) => Reply::Text(choice.to_owned()),
            (None, text) => inquiry.typed(text.unwrap_or_default()),
        }),
    }
}
