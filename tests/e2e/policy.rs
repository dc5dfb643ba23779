//! The user's rules for tools, and their own modes.

mod explain;
mod trust;

use toolcrib::{Answer, AuditKind, Call, Rule};

use crate::support::{Person, Probe, Project, Value, json, nested, steps};

fn write(path: &str) -> Value {
    json!({ "path": path, "content": "x" })
}

#[test]
fn a_denied_tool_is_unlisted_and_out_of_reach_by_every_way() {
    let project = Project::new(&[]);
    let agent = project.config("[rules]\nallow = ['fs.write']\ndeny = ['fs.w*', 'git']").probed(Probe::new());
    for (tool, arguments) in [
        ("fs.write", write("a")),
        ("fs_write", write("a")),
        ("tools.call", json!({ "name": "fs_write", "arguments": write("a") })),
        ("probe.sensitive", nested("fs.write", write("a"))),
        ("probe.sensitive", nested("tools.call", json!({ "name": "fs.write", "arguments": write("a") }))),
        ("tools.describe", json!({ "name": "fs.write" })),
    ] {
        assert!(agent.refused(tool, arguments, Rule::Rules).contains("denied by `fs.w*` under [rules]"));
    }
    assert!(!project.exists("a") && agent.session.packs().iter().all(|pack| pack.name != "git"));
    for list in [
        agent.ok("tools.load", json!({ "category": "fs" })),
        json!(project.serve("2026-07-28", &[]).tools()).to_string(),
    ] {
        assert!(list.contains("fs_edit") && !list.contains("fs_write"), "{list}");
    }
}

#[test]
fn an_ask_rule_holds_for_nested_calls_and_an_allow_rule_lifts_only_the_tiers_question() {
    let project = Project::new(&[]);
    let agent = project.config("[rules]\nallow = ['probe', 'fs.read']\nask = ['fs']").probed(Probe::new());
    agent.refused("probe.dangerous", nested("fs.write", write("a")), Rule::Rules);
    agent.refused("probe.dangerous", steps(json!({ "do": "write", "path": ".mcp.json" })), Rule::Protected);
    agent.ok("probe.dangerous", steps(json!({ "do": "write", "path": "b", "text": "beta" })));
    assert!(agent.ok("fs.read", json!({ "path": "b" })).contains("beta") && !project.exists("a"));

    let allowed = agent.events().into_iter().rev().find_map(|event| match event.kind {
        AuditKind::Allowed { rule, message, .. } => Some((rule, message)),
        _ => None,
    });
    assert_eq!(allowed, Some((Rule::Rules, "fs.read matches `fs.read` in `allow` under [rules]".to_owned())));
}

#[test]
fn every_call_can_be_made_to_ask() {
    let (project, person) = (Project::new(&[]), Person::new());
    project.config("mode = 'auto'\n[rules]\nallow = ['*']\nask_every_call = true");
    let agent = project.agent_with(&[Probe::new()], |session| session.approver(person.clone()));
    for _ in 0..2 {
        let call = agent.start(Call::new("probe.safe", nested("fs.list", json!({}))));
        for tool in ["probe.safe", "fs.list"] {
            let asked = person.asked();
            assert_eq!(asked.request.question, format!("{tool} is called, and every call asks"));
            asked.answer(Answer::Session);
        }
        call.wait().unwrap();
    }
}

#[test]
fn a_modes_rules_follow_the_session_from_mode_to_mode() {
    let project = Project::new(&[]);
    let agent = project.config("modes.auto.deny = ['fs.list']").agent();
    agent.ok("fs.list", json!({}));
    agent.session.set_mode("auto".parse().unwrap());
    assert!(agent.refused("fs.list", json!({}), Rule::Rules).contains("[modes.auto]"));
}

#[test]
fn a_user_defines_a_mode_and_chooses_it() {
    let project = Project::new(&[]);
    project.config("[modes.testing]\nbased_on = 'plan'\nedits = ['tests/**']\ndeny = ['fs.patch']");
    let write = |path: &str| project.cli(&["--mode", "testing", "call", "fs.write", path, "content=x"]);
    write("path=tests/a.rs").ok();
    write("path=src/a.rs").fails(3, "testing mode allows edits only to tests/**");
    let tools = project.cli(&["--mode", "testing", "tools"]).ok();
    assert!(tools.contains("fs.edit") && !tools.contains("fs.patch") && !tools.contains("exec.run"), "{tools}");
    project.cli(&["--mode", "testin", "tools"]).fails(2, "Did you mean `testing`?");
    assert!(project.cli(&["--mode", "testing", "connect", "cursor"]).ok().contains("\"testing\""));

    // A tool that names its modes runs in those that are based on them.
    let agent = project.probed(Probe::new());
    agent.session.set_mode(agent.session.host().config().mode_named("testing").unwrap());
    assert!(agent.ok("probe.brief", steps(json!({ "do": "context" }))).starts_with("testing "));
}

#[test]
fn a_rule_for_a_misspelt_tool_is_an_error() {
    let project = Project::new(&[]);
    project.config("rules.deny = ['fs.wirte']").cli(&["call", "fs.list"]).fails(2, "Did you mean `fs.write`?");
    project.config("rules.deny = ['todo.close']").cli(&["call", "fs.list"]).ok();
}
