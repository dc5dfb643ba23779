//! Sessions, their calls and their figures.

use super::REVISION;
use super::served::{Console, append_to_log, log_calls, logged_call};
use crate::model::{endpoint, says, table};
use crate::support::{Probe, Project, Value, json, steps};

fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

fn after(console: &Console, session: &str, page: &Value) -> Value {
    console.get(&format!("{session}?cursor={}", page["cursor"].as_str().unwrap()))
}

#[test]
fn a_card_has_all_that_happened_in_its_call_and_the_figures_are_traces() {
    let (project, model) = (Project::new(&[(".env", "KEY=1")]), endpoint(vec![says("hello")]));
    let hook = "[[hooks]]\nname = 'check'\nwhen = 'before'\ntools = 'fs.write'\ncommand = 'true'\n";
    let probe = Probe::new().edited("tools = \"*\"", "tools = \"*\"\nmodel = true").save(&project, "probe.wasm");
    project.config(table(&model) + hook);
    let mut server = project.serve(REVISION, &["--pack", &probe, "--tier", "sensitive", "--allow", "all"]);
    let content = format!("ghp_{}\n{}", "x".repeat(36), "a line\n".repeat(1000));
    let write = json!({ "do": "call", "tool": "fs.write", "arguments": { "path": "a.txt", "content": content } });
    server.ok("probe_sensitive", steps(json!([write, { "do": "prompt", "text": "hi" }])));
    server.ok("fs_read", json!({ "path": "a.txt" }));
    server.call("fs_read", json!({ "path": ".env" }));

    let console = Console::start(&project);
    let session = console.latest_session();
    let page = console.get(&session);
    assert_eq!(page["tools"], project.cli(&["--json", "trace"]).json()["tools"]);
    let summary = ["calls", "failures", "running", "refusals", "changes", "tokens"].map(|key| &page["summary"][key]);
    assert_eq!(json!(summary), json!([4, 1, 0, 1, 1, { "input": 3, "output": 4 }]));

    let [outer, nested, read, refused] = [1, 2, 3, 4].map(|number| console.get(&format!("{session}/calls/{number}")));
    assert_eq!(json!([outer["nested"], outer["tokens"]["output"], nested["caller"]]), json!([[2], 4, 1]));
    assert_eq!(each(&nested["events"], "event"), json!(["allowed", "hook", "committed"]));
    assert_eq!(json!([nested["title"], nested["arguments"]["path"], nested["changes"]]), json!(["a.txt", "a.txt", 1]));
    let result = read["result"].as_str().unwrap();
    assert!(result.contains("[redacted]") && result.ends_with(" bytes)") && result.len() > 1900, "{result}");
    assert_eq!(json!([refused["status"], each(&refused["events"], "rule")]), json!(["denied", ["mode", "hidden"]]));
    console.request("GET", &format!("{session}/calls/5")).send().expect(404, "no call 5");
    console.request("GET", "/api/sessions/none").send().expect(404, "no session");
}

#[test]
fn a_live_session_appends_and_is_marked_while_it_spins() {
    let project = Project::new(&[("a.txt", ""), ("b.txt", "")]);
    let (console, mut server) = (Console::start(&project), project.serve(REVISION, &[]));
    let empty = console.get("/api/state");
    let mut poll = console.request("GET", &format!("/api/state?since={}", empty["version"].as_str().unwrap())).send();
    server.ok("fs_read", json!({ "path": "a.txt" }));
    poll.expect(200, project.root.to_str().unwrap());

    let session = console.latest_session();
    let mut page = console.get(&session);
    for (path, number, is_marked) in [("a.txt", 2, false), ("a.txt", 3, true), ("b.txt", 4, false)] {
        server.ok("fs_read", json!({ "path": path }));
        page = after(&console, &session, &page);
        assert_eq!(json!([page["reset"], each(&page["calls"], "n")]), json!([false, [number]]));
        assert_eq!(page["summary"]["repeating"], is_marked);
        assert_eq!(console.get("/api/state")["sessions"][0]["repeating"], is_marked);
    }
}

#[test]
fn ten_thousand_calls_come_in_pages_and_then_only_what_is_new() {
    let project = Project::new(&[]);
    log_calls(&project, "long", 10_000);
    let (console, session) = (Console::start(&project), "/api/sessions/long");
    let (mut page, mut numbers) = (json!({ "cursor": "", "more": true }), Vec::new());
    while page["more"] == true {
        page = after(&console, session, &page);
        assert_eq!(page["calls"].as_array().unwrap().len(), 2000);
        numbers.extend(each(&page["calls"], "n").as_array().unwrap().iter().map(|n| n.as_u64().unwrap()));
    }
    assert!(numbers.into_iter().eq(1..=10_000));
    // Calls 3, 6 and so on up to 9,999, which take as many microseconds.
    let read =
        json!({ "tool": "fs.read", "count": 3333, "failures": 33, "p50_us": 5001, "p95_us": 9501, "max_us": 9999 });
    assert_eq!(page["tools"][2], read);
    assert_eq!(console.get(&format!("{session}/calls/7777"))["result"], "result 7777");

    // A line that is half written counts once it is whole.
    let lines = logged_call(&project, "long", 10_001);
    let (start, rest) = lines.split_at(lines.len() - 20);
    for (text, status) in [(start, json!(["running"])), (rest, json!(["ok"])), ("not an event\n", json!([]))] {
        append_to_log(&project, 1, text);
        page = after(&console, session, &page);
        assert_eq!(each(&page["calls"], "status"), status);
    }
    assert_eq!(console.get("/api/state")["sessions"][0]["calls"], 10_001);
}

#[test]
fn it_follows_the_log_as_files_come_and_go() {
    let project = Project::new(&[]);
    log_calls(&project, "s", 2);
    let (console, session) = (Console::start(&project), "/api/sessions/s");
    let mut page = console.get(session);
    // A slow host adds to a file after the next has begun.
    for (file, number) in [(2, 3), (1, 4)] {
        append_to_log(&project, file, &logged_call(&project, "s", number));
        page = after(&console, session, &page);
        assert_eq!(json!([page["reset"], each(&page["calls"], "n")]), json!([false, [number]]));
    }
    assert_eq!(console.get("/api/state")["sessions"][0]["calls"], 4);
    std::fs::remove_file(project.folders.data.join("audit/00000001.jsonl")).unwrap();
    page = after(&console, session, &page);
    assert_eq!(json!([page["reset"], each(&page["calls"], "n")]), json!([true, [3]]));
    assert_eq!(console.get("/api/state")["sessions"][0]["calls"], 1);
}

#[test]
fn a_call_whose_server_was_killed_is_stopped() {
    let project = Project::new(&[]);
    let (console, mut server) = (Console::start(&project), project.serve(REVISION, &[]));
    server.call("fs_write", json!({ "path": ".mcp.json", "content": "" }));
    let session = console.latest_session();
    let page = console.get(&session);
    assert_eq!(each(&page["calls"], "status"), json!(["running"]));

    server.child.kill().unwrap();
    server.child.wait().unwrap();
    let page = after(&console, &session, &page);
    assert_eq!(json!([each(&page["calls"], "error"), page["summary"]["running"]]), json!([["stopped"], 0]));
    assert!(console.get(&format!("{session}/calls/1"))["result"].as_str().unwrap().contains("server stopped"));
}
