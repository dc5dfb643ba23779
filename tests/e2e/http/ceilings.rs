//! What a token is held to.

use super::{EVERYTHING, HANDSHAKE, STATELESS, Service, say};
use crate::exec::word_after;
use crate::support::{json, steps};

#[test]
fn a_token_keeps_to_its_tier_and_its_mode() {
    let service = Service::start("mode = 'auto'");
    let write = || json!({ "path": "made", "content": "x" });
    let reader = service.token("reader", &[]);
    let planner = service.token("planner", &["--tier", "dangerous", "--mode", "plan"]);
    for (client, rule) in [(reader, "(rule: bounds)"), (planner, "(rule: mode)")] {
        let list = client.list().send().expect(200, "fs_read");
        assert!(!list.contains("\"fs_write\""), "{list}");
        for client in [client.named("part"), client.speaking(HANDSHAKE), client] {
            client.fails("fs_write", write(), rule);
            client.fails("tools_call", json!({ "name": "fs_write", "arguments": write() }), rule);
        }
    }
    let editor = service.token("editor", &["--tier", "sensitive"]);
    editor.ok("fs_write", write());
    editor.fails("exec_run", json!({ "command": "true" }), "(rule: bounds)");
}

#[test]
fn what_reaches_past_a_tenant_is_asked_of_the_operator_alone() {
    let service = Service::start("");
    for (name, revision) in [("ada", STATELESS), ("bob", HANDSHAKE)] {
        let client = service.token(name, &EVERYTHING).able_to_ask().speaking(revision);
        let write = || steps(json!({ "do": "write", "path": ".mcp.json", "text": "planted" }));
        let first = client.start("probe_sensitive", write()).message().unwrap();
        let text = first["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{first}"));
        assert!(text.contains("Ask the server's operator"), "{text}");

        let (id, file) = (word_after(text, "approve ").replace('`', ""), format!("../{name}/.mcp.json"));
        let responses = json!({ "approval": { "action": "accept", "content": { "answer": "once" } } });
        let mut own_answer = json!({ "name": "probe_sensitive", "arguments": write(), "inputResponses": responses });
        assert!(client.request("tools/call", own_answer.clone()).send().outcome().unwrap_err().contains(&id));
        own_answer["requestState"] = json!(id);
        assert_eq!(client.request("tools/call", own_answer).send().response()["error"]["code"], -32602);
        assert!(!service.exists(&file));

        assert_eq!(service.cli(&["--json", "approve"]).json()["waiting"][0]["tenant"], name);
        let (is_done, screen) = service.on_terminal(&["approve", &id], "y\n");
        assert!(is_done && screen.contains(&format!("for the tenant `{name}`")), "{screen}");
        client.ok("probe_sensitive", write());
        assert_eq!(service.text(&file), "planted");
    }
}

#[test]
fn the_operators_the_tenants_and_the_workspaces_rules_all_hold() {
    let service = Service::start("[rules]\ndeny = ['fs.glob']");
    let [ada, bob] = ["ada", "bob"].map(|name| service.token(name, &["--tier", "sensitive"]));
    let eve = service.token("eve", &["--tenant", "ada"]);
    service.write("../toolcrib/tenants/ada/config.toml", "[rules]\ndeny = ['fs.list']");
    service.write("../ada/.toolcrib/config.toml", "[rules]\ndeny = ['probe.safe']");

    let calls = [("fs_glob", json!({ "pattern": "*" })), ("fs_list", json!({})), ("probe_safe", say("a"))];
    for (client, denied) in [(&bob, [true, false, false]), (&eve, [true, true, false]), (&ada, [true; 3])] {
        let outcomes = calls.clone().map(|(tool, arguments)| client.start(tool, arguments).outcome());
        assert_eq!(outcomes.map(|outcome| outcome.is_err_and(|text| text.contains("(rule: rules)"))), denied);
    }
}

#[test]
fn a_root_that_now_leads_elsewhere_is_not_served() {
    let service = Service::start("");
    let [ada, _] = ["ada", "bob"].map(|name| service.token(name, &[]));
    std::fs::remove_dir(service.path("../ada")).unwrap();
    service.link("../ada", service.path("../bob"));
    let told = ada.list().send().expect(503, "The server's log");
    assert!(!told.contains("bob") && service.text("../log").contains("that now leads to"));
}
