//! Streamable HTTP through the host's egress, so that the user's network rules, proxy and authorities apply.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt};
use http::{HeaderName, HeaderValue};
use rmcp::model::{ClientJsonRpcMessage, ErrorData, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_client::{StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse};
use sse_stream::{Sse, SseStream};
use toolcrib::{Error, ErrorKind, Http, HttpResponse, quote};

use super::wire::{LARGEST_MESSAGE, too_large};
use crate::batch;

type Failure = StreamableHttpError<Error>;
type Events = BoxStream<'static, Result<Sse, sse_stream::Error>>;
type Extra = HashMap<HeaderName, HeaderValue>;

const SESSION: &str = "Mcp-Session-Id";
const EVENTS: &str = "text/event-stream";

#[derive(Clone)]
pub(super) struct Remote {
    pub(super) http: Http,
    pub(super) url: Arc<str>,
    pub(super) headers: Arc<[(String, String)]>,
}

impl Remote {
    async fn send(
        &self,
        method: &str,
        own: &[(&str, Option<&str>)],
        extra: &Extra,
        body: Vec<u8>,
    ) -> Result<HttpResponse, Failure> {
        let own = own.iter().filter_map(|(name, value)| Some((*name, (*value)?)));
        let extra = extra.iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let mut headers: Vec<_> = own.chain(extra).map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let is_free = |name: &str| headers.iter().all(|(taken, _)| !taken.eq_ignore_ascii_case(name));
        let given: Vec<_> = self.headers.iter().filter(|(name, _)| is_free(name)).cloned().collect();
        headers.extend(given);
        self.http.send(method, &self.url, &headers, body).await.map_err(Failure::Client)
    }
}

impl StreamableHttpClient for Remote {
    type Error = Error;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        extra: Extra,
    ) -> Result<StreamableHttpPostResponse, Failure> {
        let own = [
            ("Accept", Some("application/json, text/event-stream")),
            ("Content-Type", Some("application/json")),
            (SESSION, session.as_deref()),
        ];
        let response = self.send("POST", &own, &extra, serde_json::to_vec(&message)?).await?;
        let (status, given) = (response.status(), response.header(SESSION));
        let ClientJsonRpcMessage::Request(request) = message else {
            return if status < 300 { Ok(StreamableHttpPostResponse::Accepted) } else { Err(refused(status)) };
        };
        match status {
            404 if session.is_some() => Err(Failure::SessionExpired),
            202 | 204 => Ok(StreamableHttpPostResponse::Accepted),
            ..300 if is_events(&response) => Ok(StreamableHttpPostResponse::Sse(events(response), given)),
            ..300 => match serde_json::from_slice(&whole(response).await?) {
                Ok(answer) => Ok(StreamableHttpPostResponse::Json(answer, given)),
                Err(_) => Err(Failure::Client(Error::failed("Its answer is not an MCP message. Check its address."))),
            },
            // This is how a server turns down a revision of the protocol or a method, often with no id.
            400 | 404 => {
                let error = match serde_json::from_slice(&whole(response).await?) {
                    Ok(ServerJsonRpcMessage::Error(answer)) => answer.error,
                    _ if status == 404 => return Err(refused(status)),
                    _ => ErrorData::invalid_request("HTTP status 400", None),
                };
                Ok(StreamableHttpPostResponse::Json(ServerJsonRpcMessage::error(error, Some(request.id)), None))
            }
            _ => Err(refused(status)),
        }
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        extra: Extra,
    ) -> Result<(), Failure> {
        self.send("DELETE", &[(SESSION, Some(&session))], &extra, Vec::new()).await.map(drop)
    }

    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        extra: Extra,
    ) -> Result<Events, Failure> {
        let own = [("Accept", Some(EVENTS)), (SESSION, session.as_deref()), ("Last-Event-ID", last_event.as_deref())];
        let response = self.send("GET", &own, &extra, Vec::new()).await?;
        match response.status() {
            200 if is_events(&response) => Ok(events(response)),
            status @ (429 | 500..) => Err(refused(status)),
            _ => Err(Failure::ServerDoesNotSupportSse),
        }
    }
}

fn refused(status: u16) -> Failure {
    let (kind, advice) = match status {
        401 | 403 => {
            (ErrorKind::Failed, " Give it a valid token in a header: the gateway does not sign in with OAuth.")
        }
        404 | 405 => {
            (ErrorKind::Failed, " Check its address. The gateway speaks streamable HTTP, and not the older SSE.")
        }
        408 | 429 | 500.. => (ErrorKind::Transient, ""),
        _ => (ErrorKind::Failed, ""),
    };
    let reason = http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    let reason = reason.map(|reason| format!(", {}", quote(reason))).unwrap_or_default();
    Failure::Client(Error::new(kind, format!("It answered with HTTP status {status}{reason}.{advice}")))
}

fn is_events(response: &HttpResponse) -> bool {
    response.header("Content-Type").is_some_and(|kind| kind.to_ascii_lowercase().starts_with(EVENTS))
}

async fn whole(mut response: HttpResponse) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(Failure::Client)? {
        body.extend(chunk);
        if body.len() > LARGEST_MESSAGE.bytes() {
            return Err(Failure::Client(too_large()));
        }
    }
    Ok(body)
}

/// The parser holds an event until it ends, so the bytes since the last one are counted.
fn events(response: HttpResponse) -> Events {
    let pending = Arc::new(AtomicUsize::new(0));
    let chunks = stream::try_unfold((response, pending.clone()), |(mut response, pending)| async move {
        let Some(chunk) = response.chunk().await? else { return Ok(None) };
        if pending.fetch_add(chunk.len(), Relaxed) > LARGEST_MESSAGE.bytes() {
            return Err(too_large());
        }
        Ok(Some((Bytes::from(chunk), (response, pending))))
    });
    let each = SseStream::from_bytes_stream(chunks);
    each.inspect(move |_| pending.store(0, Relaxed)).flat_map(|event| stream::iter(unbatched(event))).boxed()
}

/// An event for each message. The last has the id, since a stream that is resumed goes on after the whole batch.
fn unbatched(event: Result<Sse, sse_stream::Error>) -> Vec<Result<Sse, sse_stream::Error>> {
    let Ok(whole) = event else { return vec![event] };
    let Some(members) = whole.data.as_ref().and_then(|data| batch::members(data.as_bytes())) else {
        return vec![Ok(whole)];
    };
    let one = |member| Sse { event: whole.event.clone(), data: String::from_utf8(member).ok(), id: None, retry: None };
    let mut events: Vec<_> = members.into_iter().map(one).collect();
    events.last_mut().into_iter().for_each(|last| (last.id, last.retry) = (whole.id.clone(), whole.retry));
    events.into_iter().map(Ok).collect()
}
