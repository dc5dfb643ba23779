//! Answers that outlast their call.

use std::sync::Arc;

use toolcrib::{Answer, AuditKind, Call, Rule};

use super::{sensitive, watched, write};
use crate::support::{Agent, ErrorKind, Person, Probe, Project, assert_fails, json, steps};

fn dangerous() -> Call {
    Call::new("probe.dangerous", steps(json!([])))
}

#[track_caller]
fn answer((agent, person): &(Agent, Arc<Person>), call: Call, answer: Answer) {
    let call = agent.start(call);
    person.asked().answer(answer);
    assert_eq!(call.wait().is_ok(), answer != Answer::No);
}

/// With nobody to ask, only a standing approval lets the call through.
fn stands(agent: &Agent) -> bool {
    agent.start(dangerous()).wait().is_ok()
}

#[test]
fn once_is_spent_and_a_sessions_answer_stays_in_that_session() {
    let project = Project::new(&[]);
    let watched = watched(&project);
    let (agent, person) = &watched;
    answer(&watched, dangerous(), Answer::Once);
    answer(&watched, dangerous(), Answer::Session);
    agent.start(dangerous()).wait().unwrap();
    let allowed = |kind| matches!(kind, AuditKind::Allowed { rule: Rule::Approval, .. });
    assert_eq!(agent.events().into_iter().filter(|event| allowed(event.kind.clone())).count(), 1);

    answer(&(agent.subdivide(), person.clone()), dangerous(), Answer::No);
    assert!(!stands(&project.probed(Probe::new())));
}

#[test]
fn always_here_holds_between_hosts_until_it_is_revoked() {
    let project = Project::new(&[("../other/a", "")]);
    let running = project.probed(Probe::new());
    assert!(!stands(&running));
    answer(&watched(&project), dangerous(), Answer::Always);
    assert!(stands(&running));
    assert!(project.cli(&["--root", "../other", "approve", "--list"]).ok().contains("no standing approvals"));

    let listed = project.cli(&["approve", "--list"]).ok();
    assert!(listed.contains("`tool probe.dangerous`  for probe@") && listed.lines().count() == 1, "{listed}");
    project.cli(&["approve", "--revoke", "../trust"]).fails(2, "no standing approval `../trust`");
    project.cli(&["approve", "--revoke", listed.split(' ').next().unwrap()]).ok();
    assert!(!stands(&running));

    answer(&watched(&project), dangerous(), Answer::Always);
    project.config("broken").cli(&["approve", "--revoke", "all"]).ok();
    assert!(!stands(&running));
}

#[test]
fn a_deny_or_a_new_pack_or_an_unknown_format_beats_a_standing_approval() {
    let project = Project::new(&[]);
    answer(&watched(&project), dangerous(), Answer::Always);
    assert!(!stands(&project.probed(Probe::new().edited("Asks first", "Asks first, in a new build"))));
    for config in ["rules.deny = ['probe']", "rules.ask_every_call = true"] {
        project.config(config).probed(Probe::new()).refused("probe.dangerous", steps(json!([])), Rule::Rules);
    }

    let agent = project.config("").probed(Probe::new());
    assert!(stands(&agent));
    let only = |folder: std::path::PathBuf| folder.read_dir().unwrap().next().unwrap().unwrap().path();
    let file = only(only(project.folders.data.join("workspaces")).join("approvals"));
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace("\"format\":1", "\"format\":2")).unwrap();
    assert!(!stands(&agent));
}

#[test]
fn a_pack_gains_nothing_from_an_approval_of_a_built_in_tool() {
    let project = Project::new(&[]);
    let watched = watched(project.config("rules.ask = ['fs.list']"));
    answer(&watched, Call::new("fs.list", json!({})), Answer::Always);
    watched.0.ok("tools.call", json!({ "name": "fs_list" }));
    answer(&watched, sensitive(json!({ "do": "call", "tool": "fs.list", "arguments": {} })), Answer::No);
}

#[test]
fn a_protected_path_asks_every_time_whatever_the_answer() {
    let project = Project::new(&[]);
    let (agent, person) = watched(&project);
    let call = agent.start(sensitive(json!([write(".mcp.json"), { "do": "remove", "path": ".mcp.json" }])));
    let asked = person.asked();
    assert_eq!(asked.request.prompt().answers(), [Answer::Once, Answer::No]);
    asked.answer(Answer::Always);
    person.asked().answer(Answer::No);
    assert_fails(call.wait(), ErrorKind::Denied, "the user declined");
    assert!(project.exists(".mcp.json") && agent.session.standing_approvals().is_empty());
}

#[test]
fn the_terminal_offers_always_only_where_it_can_stand() {
    let project = Project::new(&[]);
    project.config("rules.ask = ['fs.list']");
    let (done, screen) = project.on_terminal(&["call", "fs.write", "path=.mcp.json", "content={}"], "a\n");
    assert!(!done && !screen.contains("[a]lways"), "{screen}");
    project.cli(&["call", "fs.list"]).fails(3, "no way to ask here");
    let (done, screen) = project.on_terminal(&["call", "fs.list"], "a\n");
    assert!(done && screen.contains("covers `tool fs.list`") && screen.contains("[a]lways"), "{screen}");
    project.cli(&["call", "fs.list"]).ok();
}
