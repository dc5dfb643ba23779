//! `exec` with `machine`, and jobs that outlive a link, a host or a daemon.

mod plain;
mod reach;

use std::fs;

use toolcrib::{Answer, Call, Rule};

use crate::exec::word_after;
use crate::support::{Agent, ErrorKind, MACHINE, Person, Project, Value, assert_fails, json, wait_until};

/// The machine's working folder, from a local project.
const WORK: &str = "../far/toolcrib-work";
const WAITS: &str = "echo once >> runs; echo before; until [ -e go ]; do sleep 0.02; done; echo after";

fn on_lab(command: &str) -> Value {
    json!({ "command": command, "machine": MACHINE })
}

fn there(project: &Project, file: &str) -> String {
    fs::read_to_string(project.path(&format!("{WORK}/{file}"))).unwrap_or_default()
}

fn let_go(project: &Project) {
    project.write(&format!("{WORK}/go"), "");
}

fn start(agent: &Agent, mut arguments: Value) -> String {
    arguments["ready"] = "before".into();
    word_after(&agent.ok("exec.start", arguments), "id=").to_owned()
}

#[test]
fn a_command_runs_confined_in_the_machines_folder() {
    let project = Project::new(&[]).with_machine();
    project.write(&format!("{WORK}/a b/.env"), "KEY=hidden-value");
    project.write("../far/private", "not shown");
    let agent = project.agent();
    let command = "id -un; cat; echo \"$WORD\" > made; cat .env ~/private; exit 3";
    let mut arguments = json!({ "cwd": "a b", "stdin": "input\n", "env": { "WORD": "it's" } });
    arguments.as_object_mut().unwrap().extend(on_lab(command).as_object().unwrap().clone());
    let text = agent.fails("exec.run", arguments, ErrorKind::Failed, "exited with code 3");
    assert!(
        text.starts_with("remote\ninput\n") && !text.contains("hidden-value") && !text.contains("not shown"),
        "{text}"
    );
    assert_eq!(there(&project, "a b/made"), "it's\n");
    assert!(!project.exists("a b"));

    agent.refused("exec.run", on_lab("touch x; rm -r ../other"), Rule::Guard);
    let unconfined = json!({ "command": "touch x", "machine": MACHINE, "unconfined": true });
    agent.refused("exec.run", unconfined, Rule::Confinement);
    assert!(!project.exists(&format!("{WORK}/x")));
    assert_eq!(agent.ok("exec.list", json!({})), "No jobs.");
    assert_eq!(project.sshd().connections(), 1);
}

#[test]
fn a_long_log_is_read_in_parts_and_stays_on_the_machine() {
    let project = Project::new(&[]).with_machine();
    let whole = project.agent().ok("exec.run", on_lab("seq 200000"));
    assert!(whole.starts_with("1\n2\n") && whole.ends_with("199999\n200000"));

    let cut = project.agent().ok("exec.run", on_lab("seq 400000"));
    let (job, offset) = (word_after(&cut, "exec_tail id="), word_after(&cut, "offset=").parse::<usize>().unwrap());
    let next = cut[..offset].lines().count() + 1;
    let rest = project.agent().ok("exec.tail", json!({ "id": job, "offset": offset }));
    assert!(rest.starts_with(&format!("{next}\n")) && rest.contains("\n400000\n"), "{}", &rest[..50]);
}

#[test]
fn a_confined_command_cannot_reach_the_daemon() {
    // The socket lies under the root here, so only its cover keeps it from the command.
    let project = Project::new(&[]).with_machine();
    let registry = project.text("../toolcrib/machines.toml");
    project.write("../toolcrib/machines.toml", format!("{registry}folder = {:?}\n", project.sshd().home.join("work")));
    project.sshd().set_env("TOOLCRIB_HOME", project.sshd().home.join("work/state").to_str());
    let agent = project.agent();
    agent.ok("exec.run", on_lab("true"));
    let run = fs::read_dir(project.path("../far/work/state/data/far/run")).unwrap().flatten();
    let socket = run.map(|entry| entry.file_name().into_string().unwrap()).find(|name| name.ends_with(".socket"));
    let connect = format!(
        "python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"state/data/far/run/{}\")'",
        socket.unwrap()
    );
    project.sshd().run(&format!("cd work && {connect}")).ok();
    agent.fails("exec.run", on_lab(&connect), ErrorKind::Failed, "[Errno ");
}

#[test]
fn a_command_cut_off_in_its_run_ran_exactly_once() {
    let project = Project::new(&[]).with_machine();
    let call = project.agent().start(Call::new("exec.run", on_lab(WAITS)));
    wait_until("it runs", || !there(&project, "runs").is_empty());
    project.sshd().cut();
    let_go(&project);
    assert_eq!(call.wait().unwrap().text, "before\nafter");
    assert_eq!((there(&project, "runs").as_str(), project.sshd().connections()), ("once\n", 2));
}

