//! No name gets round a rule: policy sees only the real ones.

use super::{REVISION, fails, names, serve};
use crate::support::{Probe, Project, Value, Wire, json, steps};

/// Every row that changes something, its real tool, and a call that would make or change `a.txt`.
fn changes() -> Vec<(&'static str, &'static str, &'static str, Value)> {
    let diff = "--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+new\n";
    let touch = || json!({ "command": "touch a.txt" });
    vec![
        ("cerveau", "write", "fs.write", json!({ "path": "a.txt", "content": "new" })),
        ("cerveau", "edit", "fs.edit", json!({ "path": "a.txt", "old_string": "a", "new_string": "b" })),
        ("cerveau", "apply_patch", "fs.patch", json!({ "patch": diff })),
        ("cerveau", "bash", "exec.run", touch()),
        ("raven", "write_file", "fs.write", json!({ "file_path": "a.txt", "content": "new" })),
        ("raven", "edit_file", "fs.edit", json!({ "file_path": "a.txt", "old_string": "a", "new_string": "b" })),
        ("raven", "exec", "exec.run", touch()),
        ("raven", "exec", "exec.start", json!({ "command": "touch a.txt", "run_in_background": true })),
        ("sourcecraft", "write_to_file", "fs.write", json!({ "path": "a.txt", "content": "new", "line_count": 1 })),
        ("sourcecraft", "apply_diff", "fs.patch", json!({ "diff": diff })),
        ("sourcecraft", "execute_command", "exec.run", touch()),
        ("avl", "fs_exec", "exec.run", touch()),
        ("avl", "fs_exec_start", "exec.start", touch()),
    ]
}

/// Straight, and through `tools.call`.
#[track_caller]
fn assert_refused(server: &mut Wire, name: &str, real: &str, arguments: Value, rule: &str) {
    let wrapped = json!({ "name": name, "arguments": arguments });
    for (tool, arguments) in [(name, arguments), ("tools_call", wrapped)] {
        let text = fails(server, tool, arguments, &format!("(rule: {rule})"));
        assert!(text.starts_with("denied: ") && text.contains(&format!("[{real} is what you call {name}.]")), "{text}");
    }
}

#[test]
fn a_deny_rule_on_the_real_name_holds() {
    for (dialect, name, real, arguments) in changes() {
        let project = Project::new(&[]);
        let mut server = serve(project.config(format!("[rules]\ndeny = ['{real}']")), dialect, &["--mode", "auto"]);
        assert_refused(&mut server, name, real, arguments.clone(), "rules");
        assert!(!project.exists("a.txt"), "{name}");
        if arguments["run_in_background"] == true {
            let tools = server.tools();
            let offered = &tools.iter().find(|tool| tool["name"] == name).unwrap()["inputSchema"]["properties"];
            assert!(offered["command"].is_object() && offered["run_in_background"].is_null(), "{offered}");
        } else {
            assert!(!names(&mut server).contains(&name.to_owned()), "{name}");
        }
    }
}

#[test]
fn a_mode_holds() {
    for (dialect, name, real, arguments) in changes() {
        let project = Project::new(&[]);
        let mut server = serve(&project, dialect, &["--mode", "plan"]);
        assert_refused(&mut server, name, real, arguments, "mode");
        assert!(!project.exists("a.txt") && !names(&mut server).contains(&name.to_owned()), "{name}");
    }
}

#[test]
fn path_rules_and_command_rules_see_renamed_parameters() {
    let project = Project::new(&[(".env", "KEY=hidden-value\n")]);
    project.config("[commands]\ndeny = ['touch']");
    let mut server = serve(&project, "raven", &[]);
    fails(&mut server, "read_file", json!({ "file_path": ".env" }), "(rule: hidden)");
    fails(&mut server, "exec", json!({ "command": "touch a.txt", "run_in_background": true }), "(rule: guard)");
    fails(&mut server, "write_file", json!({ "file_path": "a.txt", "path": ".env", "content": "" }), "give one");
    assert!(!project.exists("a.txt") && project.text(".env") == "KEY=hidden-value\n");

    let explained = project.cli(&["--dialect", "raven", "--json", "explain", "read_file", "file_path=.env"]).json();
    assert_eq!((&explained["tool"], &explained["decision"]), (&json!("fs.read"), &json!("deny")), "{explained}");
}

