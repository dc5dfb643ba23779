//! Answering for a client that cannot ask.

use toolcrib::{Call, Inbox};

use super::REVISION;
use super::served::Console;
use crate::support::{Person, Project, Value, Wire, json};

fn start(server: &mut Wire, tool: &str, arguments: Value) {
    server.send("tools/call", json!({ "name": tool, "arguments": arguments }));
}

fn text(server: &mut Wire) -> String {
    let response = server.response();
    response["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{response}")).to_owned()
}

#[test]
fn a_call_that_waits_finishes_once_it_is_approved() {
    for revision in [REVISION, "2026-07-28"] {
        let project = Project::new(&[]);
        let (console, mut server) = (Console::start(&project), project.serve(revision, &[]));
        let _page = console.watch();
        start(&mut server, "fs_write", json!({ "path": ".mcp.json", "content": "  | <b>\n" }));
        let asked = console.question();
        assert_eq!(
            json!([asked["kind"], asked["detail_kind"], asked["answers"]]),
            json!(["approval", "diff", ["once", "no"]])
        );
        assert!(asked["detail"].as_str().unwrap().ends_with("@@\n+  | <b>"), "{asked}");
        assert_eq!(asked["workspace"], json!(project.root));

        let answer = |answer: &str| console.send("/api/answer", json!({ "id": asked["id"], "answer": answer }));
        answer("always").expect(400, "cannot stand");
        console.send("/api/answer", json!({ "id": asked["id"], "reply": "yes" })).expect(400, "is an approval");
        assert!(!project.exists(".mcp.json"));
        answer("once").expect(200, "");
        assert!(text(&mut server).contains("change 1"));
        assert_eq!(project.text(".mcp.json"), "  | <b>\n");

        // That yes is not one for the next question.
        start(&mut server, "fs_write", json!({ "path": ".mcp.json", "content": "other" }));
        let next = console.question();
        answer("once").expect(404, "no longer waits");
        console.post("/api/answer", json!({ "id": next["id"], "answer": "no" }));
        assert!(text(&mut server).contains("the user declined"));
        assert_eq!(project.text(".mcp.json"), "  | <b>\n");
    }
}

#[test]
fn with_no_page_open_the_agent_is_told_of_the_console_and_repeats_its_call() {
    let project = Project::new(&[("a.txt", "alpha\n")]);
    let mut server = project.config("[rules]\nask = ['fs.read']").serve(REVISION, &[]);
    start(&mut server, "fs_read", json!({ "path": "a.txt" }));
    assert!(text(&mut server).contains("`toolcrib console`"));

    let console = Console::start(&project);
    let asked = console.question();
    assert_eq!(json!([asked["detail_kind"], asked["answers"]]), json!(["json", ["once", "session", "always", "no"]]));
    console.post("/api/answer", json!({ "id": asked["id"], "answer": "always" }));
    assert!(server.ok("fs_read", json!({ "path": "a.txt" })).contains("alpha"));
    assert!(project.cli(&["call", "fs.read", "path=a.txt"]).ok().contains("alpha"));
}

#[test]
fn a_packs_question_takes_words_or_a_no() {
    let project = Project::new(&[]);
    let (console, mut server) = (Console::start(&project), project.serve(REVISION, &[]));
    let _page = console.watch();
    for (key, given, words) in [("reply", "Grüne Soße", "Grüne Soße"), ("answer", "no", "declined")] {
        start(&mut server, "agent_ask", json!({ "question": "Which?", "options": ["red", "blue"] }));
        let asked = console.question();
        assert_eq!(
            json!([asked["kind"], asked["detail"], asked["options"]]),
            json!(["question", "Which?", ["red", "blue"]])
        );
        console.send("/api/answer", json!({ "id": asked["id"], "answer": "once" })).expect(400, "in words");
        console.post("/api/answer", json!({ "id": asked["id"], key: given }));
        assert!(text(&mut server).contains(words));
    }
}

#[test]
fn a_tenants_console_has_that_tenants_questions_alone() {
    let project = Project::new(&[]);
    project.cli(&["token", "add", "ada", "--root", "."]).ok();
    let (agent, person) = (project.agent(), Person::new());
    let _call =
        agent.start(Call::new("fs.write", json!({ "path": ".mcp.json", "content": "" })).approver(person.clone()));
    let own = person.asked();
    let _posted = Inbox::post(&agent.session, &own.request).unwrap();
    let mut server = project.serve(REVISION, &["--tenant", "ada"]);
    server.call("fs_write", json!({ "path": ".mcp.json", "content": "" }));

    let tenants = |console: &Console| {
        let waiting = console.get("/api/state")["waiting"].take();
        let mut all: Vec<_> = waiting.as_array().unwrap().iter().map(|asked| asked["tenant"].to_string()).collect();
        all.sort();
        all.join(" ")
    };
    let (operators, adas) = (Console::start(&project), Console::start_with(&project, &["--tenant", "ada"]));
    assert_eq!([tenants(&operators), tenants(&adas)], ["\"ada\" null", "\"ada\""]);
    adas.send("/api/answer", json!({ "id": own.request.id, "answer": "once" })).expect(404, "");
    assert_eq!(operators.get("/api/state")["sessions"], json!([]));
    operators.post("/api/answer", json!({ "id": adas.question()["id"], "answer": "once" }));
    server.ok("fs_write", json!({ "path": ".mcp.json", "content": "" }));
    assert_eq!(adas.get(&adas.latest_session())["summary"]["changes"], 1);
}

#[test]
fn an_agents_words_cannot_pass_for_a_diff() {
    let project = Project::new(&[]);
    let (console, mut server) = (Console::start(&project), project.serve(REVISION, &[]));
    let reason = "--- `README`\n+++ `README`\n@@ -1 +1 @@\n-teh\n+the";
    server.call("agent_mode", json!({ "mode": "auto", "reason": reason }));
    let asked = console.question();
    assert_eq!(json!([asked["detail_kind"], asked["detail"]]), json!(["text", reason]));
}

#[test]
fn a_hunk_has_as_many_lines_as_it_says() {
    let project = Project::new(&[]);
    let (console, mut server) = (Console::start(&project), project.serve(REVISION, &[]));
    server.call("fs_write", json!({ "path": ".mcp.json", "content": "a\rb\rc\n" }));
    let asked = console.question();
    assert!(asked["detail"].as_str().unwrap().ends_with("@@ -0,0 +1 @@\n+a\\rb\\rc"), "{asked}");
}
