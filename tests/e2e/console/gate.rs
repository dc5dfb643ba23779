//! Who the console answers.

use super::served::Console;
use crate::http::client::{Reply, Request};
use crate::support::{Project, json};

const ROUTES: [(&str, &str); 12] = [
    ("GET", "/api/state"),
    ("POST", "/api/answer"),
    ("GET", "/api/sessions/a"),
    ("GET", "/api/sessions/a/calls/1"),
    ("GET", "/api/sessions/a/changes/1"),
    ("POST", "/api/sessions/a/changes/1/undo"),
    ("GET", "/api/packs"),
    ("GET", "/api/rules"),
    ("POST", "/api/rules"),
    ("OPTIONS", "/api/rules"),
    ("DELETE", "/api/unknown"),
    ("GET", "/api/"),
];

#[test]
fn everything_under_api_needs_the_token() {
    let project = Project::new(&[]);
    let (console, other) = (Console::start(&project), Console::start(&project));
    let token = &console.token;
    for (method, path) in ROUTES {
        let request = || console.request(method, path);
        request().without("Authorization").send().expect(401, "toolcrib console");
        for wrong in ["", &token[..63], &format!("{token}0"), &other.token] {
            request().bearer(wrong).send().expect(401, "");
        }
        request().without("Authorization").header("Cookie", &format!("token={token}")).send().expect(401, "");
        Request::new(console.port, method, &format!("{path}?token={token}")).send().expect(401, "");
    }
    console.request("GET", "/api/unknown").send().expect(404, "GET /api/unknown");
    for path in ["//api/state", "/x/../api/state", "/../Cargo.toml", "/%2e%2e/Cargo.toml"] {
        Request::new(console.port, "GET", path).send().expect(404, "");
    }
}

#[test]
fn another_origin_or_host_is_refused_even_with_the_token() {
    let project = Project::new(&[]);
    let console = Console::start(&project);
    let port = console.port;
    for path in ["/", "/api/state"] {
        let request = || console.request("GET", path);
        for origin in ["http://evil.example", "null", "", "http://127.0.0.1:1", &format!("https://127.0.0.1:{port}")] {
            let mut reply = request().header("Origin", origin).send();
            reply.expect(403, "its own page");
            assert_eq!(reply.header("access-control-allow-origin"), None);
        }
        request().and_header("Origin", "http://evil.example").send().expect(403, "its own page");
        for host in ["evil.example", "127.0.0.1.evil.example", "evil.example@127.0.0.1"] {
            let host = format!("{host}:{port}");
            request().header("Host", &host).header("Origin", &format!("http://{host}")).send().expect(403, "only as");
        }
        request().without("Origin").send().expect(200, "");
        // As through a tunnel.
        request().header("Host", "localhost:9").header("Origin", "http://localhost:9").send().expect(200, "");
    }
}

#[test]
fn every_answer_keeps_the_page_to_itself_and_none_has_the_token() {
    let project = Project::new(&[]);
    let console = Console::start(&project);
    for (path, status, kind) in [("/", 200, "text/html"), ("/api/state", 200, "json"), ("/none", 404, "json")] {
        let mut reply = console.request("GET", path).send();
        assert!(!reply.expect(status, "").contains(&console.token));
        assert!(reply.header("content-type").unwrap().contains(kind));
        let policy = reply.header("content-security-policy").unwrap();
        let parts = ["default-src 'none'", "script-src 'self';", "frame-ancestors 'none'"];
        assert!(parts.iter().all(|part| policy.contains(part)) && !policy.contains("unsafe"), "{policy}");
        let headers = ["x-content-type-options", "cache-control", "referrer-policy", "set-cookie"];
        assert_eq!(json!(headers.map(|name| reply.header(name))), json!(["nosniff", "no-store", "no-referrer", null]));
    }
    let has_token = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains(&console.token);
    for part in ["cmdline", "environ"] {
        assert!(!has_token(std::fs::read(format!("/proc/{}/{part}", console.child.id())).unwrap()));
    }
    let found = project.program("grep").args(["-rqF", &console.token]).arg(project.path("../")).status();
    assert_eq!(found.unwrap().code(), Some(1));
}

#[test]
fn a_bad_body_is_refused_with_its_cause() {
    let project = Project::new(&[]);
    let console = Console::start(&project);
    let answer = |body: &str| console.request("POST", "/api/answer").body(body.to_owned());
    answer("{").send().expect(400, "JSON is wrong");
    answer(r#"{"id":"a","anwser":"once"}"#).send().expect(400, "anwser");
    answer(r#"{"id":"../x","answer":"once"}"#).send().expect(404, "no longer waits");
    answer("{}").header("Content-Type", "text/plain").send().expect(400, "application/json");
    answer(&" ".repeat(300 << 10)).send().expect(413, "256 KiB");
    answer(&" ".repeat(300 << 10)).chunked().send().expect(413, "256 KiB");
}

#[test]
fn connections_with_no_token_cannot_keep_the_person_out() {
    let project = Project::new(&[]);
    let console = Console::start(&project);
    let body = json!({ "id": "a", "answer": "no" }).to_string();
    let mut idle = Vec::new();
    let mut reply = console.request("POST", "/api/answer").body(body).send_after(|| {
        idle.extend((0..100).map(|_| Reply::to(console.port, "GET / HT")));
        console.get("/api/state");
    });
    reply.expect(404, "no longer waits");
    idle.remove(0).wait_for_the_close();
}

#[test]
fn it_takes_a_port_and_no_yes() {
    let project = Project::new(&[]);
    project.cli(&["--tenant", "nobody", "console"]).fails(2, "no tenant");
    let mut console = Console::start(&project);
    assert!(console.url.len() > console.origin.len() + 64);
    let taken = console.port.to_string();
    project.cli(&["console", "--port", &taken]).fails(1, "Give another port");
    project.cli(&["--yes", "console", "--port", &taken]).fails(2, "does not take --yes");
    rustix::process::kill_process(rustix::process::Pid::from_child(&console.child), rustix::process::Signal::TERM)
        .unwrap();
    assert!(console.child.wait().unwrap().success());
}
