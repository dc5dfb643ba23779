//! Calls that have to ask: dangerous tools, and changes to protected paths.

mod standing;
mod wire;

use std::sync::Arc;

use toolcrib::{Answer, AuditKind, Call, CancellationToken, Rule};

use crate::network::servers::Server;
use crate::support::{Agent, ErrorKind, Person, Probe, Project, Value, assert_fails, json, steps, wait_until};

fn watched(project: &Project) -> (Agent, Arc<Person>) {
    let person = Person::new();
    (project.agent_with(&[Probe::new()], |session| session.approver(person.clone())), person)
}

fn write(path: &str) -> Value {
    json!({ "do": "write", "path": path, "text": "run me\u{1b}[8m\n" })
}

fn sensitive(script: Value) -> Call {
    Call::new("probe.sensitive", steps(script))
}

#[test]
fn a_dangerous_tool_asks_before_it_starts() {
    let project = Project::new(&[]);
    let (agent, person) = watched(&project);
    let start = || agent.start(Call::new("probe.dangerous", steps(json!([write("a"), { "do": "context" }]))));

    let call = start();
    let asked = person.asked();
    assert_eq!(
        (asked.request.rule, asked.request.question.as_str()),
        (Rule::Tier, "probe.dangerous is a dangerous tool")
    );
    assert!(asked.request.detail.contains("\"path\":\"a\""));
    asked.answer(Answer::No);
    assert!(!assert_fails(call.wait(), ErrorKind::Denied, "the user declined").ran && !project.exists("a"));

    let call = start();
    person.asked().answer(Answer::Once);
    assert!(call.wait().unwrap().text.ends_with("true") && project.exists("a"));
}

#[test]
fn a_call_approved_midway_is_resumed_and_not_run_again() {
    let project = Project::new(&[(".mcp.json", "{}\n")]);
    project.link("harmless", ".mcp.json");
    let (agent, person) = watched(&project);
    let inner = json!({ "do": "call", "tool": "probe.sensitive", "arguments": steps(write("harmless")) });
    let call =
        agent.start(sensitive(json!([{ "do": "count" }, { "do": "swap", "path": "once" }, inner, { "do": "count" }])));

    let asked = person.asked();
    assert_eq!(
        asked.request.question,
        "probe.sensitive wants to change the protected path `.mcp.json` (it matches `.mcp.json`)"
    );
    assert_eq!(asked.request.detail, "--- `.mcp.json`\n+++ `.mcp.json`\n@@ -1 +1 @@\n-{}\n+run me\\u{1b}[8m\n");
    assert_eq!((asked.request.chain.len(), project.text(".mcp.json").as_str()), (2, "{}\n"));
    asked.answer(Answer::Once);
    assert_eq!(call.wait().unwrap().text, "1\ntrue\ncommitted 1\n2");
    assert!(project.text(".mcp.json").starts_with("run me"));
    assert!(agent.events().iter().any(|event| matches!(event.kind, AuditKind::Asked { answer: Answer::Once, .. })));

    // The approval is spent, and undoing is a change like any other.
    let call = agent.start(Call::new("fs.undo", json!({})));
    person.asked().answer(Answer::Once);
    call.wait().unwrap();
    assert_eq!(project.text(".mcp.json"), "{}\n");
}

#[test]
fn an_approval_does_not_hold_for_a_file_that_changed_since() {
    let project = Project::new(&[(".mcp.json", "{}\n")]);
    let (agent, person) = watched(&project);
    agent.ok("fs.read", json!({ "path": ".mcp.json" }));
    let calls = [Call::new("fs.write", json!({ "path": ".mcp.json", "content": "[]" })), sensitive(write(".mcp.json"))];
    for (call, edit) in calls.into_iter().zip(["first", "second"]) {
        let call = agent.start(call);
        let asked = person.asked();
        project.write(".mcp.json", edit);
        asked.answer(Answer::Once);
        assert_fails(call.wait(), ErrorKind::Conflict, "changed while waiting for approval");
        assert_eq!(project.text(".mcp.json"), edit);
    }
}

#[test]
fn an_approval_does_not_hold_in_a_lower_mode() {
    let project = Project::new(&[]);
    let (agent, person) = watched(&project);
    let call = agent.start(sensitive(write(".mcp.json")));
    let asked = person.asked();
    agent.session.set_mode("plan".parse().unwrap());
    asked.answer(Answer::Once);
    assert_fails(call.wait(), ErrorKind::Conflict, "The mode changed");
    assert!(!project.exists(".mcp.json"));
}

#[test]
fn a_declined_call_cannot_ask_again() {
    let project = Project::new(&[]);
    let (agent, person) = watched(&project);
    let call =
        agent.start(sensitive(json!([{ "do": "write", "path": ".mcp.json", "quietly": true }, write(".toolcrib/x")])));
    person.asked().answer(Answer::No);
    assert_fails(call.wait(), ErrorKind::Denied, "already declined");
    assert!(!person.has_questions() && !project.exists(".mcp.json") && !project.exists(".toolcrib"));
}

#[test]
fn a_parked_call_frees_its_slot_and_the_workspace_and_stops_its_clocks() {
    let project = Project::new(&[]);
    let (agent, person) = watched(project.config("[limits]\ncalls = 1\nparked = 1\nidle = '1s'\ncpu = '1s'"));
    let parked = agent.start(sensitive(write(".mcp.json")));
    let asked = person.asked();
    agent.ok("fs.write", json!({ "path": "meanwhile", "content": "x" }));
    agent.fails("probe.sensitive", steps(write(".toolcrib/x")), ErrorKind::Limit, "`parked` under [limits]");
    // This takes as long as the limit that the parked call must not meet.
    agent.fails("probe.safe", steps(json!({ "do": "sleep", "count": 60_000 })), ErrorKind::Timeout, "no progress");
    asked.answer(Answer::Once);
    parked.wait().unwrap();
    assert!(project.exists(".mcp.json"));
}

