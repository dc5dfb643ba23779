//! Hidden files, which git's objects hold whatever the sandbox masks.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::{approved, assert_has, assert_lacks, call, commit, repository};
use crate::support::json;

#[test]
fn hidden_files_stay_out_of_diffs_and_history() {
    let files = [(".env", "A=SECRET1\n"), ("deep/.ssh/config", "SECRET2\n"), ("own/key", "SECRET3\n"), ("a", "one\n")];
    let project = repository(&files);
    project.config("[files]\nhidden = [\"/own/key\"]");
    let odd = project.root.join(OsStr::from_bytes(b"caf\xe9"));
    std::fs::create_dir(&odd).unwrap();
    std::fs::write(odd.join(".env"), "SECRET4\n").unwrap();
    project.write(".env", "A=SECRET5\n");
    commit(&project, "Only secrets");
    project.write(".env", "A=SECRET6\n");
    project.git(&["add", ".env"]);
    project.write(".env", "A=SECRET7\n");
    project.write("a", "two\n");
    for (tool, arguments, expected) in [
        ("diff", json!({}), "+two"),
        ("diff", json!({ "staged": true }), "Left out as hidden: .env"),
        ("diff", json!({ "revision": "HEAD~" }), "+two"),
        ("diff", json!({ "revision": "HEAD~...HEAD" }), "Left out as hidden"),
        ("log", json!({ "patch": true }), "+one"),
        ("log", json!({ "patch": true, "repo": "own" }), "Left out as hidden: key"),
        ("show", json!({}), "Only secrets"),
        ("show", json!({ "revision": "HEAD~", "paths": ["deep"] }), "First"),
        ("status", json!({}), "M .env (hidden)"),
    ] {
        let text = call(&project, tool, arguments).ok();
        assert_has(&text, &[expected]);
        assert_lacks(&text, &["SECRET"]);
    }
    assert_lacks(&call(&project, "show", json!({ "revision": "HEAD:" })).ok(), &[".env"]);
}

#[test]
fn a_hidden_file_cannot_be_named_by_path_or_by_id() {
    let project = repository(&[(".env", "A=SECRET\n"), (".ssh/config", "SECRET\n"), ("a", "one\n")]);
    for revision in ["HEAD:.env", "HEAD:./.env", ":.env", ":0:.env", "HEAD:.ssh", "main@{0}:.ssh/config"] {
        call(&project, "show", json!({ "revision": revision })).fails(3, "hidden");
    }
    call(&project, "blame", json!({ "path": ".env" })).fails(3, "hidden");
    call(&project, "diff", json!({ "paths": [".env"] })).fails(3, "hidden");
    call(&project, "show", json!({ "revision": "HEAD:a/../.env" })).fails(1, "without `..`");

    let id = |name| project.git(&["rev-parse", name]).trim().to_owned();
    let (blob, tree) = (id("HEAD:.env"), id("HEAD:.ssh"));
    project.git(&["tag", "label", &blob]);
    for revision in [&blob, "label", &tree, &format!("{tree}:config")] {
        call(&project, "show", json!({ "revision": revision })).fails(1, "not a commit");
    }
    for revision in [format!("{blob}..{}", id("HEAD:a")), "HEAD:.env..HEAD:a".to_owned(), tree.clone()] {
        call(&project, "diff", json!({ "revision": revision })).fails(1, "not a commit");
    }
    approved(&project, "restore", json!({ "paths": ["."], "source": tree })).fails(1, "not a commit");
}

#[test]
fn a_rename_does_not_show_a_hidden_file() {
    let lines = "A=SECRET1\nB=SECRET2\nC=SECRET3\nD=SECRET4\n";
    let project = repository(&[(".env", lines)]);
    project.git(&["mv", ".env", "notes"]);
    project.write("notes", format!("{lines}plain\n"));
    commit(&project, "Move");
    project.git(&["config", "log.follow", "true"]);
    project.git(&["config", "diff.renames", "false"]);
    for (tool, arguments, expected) in [
        ("show", json!({}), "Left out as hidden: .env, notes"),
        ("show", json!({ "paths": ["notes"] }), "Move"),
        ("log", json!({ "paths": ["notes"], "patch": true }), "Move"),
        ("diff", json!({ "revision": "HEAD~", "paths": ["notes"] }), "hidden"),
        ("blame", json!({ "path": "notes" }), "4\t[from a hidden file]"),
    ] {
        let text = call(&project, tool, arguments).ok();
        assert_has(&text, &[expected]);
        assert_lacks(&text, &["SECRET"]);
    }
}

#[test]
fn changing_tools_work_around_hidden_files() {
    let project = repository(&[(".env.local", "old\n"), (".aws/config", "old\n"), ("a", "one\n")]);
    project.write(".gitignore", ".aws/\n");
    [".env", ".env.local", ".aws/config"].iter().for_each(|path| project.write(path, "SECRET\n"));
    project.write("a", "two\n");
    assert_lacks(&call(&project, "status", json!({})).ok(), &[".env\n", ".env "]);
    call(&project, "add", json!({ "paths": [".env"] })).fails(3, "hidden");
    call(&project, "add", json!({ "paths": ["."] })).ok();
    assert_eq!(project.git(&["diff", "--cached", "--name-only"]), ".gitignore\na\n");
    call(&project, "commit", json!({ "message": "Second", "all": true })).ok();

    project.write("a", "three\n");
    project.write("new", "");
    call(&project, "stash", json!({ "untracked": true })).ok();
    assert!(project.text("a") == "two\n" && !project.exists("new"));
    call(&project, "stash", json!({ "action": "pop" })).ok();
    approved(&project, "restore", json!({ "paths": ["."] })).ok();
    assert_eq!(project.text("a"), "two\n");
    [".env", ".env.local", ".aws/config"].iter().for_each(|path| assert_eq!(project.text(path), "SECRET\n"));
    assert_lacks(&project.git(&["log", "--all", "--patch"]), &["SECRET"]);
}
