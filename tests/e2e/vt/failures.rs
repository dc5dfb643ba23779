//! The key, quotas and VirusTotal's other errors.

use toolcrib::Answer;

use super::virustotal::{KEY, Said, VirusTotal, ok, refusal, upload};
use crate::support::{ErrorKind, Value, json};

fn query() -> Value {
    json!({ "query": "a.test" })
}

#[test]
fn a_missing_or_wrong_key_says_how_to_set_one() {
    let vt = VirusTotal::without_a_key();
    let (agent, user) = vt.answering(Answer::Once);
    let remedy = format!("`toolcrib secret set VIRUSTOTAL_API_KEY --host {}`", vt.api.host());
    agent.fails("vt.lookup", query(), ErrorKind::Failed, &remedy);
    agent.fails("vt.submit", upload("a.bin"), ErrorKind::Failed, &remedy);
    assert!(vt.api.connections() == 0 && user.questions().is_empty());
    vt.set_key(&vt.api.host(), "not the key");
    assert!(agent.fails("vt.lookup", query(), ErrorKind::Failed, &remedy).contains("WrongCredentialsError"));
}

#[test]
fn the_pack_never_sees_the_key() {
    let vt = VirusTotal::new();
    let agent = vt.project.agent();
    // The pack cuts these inside the key. Had it seen that, redacting its result would miss the piece.
    vt.has("domains/a.test", "a.test", json!({ "registrar": format!("{} {KEY}", "x".repeat(187)) }));
    let report = agent.ok("vt.lookup", query());
    vt.state().next.push_back(refusal(403, "ForbiddenError", &format!("{} {KEY}", "x".repeat(287))));
    let error = agent.fails("vt.lookup", query(), ErrorKind::Failed, "ForbiddenError");
    for text in [report, error, format!("{:?}", agent.events())] {
        assert!(!text.contains(&KEY[..6]), "{text}");
    }
}

#[test]
fn a_quota_is_named_and_nothing_more_is_sent() {
    let spent = refusal(429, "QuotaExceededError", "Quota exceeded");
    let month = json!({ "api_requests_monthly": { "used": 9, "allowed": 9 }, "api_requests_daily": { "used": 2, "allowed": 2 } });
    let month = ok(json!({ "data": { "attributes": { "quotas": month } } }));
    let hurried = Said(429, "Retry-After: 500\r\n".into(), refusal(429, "TooManyRequestsError", "Slow down").2);
    for (daily, next, requests, words) in [
        (Some((500, 500)), vec![], 2, "daily quota is used up: 500 of 500 requests. It is reset at 00:00 UTC."),
        (Some((7, 500)), vec![spent.clone()], 2, "7 of its 500 requests today, so this is its per-minute quota"),
        (None, vec![spent.clone(), month], 2, "monthly quota is used up: 9 of 9"),
        (None, vec![spent.clone(), spent.clone()], 2, "did not say whether that is the minute's, the day's or"),
        (None, vec![hurried], 1, "Too many requests came in a short time. Try again in 500 s."),
    ] {
        let vt = VirusTotal::new();
        vt.state().daily = daily;
        vt.state().next.extend(next);
        let agent = vt.project.agent();
        agent.fails("vt.lookup", query(), ErrorKind::Limit, words);
        let again = agent.fails("vt.lookup", json!({ "query": "b.test" }), ErrorKind::Limit, words);
        assert!(again.starts_with("Nothing was sent") && vt.api.lines().len() == requests, "{again}");
    }
}

#[test]
fn each_error_says_what_to_do_and_none_passes_for_unknown() {
    let vt = VirusTotal::new();
    let agent = vt.project.agent();
    for (number, (said, kind, words)) in (1..).zip([
        (refusal(400, "InvalidArgumentError", "Bad\ndomain"), ErrorKind::InvalidArguments, "Error: Bad domain."),
        (refusal(400, "NotAvailableYet", "Soon"), ErrorKind::Failed, "in a few minutes"),
        (refusal(401, "UserNotActiveError", "Not active"), ErrorKind::Failed, "activate the account"),
        (refusal(403, "ForbiddenError", "No"), ErrorKind::Failed, "trying again will not help"),
        (Said(404, String::new(), json!("No such page")), ErrorKind::Failed, "not one of VirusTotal's API"),
        (ok(json!({ "data": [] })), ErrorKind::Failed, "not one of VirusTotal's API"),
        (ok(json!("x".repeat(17 << 20))), ErrorKind::Limit, "over 16 MiB"),
    ]) {
        vt.state().next.push_back(said);
        agent.fails("vt.lookup", json!({ "query": format!("{number}.test") }), kind, words);
        assert_eq!(vt.api.lines().len(), number);
    }
    vt.state().next.extend([refusal(503, "TransientError", "Later"), refusal(504, "DeadlineExceededError", "Slow")]);
    assert!(agent.ok("vt.lookup", query()).contains("Not known"));
}
