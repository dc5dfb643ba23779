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
fn a_change_of_mode_is_announced_to_the_tokens_other_clients() {
    let service = Service::start("");
    let ada = service.token("ada", &[]);
    let mut stream = ada.speaking(HANDSHAKE).listen();
    ada.ok("agent_mode", json!({ "mode": "plan" }));
    assert_eq!(stream.message().unwrap()["method"], "notifications/tools/list_changed");
}

#[test]
fn a_batch_is_answered_in_the_revision_that_has_them() {
    let service = Service::start("");
    let ada = service.token("ada", &[]);
    let call = |text| {
        let params = json!({ "name": "probe_safe", "arguments": say(text) });
        json!({ "jsonrpc": "2.0", "id": text, "method": "tools/call", "params": params })
    };
    let note = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": "none" } });
    let batch = json!([call("one"), note, 7, call("two")]).to_string();

    let client = ada.speaking("2025-03-26");
    let mut reply = client.http("POST").without("MCP-Protocol-Version").body(batch.clone()).send();
    let each = std::iter::from_fn(|| reply.message());
    let mut told: Vec<_> =
        each.map(|one| format!("{} {}", one["result"]["content"][0]["text"], one["error"]["code"])).collect();
    told.sort();
    assert_eq!(told, ["\"one\" null", "\"two\" null", "null -32600"]);
    client.http("POST").body(json!([note]).to_string()).send().expect(202, "");
    client.http("POST").header("Mcp-Session-Id", "ended").body(batch.clone()).send().expect(404, "");
    assert!(ada.speaking(HANDSHAKE).http("POST").body(batch).send().status() >= 400);
}

#[test]
fn a_batch_opens_no_session() {
    let service = Service::start("");
    let client = service.token("ada", &[]).speaking("2025-03-26");
    let who = json!({ "name": "test", "version": "1" });
    let params = json!({ "protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": who });
    let batch = json!([{ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params }]).to_string();
    assert!(client.http("POST").without("Mcp-Session-Id").body(batch.clone()).send().status() >= 400);
    assert!(client.http("POST").header("Mcp-Session-Id", "é").body(batch).send().status() >= 400);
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
    let mut refused = service.get("/metrics").bearer(&bob.secret).send();
    assert!(!refused.expect(403, "--metrics").contains("ada"));
    assert_eq!(refused.header("www-authenticate").unwrap(), "Bearer error=\"insufficient_scope\"");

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
