//! Servers that crash, hang, take their time, or send edits that do not fit.

use std::time::Duration;

use toolcrib::Call;

use super::{WORDS, at, location, range, renaming, reply, unruly, unruly_yaml};
use crate::support::{Agent, ErrorKind, Value, assert_fails, json};

fn identity(agent: &Agent) -> String {
    agent.ok("code.hover", at("a.un", 1, "calm")).lines().next().unwrap().to_owned()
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
fn what_is_no_name_is_refused_before_a_server_writes_it() {
    let project = unruly("");
    reply(&project, "rename", json!({ "changes": { "ROOT/a.un": [{ "range": range(0, 4), "newText": "still" }] } }));
    let (agent, to) = (project.coder(), |name| renaming(at("a.un", 1, "Sea.calm"), name));
    for name in ["", "a b", "still()", "2still", "a\nb"] {
        agent.fails("code.rename", to(name), ErrorKind::InvalidArguments, "must be a name");
    }
    agent.fails("code.rename", to("Sea.still"), ErrorKind::InvalidArguments, "give `still` as `new_name`");
    for name in ["still?", "r#type", "`at rest`", "静", "$still", "other.module"] {
        agent.says("code.preview", to(name), "a.un:1: still");
    }
}

#[test]
fn a_server_writes_only_to_its_scratch_folder() {
    let project = unruly("  env: { PROGRAMS: '{installed}', SCRATCH: '{scratch}' }\n");
    project.write(project.data_folder().join("programs/unruly/bin/other").to_str().unwrap(), "");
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
