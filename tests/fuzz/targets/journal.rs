//! A journal entry, read as `trace` and the console do. Nothing is undone or recovered from it.
//!
//! Parts: the entry's line of JSON, and a file before and after, whose size and version stand for `@1` and `@2`.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use toolcrib_workspace::{Version, Workspace, WorkspaceOptions};

static WORKSPACE: LazyLock<Workspace> = LazyLock::new(|| {
    let top = toolcrib_fuzz::scratch();
    fs::create_dir(top.join("root")).unwrap();
    let workspace = Workspace::open_ambient(&top.join("root"), &WorkspaceOptions::new(top.join("data"))).unwrap();
    fs::create_dir_all(workspace.state_folder().join("journal")).unwrap();
    workspace
});

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    let [header, before, after] = toolcrib_fuzz::parts(input);
    let of = |file: &[u8]| format!("\"size\":{},\"version\":\"{}\"", file.len(), Version::of(file));
    let header = String::from_utf8_lossy(header).replace("@1", &of(before)).replace("@2", &of(after));
    let file = WORKSPACE.state_folder().join("journal/1");
    // Writing over a file makes some file systems flush it.
    drop(fs::remove_file(&file));
    fs::write(file, [header.as_bytes(), b"\n", before, after].concat()).unwrap();

    let listed = WORKSPACE.history(1).unwrap();
    if let Ok(recorded) = WORKSPACE.recorded("1".parse().unwrap()) {
        assert_eq!(listed.len(), 1, "an entry that can be read is not listed");
        assert!(recorded.diff.matches("\n+++ ").count() >= listed[0].changes.len(), "a change is not shown");
    }
}
