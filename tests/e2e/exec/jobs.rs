//! Background jobs.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use toolcrib::Call;

use super::{data, is_alive, run, unique_seconds, until_there_is, word_after};
use crate::support::{Agent, ErrorKind, Project, Value, json, wait_until};

/// The id of a job that must start.
#[track_caller]
fn start(agent: &Agent, arguments: Value) -> String {
    let outcome = agent.call("exec.start", arguments);
    assert!(outcome.is_ok(), "{outcome:#?}");
    data(&outcome)["id"].as_str().unwrap().to_owned()
}

fn wait_for_the_end(agent: &Agent, id: &str) {
    wait_until("the job ends", || !agent.ok("exec.list", json!({})).contains(&format!("{id} is running")));
}

#[test]
fn a_server_is_ready_by_its_port_and_a_later_command_reaches_it() {
    let project = Project::new(&[("page.txt", "served")]);
    let agent = project.agent();
    let arguments = json!({ "command": "python3 -m http.server 8123 --bind 127.0.0.1", "ready": 8123, "wait": 120, "publish": 8123 });
    let outcome = agent.call("exec.start", arguments);
    let job = data(&outcome);
    let text = outcome.unwrap().text;
    let fetch =
        "python3 -c \"import urllib.request as r; print(r.urlopen('http://127.0.0.1:8123/page.txt').read().decode())\"";
    assert_eq!(run(&agent, fetch), "served");

    let address = format!("127.0.0.1:{}", job["ports"][0]["published"]);
    assert!(text.contains("[Ready.]") && text.contains(&address), "{text}");
    let (mut published, mut page) = (TcpStream::connect(address).unwrap(), String::new());
    published.write_all(b"GET /page.txt HTTP/1.0\r\n\r\n").unwrap();
    published.read_to_string(&mut page).unwrap();
    assert!(page.ends_with("served"), "{page}");
}

#[test]
fn a_job_is_ready_by_a_pattern_or_says_why_not() {
    let project = Project::new(&[]);
    let agent = project.agent();
    let command = r"sleep 0.3; printf '\e[1mup\e[0m (dev) in 12 ms\n'; sleep 900";
    for ready in [r"^up .* \d+ ms$", "up (dev)", "up (dev"] {
        let text = agent.ok("exec.start", json!({ "command": command, "ready": ready, "wait": 120 }));
        assert!(text.starts_with("up (dev) in 12 ms\n[Ready.]"), "{text}");
    }
    let never = json!({ "command": "sleep 900", "ready": "up", "wait": 0.1 });
    assert!(agent.fails("exec.start", never, ErrorKind::Timeout, "Not ready").contains("is running"));
    let crashes = json!({ "command": "echo no config; exit 2", "ready": "8000", "wait": 120 });
    let text = agent.fails("exec.start", crashes, ErrorKind::Failed, "before it was ready");
    assert!(text.starts_with("no config") && text.contains("code 2"), "{text}");
    agent.fails(
        "exec.start",
        json!({ "command": "true", "ready": "70000" }),
        ErrorKind::InvalidArguments,
        "not a port",
    );
}

#[test]
fn tail_gives_what_is_new_and_the_log_outlives_the_job() {
    let project = Project::new(&[]);
    let agent = project.agent();
    let command = format!(r"printf 'one\n\xf0\x9f'; {}; printf '\xa6\x80 two\n'; exit 4", until_there_is("go"));
    let id = start(&agent, json!({ "command": command, "ready": "one", "wait": 120 }));
    let running = format!("[Job {id} is running. For more: exec_tail id={id} offset=4]");
    assert_eq!(agent.ok("exec.tail", json!({ "id": id })), format!("one\n{running}"));
    // Polling earns no notice about repeats.
    for _ in 0..4 {
        assert_eq!(agent.ok("exec.tail", json!({ "id": id })), running);
    }
    project.write("go", "");
    wait_for_the_end(&agent, &id);
    let ended = format!("🦀 two\n[Job {id} exited with code 4.]");
    assert_eq!(agent.ok("exec.tail", json!({ "id": id })), ended);
    assert_eq!(agent.ok("exec.tail", json!({ "id": id, "offset": 0 })), format!("one\n{ended}"));
    assert!(agent.ok("fs.read", json!({ "path": format!("output:{id}") })).contains("2\t🦀 two"));
    agent.fails("exec.tail", json!({ "id": id, "offset": 99 }), ErrorKind::InvalidArguments, "past its end");
    agent.fails("exec.tail", json!({ "id": "nope" }), ErrorKind::NotFound, &id);
    agent.subdivide().fails("exec.tail", json!({ "id": id }), ErrorKind::NotFound, "no job");
}

#[test]
fn tail_waits_for_output() {
    let project = Project::new(&[]);
    let agent = project.agent();
    let id = start(&agent, json!({ "command": "sleep 1; echo late; sleep 900" }));
    assert!(agent.ok("exec.tail", json!({ "id": id, "wait": 1000 })).starts_with("late\n"));
}

#[test]
fn kill_ends_the_whole_tree() {
    let (project, seconds) = (Project::new(&[]), unique_seconds(3));
    let agent = project.agent();
    let id = start(&agent, json!({ "command": format!("(setsid sleep {seconds} &); sleep 900") }));
    wait_until("the grandchild runs", || is_alive(&seconds));
    assert!(agent.ok("exec.list", json!({})).starts_with(&format!("{id} is running, 0 bytes of output: (setsid")));
    assert!(agent.ok("exec.kill", json!({ "id": id })).contains("was killed"));
    assert!(!is_alive(&seconds));
    assert!(agent.ok("exec.list", json!({})).starts_with(&format!("{id} was killed")));
}

#[test]
fn jobs_are_limited_but_commands_still_run() {
    let project = Project::new(&[]);
    let agent = project.agent();
    let ids: Vec<_> = (0..16)
        .map(|at| start(&agent, json!({ "command": format!("echo {at}; sleep 900"), "ready": at.to_string() + "$" })))
        .collect();
    agent.fails("exec.start", json!({ "command": "sleep 900" }), ErrorKind::Limit, "16");
    assert_eq!(run(&agent, "echo still"), "still");
    agent.ok("exec.kill", json!({ "id": ids[0] }));
    start(&agent, json!({ "command": "sleep 900" }));
}

#[test]
fn a_command_that_outlasts_the_callers_patience_goes_on_as_a_job() {
    let project = Project::new(&[]);
    let agent = project.agent();
    let arguments = json!({ "command": format!("echo early; {}; echo late", until_there_is("go")) });
    let first = agent.start(Call::new("exec.run", arguments).patience(Duration::from_secs(1))).wait().unwrap().text;
    let (id, offset) = (word_after(&first, "id="), word_after(&first, "offset="));
    project.write("go", "");
    wait_for_the_end(&agent, id);
    let rest = agent.ok("exec.tail", json!({ "id": id, "offset": offset }));
    let printed: Vec<_> = first.lines().chain(rest.lines()).filter(|line| !line.starts_with('[')).collect();
    assert_eq!(printed, ["early", "late"]);
    assert!(rest.ends_with("exited with code 0.]"), "{rest}");
}
