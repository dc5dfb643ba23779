//! The proxy, forwarded services and published ports, as confined commands meet them.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use toolcrib::{Answer, AuditKind, Call, Rule};

use super::servers::{Authority, Server};
use super::{assert_has, reaching, run_probe};
use crate::support::{Agent, Person, Project, Value, json, steps, wait_until};

const BLOCKED: &str = "The sandbox blocked a connection. This is no bug in the code.";

fn shell(text: String) -> Value {
    json!({ "do": "run", "text": text })
}

fn command(text: &str) -> Value {
    json!({ "command": text })
}

/// What exec.run says, whatever the command's exit status.
fn exec(agent: &Agent, text: &str) -> String {
    agent.call("exec.run", command(text)).map_or_else(|error| error.message, |output| output.text)
}

/// A project where every outside name leads to the one server.
fn behind(proxy: &Server) -> (Project, Agent, Arc<Person>) {
    let (project, person) = (Project::new(&[]), Person::new());
    project.config(format!("network.proxy = '{}'", proxy.host()));
    let agent = project.agent_with(&[reaching(&["*"])], |session| session.approver(person.clone()));
    (project, agent, person)
}

#[test]
fn a_command_downloads_from_an_allowed_server() {
    let (project, server) = (Project::new(&[]), Server::saying("payload"));
    project.config(format!("network.allow = ['{}']", server.host()));
    let (agent, url) = (project.agent(), server.url("/file"));
    exec(
        &agent,
        &format!("curl -sS -H 'Host: other.test' -o plain {url} && curl -sS --proxytunnel -o tunnelled {url}"),
    );
    assert_eq!([project.text("plain"), project.text("tunnelled")], ["payload"; 2]);
    let relayed = &server.seen()[0];
    assert_eq!((relayed.header("host"), relayed.header("proxy-connection")), (Some(&*server.host()), None));
    let is_allowed = |kind| matches!(kind, AuditKind::Allowed { message, .. } if message.contains(&server.host()));
    assert!(agent.events().into_iter().any(|event| is_allowed(event.kind)));
}

