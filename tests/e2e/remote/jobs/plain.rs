//! A machine that cannot run Toolcrib.

use toolcrib::{Answer, Call, Rule};

use super::{WAITS, WORK, on_lab, there};
use crate::support::{ErrorKind, MACHINE, Person, Project, assert_fails, json, wait_until};

fn project() -> Project {
    let project = Project::new(&[]).with_sshd();
    let entry = format!("[machines.{MACHINE}]\ndestination = {MACHINE:?}\nplain = true\n");
    project
        .write("../toolcrib/machines.toml", format!("format = 1\nssh_config = {:?}\n{entry}", project.sshd().config));
    project.config("mode = \"auto\"\n[commands]\nallow = [\"echo\"]\ndeny = [\"touch\"]\n");
    project
}

#[test]
fn each_command_asks_and_is_marked_unconfined() {
    let (project, person) = (project(), Person::new());
    let agent = project.agent_with(&[], |session| session.approver(person.clone()));
    for _ in 0..2 {
        let call = agent.start(Call::new("exec.run", on_lab("echo \"it's\" | tee -a runs")));
        let asked = person.asked();
        assert!(asked.request.question.contains("`lab`, unconfined") && asked.request.subjects.is_empty());
        assert_eq!(asked.request.detail, "in `~/toolcrib-work`\necho \"it's\" | tee -a runs");
        asked.answer(Answer::Always);
        let output = call.wait().unwrap();
        assert_eq!(output.text, "it's\n[Unconfined: the machine `lab` has no sandbox.]");
        assert!(output.data.unwrap().contains(r#""unconfined":true"#));
    }
    project.agent().refused("exec.run", on_lab("echo unasked >> runs"), Rule::Confinement);
    agent.refused("exec.run", on_lab("touch x"), Rule::Guard);
    agent.refused("exec.run", on_lab("rm -r ../other"), Rule::Guard);
    agent.fails("exec.start", on_lab("echo job >> runs"), ErrorKind::InvalidArguments, "plain commands only");
    assert_eq!(there(&project, "runs"), "it's\nit's\n");
    assert!(!project.exists(&format!("{WORK}/x")));
}

#[test]
fn a_dropped_link_loses_the_command_and_names_no_address() {
    let (project, person) = (project(), Person::new());
    let agent = project.agent_with(&[], |session| session.approver(person.clone()));
    let approved = |arguments| {
        let call = agent.start(Call::new("exec.run", arguments));
        person.asked().answer(Answer::Once);
        call
    };
    let slow = json!({ "command": "sleep 900", "machine": MACHINE, "timeout": 0.1 });
    assert_fails(approved(slow).wait(), ErrorKind::Timeout, "Unconfined");

    let call = approved(on_lab(WAITS));
    wait_until("it runs", || !there(&project, "runs").is_empty());
    project.sshd().stop();
    let lost = assert_fails(call.wait(), ErrorKind::Failed, "was lost");
    let down = approved(on_lab(WAITS)).wait().unwrap_err();
    for error in [lost, down] {
        assert!(!error.message.contains("127.0.0.1") && !error.message.contains(&project.sshd().port.to_string()));
    }
    assert_eq!(there(&project, "runs"), "once\n");
}
