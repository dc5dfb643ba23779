//! Servers that crash, hang, take their time, or point where they should not.

use std::time::Duration;

use toolcrib::Call;

use super::{WORDS, at, renaming, unruly, unruly_yaml};
use crate::support::{Agent, ErrorKind, Project, Value, assert_fails, json};

fn identity(agent: &Agent) -> String {
    agent.ok("code.hover", at("a.un", 1, "calm")).lines().next().unwrap().to_owned()
}

fn range(from: usize, to: usize) -> Value {
    json!({ "start": { "line": 0, "character": from }, "end": { "line": 0, "character": to } })
}

fn location(uri: &str) -> Value {
    json!({ "uri": uri, "range": range(0, 4) })
}

fn reply(project: &Project, request: &str, result: Value) {
    project.write("replies.json", json!({ format!("textDocument/{request}"): result }).to_string());
}

#[test]
fn a_crash_is_reported_and_the_next_call_has_a_new_server() {
    let project = unruly("");
    let agent = project.coder();
    let first = identity(&agent);
    assert_eq!(identity(&agent), first);
    agent.fails("code.hover", at("a.un", 1, "crash"), ErrorKind::Failed, "out of cheese");
    assert_ne!(identity(&agent), first);
}

#[test]
fn a_hung_server_times_out_and_is_replaced() {
    let project = unruly("  timeout: 8\n");
    let agent = project.coder();
    let first = identity(&agent);
    let hasty = Call::new("code.hover", at("a.un", 1, "hang")).patience(Duration::from_millis(300));
    assert_fails(agent.start(hasty).wait(), ErrorKind::Timeout, "has not answered yet");
    agent.fails("code.hover", at("a.un", 1, "calm"), ErrorKind::Timeout, "did not answer in 8 s, and was ended");
    assert_ne!(identity(&agent), first);
}

#[test]
fn a_server_that_is_indexing_is_waited_for_and_never_finds_nothing() {
    let project = unruly("");
    project.write("../toolcrib/lsp.yaml", unruly_yaml("indexing"));
    let replies = ["references", "definition", "rename", "diagnostic"];
    let replies = replies.map(|name| (format!("textDocument/{name}"), json!([location("ROOT/a.un")])));
    project.write("replies.json", Value::from_iter(replies).to_string());
    let (agent, calm) = (project.coder(), at("a.un", 1, "calm"));
    agent.says("code.hover", calm.clone(), "[/usr/bin/python3 is still indexing (Reading the shelves), so this may be");
    for (tool, arguments) in [
        ("code.references", calm.clone()),
        ("code.definition", calm.clone()),
        ("code.rename", renaming(calm.clone(), "still")),
        ("code.diagnostics", json!({ "path": "a.un" })),
    ] {
        let call = Call::new(tool, arguments).patience(Duration::from_secs(1));
        assert_fails(agent.start(call).wait(), ErrorKind::Transient, "still indexing (Reading the shelves)");
    }
    // It ends only once a call has said that it is waiting.
    let done = project.path("indexed");
    let patient = Call::new("code.references", calm).on_progress(move |_| std::fs::write(&done, "").unwrap());
    assert_eq!(agent.start(patient).wait().unwrap().text, format!("a.un:1:1: {}", WORDS.trim()));
}

#[test]
fn support_is_learned_from_the_reply_and_outlasts_a_restart() {
    let project = unruly("");
    let (agent, calm) = (project.coder(), at("a.un", 1, "calm"));
    let ask =
        || agent.fails("code.implementation", calm.clone(), ErrorKind::Failed, "does not support `implementation`");
    let times_asked = || agent.ok("code.hover", calm.clone()).matches("implementation").count();
    ask();
    ask();
    assert_eq!(times_asked(), 1);
    agent.fails("code.hover", at("a.un", 1, "crash"), ErrorKind::Failed, "ended");
    ask();
    assert_eq!(times_asked(), 0);
}

