//! The `mcp` pack and `toolcrib mcp`.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use toolcrib::{Answer, Call, Rule};

use super::{confirmed, in_servers};
use crate::support::{ErrorKind, Project, Value, assert_fails, json, wait_until};

fn unruly() -> Value {
    let env = json!({ "LEVEL": "verbose", "API_TOKEN": "abcdefghijklmnop" });
    json!({ "name": "odd", "command": "/usr/bin/python3", "args": [in_servers("unruly.py")], "env": env })
}

#[test]
fn a_change_is_previewed_and_then_asks_in_every_mode() {
    let project = Project::new(&[]);
    let agent = project.gated_with(|session| session.mode("auto".parse().unwrap()));
    let preview = agent.ok("mcp.add_server", unruly());
    assert!(preview.contains("It has no network.") && preview.contains("variable LEVEL\n"), "{preview}");
    let mut unasked = unruly();
    unasked["confirm"] = json!(true);
    assert!(agent.fails("mcp.add_server", unasked, ErrorKind::Denied, "toolcrib mcp add odd").contains("wants to add"));
    assert!(confirmed(&agent, "mcp.add_server", unruly(), Answer::No).1.is_err());
    assert_eq!(agent.ok("mcp.list_servers", json!({})), "There are no servers.");

    let (shown, done) = confirmed(&agent, "mcp.add_server", unruly(), Answer::Once);
    assert!(shown.contains("LEVEL=verbose") && shown.contains("API_TOKEN=…mnop"), "{shown}");
    assert!(done.unwrap().contains("odd works"));
    assert_eq!(agent.ok("odd.variable", json!({ "text": "API_TOKEN" })), "[redacted]");
    let told = format!("{:?}", project.gated().call("mcp.get_server", json!({ "name": "odd" })).unwrap());
    assert!(told.contains("API_TOKEN") && !told.contains("verbose") && !told.contains("mnop"), "{told}");
    assert_eq!(project.folders.data.join("servers.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    agent.fails("mcp.add_server", unruly(), ErrorKind::Conflict, "already");
}

#[test]
fn a_person_reads_the_grant_at_a_terminal() {
    let project = Project::new(&[]);
    let script = in_servers("unruly.py");
    let add = ["mcp", "add", "odd", "--tier", "sensitive", "--allow", "write=src", "--", "/usr/bin/python3", &script];
    project.cli(&add).fails(3, "wants to add the server `odd`");
    let (is_done, shown) = project.on_terminal(&add, "y\n");
    assert!(is_done && shown.contains("It can create, change and delete `src`."), "{shown}");
    assert!(project.mcp("tools odd", &[]).ok().contains("odd.echo (sensitive): Does echo"));
}

#[test]
fn turning_a_server_off_ends_its_calls_and_removing_it_takes_its_rules() {
    let project = Project::new(&[]);
    project.add_unruly("odd", "");
    project.config("# Mine\nrules.deny = ['odd.die', 'fs.write']\n");
    let (agent, is_stuck) = (project.gated(), Arc::new(AtomicBool::new(false)));
    let flag = is_stuck.clone();
    let hanging = agent.start(Call::new("odd.hang", json!({})).on_progress(move |_| flag.store(true, SeqCst)));
    wait_until("it hangs", || is_stuck.load(SeqCst));
    project.mcp("disable odd", &[]).ok();
    assert_eq!(assert_fails(hanging.wait(), ErrorKind::Denied, "odd").rule, Some(Rule::Grant));
    agent.fails("odd.echo", json!({}), ErrorKind::NotFound, "odd");
    project.mcp("test odd", &[]).fails(1, "turned off");

    project.mcp("enable odd", &[]).ok();
    agent.ok("odd.echo", json!({}));
    assert!(project.mcp("remove odd", &[]).ok().contains("odd.die"));
    let config = project.text("../toolcrib/config.toml");
    assert!(config.contains("# Mine") && config.contains("fs.write") && !config.contains("odd"), "{config}");
    agent.fails("odd.echo", json!({}), ErrorKind::NotFound, "odd");
}

#[test]
fn a_running_server_tells_its_client_of_a_new_one() {
    let project = Project::new(&[]);
    project.config("tools.pin = ['odd']");
    project.add_unruly("odd", "");
    project.mcp("disable odd", &[]).ok();
    let mut wire = project.serve("2025-11-25", &[]);
    project.mcp("enable odd", &[]).ok();
    assert_eq!(wire.message()["method"], "notifications/tools/list_changed");
    assert_eq!(wire.ok("odd_echo", json!({ "text": "hi" })), "hi");
}

#[test]
fn bad_settings_are_named_and_nothing_is_stored() {
    let project = Project::new(&[]);
    for (words, error) in [
        ("add Odd -- true", "not a server's name"),
        ("add fs -- true", "is a pack's name"),
        ("add odd", "either a command or a URL"),
        ("add odd --url https://a.test -- true", "either a command or a URL"),
        ("add odd --header a:b -- true", "a URL with headers"),
        ("add odd --env TOKEN -- true", "NAME=VALUE"),
        ("add odd --allow tools=fs.read -- true", "only read, write, folders, hosts and env"),
        ("add odd --allow read=../up -- true", "../up"),
        ("add odd -- docker run -i odd", "cannot start a container"),
        ("add odd --timeout 5 -- true", "unit"),
        ("add odd -- echo ${HOME}", "stands for nothing"),
    ] {
        project.mcp(words, &[]).fails(2, error);
    }
    project.mcp("get odd", &[]).fails(1, "no server `odd`");
    assert!(!project.folders.data.join("servers.json").exists());
}

#[test]
fn a_damaged_or_newer_file_is_left_alone_and_other_tools_work() {
    let project = Project::new(&[("a.txt", "one\n")]);
    for (text, words) in
        [("{ \"format\": 1, \"serv", "Mend it"), ("{ \"format\": 2, \"servers\": 5 }", "a newer Toolcrib")]
    {
        project.write("../toolcrib/data/servers.json", text);
        project.mcp("add odd -- true", &[]).fails(1, words);
        assert_eq!(project.text("../toolcrib/data/servers.json"), text);
        assert!(project.cli(&["call", "fs.read", "path=a.txt"]).ok().contains("one"));
    }
}

#[test]
fn servers_that_are_added_at_once_are_all_kept() {
    let project = Project::new(&[]);
    std::thread::scope(|scope| {
        for name in ["a", "b", "c"] {
            let project = &project;
            scope.spawn(move || project.add_unruly(name, ""));
        }
    });
    assert_eq!(project.mcp("list", &[]).ok().matches("15 tools").count(), 3);
}
