//! How sessions end: by revocation, by idleness, and with the server.

use rustix::process::Signal;

use super::client::Client;
use super::{EVERYTHING, HANDSHAKE, STATELESS, Service, say, until_go};
use crate::exec::{is_alive, unique_seconds};
use crate::support::{json, steps, wait_until};

/// Starts a job, and returns what `is_alive` knows it by.
fn start_job(client: &Client, test: u32) -> String {
    let seconds = unique_seconds(test);
    client.ok("exec_start", json!({ "command": format!("sleep {seconds}") }));
    wait_until("the job runs", || is_alive(&seconds));
    seconds
}

#[test]
fn revoking_a_token_ends_its_calls_streams_and_jobs_and_no_others() {
    let service = Service::start("");
    let ada = service.token("ada", &EVERYTHING);
    let bob = service.token("bob", &[&EVERYTHING[..], &["--tenant", "ada"]].concat());
    let (hers, his) = ([start_job(&ada, 611), start_job(&ada.named("part"), 612)], start_job(&bob, 613));
    let clients = [STATELESS, HANDSHAKE].map(|revision| ada.speaking(revision));
    let calls = clients.each_ref().map(|client| client.start("probe_safe", until_go()));
    let (streams, mut other) = (clients.each_ref().map(Client::listen), bob.start("probe_safe", until_go()));
    service.wait_for_calls("ada", 3);

    service.cli(&["token", "revoke", "ada"]).ok();
    clients.iter().for_each(|client| drop(client.list().send().expect(401, "revoked")));
    for (mut call, mut stream) in calls.into_iter().zip(streams) {
        assert!(call.outcome().unwrap_err().contains("The session was closed"));
        assert_eq!(stream.message(), None);
    }
    wait_until("her jobs end", || !hers.iter().any(|job| is_alive(job)));
    service.write("../bob/go", "");
    assert!(other.outcome().is_ok() && is_alive(&his));

    // The name can be used again, and that does not bring the old secret back.
    assert_eq!(service.token("ada", &[]).ok("probe_safe", say("anew")), "anew");
    ada.list().send().expect(401, "revoked");
}

#[test]
fn a_tenant_with_no_token_left_does_not_keep_its_host() {
    let service = Service::start("");
    // Each host that has a listener follows the store on a thread of its own.
    let hosts = || {
        let threads = std::fs::read_dir(format!("/proc/{}/task", service.child.id())).unwrap().flatten();
        let names = threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("comm")));
        names.filter(|name| name.trim() == "toolcrib-store").count()
    };
    let _streams = ["ada", "bob"].map(|name| service.token(name, &[]).listen());
    wait_until("both have a host", || hosts() == 2);
    service.cli(&["token", "revoke", "ada"]).ok();
    service.token("eve", &[]).list().send().expect(200, "");
    wait_until("only his is left", || hosts() == 1);
}

#[test]
fn a_token_that_is_revoked_while_its_body_arrives_runs_nothing() {
    let service = Service::start("");
    let call = service.token("ada", &EVERYTHING).calling("fs_write", json!({ "path": "made", "content": "x" }));
    call.send_after(|| drop(service.cli(&["token", "revoke", "ada"]).ok())).expect(401, "revoked");
    assert!(!service.exists("../ada/made"));
}

#[test]
fn ending_a_conversation_ends_its_calls() {
    let service = Service::start("");
    let ada = service.token("ada", &[]).speaking(HANDSHAKE);
    let _call = ada.start("probe_safe", until_go());
    service.wait_for_calls("ada", 1);
    assert!((200..300).contains(&ada.http("DELETE").send().status()));
    service.wait_for_calls("ada", 0);
    assert_eq!(ada.list().send().status(), 404);
}

#[test]
fn an_idle_session_expires_and_a_busy_one_does_not() {
    let service = Service::start("[http]\nsession_idle = '2s'");
    let ada = service.token("ada", &EVERYTHING);
    let sessions = || service.metric("sessions{tenant=\"ada\"}");
    let store = json!({ "do": "store", "path": "key", "text": "kept" });
    let load = json!({ "do": "load", "path": "key" });
    let mut busy = ada.named("busy").start("probe_safe", steps(json!([store, { "do": "await", "path": "go" }, load])));
    service.wait_for_calls("ada", 1);
    let (conversation, seconds) = (ada.speaking(HANDSHAKE), unique_seconds(621));
    let command = format!("echo begun; exec sleep {seconds}");
    let started = ada.named("idle").ok("exec_start", json!({ "command": command, "ready": "begun", "wait": 120 }));
    assert!(started.contains("[Ready.]"), "{started}");
    ada.ok("probe_safe", steps(store));

    wait_until("only the token's and the busy one are left", || sessions() == 2);
    wait_until("the job ends", || !is_alive(&seconds));
    assert_eq!(conversation.list().send().status(), 404);
    assert_eq!(ada.ok("probe_safe", steps(load.clone())), "kept");
    service.write("../ada/go", "");
    assert_eq!(busy.outcome().unwrap(), "ok\nok\nkept");

    wait_until("none is left", || sessions() == 0);
    assert_eq!(ada.ok("probe_safe", steps(load)), "(no output)");
}

