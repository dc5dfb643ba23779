//! A question in MCP's shapes, and the answer out of them.

use rmcp::model::{
    CallToolResult, CancelledNotificationParam, ClientResult, ContentBlock, ElicitRequest, ElicitRequestParams,
    ElicitResult, ElicitationAction, InputRequest, InputRequiredResult, InputResponses, ServerRequest,
};
use rmcp::service::PeerRequestOptions;
use rmcp::{ErrorData, Peer, RoleServer};
use serde_json::json;
use toolcrib::{Answer, ApprovalRequest, ErrorKind, Session};

use crate::running::Asked;

/// The key of the one input request.
const INPUT: &str = "approval";

/// Asks through the client while the request stays open, as revisions before 2026-07-28 do.
pub(crate) async fn elicit(peer: &Peer<RoleServer>, mut asked: Asked) -> Result<(), ErrorData> {
    let request = ServerRequest::ElicitRequest(form(&asked.request)?);
    let Ok(sent) = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await else {
        return Ok(());
    };
    let mut open = OpenForm { peer, id: Some(sent.id.clone()) };
    tokio::select! {
        response = sent.await_response() => {
            open.id = None;
            if let Ok(ClientResult::ElicitResult(result)) = response {
                asked.answer(chosen(&result));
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
pub(crate) fn input_required(form: ElicitRequest, state: String) -> InputRequiredResult {
    InputRequiredResult::new(Some([(INPUT.to_owned(), InputRequest::Elicitation(form))].into()), Some(state))
}

/// The answer in a request that resumes a call.
pub(crate) fn given(responses: Option<InputResponses>) -> Answer {
    let result = responses.and_then(|mut responses| serde_json::from_value(responses.remove(INPUT)?).ok());
    result.as_ref().map_or(Answer::No, chosen)
}

/// For a client that cannot ask, or may not answer. The model reads this, so the diff is not in it: a tool may be
/// able to change a file that it may not read.
pub(crate) fn needs_approve_command(session: &Session, request: &ApprovalRequest) -> CallToolResult {
    let person = if session.host().is_tenant() { "server's operator" } else { "user" };
    CallToolResult::error(vec![ContentBlock::text(format!(
        "{}: {}, which needs a person's approval (rule: {}). Ask the {person} to run `toolcrib approve {}` in a \
         terminal of their own. Then repeat this call with the same arguments: it goes on from where it waits.",
        ErrorKind::Denied,
        request.question,
        request.rule,
        request.id
    ))])
}

/// The field has no default, so a client that accepts a form unread has not said yes.
pub(crate) fn form(request: &ApprovalRequest) -> Result<ElicitRequest, ErrorData> {
    let prompt = request.prompt();
    let field = json!({ "type": "string", "title": "Allow it?", "enum": prompt.answers() });
    let schema = json!({ "type": "object", "properties": { "answer": field }, "required": ["answer"] });
    let requested_schema =
        serde_json::from_value(schema).map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
    let standing = prompt.standing.map(|sentence| format!("{sentence}\n")).unwrap_or_default();
    let message = format!("{}\n{standing}\n{}", prompt.question, prompt.detail);
    Ok(ElicitRequest::new(ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema }))
}

fn chosen(result: &ElicitResult) -> Answer {
    let accepted = result.content.as_ref().filter(|_| result.action == ElicitationAction::Accept);
    accepted.and_then(|content| serde_json::from_value(content["answer"].clone()).ok()).unwrap_or(Answer::No)
}
