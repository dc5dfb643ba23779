//! `toolcrib trace`.

use std::io::Write;

use super::{REVISION, files, logged};
use crate::support::*;

/// A log of calls that ended, each a session, a tool, an error and microseconds.
fn plant(project: &Project, file: &str, calls: impl IntoIterator<Item = Value>) {
    let line = |call: Value| {
        let line = json!({ "format": 1, "time": "2030-01-02T03:04:05.678901Z", "session": call[0], "call": 1,
            "tool": call[1], "event": "ended", "error": call[2], "duration_us": call[3] });
        format!("{line}\n")
    };
    project.write(&format!("../toolcrib/data/audit/{file}"), calls.into_iter().map(line).collect::<String>());
}

#[test]
fn commands_of_one_program_that_the_guard_passed_share_a_line() {
    let project = Project::new(&[("a", "one\n")]);
    project.git(&["init", "--quiet"]);
    project.cli(&["call", "git.status"]).ok();
    let text = project.cli(&["trace"]).ok();
    assert!(text.matches("allowed (guard): ").count() == 1 && text.contains(" commands of `git`\n"), "{text}");
    assert!(project.cli(&["--json", "trace"]).ok().contains("rev-parse"));

    project.cli(&["call", "exec.run", "command=echo hi"]).ok();
    let text = project.cli(&["trace"]).ok();
    assert!(text.contains("allowed (guard): `echo hi`\n"), "{text}");
}

#[test]
fn the_timeline_nests_calls_and_shows_refusals_approvals_and_commits() {
    let project = Project::new(&[(".env", "A=1\n")]);
    let pack = Probe::new().save(&project, "probe.wasm");
    let arguments = steps(json!([
        { "do": "call", "tool": "fs.write", "arguments": { "path": "a", "content": "b" } },
        { "do": "call", "tool": "fs.read", "arguments": { "path": ".env" }, "quietly": true },
    ]));
    let arguments = arguments.to_string();
    project
        .cli(&["--yes", "run", &pack, "dangerous", "--tier", "dangerous", "--allow", "all", "--args", &arguments])
        .ok();

    let text = project.cli(&["trace"]).ok();
    let mut rest = text.as_str();
    for part in [
        project.root.to_str().unwrap(),
        "  #1 probe.dangerous {\"steps\":",
        "  #1   asked, answer once: probe.dangerous",
        "    #2 fs.write {\"path\":\"a\"",
        "    #2   committed change 1: created a\n",
        "    #2   ok in ",
        "    #3   refused (hidden): ",
        "    #3   error (denied) in ",
        "  #1   ok in ",
        "\nfs.read               1       1 ",
        "\nfs.write              1       0 ",
    ] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in its place:\n{text}")).1;
    }
}

#[test]
fn the_default_is_this_workspaces_latest_session() {
    let project = Project::new(&[("a.txt", "alpha\n"), ("b.txt", "beta\n"), ("../other/c.txt", "gamma\n")]);
    project.cli(&["trace"]).fails(2, "no session");
    assert_eq!(project.cli(&["trace", "--list"]).ok(), "No sessions yet.\n");
    project.cli(&["call", "fs.read", "path=a.txt"]).ok();
    project.cli(&["call", "fs.read", "path=b.txt"]).ok();
    project.cli(&["--root", "../other", "call", "fs.read", "path=c.txt"]).ok();
    let ids: Vec<_> =
        logged(&project, "ended").iter().map(|line| line["session"].as_str().unwrap().to_owned()).collect();

    project.config("not a config");
    assert_eq!(project.cli(&["--json", "trace"]).json()["session"]["id"], ids[1]);
    assert!(project.cli(&["trace", &ids[2][..8]]).ok().contains("gamma"));
    let listed = project.cli(&["--json", "trace", "--list"]).json();
    let listed: Vec<_> = listed["sessions"].as_array().unwrap().iter().map(|session| &session["id"]).collect();
    assert_eq!(json!(listed), json!([ids[1], ids[0]]));
    assert!(project.cli(&["trace", "--list"]).ok().lines().nth(1).unwrap().starts_with(&ids[1]));
}

#[test]
fn figures_are_by_nearest_rank_over_every_file() {
    let project = Project::new(&[]);
    let call = |n: u64| json!(["abc1", "fs.grep", n.is_multiple_of(10).then_some("failed"), n * 1000]);
    plant(&project, "00000009.jsonl", (51..=100).rev().map(call));
    plant(&project, "00000010.jsonl", (1..=50).map(call).chain([json!(["abd2", "fs.grep", null, 2_500_000])]));
    assert_eq!(
        project.cli(&["--json", "trace", "abc"]).json()["tools"],
        json!([{ "tool": "fs.grep", "count": 100, "failures": 10, "p50_us": 50_000, "p95_us": 95_000, "max_us": 100_000 }])
    );
    assert!(
        project.cli(&["trace", "abd"]).ok().ends_with("fs.grep       1       0     2.50 s     2.50 s     2.50 s\n")
    );
    project.cli(&["trace", "ab"]).fails(2, "2 sessions start with `ab`");
    project.cli(&["trace", "x"]).fails(2, "trace --list");
}

#[test]
fn a_torn_line_is_passed_over_and_spoils_no_other() {
    let project = Project::new(&[("a.txt", "alpha\n")]);
    let mut wire = project.serve(REVISION, &[]);
    wire.ok("fs_read", json!({ "path": "a.txt" }));
    let mut file = std::fs::OpenOptions::new().append(true).open(&files(&project)[0]).unwrap();
    file.write_all(b"{\"format\":1,\"time\":\"20\xc3").unwrap();
    assert!(project.cli(&["trace"]).ok().contains("Passed over 1 line of the log"));

    wire.ok("fs_read", json!({ "path": "a.txt" }));
    let trace = project.cli(&["--json", "trace"]).json();
    let started = trace["events"].as_array().unwrap().iter().filter(|event| event["event"] == "started");
    assert_eq!((started.count(), &trace["unreadable_lines"]), (2, &json!(1)));
}

#[test]
fn logged_text_cannot_act_on_a_terminal_or_forge_a_line() {
    let nasty = "x\u{1b}[2J\r\u{202e}\u{9b}\nforged";
    let project = Project::new(&[("a.txt", nasty)]);
    let mut wire = project.serve(REVISION, &[]);
    wire.ok("fs_read", json!({ "path": "a.txt" }));
    wire.call("fs_read", json!({ "path": nasty }));
    wire.request("tools/call", json!({ "name": nasty }));
    let text = project.cli(&["trace"]).ok();
    assert!(!text.contains(['\u{1b}', '\r', '\u{202e}', '\u{9b}']) && !text.contains("\nforged"), "{text:?}");
    assert!(text.contains("x\\u{1b}[2J"), "{text}");
}
