//! `wasi:http` keeps to the rules of the `http` import.

use toolcrib::{Answer, Call, Rule, Tier};

use super::{RUN, command, command_with, steps};
use crate::network::servers::Server;
use crate::support::{Person, Project};

#[test]
fn only_a_granted_host_is_reached() {
    let (project, other) = (Project::new(&[]), Server::saying("other"));
    let (server, redirect) = (Server::saying("hello"), Server::redirecting("302 Found", other.url("/")));
    let agent =
        command(&project, Tier::Safe, &[&format!("hosts={}", server.host()), &format!("hosts={}", redirect.host())]);
    let fetch = |server: &Server| steps(&[&format!("fetch GET {}", server.url("/a?b=c"))]);
    let text = agent.ok(RUN, fetch(&server));
    assert!(text.starts_with("200\n") && text.ends_with("hello\n"), "{text}");
    assert_eq!((server.lines(), server.seen()[0].header("x-from")), (vec!["GET /a?b=c".to_owned()], Some("wasi")));

    assert!(agent.ok(RUN, fetch(&redirect)).starts_with("302\n"));
    assert!(agent.refused(RUN, fetch(&other), Rule::Manifest).contains("may not reach"));
    command(&project, Tier::Safe, &["hosts=*"]).refused(RUN, fetch(&other), Rule::Network);
    assert_eq!(other.connections(), 0);
}

#[test]
fn a_safe_tool_sends_nothing_and_another_asks() {
    let (project, server, person) = (Project::new(&[]), Server::saying("thanks"), Person::new());
    let (hosts, body) = (format!("hosts={}", server.host()), "word ".repeat(100_000));
    let send = |method: &str| steps(&[&format!("fetch {method} {} {body}", server.url("/"))]);
    let safe = command(&project, Tier::Safe, &[&hosts]);
    for method in ["POST", "GET"] {
        safe.refused(RUN, send(method), Rule::Tier);
    }

    let agent = command_with(&project, Tier::Sensitive, &[&hosts], |session| session.approver(person.clone()));
    let call = agent.start(Call::new(RUN, send("POST")));
    let asked = person.asked();
    assert!(asked.request.detail.contains("A body of 500000 bytes") && server.connections() == 0);
    asked.answer(Answer::Once);
    assert!(call.wait().unwrap().text.ends_with("thanks\n"));
    assert_eq!(server.seen()[0].body, body.as_bytes());
}