#[test]
fn hidden_and_outside_files_are_neither_shown_nor_changed() {
    let project = unruly("");
    project.write(".env", "calm=hunter2\n");
    project.write("../beside.un", "calm hunter2\n");
    project.link("link.un", ".env");
    project.link("out.un", "../beside.un");
    let (agent, calm) = (project.coder(), at("a.un", 1, "calm"));
    let beside = format!("file://{}", project.path("../beside.un").display());
    let forbidden = ["ROOT/.env", "ROOT/%2Eenv", "ROOT/link.un", "ROOT/out.un", "ROOT/../beside.un"];

    reply(&project, "references", forbidden.iter().copied().chain([&*beside, "ROOT/a.un"]).map(location).collect());
    let shown = format!("a.un:1:1: {WORDS}{}:1:1\n[Left out: 5 results in files that are hidden.]", &beside[7..]);
    assert_eq!(agent.ok("code.references", calm.clone()), shown);
    reply(&project, "definition", location("ROOT/.env"));
    agent.fails("code.hover", calm.clone(), ErrorKind::Denied, "defined in a hidden file");
    agent.fails("code.hover", at(".env", 1, "calm"), ErrorKind::Denied, "hidden");

    let edits = json!([{ "range": range(0, 4), "newText": "still" }]);
    for uri in forbidden.into_iter().chain([&*beside]) {
        reply(&project, "rename", json!({ "changes": { "ROOT/a.un": edits, uri: edits } }));
        agent.fails("code.rename", renaming(calm.clone(), "still"), ErrorKind::Denied, "");
    }
    let onto = json!({ "kind": "rename", "oldUri": "ROOT/a.un", "newUri": "ROOT/.env.local" });
    reply(&project, "rename", json!({ "documentChanges": [onto] }));
    agent.fails("code.rename", renaming(calm, "still"), ErrorKind::Denied, "a hidden file");
    assert_eq!(
        ["a.un", ".env", "../beside.un"].map(|path| project.text(path)),
        [WORDS, "calm=hunter2\n", "calm hunter2\n"]
    );
}

#[test]
fn edits_that_do_not_fit_change_nothing() {
    let project = unruly("");
    project.write("b.un", "something else\n");
    project.write("latin.un", b"calm caf\xe9\r\nmixed\n");
    let (agent, rename) = (project.coder(), renaming(at("a.un", 1, "calm"), "still"));
    let edit = |from, to, text| json!({ "range": range(from, to), "newText": text });
    let good = json!([edit(0, 4, "still")]);
    for (changes, kind, words) in [
        (json!({ "ROOT/a.un": good, "ROOT/b.un": good }), ErrorKind::Conflict, "do not fit `b.un`"),
        (json!({ "ROOT/a.un": [edit(0, 4, "x"), edit(2, 6, "y")] }), ErrorKind::Failed, "overlap"),
        (json!({ "ROOT/a.un": good, "ROOT/latin.un": [edit(0, 4, "静")] }), ErrorKind::InvalidArguments, "has no `静`"),
    ] {
        reply(&project, "rename", json!({ "changes": changes }));
        agent.fails("code.rename", rename.clone(), kind, words);
        assert_eq!(project.text("a.un"), WORDS);
    }
    reply(&project, "formatting", json!([edit(0, 99, "still café")]));
    agent.ok("code.format", json!({ "path": "latin.un" }));
    assert_eq!(project.bytes("latin.un"), b"still caf\xe9\r\nmixed\n");
}

#[test]
fn a_server_writes_only_to_its_scratch_folder() {
    let project = unruly("  env: { PROGRAMS: '{installed}', SCRATCH: '{scratch}' }\n");
    project.write("../toolcrib/data/programs/unruly/bin/other", "");
    let text = project.coder().ok("code.hover", at("a.un", 1, "write"));
    assert_eq!(text, "programs True False, root True False, scratch True True");
}

#[test]
fn a_wrong_place_says_what_is_there() {
    let project = unruly("");
    project.write("b.un", "calmer\ncalm\n");
    let agent = project.coder();
    for (arguments, words) in [
        (at("b.un", 1, "calm"), "Line 1 is `calmer`. It is on line 2."),
        (at("b.un", 9, "calm"), "its last is 2"),
        (json!({ "path": "b.un", "line": 2, "column": 9 }), "no such column"),
        (json!({ "path": "b.un", "line": 2 }), "Give `symbol` or `column`"),
    ] {
        agent.fails("code.definition", arguments, ErrorKind::InvalidArguments, words);
    }
}

#[test]
fn diagnostics_are_findings_and_say_what_was_not_checked() {
    let project = unruly("");
    project.write("notes.txt", "");
    let found = |severity| json!({ "range": range(5, 9), "severity": severity, "code": 7, "message": "too\nloud" });
    reply(&project, "diagnostic", json!({ "kind": "full", "items": [found(2), found(4)] }));
    let agent = project.coder();
    let finding =
        json!({ "file": "a.un", "line": 1, "column": 6, "rule": "7", "severity": "warning", "message": "too; loud" });
    let note = "Not checked: No language server is known for .txt files. lsp.yaml can add one.";
    let data = agent.data("code.diagnostics", json!({ "paths": ["notes.txt", "a.un"] }));
    assert_eq!(data, json!({ "findings": [finding], "notes": [note] }));
    agent.fails("code.diagnostics", json!({ "path": "notes.txt" }), ErrorKind::NotFound, "No language server");
    project.write("src/b.un", WORDS);
    assert_eq!(agent.ok("code.diagnostics", json!({ "path": "src" })), "src/b.un:1:6: warning: too; loud (7)");
}
