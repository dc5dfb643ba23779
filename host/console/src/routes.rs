//! From a request to the code that answers it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::request::Parts;
use http::{Method, Request};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use serde::de::DeserializeOwned;
use serde_json::Value;
use toolcrib::{Error, quote};

use crate::reply::{self, Failure, Reply};
use crate::{Service, gate, packs, questions, rules, state, undo};

/// Room for the longest answer to a pack's question, however it is escaped.
const LARGEST_BODY: usize = 256 << 10;
const BODY_TIME: Duration = Duration::from_secs(10);

pub(crate) async fn answer(
    service: &Arc<Service>,
    request: Request<Incoming>,
    has_shown_token: &AtomicBool,
) -> Result<Reply, Failure> {
    let (head, body) = request.into_parts();
    gate::check_names(&head.headers)?;
    let Some(route) = head.uri.path().strip_prefix("/api").filter(|rest| rest.is_empty() || rest.starts_with('/'))
    else {
        let file = reply::file(head.uri.path()).filter(|_| [Method::GET, Method::HEAD].contains(&head.method));
        return Ok(file.ok_or_else(|| unknown(&head))?);
    };
    service.gate.check_token(&head.headers)?;
    has_shown_token.store(true, Relaxed);
    let route: Vec<_> = route.split('/').skip(1).collect();
    Ok(reply::data(&api(service, &route, &head, body).await?))
}

async fn api(service: &Arc<Service>, route: &[&str], head: &Parts, body: Incoming) -> Result<Value, Error> {
    let query = |name: &str| {
        let mut pairs = url::form_urlencoded::parse(head.uri.query()?.as_bytes());
        pairs.find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.into_owned())
    };
    match (head.method.as_str(), route) {
        ("GET", ["state"]) => state::next(service, query("since")).await,
        ("POST", ["answer"]) => {
            let given = read(head, body).await?;
            service.blocking(|service| questions::answer(service, given)).await
        }
        ("GET", &["sessions", id]) => {
            let (id, cursor) = (id.to_owned(), query("cursor"));
            service.blocking(move |service| service.sessions.with(&id, |calls| Ok(calls.page(cursor.as_deref())))).await
        }
        ("GET", &["sessions", id, "calls", number]) => {
            let (id, number) = (id.to_owned(), number.parse().map_err(|_| unknown(head))?);
            service.blocking(move |service| service.sessions.card(&id, number)).await
        }
        ("GET", &["sessions", id, "changes", change]) => undo::show(service, id, change.parse()?).await,
        ("POST", &["sessions", id, "changes", change, "undo"]) => {
            read::<serde_json::Map<_, _>>(head, body).await?;
            undo::undo(service, id, change.parse()?).await
        }
        ("GET", ["packs"]) => service.blocking(packs::list).await,
        ("GET", ["rules"]) => {
            let workspace = query("workspace");
            service.blocking(move |service| rules::show(service, workspace.as_deref())).await
        }
        ("POST", ["rules"]) => {
            let edit = read(head, body).await?;
            service.blocking(move |service| rules::change(service, &edit)).await
        }
        _ => Err(unknown(head)),
    }
}

async fn read<T: DeserializeOwned>(head: &Parts, body: Incoming) -> Result<T, Error> {
    let kind = head.headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()?.split(';').next());
    if !kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/json")) {
        return Err(Error::invalid("Send JSON, with `Content-Type: application/json`."));
    }
    let bytes = match tokio::time::timeout(BODY_TIME, Limited::new(body, LARGEST_BODY).collect()).await {
        Ok(Ok(all)) => all.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            return Err(Error::limit(format!("A request may have {} KiB at most.", LARGEST_BODY >> 10)));
        }
        _ => return Err(Error::invalid("The request's body did not arrive. Send it again.")),
    };
    serde_json::from_slice(&bytes).map_err(|error| Error::invalid(format!("The request's JSON is wrong: {error}.")))
}

fn unknown(head: &Parts) -> Error {
    Error::not_found(format!("The console has no {}.", quote(&format!("{} {}", head.method, head.uri.path()))))
}