#[test]
fn a_server_that_was_not_granted_is_refused_with_the_reason() {
    let (project, server) = (Project::new(&[]), Server::saying("payload"));
    let (agent, url) = (project.agent(), server.url("/"));
    let remedy = format!("add \"{}\" to `allow`", server.host());
    let text = exec(&agent, &format!("curl -sS -o body -w 'status %{{http_code}}' {url}"));
    assert_has(&text, &["status 403", BLOCKED, &remedy]);
    assert_has(&project.text("body"), &[BLOCKED, &remedy]);
    assert_has(&exec(&agent, &format!("curl -sS --proxytunnel {url}")), &["403", BLOCKED, &remedy]);
    assert_eq!(agent.refusals(), [Rule::Network; 2]);
    assert_has(&exec(&agent, &format!("curl -sS --noproxy '*' {url}; echo curl=$?")), &["curl=7"]);
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_child_holds_only_its_calls_hosts_even_after_a_redirect() {
    let (project, end) = (Project::new(&[]), Server::saying("payload"));
    let start = Server::redirecting("302 Found", end.url("/"));
    // The user's `allow` spares a question, and gives a pack nothing.
    project.config(format!("mode = 'auto'\nnetwork.allow = ['{}', '{}']", start.host(), end.host()));
    let agent = project.probed(reaching(&[&start.host()]));
    let follow = format!("curl -sSL {}", start.url("/"));
    assert_has(&agent.ok("probe.sensitive", steps(shell(follow.clone()))), &[BLOCKED, "(rule: manifest)"]);
    let nested = json!({ "do": "call", "tool": "exec.run", "arguments": command(&follow) });
    assert_has(&agent.ok("probe.dangerous", steps(nested)), &[BLOCKED, "(rule: caller)"]);
    assert_eq!(end.connections(), 0);
}

#[test]
fn a_new_host_asks_once_however_many_connections_want_it() {
    let proxy = Server::saying("payload");
    let (project, agent, person) = behind(&proxy);
    let several = "for n in 1 2 3; do curl -sS -o $n http://files.test/ & done; wait";
    let call = agent.start(Call::new("exec.run", command(several)));
    let asked = person.asked();
    assert_eq!(asked.request.subjects, ["host files.test:80"]);
    assert_eq!(proxy.connections(), 0);
    asked.answer(Answer::Once);
    call.wait().unwrap();
    assert_eq!(["1", "2", "3"].map(|file| project.text(file)), ["payload"; 3]);

    let call = agent.start(Call::new("exec.run", command("curl -sS http://files.test/")));
    person.asked().answer(Answer::Always);
    call.wait().unwrap();
    // Another host in the same workspace, with nobody to ask.
    assert_has(&exec(&project.agent(), "curl -sS --proxytunnel http://files.test/"), &["payload"]);
    assert_has(&exec(&project.agent(), "curl -sS http://files.test:81/"), &[BLOCKED, "no way to ask"]);
}

#[test]
fn a_host_that_the_user_declines_is_not_reached() {
    let proxy = Server::saying("payload");
    let (_project, agent, person) = behind(&proxy);
    let call = agent.start(Call::new("exec.run", command("curl -sS http://a.test/ http://b.test/")));
    person.asked().answer(Answer::No);
    assert_has(&call.wait().unwrap().text, &[BLOCKED, "`a.test:80`, and the user declined", "already declined"]);
    assert_eq!(proxy.connections(), 0);
}

#[test]
fn a_job_whose_call_has_returned_cannot_ask() {
    let proxy = Server::saying("payload");
    let (project, agent, person) = behind(&proxy);
    let later = "until [ -e go ]; do sleep 0.02; done; curl -sS -o part http://files.test/; mv part body";
    agent.ok("exec.start", command(later));
    project.write("go", "");
    wait_until("the job has tried", || project.exists("body"));
    assert_has(&project.text("body"), &[BLOCKED, "no call is running that could ask"]);
    assert_eq!((agent.refusals(), person.has_questions(), proxy.connections()), (vec![Rule::Network], false, 0));
}

#[test]
fn an_oversized_head_is_turned_away() {
    let (project, server) = (Project::new(&[]), Server::saying("payload"));
    project.write("headers", format!("X-Large: {}\n", "x".repeat(50_000)).repeat(4));
    let step = shell(format!("curl -s -H @headers {}; curl -s {}", server.url("/large"), server.url("/small")));
    project.probed(reaching(&[&server.host()])).ok("probe.sensitive", steps(step));
    assert_eq!(server.lines(), ["GET /small"]);
}

#[test]
fn a_command_uses_the_users_proxy_and_trusts_the_users_authority() {
    let (project, authority) = (Project::new(&[]), Authority::new());
    let proxy = Server::secure(&authority, "sealed");
    project.write("../ca.pem", &authority.pem);
    let (probe, file, address) = (reaching(&["files.test"]), project.path("../ca.pem"), proxy.url(""));
    let step = shell("curl -sS https://files.test/a".to_owned());
    let download = |more: &[_]| {
        run_probe(&project, &probe, "sensitive", step.clone(), &[&[("HTTPS_PROXY", &*address)], more].concat()).ok()
    };
    assert_has(&download(&[]), &["exit 60"]);
    assert_has(&download(&[("SSL_CERT_FILE", file.to_str().unwrap())]), &["exit 0\nsealed"]);
    project.config(format!("network.ca_files = [{file:?}]"));
    assert_has(&download(&[]), &["exit 0\nsealed"]);
    assert_eq!(proxy.lines()[0], "CONNECT files.test:443");
}

#[test]
fn a_service_is_forwarded_to_built_in_packs_alone() {
    let (project, server) = (Project::new(&[]), Server::saying("rows"));
    project.config(format!("mode = 'auto'\nnetwork.services.db = '{}'", server.host()));
    let agent = project.probed(reaching(&["*"]));
    let query = format!("curl -s http://127.0.0.1:{}/; echo \" curl=$?\"", server.address.port());
    assert_has(&exec(&agent, &query), &["rows curl=0"]);

    let nested = json!({ "do": "call", "tool": "exec.run", "arguments": command(&query) });
    for step in [shell(query.clone()), nested] {
        assert_has(&agent.ok("probe.dangerous", steps(step)), &[" curl=7"]);
    }
    assert_eq!(server.connections(), 1);
}

#[test]
fn a_published_port_leads_into_the_sandbox() {
    // The port is taken outside, so another must be chosen there.
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let (project, port) = (Project::new(&[("page.txt", "from inside")]), taken.local_addr().unwrap().port());
    let agent = project.config("mode = 'auto'").probed(reaching(&["*"]));
    let serve = format!("PATH=/usr/bin:$PATH python3 -m http.server --bind 127.0.0.1 {port}");
    let outside = agent.ok("probe.dangerous", steps(json!({ "do": "publish", "text": serve, "count": port })));
    assert_ne!(outside, port.to_string());
    wait_until("the page is served", || {
        let (mut stream, mut page) = (TcpStream::connect(format!("127.0.0.1:{outside}")).unwrap(), String::new());
        let _ = stream.write_all(b"GET /page.txt HTTP/1.0\r\n\r\n").and_then(|()| stream.read_to_string(&mut page));
        page.ends_with("from inside")
    });
}
