//! What MCP asks of a client.

use crate::support::{Project, Value, json, wait_until};

#[test]
fn a_stdio_server_may_finish_once_its_input_is_closed() {
    let project = Project::new(&[]);
    project.add_unruly("odd", "--tier sensitive --allow write=.");
    project.tell_unruly(&json!({ "farewell": "after-a-call" }));
    project.cli(&["call", "odd.echo", "text=hi"]).ok();
    assert!(project.exists("after-a-call"));

    project.tell_unruly(&json!({ "farewell": "after-serving" }));
    let mut server = project.serve("2025-11-25", &[]);
    server.ok("odd_echo", json!({ "text": "hi" }));
    assert!(server.close() && project.exists("after-serving"));
}

#[test]
fn a_servers_batches_are_read_and_it_is_told_that_there_are_no_roots() {
    let project = Project::new(&[]);
    project.tell_unruly(&json!({ "batches": true }));
    assert!(project.add_unruly("odd", "--timeout 20s").contains("odd works"));
    let told = project.gated().ok("odd.echo", json!({ "text": "roots?" }));
    assert_eq!(told.parse::<Value>().unwrap()["error"]["code"], -32601, "{told}");
}

#[test]
fn a_server_with_no_handshake_is_asked_for_its_changes_and_given_its_state_back() {
    let project = Project::new(&[]);
    project.tell_unruly(&json!({ "modern": true }));
    project.add_unruly("odd", "--timeout 20s");
    let agent = project.gated();
    assert_eq!(agent.ok("odd.echo", json!({ "text": "rounds" })), "rounds");
    agent.ok("odd.announce", json!({}));
    wait_until("it is listed again", || agent.ok("odd.count", json!({})) == "2");
}
