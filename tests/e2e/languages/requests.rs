//! urllib, requests, httpx and fetch, against servers that the test starts.

use std::sync::{Mutex, mpsc};

use super::author::{JS, PYTHON};
use crate::network::servers::{Authority, Server, reply};
use crate::support::{Project, Value, json};

fn behaves(pack: &str, client: &str) {
    let (project, authority) = (Project::new(&[]), Authority::new());
    project.write("../ca.pem", &authority.pem);
    project.config(format!("network.ca_files = [{:?}]", project.path("../ca.pem")));
    let (secure, other) = (Server::secure(&authority, "sealed"), Server::saying("not for this pack"));
    let (away, long) = (format!("Location: {}\r\n", other.url("/")), "é".repeat(9000));
    let body = long.clone();
    let server = Server::start(move |seen, out| match seen.line.as_str() {
        "GET /old" => reply(out, "302 Found", "Location: /new?a=%20b\r\n", ""),
        "GET /new?a=%20b" => reply(out, "200 OK", "X-Reply: new\r\n", &body),
        "GET /away" => reply(out, "302 Found", &away, ""),
        "GET /broken" => Ok(()),
        "GET /pieces" => {
            out.write_all(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n2\r\nbc\r\n0\r\n\r\n")
        }
        "POST /echo" => reply(out, "201 Created", "", &seen.body),
        _ => reply(out, "404 Not Found", "", "no"),
    });
    let send = |site: &Server, url: String, body: Option<&str>| -> Value {
        let (mut args, site) = (json!({ "client": client, "url": url }), format!("site={}", site.host()));
        if let Some(body) = body {
            args["body"] = body.into();
        }
        let grant = ["--tier", "sensitive", "--allow", "all", "--set", &site];
        project
            .cli(&[&["--json", "--yes", "run", pack, "send", "--args", &args.to_string()], &grant[..]].concat())
            .json()
    };

    for (path, body, expected) in [
        ("/old", None, json!([200, "new", long])),
        ("/pieces", None, json!([200, null, "abc"])),
        ("/gone", None, json!([404, null, "no"])),
        ("/echo", Some("né\r\n"), json!([201, null, "né\r\n"])),
    ] {
        let outcome = send(&server, server.url(path), body);
        assert_eq!(outcome["data"], expected, "{outcome}");
    }
    assert!(server.seen().iter().all(|seen| seen.header("x-sample") == Some("yes")));
    let outcome = send(&secure, format!("https://{}/", secure.host()), None);
    assert_eq!(outcome["data"], json!([200, null, "sealed"]), "{outcome}");

    for url in [other.url("/"), server.url("/away")] {
        let error = send(&server, url, None)["error"].take();
        let message = error["message"].as_str().unwrap();
        assert!(
            error["kind"] == "denied" && message.contains("(rule: manifest). ") && message.contains("hosts"),
            "{error}"
        );
    }
    assert_eq!(other.connections(), 0);
    let error = send(&server, server.url("/broken"), None)["error"].take();
    assert!(error["kind"] == "transient" && error["message"].as_str().unwrap().contains(&server.host()), "{error}");
}

#[test]
fn urllib() {
    behaves(&PYTHON, "urllib");
}

#[test]
fn requests() {
    behaves(&PYTHON, "requests");
}

#[test]
fn httpx() {
    behaves(&PYTHON, "httpx");
}

#[test]
fn async_httpx() {
    behaves(&PYTHON, "async httpx");
}

#[test]
fn fetch() {
    behaves(&JS, "fetch");
}

#[test]
fn fetch_takes_its_options_from_a_request() {
    let (release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let server = Server::start(move |seen, out| match seen.line.as_str() {
        "GET /old" => reply(out, "302 Found", "Location: /new\r\n", ""),
        "GET /never" => held.lock().unwrap().recv().or(Ok(())),
        _ => reply(out, "200 OK", "", ""),
    });
    let (with, site) = (format!("with={}", server.url("/")), format!("site={}", server.host()));
    let call = ["--json", "--yes", "run", &JS, "try-out", "what=options", &with];
    let ran = Project::new(&[]).cli(&[&call[..], &["--tier", "sensitive", "--allow", "all", "--set", &site]].concat());
    drop(release);
    assert_eq!(ran.json()["data"], json!([302, "TimeoutError"]), "{ran:#?}");
}
