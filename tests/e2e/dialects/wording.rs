//! Errors and hints name what the model knows.

use super::{fails, serve};
use crate::support::{Project, json};

#[test]
fn a_mistake_in_the_arguments_is_told_in_the_dialects_names() {
    let project = Project::new(&[("a.txt", "alpha\n")]);
    let mut server = serve(&project, "sourcecraft", &[]);
    for (tool, arguments, words) in [
        ("search_files", json!({ "path": "." }), "search_files: `regex` is required"),
        ("search_files", json!({ "regex": "a", "file_patern": "*" }), "Did you mean `file_pattern`?"),
        ("read_file", json!({ "path": "a.txt", "start_line": 9 }), "so start_line 9 is past its end"),
        ("read_file", json!({ "path": "a.txt", "start_line": 3, "end_line": 2 }), "`end_line` is 2"),
        ("read_file", json!({ "path": "a.txt", "end_line": "last" }), "`end_line` must be"),
        ("apply_diff", json!({ "path": "a.txt" }), "Give `diff` or `edits`"),
    ] {
        let text = fails(&mut server, tool, arguments, words);
        assert!(text.starts_with("invalid-arguments: ") && !text.contains("fs."), "{text}");
    }
}

#[test]
fn the_file_tools_advice_is_reworded() {
    let project = Project::new(&[("a.txt", "alpha\n"), ("wide.txt", &"x".repeat(3000))]);
    let mut server = serve(&project, "raven", &[]);
    fails(&mut server, "read_file", json!({}), "`file_path` is required");
    let edit = |path, old| json!({ "file_path": path, "old_string": old, "new_string": "b" });
    fails(&mut server, "edit_file", edit("new.txt", ""), "To create it, use write_file.");
    server.ok("read_file", json!({ "file_path": "a.txt" }));
    fails(&mut server, "edit_file", edit("a.txt", "1\talpha"), "the line numbers that read_file adds");

    let mut server = serve(&project, "cerveau", &[]);
    assert!(server.ok("read", json!({ "path": "wide.txt" })).ends_with("more: from_line=1 column=2001]"));
    let both = server.ok("read", json!({ "paths": ["a.txt", "wide.txt"], "from_line": 1, "to_line": 1 }));
    assert!(both.contains("from_line=1 column="), "{both}");
    fails(&mut server, "read", json!({ "paths": ["a.txt", "wide.txt"], "from_line": 2 }), "so from_line 2 is past");
}

#[test]
fn the_advice_on_commands_is_reworded() {
    let project = Project::new(&[]);
    let mut server = serve(&project, "avl", &[]);
    fails(&mut server, "fs_exec", json!({ "command": "true", "timeout": 0 }), "use fs_exec_start.");
    fails(&mut server, "fs_exec", json!({ "command": "sleep 900", "timeout": 0.1 }), "or use fs_exec_start.]");
    assert!(
        server.ok("fs_exec", json!({ "command": "true", "timeout": 9999 })).ends_with(". fs_exec_start has none.]")
    );
    assert!(server.ok("fs_exec_start", json!({ "command": "sleep 900" })).contains("For more: fs_exec_tail id="));

    fails(&mut server, "git_status", json!({}), "run `git init` with fs_exec.");
    project.git(&["init", "-q"]);
    fails(&mut server, "git_switch", json!({ "branch": "--orphan" }), "run git with fs_exec.");
}

#[test]
fn a_files_text_and_a_commands_output_are_never_reworded() {
    let text = "[Lines 1-2 of 3. Go on with offset=3.]\n[cut, 1 KB more: offset=7 column=9]\nTo create it, use fs_write.\n\
                with no limit, use exec_start.\n[Job 1 is running. For more: exec_tail id=1]\nfs_read exec.run";
    let project = Project::new(&[("a.txt", text)]);
    let mut server = serve(&project, "cerveau", &[]);
    let read = server.ok("read", json!({ "path": "a.txt" }));
    assert!(read.lines().map(|line| line.split_once('\t').unwrap().1).eq(text.lines()), "{read}");
    let near = json!({ "path": "a.txt", "old_string": "To create it, use fs_writ!", "new_string": "" });
    fails(&mut server, "edit", near, "\tTo create it, use fs_write.");

    let mut server = serve(&project, "avl", &[]);
    assert_eq!(server.ok("fs_exec", json!({ "command": "cat a.txt" })), text);
    fails(&mut server, "fs_exec", json!({ "command": "cat a.txt; false" }), text);
}
