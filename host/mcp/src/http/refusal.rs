//! Why a request did not reach MCP.

use http::header::{ALLOW, CONNECTION, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderValue, StatusCode};
use toolcrib::{Size, Span};

use super::body::{self, Answer};

/// None of these repeats what the client sent, or says anything of another token.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("This server does not go by that Host. Its operator can add the name to `hosts` under [http].")]
    Host,
    #[error("This server takes no requests from that Origin. Its operator can add it to `origins` under [http].")]
    Origin,
    #[error("Send `Authorization: Bearer TOKEN`. The server's operator makes one with `toolcrib token add`.")]
    NoToken,
    #[error("That token is unknown, or was revoked. The server's operator makes one with `toolcrib token add`.")]
    BadToken,
    #[error("That token is for the metrics alone.")]
    NotForTools,
    #[error("The metrics need a token from `toolcrib token add NAME --metrics`.")]
    NotForMetrics,
    #[error("There is nothing here. MCP is at /mcp.")]
    Path,
    #[error("Use GET.")]
    Method,
    #[error("A body may be {0} at most (`body` under [http]). Send less in one call.")]
    TooLarge(Size),
    #[error("This body has too many JSON values for `body` under [http]. Send less in one call.")]
    TooManyValues,
    #[error("This handshake is too large to keep. Say less of the client in `initialize`.")]
    LargeHandshake,
    #[error("The body did not arrive in {0} (`body_time` under [http]).")]
    TooSlow(Span),
    #[error("The body was cut off, or is not well formed.")]
    BrokenBody,
    #[error("This tenant holds its whole share of `connections` under [http]. Close some.")]
    TooManyConnections,
    #[error("This tenant's open requests are too large together. Try again when some have ended.")]
    TooManyBytes,
    #[error("This token has as many sessions in use as `sessions` under [http] allows. End one with DELETE.")]
    TooManySessions,
    #[error("This token cannot be served. The server's log tells its operator why.")]
    Unavailable,
    #[error("The server is shutting down.")]
    Draining,
}

impl Refusal {
    /// It closes the connection, which may still have a body to deliver and has earned no place.
    pub(super) fn answer(&self) -> Answer {
        let (status, header) = match self {
            Self::NoToken => (StatusCode::UNAUTHORIZED, Some((WWW_AUTHENTICATE, "Bearer"))),
            Self::BadToken => (StatusCode::UNAUTHORIZED, Some((WWW_AUTHENTICATE, "Bearer error=\"invalid_token\""))),
            Self::NotForTools | Self::NotForMetrics => {
                (StatusCode::FORBIDDEN, Some((WWW_AUTHENTICATE, "Bearer error=\"insufficient_scope\"")))
            }
            Self::Host | Self::Origin => (StatusCode::FORBIDDEN, None),
            Self::Path => (StatusCode::NOT_FOUND, None),
            Self::Method => (StatusCode::METHOD_NOT_ALLOWED, Some((ALLOW, "GET, HEAD"))),
            Self::TooLarge(_) | Self::TooManyValues | Self::LargeHandshake => (StatusCode::PAYLOAD_TOO_LARGE, None),
            Self::TooSlow(_) => (StatusCode::REQUEST_TIMEOUT, None),
            Self::BrokenBody => (StatusCode::BAD_REQUEST, None),
            Self::TooManyConnections | Self::TooManyBytes | Self::TooManySessions => {
                (StatusCode::TOO_MANY_REQUESTS, Some((RETRY_AFTER, "1")))
            }
            Self::Unavailable | Self::Draining => (StatusCode::SERVICE_UNAVAILABLE, None),
        };
        let mut answer = body::text(status, format!("{self}\n"));
        let headers = header.into_iter().chain([(CONNECTION, "close")]);
        answer.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
        answer
    }
}
