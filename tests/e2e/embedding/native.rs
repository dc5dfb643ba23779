//! Native tools pass through the pipeline, and what they do through their call is held to it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tokio::io::AsyncReadExt;
use toolcrib::{
    Answer, AuditKind, Call, CancellationToken, Command, Error, ErrorKind, Host, NativeCall, NativePack, NativeTool,
    Rule, Tier,
};

use super::{echo, own};
use crate::support::{Person, Project, json, wait_until};

fn relay(name: &str, tier: Tier, allow: &[&str]) -> NativeTool {
    let code = async |call: NativeCall| {
        call.call(call.arguments()["tool"].as_str().unwrap(), call.arguments()["arguments"].clone()).await
    };
    let tool = NativeTool::new(name, "Calls another tool", tier, code).parameters(&json!({ "type": "object" }));
    allow.iter().fold(tool, |tool, item| tool.allow(item).unwrap())
}

#[test]
fn arguments_caps_redaction_and_the_log_apply() {
    let agent = Project::new(&[]).with_native([echo("say", Tier::Safe)]);
    assert_eq!(agent.ok("own_say", json!({ "text": "ab", "times": "2" })), "abab");
    agent.fails("own.say", json!({ "times": 2 }), ErrorKind::InvalidArguments, "text");
    agent.session.redact("hunter2");
    assert_eq!(agent.ok("own.say", json!({ "text": "it is hunter2" })), "it is [redacted]");
    assert!(agent.ok("own.say", json!({ "text": "a line\n", "times": 20_000 })).contains("tools_output"));
    let ended = agent.events().into_iter().filter(|event| matches!(event.kind, AuditKind::Ended { .. }));
    assert_eq!(ended.filter(|event| event.tool == "own.say").count(), 4);
}

#[test]
fn the_mode_the_rules_and_the_approver_come_before_the_code() {
    let (project, runs, person) = (Project::new(&[]), Arc::new(AtomicUsize::new(0)), Person::new());
    project.config("rules.deny = ['own.never']");
    let counted = |name, tier| {
        let runs = runs.clone();
        NativeTool::new(name, "Counts", tier, move |_| {
            std::future::ready(Ok(runs.fetch_add(1, SeqCst).to_string().into()))
        })
    };
    let agent = project.with_native([counted("never", Tier::Safe), counted("risky", Tier::Dangerous)]);
    agent.refused("own.never", json!({}), Rule::Rules);
    for answer in [Answer::No, Answer::Once] {
        let started = agent.start(Call::new("own.risky", json!({})).approver(person.clone()));
        person.asked().answer(answer);
        assert_eq!(started.wait().is_ok(), answer == Answer::Once);
    }
    agent.session.set_mode("plan".parse().unwrap());
    agent.refused("own.risky", json!({}), Rule::Mode);
    assert_eq!(runs.load(SeqCst), 1);
}

#[test]
fn a_nested_call_holds_no_more_than_the_native_tool() {
    let project = Project::new(&[("src/a.txt", "one\n"), ("b.txt", "two\n")]);
    let agent = project.with_native([relay("look", Tier::Safe, &["tools=fs.*", "read=src", "write=."])]);
    let through = |tool: &str, arguments| agent.call("own.look", json!({ "tool": tool, "arguments": arguments }));
    assert!(through("fs.read", json!({ "path": "src/a.txt" })).unwrap().text.contains("one"));
    for (tool, arguments) in [
        ("fs.read", json!({ "path": "b.txt" })),
        ("fs.write", json!({ "path": "src/c.txt", "content": "x" })),
        ("git.status", json!({})),
    ] {
        assert_eq!(through(tool, arguments).unwrap_err().kind, ErrorKind::Denied, "{tool}");
    }
}

#[test]
fn a_native_tools_child_is_confined_to_its_call() {
    let project = Project::new(&[("a.txt", "one\n")]);
    let code = async |call: NativeCall| {
        let words = [call.arguments()["program"].as_str().unwrap(), "-c", "exec 2>&1; cat a.txt; echo > b.txt"];
        let (mut child, mut text) = (call.spawn(Command::new(words)).await?, String::new());
        child.stdout.take().unwrap().read_to_string(&mut text).await.unwrap();
        Ok(text.into())
    };
    let tool = NativeTool::new("run", "Runs", Tier::Safe, code).parameters(&json!({ "type": "object" }));
    let agent = project.with_native([tool.allow("programs=sh").unwrap().allow("read=.").unwrap()]);
    let printed = agent.ok("own.run", json!({ "program": "sh" }));
    assert!(printed.starts_with("one\n") && printed.contains("Read-only") && !project.exists("b.txt"), "{printed}");
    agent.fails("own.run", json!({ "program": "bash" }), ErrorKind::Denied, "bash");
}

#[test]
fn a_panic_fails_one_call_and_cancelling_drops_the_code() {
    let (stop, alive) = (CancellationToken::new(), Arc::new(()));
    let watched = Arc::downgrade(&alive);
    let wait = NativeTool::new("wait", "Waits", Tier::Safe, move |_| {
        let held = watched.upgrade();
        async move {
            let _held = held;
            std::future::pending().await
        }
    });
    let crash = NativeTool::new("crash", "Panics", Tier::Safe, async |_| panic!("as the test intends"));
    let agent = Project::new(&[]).with_native([wait, crash]);
    agent.fails("own.crash", json!({}), ErrorKind::Failed, "own.crash crashed");
    let started = agent.start(Call::new("own.wait", json!({})).cancel_with(stop.clone()));
    wait_until("it runs", || Arc::strong_count(&alive) == 2);
    stop.cancel();
    assert!(started.wait().is_err());
    wait_until("it is dropped", || Arc::strong_count(&alive) == 1);
}

#[test]
fn only_a_tool_that_says_so_is_retried() {
    let flaky = |name| {
        let tries = AtomicUsize::new(0);
        NativeTool::new(name, "Fails once", Tier::Safe, move |_| {
            std::future::ready(match tries.fetch_add(1, SeqCst) {
                0 => Err(Error::new(ErrorKind::Transient, "Not yet.").into()),
                _ => Ok("now".into()),
            })
        })
    };
    let agent = Project::new(&[]).with_native([flaky("plain"), flaky("retried").retry_transient()]);
    agent.fails("own.plain", json!({}), ErrorKind::Transient, "Not yet.");
    assert_eq!(agent.ok("own.retried", json!({})), "now");
}

#[test]
fn a_name_that_cannot_be_used_fails_the_build() {
    let project = Project::new(&[]);
    let say = || echo("say", Tier::Safe);
    for (packs, words) in [
        (vec![NativePack::new("fs", "").tool(say())], "built-in pack's name"),
        (vec![NativePack::new("My Tools", "")], "not a pack name"),
        (vec![own([echo("Say", Tier::Safe)])], "not a tool name"),
        (vec![own([say(), say()])], "Two tools"),
        (vec![own([say()]), own([say()])], "`own`"),
    ] {
        let host = packs.into_iter().fold(Host::builder(project.folders.clone()), |host, pack| host.native(pack));
        let error = host.build().unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
}
