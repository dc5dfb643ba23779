//! What a server says beside a file: why it refused, when to come back, and its warnings.

use std::time::Duration;

use serde::Deserialize;
use toolcrib_egress::Response;
use toolcrib_policy::{Error, ErrorKind, quote};
use url::{Position, Url};

/// The error for a response that is no success, given the start of its body.
pub(super) fn refusal(response: &Response, body: &[u8]) -> Error {
    let (kind, hint) = match response.status() {
        401 | 403 => (
            ErrorKind::Failed,
            "Give a token that it takes with `--token` or `--token-env`, or for a registry run `docker login`.",
        ),
        404 | 410 => (ErrorKind::NotFound, "Check the location. If it is private, it may want a token."),
        413 => (ErrorKind::Failed, "Ask whoever runs it to allow larger uploads."),
        408 | 429 | 500.. => (ErrorKind::Transient, "Try again later."),
        _ => (ErrorKind::Failed, "Check the location."),
    };
    let status = http::StatusCode::from_u16(response.status()).unwrap_or_default();
    let reason = reason(body).map(|reason| format!(": {}", quote(&reason))).unwrap_or_default();
    let wait =
        retry_after(response).map(|wait| format!(" It asks for a wait of {}.", humantime::format_duration(wait)));
    Error::new(
        kind,
        format!("{} answered {status}{reason}. {hint}{}", address(response.url()), wait.unwrap_or_default()),
    )
}

/// The first of a registry's errors.
fn reason(body: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Errors {
        errors: Vec<Reason>,
    }
    #[derive(Deserialize)]
    struct Reason {
        code: String,
        message: Option<String>,
    }
    let Reason { code, message } = serde_json::from_slice::<Errors>(body).ok()?.errors.into_iter().next()?;
    Some(format!("{code} {}", message.unwrap_or_default()).trim_end().to_owned())
}

/// None too if it is given as a date.
pub(super) fn retry_after(response: &Response) -> Option<Duration> {
    header(response, "retry-after")?.trim().parse().ok().map(Duration::from_secs)
}

/// The texts of a registry's `Warning` headers.
pub(super) fn warnings(response: &Response) -> impl Iterator<Item = String> + use<> {
    let text = |value: String| Some(value.strip_prefix("299 - \"")?.strip_suffix('"')?.to_owned());
    headers(response, "warning").filter_map(text)
}

pub(super) fn header(response: &Response, name: &'static str) -> Option<String> {
    headers(response, name).next()
}

pub(super) fn headers(response: &Response, name: &'static str) -> impl Iterator<Item = String> + use<> {
    response.headers().into_iter().filter_map(move |(known, value)| (known == name).then_some(value))
}

/// Without its query, which may hold a signed token.
pub(super) fn address(url: &Url) -> String {
    quote(&url[..Position::AfterPath])
}
