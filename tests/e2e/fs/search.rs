//! `fs.list`, `fs.glob` and `fs.grep`.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, SystemTime};

use super::{holding, utf16};
use crate::support::{ErrorKind, Project, json};

fn repository() -> Project {
    let project = Project::new(&[
        (".gitignore", "dist/\n*.log\n"),
        (".github/ci.yml", "run: tool --dry-run\n"),
        ("app/[id]/page.tsx", ""),
        ("debug.log", "needle\n"),
        ("dist/out.js", "needle\n"),
        ("src/a.rs", "one\nneedle(1)\nthree\nfour\nfive\nNeedle needle\n"),
        ("src/deep/b.rs", "needle\n"),
        ("src/c.ts", "needle\n"),
    ]);
    project.git(&["init", "-q"]);
    project.write(".git/notes.rs", "needle\n");
    project
}

#[test]
fn a_folder_is_listed_alone_or_with_its_tree() {
    let project = repository();
    project.link("src/link", "a.rs");
    let agent = project.agent();
    assert_eq!(agent.ok("fs.list", json!({ "path": "src" })), "src/a.rs\nsrc/c.ts\nsrc/deep/\nsrc/link@");
    assert_eq!(agent.ok("fs.list", json!({ "path": "src/a.rs" })), "src/a.rs");
    assert!(agent.ok("fs.list", json!({})).contains("dist/"));
    let tree = agent.ok("fs.list", json!({ "recursive": true }));
    assert!(tree.contains("src/deep/\nsrc/deep/b.rs") && !tree.contains("dist") && !tree.contains(".git/"), "{tree}");
    assert!(agent.ok("fs.list", json!({ "path": "src", "limit": 1 })).starts_with("src/a.rs\n[1 of 4 entries."));
    agent.fails("fs.list", json!({ "path": "scr" }), ErrorKind::NotFound, "Did you mean `src`?");
}

#[test]
fn globs_find_what_they_name() {
    let project = repository();
    let agent = project.agent();
    let absolute = project.path("src/*.rs");
    for (pattern, expected) in [
        ("*.rs", "src/a.rs\nsrc/deep/b.rs"),
        ("**/*.{rs,ts}", "src/a.rs\nsrc/c.ts\nsrc/deep/b.rs"),
        ("src/*.rs", "src/a.rs"),
        ("./*/*/*.rs", "src/deep/b.rs"),
        ("{src,app}/**/b.rs", "src/deep/b.rs"),
        (absolute.to_str().unwrap(), "src/a.rs"),
        ("b.rs", "src/deep/b.rs"),
        ("*.yml", ".github/ci.yml"),
        (".github/**", ".github/ci.yml"),
        (".github", ".github/ci.yml"),
        ("dist/*.js", "dist/out.js"),
        ("dist/out.js", "dist/out.js"),
        ("debug.log", "debug.log"),
        ("app/[id]/*.tsx", "app/[id]/page.tsx"),
        ("*.js", "No files match. Ignored files need ignored=true."),
        ("src/a.rs/*", "No files match. Ignored files need ignored=true."),
        ("scr/*.rs", "No files match. `scr` does not exist. Did you mean `src`?"),
    ] {
        assert_eq!(agent.ok("fs.glob", json!({ "pattern": pattern, "sort": "path" })), expected, "{pattern}");
    }
    assert_eq!(agent.ok("fs.glob", json!({ "pattern": "*.js", "ignored": true })), "dist/out.js");
    assert_eq!(agent.ok("fs.glob", json!({ "pattern": "deep/*", "path": "src" })), "src/deep/b.rs");
    agent.fails("fs.glob", json!({ "pattern": "*", "path": "scr" }), ErrorKind::NotFound, "Did you mean `src`?");
    agent.fails("fs.glob", json!({ "pattern": "*.{rs" }), ErrorKind::InvalidArguments, "glob");
    agent.fails("fs.glob", json!({ "pattern": "../*" }), ErrorKind::Denied, "outside");
}

#[test]
fn globs_give_the_newest_first_and_the_exact_total() {
    let project = Project::new(&[("a", ""), ("b", ""), ("c", "")]);
    for (path, seconds) in [("a", 2), ("b", 3), ("c", 1)] {
        File::open(project.path(path))
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
            .unwrap();
    }
    assert!(project.agent().ok("fs.glob", json!({ "pattern": "*", "limit": 2 })).starts_with("b\na\n[2 of 3 files."));
}

