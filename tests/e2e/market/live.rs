//! A running host follows the store.

use toolcrib::{Answer, Call, Rule};

use super::{AUTHOR, Stall, Tiny};
use crate::retention::{entries, sweep_by};
use crate::support::{ErrorKind, Person, Probe, Wire, assert_fails, json, steps, wait_until};

const CHANGED: &str = "notifications/tools/list_changed";

fn is_listed(wire: &mut Wire, tool: &str) -> bool {
    wire.tools().iter().any(|listed| listed["name"] == tool)
}

fn await_notice(wire: &mut Wire) {
    while !wire.notifications.drain(..).any(|notice| notice["method"] == CHANGED) {
        let next = wire.message();
        wire.notifications.push(next);
    }
}

#[test]
fn a_server_sees_installs_updates_grants_and_removals() {
    for revision in ["2025-11-25", "2026-07-28"] {
        let stall = Stall::new();
        stall.config("tools.pin = ['csv']");
        stall.publish(Tiny::new("csv", "1.0.0").wiping("sensitive"));
        let mut wire = stall.serve(revision, &[]);
        if revision == "2026-07-28" {
            wire.send("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
            assert_eq!(wire.message()["method"], "notifications/subscriptions/acknowledged");
        }
        assert!(!is_listed(&mut wire, "csv_which"));

        stall.install("csv");
        await_notice(&mut wire);
        assert!(is_listed(&mut wire, "csv_wipe"));
        assert_eq!(wire.ok("csv_wipe", json!({})), "10000");

        stall.publish(Tiny::new("csv", "1.1.0").wiping("sensitive"));
        stall.run("update").ok();
        assert_eq!(wire.ok("csv_wipe", json!({})), "10100");
        stall.run("revoke csv --tier safe").ok();
        assert_eq!(wire.call("tools_call", json!({ "name": "csv_wipe" }))["isError"], true);
        assert!(!is_listed(&mut wire, "csv_wipe") && is_listed(&mut wire, "csv_which"));

        stall.operate("revoke", "csv@1.1.0 --reason leaks").ok();
        stall.run("market refresh").ok();
        assert!(wire.call("csv_which", json!({})).to_string().contains("is revoked: `leaks`"));
        stall.run("remove csv").ok();
        assert!(!wire.ok("tools_list", json!({})).contains("csv"));
    }
}

#[test]
fn a_servers_instructions_name_just_the_packs_that_it_may_use() {
    let stall = Stall::new();
    ["csv", "denied", "bare"].iter().for_each(|name| stall.stock(name, &["1.0.0"]));
    stall.publish(Tiny::new("late", "1.0.0").with("modes = ['auto']"));
    stall.install("csv denied bare late");
    stall.run("revoke bare").ok();
    stall.config("rules.deny = ['den*']");
    let mut wire = stall.serve("2025-11-25", &[]);
    assert!(
        wire.hello["instructions"]
            .as_str()
            .unwrap()
            .contains(&format!("categories: {}, csv.", crate::support::UNLISTED)),
        "{}",
        wire.hello
    );
    wire.ok("tools_load", json!({ "category": "csv" }));
    assert!(is_listed(&mut wire, "csv_which"));
}

#[test]
fn a_narrower_grant_ends_a_running_call_and_a_wider_one_does_not() {
    let stall = Stall::new();
    stall.publish(Probe::new());
    stall.install("probe --allow read --allow write");
    let agent = stall.agent();
    let start = |mark: &str| {
        let script = json!([{ "do": "write", "path": mark }, { "do": "await", "path": format!("{mark}.go") }, { "do": "write", "path": format!("{mark}.done") }]);
        let started = agent.start(Call::new("probe.sensitive", steps(script)));
        wait_until("the call runs", || stall.exists(mark));
        started
    };
    let first = start("first");
    stall.run("grant probe tools=fs.read").ok();
    agent.ok("probe.safe", steps(json!({ "do": "call", "tool": "fs.read", "arguments": { "path": "a.txt" } })));
    stall.write("first.go", "");
    first.wait().unwrap();

    let second = start("second");
    stall.run("revoke probe write").ok();
    assert_fails(second.wait(), ErrorKind::Denied, "granted less during the call");
    assert!(!stall.exists("second.done") && agent.refusals().contains(&Rule::Grant));
}

#[test]
fn an_approval_does_not_outlive_the_grant() {
    let stall = Stall::new();
    stall.publish(Probe::new());
    stall.install("probe");
    let person = Person::new();
    let agent = stall.agent_with(&[], |session| session.approver(person.clone()));
    let call = agent.start(Call::new("probe.dangerous", steps(json!({ "do": "write", "path": "b.txt" }))));
    let asked = person.asked();
    stall.run("revoke probe").ok();
    asked.answer_if_open(Answer::Once);
    assert_fails(call.wait(), ErrorKind::Denied, "during the call");
    assert!(!stall.exists("b.txt"));
}

#[test]
fn removing_a_pack_ends_its_jobs() {
    let stall = Stall::new();
    stall.publish(Probe::new().edited("tools = \"*\"", "programs = \"*\""));
    stall.install("probe");
    let agent = stall.agent();
    // The job holds a lock for as long as it lives.
    agent.ok("probe.sensitive", steps(json!({ "do": "start-job", "text": "flock held sleep 600" })));
    let is_held = || std::fs::File::open(stall.path("held")).is_ok_and(|file| file.try_lock().is_err());
    wait_until("the job runs", is_held);
    let state = entries(stall.folders.data.join("workspaces")).remove(0);
    agent.ok("probe.sensitive", steps(json!({ "do": "store", "path": "key", "durable": true })));
    assert_eq!(entries(state.join("sandboxes")).len(), 1);
    stall.run("remove probe").ok();
    wait_until("the job has ended", || !is_held());

    // Its scratch folder and its store go too, and the session that is still open lets go of both.
    assert!(entries(state.join("sandboxes")).is_empty());
    let is_of_the_pack = |file: std::path::PathBuf| {
        ["trash", "stores"]
            .iter()
            .any(|name| file.starts_with(&stall.folders.data) && file.iter().any(|part| part == *name))
    };
    wait_until("they are closed", || {
        !entries("/proc/self/fd").iter().flat_map(|link| link.read_link()).any(is_of_the_pack)
    });
    sweep_by(&stall, || drop(agent.ok("fs.list", json!({}))));
    assert!(entries(stall.folders.data.join("trash")).is_empty());
}

#[test]
fn a_durable_store_is_its_publishers_and_goes_with_its_pack_in_every_workspace() {
    let stall = Stall::unadded();
    let install = |name: &str, version: &str, key: &str| {
        let file = stall.signed(Probe::new().named(name).edited("1.0.0", version).into(), key);
        stall.install(&format!("{file} --key {key}.pub --no-compile"));
    };
    ["probe", "probe-two"].into_iter().for_each(|name| install(name, "1.0.0", AUTHOR));
    stall.write("../other/a.txt", "");
    let here = stall.agent();
    let there = here.in_session(here.session.host().session(stall.path("../other")));
    let durably = |step: &str| steps(json!({ "do": step, "path": "key", "text": "kept", "durable": true }));
    for (agent, tool) in [(&here, "probe.safe"), (&there, "probe.safe"), (&here, "probe-two.safe")] {
        assert_ne!(agent.ok(tool, durably("load")), "kept", "{tool}");
        agent.ok(tool, durably("store"));
    }
    install("probe", "1.1.0", super::OPERATOR);
    assert_ne!(here.ok("probe.safe", durably("load")), "kept");

    stall.run("remove probe").ok();
    let files = super::files_in(&stall.path("../toolcrib/data/workspaces")).into_keys();
    assert_eq!(files.filter(|file| file.to_string_lossy().contains("/stores/")).count(), 1);
    assert_eq!(here.ok("probe-two.safe", durably("load")), "kept");
    // A session that had it open starts again too.
    install("probe", "1.0.0", AUTHOR);
    assert_ne!(there.ok("probe.safe", durably("load")), "kept");
    there.ok("probe.safe", durably("store"));
}

#[test]
fn an_instance_ends_with_its_version_and_state_with_its_publisher() {
    let stall = Stall::unadded();
    let install = |version: &str, key: &str| {
        let file = stall.signed(Probe::new().for_the_session().edited("1.0.0", version).into(), key);
        stall.install(&format!("{file} --key {key}.pub"));
    };
    install("1.0.0", AUTHOR);
    let agent = stall.agent();
    let step = |step: &str| agent.ok("probe.safe", steps(json!({ "do": step, "path": "key", "text": "kept" })));
    step("store");
    assert_eq!([step("count"), step("count")], ["1", "2"]);
    install("1.1.0", AUTHOR);
    assert_eq!([step("count"), step("load")], ["1", "kept"]);
    install("1.2.0", super::OPERATOR);
    assert_ne!(step("load"), "kept");
}

#[test]
fn a_store_in_the_workspace_is_hidden_and_a_lock_file_protected() {
    let stall = Stall::unadded();
    let run = |words: &str| {
        let mut command = stall.command(&words.split(' ').collect::<Vec<_>>());
        crate::support::Ran::of(command.env("TOOLCRIB_STORE", stall.path("store")), b"")
    };
    run("market add main ../market --key ../operator.key.pub").ok();
    run("call fs.write path=store/state.json content=x").fails(3, "belongs to Toolcrib itself");
    run("call fs.write path=toolcrib.lock content=x").fails(3, "(rule: protected)");
}
