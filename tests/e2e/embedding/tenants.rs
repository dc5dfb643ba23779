//! Tenants on one engine. tests/e2e/http has what two tokens can see of each other.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use toolcrib::{Answer, Call, CancellationToken, HostBuilder, NativeTool, Rule, Tier};
use toolcrib_mcp::Gateway;

use super::{echo, own};
use crate::support::{Agent, ErrorKind, Person, Probe, Project, json, wait_until};

fn tenant(operator: &Agent, project: &Project, name: &str, add: impl FnOnce(HostBuilder) -> HostBuilder) -> Agent {
    project.write(&format!("../{name}/{name}.txt"), name);
    let host = add(operator.session.host().tenant(name).unwrap()).build().unwrap();
    operator.in_session(host.session(project.path(&format!("../{name}"))))
}

#[test]
fn a_tenant_has_the_built_in_packs_and_otherwise_only_its_own() {
    let project = Project::new(&[]);
    project.cli(&["--yes", "install", &Probe::new().save(&project, "p.wasm"), "--unsigned"]).ok();
    let operator = project.agent();
    let ann = tenant(&operator, &project, "ann", |host| host.installed().native(own([echo("say", Tier::Safe)])));
    let bob = tenant(&operator, &project, "bob", HostBuilder::installed);
    assert!(operator.session.tool("probe.safe").is_ok() && ann.session.tool("probe.safe").is_err());
    assert_eq!(ann.ok("own.say", json!({ "text": "hi" })), "hi");
    bob.fails("own.say", json!({ "text": "hi" }), ErrorKind::NotFound, "own.say");
    assert!(bob.ok("fs.read", json!({ "path": "bob.txt" })).contains("bob"));
    assert!(operator.events().is_empty());

    for name in ["", "../ann", "Ann", "-a"] {
        assert!(operator.session.host().tenant(name).err().unwrap().message.contains("not a tenant's name"));
    }
    assert!(ann.session.host().tenant("inner").is_err());
}

#[test]
fn a_tenant_that_fills_its_share_leaves_the_rest_to_others() {
    let project = Project::new(&[]);
    project.config("limits.calls = 4\nlimits.tenant_share = 50");
    let (operator, running, stop) = (project.agent(), Arc::new(AtomicUsize::new(0)), CancellationToken::new());
    let count = running.clone();
    let wait = NativeTool::new("wait", "Waits", Tier::Safe, move |_| {
        count.fetch_add(1, SeqCst);
        std::future::pending()
    });
    let ann = tenant(&operator, &project, "ann", |host| host.native(own([wait.polling()])));
    let bob = tenant(&operator, &project, "bob", |host| host);
    let calls = [(); 8].map(|()| ann.start(Call::new("own.wait", json!({})).cancel_with(stop.clone())));
    wait_until("her share is full", || running.load(SeqCst) >= 2);
    assert!(bob.ok("fs.read", json!({ "path": "bob.txt" })).contains("bob"));
    assert_eq!(running.load(SeqCst), 2);
    stop.cancel();
    assert!(calls.into_iter().all(|call| call.wait().is_err()));
}

#[test]
fn what_reaches_past_a_tenant_is_the_operators_to_allow() {
    let project = Project::new(&[]);
    let (operator, person) = (project.agent(), Person::new());
    let gateway = Arc::new(Gateway::new(&project.folders.tenant("ann").unwrap()));
    let ann =
        tenant(&operator, &project, "ann", |host| host.servers(gateway).native(own([echo("risky", Tier::Dangerous)])));
    let server = json!({ "name": "odd", "command": "/usr/bin/true", "args": [project.root], "confirm": true });
    for (tool, arguments, rule) in [
        ("own.risky", json!({ "text": "hi" }), None),
        ("exec.run", json!({ "command": "true", "unconfined": true }), Some(Rule::Confinement)),
        ("mcp.add_server", server, Some(Rule::Grant)),
    ] {
        let (started, asked) = (ann.start(Call::new(tool, arguments).approver(person.clone())), person.asked());
        assert_eq!(asked.request.for_operator.then_some(asked.request.rule), rule);
        // It would tell her which of the machine's paths exist.
        assert!(!asked.request.detail.contains("It can read, outside the workspace"));
        asked.answer(Answer::No);
        assert!(started.wait().is_err());
    }
}

#[test]
fn a_tenants_commands_do_not_commit_as_the_operator() {
    let project = Project::new(&[("../home/.gitconfig", "[user]\nname = Operator\n")]);
    project.write("../toolcrib/data/tenants/a/.keep", "");
    let name = |flags: &[&str]| {
        project.cli(&[flags, &["--yes", "call", "exec.run", "command=git config user.name; true"]].concat()).ok()
    };
    assert!(name(&[]).contains("Operator") && !name(&["--tenant", "a"]).contains("Operator"));
}

#[test]
fn a_tenant_opens_no_port_on_the_machine() {
    let project = Project::new(&[]);
    project.write("../toolcrib/data/tenants/a/.keep", "");
    let start = ["--tenant", "a", "--yes", "call", "exec.start", "command=true", "publish=[8123]"];
    project.cli(&start).fails(3, "(rule: tenant)");
}
