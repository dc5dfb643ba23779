//! What ordinary code does with files works, and goes through the journal.

use std::os::unix::fs::PermissionsExt;

use toolcrib::{Call, Tier};

use super::{EVERYTHING, RUN, command, last, steps};
use crate::support::{ErrorKind, Project, assert_fails, json, wait_until};

fn project() -> Project {
    Project::new(&[("a.txt", "alpha"), ("src/lib.rs", "library"), ("src/deep/b", "beta")])
}

#[test]
fn files_are_read_by_every_kind_of_path() {
    let project = project();
    project.link("src/up", "../a.txt");
    project.link("whole", project.path("src"));
    project.write("big", "x".repeat(3 << 20) + "\nend");
    project.write("output:1", "a name like any other");
    let agent = command(&project, Tier::Safe, &["read=."]);
    let absolute = project.path("a.txt").display().to_string();
    for path in ["a.txt", "/a.txt", "./src/../a.txt", "src/up", "whole/up", &absolute] {
        assert_eq!(last(&agent, &[&format!("read {path}")]), "alpha", "{path}");
    }
    assert_eq!(last(&agent, &["read output:1"]), "a name like any other");
    assert_eq!(last(&agent, &["read big"]), "end");
    assert_eq!(last(&agent, &["list src/"]), "deep lib.rs up");
    assert_eq!(agent.ok(RUN, steps(&["size a.txt", "readlink src/up", "real whole/up"])), "5\n../a.txt\n/a.txt\n");
    for (step, words) in
        [("read none", "No such file"), ("read src", "Is a directory"), ("read a.txt/b", "Not a directory")]
    {
        agent.fails(RUN, steps(&[step]), ErrorKind::Failed, words);
    }
    assert_eq!(agent.refusals(), []);
}

#[test]
fn each_closed_file_is_a_commit_that_can_be_undone() {
    let project = project();
    let agent = command(&project, Tier::Sensitive, &EVERYTHING);
    assert_eq!(last(&agent, &["write a.txt one", "append a.txt two", "patch a.txt 2 X"]), "onXtwo");
    agent.ok(RUN, steps(&["resize a.txt 4", "copy a.txt src/c", "remove src/lib.rs"]));
    assert_eq!((project.text("a.txt"), project.text("src/c")), ("onXt".into(), "onXt".into()));
    assert_eq!(agent.session.history(10).unwrap().len(), 6);
    (0..6).for_each(|_| drop(agent.ok("fs.undo", json!({}))));
    assert_eq!((project.text("a.txt"), project.text("src/lib.rs")), ("alpha".into(), "library".into()));
    assert!(!project.exists("src/c"));
}

#[test]
fn posix_errors_are_the_usual_ones() {
    let project = project();
    let agent = command(&project, Tier::Sensitive, &EVERYTHING);
    for (step, words) in [
        ("create a.txt", "exists"),
        ("write none/a x", "No such file"),
        ("write src x", "Is a directory"),
        ("remove src", "Is a directory"),
        ("remove none", "No such file"),
        ("rmdir src", "not empty"),
        ("rename src src/deep/in", "Invalid"),
        ("rename a.txt src", "Is a directory"),
        ("rename src/deep src", "not empty"),
    ] {
        agent.fails(RUN, steps(&[step]), ErrorKind::Failed, words);
    }
    assert_eq!(agent.session.history(10).unwrap().len(), 0);
}

#[test]
fn folders_are_made_moved_and_removed() {
    let project = project();
    let agent = command(&project, Tier::Sensitive, &EVERYTHING);
    std::fs::set_permissions(project.path("src/deep"), PermissionsExt::from_mode(0o700)).unwrap();
    agent.ok(RUN, steps(&["mkdir src/new/empty", "rename src lib"]));
    assert_eq!(project.path("lib/deep").metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert!(project.path("lib/new/empty").is_dir() && project.text("lib/deep/b") == "beta" && !project.exists("src"));
    agent.ok("fs.undo", json!({}));
    assert_eq!(project.text("src/deep/b"), "beta");
    assert_eq!(last(&agent, &["rmtree src", "rmtree lib", "list ."]), "a.txt");
}

#[test]
fn an_open_file_is_seen_moved_and_removed_as_on_a_disk() {
    let project = project();
    let agent = command(&project, Tier::Sensitive, &EVERYTHING);
    let seen = agent.ok(RUN, steps(&["hold t one", "read t", "list .", "rename t a.txt", "more two", "close"]));
    assert_eq!((seen.as_str(), project.text("a.txt")), ("ok\none\na.txt src t\nok\nok\nok\n", "onetwo".into()));
    agent.ok(RUN, steps(&["hold gone x", "remove gone", "more y", "sync", "hold left-open z"]));
    assert!(!project.exists("gone") && !project.exists("t") && project.text("left-open") == "z");
}

#[test]
fn a_crash_leaves_an_open_file_as_it_was() {
    let project = project();
    let agent = command(&project, Tier::Sensitive, &EVERYTHING);
    agent.fails(RUN, steps(&["hold a.txt half", "panic"]), ErrorKind::Failed, "on purpose");
    assert_eq!(project.text("a.txt"), "alpha");
}

#[test]
fn a_file_that_outgrows_the_limit_is_left_as_it_was() {
    let project = project();
    project.config("[limits]\nfile_size = '1MiB'").write("big", "x".repeat(3 << 20));
    let agent = command(&project, Tier::Sensitive, &EVERYTHING);
    agent.fails(RUN, steps(&["copy big a.txt"]), ErrorKind::Limit, "`a.txt` was not saved");
    assert_eq!(project.text("a.txt"), "alpha");
}

#[test]
fn a_call_that_writes_very_many_files_costs_the_history_one_call() {
    let project = project();
    let agent = command(&project, Tier::Sensitive, &EVERYTHING);
    agent.ok(RUN, steps(&["write a.txt new"]));
    agent.ok(RUN, steps(&["repeat 1060 append log x"]));
    agent.ok("fs.undo", json!({ "id": "1" }));
    assert_eq!((project.text("a.txt"), project.text("log").len()), ("alpha".into(), 1060));
}

#[test]
fn a_write_that_cannot_be_saved_fails_the_call() {
    let project = project();
    let agent = command(&project, Tier::Sensitive, &EVERYTHING);
    let call = agent.start(Call::new(RUN, steps(&["hold a.txt more", "write opened x", "await go", "close"])));
    wait_until("the file is open", || project.exists("opened"));
    project.write("a.txt", "the user's edit");
    project.write("go", "");
    assert_fails(call.wait(), ErrorKind::Conflict, "What std.run wrote to `a.txt` was not saved");
    assert_eq!(project.text("a.txt"), "the user's edit");
}

#[test]
fn a_folder_to_write_in_needs_no_right_to_read() {
    let project = project();
    let agent = command(&project, Tier::Sensitive, &["write=src/out"]);
    assert_eq!(
        last(&agent, &["mkdir src/out/a", "write src/out/a/b long", "write src/out/a/b new", "size src/out/a/b"]),
        "0"
    );
    assert_eq!((project.text("src/out/a/b"), agent.refusals()), ("new".into(), vec![]));
}
