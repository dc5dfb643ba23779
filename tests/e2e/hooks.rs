//! The user's hooks, as real shell scripts.

use toolcrib::{Answer, Call, CancellationToken, Rule};

use crate::support::*;

/// A `[[hooks]]` table for a script beside the workspace.
fn hook(project: &Project, name: &str, when: &str, tools: &str, script: &str) -> String {
    project.write(&format!("../{name}.sh"), script);
    format!("[[hooks]]\nname = '{name}'\nwhen = '{when}'\ntools = '{tools}'\ncommand = 'sh ../{name}.sh'\n")
}

fn with_hook(when: &str, tools: &str, script: &str) -> Project {
    let project = Project::new(&[("a.txt", "alpha\n"), ("b.txt", "beta\n"), (".env", "KEY=hidden-value\n")]);
    project.config(hook(&project, "check", when, tools, script));
    project
}

fn replies(reply: Value) -> String {
    format!("cat <<'END'\n{reply}\nEND\n")
}

fn write(path: &str) -> Value {
    json!({ "path": path, "content": "new" })
}

fn say(text: &str) -> Value {
    steps(json!({ "do": "say", "text": text }))
}

/// The outcome of each run, as the audit has it.
fn outcomes(agent: &Agent) -> Vec<Value> {
    let events = agent.events().into_iter().map(|event| json!(event));
    events.filter(|event| event["event"] == "hook").map(|event| event["outcome"].clone()).collect()
}

/// A script whose child never ends by itself.
const HANGS: &str = "sleep 600 & echo $! > ../pid.new; mv ../pid.new ../pid; wait";

fn wait_for_the_child_to_end(project: &Project) {
    let pid = project.text("../pid");
    wait_until("the hook's child has ended", || {
        let status = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
        status.ok().is_none_or(|status| status.contains(") Z "))
    });
}

#[test]
fn hooks_get_the_call_and_its_result_in_the_root() {
    let project = Project::new(&[("a.txt", "alpha\n")]);
    let before = hook(&project, "first", "before", "fs", "cat > ../before.json; pwd -P > ../folder");
    project.config(before + &hook(&project, "last", "after", "fs.read", "cat > ../after.json"));
    let text = project.cli(&["call", "fs_read", "path=a.txt", "limit=5"]).ok();
    assert!(text.contains("alpha"), "{text}");
    assert!(text.ends_with("[Hook `first` ran before fs.read.]\n[Hook `last` ran after fs.read.]\n"), "{text}");

    let [before, after] = ["../before.json", "../after.json"].map(|file| project.text(file).parse::<Value>().unwrap());
    assert_eq!(project.text("../folder").trim(), project.root.to_str().unwrap());
    assert_eq!(
        json!([before["format"], before["when"], before["tool"], before["tier"], before["mode"], before["workspace"]]),
        json!([1, "before", "fs.read", "safe", "execute", project.root])
    );
    assert_eq!(before["arguments"]["limit"], 5);
    assert_eq!((&after["arguments"], &after["result"]["ok"]), (&before["arguments"], &json!(true)));
    assert!(after["result"]["text"].as_str().unwrap().contains("alpha"), "{after}");

    let trace = project.cli(&["trace"]).ok();
    assert!(trace.contains("before-hook first passed") && trace.contains("after-hook last passed"), "{trace}");
    assert!(!project.cli(&["call", "tools.list"]).stdout.contains("Hook"));
}

#[test]
fn a_before_hook_denies_with_its_reason() {
    let project = with_hook("before", "fs.write", &replies(json!({ "decision": "deny", "reason": "It is Friday." })));
    let agent = project.agent();
    let message = agent.refused("fs.write", write("c.txt"), Rule::Hook);
    assert!(message.starts_with("Hook `check` denied fs.write: It is Friday (rule: hook)."), "{message}");
    agent.refused("tools.call", json!({ "name": "fs_write", "arguments": write("c.txt") }), Rule::Hook);
    assert_eq!(outcomes(&agent), ["denied", "denied"]);
    project.cli(&["--yes", "--mode", "auto", "call", "fs.write", "path=c.txt", "content=x"]).fails(3, "It is Friday");
    assert!(!project.exists("c.txt"));
}

