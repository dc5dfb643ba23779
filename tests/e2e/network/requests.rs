//! The `http` import.

use std::time::Duration;

use toolcrib::{Answer, Call, CancellationToken, Rule};

use super::servers::{Authority, Server, reply};
use super::{assert_has, reaching, run_probe};
use crate::support::{Agent, ErrorKind, Person, Project, Ran, Value, assert_fails, json, steps, wait_until};

fn get(url: &str) -> Value {
    with(url, json!({}))
}

fn with(url: &str, mut step: Value) -> Value {
    (step["do"], step["text"]) = (json!("fetch"), json!(url));
    steps(step)
}

fn attended(project: &Project, hosts: &[&str]) -> (Agent, std::sync::Arc<Person>) {
    let person = Person::new();
    (project.agent_with(&[reaching(hosts)], |session| session.approver(person.clone())), person)
}

#[test]
fn a_pack_reaches_a_host_that_it_was_granted_and_no_other() {
    let (project, server, other) = (Project::new(&[]), Server::saying("hello"), Server::saying("no"));
    let agent =
        project.probed(reaching(&[&server.host(), &other.host()]).allow(&[&format!("hosts={}", server.host())]));
    let text = agent.ok("probe.safe", with(&server.url("/a?b=c#d"), json!({ "headers": { "X-Name": "Zoë" } })));
    assert!(text.starts_with("200 ") && text.ends_with("\nhello"), "{text}");
    assert_eq!((server.lines(), server.seen()[0].header("x-name")), (vec!["GET /a?b=c".to_owned()], Some("Zoë")));

    let message = agent.refused("probe.safe", get(&other.url("/")), Rule::Grant);
    assert_has(&message, &[&format!("`--allow hosts={}`", other.host())]);
    agent.refused("probe.safe", get("file:///notes"), Rule::Network);
    assert_eq!(other.connections(), 0);
}

#[test]
fn a_wildcard_reaches_no_local_address_until_the_user_names_it() {
    let (project, server) = (Project::new(&[]), Server::saying("hello"));
    let (host, port) = (server.host(), server.address.port());
    // A manifest that names it gains nothing while the person has granted only `*`.
    for probe in [reaching(&["*"]), reaching(&[&host]).allow(&["hosts=*"])] {
        let agent = project.probed(probe);
        for spelling in ["127.0.0.2", "0x7f.2", "2130706434", "[::ffff:127.0.0.2]"] {
            let message = agent.refused("probe.safe", get(&format!("http://{spelling}:{port}/")), Rule::Network);
            assert_has(&message, &["a loopback address", &format!("add \"{host}\" to `allow`")]);
        }
    }
    assert_eq!(server.connections(), 0);
    project.config(format!("network.allow = ['{host}']"));
    assert_has(&project.probed(reaching(&["*"])).ok("probe.safe", get(&server.url("/"))), &["hello"]);
}

#[test]
fn deny_wins_over_a_grant_and_over_allow() {
    let (project, server) = (Project::new(&[]), Server::saying("hello"));
    project.config(format!("[network]\nallow = ['{}']\ndeny = ['127.0.0.2']", server.host()));
    let message =
        project.probed(reaching(&[&server.host()])).refused("probe.safe", get(&server.url("/")), Rule::Network);
    assert_has(&message, &["`deny`"]);
    assert_eq!(server.connections(), 0);
}

#[test]
fn the_address_that_a_name_has_is_checked_before_connecting() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let (project, host) = (Project::new(&[]), format!("localhost:{}", listener.local_addr().unwrap().port()));
    project.config("network.deny = ['127.0.0.1', '::1']");
    let request = with(&format!("http://{host}/"), json!({ "timeout": 5000 }));
    project.probed(reaching(&[&host])).refused("probe.safe", request, Rule::Network);
    assert!(listener.accept().is_err());
}

#[test]
fn each_redirect_is_checked_and_takes_no_credentials_to_another_host() {
    let (project, end) = (Project::new(&[]), Server::saying("arrived"));
    let start = Server::redirecting("302 Found", end.url("/end"));
    let request = with(&start.url("/"), json!({ "headers": { "Authorization": "Bearer abc" } }));
    project.probed(reaching(&[&start.host()])).refused("probe.safe", request.clone(), Rule::Manifest);
    project.probed(reaching(&[&start.host(), "*"])).refused("probe.safe", request.clone(), Rule::Network);
    assert_eq!(end.connections(), 0);

    let text = project.probed(reaching(&[&start.host(), &end.host()])).ok("probe.safe", request);
    assert_has(&text, &[&format!("200 {}", end.url("/end")), "arrived"]);
    assert_eq!(start.seen()[0].header("authorization"), Some("Bearer abc"));
    assert_eq!(end.seen()[0].header("authorization"), None);
}

