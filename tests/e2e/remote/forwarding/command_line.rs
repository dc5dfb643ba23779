//! `--root ID:PATH`.

use crate::support::*;

#[test]
fn calls_undo_explain_and_trace_take_a_remote_root() {
    let project = Project::remote(&[("a.txt", "old\n"), (".env", "KEY=1")]);
    project.cli(&["call", "fs.write", "path=a.txt", "content=new"]).ok();
    assert!(project.cli(&["undo", "--list"]).ok().contains("fs.write  `a.txt`"));
    project.cli(&["undo"]).ok();
    assert_eq!(project.text("a.txt"), "old\n");
    // However the root is spelt.
    assert!(project.cli(&["--root", &(project.address("") + "/./"), "trace"]).ok().contains("fs.undo"));
    assert!(!project.data_folder().join("audit").exists());

    project.link("innocent", ".env");
    assert!(project.cli(&["explain", "fs.read", "path=innocent"]).ok().starts_with("fs.read: deny (rule: hidden)"));
    let explained = project.cli(&["explain", "exec.run", "command=git push --force"]).ok();
    assert!(explained.starts_with("exec.run: ask (rule: guard)"), "{explained}");
    project.cli(&["sync"]).fails(2, "is on another machine");
}

#[test]
fn a_root_that_is_wrong_says_how() {
    let project = Project::remote(&[("a.txt", "")]);
    let list = |root: &str| project.cli(&["--root", root, "call", "fs.list"]);
    list("lob:/srv").fails(2, "lab");
    list("lab:").fails(2, "names no folder");
    assert_eq!(project.sshd().connections(), 0);
    assert!(list("lab:missing").stderr.contains("Cannot open the workspace `missing` on its machine"));
    assert!(list(&project.address("a.txt")).stderr.contains("it is not a folder"));

    project.write("../home/app/there.txt", "");
    assert!(list("lab:app").ok().contains("there.txt") && list("lab:~/app").ok().contains("there.txt"));
}

#[test]
fn toolcrib_is_copied_only_after_approval() {
    let project = Project::remote(&[("a.txt", "")]);
    let copies = project.path("../home/.toolcrib-far");
    std::fs::remove_dir_all(&copies).unwrap();
    project.cli(&["call", "fs.list"]).fails(3, "copy Toolcrib to the machine `lab`");
    project.cli(&["undo", "--list"]).fails(3, "copy Toolcrib to the machine `lab`");
    assert!(!copies.exists());
    assert!(project.cli(&["--yes", "call", "fs.list"]).ok().contains("a.txt"));
}

#[test]
fn a_machine_that_is_removed_gets_no_further_call() {
    let project = Project::remote(&[]);
    let agent = project.agent();
    agent.ok("fs.list", json!({}));
    project.write("../toolcrib/machines.toml", "format = 1");
    agent.fails("fs.write", super::write("a.txt"), ErrorKind::NotFound, "lab");
    assert!(!project.exists("a.txt"));
}
