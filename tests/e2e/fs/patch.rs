use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{holding, replacing, utf16};
use crate::support::{ErrorKind, Project, json};

#[test]
fn what_git_diff_prints_is_applied_and_undone_whole() {
    let long = |name: &str| (0..30).map(|n| format!("{name} line {n}\n")).collect::<String>();
    let project = Project::new(&[
        ("edited.txt", "a\nb\nc"),
        ("dos.txt", "a\r\nb\r\n"),
        ("to unix.txt", "a\r\nb\r\n"),
        ("caf\u{e9} \"menu\".txt", "tea\n"),
        ("gone.txt", "bye\n"),
        ("empty gone", ""),
        ("blob", "\0\x01\x02"),
        ("old name.txt", &long("moved")),
        ("src/before.rs", &long("moved and edited")),
        ("source.txt", &long("copied")),
        ("run me.sh", "true\n"),
        ("query.sql", "-- a\nselect 1;\n"),
    ]);
    let tree = || {
        project.git(&["add", "-A"]);
        project.git(&["write-tree"])
    };
    project.git(&["init", "-q"]);
    let before = tree();
    project.git(&["commit", "-qm", "before"]);

    project.git(&["rm", "-q", "gone.txt", "empty gone", "blob"]);
    project.git(&["mv", "old name.txt", "new name.txt"]);
    project.git(&["mv", "src/before.rs", "after.rs"]);
    for (path, text) in [
        ("edited.txt", "a\nB\nc\n"),
        ("dos.txt", "a\r\nx\r\nb\r\n"),
        ("to unix.txt", "a\nb\n"),
        ("caf\u{e9} \"menu\".txt", "coffee\n"),
        ("after.rs", &(long("moved and edited") + "more\n")),
        ("source.txt", &(long("copied") + "first\n")),
        ("twin.txt", &(long("copied") + "second\n")),
        ("deep/er/new.sh", "no final newline"),
        ("query.sql", "++ b\nselect 1;\n"),
    ] {
        project.write(path, text);
    }
    for path in ["run me.sh", "deep/er/new.sh"] {
        fs::set_permissions(project.path(path), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let after = tree();
    project.git(&["commit", "-qm", "after\n\n- with a list"]);
    project.git(&["tag", "after"]);
    project.git(&["checkout", "-q", "HEAD~"]);

    let agent = project.one_shot();
    for command in [
        &["diff", "-C", "HEAD", "after"][..],
        &["diff", "--no-renames", "-U0", "HEAD", "after"],
        &["diff", "--no-prefix", "HEAD", "after"],
        &["format-patch", "--stdout", "-1", "after"],
    ] {
        agent.ok("fs.patch", json!({ "patch": project.git(command) }));
        assert_eq!(tree(), after, "{command:?}");
        agent.ok("fs.undo", json!({}));
        assert_eq!(tree(), before, "{command:?}");
    }
}

#[test]
fn a_binary_diff_is_refused() {
    let project = holding("\0a");
    project.git(&["init", "-q"]);
    project.git(&["add", "f"]);
    project.write("f", "\0b");
    for command in [&["diff"][..], &["diff", "--binary"]] {
        let patch = json!({ "patch": project.git(command) });
        project.one_shot().fails("fs.patch", patch, ErrorKind::InvalidArguments, "f is a binary patch");
    }
}

#[test]
fn sloppy_hunks_are_placed_by_context_unless_it_is_ambiguous() {
    let project = Project::new(&[]);
    let agent = project.one_shot();
    for marker in ["@@ ... @@", "@@ -70,9 +70,2 @@", "@@"] {
        project.write("f", utf16("a\r\nx\r\nb\r\nx\r\n"));
        let patch = |body| json!({ "patch": format!("```diff\n--- a/f\n+++ b/f\n{marker}\n{body}```\n") });
        agent.fails("fs.patch", patch("-x\n+y\n"), ErrorKind::InvalidArguments, "ambiguous: it matches at lines 2, 4");
        agent.ok("fs.patch", patch(" b\n-x\n+y\n"));
        assert_eq!(project.bytes("f"), utf16("a\r\nx\r\nb\r\ny\r\n"));
    }
}

#[test]
fn the_begin_patch_form_adds_moves_and_deletes() {
    let project = Project::new(&[("a.py", "def f():\n    pass\ndef g():\n    pass\n"), ("old", "x")]);
    let patch = "*** Begin Patch\n*** Add File: new/b.txt\n+one\n+\n+two\n*** Update File: a.py\n*** Move to: lib/a.py\n\
                 @@ def g():\n-    pass\n+    return 1\n*** Delete File: old\n*** Add File: empty\n*** End Patch";
    let text = project.one_shot().ok("fs.patch", json!({ "patch": patch }));
    assert!(text.ends_with("\ncreated new/b.txt\nrenamed a.py to lib/a.py\ndeleted old\ncreated empty"), "{text}");
    assert_eq!(project.text("lib/a.py"), "def f():\n    pass\ndef g():\n    return 1\n");
    assert_eq!([project.text("new/b.txt"), project.text("empty")], ["one\n\ntwo\n", ""]);
    assert!(!project.exists("a.py") && !project.exists("old"));
}

#[test]
fn blocks_take_their_file_from_the_line_before_or_from_path() {
    let project = Project::new(&[("a.txt", "1\n2\n"), ("f", "1\n")]);
    let agent = project.one_shot();
    let block = |old, new| format!("```\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```\n");
    let patch =
        format!("a.txt\n{}And then:\n{}\nnew.txt\n{}", block("1\n", "one\n"), block("2\n", ""), block("", "hi\n"));
    agent.ok("fs.patch", json!({ "patch": patch }));
    agent.fails("fs.patch", json!({ "patch": block("1\n", "2\n") }), ErrorKind::InvalidArguments, "Pass `path`");
    agent.ok("fs.patch", json!({ "patch": block("1\n", "2\n"), "path": "f" }));
    assert_eq!([project.text("a.txt"), project.text("new.txt"), project.text("f")], ["one\n", "hi\n", "2\n"]);
}

#[test]
fn malformed_blocks_are_refused() {
    let project = holding("a\n");
    let agent = project.one_shot();
    for patch in [
        "<<<<<<< SEARCH\na\n>>>>>>> REPLACE\n",
        "<<<<<<< SEARCH\na\n=======\n",
        "<<<<<<< SEARCH\na\n=======\nb\n=======\n>>>>>>> REPLACE\n",
        "<<<<<<< SEARCH\na\n=======\nb>>>>>>> REPLACE\n",
        "<<<<<<< SEARCH\n=======\n>>>>>>> REPLACE\n",
        "a\n=======\nb\n>>>>>>> REPLACE\n",
    ] {
        agent.fails("fs.patch", json!({ "path": "f", "patch": patch }), ErrorKind::InvalidArguments, "SEARCH");
        assert_eq!(project.text("f"), "a\n");
    }
}

#[test]
fn edits_apply_in_order_under_any_name_of_a_file() {
    let project = Project::new(&[("f", "a a b\n"), ("g.json", "[1]")]);
    project.link("link", "f");
    let edits = json!([
        { "old_string": "a", "new_string": "x", "replace_all": true },
        { "path": "./link", "old_string": "x b", "new_string": "y" },
        { "path": "g.json", "old_string": "]", "new_string": "" },
        { "path": "h", "old_string": "", "new_string": "new" },
        { "path": "h", "old_string": "new", "new_string": "newer" },
    ]);
    let text = project.one_shot().ok("fs.patch", json!({ "path": "f", "edits": edits }));
    assert!(text.starts_with("Patched 3 files") && text.contains("g.json no longer parses"), "{text}");
    assert_eq!([project.text("f"), project.text("h")], ["x y\n", "newer"]);
}

#[test]
fn one_failure_changes_nothing() {
    let project = Project::new(&[("f", "a\nb\n"), ("g", "keep\n")]);
    let agent = project.one_shot();
    let delete = "--- a/g\n+++ /dev/null\n@@ -1 +0,0 @@\n-keep\n";
    for (rest, kind, words) in [
        (
            "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-stale\n+x\n",
            ErrorKind::NotFound,
            "Nothing was changed. f: The hunk does not match",
        ),
        ("--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", ErrorKind::Conflict, "does not remove"),
        ("--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+x\n", ErrorKind::Conflict, "already exists"),
        ("--- a/g\n+++ b/g\n@@\n-keep\n+x\n", ErrorKind::NotFound, "earlier in the patch"),
        ("--- /dev/null\n+++ b/../x\n@@ -0,0 +1 @@\n+x\n", ErrorKind::Denied, "outside"),
        ("--- a/f\n+++ b/f\n", ErrorKind::InvalidArguments, "no hunks"),
    ] {
        agent.fails("fs.patch", json!({ "patch": format!("{delete}{rest}") }), kind, words);
    }
    agent.fails(
        "fs.patch",
        json!({ "edits": [replacing("a", "x"), replacing("z", "x")] }),
        ErrorKind::NotFound,
        "Edit 2: f:",
    );
    agent.fails("fs.patch", json!({ "edits": [] }), ErrorKind::InvalidArguments, "no hunks or edits");
    assert_eq!([project.text("f"), project.text("g")], ["a\nb\n", "keep\n"]);
}
