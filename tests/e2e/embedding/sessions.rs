//! Sub-sessions, closing, and event streams.

use toolcrib::{Bounds, Call, Mode, Rule, Tier};

use crate::support::{Agent, ErrorKind, Probe, Project, json, steps, wait_until};

fn mode(name: &str) -> Mode {
    name.parse().unwrap()
}

fn within(agent: &Agent, bounds: &Bounds) -> Agent {
    agent.in_session(agent.session.sub_session().bounds(bounds))
}

#[test]
fn bounds_hold_for_file_tools_commands_and_nested_calls() {
    let project = Project::new(&[("docs/a.md", "one\n"), ("src/b.rs", "two\n"), ("private.txt", "three\n")]);
    let agent = project.probed(Probe::new());
    let sub = within(&agent, &Bounds::default().read(["docs", "src"]).unwrap().write(["docs"]).unwrap());
    sub.ok("fs.write", json!({ "path": "docs/new.md", "content": "x" }));
    sub.refused("fs.write", json!({ "path": "src/new.rs", "content": "x" }), Rule::Bounds);
    sub.refused("fs.read", json!({ "path": "private.txt" }), Rule::Bounds);
    assert!(!sub.ok("fs.grep", json!({ "pattern": "two|three" })).contains("private"));
    let nested = json!([{ "do": "call", "tool": "fs.read", "arguments": { "path": "private.txt" } }]);
    sub.fails("probe.safe", steps(nested), ErrorKind::Denied, "private.txt");

    let printed = sub.ok("exec.run", json!({ "command": "cat src/b.rs private.txt; touch src/x docs/y; true" }));
    assert!(printed.contains("two") && !printed.contains("three"), "{printed}");
    assert!(project.exists("docs/y") && !project.exists("src/x"));
    sub.refused("exec.run", json!({ "command": "true", "unconfined": true }), Rule::Bounds);
    assert!(agent.ok("fs.read", json!({ "path": "private.txt" })).contains("three"));
}

#[test]
fn a_sub_session_cannot_be_widened() {
    let project = Project::new(&[("a.txt", "one\n")]);
    let agent = project.agent();
    let sub = within(&agent, &Bounds::default().tools(["fs", "tools"]).unwrap().tier(Tier::Safe));
    let wider = Bounds::default().tools(["*"]).unwrap().tier(Tier::Dangerous);
    for narrow in [&sub, &sub.subdivide(), &within(&sub, &wider)] {
        narrow.session.set_mode(mode("auto"));
        narrow.refused("fs.write", json!({ "path": "b.txt", "content": "x" }), Rule::Bounds);
        narrow.refused("tools.call", json!({ "name": "git.status" }), Rule::Bounds);
        assert!(narrow.session.tools().iter().all(|tool| tool.tier == Tier::Safe && tool.name.pack() != "git"));
        assert!(narrow.ok("fs.read", json!({ "path": "a.txt" })).contains("one"));
    }
}

#[test]
fn the_parents_mode_holds_there_now_and_later() {
    let project = Project::new(&[]);
    let agent = project.probed(Probe::new());
    let sub = agent.in_session(agent.session.sub_session().mode(mode("auto")));
    sub.fails("probe.dangerous", steps(json!([])), ErrorKind::Denied, "dangerous");
    sub.ok("fs.write", json!({ "path": "a.txt", "content": "x" }));
    agent.session.set_mode(mode("plan"));
    sub.refused("fs.write", json!({ "path": "b.txt", "content": "x" }), Rule::Mode);
}

#[test]
fn closing_a_session_ends_its_sub_sessions_calls_and_no_others() {
    let project = Project::new(&[]);
    let agent = project.agent();
    let parent = agent.in_session(agent.session.host().session(&project.root));
    let sub = within(&parent, &Bounds::default());
    let started = sub.start(Call::new("exec.run", json!({ "command": "touch started; sleep 600" })));
    wait_until("it runs", || project.exists("started"));
    parent.session.close();
    assert!(started.wait().is_err() && sub.call("fs.list", json!({})).is_err());
    assert!(agent.ok("fs.list", json!({})).contains("started"));
}

#[test]
fn a_stream_has_its_own_sessions_events_in_order() {
    let project = Project::new(&[(".env", "A=1")]);
    let agent = project.agent();
    let (other, mut own, mut all) = (agent.subdivide(), agent.session.events(), agent.session.host().events());
    other.ok("fs.list", json!({}));
    agent.refused("fs.read", json!({ "path": ".env" }), Rule::Hidden);
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        assert_eq!(all.next().await.unwrap().tool, "fs.list");
        let mut names = Vec::new();
        while names.last().is_none_or(|name| name != "ended") {
            let event = own.next().await.unwrap();
            assert_eq!(event.tool, "fs.read");
            names.push(json!(event)["event"].clone());
        }
        assert_eq!(names, ["started", "allowed", "refused", "ended"]);
    });
}

#[test]
fn a_stream_ends_when_its_session_is_closed_or_dropped() {
    let project = Project::new(&[]);
    let agent = project.agent();
    let (closed, dropped) = (agent.subdivide(), agent.subdivide());
    let streams = [&closed, &dropped].map(|one| (one.session.events(), one.ok("fs.list", json!({}))).0);
    closed.session.close();
    drop(dropped);
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        for mut stream in streams {
            let mut last = None;
            while let Some(event) = stream.next().await {
                last = Some(json!(event)["event"].clone());
            }
            assert_eq!(last, Some(json!("ended")));
        }
    });
}

#[test]
fn a_secret_is_kept_from_a_sub_session_and_from_its_parent() {
    let project = Project::new(&[("a.txt", "hunter2 swordfish")]);
    let parent = project.agent();
    let sub = within(&parent, &Bounds::default());
    parent.session.redact("hunter2");
    sub.session.redact("swordfish");
    for agent in [&parent, &sub] {
        assert!(agent.ok("fs.read", json!({ "path": "a.txt" })).contains("[redacted] [redacted]"));
    }
}
