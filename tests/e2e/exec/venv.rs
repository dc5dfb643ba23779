//! Following a Python environment.

use std::os::unix::fs::PermissionsExt;

use super::run;
use crate::support::{Project, json};

/// An environment with one program, `whose`, that prints where it lives.
fn plant(project: &Project, folder: &str, marker: &str) {
    project.write(&format!("{folder}/{marker}"), "x");
    let program = format!("{folder}/bin/whose");
    project.write(&program, format!("#!/bin/sh\necho {folder}\n"));
    std::fs::set_permissions(project.path(&program), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn python_is_the_one_in_a_real_environment() {
    let project = Project::new(&[]);
    let agent = project.agent();
    run(&agent, "python3 -m venv --without-pip .venv");
    let printed = run(&agent, "python -c 'import sys; print(sys.prefix)'; echo $VIRTUAL_ENV");
    assert_eq!(printed, format!("{0}\n{0}", project.path(".venv").display()));
}

#[test]
fn the_nearest_environment_wins() {
    let project = Project::new(&[("api/src/a.py", ""), ("docs/venv/notes.md", "")]);
    plant(&project, ".venv", "pyvenv.cfg");
    plant(&project, "api/venv", "pyvenv.cfg");
    plant(&project, "lab/.conda", "conda-meta/history");
    let agent = project.agent();
    let from = |cwd: &str, command: &str| agent.ok("exec.run", json!({ "command": command, "cwd": cwd }));
    assert_eq!(from("api/src", "whose"), "api/venv");
    assert_eq!(from(project.path("api").to_str().unwrap(), "whose"), "api/venv");
    assert_eq!(from("docs", "whose"), ".venv");
    assert_eq!(from(".", "cd api && whose"), "api/venv");
    assert_eq!(
        from("lab", "whose; echo $CONDA_PREFIX"),
        format!("lab/.conda\n{}", project.path("lab/.conda").display())
    );
}

#[test]
fn a_parameter_or_a_setting_stops_it() {
    let project = Project::new(&[]);
    plant(&project, ".venv", "pyvenv.cfg");
    let command = "command -v whose || echo none$VIRTUAL_ENV";
    assert_eq!(project.agent().ok("exec.run", json!({ "command": command, "venv": false })), "none");
    assert_eq!(run(&project.config("[exec]\nfollow_venv = false").agent(), command), "none");
}
