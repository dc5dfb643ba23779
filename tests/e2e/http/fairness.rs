//! One token cannot starve another. Each test shows the other served while the first still holds all that it can.

use std::sync::mpsc::channel;

use super::client::Reply;
use super::{HANDSHAKE, Service, say, until_go};
use crate::support::{json, steps, wait_until};

#[test]
fn of_slots() {
    const SENT: usize = 20;
    // With a share of 100, only the slot that each tenant has to itself is left.
    for (share, admitted) in [(25, 4), (100, 16)] {
        let service = Service::start(&format!("[limits]\ncalls = 8\nqueue = 8\ntenant_share = {share}"));
        let [ada, bob] = ["ada", "bob"].map(|name| service.token(name, &[]));
        // A second token gets her tenant no more.
        let (twin, (ended, outcomes)) = (service.token("twin", &["--tenant", "ada", "--root", "../ada"]), channel());
        for client in [&ada, &twin].into_iter().cycle().take(SENT) {
            let (mut reply, ended) = (client.start("probe_safe", until_go()), ended.clone());
            std::thread::spawn(move || ended.send(reply.outcome()));
        }
        let next = || outcomes.recv_timeout(std::time::Duration::from_secs(120)).unwrap();
        for _ in admitted..SENT {
            assert!(next().unwrap_err().contains("`queue` under [limits]"));
        }

        assert_eq!(bob.ok("probe_safe", say("served")), "served");
        assert!(outcomes.try_recv().is_err());
        service.write("../ada/go", "");
        (0..admitted).for_each(|_| assert_eq!(next().unwrap(), "ok"));
    }
}

#[test]
fn of_the_processor() {
    let service = Service::start("[limits]\ncpu = '1h'");
    let [ada, bob] = ["ada", "bob"].map(|name| service.token(name, &["--tier", "sensitive"]));
    service.write("../bob/a.txt", "read");
    let spin = |number| steps(json!([{ "do": "write", "path": format!("{number}") }, { "do": "spin" }]));
    let spinning: Vec<_> = (0..8).map(|number| ada.start("probe_sensitive", spin(number))).collect();
    wait_until("all spin", || (0..8).all(|number| service.exists(&format!("../ada/{number}"))));

    assert!(bob.ok("fs_read", json!({ "path": "a.txt" })).contains("read"));
    assert_eq!(service.metric("calls_running{tenant=\"ada\"}"), 8);
    // On 2026-07-28, hanging up is how a call is cancelled.
    drop(spinning);
    service.wait_for_calls("ada", 0);
}

#[test]
fn of_connections() {
    let service = Service::start("[http]\nconnections = 12\nheader_time = '1h'");
    let [ada, bob] = ["ada", "bob"].map(|name| service.token(name, &[]));
    let mut held = [(); 3].map(|()| ada.start("probe_safe", until_go()));
    service.wait_for_calls("ada", 3);
    ada.list().send().expect(429, "`connections` under [http]");

    // Nor does it help to keep her token to herself.
    let mut nameless: Vec<_> = (0..30).map(|_| Reply::to(service.port, "POST /mcp HT")).collect();
    assert_eq!(bob.ok("probe_safe", say("served")), "served");
    nameless.remove(0).wait_for_the_close();
    service.write("../ada/go", "");
    held.iter_mut().for_each(|call| assert_eq!(call.outcome().unwrap(), "ok"));
}

#[test]
fn of_room_for_bodies() {
    let service = Service::start("[http]\nbody = '64KiB'");
    let [ada, bob] = ["ada", "bob"].map(|name| service.token(name, &[]));
    let large = || steps(json!({ "do": "await", "path": "go", "text": "x".repeat(60 << 10) }));
    let _held = [(); 8].map(|()| ada.start("probe_safe", large()));
    service.wait_for_calls("ada", 8);
    ada.calling("fs_glob", json!({ "pattern": "x".repeat(60 << 10) })).send().expect(429, "too large together");
    service.write("../bob/go", "");
    assert_eq!(bob.ok("probe_safe", large()), "ok");
}

#[test]
fn of_room_for_bodies_by_hanging_up() {
    let service = Service::start("[http]\nbody = '64KiB'");
    let ada = service.token("ada", &[]).speaking(HANDSHAKE);
    let large = || steps(json!({ "do": "await", "path": "go", "text": "x".repeat(60 << 10) }));
    let held = [(); 8].map(|()| ada.start("probe_safe", large()));
    service.wait_for_calls("ada", 8);
    // Before 2026-07-28 the calls go on, and so their arguments stay in memory.
    drop(held);
    wait_until("only the scraper is connected", || service.metric("http_connections") == 1);
    assert_eq!(ada.start("probe_safe", large()).status(), 429);
    service.write("../ada/go", "");
    wait_until("there is room again", || ada.start("probe_safe", large()).status() == 200);
}

#[test]
fn of_memory_by_many_small_values() {
    let service = Service::start("[http]\nbody = '64KiB'");
    let ada = service.token("ada", &[]);
    ada.calling("probe_safe", json!({ "steps": vec![0; 20_000] })).send().expect(413, "too many JSON values");
    // In a string they are only text.
    let text = "\\\",:[{".repeat(4_000);
    assert_eq!(ada.ok("probe_safe", say(&text)), text);
}

#[test]
fn of_memory_by_handshakes() {
    let service = Service::start("");
    let info = json!({ "name": "x".repeat(1 << 20), "version": "1" });
    let hello = json!({ "protocolVersion": HANDSHAKE, "capabilities": {}, "clientInfo": info });
    let request = service.token("ada", &[]).post(json!({ "id": 1, "method": "initialize", "params": hello }));
    request.without("MCP-Protocol-Version").send().expect(413, "handshake is too large");
    assert_eq!(service.metric("sessions{tenant=\"ada\"}"), 1);
}

#[test]
fn of_sessions() {
    let service = Service::start("[http]\nsessions = 2");
    let [ada, bob] = ["ada", "bob"].map(|name| service.token(name, &[]));
    let [first, second, third] = [(); 3].map(|()| ada.speaking(HANDSHAKE));
    // The one that was idle longest made room.
    assert_eq!(first.list().send().status(), 404);
    let _streams = [second.listen(), third.listen()];
    ada.initialize(HANDSHAKE).send().expect(429, "`sessions` under [http]");
    second.list().send().expect(200, "fs_read");

    for name in ["one", "two", "one"] {
        ada.named(name).list().send().expect(200, "fs_read");
    }
    let refused = ada.named("three").list().send().response();
    assert!(refused["error"]["message"].as_str().unwrap().contains("may name 2 sessions"), "{refused}");
    bob.speaking(HANDSHAKE).named("three").list().send().expect(200, "fs_read");
}
