//! Says which quota is used up, and sends nothing more for a while.

use jiff::Timestamp;
use toolcrib_kit::json::string;
use toolcrib_kit::reply::Reply;
use toolcrib_sdk::state::{self, Lifetime};
use toolcrib_sdk::{Error, Result, Value, json, serde_json};

use crate::api::{self, Api};
use crate::failure;

const KEY: &str = "quota";
const MINUTE: i64 = 60;
/// A key that is set meanwhile should not have to sit out the old one's day.
const LONGEST_HOLD: i64 = 10 * MINUTE;
/// The longest first, since that is the wait.
const PERIODS: [(&str, &str); 3] = [
    ("monthly", "It is reset on the 1st, at 00:00 UTC."),
    ("daily", "It is reset at 00:00 UTC."),
    ("hourly", "Try again in an hour."),
];

/// Refuses a request while a quota that was met earlier in the session still holds.
pub(crate) fn check() -> Result<()> {
    let held = state::open(Lifetime::Session)?.get(KEY)?.unwrap_or_default();
    let held: Value = serde_json::from_slice(&held).unwrap_or_default();
    match held["until"].as_i64().unwrap_or(0) - Timestamp::now().as_second() {
        ..=0 => Ok(()),
        left => Err(Error::limit(format!("Nothing was sent, nor will be for {left} s. {}", string(&held["why"])))),
    }
}

/// The error for a 429, which is then remembered.
pub(crate) fn note(api: &Api, reply: &Reply, body: &Value) -> Error {
    let asked_for = reply.header("retry-after").and_then(|seconds| seconds.parse::<i64>().ok());
    let wait = asked_for.unwrap_or(MINUTE).max(1);
    let (why, hold) = match body["error"]["code"] == "QuotaExceededError" {
        true => which(api, wait),
        false => (format!("Too many requests came in a short time. Try again in {wait} s."), wait),
    };
    let held = json!({ "until": Timestamp::now().as_second() + hold.min(LONGEST_HOLD), "why": why });
    // The quota is the news, even if it cannot be kept.
    let _ = state::open(Lifetime::Session).and_then(|store| store.set(KEY, Some(held.to_string().as_bytes())));
    Error::limit(format!("{} {why}", failure::said(reply, body)))
}

/// The error is the same for every quota, so the account is asked. It counts all but the minute's.
fn which(api: &Api, wait: i64) -> (String, i64) {
    let account = api::exchange(api::request("GET", &api.address("users/me"), api::USUAL_TIME));
    let account = account.map(|(_, body)| body).unwrap_or_default();
    let quotas = &account["data"]["attributes"]["quotas"];
    let counts = |period: &str| {
        let quota = &quotas[format!("api_requests_{period}")];
        quota["used"].as_u64().zip(quota["allowed"].as_u64()).filter(|(_, allowed)| *allowed > 0)
    };
    for (period, reset) in PERIODS {
        if let Some((used, allowed)) = counts(period).filter(|(used, allowed)| used >= allowed) {
            return (
                format!("The key's {period} quota is used up: {used} of {allowed} requests. {reset}"),
                LONGEST_HOLD,
            );
        }
    }
    let why = match counts("daily") {
        Some((used, allowed)) => format!(
            "The key has made {used} of its {allowed} requests today, so this is its per-minute quota, or its \
             group's. Try again in {wait} s."
        ),
        None => format!(
            "It did not say whether that is the minute's, the day's or the month's quota. Try once more in {wait} s; \
             a day's is reset at 00:00 UTC."
        ),
    };
    (why, wait)
}
