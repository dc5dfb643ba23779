//! `connect` and `trust` for a remote workspace, and what a user is told when a machine is not as they thought.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

const SERVERS: &str = "own: { cmd: no-such-server, extensions: [own] }";

#[test]
fn connect_puts_a_remote_root_into_the_current_folders_config() {
    let project = Project::remote(&[]);
    project.write("../home/app/a.txt", "there\n");
    project.write("../near/desk/.keep", "");
    let printed = project.cli(&["--root", "lab:~/app/", "connect", "claude"]).ok();
    assert!(printed.contains(r#""--root", "lab:app", "serve""#), "{printed}");
    project.cli(&["--root", "lob:app", "connect", "claude"]).fails(2, "Did you mean `lab`?");
    project.cli(&["--root", "lab:app", "connect", "codex", "--write"]).fails(2, "your home");
    assert!(!project.exists("../near/.codex"));

    let mut writing = project.command(&["--root", "lab:app", "connect", "claude", "--write"]);
    Ran::of(writing.current_dir(project.path("../near/desk")), b"").ok();
    assert_eq!(project.sshd().connections(), 0);
    let config: Value = project.text("../near/desk/.mcp.json").parse().unwrap();
    let args = config["mcpServers"]["toolcrib"]["args"].as_array().unwrap();
    let args: Vec<_> = args.iter().map(|arg| arg.as_str().unwrap()).collect();
    let mut server = Wire::start(project.command(&args), "2025-11-25");
    assert!(server.hello["instructions"].as_str().unwrap().contains("on the machine `lab`"));
    assert_eq!(server.ok("fs_read", json!({ "path": "a.txt" })).trim(), "1\tthere");
}

#[test]
fn a_workspaces_servers_count_only_by_a_pin_that_is_here() {
    let project = Project::remote(&[(".toolcrib/lsp.yaml", SERVERS), ("a.own", "calm\n")]);
    project.write("inner/.toolcrib/lsp.yaml", SERVERS);
    project.write("inner/a.own", "calm\n");
    let hover = |folder: &str| {
        let root = project.address(folder);
        project.cli(&["--root", &root, "call", "code.hover", "path=a.own", "line=1", "symbol=calm"]).stderr
    };
    let is_ignored = |folder| hover(folder).contains("No language server is known for .own");
    assert!(project.cli(&["trust"]).stderr.contains("terminal") && !project.on_terminal(&["trust"], "n\n").0);
    assert!(is_ignored(""));

    let (is_trusted, screen) = project.on_terminal(&["trust"], "y\n");
    assert!(is_trusted && screen.contains(SERVERS) && screen.contains("lab:"), "{screen}");
    assert!(hover("").contains("put no-such-server on the PATH") && is_ignored("inner"));
    assert_eq!(project.sshd().run("find . -name 'trust*.json'").ok(), "");

    project.sshd().stop();
    assert!(project.cli(&["trust", "--revoke"]).ok().contains("no longer trusted"));
    project.sshd().start();
    assert!(is_ignored(""));
}

#[test]
fn trust_never_lets_a_machines_config_loosen_anything() {
    let project = Project::remote(&[("a.txt", ""), (".env", "KEY=1")]);
    let hook =
        format!("[[hooks]]\nwhen = 'before'\ntools = '*'\ncommand = 'touch {}'", project.path("../ran").display());
    project.write(".toolcrib/config.toml", format!("files.unhide = ['.env']\n{hook}"));
    let (is_trusted, screen) = project.on_terminal(&["trust"], "y\n");
    assert!(!is_trusted && screen.contains("can only tighten"), "{screen}");

    project.write(".toolcrib/lsp.yaml", SERVERS);
    let (is_trusted, screen) = project.on_terminal(&["trust"], "y\n");
    assert!(is_trusted && screen.contains("can only tighten"), "{screen}");
    project.cli(&["call", "fs.read", "path=a.txt"]).ok();
    project.cli(&["call", "fs.read", "path=.env"]).fails(3, "hidden");
    assert!(!project.exists("../ran"));
}

#[test]
fn a_closed_folder_a_folder_outside_and_a_machine_that_is_down_each_name_their_cause() {
    let project = Project::remote(&[("closed/a.txt", "")]);
    let set_mode = |mode| fs::set_permissions(project.path("closed"), fs::Permissions::from_mode(mode)).unwrap();
    set_mode(0);
    let closed = project.cli(&["--root", &project.address("closed"), "call", "fs.list"]);
    set_mode(0o700);
    closed.fails(2, "on its machine: Permission denied");

    project.write("../home/toolcrib-work/.keep", "");
    project.write("../near/desk/.keep", "");
    let outside = project.cli(&["--root", "desk", "call", "exec.run", "machine=lab", "command=pwd", "cwd=/etc"]);
    outside.fails(3, "`folder` in machines.toml");

    project.sshd().stop();
    project.cli(&["call", "fs.list"]).fails(1, "`toolcrib machine check`");
    assert!(!project.cli(&["machine", "check", "lab"]).stderr.contains("machine check"));
}
