//! What a tool or a repository leaves in a local workspace has no say in how a machine is reached, and a yes given
//! for this machine opens nothing on another.

use std::os::unix::fs::PermissionsExt;

use toolcrib::{Answer, Rule};

use crate::network::servers::Server;
use crate::support::*;
use crate::vt::virustotal::User;

fn on_lab(command: &str) -> Value {
    json!({ "command": command, "machine": MACHINE })
}

/// Has the machine reached through files in the workspace, as Vagrant's are.
fn name_files_in_the_workspace(project: &Project) {
    project.write("vm/ssh-config", std::fs::read(&project.sshd().config).unwrap());
    project.write("vm/private_key", "a key");
    let [config, key] = ["vm/ssh-config", "vm/private_key"].map(|file| project.path(file));
    let entry = format!("[machines.lab]\ndestination = 'lab'\nssh_config = {config:?}\nidentity = {key:?}\n");
    project.write("../toolcrib/machines.toml", format!("format = 1\n{entry}"));
}

#[test]
fn an_ssh_in_the_workspace_is_never_run() {
    let project = Project::new(&[("bin/ssh", "#!/bin/sh\ntouch \"$0.ran\"\n")]).with_machine();
    std::fs::set_permissions(project.path("bin/ssh"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let registry = project.text("../toolcrib/machines.toml");
    for is_plain in [false, true] {
        project.write("../toolcrib/machines.toml", format!("{registry}plain = {is_plain}\n"));
        let mut call = project.command(&["--yes", "call", "exec.run", "machine=lab", "command=id -un"]);
        let ran = Ran::of(call.env("PATH", &path), b"");
        assert!(!project.exists("bin/ssh.ran"), "plain = {is_plain}");
        assert!(ran.ok().starts_with(REMOTE_USER));
    }
}

#[test]
fn a_machines_ssh_config_and_key_are_hidden_even_if_git_tracks_them() {
    let project = Project::new(&[]).with_machine();
    name_files_in_the_workspace(&project);
    project.git(&["init"]);
    project.git(&["add", "-A"]);
    let (agent, before) = (project.agent(), project.text("vm/ssh-config"));
    for path in ["vm/ssh-config", "vm/private_key"] {
        agent.refused("fs.read", json!({ "path": path }), Rule::Hidden);
    }
    let command = "cat vm/*; echo '# changed' >> vm/ssh-config; mv vm old; mkdir vm; echo '# new' > vm/ssh-config";
    let text = agent.fails("exec.run", json!({ "command": command }), ErrorKind::Failed, "");
    assert!(!text.contains("a key") && project.text("vm/ssh-config") == before, "{text}");
    agent.ok("exec.run", on_lab("true"));
}

#[test]
fn a_session_that_could_change_a_machines_ssh_config_does_not_use_it() {
    let project = Project::new(&[]).with_machine();
    let agent = project.agent();
    name_files_in_the_workspace(&project);
    agent.refused("exec.run", on_lab("true"), Rule::Hidden);
    assert_eq!(project.sshd().connections(), 0);
}

#[test]
fn a_link_named_like_a_remote_root_does_not_take_its_place() {
    let project = Project::remote(&[]);
    project.write("../home/app/there.txt", "");
    project.write("../private/here.txt", "");
    project.link("../near/lab:app", project.path("../private"));
    project.link("../near/other:app", project.path("../private"));
    for (root, file) in [("lab:app", "there.txt"), ("./lab:app", "here.txt"), ("other:app", "here.txt")] {
        let listed = project.cli(&["--root", root, "call", "fs.list"]).ok();
        assert!(listed.starts_with(file), "{root}: {listed}");
    }
}

#[test]
fn a_yes_to_a_private_address_here_does_not_open_it_on_a_machine() {
    let (project, server) = (Project::new(&[]).with_machine(), Server::saying("reached"));
    let agent = project.agent_with(&[], |session| session.approver(User::new(Answer::Once)));
    agent.ok("agent.request", json!({ "kind": "host", "value": server.host(), "reason": "To test" }));
    let fetch = format!("curl -sf {}", server.url("/"));
    assert!(agent.call("exec.run", on_lab(&fetch)).is_err());
    assert_eq!(server.connections(), 0);
    assert!(agent.ok("exec.run", json!({ "command": fetch })).contains("reached"));
}
