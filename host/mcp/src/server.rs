//! The requests that the server answers.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams, ProtocolVersion,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use toolcrib::{Call, ErrorKind, Session, ToolInfo};

use crate::{convert, progress};

const SESSION_KEY: &str = "toolcrib/session";
const MOST_SUBDIVISIONS: usize = 256;
const LONGEST_SESSION_NAME: usize = 200;
/// A little under the minute after which clients give up.
const PATIENCE: Duration = Duration::from_secs(50);

pub(crate) struct Server {
    session: Session,
    subdivisions: Mutex<HashMap<String, Session>>,
}

impl Server {
    pub(crate) fn new(session: Session) -> Self {
        Self { session, subdivisions: Mutex::default() }
    }

    /// The connection's session, or the part of it that the request names.
    fn session(&self, context: &RequestContext<RoleServer>) -> Result<Session, ErrorData> {
        let invalid = |message: String| Err(ErrorData::invalid_params(message, None));
        let name = match context.meta.get(SESSION_KEY) {
            None | Some(Value::Null) => return Ok(self.session.clone()),
            Some(Value::String(name)) if name.len() <= LONGEST_SESSION_NAME => name,
            Some(_) => {
                return invalid(format!(
                    "_meta[\"{SESSION_KEY}\"] must be a string of up to {LONGEST_SESSION_NAME} bytes."
                ));
            }
        };
        let mut subdivisions = self.subdivisions.lock();
        if subdivisions.len() >= MOST_SUBDIVISIONS && !subdivisions.contains_key(name) {
            return invalid(format!(
                "One connection may name {MOST_SUBDIVISIONS} sessions. Reuse one, or connect again."
            ));
        }
        Ok(subdivisions.entry(name.clone()).or_insert_with(|| self.session.subdivide()).clone())
    }

    fn instructions(&self) -> String {
        let mut text = format!(
            "Sandboxed tools for one workspace, in {} mode. Paths are relative to its root. \
             Read a file before you edit it. A refusal names its rule: tell the user rather than work around it.",
            self.session.mode().name()
        );
        let tools = self.session.tools();
        let unlisted: BTreeSet<_> = tools.iter().filter(|tool| !tool.listed).map(|tool| tool.name.pack()).collect();
        if !unlisted.is_empty() {
            let packs = Vec::from_iter(unlisted).join(", ");
            text += &format!(
                " More tools are in these categories: {packs}. tools_load gives their schemas, and tools_call runs them."
            );
        }
        text
    }
}

/// From 2026-07-28 on, the list may not vary by connection or as a side effect of a call.
fn list_may_change(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_some_and(|version| version.as_str() < ProtocolVersion::V_2026_07_28.as_str())
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build())
            .with_server_info(Implementation::new("toolcrib", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let shown = |tool: &ToolInfo| tool.listed || (tool.loaded && list_may_change(&context));
        let tools = self.session(&context)?.tools().into_iter().filter(shown);
        Ok(ListToolsResult::with_all_items(tools.map(convert::tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let session = self.session(&context)?;
        let loaded = session.loaded_packs();
        let arguments = request.arguments.map_or(Value::Null, Value::Object);
        let call = Call::new(request.name.clone(), arguments).cancel_with(context.ct.clone()).patience(PATIENCE);
        let outcome = match context.meta.get_progress_token() {
            None => session.run(call).await,
            Some(token) => {
                let (latest, reports) = tokio::sync::watch::channel(None);
                let call = call.on_progress(move |report| drop(latest.send_replace(Some(report))));
                tokio::select! {
                    biased;
                    outcome = session.run(call) => outcome,
                    never = progress::relay(&context.peer, token, reports) => match never {},
                }
            }
        };

        match &outcome {
            // The protocol makes an unknown tool an error of its own, not a result.
            Err(error) if error.kind == ErrorKind::NotFound && !error.ran && session.tool(&request.name).is_err() => {
                return Err(ErrorData::invalid_params(error.message.clone(), None));
            }
            _ if session.loaded_packs() != loaded && list_may_change(&context) => {
                let _ = context.peer.notify_tool_list_changed().await;
            }
            _ => {}
        }
        Ok(convert::result(outcome, session.host().config().mcp.structured_content).into())
    }
}