#[test]
fn a_command_whose_daemon_died_is_not_run_again() {
    let project = Project::new(&[]).with_machine();
    let agent = project.agent();
    let job = start(&agent, on_lab("echo before; sleep 900"));
    let call = agent.start(Call::new("exec.run", on_lab(WAITS)));
    wait_until("it runs", || !there(&project, "runs").is_empty());
    project.sshd().reboot();
    let error = call.wait().unwrap_err();
    assert!(["may", "had started"].iter().any(|words| error.message.contains(words)), "{error}");

    let lost = agent.call("exec.tail", json!({ "id": job })).unwrap();
    assert!(lost.text.starts_with("before\n[Lost: ") && lost.text.ends_with("was lost.]"), "{}", lost.text);
    assert!(lost.data.unwrap().contains(r#""state":"lost""#));
    assert!(agent.ok("exec.list", json!({})).starts_with(&format!("{job} was lost")));
    assert_eq!(there(&project, "runs"), "once\n");
}

#[test]
fn a_job_outlives_its_connection_and_its_host_and_its_log_is_whole() {
    let project = Project::new(&[]).with_machine();
    let command =
        "command=echo once >> runs; seq 1000; until [ -e go ]; do sleep 0.02; done; seq 1001 3000; touch done; exit 4";
    let started = project.cli(&["call", "exec.start", "machine=lab", command]).ok();
    let (job, id) = (word_after(&started, "id="), format!("id={}", word_after(&started, "id=")));

    let agent = project.agent();
    assert!(agent.ok("exec.list", json!({})).starts_with(&format!("{job} is running")));
    project.sshd().stop();
    let_go(&project);
    wait_until("it ends with no link", || project.exists(&format!("{WORK}/done")));
    project.sshd().start();
    let end = format!("[Job {job} exited with code 4.]");
    wait_until("its end is seen", || agent.ok("exec.tail", json!({ "id": job, "wait": 60 })).ends_with(&end));

    // Not even the daemon is needed to remember it.
    project.sshd().reboot();
    let lines: String = (1..=3000).map(|line| format!("{line}\n")).collect();
    assert_eq!(project.cli(&["call", "exec.tail", &id]).ok().trim_end(), lines + &end);
    assert_eq!(there(&project, "runs"), "once\n");
}

#[test]
fn a_later_host_finds_and_kills_the_jobs_of_a_remote_workspace() {
    let project = Project::remote(&[(".env", "TOKEN=sesame-4711-open\n")]);
    project.config("[exec]\nexpose = [\".env\"]\n[limits]\njobs = 1\n");
    let first = project.agent();
    let own = start(&first, json!({ "command": "cat .env; echo before; sleep 900" }));
    let beside = start(&first, on_lab("echo before; sleep 900"));
    assert!(!own.contains(':') && beside.starts_with("lab:"));
    assert_eq!(first.subdivide().ok("exec.list", json!({})), "No jobs.");
    first.session.close();

    let later = project.agent();
    let list = later.ok("exec.list", json!({}));
    assert!([&own, &beside].iter().all(|job| list.contains(&format!("{job} is running"))), "{list}");
    assert!(later.ok("exec.tail", json!({ "id": own })).starts_with("TOKEN=[redacted]\nbefore\n"));
    later.fails("exec.start", json!({ "command": "sleep 900" }), ErrorKind::Limit, "`jobs`");
    for job in [own, beside] {
        assert!(later.ok("exec.kill", json!({ "id": job })).contains("was killed"));
        assert!(later.ok("exec.tail", json!({ "id": job })).ends_with("was killed.]"));
    }
}

#[test]
fn a_machines_exposed_values_do_not_come_back() {
    let project = Project::new(&[]).with_machine();
    project.config("[exec]\nexpose = [\".env\"]\n").write(&format!("{WORK}/.env"), "TOKEN=sesame-4711-open\n");
    let agent = project.agent();
    let job = start(&agent, on_lab("cat .env; echo before; sleep 900"));
    assert!(agent.ok("exec.tail", json!({ "id": job })).starts_with("TOKEN=****************\n"));
    assert!(project.agent().ok("exec.tail", json!({ "id": job, "offset": 8 })).starts_with("**************\n"));
}

#[test]
fn a_cancelled_call_and_a_lowered_mode_end_their_commands() {
    let project = Project::new(&[]).with_machine();
    let agent = project.agent();
    let is_running = |name: &str| project.sshd().run(&format!("flock -n toolcrib-work/{name} true")).status != 0;
    let call = agent.start(Call::new("exec.run", on_lab("flock a sh -c 'echo once > runs; sleep 900'")));
    wait_until("it runs", || !there(&project, "runs").is_empty());
    start(&agent, on_lab("flock b sh -c 'echo before; sleep 900'"));
    call.abandon();
    wait_until("the command has ended", || !is_running("a"));
    assert!(is_running("b"));
    agent.session.set_mode(agent.session.host().config().mode_named("plan").unwrap());
    wait_until("the job has ended", || !is_running("b"));
}

#[test]
fn a_command_asks_here_about_a_new_host() {
    let (project, person) = (Project::new(&[]).with_machine(), Person::new());
    let agent = project.agent_with(&[], |session| session.approver(person.clone()));
    let call = agent.start(Call::new("exec.run", on_lab("curl -sSf https://new.invalid/")));
    let asked = person.asked();
    assert!(["`lab`", "new.invalid"].iter().all(|word| asked.request.question.contains(word)), "{:?}", asked.request);
    asked.answer(Answer::No);
    assert_fails(call.wait(), ErrorKind::Failed, "declined");
}