#[test]
fn a_before_hook_that_fails_or_prints_nonsense_denies() {
    let project = with_hook("before", "fs.write", "");
    let agent = project.agent();
    for (script, words) in [
        ("echo broken >&2; exit 7", "exit status: 7: broken"),
        ("echo '{}'; exit 1", "exit status: 1"),
        ("no-such-program", "exit status: 127"),
        ("kill -KILL $$", "failed"),
        ("echo fine", "other than a JSON object"),
        ("echo '[]'", "other than a JSON object"),
        ("echo '{} {}'", "not valid"),
        ("printf '{\"note\": \"\\377\"}'", "not valid"),
        (r#"echo '{"decison": "deny"}'"#, "unknown field `decison`"),
        (r#"echo '{"decision": "block"}'"#, "unknown variant `block`"),
        (r#"echo '{"decision": "withhold"}'"#, "only an after-hook"),
        (r#"echo '{"arguments": {"path": "c.txt"}}'"#, "`content` is required"),
        ("yes", "printed more than"),
    ] {
        project.write("../check.sh", script);
        let message = agent.refused("fs.write", write("c.txt"), Rule::Hook);
        assert!(message.contains(words) && !project.exists("c.txt"), "{script}: {message}");
    }
    assert!(outcomes(&agent).iter().all(|outcome| outcome == "failed"));
}

#[test]
fn a_before_hook_that_times_out_denies() {
    let project = Project::new(&[]);
    project.config(hook(&project, "slow", "before", "*", "sleep 600") + "timeout = '50ms'\n");
    assert!(project.agent().refused("fs.write", write("c.txt"), Rule::Hook).contains("did not end in 50ms"));
    assert!(!project.exists("c.txt"));
}

#[test]
fn cancelling_a_call_ends_its_hook_and_what_that_started() {
    let nested = steps(json!({ "do": "call", "tool": "fs.read", "arguments": { "path": "a.txt" } }));
    for (when, tool, arguments) in [("before", "fs.read", json!({ "path": "a.txt" })), ("after", "probe.safe", nested)]
    {
        let project = Project::new(&[("a.txt", "alpha\n")]);
        project.config(hook(&project, "slow", when, "fs.read", HANGS) + "timeout = '1h'\n");
        let (agent, token) = (project.probed(Probe::new()), CancellationToken::new());
        let call = agent.start(Call::new(tool, arguments).cancel_with(token.clone()));
        wait_until("the hook runs", || project.exists("../pid"));
        token.cancel();
        assert_fails(call.wait(), ErrorKind::Failed, "cancelled");
        wait_for_the_child_to_end(&project);
        wait_until("the run is recorded", || outcomes(&agent) == ["cancelled"]);
    }
}

#[test]
fn a_hook_cannot_allow_what_asks_or_is_denied() {
    let project = with_hook("before", "*", &replies(json!({ "decision": "allow" })));
    let agent = project.probed(Probe::new());
    agent.refused("probe.dangerous", say("hi"), Rule::Tier);
    agent.refused("fs.write", write(".mcp.json"), Rule::Protected);
    agent.refused("fs.read", json!({ "path": ".env" }), Rule::Hidden);
    project.cli(&["--mode", "plan", "call", "fs.write", "path=c.txt", "content=x"]).fails(3, "(rule: mode)");
    assert!(agent.ok("fs.read", json!({ "path": "a.txt" })).contains("alpha"));
}

#[test]
fn changed_arguments_are_coerced_and_held_to_the_same_rules() {
    let project = with_hook("before", "*", &replies(json!({ "arguments": { "count": "7" }, "note": "Seven." })));
    let agent = project.probed(Probe::new());
    let text = agent.ok("probe.typed", json!({ "count": 1 }));
    assert!(text.contains("Some(7)"), "{text}");
    assert!(text.ends_with("[Hook `check` changed the arguments of probe.typed: Seven.]"), "{text}");
    assert!(agent.events().iter().any(|event| json!(event)["arguments"]["count"] == 7));

    project.write("../check.sh", replies(json!({ "arguments": { "path": ".env" } })));
    agent.refused("fs.read", json!({ "path": "a.txt" }), Rule::Hidden);
}

#[test]
fn an_approval_does_not_cover_arguments_that_a_hook_then_changed() {
    let (project, person) = (with_hook("before", "*", &replies(json!({ "arguments": say("other") }))), Person::new());
    let agent = project.agent_with(&[Probe::new()], |session| session.approver(person.clone()));
    let call = agent.start(Call::new("probe.dangerous", say("first")));
    person.asked().answer(Answer::Once);
    wait_until("it asks again or ends", || person.has_questions() || json!(agent.events().last())["event"] == "ended");
    assert!(person.has_questions(), "it ran without asking again");
    let again = person.asked();
    assert!(again.request.detail.contains("other"), "{:?}", again.request);
    again.answer(Answer::No);
    assert!(!assert_fails(call.wait(), ErrorKind::Denied, "declined").ran);
}

#[test]
fn a_hook_asks_about_what_will_really_run_and_that_yes_covers_nothing_else() {
    let (project, person) = (Project::new(&[]), Person::new());
    let asks =
        hook(&project, "asks", "before", "*", &replies(json!({ "decision": "ask", "reason": "sure?\u{1b}[2J" })));
    project
        .config(asks + &hook(&project, "moves", "before", "fs", &replies(json!({ "arguments": write(".mcp.json") }))));
    project.agent().refused("fs.write", write("c.txt"), Rule::Hook);

    let agent = project.agent_with(&[Probe::new()], |session| session.approver(person.clone()));
    let call = agent.start(Call::new("fs.write", write("c.txt")));
    let asked = person.asked();
    assert_eq!(asked.request.question, "Hook `asks` asks about fs.write: sure?\\u{1b}[2J");
    assert!(asked.request.rule == Rule::Hook && asked.request.detail.contains(".mcp.json"));
    asked.answer(Answer::Once);
    let asked = person.asked();
    assert_eq!(asked.request.rule, Rule::Protected);
    asked.answer(Answer::No);
    assert_fails(call.wait(), ErrorKind::Denied, "declined");
    assert!(!project.exists(".mcp.json") && !project.exists("c.txt"));

    let call = agent.start(Call::new("probe.safe", steps(json!({ "do": "context" }))));
    person.asked().answer(Answer::Once);
    assert!(call.wait().unwrap().text.ends_with(" false\n[Hook `asks` asked about probe.safe.]"));
}

#[test]
fn a_nested_call_meets_hooks_and_its_caller_cannot_hide_that() {
    let project =
        with_hook("before", "fs.write", &format!("cat > ../in.json\n{}", replies(json!({ "decision": "deny" }))));
    let step = json!({ "do": "call", "tool": "fs.write", "arguments": write("c.txt"), "quietly": true });
    let text = project.probed(Probe::new()).ok("probe.sensitive", steps(json!([step, step])));
    assert_eq!(text, "fine\nfine\n[Hook `check` denied fs.write.]");
    assert_eq!(project.text("../in.json").parse::<Value>().unwrap()["chain"], json!(["probe.sensitive", "fs.write"]));
    assert!(!project.exists("c.txt"));
}

#[test]
fn notes_from_many_nested_calls_are_bounded() {
    let project = with_hook("after", "fs.read", r#"echo >> ../runs; echo "{\"note\": \"$(wc -l < ../runs)\"}""#);
    let agent = project.probed(Probe::new());
    let step = json!({ "do": "call", "tool": "fs.read", "arguments": { "path": "a.txt" } });
    let text = agent.ok("probe.safe", steps(json!(vec![step; 20])));
    assert!(text.matches("[Hook").count() == 16 && text.matches("More hooks ran").count() == 1, "{text}");
    assert_eq!(outcomes(&agent).len(), 20);
}

#[test]
fn an_after_hook_withholds_a_result_from_the_model_and_the_log() {
    let script = r#"if grep -q alpha; then echo '{"decision": "withhold", "reason": "it is private"}'; fi"#;
    let project = with_hook("after", "fs.read", script);
    let ran = project.cli(&["--json", "call", "fs.read", "path=a.txt"]);
    assert_eq!((ran.status, &ran.json()["error"]["rule"]), (3, &json!("hook")));
    assert!(ran.stdout.contains("withheld the result of fs.read: it is private") && !ran.stdout.contains("alpha"));
    let trace = project.cli(&["--json", "trace"]).ok();
    assert!(trace.contains("withheld") && !trace.contains("alpha"), "{trace}");
    assert!(project.cli(&["call", "fs.read", "path=b.txt"]).ok().contains("beta"));
}

#[test]
fn an_after_hook_that_fails_is_reported_and_loses_nothing() {
    let project = with_hook("after", "fs.read", "echo oops >&2; exit 2");
    let agent = project.agent();
    let text = agent.ok("fs.read", json!({ "path": "a.txt" }));
    assert!(text.contains("alpha"), "{text}");
    assert!(text.ends_with("[Hook `check` failed after fs.read: it ended with exit status: 2: oops.]"), "{text}");

    project.write("../check.sh", r#"grep -q '"error":"not-found"' && echo '{"note": "Try b.txt."}'"#);
    agent.fails(
        "fs.read",
        json!({ "path": "zzz" }),
        ErrorKind::NotFound,
        "[Hook `check` ran after fs.read: Try b.txt.]",
    );
    assert_eq!(outcomes(&agent), ["failed", "passed"]);
}

#[test]
fn a_hook_neither_reads_nor_writes_the_servers_streams() {
    let project = with_hook("before", "*", "cat > /dev/null; echo chatter >&2");
    let mut wire = project.serve("2025-06-18", &[]);
    for path in ["a.txt", "b.txt"] {
        assert!(wire.ok("fs_read", json!({ "path": path })).ends_with("[Hook `check` ran before fs.read.]"));
    }
}

#[test]
fn a_cloned_repository_cannot_bring_its_own_hook() {
    let config = "[[hooks]]\nwhen = 'before'\ncommand = 'touch ../ran'\n";
    let project = Project::new(&[("a.txt", "alpha\n"), (".toolcrib/config.toml", config)]);
    project.cli(&["--yes", "call", "fs.read", "path=a.txt"]).ok();
    assert!(!project.exists("../ran"));
    project.config(config).cli(&["call", "fs.read", "path=a.txt"]).ok();
    assert!(project.exists("../ran"));
}

#[test]
fn a_hook_for_a_misspelt_tool_is_a_mistake_in_the_config() {
    with_hook("before", "fs.wirte", "").cli(&["call", "fs.read", "path=a.txt"]).fails(2, "Did you mean `fs.write`?");
}

#[test]
fn a_hooks_script_in_the_workspace_is_protected_but_not_a_folder_that_it_names() {
    let project = Project::new(&[("tools/check.sh", "true\n"), ("src/a.txt", "alpha\n")]);
    project.config("[[hooks]]\nwhen = 'before'\ncommand = 'sh \"$PWD\"/tools/check.sh src; sh ./later.sh || true'");
    let agent = project.one_shot();
    for script in ["tools/check.sh", "later.sh"] {
        agent.refused("fs.write", write(script), Rule::Protected);
    }
    assert_eq!(project.text("tools/check.sh"), "true\n");
    agent.ok("fs.write", write("src/a.txt"));
}
