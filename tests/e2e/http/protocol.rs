//! MCP itself, and the metrics.

use super::{HANDSHAKE, STATELESS, Service, say, until_go};
use crate::clients::python;
use crate::support::{Probe, Ran, json};

#[test]
fn every_revision_of_stdio_is_served() {
    let service = Service::start("");
    let ada = service.token("ada", &[]);
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", HANDSHAKE, STATELESS] {
        let client = ada.speaking(revision);
        assert_eq!(client.list().send().response()["result"]["tools"][0]["inputSchema"]["type"], "object");
        assert_eq!(client.ok("probe_safe", say(revision)), revision);
        assert_eq!(client.http("POST").body("{\"id\": 1,".to_owned()).send().response()["error"]["code"], -32700);
    }
}

#[test]
fn the_official_python_client_edits_and_answers_questions() {
    let service = Service::start("");
    for (name, revision) in [("ada", STATELESS), ("bob", HANDSHAKE)] {
        let secret = service.token(name, &["--tier", "dangerous"]).secret;
        service.write(&format!("../{name}/notes.txt"), "a draft\n");
        let url = format!("http://127.0.0.1:{}/mcp", service.port);
        Ran::of(python(&service, "service").args([revision, &url]).env("TOKEN", secret), b"").ok();
        assert_eq!(service.text(&format!("../{name}/notes.txt")), format!("a text in {revision}\n"));
    }
}

#[test]
fn a_call_is_cancelled_by_a_notification() {
    let service = Service::start("");
    let ada = service.token("ada", &[]).speaking(HANDSHAKE);
    let params = json!({ "name": "probe_safe", "arguments": until_go() });
    let _call = ada.post(json!({ "id": "mine", "method": "tools/call", "params": params })).send();
    service.wait_for_calls("ada", 1);
    ada.post(json!({ "method": "notifications/cancelled", "params": { "requestId": "mine" } })).send().expect(202, "");
    service.wait_for_calls("ada", 0);
}

#[test]
fn a_change_to_a_tenants_packs_is_announced() {
    let service = Service::start("");
    let ada = service.token("ada", &[]);
    let streams = [STATELESS, HANDSHAKE].map(|revision| ada.speaking(revision).listen());
    let file = Probe::new().named("fresh").save(&service, "fresh.wasm");
    service.cli(&["--tenant", "ada", "--yes", "install", &file, "--unsigned"]).ok();
    for mut stream in streams {
        assert_eq!(stream.message().unwrap()["method"], "notifications/tools/list_changed");
    }
    assert_eq!(ada.ok("fresh_safe", say("here")), "here");
}

#[test]
fn the_metrics_count_calls_and_are_for_their_own_token_alone() {
    let service = Service::start("");
    let [ada, bob] = ["ada", "bob"].map(|name| service.token(name, &[]));
    for text in ["one", "two"] {
        ada.ok("probe_safe", say(text));
    }
    bob.fails("fs_read", json!({ "path": "absent" }), "not-found");
    service.get("/metrics").send().expect(401, "Bearer");
    assert!(!service.get("/metrics").bearer(&bob.secret).send().expect(403, "--metrics").contains("ada"));

    for (series, value) in [
        ("calls_total{outcome=\"ok\",tenant=\"ada\"}", 2),
        ("calls_total{outcome=\"not-found\",tenant=\"bob\"}", 1),
        ("call_seconds_count{tenant=\"ada\"}", 2),
        ("sessions{tenant=\"bob\"}", 1),
        ("http_requests_total{status=\"401\"}", 1),
    ] {
        assert_eq!(service.metric(series), value, "{series}: {}", service.metrics());
    }
}
