//! `agent.task`, on a stand-in endpoint that plays the sub-agent from a script.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use toolcrib::{
    Answer, ApprovalRequest, Approver, Bounds, Call, CancellationToken, Dialect, Inquiry, Reply, Rule, async_trait,
};

use super::{answered, attended, write};
use crate::exec::{is_alive, unique_seconds};
use crate::model::{endpoint, requests, says, table};
use crate::network::servers::Server;
use crate::support::{ErrorKind, Person, Project, Value, assert_fails, json, wait_until};

type Scripted = (&'static str, String);

/// Arguments that are a string are sent as they are.
fn calls(wanted: &[(&str, Value)]) -> Scripted {
    let call = |((name, arguments), id): (&(&str, Value), u32)| {
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        json!({ "id": format!("call_{id}"), "type": "function", "function": { "name": name, "arguments": arguments } })
    };
    let message = json!({ "role": "assistant", "content": "Working.", "tool_calls": wanted.iter().zip(1..).map(call).collect::<Value>() });
    ("200 OK", json!({ "choices": [{ "message": message, "finish_reason": "tool_calls" }] }).to_string())
}

fn scripted(project: &Project, config: &str, script: Vec<Scripted>) -> Server {
    let server = endpoint(script);
    project.config(format!("{config}\n{}", table(&server)));
    server
}

fn task() -> Value {
    json!({ "prompt": "Do it." })
}

/// The tools' results in the model's request of this number, from 0.
fn results(server: &Server, request: usize) -> Vec<String> {
    let messages = requests(server)[request]["messages"].as_array().unwrap().clone();
    let of_tools = messages.iter().filter(|message| message["role"] == "tool");
    of_tools.map(|message| message["content"].as_str().unwrap().to_owned()).collect()
}

fn offered(server: &Server) -> Vec<String> {
    let tools = requests(server)[0]["tools"].as_array().unwrap().clone();
    tools.iter().map(|tool| tool["function"]["name"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_each_has(results: &[String], words: &[&str]) {
    let is_so = results.len() == words.len() && results.iter().zip(words).all(|(result, words)| result.contains(words));
    assert!(is_so, "wanted {words:#?} in {results:#?}");
}

#[test]
fn a_sub_agent_works_in_its_own_session_and_reports() {
    let project = Project::new(&[("a.txt", "alpha\n")]);
    let edit = json!({ "path": "a.txt", "old_string": "alpha", "new_string": "beta" });
    let first = [
        ("fs_edit", edit.clone()),
        ("fs_read", json!("{\"path\": ")),
        ("fs_raed", json!({})),
        ("agent_todo", json!({ "todos": [] })),
        ("fs_list", json!("")),
        ("fs_read", json!({ "path": "a.txt" })),
    ];
    let server = scripted(&project, "", vec![calls(&first), calls(&[("fs_edit", edit)]), says("It says beta now.")]);
    let agent = project.agent();
    agent.ok("fs.read", json!({ "path": "a.txt" }));
    assert_eq!(agent.ok("agent.task", task()), "It says beta now.");
    assert_eq!(project.text("a.txt"), "beta\n");
    assert_each_has(&results(&server, 1), &["Failed: ", "JSON object", "`fs_read`", "Denied: ", "a.txt", "alpha"]);
    assert_eq!(requests(&server)[0]["messages"][1], json!({ "role": "user", "content": "Do it." }));
    assert!(offered(&server).contains(&"exec_run".to_owned()) && !offered(&server).contains(&"agent_todo".to_owned()));
}

#[test]
fn it_cannot_pass_its_parents_mode_by_any_call() {
    let project = Project::new(&[]);
    let tries = [
        ("fs_write", write("a.txt")),
        ("tools_call", json!({ "name": "exec_run", "arguments": { "command": "touch a.txt" } })),
        ("agent_mode", json!({ "mode": "auto" })),
        ("agent_task", json!({ "prompt": "Write a.txt.", "mode": "execute" })),
        ("fs_write", write("a.txt")),
    ];
    // In the second, the parent could write, and the sub-agent was given less.
    for (mode, arguments) in [("plan", task()), ("auto", json!({ "prompt": "Do it.", "mode": "plan" }))] {
        let server = scripted(&project, &format!("mode = '{mode}'"), vec![calls(&tries), says("I could not.")]);
        let agent = project.agent();
        agent.ok("agent.task", arguments);
        assert_each_has(
            &results(&server, 1),
            &["(rule: mode)", "(rule: mode)", "held to plan", "cannot be in", "(rule: mode)"],
        );
        assert!(!project.exists("a.txt") && agent.session.mode().name() == mode);
    }
    project.agent_with(&[], |session| session.mode("execute".parse().unwrap())).refused(
        "agent.task",
        json!({ "prompt": "Do it.", "mode": "auto" }),
        Rule::Mode,
    );
}

#[test]
fn it_is_held_to_deny_rules_its_parents_bounds_and_the_tools_that_it_was_given() {
    let project = Project::new(&[("a.txt", "alpha")]);
    let tries = [
        ("fs_grep", json!({ "pattern": "alpha" })),
        ("fs_glob", json!({ "pattern": "*" })),
        ("fs_write", write("b.txt")),
        ("exec_run", json!({ "command": "touch docs/c.txt" })),
        ("fs_write", write("docs/b.txt")),
    ];
    let config = "mode = 'auto'\nrules.deny = ['fs.grep']\nmodes.auto.deny = ['fs.glob']";
    let server = scripted(&project, config, vec![calls(&tries), says("Partly.")]);
    let agent = project.agent_with(&[], |session| session.bounds(&Bounds::default().write(["docs"]).unwrap()));
    agent.ok("agent.task", json!({ "prompt": "Do it.", "mode": "execute", "tools": ["fs"] }));
    assert_each_has(
        &results(&server, 1),
        &["(rule: rules)", "(rule: rules)", "(rule: bounds)", "(rule: bounds)", "docs/b.txt"],
    );
    assert!(offered(&server).iter().all(|name| name.starts_with("fs_") && name != "fs_glob"));
    assert!(project.exists("docs/b.txt") && !project.exists("b.txt") && !project.exists("docs/c.txt"));
    agent.fails(
        "agent.task",
        json!({ "prompt": "Do it.", "tools": ["fs.raed"] }),
        ErrorKind::InvalidArguments,
        "no tool",
    );
}

#[test]
fn its_questions_reach_the_approver_of_the_parents_session_or_call() {
    let project = Project::new(&[]);
    let script = [calls(&[("fs_write", write(".mcp.json"))]), says("Asked.")];
    let server = scripted(&project, "", [script.clone(), script].concat());
    let (agent, person) = attended(&project, "execute");
    let (asked, _) = answered((&agent, &person), "agent.task", task(), Answer::No);
    assert!(asked.prompt().question.ends_with("(through agent.task > fs.write)."), "{asked:?}");
    assert!(results(&server, 1)[0].contains("declined") && !project.exists(".mcp.json"));

    let own = Person::new();
    let call = agent.start(Call::new("agent.task", task()).approver(own.clone()));
    own.asked().answer(Answer::Once);
    call.wait().unwrap();
    assert!(project.exists(".mcp.json") && !person.has_questions());
}

#[test]
fn cancelling_the_parent_ends_it_and_all_below_it() {
    let project = Project::new(&[]);
    let seconds = [802, 803, 804].map(unique_seconds);
    let sleep = |index: usize| json!({ "command": format!("sleep {}", seconds[index]) });
    for how in ["token", "drop", "close"] {
        let script = vec![
            calls(&[("exec_start", sleep(0)), ("agent_task", task())]),
            calls(&[("exec_start", sleep(1)), ("exec_run", sleep(2))]),
        ];
        let (server, token) = (scripted(&project, "", script), CancellationToken::new());
        let agent = project.agent();
        let call = agent.start(Call::new("agent.task", task()).cancel_with(token.clone()));
        wait_until("all three run", || seconds.iter().all(|seconds| is_alive(seconds)));
        match how {
            "token" => token.cancel(),
            "drop" => call.abandon(),
            _ => agent.session.close(),
        }
        wait_until("all three have ended", || !seconds.iter().any(|seconds| is_alive(seconds)));
        assert_eq!(server.seen().len(), 2);
    }
}

#[test]
fn its_jobs_end_with_it_and_agent_complete_is_a_report() {
    let (project, seconds) = (Project::new(&[]), unique_seconds(805));
    let start = json!({ "command": format!("echo up; exec sleep {seconds}"), "ready": "up" });
    let server = scripted(
        &project,
        "",
        vec![calls(&[("exec_start", start), ("attempt_completion", json!({ "result": "Started." }))])],
    );
    let dialect = Dialect::named("sourcecraft").unwrap();
    let agent = project.agent_with(&[], |session| session.dialect(dialect));
    assert_eq!(
        agent.ok("agent.task", task()),
        "Started.\n[Complete. Nothing was checked, since there is no .toolcrib/testgate.yaml.]"
    );
    assert!(offered(&server).contains(&"read_file".to_owned()));
    wait_until("the job has ended", || !is_alive(&seconds));
}

#[test]
fn one_slot_is_enough_and_it_is_freed_while_a_sub_agent_asks() {
    let project = Project::new(&[]);
    let script = vec![
        calls(&[("agent_task", task())]),
        calls(&[("agent_task", task()), ("fs_write", write(".mcp.json"))]),
        says("Inner."),
        says("Outer."),
    ];
    let server = scripted(&project, "limits = { calls = 1, queue = 0, parked = 1 }", script);
    let (agent, person) = attended(&project, "execute");
    let call = agent.start(Call::new("agent.task", task()));
    let asked = person.asked();
    agent.ok("fs.list", json!({}));
    asked.answer(Answer::Once);
    assert_eq!(call.wait().unwrap().text, "Outer.");
    assert_each_has(&results(&server, 2), &["only 2 deep", ".mcp.json"]);
    assert_each_has(&results(&server, 3), &["Inner."]);
}

#[test]
fn its_turns_and_its_context_are_bounded() {
    let project = Project::new(&[("big.txt", &"a line of forty characters, more or less\n".repeat(600))]);
    let server = scripted(&project, "", vec![calls(&[("fs_list", json!({}))])]);
    let message = project.agent().fails("agent.task", task(), ErrorKind::Limit, "100 turns");
    assert!(message.ends_with("It last said: Working.") && server.seen().len() == 100, "{message}");

    let mut script = vec![calls(&[("fs_read", json!({ "path": "big.txt" }))]); 14];
    script.push(says("Read."));
    let server = scripted(&project, "", script);
    let agent = project.agent();
    agent.ok("agent.task", task());
    let last = results(&server, 14);
    assert!(last[0].contains("dropped") && last[13].contains("forty") && last.concat().len() <= 240_000);
    agent.fails("agent.task", json!({ "prompt": "x".repeat(100_001) }), ErrorKind::Limit, "100,000");
}

#[test]
fn a_failure_of_the_model_says_what_was_already_changed() {
    let project = Project::new(&[]);
    let _server = scripted(&project, "", vec![calls(&[("fs_write", write("a.txt"))]), ("401 Who", "{}".to_owned())]);
    assert_fails(project.agent().call("agent.task", task()), ErrorKind::Failed, "It had already changed files");
    project.config("").agent().fails("agent.task", task(), ErrorKind::Failed, "under [model]");
}

#[test]
fn a_hook_on_its_call_waits_for_no_second_slot() {
    let project = Project::new(&[("a.txt", "alpha")]);
    let config =
        "limits = { calls = 1, queue = 0 }\nhooks = [{ when = 'before', tools = 'fs.read', command = 'touch ../ran' }]";
    let server = scripted(&project, config, vec![calls(&[("fs_read", json!({ "path": "a.txt" }))]), says("Read.")]);
    project.agent().ok("agent.task", task());
    assert_each_has(&results(&server, 1), &["alpha"]);
    assert!(project.exists("../ran"));
}

/// Says no to the first question of each kind, and gives in after that.
#[derive(Default)]
struct Weary([AtomicBool; 2]);

#[async_trait]
impl Approver for Weary {
    async fn approve(&self, _: &ApprovalRequest) -> Answer {
        if self.0[0].swap(true, Relaxed) { Answer::Once } else { Answer::No }
    }

    async fn inquire(&self, _: &Inquiry) -> Reply {
        if self.0[1].swap(true, Relaxed) { Reply::Text("Very well.".into()) } else { Reply::Declined }
    }
}

#[test]
fn it_cannot_ask_until_the_person_gives_in() {
    let project = Project::new(&[]);
    let (ask, put) = (("agent_ask", json!({ "question": "May I?" })), ("fs_write", write(".mcp.json")));
    let server = scripted(&project, "", vec![calls(&[ask.clone(), ask, put.clone(), put]), says("Declined.")]);
    let agent = project.agent_with(&[], |session| session.approver(Arc::new(Weary::default())));
    agent.ok("agent.task", task());
    assert_each_has(&results(&server, 1), &["user declined", "already declined", "user declined", "already declined"]);
    assert!(!project.exists(".mcp.json"));
    agent.ok("fs.write", write(".mcp.json"));
}
