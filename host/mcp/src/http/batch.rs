//! A batch in a POST: rmcp is given each message alone, and their streams become one.

use bytes::Bytes;
use futures_util::stream;
use http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, BodyStream, Full, StreamBody};
use rmcp::transport::common::http_header::{EVENT_STREAM_MIME_TYPE, HEADER_MCP_PROTOCOL_VERSION, HEADER_SESSION_ID};

use super::body::{self, Answer};
use crate::batch::{self, MOST_MEMBERS};
use crate::transport::parse;

/// The messages of a request that is a batch. A request that names no revision is taken for one of that revision.
pub(super) fn members(head: &Parts, body: &[u8]) -> Option<Vec<Vec<u8>>> {
    let has_batches = head.headers.get(HEADER_MCP_PROTOCOL_VERSION).is_none_or(|name| name == batch::REVISION.as_str());
    // Without a session only `initialize` could be sent, which may not be in a batch.
    // rmcp takes an id that is not ASCII for none, and would open a session for each member, with nobody to count them.
    let has_session = head.headers.get(HEADER_SESSION_ID).is_some_and(|id| id.to_str().is_ok());
    let may_be = has_batches && head.method == Method::POST && has_session;
    may_be.then(|| batch::members(body)).flatten().filter(|members| members.len() <= MOST_MEMBERS)
}

pub(super) async fn answer<F: Future<Output = Answer>>(
    mut head: Parts,
    members: Vec<Vec<u8>>,
    handle: impl Fn(Request<Full<Bytes>>) -> F,
) -> Answer {
    head.headers.remove(CONTENT_LENGTH);
    let mut bodies = Vec::new();
    for member in members {
        if let Err(error) = parse(&member) {
            let error = error.and_then(|error| serde_json::to_string(&error).ok());
            bodies.extend(error.map(|error| Full::<Bytes>::from(format!("data: {error}\n\n")).boxed()));
            continue;
        }
        let answer = handle(Request::from_parts(head.clone(), member.into())).await;
        match answer.status() {
            StatusCode::ACCEPTED => {}
            StatusCode::OK => bodies.push(answer.into_body()),
            // The session or a header is wrong, for the rest too.
            _ => return answer,
        }
    }
    if bodies.is_empty() {
        return body::text(StatusCode::ACCEPTED, "");
    }
    // Each frame of rmcp's is a whole event.
    let events = stream::select_all(bodies.into_iter().map(BodyStream::new));
    let mut answer = Response::new(BodyExt::boxed(StreamBody::new(events)));
    answer.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(EVENT_STREAM_MIME_TYPE));
    answer.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    answer.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
    answer
}
