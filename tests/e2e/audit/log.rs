//! What is written, and where.

use std::num::NonZeroUsize;
use std::os::unix::fs::PermissionsExt;

use toolcrib::{AuditEvent, AuditLog, AuditSink, Size};

use super::{REVISION, files, logged, logged_text};
use crate::support::*;

fn an_event(project: &Project) -> AuditEvent {
    let agent = project.agent();
    agent.fails("no.such", json!({}), ErrorKind::NotFound, "");
    agent.events().pop().unwrap()
}

fn small_log(project: &Project, files: usize) -> AuditLog {
    AuditLog::new(&project.folders).retain(NonZeroUsize::new(files).unwrap(), Size(4000))
}

#[test]
fn a_call_is_logged_from_its_start_to_its_end_for_the_user_alone() {
    let project = Project::new(&[]);
    project.cli(&["call", "fs_write", "path=a.txt", "content=one"]).ok();
    let [started, committed, ended] = ["started", "committed", "ended"].map(|event| logged(&project, event).remove(0));
    assert_eq!(
        json!([started["format"], started["tool"], started["workspace"], started["mode"], started["arguments"]]),
        json!([1, "fs.write", project.root, "execute", { "path": "a.txt", "content": "one" }])
    );
    assert_eq!(started["digest"].as_str().unwrap().len(), 64);
    assert_eq!(committed["changes"], json!([{ "path": "a.txt", "effect": "created" }]));
    assert!(ended["error"].is_null() && ended["result"].as_str().unwrap().contains("a.txt"), "{ended}");
    assert!(ended["duration_us"].as_u64().unwrap() > 0 && ended["session"] == started["session"]);
    humantime::parse_rfc3339(ended["time"].as_str().unwrap()).unwrap();

    let file = files(&project).remove(0);
    let modes = [file.parent().unwrap(), &file].map(|path| path.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o700, 0o600]);
}

#[test]
fn calls_that_are_turned_away_are_logged_with_their_arguments_and_rule() {
    let project = Project::new(&[]);
    project.cli(&["--mode", "plan", "call", "fs.write", "path=a", "content=b"]).fails(3, "mode");
    project.cli(&["call", "fs.nothing", "x=1"]).fails(2, "fs.nothing");
    let started: Vec<_> =
        logged(&project, "started").iter().map(|line| json!([line["tool"], line["arguments"]])).collect();
    assert_eq!(json!(started), json!([["fs.write", { "path": "a", "content": "b" }], ["fs.nothing", { "x": "1" }]]));
    assert_eq!(logged(&project, "refused")[0]["rule"], "mode");
    assert_eq!(logged(&project, "ended")[1]["error"], "not-found");
}

#[test]
fn large_arguments_and_results_make_small_lines() {
    let project = Project::new(&[]);
    let mut wire = project.serve(REVISION, &[]);
    wire.ok("fs_write", json!({ "content": "a line of text\n".repeat(20_000), "path": "big.txt" }));
    wire.ok("fs_read", json!({ "path": "big.txt" }));
    assert_eq!(logged(&project, "started")[0]["arguments"]["path"], "big.txt");
    assert!(logged_text(&project).len() < 8000, "{}", logged_text(&project));
}

#[test]
fn a_log_that_cannot_be_written_is_reported_once_and_loses_no_result() {
    let project = Project::new(&[("a.txt", "alpha\n"), ("../toolcrib/data/audit", "a file in the way")]);
    let ran = project.cli(&["call", "fs.read", "path=a.txt"]);
    assert_eq!(ran.stderr.matches("Cannot write the audit log").count(), 1, "{ran:?}");
    assert!(ran.ok().contains("alpha"));

    let mut wire = project.serve(REVISION, &[]);
    wire.ok("fs_read", json!({ "path": "a.txt" }));
    std::fs::remove_file(project.path("../toolcrib/data/audit")).unwrap();
    wire.ok("fs_read", json!({ "path": "a.txt" }));
    assert_eq!(logged(&project, "ended").len(), 1);
}

#[test]
fn a_server_goes_on_logging_after_the_log_is_deleted() {
    let project = Project::new(&[("a.txt", "alpha\n")]);
    let mut wire = project.serve(REVISION, &[]);
    wire.ok("fs_read", json!({ "path": "a.txt" }));
    std::fs::remove_dir_all(project.folders.data.join("audit")).unwrap();
    wire.ok("fs_read", json!({ "path": "a.txt" }));
    assert_eq!(logged(&project, "started")[0]["call"], 2);
}

#[test]
fn events_still_show_on_stderr_when_asked_for() {
    let project = Project::new(&[("a.txt", "alpha\n")]);
    assert_eq!(project.cli(&["call", "fs.read", "path=a.txt"]).stderr, "");
    let ran = Ran::of(project.command(&["call", "fs.read", "path=a.txt"]).env("TOOLCRIB_LOG", "info"), b"");
    assert!(ran.stderr.contains(r#""event":"ended""#), "{ran:?}");
    assert_eq!(logged(&project, "ended").len(), 2);
}

#[test]
fn hosts_that_write_and_rotate_at_once_lose_and_reorder_nothing() {
    let project = Project::new(&[]);
    let event = an_event(&project);
    std::thread::scope(|scope| {
        for host in 0..6 {
            let (log, mut event) = (small_log(&project, 10_000), event.clone());
            event.session = format!("host-{host}");
            scope.spawn(move || {
                for call in 1..=300 {
                    event.call = call;
                    log.record(event.clone());
                }
            });
        }
    });
    let lines = logged(&project, "ended");
    for host in 0..6 {
        let own = lines.iter().filter(|line| line["session"] == format!("host-{host}"));
        assert!(own.map(|line| line["call"].as_u64().unwrap()).eq(1..=300), "host {host}");
    }
    assert!(files(&project).len() > 20);
    assert_eq!(project.cli(&["--json", "trace", "host-3"]).json()["tools"][0]["count"], 300);
}

#[test]
fn only_the_latest_files_are_kept_and_an_idle_host_finds_them() {
    let project = Project::new(&[]);
    let (idle, busy, mut event) = (small_log(&project, 3), small_log(&project, 3), an_event(&project));
    idle.record(event.clone());
    (0..200).for_each(|_| busy.record(event.clone()));
    event.session = "idle".to_owned();
    idle.record(event);
    assert_eq!(files(&project).len(), 3);
    assert!(logged_text(&project).len() < 3 * 4500);
    assert_eq!(logged(&project, "ended").last().unwrap()["session"], "idle");
}
