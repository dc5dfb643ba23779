//! One token's instance of rmcp's transport, and the `Mcp-Session-Id`s that it has given out.
//!
//! Such an id, of the revisions before 2026-07-28, stands only for a handshake and its streams. What an agent has
//! read and started is in the token's session, so a client that loses its id shakes hands again and goes on.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Request};
use http_body_util::{BodyExt, Full};
use parking_lot::Mutex;
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::{SessionId, SessionManager};
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use toolcrib::{CancellationToken, Config};

use super::batch;
use super::body::{self, Answer};
use super::lane::Lane;
use super::refusal::Refusal;
use crate::activity::Activity;
use crate::server::{Served, Server};

/// How long a result is kept for a client whose stream broke. Each one in that time stays in memory.
const RESUMABLE_FOR: Duration = Duration::from_secs(10);
const FORGOTTEN_AFTER: Duration = Duration::from_secs(60);

pub(super) struct Conversations {
    transport: StreamableHttpService<Server, LocalSessionManager>,
    manager: Arc<LocalSessionManager>,
    /// Of each id that may be used.
    uses: Mutex<HashMap<SessionId, Activity>>,
    most: usize,
}

impl Conversations {
    pub(super) fn new(served: Arc<Served>, Config { http, .. }: &Config, ended: CancellationToken) -> Self {
        let mut manager = LocalSessionManager::default();
        // rmcp's own timer can end an id under a request that has just come. So `expire` goes first, and this is left
        // with the ids whose client hung up before it was told.
        manager.session_config.keep_alive = Some(http.session_idle.0.saturating_add(FORGOTTEN_AFTER));
        manager.session_config.completed_cache_ttl = RESUMABLE_FOR;
        // The names and the size were checked on the way here.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(usize::MAX)
            .with_json_response(true)
            .with_cancellation_token(ended);
        let manager = Arc::new(manager);
        let transport = StreamableHttpService::new(move || Ok(Server::new(served.clone())), manager.clone(), config);
        Self { transport, manager, uses: Mutex::default(), most: http.sessions.get() }
    }

    pub(super) async fn answer(&self, request: Request<Full<Bytes>>) -> Result<Answer, Refusal> {
        let id = id_in(request.headers());
        let in_use = id.as_ref().and_then(|id| self.uses.lock().get(id).map(Activity::begin));
        // It may be on its way out, and rmcp answers 404 only for one that is gone.
        if let (Some(id), None) = (&id, &in_use) {
            end(&self.manager, id).await;
        }
        let lane = request.extensions().get::<Lane>().cloned().unwrap_or_default();
        let answer = lane.run(pin!(self.handle(request))).await;
        // Only rmcp knows whether a request begins a conversation, so room is made afterwards.
        if let Some(id) = id_in(answer.headers()) {
            // What the client says of itself is kept for as long as the id.
            if lane.is_apart() {
                end(&self.manager, &id).await;
                return Err(Refusal::LargeHandshake);
            }
            if let Some(surplus) = self.admit(&id).await {
                end(&self.manager, &surplus).await;
                if surplus == id {
                    return Err(Refusal::TooManySessions);
                }
            }
        }
        Ok(body::holding(answer, in_use, None))
    }

    async fn handle(&self, request: Request<Full<Bytes>>) -> Answer {
        let (head, body) = request.into_parts();
        let Ok(whole) = body.collect().await;
        let bytes = whole.to_bytes();
        match batch::members(&head, &bytes) {
            Some(members) => batch::answer(head, members, |member| self.transport.handle(member)).await,
            None => self.transport.handle(Request::from_parts(head, Full::new(bytes))).await,
        }
    }

    /// Ends the ids that have had no request or open stream for this long.
    pub(super) fn expire(&self, idle: Duration) {
        for (id, _) in self.uses.lock().extract_if(|_, activity| activity.has_been_idle_for(idle)) {
            let manager = self.manager.clone();
            tokio::spawn(async move { end(&manager, &id).await });
        }
    }

    pub(super) async fn count(&self) -> usize {
        self.manager.sessions.read().await.len()
    }

    /// Returns the one to end, if there are too many. Many clients never end theirs, so it is the one that has been
    /// idle longest, which is the new one if all the others are in use.
    async fn admit(&self, new: &SessionId) -> Option<SessionId> {
        let open = self.manager.sessions.read().await;
        let mut uses = self.uses.lock();
        uses.retain(|id, _| open.contains_key(id));
        uses.insert(new.clone(), Activity::default());
        if uses.len() <= self.most {
            return None;
        }
        let (_, oldest) = uses.iter().filter_map(|(id, activity)| Some((activity.idle_since()?, id.clone()))).min()?;
        uses.remove(&oldest).map(|_| oldest)
    }
}

async fn end(manager: &LocalSessionManager, id: &SessionId) {
    // If this fails, it has ended already.
    let _ = manager.close_session(id).await;
}

fn id_in(headers: &HeaderMap) -> Option<SessionId> {
    headers.get(HEADER_SESSION_ID)?.to_str().ok().map(Into::into)
}
