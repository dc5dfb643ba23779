//! Near checks all that a machine sends. The machine here is a script, which sends what no real one would.

use toolcrib::{Answer, Rule};

use super::{answering, read, run, stand_in_for_toolcrib, trail};
use crate::model::{endpoint, says, table};
use crate::network::servers::Server;
use crate::support::*;

fn scripted() -> Project {
    let project = Project::remote(&[]);
    stand_in_for_toolcrib(&project, include_str!("scripted.py"));
    project
}

fn will(project: &Project, script: Value) {
    project.write("../home/script.json", script.to_string());
}

/// What near answers to a step that the machine takes during a call.
fn reply_to(project: &Project, agent: &Agent, (tool, arguments): (&str, Value), step: Value) -> Value {
    will(project, json!({ "steps": [step] }));
    agent.ok(tool, arguments).lines().next().unwrap().parse::<Value>().unwrap()[0].take()
}

fn question(subject: &str) -> Value {
    let question =
        json!({ "rule": "guard", "text": "all is\nwell", "detail": "", "remedy": "", "subjects": [subject] });
    json!({ "Approval": question })
}

#[test]
fn a_machine_gets_nothing_that_the_call_does_not_hold() {
    let (project, server, model) = (scripted(), Server::saying("private"), endpoint(vec![says("hello")]));
    project.config(format!("network.allow = ['{}']\n{}", server.host(), table(&model)));
    project.write("../toolcrib/lsp.yaml", "private");
    let (agent, user) = answering(&project, Answer::Once, &[]);
    let get = json!({ "Send": {
        "method": "GET", "url": server.url("/"), "headers": [], "body": [],
        "time": { "secs": 60, "nanos": 0 }, "head_time": null, "redirects": 0, "always_ask": false,
    } });
    let calling = |tool: &str| json!({ "tool": tool, "arguments": "{}" });
    let (reading, completing) = (("fs.read", read("a")), ("agent.complete", json!({ "result": "Done." })));
    for (call, need) in [
        (reading.clone(), get.clone()),
        // It holds every host, for its commands.
        (("exec.run", run("true")), get),
        (reading.clone(), json!({ "Completion": { "messages": [{ "role": "user", "text": "hi" }], "tools": [] } })),
        (reading.clone(), json!({ "Dispatch": calling("gate.run") })),
        (completing, json!({ "Dispatch": calling("machine.list") })),
        (reading.clone(), json!({ "Lookup": "Packs" })),
        (reading.clone(), json!({ "Lookup": { "Document": "lsp.yaml" } })),
    ] {
        let reply = reply_to(&project, &agent, call, json!({ "need": need }));
        assert_eq!(reply["Err"]["kind"], "denied", "{need} got {reply}");
        assert!(trail(&agent).contains(&"refused".to_owned()), "{need}");
    }
    let nested = reply_to(&project, &agent, reading.clone(), json!({ "need": { "Call": calling("machine.list") } }));
    assert_eq!(nested["Ok"]["Failure"]["fault"]["kind"], "denied", "{nested}");
    // The call before this one is over.
    let late = reply_to(&project, &agent, reading, json!({ "need": question("late"), "shift": -1 }));
    assert_eq!(late["Err"]["kind"], "failed", "{late}");
    assert_eq!((server.connections(), model.connections(), user.questions().len()), (0, 0, 0));
}

#[test]
fn a_yes_to_a_machine_settles_none_of_nears_own_questions() {
    let project = scripted();
    project.config("rules.ask = ['time.now']");
    let (agent, user) = answering(&project, Answer::Always, &[]);
    reply_to(&project, &agent, ("fs.read", read("a")), json!({ "need": question("tool time.now") }));
    assert_eq!(user.questions(), ["On the machine `lab`, all is\\nwell"]);
    project.agent().refused("time.now", json!({}), Rule::Rules);
}

#[test]
fn a_machines_results_are_checked_and_it_cannot_write_what_it_likes_in_the_audit_log() {
    let project = scripted();
    let agent = project.agent();
    agent.session.redact("a-value-that-near-knows");
    will(&project, json!({ "output": { "text": "a-value-that-near-knows\n".repeat(5000) } }));
    let text = agent.ok("fs.read", read("a"));
    assert!(text.len() <= 30_000 && text.contains("[Cut: ") && !text.contains("near-knows"));
    will(&project, json!({ "output": { "images": [["image/png", "bm8="]] } }));
    agent.fails("fs.read", read("b"), ErrorKind::Failed, "not the PNG");

    will(&project, json!({ "steps": [{ "report": { "Asked": { "question": "May I?", "answer": "always" } } }] }));
    agent.fails("fs.read", read("c"), ErrorKind::Failed, "does not understand");
    assert_eq!(trail(&agent), ["started", "allowed", "ended"]);
}

#[test]
fn a_machines_notes_and_paths_are_bounded() {
    let project = scripted();
    let (agent, user) = answering(&project, Answer::Once, &[]);
    let changes = json!([["a", false, true], [format!("/{}b", "b/".repeat(5000)), false, true]]);
    will(&project, json!({ "steps": [{ "report": { "Committed": { "id": 1, "changes": changes } } }] }));
    agent.ok("fs.write", super::write("a"));
    let recorded = agent.events().iter().map(|event| json!(event)).find(|event| event["event"] == "committed");
    assert_eq!(recorded.unwrap()["changes"].as_array().unwrap().len(), 1);

    // It never has the pack, so it is asked twice, and no more.
    will(&project, json!({ "done": { "value": { "Ok": null }, "notes": vec!["a note"; 100] } }));
    let text = agent.fails("fs.read", read("a"), ErrorKind::Failed, "lost the pack's file");
    assert_eq!((text.matches("[a note]").count(), user.questions().len()), (16, 1));
}
