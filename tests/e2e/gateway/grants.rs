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
fn a_folder_outside_is_shown_without_its_hidden_files_and_never_with_the_hosts_own() {
    let project =
        Project::new(&[("../beside/a.txt", "one"), ("../beside/deep/.env", "A=1"), ("../home/.ssh/config", "")]);
    let (above, beside) = (project.root.parent().unwrap(), project.root.with_file_name("beside"));
    project.add_unruly("odd", &format!("--allow folders={}", beside.display()));
    let read = |path| project.gated().call("odd.read", json!({ "text": path }));
    assert_eq!(read(beside.join("a.txt")).unwrap().text, "one");
    assert!(read(beside.join("deep/.env")).is_err());

    project.mcp(&format!("update odd --allow folders={}", above.display()), &[]).fails(2, "no server is shown it");
    project.mcp(&format!("update odd --allow folders={}/home/.ssh", above.display()), &[]).fails(2, "is hidden");
    let file = "../toolcrib/data/servers.json";
    project.write(file, project.text(file).replace(beside.to_str().unwrap(), above.to_str().unwrap()));
    assert!(read(project.folders.data.join("servers.json")).is_err() && read(beside.join("a.txt")).is_err());
}

#[test]
fn a_rule_that_misnames_a_tool_withholds_its_server_but_one_for_a_tool_that_went_does_not() {
    let project = Project::new(&[]);
    project.add_unruly("odd", "");
    project.config("rules.deny = ['odd.wirte']");
    assert!(project.gated().refused("odd.write", json!({}), Rule::Grant).contains("Did you mean `odd.write`?"));
    project.config("rules.deny = ['odd.write']");
    project.tell_unruly(&json!({ "describe": { "write": null } }));
    project.mcp("test odd", &[]).ok();
    project.gated().ok("odd.echo", json!({}));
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
    assert!(project.mcp("list", &[]).ok().contains("sensitive, but write is safe"));
    project.mcp("update odd --tier dangerous --revoke read", &[]).ok();
    let left = project.mcp("get odd", &[]).ok();
    assert!(!left.contains("safe") && !left.contains("write="), "{left}");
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
