//! The packs, tested again with each project on a machine. `support/rerun.rs` has the exceptions.

#![allow(clippy::duplicate_mod, reason = "the same source is the point")]

#[path = "../code/mod.rs"]
mod code;
#[path = "../exec/mod.rs"]
mod exec;
#[path = "../fs/mod.rs"]
mod fs;
#[path = "../git/mod.rs"]
mod git;
mod packs;

use crate::clients::{edits_a_crate, python};
use crate::support::{AWKWARD_ROOT, MACHINE, Project, REMOTE_USER, json};

#[test]
fn the_projects_here_are_on_the_machine() {
    let project = Project::new(&[]);
    let command = "id -un; basename \"$PWD\"";
    let expected = format!("{REMOTE_USER}\n{AWKWARD_ROOT}");
    assert_eq!(project.agent().ok("exec.run", json!({ "command": command })), expected);
    assert_eq!(project.cli(&["call", "exec.run", &format!("command={command}")]).ok().trim(), expected);
    assert_eq!(project.serve("2025-11-25", &[]).ok("exec_run", json!({ "command": command })), expected);
}

#[test]
fn a_root_need_not_exist_here() {
    let project = Project::new(&[]);
    // The machine has its own `/tmp`.
    let root = project.sshd().run("cd $(mktemp -d /tmp/XXXXXXXXXX) && echo there > a && pwd").ok();
    assert!(!std::path::Path::new(root.trim()).exists());
    let read = project.cli(&["--root", &format!("{MACHINE}:{}", root.trim()), "call", "fs.read", "path=a"]);
    assert_eq!(read.ok(), "1\tthere\n");
}

#[test]
fn the_official_client_edits_a_crate() {
    edits_a_crate(python, "2026-07-28");
}
