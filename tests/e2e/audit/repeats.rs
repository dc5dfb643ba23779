//! The repeated-call notice.

use super::{REVISION, logged};
use crate::support::*;

const NOTICE: &str = "times in a row";

fn project() -> Project {
    Project::new(&[("a.txt", "alpha\n"), ("b.txt", "beta\n")])
}

fn read(path: &str) -> Value {
    json!({ "path": path })
}

/// Whether each of so many identical reads carries the notice.
fn noticed(agent: &Agent, count: usize) -> Vec<bool> {
    (0..count).map(|_| agent.ok("fs.read", read("a.txt")).contains(NOTICE)).collect()
}

#[test]
fn the_note_starts_at_the_third_call_and_grows_firmer() {
    let project = project();
    let agent = project.agent();
    assert!(!agent.ok("fs.read", json!({ "path": "a.txt", "limit": 9 })).contains(NOTICE));
    assert!(!agent.ok("fs_read", json!({ "limit": "9", "path": "a.txt" })).contains(NOTICE));
    let wrapped = json!({ "name": "fs.read", "arguments": { "path": "a.txt", "limit": 9 } });
    let texts: Vec<_> = (3..=11).map(|_| agent.ok("tools.call", wrapped.clone())).collect();
    assert!(texts.iter().all(|text| text.contains("alpha")));
    for (count, words) in [(3, "3 times in a row. If"), (4, "unlikely to help"), (6, "[Stop:"), (11, "10 or more")] {
        assert!(texts[count - 3].contains(words), "{}", texts[count - 3]);
    }
}

#[test]
fn the_mark_outlasts_a_restart_until_a_different_call() {
    let project = project();
    let mut wire = project.serve(REVISION, &[]);
    (0..3).for_each(|_| drop(wire.ok("fs_read", read("a.txt"))));
    drop(wire);
    assert!(project.cli(&["trace"]).ok().contains("Marked: "));
    assert!(project.cli(&["trace", "--list"]).ok().contains("repeating"));
    // A person's own call is no part of the model's run.
    project.cli(&["call", "fs.read", "path=b.txt"]).ok();

    let mut wire = project.serve(REVISION, &[]);
    assert!(wire.ok("fs_read", read("a.txt")).contains("4 times in a row"));
    assert!(!wire.ok("fs_read", read("b.txt")).contains(NOTICE));
    drop(wire);
    let trace = project.cli(&["trace"]).ok();
    assert!(trace.contains("repeated: the same call 4 times") && !trace.contains("Marked: "), "{trace}");
    assert!(!project.serve(REVISION, &[]).ok("fs_read", read("a.txt")).contains(NOTICE));
    assert_eq!((logged(&project, "repeated").len(), logged(&project, "moved-on").len()), (2, 1));
}

#[test]
fn a_user_message_ends_the_run_for_good() {
    let project = project();
    let agent = project.agent();
    assert_eq!(noticed(&agent, 3), [false, false, true]);
    agent.session.note_user_message();
    assert_eq!(json!(agent.events().last())["event"], "moved-on");
    assert_eq!(noticed(&agent, 3), [false, false, true]);
    project.agent().session.note_user_message();
    assert_eq!(noticed(&project.agent(), 1), [false]);
}

#[test]
fn calls_that_fail_count_too() {
    let project = project();
    let agent = project.probed(Probe::new());
    for (tool, arguments) in
        [("fs.read", json!({ "pth": 1 })), ("fs.raed", json!({})), ("probe.dangerous", steps(json!([])))]
    {
        let noticed = [(); 3].map(|()| agent.call(tool, arguments.clone()).unwrap_err().message.contains(NOTICE));
        assert_eq!(noticed, [false, false, true], "{tool}");
    }
}

#[test]
fn polling_tools_nested_calls_and_one_shot_sessions_have_no_notice() {
    let project = project();
    let agent = project.probed(Probe::new());
    (0..4).for_each(|_| assert_eq!(agent.ok("probe.safe", steps(json!({ "do": "say", "text": "hi" }))), "hi"));
    let step = json!({ "do": "call", "tool": "fs.read", "arguments": read("a.txt") });
    assert!(!agent.ok("probe.sensitive", steps(json!(vec![step; 4]))).contains(NOTICE));
    assert_eq!(noticed(&project.one_shot(), 4), [false; 4]);
    assert_eq!(noticed(&agent, 2), [false; 2]);
    assert!(!project.folders.data.join("workspaces").exists(), "ordinary calls keep nothing on disk");
}