#[test]
fn redirects_may_be_relative_and_are_counted() {
    let (project, server) = (Project::new(&[]), Server::redirecting("301 Moved", "./guide/".to_owned()));
    let agent = project.probed(reaching(&[&server.host()]));
    let twice = with(&server.url("/docs/old"), json!({ "redirects": 2 }));
    agent.fails("probe.safe", twice, ErrorKind::Limit, "more than 2 times");
    assert_eq!(server.lines(), ["GET /docs/old", "GET /docs/guide/", "GET /docs/guide/guide/"]);
    let text = agent.ok("probe.safe", with(&server.url("/"), json!({ "redirects": 0 })));
    assert_has(&text, &["301 ", "location: ./guide/"]);
}

#[test]
fn a_safe_tool_sends_only_a_bare_get_or_head() {
    let (project, server) = (Project::new(&[]), Server::saying("hello"));
    let (agent, _person) = attended(&project, &[&server.host()]);
    for step in [json!({ "method": "POST" }), json!({ "method": "delete" }), json!({ "body": "secret" })] {
        agent.refused("probe.safe", with(&server.url("/"), step), Rule::Tier);
    }
    let split = with(&server.url("/"), json!({ "headers": { "A": "b\r\n\r\nPOST / HTTP/1.1" } }));
    agent.fails("probe.safe", split, ErrorKind::InvalidArguments, "one line of text");
    assert_eq!(server.connections(), 0);
    assert_has(&agent.ok("probe.safe", with(&server.url("/"), json!({ "method": "HEAD" }))), &["content-length: 5"]);
}

#[test]
fn another_method_asks_with_the_real_request_and_streams_its_file() {
    let contents = "0123456789".repeat(30_000);
    let (project, server) = (Project::new(&[("report.txt", &contents)]), Server::saying("stored"));
    let (agent, person) = attended(&project, &[&server.host()]);
    let request = with(&server.url("/up"), json!({ "method": "put", "body": "\u{1b}head:", "path": "report.txt" }));

    let call = agent.start(Call::new("probe.sensitive", request.clone()));
    person.asked().answer(Answer::No);
    assert_fails(call.wait(), ErrorKind::Denied, "declined");
    assert_eq!(server.connections(), 0);

    let call = agent.start(Call::new("probe.sensitive", request));
    let asked = person.asked();
    assert_has(&asked.request.question, &[&format!("PUT to `{}`", server.url("/up"))]);
    assert_has(&asked.request.detail, &["300006 bytes", "`report.txt`", "\\u{1b}head:0123"]);
    asked.answer(Answer::Once);
    assert_has(&call.wait().unwrap().text, &["stored"]);
    assert!(server.seen()[0].body == format!("\u{1b}head:{contents}").as_bytes());
}

