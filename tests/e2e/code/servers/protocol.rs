//! What LSP 3.17 asks of a client, as a server that keeps to it sees it.

use std::time::Duration;

use toolcrib::Call;

use super::{WORDS, at, location, range, renaming};
use crate::support::{Agent, ErrorKind, Project, Ran, Value, assert_fails, json, wait_until};

const YAML: &str = "strict:\n  cmd: /usr/bin/python3\n  args: [strict.py]\n  extensions: [.un]\n  \
                    root_markers: [marker]\n  timeout: 20\n  env: { SCRATCH: '{scratch}' }\n";

/// A project whose `.un` files are `strict.py`'s, and a session in which that is running.
fn strict(script: &Value) -> (Project, Agent) {
    let project = Project::new(&[("strict.py", include_str!("strict.py")), ("a.un", WORDS)]);
    project.write("../toolcrib/lsp.yaml", YAML);
    project.write("script.json", script.to_string());
    let agent = project.coder();
    hover(&agent);
    (project, agent)
}

fn hover(agent: &Agent) -> String {
    agent.ok("code.hover", at("a.un", 1, "calm"))
}

fn answer(project: &Project, method: &str, answer: Value) {
    project.write("script.json", json!({ "answers": { format!("textDocument/{method}"): answer } }).to_string());
}

fn heard(project: &Project) -> Vec<Value> {
    let mut find = project.program("find");
    let log = Ran::of(find.arg(project.path("..")).args(["-name", "heard.jsonl", "-exec", "cat", "{}", "+"]), b"").ok();
    log.lines().filter_map(|line| line.parse().ok()).collect()
}

/// The parameters of each message with this method.
fn sent(project: &Project, method: &str) -> Vec<Value> {
    heard(project)
        .into_iter()
        .filter(|message| message["method"] == method)
        .map(|mut one| one["params"].take())
        .collect()
}

fn registering(method: &str, options: &[Value]) -> Value {
    let one = |(id, options)| json!({ "id": format!("{id}"), "method": method, "registerOptions": options });
    let registrations: Value = options.iter().enumerate().map(one).collect();
    json!({ "method": "client/registerCapability", "params": { "registrations": registrations } })
}

#[test]
fn the_client_declares_what_it_uses_and_answers_each_request() {
    let methods = ["window/showDocument", "window/workDoneProgress/create", "window/unheardOf", "$/own/refresh"];
    let (project, _agent) = strict(&json!({ "requests": methods.map(|name| json!({ "method": name, "params": {} })) }));
    let answers: Vec<_> = heard(&project).into_iter().filter(|message| message["id"].is_string()).collect();
    let told: Value = answers.iter().map(|one| one.get("result").unwrap_or(&one["error"]["code"]).clone()).collect();
    assert_eq!(told, json!([{ "success": false }, null, -32601, -32601]));

    let declared = &sent(&project, "initialize")[0]["capabilities"];
    let (document, count) = (&declared["textDocument"], |kinds: &Value| kinds["valueSet"].as_array().map(Vec::len));
    assert_eq!(count(&document["documentSymbol"]["symbolKind"]), Some(26));
    assert_eq!(count(&declared["workspace"]["symbol"]["symbolKind"]), Some(26));
    assert_eq!(count(&document["completion"]["completionItemKind"]), Some(25));
    assert_eq!(document["completion"]["contextSupport"], true);
}

#[test]
fn a_save_is_told_as_the_server_asked_and_lines_are_counted_alike() {
    for (sync, texts) in
        [(json!({ "change": 1 }), json!([])), (json!({ "save": { "includeText": true } }), json!(["calm\n\nsea\n"]))]
    {
        let (project, agent) = strict(&json!({ "capabilities": { "textDocumentSync": sync } }));
        project.write("a.un", "calm\r\r\nsea\r\n");
        agent.ok("code.hover", at("a.un", 3, "sea"));
        assert_eq!(sent(&project, "textDocument/didChange")[0]["contentChanges"][0]["text"], "calm\n\nsea\n");
        assert_eq!(
            sent(&project, "textDocument/didSave").iter().map(|save| save["text"].clone()).collect::<Value>(),
            texts
        );
    }
}

