//! A workspace on another machine: what runs there, and what stays with the user.

mod command_line;
mod distrust;
mod packs;
mod policy;
mod secrets;

use std::path::PathBuf;
use std::sync::Arc;

use toolcrib::{Answer, Call, CancellationToken, Rule};

use crate::support::*;
use crate::vt::virustotal::User;

fn read(path: &str) -> Value {
    json!({ "path": path })
}

fn write(path: &str) -> Value {
    json!({ "path": path, "content": "new\n" })
}

fn run(command: &str) -> Value {
    json!({ "command": command })
}

fn answering(project: &Project, answer: Answer, probes: &[Probe]) -> (Agent, Arc<User>) {
    let user = User::new(answer);
    (project.agent_with(probes, |session| session.approver(user.clone())), user)
}

/// The kinds of the last call's events.
fn trail(agent: &Agent) -> Vec<String> {
    let events = agent.events();
    let own = events.iter().filter(|event| event.call == events.last().unwrap().call);
    own.map(|event| json!(event)["event"].as_str().unwrap().to_owned()).collect()
}

/// Puts a script in the place of the machine's copy of Toolcrib, which it finds as `$0.real`.
fn stand_in_for_toolcrib(project: &Project, script: &str) {
    let folder: PathBuf = project.path("../home/.toolcrib-far/bin").read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::rename(folder.join("toolcrib"), folder.join("toolcrib.real")).unwrap();
    project.write("../script", script);
    let mut install = project.program("install");
    Ran::of(install.arg(project.path("../script")).arg(folder.join("toolcrib")), b"").ok();
}

/// Whether any file in the remote user's data has these words.
fn far_has(project: &Project, words: &str) -> bool {
    Ran::of(project.program("grep").args(["-rqF", "--", words]).arg(project.data_folder()), b"").status == 0
}

#[test]
fn nothing_is_reached_before_the_first_call_and_all_sessions_share_one_connection() {
    let project = Project::remote(&[("a.txt", "alpha\n")]);
    let agent = project.agent();
    assert_eq!(agent.session.root().to_str(), Some(&*project.address("")));
    assert!(agent.session.tools().iter().any(|tool| tool.name.as_str() == "fs.read"));
    assert_eq!(project.sshd().connections(), 0);

    assert!(agent.ok("fs.read", read("a.txt")).contains("alpha"));
    // Each has its own record of reads.
    let edit = json!({ "path": "a.txt", "old_string": "alpha", "new_string": "beta" });
    assert!(agent.subdivide().call("fs.edit", edit.clone()).is_err());
    agent.ok("fs.edit", edit);
    assert_eq!((project.text("a.txt").as_str(), project.sshd().connections()), ("beta\n", 1));
}

#[test]
fn approvals_and_the_audit_log_stay_with_the_user() {
    let project = Project::remote(&[]);
    project.config("commands.ask = ['touch']");
    project.agent().refused("fs.write", write(".mcp.json"), Rule::Protected);
    answering(&project, Answer::No, &[]).0.refused("fs.write", write(".mcp.json"), Rule::Approval);
    assert!(!project.exists(".mcp.json"));

    let (agent, user) = answering(&project, Answer::Always, &[]);
    agent.ok("fs.write", write(".mcp.json"));
    assert_eq!(trail(&agent), ["started", "allowed", "asked", "committed", "ended"]);
    assert_eq!(json!(agent.events()[0])["workspace"], project.address(""));
    let asked = user.1.lock().remove(0);
    assert!(asked.question.starts_with("On the machine `lab`, fs.write wants to change the protected"), "{asked:?}");
    assert!(asked.detail.contains("+new"), "{asked:?}");

    agent.ok("exec.run", run("touch one"));
    // Another host finds the approval, and loses it when it is revoked here.
    let other = project.agent();
    other.ok("exec.run", run("touch two"));
    let standing = agent.session.standing_approvals().remove(0);
    assert!(standing.subject.starts_with("on lab: command touch"), "{standing:?}");
    assert!(far_has(&project, ".mcp.json") && !far_has(&project, "command touch"));
    agent.session.revoke_approval(&standing.id).unwrap();
    other.refused("exec.run", run("touch three"), Rule::Guard);
    assert!(project.exists("two") && !project.exists("three"));
}

#[test]
fn a_removed_machine_leaves_no_approval_to_the_next_of_its_id() {
    let project = Project::remote(&[]);
    project.config("commands.ask = ['touch']");
    let (agent, _user) = answering(&project, Answer::Always, &[]);
    agent.ok("exec.run", run("touch one"));
    let machines = project.text("../toolcrib/machines.toml");
    project.cli(&["machine", "remove", "lab"]).ok();
    project.write("../toolcrib/machines.toml", machines);
    project.agent().refused("exec.run", run("touch two"), Rule::Guard);
}

