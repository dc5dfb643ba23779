//! Servers that are slow to start, hang, die or answer oddly.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use toolcrib::{Call, CancellationToken};

use crate::support::{ErrorKind, Project, assert_fails, json, wait_until};

#[test]
fn nothing_starts_until_a_tool_is_called_and_then_one_process_serves_the_session() {
    let project = Project::new(&[]);
    project.add_unruly("odd", "");
    let agent = project.gated();
    // A server that was started now would never list.
    project.tell_unruly(&json!({ "mute": true }));
    assert!(agent.ok("tools.load", json!({ "category": "odd" })).contains("Does echo"));
    project.tell_unruly(&json!({}));
    let calls = [(); 4].map(|()| agent.start(Call::new("odd.who", json!({}))));
    let names = calls.map(|call| call.wait().unwrap().text[..16].to_owned());
    assert!(names.iter().all(|name| *name == names[0]));
    assert_ne!(agent.subdivide().ok("odd.who", json!({})), names[0]);
    assert_eq!(agent.ok("odd.count", json!({})), "1");
}

#[test]
fn a_listing_is_tried_again_but_not_for_ever() {
    let project = Project::new(&[]);
    project.tell_unruly(&json!({ "unready": 2 }));
    assert!(project.add_unruly("odd", "").contains("odd works"));
    assert_eq!(project.gated().ok("odd.count", json!({})), "3");
    project.tell_unruly(&json!({ "unready": 99 }));
    project.mcp("test odd", &[]).fails(1, "still warming up");
}

#[test]
fn a_server_that_was_down_when_it_was_added_can_be_asked_again() {
    let project = Project::new(&[]);
    project.tell_unruly(&json!({ "unready": 99 }));
    project.add_unruly("odd", "");
    let agent = project.gated();
    project.tell_unruly(&json!({ "empty": 1 }));
    assert!(agent.ok("odd.reconnect", json!({})).contains("It lists 15 tools"));
    assert_eq!(agent.ok("odd.echo", json!({ "text": "hi" })), "hi");
    agent.fails("odd.reconnect", json!({}), ErrorKind::NotFound, "reconnect");
}

#[test]
fn a_server_with_only_the_newest_revision_works() {
    let project = Project::new(&[]);
    project.tell_unruly(&json!({ "modern": true }));
    assert!(project.add_unruly("odd", "").contains("MCP 2026-07-28"));
    assert_eq!(project.gated().ok("odd.echo", json!({ "text": "hi" })), "hi");
}

#[test]
fn a_server_that_dies_says_why_and_is_started_again() {
    let project = Project::new(&[]);
    project.add_unruly("odd", "");
    let agent = project.gated();
    let first = agent.ok("odd.who", json!({}));
    let message = agent.fails("odd.die", json!({}), ErrorKind::Transient, "status 7");
    assert!(message.contains("out of \\u{1b}[2J cheese"), "{message}");
    assert_ne!(agent.ok("odd.who", json!({})), first);
    agent.fails("odd.flood", json!({}), ErrorKind::Limit, "a message of over 32 MiB");
    assert_eq!(agent.ok("odd.echo", json!({ "text": "hi" })), "hi");
}

#[test]
fn a_server_that_cannot_start_is_kept_and_harms_no_other() {
    let project = Project::new(&[]);
    let added = project.mcp("add gone -- /usr/bin/python3 -c", &["import nothing_at_all"]).ok();
    assert!(added.contains("has not listed its tools") && added.contains("ModuleNotFoundError"), "{added}");
    let waiting = project.mcp("add shy --timeout 5s -- sh -c", &["echo sign in first >&2; sleep 600"]).ok();
    assert!(waiting.contains("last words on stderr:\nsign in first"), "{waiting}");
    assert!(project.mcp("add lost -- no-such-program", &[]).ok().contains("no-such-program"));
    project.add_unruly("odd", "");
    assert_eq!(project.cli(&["call", "odd.echo", "text=hi"]).ok().trim(), "hi");
    assert!(project.mcp("list", &[]).ok().contains("tools not listed yet"));
}

