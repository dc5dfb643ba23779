//! The `git` pack, with the real git. Calls go through the binary, which has a scratch home.

mod changing;
mod hidden;
mod reading;
mod remotes;
mod servers;

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::{Project, Ran, Value, assert_has, assert_lacks};

const IDENTITY: &str = "[user]\nname = Ada Lovelace\nemail = ada@example.com\n";

/// A repository on `main`, with these files in its first commit.
fn repository(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.write("../home/.gitconfig", IDENTITY);
    project.git(&["init", "--quiet", "--initial-branch=main"]);
    commit(&project, "First");
    project
}

/// Commits everything, outside the sandbox.
fn commit(project: &Project, message: &str) {
    project.git(&["add", "--all"]);
    project.git(&["commit", "--quiet", "--allow-empty", "-m", message]);
}

fn script(project: &Project, path: &str, text: &str) {
    project.write(path, format!("#!/bin/sh\n{text}\n"));
    std::fs::set_permissions(project.path(path), std::fs::Permissions::from_mode(0o755)).unwrap();
}

fn command(project: &Project, flags: &[&str], tool: &str, arguments: Value) -> Command {
    project.command(&[flags, &["call", &format!("git.{tool}"), "--args", &arguments.to_string()]].concat())
}

/// A call with nobody to answer a question.
fn call(project: &Project, tool: &str, arguments: Value) -> Ran {
    Ran::of(&mut command(project, &[], tool, arguments), b"")
}

/// A call whose questions are answered yes.
fn approved(project: &Project, tool: &str, arguments: Value) -> Ran {
    Ran::of(&mut command(project, &["--yes"], tool, arguments), b"")
}