#[test]
fn a_cancelled_call_ends_there_and_withdraws_its_question() {
    let (project, person) = (Project::remote(&[]), Person::new());
    let agent = project.agent_with(&[], |session| session.approver(person.clone()));
    let cancel = CancellationToken::new();
    let asking = agent.start(Call::new("fs.write", write(".mcp.json")).cancel_with(cancel.clone()));
    let asked = person.asked();
    let holding = run("exec 9>lock; flock 9; touch held; sleep 600");
    let running = agent.start(Call::new("exec.run", holding).cancel_with(cancel.clone()));
    wait_until("the command runs", || project.exists("held"));

    cancel.cancel();
    for call in [asking, running] {
        assert_fails(call.wait(), ErrorKind::Failed, "cancelled");
    }
    wait_until("the question is withdrawn", || asked.is_withdrawn());
    let lock = std::fs::File::open(project.path("lock")).unwrap();
    wait_until("the command has ended", || lock.try_lock().is_ok());
}

#[test]
fn a_call_whose_link_is_lost_is_not_run_again_and_the_next_connects() {
    let project = Project::remote(&[]);
    let (agent, _) = answering(&project, Answer::Once, &[Probe::new()]);
    // This tool is retried after a transient failure, unless it is known to have had an effect.
    let (began, told) = std::sync::mpsc::channel();
    let waiting = steps(json!([{ "do": "progress", "text": "waiting" }, { "do": "await", "path": "go" }]));
    let call = agent.start(Call::new("probe.flaky", waiting).on_progress(move |step| drop(began.send(step.message))));
    assert_eq!(told.recv().unwrap(), "waiting");
    project.sshd().reboot();
    project.write("go", "");
    assert!(assert_fails(call.wait(), ErrorKind::Failed, "may or may not have run").ran);
    assert!(told.try_recv().is_err());
    assert!(agent.ok("fs.list", json!({})).contains("go"));
}

#[test]
fn saved_outputs_are_found_on_whichever_side_they_were_cut() {
    let project = Project::remote(&[]);
    let near =
        Probe::new().named("near").edited("read = [\".\"]\nwrite = [\".\"]\n", "").edited("uses = [\"read\"]\n", "");
    let (agent, _) = answering(&project, Answer::Once, &[Probe::new(), near]);
    for (pack, is_far) in [("probe", true), ("near", false)] {
        let line = format!("a line of {pack}\n");
        let cut = agent.ok(&format!("{pack}.brief"), steps(json!({ "do": "say", "text": line, "count": 100 })));
        let id = cut.split_once("id=").unwrap().1.split(' ').next().unwrap();
        assert_eq!(agent.ok("tools.output", json!({ "id": id, "offset": 100 })), line.trim_end());
        assert!(agent.ok("fs.read", read(&format!("output:{id}"))).contains(&line));
        assert_eq!(far_has(&project, line.trim_end()), is_far);
    }
}

#[test]
fn memories_skills_plans_and_the_gate_work() {
    let skill = "---\nname: release\ndescription: Cut one\n---\n\nTag it.\n";
    let project = Project::remote(&[(".claude/skills/release/SKILL.md", skill), ("other/a.txt", "")]);
    let agent = project.agent();
    assert!(agent.ok("skill.list", json!({})).contains("release"));
    assert!(agent.ok("skill.load", json!({ "name": "release" })).contains("Tag it."));

    agent.ok("memory.remember", json!({ "content": "Deploys go through the zebra queue." }));
    let recalled = |agent: &Agent| agent.ok("memory.recall", json!({ "query": "zebra" })).contains("zebra queue");
    let elsewhere = agent.in_session(agent.session.host().session_on(MACHINE, project.path("other").to_str().unwrap()));
    assert!(recalled(&project.agent()) && !recalled(&elsewhere) && !far_has(&project, "zebra"));

    let planning = project.agent_with(&[], |session| session.mode("discussion".parse().unwrap()));
    planning.ok("fs.write", json!({ "path": "plan.md", "content": "# Ship\n\n1. Feed the yak\n" }));
    assert!(planning.ok("agent.plan", json!({})).contains("Feed the yak"));

    project.write(".toolcrib/testgate.yaml", "nonsense: [\n");
    let error = agent.call("agent.complete", json!({ "result": "Done." })).unwrap_err();
    assert!(error.message.starts_with("Not complete.") && error.message.contains("testgate.yaml"), "{error}");
}