#[test]
fn a_hung_server_holds_no_slot_and_only_so_many_calls() {
    let project = Project::new(&[("a.txt", "one\n")]);
    project.add_unruly("stuck", "--timeout 10m");
    project.add_unruly("odd", "");
    project.config("limits.calls = 2");
    let (agent, stop, stuck) = (project.gated(), CancellationToken::new(), Arc::new(AtomicUsize::new(0)));
    let hang = |times| {
        let (call, stuck) = (Call::new("stuck.hang", json!({ "times": times })), stuck.clone());
        agent.start(call.cancel_with(stop.clone()).on_progress(move |report| {
            stuck.fetch_add(usize::from(report.message == "stuck"), SeqCst);
        }))
    };
    let hanging: Vec<_> = (0..16).map(hang).collect();
    wait_until("the server has every call", || stuck.load(SeqCst) == 16);
    agent.fails("stuck.echo", json!({}), ErrorKind::Limit, "16 calls under way");
    assert_eq!(agent.ok("odd.echo", json!({ "text": "hi" })), "hi");
    assert!(agent.ok("fs.read", json!({ "path": "a.txt" })).contains("one"));

    stop.cancel();
    assert!(hanging.into_iter().all(|call| call.wait().is_err()));
    wait_until("the server is told", || {
        agent.call("stuck.cancelled", json!({})).is_ok_and(|told| told.text.starts_with("16"))
    });
}

#[test]
fn a_server_that_stops_answering_is_replaced() {
    let project = Project::new(&[]);
    project.add_unruly("odd", "");
    project.mcp("update odd --timeout 3s", &[]).ok();
    let agent = project.gated();
    // On a busy machine even a start may take that long.
    let who = || {
        let mut name = None;
        wait_until("it answers", || {
            name = agent.call("odd.who", json!({})).ok();
            name.is_some()
        });
        name.unwrap().text[..16].to_owned()
    };
    let first = who();
    agent.fails("odd.wedge", json!({}), ErrorKind::Timeout, "mcp update odd --timeout");
    assert_ne!(who(), first);

    project.tell_unruly(&json!({ "mute": true }));
    let other = agent.subdivide();
    other.fails("odd.echo", json!({}), ErrorKind::Timeout, "did not list its tools within");
    other.fails("odd.who", json!({}), ErrorKind::Timeout, "odd");
}

#[test]
fn each_kind_of_content_becomes_a_result() {
    let project = Project::new(&[]);
    project.add_unruly("odd", "");
    let agent = project.gated();
    let give = |result| agent.call("odd.give", json!({ "result": result }));
    let content = json!([
        { "type": "text", "text": "one" },
        { "type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo=" },
        { "type": "image", "mimeType": "image/png", "data": "not base64!" },
        { "type": "audio", "mimeType": "audio/wav", "data": "AAAA" },
        { "type": "resource", "resource": { "uri": "note:a", "text": "two" } },
        { "type": "resource_link", "uri": "note:b", "name": "three" },
    ]);
    let output = give(json!({ "content": content })).unwrap();
    let text = "one\n[An image that models cannot read is left out.]\n[Audio is left out.]\nnote:a\ntwo\nthree: note:b";
    assert_eq!((output.text.as_str(), output.images[0].bytes.as_slice()), (text, &b"\x89PNG\r\n\x1a\n"[..]));

    let output = give(json!({ "content": [], "structuredContent": { "n": 1 } })).unwrap();
    assert_eq!((output.text.as_str(), output.data.as_deref()), (r#"{"n":1}"#, Some(r#"{"n":1}"#)));
    assert_fails(give(json!({ "content": [], "isError": true })), ErrorKind::Failed, "did not say why");
}
