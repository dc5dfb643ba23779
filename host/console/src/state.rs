//! What changes while the page is open: the questions and the list of sessions.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};
use toolcrib::Error;

use crate::sessions::milliseconds;
use crate::{Service, questions};

const LOOK_EVERY: Duration = Duration::from_millis(200);
/// Under the time after which a tunnel or a browser gives up on a request.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// The state, once it is not the version `since`, or a while has passed.
pub(crate) async fn next(service: &Arc<Service>, since: Option<String>) -> Result<Value, Error> {
    let start = Instant::now();
    loop {
        let unless = since.clone().filter(|_| start.elapsed() < LONGEST_WAIT);
        match service.blocking(move |service| Ok(look(service, unless.as_deref()))).await? {
            Some(state) => {
                // Or a busy log would have the page ask without a pause.
                if since.is_some() {
                    tokio::time::sleep((LOOK_EVERY / 2).saturating_sub(start.elapsed())).await;
                }
                return Ok(state);
            }
            None => tokio::time::sleep(LOOK_EVERY).await,
        }
    }
}

/// None if it is still the version `unless`.
fn look(service: &Service, unless: Option<&str>) -> Option<Value> {
    let (waiting, listing) = (questions::watch(service), service.sessions.listing());
    let ids: Vec<_> = waiting.iter().map(|(_, question)| &question.id).collect();
    let version = blake3::hash(json!([ids, listing.revision, listing.problem]).to_string().as_bytes());
    let version = &version.to_hex()[..16];
    (unless != Some(version)).then(|| {
        let (sessions, more) = service.sessions.latest();
        json!({
            "version": version,
            "now_ms": milliseconds(SystemTime::now()),
            "tenant": service.tenant,
            "version_of_toolcrib": env!("CARGO_PKG_VERSION"),
            "problem": listing.problem,
            "waiting": waiting.iter().map(|(tenant, question)| questions::shown(tenant, question)).collect::<Value>(),
            "sessions": sessions,
            "more_sessions": more,
        })
    })
}