#[test]
fn grep_has_each_mode_and_option() {
    let project = repository();
    let agent = project.agent();
    for (mut arguments, expected) in [
        (json!({}), "src/a.rs:2:needle(1)\nsrc/a.rs:6:Needle needle\nsrc/c.ts:1:needle\nsrc/deep/b.rs:1:needle"),
        (json!({ "output_mode": "files_with_matches" }), "src/a.rs\nsrc/c.ts\nsrc/deep/b.rs"),
        (
            json!({ "output_mode": "count", "glob": "*.rs" }),
            "src/a.rs:2\nsrc/deep/b.rs:1\n[3 matching lines in 2 files.]",
        ),
        (
            json!({ "limit": 1 }),
            "src/a.rs:2:needle(1)\n[1 of 4 matching lines in 3 files. Narrow the search, or raise limit.]",
        ),
        (
            json!({ "output_mode": "count", "limit": 1 }),
            "src/a.rs:2\n[1 of 3 files, with 4 matching lines in all. Narrow the search, or raise limit.]",
        ),
        (json!({ "glob": "*.rs, !a.rs" }), "src/deep/b.rs:1:needle"),
        (json!({ "glob": "src/deep/*.rs", "path": "src" }), "src/deep/b.rs:1:needle"),
        (json!({ "path": "debug.log" }), "debug.log:1:needle"),
        (json!({ "path": "dist" }), "dist/out.js:1:needle"),
        (json!({ "glob": "*.js", "ignored": true }), "dist/out.js:1:needle"),
        (
            json!({ "path": "src/a.rs", "context": 1 }),
            "src/a.rs-1-one\nsrc/a.rs:2:needle(1)\nsrc/a.rs-3-three\n--\nsrc/a.rs-5-five\nsrc/a.rs:6:Needle needle",
        ),
        (json!({ "pattern": "--dry-run" }), ".github/ci.yml:1:run: tool --dry-run"),
        (json!({ "pattern": "^THREE", "case_insensitive": true }), "src/a.rs:3:three"),
        (json!({ "pattern": "e(1)", "literal": true }), "src/a.rs:2:needle(1)"),
        (json!({ "pattern": "three.*?four", "multiline": true }), "src/a.rs:3:three\nsrc/a.rs:4:four"),
        (
            json!({ "pattern": "needle(" }),
            "src/a.rs:2:needle(1)\n[Not a valid regex, so it was searched as literal text.]",
        ),
        (json!({ "pattern": "absent" }), "No matches."),
    ] {
        arguments.as_object_mut().unwrap().entry("pattern").or_insert("needle".into());
        assert_eq!(agent.ok("fs.grep", arguments.clone()), expected, "{arguments}");
    }
    assert!(agent.ok("fs.grep", json!({ "pattern": "a(?=b)" })).contains("look-around"));
    agent.fails("fs.grep", json!({ "pattern": "(", "glob": "*.{rs" }), ErrorKind::InvalidArguments, "not a valid glob");
    agent.fails("fs.grep", json!({ "pattern": "a", "path": "scr" }), ErrorKind::NotFound, "Did you mean `src`?");
}

#[test]
fn a_hit_deep_in_a_long_line_gets_a_window_that_read_can_follow() {
    let project = holding(format!("{0}needle{0}\n", "é".repeat(500_000)));
    let agent = project.agent();
    let text = agent.ok("fs.grep", json!({ "pattern": "needle" }));
    let (column, window) = text.strip_prefix("f:1:[column ").unwrap().split_once("] …").unwrap();
    assert!(text.len() < 600 && window.contains("éneedleé"), "{text}");
    let read = agent.ok("fs.read", json!({ "path": "f", "column": column }));
    assert!(read.starts_with(&format!("1\t{}", window.strip_suffix('…').unwrap())));
}

#[test]
fn grep_reads_other_encodings_and_says_what_it_left_out() {
    let project = Project::new(&[("blob", "needle\0\x01")]);
    project.write("wide", utf16("é needle\r\n"));
    project.write("latin", b"caf\xe9 needle\n");
    std::fs::write(project.root.join(OsStr::from_bytes(b"bad\xff")), "needle").unwrap();
    let agent = project.agent();
    let text = agent.ok("fs.grep", json!({ "pattern": "needle" }));
    assert_eq!(text, "latin:1:café needle\nwide:1:é needle\n[1 path could not be read.]");
    assert_eq!(agent.ok("fs.grep", json!({ "pattern": "needle", "path": "blob" })), "blob: binary file matches");
}

#[test]
fn a_search_that_timed_out_says_so() {
    let project = holding("needle\n");
    let agent = project.config("[limits]\nsearch_time = \"1ns\"\n").agent();
    for tool in ["fs.grep", "fs.glob"] {
        assert!(agent.ok(tool, json!({ "pattern": "f" })).contains("Timed out"));
    }
}
