//! One token cannot see what is another's.

use super::client::Client;
use super::{EVERYTHING, HANDSHAKE, Service, say};
use crate::exec::{is_alive, unique_seconds, word_after};
use crate::network::servers::Server;
use crate::support::{Probe, Ran, Value, json, steps, wait_until};

/// Two tenants with one root, so that nothing is kept apart by the workspace alone.
fn sharing_a_root(service: &Service, flags: &[&str]) -> [Client; 2] {
    ["ada", "bob"].map(|name| service.token(name, &[&["--root", "."], flags].concat()))
}

#[test]
fn files() {
    let service = Service::start("");
    let [ada, bob] = ["ada", "bob"].map(|name| service.token(name, &EVERYTHING));
    ada.ok("fs_write", json!({ "path": "plan.txt", "content": "Ada's plan" }));
    assert!(ada.ok("exec_run", json!({ "command": "cat plan.txt" })).contains("Ada's plan"));

    let hers = service.path("../ada/plan.txt");
    service.link("../bob/link", &hers);
    bob.fails("fs_read", json!({ "path": "plan.txt" }), "not-found");
    for path in ["../ada/plan.txt", hers.to_str().unwrap(), "link"] {
        bob.fails("fs_read", json!({ "path": path }), "(rule: root)");
        let (Ok(text) | Err(text)) = bob.start("exec_run", json!({ "command": format!("cat {path}") })).outcome();
        assert!(text.contains("No such file"), "{text}");
    }
}

#[test]
fn toolcribs_own_files_under_a_root() {
    let service = Service::start("");
    let (ada, bob) =
        (service.token("ada", &EVERYTHING), service.token("bob", &[&EVERYTHING[..], &["--root", ".."]].concat()));
    ada.ok("probe_safe", say("for her audit log"));
    for folder in ["toolcrib/data/tokens", "toolcrib/data/tenants/ada/audit"] {
        assert!(service.exists(&format!("../{folder}")));
        bob.fails("fs_list", json!({ "path": folder }), "(rule: hidden)");
        bob.fails("exec_run", json!({ "command": format!("ls {folder}") }), "ls: ");
    }
}

#[test]
fn jobs() {
    let service = Service::start("");
    let ([ada, bob], seconds) = (sharing_a_root(&service, &EVERYTHING), unique_seconds(601));
    ada.ok("exec_start", json!({ "command": format!("echo begun; sleep {seconds}"), "ready": "begun", "wait": 120 }));
    let list = ada.ok("exec_list", json!({}));
    let id = list.split(" is running").next().unwrap().rsplit(' ').next().unwrap();
    assert!(ada.ok("exec_tail", json!({ "id": id })).contains("begun"));
    wait_until("it sleeps", || is_alive(&seconds));

    assert!(!bob.ok("exec_list", json!({})).contains(&seconds));
    bob.fails("exec_tail", json!({ "id": id }), "not-found");
    bob.fails("exec_kill", json!({ "id": id }), "not-found");
    assert!(!bob.ok("exec_run", json!({ "command": "cat /proc/[0-9]*/cmdline | tr '\\0' ' '" })).contains(&seconds));
    assert!(is_alive(&seconds));
}

#[test]
fn saved_output_and_the_journal() {
    let service = Service::start("");
    let [ada, bob] = sharing_a_root(&service, &["--tier", "sensitive"]);
    let cut = ada.ok("probe_brief", steps(json!({ "do": "say", "text": "Ada's line\n", "count": 100 })));
    let id = word_after(&cut, "id=");
    assert!(ada.ok("tools_output", json!({ "id": id })).contains("Ada's line"));
    bob.fails("tools_output", json!({ "id": id }), "not-found");
    bob.fails("fs_read", json!({ "path": format!("output:{id}") }), "not-found");

    ada.ok("fs_write", json!({ "path": "made", "content": "x" }));
    let history = |tenant| service.cli(&["--tenant", tenant, "--json", "undo", "--list"]).json()["changes"].take();
    assert_eq!(history("bob"), json!([]));
    let undo = json!({ "id": history("ada")[0]["id"] });
    bob.fails("fs_undo", undo.clone(), "not-found");
    assert!(service.exists("made"));
    ada.ok("fs_undo", undo);
    assert!(!service.exists("made"));
}

#[test]
fn state() {
    let service = Service::start("");
    let [ada, bob] = sharing_a_root(&service, &[]);
    let colleague = service.token("eve", &["--root", ".", "--tenant", "ada"]);
    let store =
        |client: &Client, text| client.ok("probe_safe", steps(json!({ "do": "store", "path": "key", "text": text })));
    let load = |client: &Client| client.ok("probe_safe", steps(json!({ "do": "load", "path": "key" })));
    store(&ada, "whole");
    store(&ada.named("chat"), "part");
    assert_eq!([&ada, &ada.speaking(HANDSHAKE), &ada.named("chat")].map(load), ["whole", "whole", "part"]);
    for other in [&bob, &bob.named("chat"), &colleague, &colleague.named("chat"), &ada.named("other")] {
        assert_eq!(load(other), "(no output)");
    }
}

