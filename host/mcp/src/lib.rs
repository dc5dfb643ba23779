//! Toolcrib's tools as a Model Context Protocol server.
//!
//! This is the only crate that knows MCP. It speaks every revision from 2024-11-05 to 2026-07-28,
//! and uses nothing of the host but its public API.

mod activity;
mod asking;
mod batch;
mod convert;
mod gateway;
mod http;
mod listing;
mod parked;
mod progress;
mod running;
mod server;
mod sessions;
mod tokens;
mod transport;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use toolcrib::Session;

pub use crate::gateway::Gateway;
pub use crate::http::HttpServer;
use crate::server::{Served, Server};
pub use crate::tokens::{Access, Token, Tokens, ToolAccess};
use crate::transport::Lines;

/// Why the server stopped before its client left.
#[derive(Debug, thiserror::Error)]
#[error("the MCP connection failed: {0}")]
pub struct ServeError(String);

/// Serves `session` on stdin and stdout until the client closes them.
///
/// Questions go to the client, or to `toolcrib approve`, and not to the session's own approver.
/// Nothing else in the process may write to stdout meanwhile. What packs print never does.
pub async fn serve_stdio(session: Session) -> Result<(), ServeError> {
    let (input, output) = rmcp::transport::io::stdio_pipes();
    let transport = Lines::new(input, output, session.host().config().limits.arguments);
    match Server::new(Served::locally(session, transport.ended.clone())?).serve(transport).await {
        Ok(running) => running.waiting().await.map(drop).map_err(|error| ServeError(error.to_string())),
        // A client may ask `server/discover` and leave.
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(ServeError(error.to_string())),
    }
}
