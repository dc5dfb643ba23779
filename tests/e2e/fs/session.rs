//! Reading before editing, many writers, and saved results.

use toolcrib::{Answer, Call};

use super::{holding, replacing};
use crate::support::{ErrorKind, Person, Project, assert_fails, json};

#[test]
fn a_change_needs_the_sessions_own_current_read() {
    let project = holding("a\nb\n");
    let agent = project.agent();
    let all_fail = |words| {
        agent.fails("fs.edit", replacing("a", "x"), ErrorKind::Conflict, words);
        agent.fails("fs.write", json!({ "path": "f", "content": "x" }), ErrorKind::Conflict, words);
        agent.fails("fs.patch", json!({ "path": "f", "patch": "@@\n-a\n+x\n" }), ErrorKind::Conflict, words);
        agent.fails("fs.patch", json!({ "edits": [replacing("a", "x")] }), ErrorKind::Conflict, words);
    };
    agent.subdivide().ok("fs.read", json!({ "path": "f" }));
    all_fail("Read it first");
    agent.ok("fs.read", json!({ "path": "f" }));
    project.write("f", "a\nc\n");
    all_fail("changed since you read it");

    agent.ok("fs.read", json!({ "path": "./f", "limit": 1 }));
    agent.ok("fs.edit", replacing("a", "1"));
    agent.ok("fs.patch", json!({ "path": "f", "patch": "@@\n-c\n+2\n" }));
    agent.ok("fs.edit", replacing("2", "3"));
    assert_eq!(project.text("f"), "1\n3\n");
}

#[test]
fn a_write_counts_as_a_read_and_an_append_does_not() {
    let project = holding("a\n");
    let agent = project.agent();
    let append = json!({ "path": "f", "content": "b\n", "mode": "append" });
    agent.ok("fs.write", append.clone());
    agent.fails("fs.edit", replacing("a", "x"), ErrorKind::Conflict, "Read it first");
    agent.ok("fs.read", json!({ "path": "f" }));
    agent.ok("fs.write", append);
    agent.ok("fs.edit", replacing("a", "x"));

    agent.ok("fs.write", json!({ "path": "g", "content": "a" }));
    agent.ok("fs.edit", json!({ "path": "g", "old_string": "a", "new_string": "b" }));
    assert_eq!([project.text("f"), project.text("g")], ["x\nb\nb\n", "b"]);
}

#[test]
fn a_file_that_is_read_in_chunks_counts_as_read() {
    let project = holding("line\n".repeat(1_000_000) + "end\n");
    let agent = project.agent();
    agent.ok("fs.read", json!({ "path": "f", "limit": 1 }));
    assert!(agent.ok("fs.edit", replacing("end", "END")).ends_with("1000001\tEND"));
}

#[test]
fn a_rename_needs_a_read_only_if_it_edits() {
    let project = Project::new(&[("f", "a\n"), ("g", "a\n"), ("h", "a\n")]);
    let agent = project.agent();
    agent.ok("fs.patch", json!({ "patch": "*** Delete File: h\n*** Update File: g\n*** Move to: g2\n" }));
    let patch = json!({ "patch": "*** Update File: f\n*** Move to: f2\n-a\n+b\n" });
    agent.fails("fs.patch", patch.clone(), ErrorKind::Conflict, "Read it first");
    agent.ok("fs.read", json!({ "path": "f" }));
    agent.ok("fs.patch", patch);
    assert_eq!([project.text("f2"), project.text("g2")], ["b\n", "a\n"]);
    assert!(!["f", "g", "h"].iter().any(|path| project.exists(path)));
}

#[test]
fn many_edits_and_appends_at_once_all_land() {
    let lines = |word: &str| (0..60).map(|n| format!("<{word} {n}>\n")).collect::<String>();
    let project = holding(lines("old"));
    let agent = project.agent();
    agent.ok("fs.read", json!({ "path": "f" }));
    let calls = (0..60).flat_map(|n| {
        let append = json!({ "path": "log", "content": format!("<new {n}>\n"), "mode": "append" });
        [Call::new("fs.edit", replacing(&format!("<old {n}>"), &format!("<new {n}>"))), Call::new("fs.write", append)]
    });
    for started in calls.map(|call| agent.start(call)).collect::<Vec<_>>() {
        started.wait().unwrap();
    }
    assert_eq!(project.text("f"), lines("new"));
    let log = project.text("log");
    assert!(log.lines().count() == 60 && lines("new").lines().all(|line| log.contains(line)), "{log}");
}

#[test]
fn a_change_that_went_stale_awaiting_approval_is_not_tried_again() {
    let (project, person) = (Project::new(&[(".mcp.json", "[1]")]), Person::new());
    let agent = project.agent_with(&[], |session| session.one_shot().approver(person.clone()));
    let call = agent.start(Call::new("fs.edit", json!({ "path": ".mcp.json", "old_string": "1", "new_string": "2" })));
    let asked = person.asked();
    project.write(".mcp.json", "[1, 3]");
    asked.answer(Answer::Once);
    assert_fails(call.wait(), ErrorKind::Conflict, "while waiting for approval");
    assert!(!person.has_questions() && project.text(".mcp.json") == "[1, 3]");
}

#[test]
fn a_saved_result_can_be_read_and_searched_but_not_changed() {
    let project = holding((1..=5000).map(|n| format!("hit number {n}\n")).collect::<String>());
    let agent = project.agent();
    let cut = agent.ok("fs.grep", json!({ "pattern": "hit", "limit": 100_000 }));
    let path = format!("output:{}", cut.split_whitespace().find_map(|word| word.strip_prefix("id=")).unwrap());
    assert!(agent.ok("fs.read", json!({ "path": path, "offset": 2500 })).starts_with("2500\tf:2500:hit number 2500\n"));
    let found = agent.ok("fs.grep", json!({ "path": path, "pattern": "number 2501$" }));
    assert_eq!(found, format!("{path}:2501:f:2501:hit number 2501"));
    agent.fails("fs.write", json!({ "path": path, "content": "" }), ErrorKind::InvalidArguments, "saved result");
}