#[test]
fn approvals_hooks_and_the_audit_log_have_the_real_names() {
    let project = Project::new(&[]);
    project.config(
        "[rules]\nask = ['fs.write']\n[[hooks]]\nwhen = 'before'\ntools = 'fs.write'\ncommand = 'cat > ../seen.json'",
    );
    let command = project.command(&["serve", "--dialect", "raven"]);
    let mut server = Wire::start_with(command, REVISION, json!({ "elicitation": { "form": {} } }));
    server.send("tools/call", json!({ "name": "write_file", "arguments": { "file_path": "a.txt", "content": "new" } }));
    let form = server.message();
    let question = form["params"]["message"].as_str().unwrap_or_else(|| panic!("{form}"));
    assert!(question.contains("fs.write") && question.contains("\"path\":\"a.txt\""), "{question}");
    assert!(!project.exists("a.txt"));

    let yes = json!({ "action": "accept", "content": { "answer": "once" } });
    server.send_line(json!({ "jsonrpc": "2.0", "id": form["id"], "result": yes }).to_string());
    assert_ne!(server.response()["result"]["isError"], true);
    assert_eq!(project.text("a.txt"), "new");

    let seen: Value = project.text("../seen.json").parse().unwrap();
    assert_eq!((&seen["tool"], &seen["arguments"]["path"]), (&json!("fs.write"), &json!("a.txt")));
    assert!(server.close());
    let trace = project.cli(&["trace"]).ok();
    assert!(trace.contains("#1 fs.write {") && trace.contains("\"path\":\"a.txt\""), "{trace}");
    assert!(!trace.contains("write_file") && !trace.contains("file_path"), "{trace}");
}

#[test]
fn a_rule_or_a_hook_in_the_dialects_names_is_an_error() {
    let project = Project::new(&[]);
    for (dialect, config, real) in [
        ("cerveau", "[rules]\ndeny = ['bash']", "exec.run"),
        ("sourcecraft", "[rules]\ndeny = ['write_*']", "fs.write"),
        ("raven", "[modes.auto]\nask = ['write_file']", "fs.write"),
        ("sourcecraft", "[[hooks]]\nwhen = 'before'\ntools = 'write_to_file'\ncommand = 'false'", "fs.write"),
    ] {
        project.config(config).cli(&["serve", "--dialect", dialect]).fails(2, &format!("real names: write `{real}`"));
        let inner = project.agent().session.sub_session().dialect(toolcrib::Dialect::named(dialect).unwrap()).open();
        assert!(inner.is_err_and(|error| error.message.contains("real names")));
        // Without the dialect, it may be for a pack that another host has.
        project.cli(&["call", "fs.list"]).ok();
    }
    // These are a real pack and a real name as well.
    project.config("[rules]\ndeny = ['exec', 'web_fetch']");
    project.cli(&["--dialect", "raven", "call", "exec", "command=true"]).fails(3, "denied by `exec.*`");
    project.cli(&["--dialect", "cerveau", "call", "bash", "command=true"]).fails(3, "denied by `exec.*`");
}

#[test]
fn a_pack_calls_real_names_whatever_the_session_speaks() {
    let project = Project::new(&[("a.txt", "alpha\nbeta\n")]);
    let probe = Probe::new().save(&project, "probe.wasm");
    let mut server = serve(&project, "cerveau", &["--pack", &probe, "--allow", "all"]);
    let call = |tool: &str| steps(json!({ "do": "call", "tool": tool, "arguments": { "path": "a.txt", "limit": 1 } }));
    assert!(server.ok("probe_safe", call("fs.read")).contains("Go on with offset=2"));
    fails(&mut server, "probe_safe", call("read"), "There is no tool `read`");
}
