//! Answers, each with the headers that keep the page to itself.

use bytes::Bytes;
use http::{HeaderValue, Response, StatusCode};
use http_body_util::Full;
use serde_json::{Value, json};
use toolcrib::{Error, ErrorKind};

/// Each file of the page: its name, its type and its bytes.
const PAGE: &[(&str, &str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

/// Tools wrote most of what the page shows. Should any of it ever be taken for markup, it can run and fetch nothing.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("cache-control", "no-store"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub(crate) type Reply = Response<Full<Bytes>>;

pub(crate) struct Failure(pub(crate) StatusCode, pub(crate) Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind {
            ErrorKind::InvalidArguments => StatusCode::BAD_REQUEST,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Denied => StatusCode::FORBIDDEN,
            ErrorKind::Conflict => StatusCode::CONFLICT,
            ErrorKind::Limit => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::Transient | ErrorKind::Timeout | ErrorKind::Failed => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self(status, error)
    }
}

impl From<Failure> for Reply {
    fn from(Failure(status, error): Failure) -> Self {
        let mut reply = data(&json!({ "error": { "kind": error.kind, "message": error.message } }));
        *reply.status_mut() = status;
        if status == StatusCode::UNAUTHORIZED {
            reply.headers_mut().insert("www-authenticate", HeaderValue::from_static("Bearer"));
        }
        reply
    }
}

pub(crate) fn data(body: &Value) -> Reply {
    of("application/json", body.to_string().into())
}

pub(crate) fn file(path: &str) -> Option<Reply> {
    let wanted = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    PAGE.iter().find(|(name, ..)| *name == wanted).map(|&(_, kind, bytes)| of(kind, Bytes::from_static(bytes)))
}

fn of(kind: &'static str, body: Bytes) -> Reply {
    let mut reply = Response::new(Full::new(body));
    for (name, value) in HEADERS.into_iter().chain([("content-type", kind)]) {
        reply.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    reply
}