#[test]
fn conversations() {
    let service = Service::start("");
    let [ada, bob] = sharing_a_root(&service, &[]);
    let hers = ada.speaking(HANDSHAKE);
    let stolen = hers.with_token_of(&bob);
    for request in [stolen.list(), stolen.http("GET"), stolen.http("DELETE")] {
        assert_eq!(request.send().status(), 404);
    }
    hers.list().send().expect(200, "fs_read");
}

#[test]
fn packs_grants_secrets_and_the_audit_log() {
    let (service, site) = (Service::start(""), Server::saying("hello"));
    let [ada, bob] = sharing_a_root(&service, &[]);
    let asks = format!("hosts = [{0:?}]\nsecrets = [{{ name = 'KEY', host = {0:?}, scheme = 'bearer' }}]", site.host());
    let probe =
        Probe::new().named("api").edited("tools = \"*\"", &asks).edited("[tools.typed]", "[tools.typed]\nuses = []");
    let file = probe.edited("[tools.safe]", "[tools.safe]\nuses = ['hosts', 'secrets']").save(&service, "api.wasm");
    let install = |tenant| service.cli(&["--tenant", tenant, "--yes", "install", &file, "--unsigned"]).ok();
    let set = |flags: &[&str], value: &str| {
        Ran::of(
            &mut service.command(&[flags, &["secret", "set", "KEY", "--host", &site.host()]].concat()),
            value.as_bytes(),
        )
        .ok()
    };
    let fetch = || steps(json!({ "do": "fetch", "text": site.url("/") }));

    install("ada");
    set(&["--tenant", "ada"], "Ada's key");
    set(&[], "the operator's key");
    assert!(ada.ok("api_safe", fetch()).contains("hello"));
    assert_eq!(bob.start("api_safe", fetch()).response()["error"]["code"], -32602);
    install("bob");
    bob.fails("api_safe", fetch(), "secret set KEY");
    set(&["--tenant", "bob"], "Bob's key");
    service.cli(&["--tenant", "ada", "revoke", "api"]).ok();
    ada.fails("api_safe", fetch(), "(rule: grant)");
    bob.ok("api_safe", fetch());
    let sent: Vec<_> = site.seen().iter().map(|seen| seen.header("authorization").unwrap().to_owned()).collect();
    assert_eq!(sent, ["Bearer Ada's key", "Bearer Bob's key"]);

    ada.ok("probe_safe", say("only Ada says this"));
    let trace = |tenant| service.cli(&["--tenant", tenant, "trace"]).ok();
    assert!(trace("ada").contains("only Ada") && !trace("bob").contains("only Ada"));
    service.cli(&["trace"]).fails(2, "no session");
    assert!(!service.cli(&["packs"]).ok().contains("api"));
}

#[test]
fn approvals() {
    let service = Service::start("");
    let [ada, bob] = sharing_a_root(&service, &["--tier", "dangerous"]);
    let resume = |client: &Client, state: &Value, answer: &str| {
        let responses = json!({ "approval": { "action": "accept", "content": { "answer": answer } } });
        let call = json!({ "name": "probe_dangerous", "arguments": say("ran"), "requestState": state, "inputResponses": responses });
        client.able_to_ask().request("tools/call", call).send()
    };

    // A question in the inbox, and its answer.
    let waits = |client: &Client| {
        word_after(&client.fails("probe_dangerous", say("ran"), "operator"), "approve ").replace('`', "")
    };
    let (hers, his) = (waits(&ada), waits(&bob));
    let shown = service.cli(&["--tenant", "bob", "approve"]).ok();
    assert!(shown.contains(&his) && !shown.contains(&hers), "{shown}");
    assert!(!service.on_terminal(&["--tenant", "bob", "approve", &hers], "y\n").0);
    assert!(service.on_terminal(&["--tenant", "ada", "approve", &hers], "y\n").0);
    assert_eq!(waits(&bob), his);
    assert_eq!(ada.ok("probe_dangerous", say("ran")), "ran");

    // One that is with her client, and a standing answer.
    let state = ada.able_to_ask().start("probe_dangerous", say("ran")).response()["result"]["requestState"].take();
    assert_eq!(resume(&bob, &state, "once").response()["error"]["code"], -32602);
    assert_eq!(resume(&ada, &state, "always").outcome().unwrap(), "ran");
    assert_eq!(ada.ok("probe_dangerous", say("again")), "again");
    bob.fails("probe_dangerous", say("again"), "needs a person's approval");
}