#[test]
fn sigterm_lets_running_calls_finish_and_takes_no_more() {
    let mut service = Service::start("[http]\ndrain_time = '1h'");
    let ada = service.token("ada", &["--tier", "dangerous"]);
    let job = start_job(&ada, 631);
    let clients = [STATELESS, HANDSHAKE].map(|revision| ada.able_to_ask().speaking(revision));
    let streams = clients.each_ref().map(Client::listen);
    let calls = clients.each_ref().map(|client| client.start("probe_safe", until_go()));
    let mut asking = clients[1].start("probe_dangerous", say("approved"));
    let question = asking.message().unwrap();
    service.wait_for_calls("ada", 3);

    service.terminate();
    wait_until("it drains", || service.get("/health").send().status() == 503);
    assert_eq!(service.metric("draining"), 1);
    for (client, mut stream) in clients.iter().zip(streams) {
        client.list().send().expect(503, "shutting down");
        while stream.message().is_some() {}
    }
    let answer = json!({ "id": question["id"], "result": { "action": "accept", "content": { "answer": "once" } } });
    clients[1].post(answer).send().expect(202, "");
    assert_eq!(asking.outcome().unwrap(), "approved");
    service.write("../ada/go", "");
    for mut call in calls {
        assert_eq!(call.outcome().unwrap(), "ok");
    }
    assert_eq!(service.exit_status(), Some(0));
    wait_until("the job ends", || !is_alive(&job));
}

#[test]
fn a_call_that_outlasts_the_drain_is_ended() {
    let mut service = Service::start("[http]\ndrain_time = '100ms'");
    let mut call = service.token("ada", &[]).start("probe_safe", until_go());
    service.wait_for_calls("ada", 1);
    service.terminate();
    assert!(call.outcome().unwrap_err().contains("The session was closed"));
    assert_eq!(service.exit_status(), Some(0));
    assert!(service.text("../log").contains("`drain_time` under [http]"));
}

#[test]
#[cfg(target_os = "linux")]
fn under_nohup_a_hangup_does_not_count() {
    let mut service = Service::start_under("nohup", "[http]\ndrain_time = '1h'");
    let mut call = service.token("ada", &[]).start("probe_safe", until_go());
    service.wait_for_calls("ada", 1);
    // Otherwise the second of these would end the call.
    service.signal(Signal::HUP);
    service.terminate();
    wait_until("it drains", || service.text("../log").contains("A second signal"));
    service.write("../ada/go", "");
    assert_eq!(call.outcome().unwrap(), "ok");
    assert_eq!(service.exit_status(), Some(0));
}

#[test]
fn a_second_signal_does_not_wait() {
    let mut service = Service::start("[http]\ndrain_time = '1h'");
    let _call = service.token("ada", &[]).start("probe_safe", until_go());
    service.wait_for_calls("ada", 1);
    service.terminate();
    wait_until("it drains", || service.text("../log").contains("A second signal"));
    service.terminate();
    assert_eq!(service.exit_status(), Some(1));
}

#[test]
fn a_session_follows_the_operators_rules_and_its_tenants_and_keeps_its_workspaces() {
    let service = Service::start("[rules]\ndeny = ['probe.safe']");
    // These two start with the same rules, but only one of them has them from its workspace too.
    service.write("../bob/.toolcrib/config.toml", "[rules]\ndeny = ['probe.safe']");
    let (ada, bob) = (service.token("ada", &[]), service.token("bob", &["--tenant", "ada"]));
    let runs = || [&ada, &bob].map(|client| client.start("probe_safe", say("hi")).outcome().is_ok());
    assert_eq!(runs(), [false, false]);
    service.config("# No rules.");
    assert_eq!(runs(), [true, false]);
    service.write("../toolcrib/tenants/ada/config.toml", "[rules]\ndeny = ['probe']");
    assert_eq!(runs(), [false, false]);
}