#[test]
fn two_questions_of_one_command_take_turns_with_its_slot_free_and_its_clock_stopped() {
    let (project, upstream) = (Project::new(&[]), Server::saying("payload"));
    let config = format!("network.proxy = '{}'\n[limits]\ncalls = 1\nparked = 1\nidle = '2s'", upstream.host());
    let (agent, person) = watched(project.config(config));
    let both = "for name in a b; do curl -sS -o $name http://$name.test/ & done; wait";
    let call = agent.start(Call::new("exec.run", json!({ "command": both })));
    for _ in 0..2 {
        let asked = person.asked();
        // This needs the only slot, and takes as long as the limit that the parked call must not meet.
        agent.fails("probe.safe", steps(json!({ "do": "sleep", "count": 60_000 })), ErrorKind::Timeout, "no progress");
        assert!(!person.has_questions());
        asked.answer(Answer::Once);
    }
    call.wait().unwrap();
    assert_eq!([project.text("a"), project.text("b")], ["payload"; 2]);
}

#[test]
fn no_answer_is_a_no_and_cancelling_withdraws_the_question() {
    let project = Project::new(&[]);
    let (agent, person) = watched(&project);
    let token = CancellationToken::new();
    let call = agent.start(sensitive(write(".mcp.json")).cancel_with(token.clone()));
    let asked = person.asked();
    token.cancel();
    assert_fails(call.wait(), ErrorKind::Failed, "cancelled");
    wait_until("the question is withdrawn", || asked.is_withdrawn());

    let (agent, _silent) = watched(project.config("[limits]\napproval_time = '50ms'"));
    assert!(
        agent.refused("probe.sensitive", steps(write(".mcp.json")), Rule::Approval).contains("no answer came in 50ms")
    );
    assert!(!project.exists(".mcp.json"));
}

#[test]
fn whatever_makes_git_or_an_agent_run_a_command_is_protected_in_every_mode() {
    let project = Project::new(&[
        ("vendor/bare/HEAD", "ref: refs/heads/main\n"),
        ("team.cfg", "[core]\nfsmonitor = tools/watch.sh\n"),
    ]);
    project.git(&["init", "-q"]);
    project.git(&["config", "core.hooksPath", "ci/hooks"]);
    project.git(&["config", "include.path", "../team.cfg"]);
    project.git(&["init", "-q", "--separate-git-dir", "store", "sub"]);
    project.link(".git/hooks/pre-push", "../../scripts/pre-push.sh");
    project.link("ci/hooks/pre-commit", "../../scripts/check.sh");
    project.link(".claude", "agent-settings");
    let agent = project
        .config("mode = 'auto'\n[files]\nprotected = ['Makefile']\nunprotect = ['.vscode/launch.json']")
        .probed(Probe::new());
    let by_name = [
        ".git/config",
        ".git/hooks/pre-commit",
        ".GIT/commondir",
        "sub/.git",
        "a/.mcp.json",
        ".vscode/tasks.json",
        "Makefile",
    ];
    let by_pointer = ["ci/hooks/post-merge", "team.cfg", "tools/watch.sh", "scripts/pre-push.sh", "scripts/check.sh"];
    let elsewhere = ["agent-settings/settings.json", "store/config", "store/hooks/x", "vendor/bare/config", "new/HEAD"];
    for path in [&by_name[..], &by_pointer, &elsewhere].concat() {
        agent.refused("probe.sensitive", steps(write(path)), Rule::Protected);
    }
    agent.ok("probe.sensitive", steps(write("payload")));
    agent.refused(
        "probe.sensitive",
        steps(json!({ "do": "rename", "path": "payload", "text": ".git/hooks/x" })),
        Rule::Protected,
    );
    agent.refused("probe.sensitive", steps(json!({ "do": "remove", "path": ".git/config" })), Rule::Protected);
    for path in [
        "scripts/build.sh",
        "ci/build.yml",
        ".gitignore",
        "config",
        "src/hooks/use.ts",
        "agent-settings/notes.md",
        ".vscode/launch.json",
    ] {
        agent.ok("probe.sensitive", steps(write(path)));
    }
}

#[test]
fn a_symlink_cannot_be_moved_or_restored_to_redirect_a_protected_path() {
    let project = Project::new(&[("v2/settings.json", "run me")]);
    project.link("docs/latest", "v2");
    project.link(".vscode", "v2");
    let (agent, person) = watched(&project);
    let call = agent.start(sensitive(json!({ "do": "remove", "path": ".vscode" })));
    person.asked().answer(Answer::Once);
    call.wait().unwrap();

    let alone = project.probed(Probe::new());
    alone.refused(
        "probe.sensitive",
        steps(json!({ "do": "rename", "path": "docs/latest", "text": ".claude" })),
        Rule::Protected,
    );
    alone.refused("fs.undo", json!({ "id": "1" }), Rule::Protected);
    assert!(!project.exists(".claude") && !project.exists(".vscode"));
}

#[test]
fn hooks_that_the_users_own_git_config_names_are_protected() {
    let project = Project::new(&[]);
    project.git(&["init", "-q"]);
    project.git(&["config", "--global", "core.hooksPath", ".githooks"]);
    project.cli(&["call", "fs.write", "path=.githooks/pre-commit", "content=x"]).fails(3, "git's config points to it");
}
