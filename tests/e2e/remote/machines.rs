//! The registry of machines, and what is done to one over ssh alone.

mod adding;
mod copying;
mod keys;
mod plain;
mod registry;
mod setting_up;

use std::fs;
use std::sync::Arc;

use toolcrib::{Answer, CallError, Output};

use crate::support::{Agent, Person, Project, REMOTE_USER, Ran, Value};

const FILE: &str = "../toolcrib/machines.toml";

/// A machine that is up and has not been added. Every ssh reads the scratch config.
fn unadded() -> Project {
    let project = Project::new(&[]).with_sshd();
    project.write(FILE, format!("format = 1\nssh_config = {:?}\n", project.sshd().config));
    project
}

/// Runs `toolcrib --yes machine ARGS`.
fn machine(project: &Project, args: &[&str]) -> Ran {
    project.cli(&[&["--yes", "machine"], args].concat())
}

fn ids(project: &Project) -> Vec<String> {
    let listed = project.cli(&["--json", "machine", "list"]).json();
    listed["machines"].as_array().unwrap().iter().map(|machine| machine["id"].as_str().unwrap().to_owned()).collect()
}

/// Puts settings before the scratch config's own, so that they win.
fn configure(project: &Project, settings: &str) {
    let config = &project.sshd().config;
    fs::write(config, format!("{settings}\n{}", fs::read_to_string(config).unwrap())).unwrap();
}

/// An agent in the mode that asks least, and the person whom it asks.
fn attended(project: &Project) -> (Agent, Arc<Person>) {
    project.config("mode = 'auto'");
    let person = Person::new();
    let machines = project.folders.machines().program(Project::binary());
    (project.agent_on(|host| host.machines(machines), |session| session.approver(person.clone())), person)
}

/// Calls `machine.add`, and says yes to its one question.
fn add(agent: &Agent, person: &Person, mut arguments: Value) -> Result<Output, CallError> {
    arguments["confirm"] = true.into();
    let call = agent.start(toolcrib::Call::new("machine.add", arguments));
    person.asked().answer(Answer::Once);
    call.wait()
}

#[track_caller]
fn assert_no_address(project: &Project, seen: impl std::fmt::Debug) {
    let (seen, sshd) = (format!("{seen:?}"), project.sshd());
    let user = format!("{REMOTE_USER}@");
    for secret in ["127.0.0.1", &format!("port {}", sshd.port), &user, "/sshd/", "SHA256:", "AAAA"] {
        assert!(!seen.contains(secret), "{secret} is in {seen}");
    }
}
