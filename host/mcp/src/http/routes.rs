//! From a request to its answer.

use std::sync::Arc;

use http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_REQUEST_HEADERS, AUTHORIZATION, CONNECTION, CONTENT_TYPE, VARY,
};
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use http_body_util::Full;
use hyper::body::Incoming;

use super::body::{self, Answer};
use super::connection::Connection;
use super::refusal::Refusal;
use super::{Service, names};
use crate::tokens::Fingerprint;
use crate::transport::is_request;
use crate::{Access, Token};

pub(super) const MCP: &str = "/mcp";
const HEALTH: &str = "/health";
const METRICS: &str = "/metrics";

impl Service {
    pub(super) async fn answer(&self, request: Request<Incoming>, connection: &Connection) -> Answer {
        let checked = self.names.check(request.headers(), connection.local);
        let origin = checked.as_ref().ok().cloned().flatten();
        let answer = match (request.uri().path(), checked) {
            // A load balancer asks under any name and with no token, and learns one bit.
            (HEALTH, _) => self.health(request.method()),
            (_, Err(refusal)) => Err(refusal),
            (MCP, Ok(Some(_))) if request.method() == Method::OPTIONS => Ok(preflight(request.headers())),
            (MCP, _) => self.mcp(request, connection).await,
            (METRICS, _) => self.scrape(request.method(), request.headers()).await,
            _ => Err(Refusal::Path),
        };
        let mut answer = answer.unwrap_or_else(|refusal| refusal.answer());
        if let Some(origin) = origin {
            answer.headers_mut().extend([
                (ACCESS_CONTROL_ALLOW_ORIGIN, origin),
                (ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("Mcp-Session-Id, WWW-Authenticate")),
                (VARY, HeaderValue::from_static("Origin")),
            ]);
        }
        self.metrics.answered(answer.status());
        answer
    }

    async fn mcp(&self, request: Request<Incoming>, connection: &Connection) -> Result<Answer, Refusal> {
        let (fingerprint, token) = self.bearer(request.headers())?;
        let access = token.tools().ok_or(Refusal::NotForTools)?;
        let share = self.shares.of(&access.tenant);
        share.charge(&connection.charge)?;
        connection.place.leave();

        let ((mut head, body), settings) = (request.into_parts(), &self.config.http);
        // rmcp hands the headers on, and may log them.
        head.headers.remove(AUTHORIZATION);
        let reading = tokio::time::timeout(settings.body_time.0, body::read(body, settings.body, &share));
        let (bytes, room) = reading.await.map_err(|_| Refusal::TooSlow(settings.body_time))??;
        // rmcp keeps these for as long as the call runs, which before 2026-07-28 outlasts a client that hangs up.
        let room = Arc::new(room);
        head.extensions.insert(share.lane_for(&room));
        head.extensions.insert(room.clone());

        // A GET stream only waits for news, so a drain ends it instead of waiting for it.
        let is_stream = head.method == Method::GET;
        let work = (!is_stream).then(|| self.work.begin());
        // A running call may still need an answer to its question, or be cancelled.
        if self.draining.is_cancelled() && (is_stream || is_request(&bytes)) {
            return Err(Refusal::Draining);
        }
        // It may have been revoked while its body was on the way.
        self.known(&fingerprint)?;
        let (seat, busy) = self.seats.take(fingerprint, &token.name, access);
        let answer = seat.answer(Request::from_parts(head, Full::new(bytes)), self).await?;
        Ok(body::holding(answer, (room, work, busy), is_stream.then(|| self.draining.clone())))
    }

    fn health(&self, method: &Method) -> Result<Answer, Refusal> {
        check_get(method)?;
        Ok(last(match self.draining.is_cancelled() {
            false => body::text(StatusCode::OK, "ok\n"),
            true => body::text(StatusCode::SERVICE_UNAVAILABLE, "draining\n"),
        }))
    }

    async fn scrape(&self, method: &Method, headers: &HeaderMap) -> Result<Answer, Refusal> {
        if self.bearer(headers)?.1.access != Access::Metrics {
            return Err(Refusal::NotForMetrics);
        }
        check_get(method)?;
        let sessions = self.seats.count_sessions().await;
        let text = self.metrics.text(self.connections.uses(), self.draining.is_cancelled(), &sessions);
        let mut answer = body::text(StatusCode::OK, text.map_err(|_| Refusal::Unavailable)?);
        answer.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(prometheus::TEXT_FORMAT));
        Ok(last(answer))
    }

    fn bearer(&self, headers: &HeaderMap) -> Result<(Fingerprint, Token), Refusal> {
        let credentials = names::only(headers, AUTHORIZATION).and_then(|value| value.split_once(' '));
        let (_, secret) =
            credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or(Refusal::NoToken)?;
        let fingerprint = Fingerprint::of(secret.trim());
        self.known(&fingerprint).map(|token| (fingerprint, token))
    }

    fn known(&self, fingerprint: &Fingerprint) -> Result<Token, Refusal> {
        let found = self.tokens.find(fingerprint).inspect_err(|error| tracing::warn!("cannot read a token: {error}"));
        found.map_err(|_| Refusal::Unavailable)?.ok_or(Refusal::BadToken)
    }
}

/// Lets a page of an allowed origin send its token, which a browser asks about without it.
fn preflight(headers: &HeaderMap) -> Answer {
    let mut answer = last(body::text(StatusCode::NO_CONTENT, ""));
    answer.headers_mut().insert(ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST, DELETE"));
    let wanted = headers.get(ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    answer.headers_mut().extend(wanted.map(|wanted| (ACCESS_CONTROL_ALLOW_HEADERS, wanted)));
    answer
}

/// Only a tenant keeps a connection, since only that counts against a share.
fn last(mut answer: Answer) -> Answer {
    answer.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    answer
}

fn check_get(method: &Method) -> Result<(), Refusal> {
    if [Method::GET, Method::HEAD].contains(method) { Ok(()) } else { Err(Refusal::Method) }
}