#[test]
fn a_hidden_or_outside_file_is_never_a_body() {
    let (project, server) = (Project::new(&[(".env", "KEY=1"), ("../beside.txt", "x")]), Server::saying(""));
    let agent = project.probed(reaching(&[&server.host()]));
    for (path, rule) in [(".env", Rule::Hidden), ("../beside.txt", Rule::Root)] {
        agent.refused("probe.sensitive", with(&server.url("/"), json!({ "path": path })), rule);
    }
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_post_that_is_redirected_asks_again_and_is_never_retried() {
    let (project, end) = (Project::new(&[]), Server::saying("made"));
    let start = Server::redirecting("307 Again", end.url("/new"));
    let (agent, person) = attended(&project, &[&start.host(), &end.host()]);
    let post = json!({ "do": "fetch", "text": start.url("/"), "method": "POST", "body": "order" });
    let call = agent.start(Call::new("probe.flaky", steps(json!([post, { "do": "fail-transiently" }]))));
    for url in [start.url("/"), end.url("/new")] {
        let asked = person.asked();
        assert_has(&asked.request.question, &[&url]);
        asked.answer(Answer::Always);
    }
    assert_fails(call.wait(), ErrorKind::Transient, "try again");
    assert_eq!((end.lines(), &end.seen()[0].body[..]), (vec!["POST /new".to_owned()], &b"order"[..]));
}

#[test]
fn a_redirected_file_is_named_again_and_a_standing_approval_covers_a_packs_later_ones() {
    let (project, end) = (Project::new(&[("a.txt", "abc"), ("b.txt", "other")]), Server::saying("stored"));
    let start = Server::redirecting("307 Again", end.url("/new"));
    let (agent, person) = attended(&project, &[&start.host(), &end.host()]);
    let put = |path| with(&start.url("/"), json!({ "method": "PUT", "path": path }));
    let call = agent.start(Call::new("probe.sensitive", put("a.txt")));
    for url in [start.url("/"), end.url("/new")] {
        let asked = person.asked();
        assert_has(&asked.request.question, &[&url, "the file `a.txt` (3 bytes)"]);
        asked.answer(Answer::Session);
    }
    call.wait().unwrap();
    agent.ok("probe.sensitive", put("b.txt"));
    assert_eq!(end.seen()[1].body, b"other");

    std::fs::File::create(project.path("huge")).unwrap().set_len((64 << 30) + 1).unwrap();
    agent.fails("probe.sensitive", put("huge"), ErrorKind::Limit, "larger than the 64 GiB");
}

#[test]
fn a_pack_can_have_a_get_asked_about() {
    let (project, server) = (Project::new(&[]), Server::saying("hello"));
    let request = with(&server.url("/"), json!({ "always-ask": true }));
    let message = project.probed(reaching(&[&server.host()])).refused("probe.safe", request, Rule::Network);
    assert_has(&message, &["wants to send GET", "approval"]);
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_compressed_body_may_be_larger_than_the_host_would_hold() {
    let project = Project::new(&[]);
    project.config("limits.buffers = '1MiB'").write("zeros", vec![0; 8 << 20]);
    Ran::of(project.program("gzip").arg("zeros"), b"").ok();
    let packed = project.bytes("zeros.gz");
    let server = Server::start(move |_, out| reply(out, "200 OK", "Content-Encoding: gzip\r\n", &packed));
    let request = with(&server.url("/"), json!({ "measure": true }));
    let text = project.probed(reaching(&[&server.host()])).ok("probe.safe", request);
    assert!(text.ends_with("\n8388608 bytes") && !text.contains("content-"), "{text}");
}

#[test]
fn a_body_that_breaks_off_is_an_error() {
    let server = Server::start(|_, out| out.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nhalf"));
    let project = Project::new(&[]);
    project.probed(reaching(&[&server.host()])).fails(
        "probe.safe",
        get(&server.url("/")),
        ErrorKind::Transient,
        "failed",
    );
}

#[test]
fn a_body_with_no_end_meets_its_deadline_and_holds_up_no_other_call() {
    let (hung_up, has_hung_up) = std::sync::mpsc::channel();
    let server = Server::start(move |_, out| {
        out.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        while out.write_all(b"more").is_ok() {
            std::thread::sleep(Duration::from_millis(10));
        }
        hung_up.send(()).map_err(std::io::Error::other)
    });
    let project = Project::new(&[]);
    let (agent, cancel) = (project.probed(reaching(&[&server.host()])), CancellationToken::new());
    let endless = agent.start(Call::new("probe.safe", get(&server.url("/"))).cancel_with(cancel.clone()));
    wait_until("the request arrives", || !server.seen().is_empty());
    assert_eq!(agent.ok("probe.safe", steps(json!({ "do": "say", "text": "hi" }))), "hi");
    cancel.cancel();
    assert_fails(endless.wait(), ErrorKind::Failed, "cancelled");
    wait_until("its connection is closed", || has_hung_up.try_recv().is_ok());

    agent.fails("probe.safe", with(&server.url("/"), json!({ "timeout": 200 })), ErrorKind::Timeout, "200ms");
}

#[test]
fn a_private_authority_is_trusted_only_when_it_is_named() {
    let (project, authority) = (Project::new(&[]), Authority::new());
    let server = Server::secure(&authority, "sealed");
    project.write("../ca.pem", &authority.pem);
    let (probe, file) = (reaching(&[&server.host()]), project.path("../ca.pem"));
    let step = json!({ "do": "fetch", "text": format!("https://{}/", server.host()) });
    let fetch = |variables: &[_]| run_probe(&project, &probe, "safe", step.clone(), variables);
    fetch(&[]).fails(1, "`ca_files` under [network]");
    assert!(server.seen().is_empty());
    assert_has(&fetch(&[("SSL_CERT_FILE", file.to_str().unwrap())]).ok(), &["sealed"]);
    project.config(format!("network.ca_files = [{file:?}]"));
    assert_has(&fetch(&[]).ok(), &["sealed"]);
}

#[test]
fn requests_go_through_the_users_proxy() {
    let (project, authority) = (Project::new(&[]), Authority::new());
    let proxy = Server::secure(&authority, "relayed");
    project.write("../ca.pem", &authority.pem);
    let trusting = format!("network.ca_files = [{:?}]", project.path("../ca.pem"));
    let (probe, address) = (reaching(&["*"]), format!("http://me:p%40ss@{}", proxy.host()));
    let fetch = |url: &str, variables: &[_]| {
        run_probe(&project, &probe, "safe", json!({ "do": "fetch", "text": url }), variables)
    };

    project.config(&trusting);
    assert_has(&fetch("https://files.test/a", &[("HTTPS_PROXY", &*address)]).ok(), &["relayed"]);
    project.config(format!("{trusting}\nnetwork.proxy = '{address}'"));
    assert_has(&fetch("http://files.test/b", &[]).ok(), &["relayed"]);
    assert_eq!(proxy.lines(), ["CONNECT files.test:443", "GET /a", "GET http://files.test/b"]);
    let passwords: Vec<_> = proxy.seen().iter().map(|seen| seen.header("proxy-authorization").is_some()).collect();
    assert_eq!(passwords, [true, false, true]);
    assert_eq!(proxy.seen()[0].header("proxy-authorization"), Some("Basic bWU6cEBzcw=="));
    // The certificate is for another name.
    fetch("https://other.test/", &[]).fails(1, "TLS connection to `other.test:443` failed");
}
