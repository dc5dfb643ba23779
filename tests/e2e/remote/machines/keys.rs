//! Host keys, under an ssh config that would accept any.

use std::fs;

use toolcrib::{Answer, Call};

use super::{FILE, assert_no_address, attended, configure, ids, machine, unadded};
use crate::support::{ErrorKind, Project, Ran, assert_fails, json};

fn careless() -> Project {
    let project = unadded();
    configure(&project, "StrictHostKeyChecking no\nNoHostAuthenticationForLocalhost yes\nLogLevel QUIET");
    project
}

fn fingerprint(project: &Project) -> String {
    let printed = Ran::of(project.program("ssh-keygen").args(["-lf", "-"]), project.sshd().host_key().as_bytes()).ok();
    printed.split(' ').nth(1).unwrap().to_owned()
}

#[test]
fn a_changed_host_key_is_refused() {
    let project = careless();
    let sshd = project.sshd();
    machine(&project, &["add", "known", "lab", "--plain"]).ok();
    machine(&project, &["add", "pinned", "lab", "--plain", "--fingerprint", &fingerprint(&project)]).ok();
    assert_eq!(project.text(FILE).matches("host_key").count(), 1);

    sshd.change_host_key();
    machine(&project, &["check", "known"]).fails(3, "remove the old one with `ssh-keygen -R`");
    machine(&project, &["add", "third", "lab", "--plain"]).fails(3, "has changed");
    // A pin holds even if the user's own file takes the new key.
    fs::write(&sshd.known_hosts, format!("* {}\n", sshd.host_key())).unwrap();
    machine(&project, &["check", "known"]).ok();
    machine(&project, &["check", "pinned"]).fails(3, "run `toolcrib machine remove pinned` and add it again");
    assert_eq!(ids(&project), ["known", "pinned"]);
}

#[test]
fn a_key_of_another_type_is_a_changed_one() {
    let project = careless();
    let old = project.path("../old");
    Ran::of(project.program("ssh-keygen").args(["-q", "-t", "ecdsa", "-N", "", "-f"]).arg(old), b"").ok();
    let line = format!("[127.0.0.1]:{} {}", project.sshd().port, project.text("../old.pub"));
    fs::write(&project.sshd().known_hosts, line).unwrap();
    machine(&project, &["add", "lab", "lab", "--plain"]).fails(3, "has changed");
}

#[test]
fn an_unknown_key_needs_a_yes_and_the_one_shown_is_pinned() {
    let project = careless();
    let (sshd, (agent, person)) = (project.sshd(), attended(&project));
    fs::write(&sshd.known_hosts, "").unwrap();
    let up_to_the_key = || {
        let arguments = json!({ "id": "lab", "destination": "lab", "plain": true, "confirm": true });
        let call = agent.start(Call::new("machine.add", arguments));
        person.asked().answer(Answer::Once);
        let asked = person.asked();
        assert!(asked.request.detail.contains(&fingerprint(&project)), "{:?}", asked.request);
        assert!(!project.text("../sshd/log").contains("Accepted"), "it logged in before the yes");
        (call, asked)
    };
    let (call, asked) = up_to_the_key();
    asked.answer(Answer::No);
    assert_no_address(&project, assert_fails(call.wait(), ErrorKind::Denied, "the user declined"));

    let (call, asked) = up_to_the_key();
    sshd.change_host_key();
    asked.answer(Answer::Once);
    assert_fails(call.wait(), ErrorKind::Denied, "has changed");
    assert!(ids(&project).is_empty());

    let (call, asked) = up_to_the_key();
    asked.answer(Answer::Once);
    assert_no_address(&project, call.wait().unwrap());
    assert!(project.text(FILE).contains(&sshd.host_key()));
    machine(&project, &["check", "lab"]).ok();
    assert_eq!(fs::read(&sshd.known_hosts).unwrap(), b"");
}

#[test]
fn only_adding_pins_a_key_and_a_given_fingerprint_must_match() {
    let project = careless();
    machine(&project, &["add", "lab", "lab", "--plain"]).ok();
    fs::write(&project.sshd().known_hosts, "").unwrap();
    machine(&project, &["check", "lab"]).fails(3, "is not known");
    machine(&project, &["add", "other", "lab", "--plain", "--fingerprint", "SHA256:x"])
        .fails(3, &fingerprint(&project));

    let add = ["machine", "add", "other", "lab", "--plain"];
    let (succeeded, screen) = project.on_terminal(&add, "y\nn\n");
    assert!(!succeeded && screen.contains(&fingerprint(&project)) && ids(&project) == ["lab"], "{screen}");
    let (succeeded, screen) = project.on_terminal(&add, "y\ny\n");
    assert!(succeeded && ids(&project) == ["lab", "other"], "{screen}");
}

#[test]
fn a_key_behind_a_jump_host_is_pinned_too() {
    let project = unadded();
    // The machine is its own jump host, under a name whose key is known.
    configure(&project, "Host inner\nUser remote\nHostKeyAlias inner\nProxyJump lab");
    machine(&project, &["add", "inner", "inner", "--plain"]).ok();
    assert!(project.text(FILE).contains(&project.sshd().host_key()));
    let before = project.sshd().connections();
    machine(&project, &["check", "inner"]).ok();
    assert_eq!(project.sshd().connections() - before, 2);
}
