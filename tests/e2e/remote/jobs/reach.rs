//! Who may name a machine.

use toolcrib::{Answer, Bounds, Call, Rule};

use super::{on_lab, start, there};
use crate::support::{ErrorKind, MACHINE, Person, Probe, Project, assert_fails, json, steps, wait_until};

#[test]
fn an_unknown_id_is_answered_with_the_list() {
    let project = Project::new(&[]).with_machine();
    let agent = project.agent();
    for (tool, arguments) in [
        ("exec.run", json!({ "command": "touch x", "machine": "lap" })),
        ("exec.tail", json!({ "id": "lap:0123456789ab" })),
    ] {
        let text = agent.fails(tool, arguments, ErrorKind::NotFound, "`lap`");
        assert!(text.contains(MACHINE) && !text.contains("127.0.0.1"), "{text}");
    }
    assert_eq!(project.sshd().connections(), 0);
    for id in ["lab:0123456789ab", "lab:../x", "lab:"] {
        agent.fails("exec.tail", json!({ "id": id }), ErrorKind::NotFound, "There is no job");
    }
}

#[test]
fn a_tenant_and_a_bounded_session_reach_no_machine() {
    let project = Project::new(&[]).with_machine();
    project.write("../toolcrib/data/tenants/a/.keep", "");
    for call in [&["exec.run", "command=true", "machine=lab"][..], &["exec.tail", "id=lab:0123456789ab"]] {
        project.cli(&[&["--tenant", "a", "--yes", "call"], call].concat()).fails(3, "(rule: tenant)");
    }
    let agent = project.agent_with(&[], |session| session.bounds(&Bounds::default().write(["docs"]).unwrap()));
    agent.refused("exec.run", on_lab("true"), Rule::Bounds);
    agent.refused("exec.tail", json!({ "id": "lab:0123456789ab" }), Rule::Bounds);
    assert_eq!(project.sshd().connections(), 0);
}

#[test]
fn an_installed_pack_needs_a_yes_for_each_command_and_sees_no_other_job() {
    let (project, person) = (Project::new(&[]).with_machine(), Person::new());
    project.config("mode = \"auto\"\n");
    let probe = Probe::new().edited("[capabilities]", "[capabilities]\nprograms = \"*\"\nenv = \"*\"");
    let agent = project.agent_with(&[probe], |session| session.approver(person.clone()));
    let direct = |machine| steps(json!({ "do": "start-job-on", "path": machine, "text": "echo once >> runs" }));
    let through =
        |tool, arguments: serde_json::Value| steps(json!({ "do": "call", "tool": tool, "arguments": arguments }));
    agent.refused("probe.sensitive", direct(MACHINE), Rule::Tier);
    let unknown = agent.fails("probe.dangerous", direct("other"), ErrorKind::NotFound, "no machine");
    assert!(!unknown.contains(MACHINE), "{unknown}");
    for arguments in [direct(MACHINE), through("exec.run", on_lab("echo once >> runs"))] {
        let call = agent.start(Call::new("probe.dangerous", arguments));
        let asked = person.asked();
        assert!(asked.request.rule == Rule::Grant && asked.request.subjects.is_empty(), "{:?}", asked.request);
        asked.answer(Answer::No);
        assert_fails(call.wait(), ErrorKind::Denied, "declined");
    }
    let guess = through("exec.tail", json!({ "id": "lab:0123456789ab" }));
    agent.fails("probe.dangerous", guess, ErrorKind::NotFound, "no job");
    assert_eq!(project.sshd().connections(), 0);

    let call = agent.start(Call::new("probe.dangerous", direct(MACHINE)));
    person.asked().answer(Answer::Once);
    let own = call.wait().unwrap().text;
    wait_until("it has run", || there(&project, "runs") == "once\n");
    agent.ok("probe.dangerous", steps(json!({ "do": "read-job", "text": own })));

    let users = start(&agent, on_lab("echo before; sleep 900"));
    agent.fails("probe.dangerous", through("exec.tail", json!({ "id": users })), ErrorKind::NotFound, "no job");
    assert!(!agent.ok("probe.dangerous", through("exec.list", json!({}))).contains(&users));
}
