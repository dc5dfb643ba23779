//! A card's diff, and undoing it.

use super::REVISION;
use super::served::Console;
use crate::support::{Project, json};

#[test]
fn a_change_is_shown_and_undone_in_its_own_workspace_unless_its_file_has_changed() {
    let project = Project::new(&[("a.txt", "mine\n"), ("../it's other/a.txt", "one\n")]);
    let mut server = project.serve(REVISION, &["--root", "../it's other"]);
    server.ok("fs_read", json!({ "path": "a.txt" }));
    for content in ["two\n", "three\n"] {
        server.ok("fs_write", json!({ "path": "a.txt", "content": content }));
    }
    let console = Console::start(&project);
    let session = console.latest_session();
    let change = |id: u32| console.get(&format!("{session}/changes/{id}"));
    let undo = |id: u32| console.send(&format!("{session}/changes/{id}/undo"), json!({}));
    assert!(change(1)["diff"].as_str().unwrap().ends_with("-one\n+two\n"), "{}", change(1));

    undo(1).expect(409, "Undo change 2 first");
    undo(2).expect(200, "Undid 2");
    assert_eq!([project.text("../it's other/a.txt"), project.text("a.txt")], ["two\n", "mine\n"]);
    assert_eq!(json!([change(1)["undone_by"], change(2)["undone_by"]]), json!([null, 3]));
    undo(2).expect(409, "already undone");
    undo(3).expect(404, "no change 3 of this session");

    project.cli(&["--root", "../it's other", "undo", "3"]).ok();
    assert_eq!(change(2)["undone_by"], json!(null));
}

#[test]
fn an_undo_meets_the_same_rules_as_any_call() {
    let project = Project::new(&[]);
    project.cli(&["--yes", "call", "fs.write", "path=.mcp.json", "content={}"]).ok();
    let console = Console::start(&project);
    let undo = format!("{}/changes/1/undo", console.latest_session());
    project.config("[rules]\ndeny = ['fs.undo']");
    console.send(&undo, json!({})).expect(403, "is denied by");
    project.config("");
    for (answer, status, is_left) in [("no", 403, true), ("once", 200, false)] {
        let mut reply = console.send(&undo, json!({}));
        console.post("/api/answer", json!({ "id": console.question()["id"], "answer": answer }));
        reply.expect(status, "");
        assert_eq!(project.exists(".mcp.json"), is_left);
    }
}

#[test]
fn a_later_change_of_the_same_number_is_not_undone() {
    let project = Project::new(&[]);
    project.cli(&["call", "fs.write", "path=a.txt", "content=a"]).ok();
    let console = Console::start(&project);
    let session = console.latest_session();
    std::fs::remove_dir_all(project.folders.data.join("workspaces")).unwrap();
    project.cli(&["call", "fs.write", "path=b.txt", "content=b"]).ok();
    console.send(&format!("{session}/changes/1/undo"), json!({})).expect(404, "no longer has");
    assert!(project.exists("b.txt"));
}

#[test]
fn a_change_on_another_machine_is_shown_and_undone_there() {
    let project = Project::remote(&[("a.txt", "one\n")]);
    project.cli(&["call", "fs.write", "path=a.txt", "content=two\n"]).ok();
    let console = Console::start(&project);
    let change = format!("{}/changes/1", console.latest_session());
    assert!(console.get(&change)["diff"].as_str().unwrap().ends_with("-one\n+two\n"));
    console.post(&format!("{change}/undo"), json!({}));
    assert_eq!(project.text("a.txt"), "one\n");
    assert_eq!(console.get(&change)["undone_by"], 2);
}
