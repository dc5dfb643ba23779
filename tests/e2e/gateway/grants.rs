//! A server's tools pass the same checks as any other, and its process holds only its grant.

use std::net::TcpListener;

use toolcrib::{Answer, AuditKind, Call, Rule, Shape};

use crate::support::{ErrorKind, Person, Project, Ran, json};

#[test]
fn a_servers_annotations_grant_nothing() {
    let project = Project::new(&[]);
    project.add_unruly("odd", "--tier dangerous");
    let (agent, person) = (project.gated(), Person::new());
    let hints = &agent.session.tool("odd.echo").unwrap().definition(Shape::Mcp)["annotations"];
    assert_eq!((&hints["readOnlyHint"], &hints["destructiveHint"]), (&json!(false), &json!(true)));

    let started = agent.start(Call::new("odd.echo", json!({ "text": "hi" })).approver(person.clone()));
    person.asked().answer(Answer::Once);
    assert_eq!(started.wait().unwrap().text, "hi");
    agent.session.set_mode("plan".parse().unwrap());
    agent.refused("odd.echo", json!({}), Rule::Mode);
    agent.refused("mcp.test_server", json!({ "name": "odd" }), Rule::Mode);
}

#[test]
fn rules_coercion_caps_and_the_audit_log_apply() {
    let project = Project::new(&[]);
    project.add_unruly("odd", "");
    project.config("rules.deny = ['odd.who']");
    let agent = project.gated();
    assert!(agent.call("odd_who", json!({})).is_err_and(|error| error.kind == ErrorKind::Denied));
    assert_eq!(agent.ok("odd.echo", json!({ "text": "ab", "times": "2" })), "abab");
    agent.fails("odd.echo", json!({ "txet": "a" }), ErrorKind::InvalidArguments, "`text`");
    assert_eq!(agent.ok("odd.get_http_status", json!({ "text": "renamed" })), "renamed");

    let long = agent.ok("odd.echo", json!({ "text": "a line\n", "times": 20_000 }));
    assert!(long.len() < 31_000 && long.contains("tools_output"), "{}", long.len());
    let ended = agent.events().into_iter().filter(|event| matches!(event.kind, AuditKind::Ended { error: None, .. }));
    assert_eq!(ended.map(|event| event.tool).collect::<Vec<_>>(), ["odd.echo", "odd.get_http_status", "odd.echo"]);
    assert!(!agent.ok("tools.load", json!({ "category": "odd" })).contains("IGNORE"));
}

#[test]
fn a_server_sees_and_reaches_only_what_it_was_granted() {
    let project = Project::new(&[("src/a.txt", "one"), ("b.txt", "two"), ("../home/diary", "three")]);
    project.add_unruly("odd", "--tier sensitive");
    project.mcp("update odd --revoke read", &[]).ok();
    project.mcp("update odd --allow read=src", &[]).ok();
    let (agent, local) = (project.gated(), TcpListener::bind("127.0.0.1:0").unwrap());
    assert_eq!(agent.ok("odd.read", json!({ "text": "src/a.txt" })), "one");
    for path in [project.path("b.txt"), project.path("../home/diary"), project.folders.data.join("servers.json")] {
        agent.fails("odd.read", json!({ "text": path }), ErrorKind::Failed, "Errno");
    }
    agent.fails("odd.write", json!({ "text": "src/new.txt" }), ErrorKind::Failed, "Read-only");
    agent.fails("odd.connect", json!({ "times": local.local_addr().unwrap().port() }), ErrorKind::Failed, "Errno");
}

#[test]
fn granting_a_folder_above_the_hosts_own_shows_nothing() {
    let project = Project::new(&[("../beside/a.txt", "one")]);
    let (above, beside) = (project.root.parent().unwrap().display(), project.path("../beside"));
    project.add_unruly("odd", &format!("--allow folders={above}"));
    let read = |path| project.gated().call("odd.read", json!({ "text": path }));
    assert!(read(project.folders.data.join("servers.json")).is_err() && read(beside.join("a.txt")).is_err());
    project.mcp(&format!("update odd --revoke folders={above}"), &[]).ok();
    project.mcp(&format!("update odd --allow folders={}", beside.display()), &[]).ok();
    assert_eq!(read(beside.join("a.txt")).unwrap().text, "one");
}

#[test]
fn a_tool_with_a_lower_tier_runs_in_a_process_that_is_held_to_it() {
    let project = Project::new(&[]);
    project.add_unruly("odd", "--tier sensitive --allow write=.");
    let agent = project.gated();
    agent.ok("odd.write", json!({ "text": "one.txt" }));
    project.mcp("update odd --tool write=safe", &[]).ok();
    agent.fails("odd.write", json!({ "text": "two.txt" }), ErrorKind::Failed, "Read-only");
    assert!(project.exists("one.txt") && !project.exists("two.txt"));
    project.mcp("update odd --tool wirte=safe", &[]).fails(1, "Did you mean `write`?");
}

#[test]
fn a_server_gets_the_variables_that_it_was_given_and_no_other() {
    let project = Project::new(&[]);
    let added = project.add_unruly("odd", "--env LEVEL=3 --env A=${secret:PIN} --env B=${env:COLOUR:-red}");
    assert!(added.contains("toolcrib secret set PIN --pack odd"), "{added}");
    Ran::of(&mut project.command(&["secret", "set", "PIN", "--pack", "odd"]), b"correct-horse").ok();
    project.mcp("test odd", &[]).ok();
    let variable = |name: &str| {
        let mut command = project.command(&["call", "odd.variable", &format!("text={name}")]);
        Ran::of(command.env("COLOUR", "blue").env("OTHER", "x"), b"").ok().trim().to_owned()
    };
    assert_eq!(["LEVEL", "A", "B", "OTHER"].map(variable), ["3", "[redacted]", "blue", "unset"]);
}

#[test]
fn a_server_whose_code_is_in_the_workspace_stays_there() {
    let project = Project::new(&[("../other/server.py", "raise SystemExit(9)")]);
    project.write("server.py", std::fs::read(super::in_servers("unruly.py")).unwrap());
    project.mcp("add own -- /usr/bin/python3 server.py", &[]).ok();
    assert_eq!(project.cli(&["call", "own.echo", "text=hi"]).ok().trim(), "hi");
    project.cli(&["--root", "../other", "call", "own.echo"]).fails(3, "only for the workspace");
    project.cli(&["--root", "../other", "mcp", "test", "own"]).fails(3, "only for the workspace");
}