#[test]
fn a_server_is_told_of_the_files_that_it_watches() {
    let watchers = json!([
        { "globPattern": "**/*.{cfg,ini}" },
        { "globPattern": "FOLDER/deep/**" },
        { "globPattern": "**/*.tmp", "kind": 4 },
    ]);
    let method = "workspace/didChangeWatchedFiles";
    let (project, agent) = strict(&json!({ "requests": [registering(method, &[json!({ "watchers": watchers })])] }));
    for path in ["a.cfg", "sub/b.ini", "deep/c.txt", "d.tmp", "e.txt"] {
        project.write(path, "");
    }
    hover(&agent);
    let changes = sent(&project, method).remove(0)["changes"].take();
    let name = |change: &Value| change["uri"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
    assert_eq!(changes.as_array().unwrap().iter().map(name).collect::<Vec<_>>(), ["a.cfg", "c.txt", "b.ini"]);
    assert_eq!(sent(&project, "textDocument/didOpen").len(), 1);
}

#[test]
fn each_set_of_diagnostics_is_pulled_and_one_that_is_given_up_is_not_asked_for_again() {
    let report = |code| json!({ "result": { "kind": "full", "items": [{ "range": range(0, 4), "code": code, "message": "" }] } });
    let mut script = json!({
        "capabilities": { "diagnosticProvider": { "identifier": "syntax" } },
        "requests": [registering("textDocument/diagnostic", &[json!({ "identifier": "types" })])],
        "answers": { "textDocument/diagnostic syntax": report("S"), "textDocument/diagnostic types": report("T") },
    });
    let (project, agent) = strict(&script);
    assert_eq!(agent.errors("a.un"), ["1:1 S", "1:1 T"]);

    let given_up = json!({ "error": { "code": -32802, "message": "too hard", "data": { "retriggerRequest": false } } });
    script["answers"]["textDocument/diagnostic syntax"] = given_up;
    project.write("script.json", script.to_string());
    let call = Call::new("code.diagnostics", json!({ "path": "a.un" })).patience(Duration::from_secs(20));
    assert_fails(agent.start(call).wait(), ErrorKind::Failed, "too hard");
    assert!(sent(&project, "textDocument/diagnostic").len() < 10);
}

#[test]
fn a_request_that_is_given_up_is_cancelled_at_once_and_a_replaced_server_is_shut_down() {
    let (project, agent) = strict(&json!({ "answers": { "textDocument/formatting": null } }));
    let hasty = Call::new("code.preview", json!({ "path": "a.un" })).patience(Duration::from_millis(300));
    assert_fails(agent.start(hasty).wait(), ErrorKind::Timeout, "has not answered yet");
    wait_until("it is cancelled", || sent(&project, "$/cancelRequest").len() == 1);

    project.write("marker", "");
    hover(&agent);
    let methods: Vec<_> = heard(&project).iter().map(|one| one["method"].as_str().unwrap().to_owned()).collect();
    assert!(methods.join(" ").contains("shutdown exit initialize"), "{methods:?}");
}

#[test]
fn answers_are_read_in_each_form_that_they_may_have() {
    let (project, agent) = strict(&json!({}));
    let uris = ["file://localhostROOT/a.un", "FILE:ROOT/a.un", "file://elsewhere/a.un"];
    answer(&project, "definition", json!({ "result": uris.map(location) }));
    assert_eq!(agent.places("code.definition", at("a.un", 1, "calm")), ["a.un:1:1", "file://elsewhere/a.un:1:1"]);

    answer(
        &project,
        "hover",
        json!({ "result": { "contents": ["\\ud83d 🌊 HALF", { "language": "un", "value": "calm" }] } }),
    );
    assert_eq!(hover(&agent), "\\ud83d 🌊 \u{fffd}\ncalm");

    let signature = json!({ "label": "calm(sea)", "parameters": [{ "label": [5, 8] }] });
    answer(&project, "signatureHelp", json!({ "result": { "signatures": [signature], "activeSignature": 7 } }));
    assert_eq!(agent.ok("code.signature_help", at("a.un", 1, "calm")), "calm(sea)\n  at: sea");
}

#[test]
fn a_renames_changes_are_made_in_order_and_only_to_the_text_that_they_are_for() {
    let (project, agent) = strict(&json!({}));
    project.write("old/b.txt", "");
    let edit = |path: &str, version: Value| {
        let document = json!({ "uri": format!("file://ROOT/{path}"), "version": version });
        json!({ "textDocument": document, "edits": [{ "range": range(0, 4), "newText": "still" }] })
    };
    let moving = |from: &str, to: &str| json!({ "kind": "rename", "oldUri": format!("file://ROOT/{from}"), "newUri": format!("file://ROOT/{to}") });
    let rename = || renaming(at("a.un", 1, "calm"), "still");
    answer(&project, "rename", json!({ "result": { "documentChanges": [edit("a.un", json!(9))] } }));
    agent.fails("code.rename", rename(), ErrorKind::Conflict, "do not fit `a.un`");

    let changes =
        [moving("a.un", "c.un"), moving("c.un", "old/c.un"), moving("old", "new"), edit("new/c.un", json!(1))];
    answer(&project, "rename", json!({ "result": { "documentChanges": changes } }));
    agent.ok("code.rename", rename());
    assert_eq!(project.text("new/c.un"), WORDS.replace("calm", "still"));
    assert!(project.exists("new/b.txt") && ["a.un", "c.un", "old/c.un"].iter().all(|path| !project.exists(path)));
}
