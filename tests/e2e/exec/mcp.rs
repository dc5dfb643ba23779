//! The exec pack over MCP.

use super::{is_alive, unique_seconds, until_there_is};
use crate::support::{Project, json, wait_until};

const REVISIONS: [&str; 2] = ["2025-11-25", "2026-07-28"];

#[test]
fn the_five_schemas_are_small() {
    let project = Project::new(&[]);
    let mut tools = project.serve(REVISIONS[1], &[]).tools();
    tools.retain(|tool| tool["name"].as_str().unwrap().starts_with("exec_"));
    let size = json!(tools).to_string().len();
    assert!(tools.len() == 5 && size < 2_500, "{} tools, {size} bytes", tools.len());
}

#[test]
fn a_command_can_neither_write_to_the_protocol_nor_read_from_it() {
    let project = Project::new(&[]);
    for revision in REVISIONS {
        let mut server = project.serve(revision, &[]);
        // The client fails on any line that is not JSON-RPC.
        assert_eq!(server.ok("exec_run", json!({ "command": "echo out; echo err >&2; cat" })), "out\nerr");
        let failed = server.call("exec_run", json!({ "command": "echo kept; false" }));
        assert!(
            failed["isError"] == true && failed["content"][0]["text"].as_str().unwrap().contains("kept"),
            "{failed}"
        );
    }
}

#[test]
fn a_waiting_command_sends_progress() {
    let project = Project::new(&[]);
    let mut server = project.serve(REVISIONS[0], &[]);
    let arguments = json!({ "command": format!("{}; echo done", until_there_is("go")) });
    server.send("tools/call", json!({ "name": "exec_run", "arguments": arguments, "_meta": { "progressToken": 7 } }));
    while !server.message()["params"]["message"].as_str().is_some_and(|message| message.starts_with("Running for")) {}
    project.write("go", "");
    assert_eq!(server.response()["result"]["content"][0]["text"], "done");
}

#[test]
fn cancelling_ends_the_command() {
    let (project, seconds) = (Project::new(&[]), unique_seconds(4));
    let mut server = project.serve(REVISIONS[0], &[]);
    let id = server
        .send("tools/call", json!({ "name": "exec_run", "arguments": { "command": format!("sleep {seconds}") } }));
    wait_until("the command runs", || is_alive(&seconds));
    server.notify("notifications/cancelled", json!({ "requestId": id }));
    wait_until("the command ends", || !is_alive(&seconds));
}

#[test]
fn jobs_end_with_the_host() {
    let (project, seconds) = (Project::new(&[]), unique_seconds(5));
    let mut server = project.serve(REVISIONS[1], &[]);
    server.ok("exec_start", json!({ "command": format!("sleep {seconds}") }));
    wait_until("the job runs", || is_alive(&seconds));
    assert!(server.close());
    wait_until("the job ends", || !is_alive(&seconds));
}

#[test]
fn a_long_command_turns_into_a_job_before_the_client_gives_up() {
    let project = Project::new(&[]);
    let mut server = project.serve(REVISIONS[1], &[]);
    let text = server.ok("exec_run", json!({ "command": format!("echo early; {}; echo late", until_there_is("go")) }));
    assert!(text.starts_with("early\n[Job "), "{text}");
    project.write("go", "");
    let more =
        json!({ "id": super::word_after(&text, "id="), "offset": super::word_after(&text, "offset="), "wait": 40 });
    assert!(server.ok("exec_tail", more).starts_with("late\n"));
}
