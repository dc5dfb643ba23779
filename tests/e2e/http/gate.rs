//! What is refused before it reaches MCP.

use super::client::{Client, Reply, Request};
use super::{HANDSHAKE, Service, say};
use crate::support::{Project, json, wait_until};

/// A call that leaves a file behind if it gets through.
fn write(client: &Client, content: &str) -> Request {
    client.calling("fs_write", json!({ "path": "made", "content": content }))
}

#[test]
fn a_missing_or_wrong_token_is_refused() {
    let service = Service::start("");
    let ada = service.token("ada", &["--tier", "sensitive"]);
    let mut bare = write(&ada, "x").without("Authorization").send();
    bare.expect(401, "toolcrib token add");
    assert_eq!(bare.header("www-authenticate").unwrap(), "Bearer");

    let stored = service.path("../toolcrib/data/tokens").read_dir().unwrap();
    let digests = stored.map(|file| file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned());
    for wrong in digests.chain([ada.secret[..ada.secret.len() - 1].to_owned(), "ada".to_owned()]) {
        write(&ada, "x").bearer(&wrong).send().expect(401, "unknown, or was revoked");
    }
    write(&ada, "x").header("Authorization", &format!("Basic {}", ada.secret)).send().expect(401, "Bearer");
    write(&ada, "x").and_header("Authorization", "Bearer other").send().expect(401, "Bearer");
    write(&ada, "x").bearer(&service.metrics_token).send().expect(403, "metrics alone");
    // An id is no substitute.
    let known = ada.speaking(HANDSHAKE);
    for request in [write(&known, "x"), known.http("GET"), known.http("DELETE")] {
        request.without("Authorization").send().expect(401, "Bearer");
    }
    assert!(!service.exists("../ada/made"));
    write(&known, "x").send().outcome().unwrap();
    assert!(service.exists("../ada/made"));
}

#[test]
fn a_foreign_origin_is_refused() {
    let service = Service::start("[http]\norigins = ['https://app.example.com']");
    let ada = service.token("ada", &["--tier", "sensitive"]);
    let foreign = ["https://evil.example", "null", "http://app.example.com", "https://app.example.com.evil.example"];
    for origin in foreign.into_iter().chain(["http://127.0.0.1:1", ""]) {
        let mut reply = write(&ada, "x").header("Origin", origin).send();
        reply.expect(403, "`origins` under [http]");
        assert_eq!(reply.header("access-control-allow-origin"), None);
    }
    assert!(!service.exists("../ada/made"));

    for origin in ["https://app.example.com", &format!("http://127.0.0.1:{}", service.port)] {
        let asking = Request::new(service.port, "OPTIONS", "/mcp").header("Origin", origin);
        let mut preflight = asking.header("Access-Control-Request-Headers", "authorization").send();
        assert_eq!(
            (preflight.status(), preflight.header("access-control-allow-headers").unwrap()),
            (204, "authorization".into())
        );
        let mut reply = ada.list().header("Origin", origin).send();
        reply.expect(200, "fs_read");
        assert_eq!(reply.header("access-control-allow-origin").unwrap(), origin);
    }
}

#[test]
fn a_foreign_host_is_refused() {
    let service = Service::start("[http]\nhosts = ['tools.example.com']");
    let ada = service.token("ada", &["--tier", "sensitive"]);
    for host in ["evil.example", "localhost.evil.example", "evil.example@localhost", "192.0.2.1", ""] {
        write(&ada, "x").header("Host", host).send().expect(403, "`hosts` under [http]");
    }
    // After DNS rebinding, a page's origin is its host.
    write(&ada, "x").header("Host", "evil.example").header("Origin", "http://evil.example").send().expect(403, "Host");
    write(&ada, "x").without("Host").send().expect(403, "Host");
    assert!(!service.exists("../ada/made"));
    for host in ["localhost:1", "[::1]:1", "Tools.Example.com"] {
        ada.list().header("Host", host).send().expect(200, "fs_read");
    }
    service.get("/health").header("Host", "balancer.example").send().expect(200, "ok");
    service.get("/elsewhere").send().expect(404, "/mcp");
}

#[test]
fn an_oversized_body_is_refused_however_it_comes() {
    let service = Service::start("[http]\nbody = '64KiB'");
    let (ada, large) = (service.token("ada", &["--tier", "sensitive"]), "x".repeat(1 << 20));
    write(&ada, &large).send().expect(413, "`body` under [http]");
    write(&ada, &large[..64 << 10]).chunked().send().expect(413, "`body` under [http]");
    // The refusal does not wait for the body.
    write(&ada, "x").header("Content-Length", "99999999999").send().expect(413, "`body` under [http]");
    assert!(!service.exists("../ada/made"));
    write(&ada, &large[..60 << 10]).chunked().send().outcome().unwrap();
}

#[test]
fn a_slow_client_is_dropped() {
    let config = "[http]\nheader_time = '2s'\nbody_time = '2s'\n[limits]\nresult_chars = 16000000";
    let service = Service::start(config);
    let ada = service.token("ada", &[]);
    let (silent, half) = (Reply::to(service.port, ""), Reply::to(service.port, "POST /mcp HTTP/1.1\r\nHost: loc"));
    let mut unread =
        ada.start("probe_safe", json!({ "steps": [{ "do": "say", "text": "many words ", "count": 1_000_000 }] }));
    ada.list().header("Content-Length", "5000").send().expect(408, "`body_time` under [http]");
    silent.wait_for_the_close();
    half.wait_for_the_close();
    assert_eq!(unread.status(), 200);
    wait_until("only the scraper is connected", || service.metric("http_connections") == 1);
    assert_eq!(ada.ok("probe_safe", say("on time")), "on time");
}

#[test]
fn a_mistake_in_the_flags_or_the_settings_stops_the_start() {
    let project = Project::new(&[]);
    project.cli(&["serve", "--http", "example.com:80"]).fails(2, "is not an address");
    project.cli(&["serve", "--http", "0", "--mode", "auto"]).fails(2, "`toolcrib token add`");
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    project.cli(&["serve", "--http", &taken.local_addr().unwrap().to_string()]).fails(1, "Use another address or port");
    for (setting, words) in
        [("origins = ['*']", "with no `*`"), ("hosts = ['http://a']", "a name alone"), ("bdy = 1", "`body`?")]
    {
        project.config(format!("[http]\n{setting}")).cli(&["serve", "--http", "0"]).fails(2, words);
    }
}
