//! server-filesystem from npm, and mcp-server-time from PyPI.

use super::in_servers;
use crate::support::{ErrorKind, Project, Value, json};

fn with_filesystem(flags: &str) -> Project {
    let project = Project::new(&[("a.txt", "one\n"), (".env", "KEY=hunter2\n"), ("docs/b.md", "two\n")]);
    let program = in_servers("node_modules/.bin/mcp-server-filesystem");
    let added = project.mcp(&format!("add files {flags} --"), &[&program, "${workspaceFolder}"]).ok();
    assert!(added.contains("files works"), "{added}");
    project
}

#[test]
fn granted_safe_the_filesystem_server_reads_and_cannot_write() {
    let project = with_filesystem("--tier safe --allow write=.");
    let (agent, at) = (project.gated(), |path| project.path(path));
    assert!(agent.ok("files.list_allowed_directories", json!({})).contains(project.root.to_str().unwrap()));
    assert_eq!(agent.ok("files.read_text_file", json!({ "path": at("a.txt") })), "one\n");

    agent.fails("files.write_file", json!({ "path": at("new.txt"), "content": "x" }), ErrorKind::Failed, "EROFS");
    let edits = json!([{ "oldText": "one", "newText": "two" }]);
    agent.fails("files.edit_file", json!({ "path": at("a.txt"), "edits": edits }), ErrorKind::Failed, "EROFS");
    assert!(!project.exists("new.txt") && project.text("a.txt") == "one\n");
    agent.fails("files.read_text_file", json!({ "path": at(".env") }), ErrorKind::Failed, "EACCES");
}

#[test]
fn granted_more_it_writes_just_where_it_may() {
    let project = with_filesystem("--tier sensitive --allow write=docs");
    let (agent, write) = (project.gated(), |path| json!({ "path": project.path(path), "content": "x" }));
    agent.ok("files.write_file", write("docs/new.md"));
    assert_eq!(project.text("docs/new.md"), "x");
    agent.fails("files.write_file", write("new.txt"), ErrorKind::Failed, "EROFS");
}

#[test]
fn the_time_server_reaches_an_mcp_client() {
    let project = Project::new(&[]);
    project.mcp("add time --", &["true"]).fails(2, "such as `time-mcp`");
    let added =
        project.mcp("add clock --", &[&in_servers(".venv/bin/mcp-server-time"), "--local-timezone", "UTC"]).ok();
    assert!(added.contains("clock works") && added.contains("2 tools"), "{added}");
    for revision in ["2025-11-25", "2026-07-28"] {
        let mut wire = project.serve(revision, &[]);
        assert!(wire.hello["instructions"].as_str().unwrap().contains("clock"));
        assert!(wire.tools().iter().all(|tool| !tool["name"].as_str().unwrap().starts_with("clock")));
        assert!(wire.ok("tools_load", json!({ "category": "clock" })).contains("target_timezone"));
        let times = json!({ "source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Kolkata" });
        let converted = wire.ok("tools_call", json!({ "name": "clock_convert_time", "arguments": times }));
        assert_eq!(converted.parse::<Value>().unwrap()["time_difference"], "+5.5h");
    }
    project.cli(&["call", "clock.get_current_time", "timezone=Mars"]).fails(1, "Invalid timezone");
}
