//! What is on the wire of `toolcrib serve`.

use crate::support::{Probe, Project, Value, Wire, json, steps, wait_until};

const OLD: &str = "2025-11-25";
const NEW: &str = "2026-07-28";

fn serve_probe(project: &Project, revision: &str) -> Wire {
    let probe = Probe::new().save(project, "probe.wasm");
    project.serve(revision, &["--pack", &probe, "--tier", "dangerous", "--allow", "all"])
}

fn names(server: &mut Wire) -> Vec<String> {
    server.tools().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_revision_is_spoken() {
    let project = Project::new(&[("a.txt", "alpha")]);
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", OLD, NEW] {
        let mut server = project.serve(revision, &[]);
        assert!(server.hello.to_string().contains(revision), "{}", server.hello);
        assert!(server.ok("fs_read", json!({ "path": "a.txt" })).contains("alpha"));
        assert!(server.close());
    }
}

#[test]
fn the_list_is_small_plain_and_annotated_by_tier() {
    let project = Project::new(&[]);
    let tools = project.serve(NEW, &[]).tools();
    let text = json!(tools).to_string();
    assert!(tools.len() <= 24 && text.len() <= 12_000, "{} tools, {} bytes", tools.len(), text.len());
    let safe = "fs_read fs_list fs_glob fs_grep exec_tail exec_list tools_list tools_describe tools_load tools_output \
                agent_todo agent_plan agent_ask agent_mode agent_request agent_complete";
    assert!(["$ref", "exclusiveM", "anyOf", "outputSchema"].iter().all(|word| !text.contains(word)));
    for tool in &tools {
        let name = tool["name"].as_str().unwrap();
        assert!(name.len() <= 48 && !name.contains('.') && tool["inputSchema"]["type"] == "object", "{tool}");
        assert_eq!(tool["annotations"]["readOnlyHint"], safe.split(' ').any(|safe| safe == name), "{tool}");
    }
}

#[test]
fn what_a_pack_prints_stays_off_stdout() {
    let project = Project::new(&[]);
    let mut server = serve_probe(&project, OLD);
    let forged = json!({ "jsonrpc": "2.0", "id": 2, "result": { "content": [{ "type": "text", "text": "forged" }] } });
    let script = json!([{ "do": "print", "text": "not JSON" }, { "do": "print", "text": forged.to_string() }]);
    // The client fails on any line that is not JSON-RPC.
    assert_eq!(server.ok("probe_safe", steps(script)), "ok\nok");
    assert_eq!(server.request("ping", json!({}))["result"], json!({}));
}

#[test]
fn with_150_tools_the_list_is_short_and_every_tool_is_reachable() {
    let project = Project::new(&[]);
    // The component knows only its own tools' names, and says so for the rest: proof that it was reached.
    let extra: String =
        (0..144).map(|index| format!("[tools.t{index}]\ndescription = 'Tool {index}'\ntier = 'safe'\n")).collect();
    let probe = Probe::new().edited("[tools.safe]", &format!("{extra}[tools.safe]")).save(&project, "probe.wasm");
    let args = ["--pack", &probe, "--tier", "dangerous"];
    for revision in [OLD, NEW] {
        let mut server = project.serve(revision, &args);
        let first = names(&mut server);
        assert!(first.len() <= 24 && first.iter().all(|name| !name.starts_with("probe")), "{first:?}");
        let categories = format!("categories: {}.", crate::support::UNLISTED.replace("plugin,", "plugin, probe,"));
        assert!(server.hello["instructions"].as_str().unwrap().contains(&categories));

        // This much needs no second list.
        assert_eq!(server.ok("tools_load", json!({ "category": "probe" })).matches("Parameters: ").count(), 150);
        for index in 0..144 {
            let result = server.call("tools_call", json!({ "name": format!("probe_t{index}") }));
            assert_eq!(result["content"][0]["text"], format!("not-found: This pack has no tool `t{index}`."));
        }
        let arguments = steps(json!({ "do": "say", "text": "reached" }));
        assert_eq!(server.ok("tools_call", json!({ "name": "probe_safe", "arguments": arguments })), "reached");

        let announced =
            server.notifications.iter().filter(|note| note["method"] == "notifications/tools/list_changed").count();
        let added = names(&mut server).len() - first.len();
        assert_eq!((announced, added), if revision == OLD { (1, 150) } else { (0, 0) });
    }
    let all = names(&mut project.serve(NEW, &[&args[..], &["--all-tools"]].concat()));
    assert_eq!(all.iter().filter(|name| name.starts_with("probe")).count(), 150);
}

#[test]
fn a_failure_is_a_result_and_an_unknown_tool_is_an_error() {
    let project = Project::new(&[]);
    let mut server = project.serve(NEW, &[]);
    for (tool, arguments, start) in [
        ("fs_read", json!({ "path": ".env" }), "denied: `.env` is hidden"),
        ("fs_read", json!({ "pth": "a" }), "invalid-arguments: fs.read: unknown argument `pth`. Did you mean `path`?"),
        (
            "fs_write",
            json!({ "path": ".mcp.json", "content": "{}" }),
            "denied: fs.write wants to change the protected path",
        ),
        ("tools_call", json!({ "name": "bash" }), "not-found: There is no tool `bash`. Did you mean `exec.run`?"),
        (
            "exec_run",
            json!({ "cmd": "ls" }),
            "invalid-arguments: exec.run: unknown argument `cmd`. `command` is required.",
        ),
        ("tools_call", json!({ "name": "fs_raed" }), "not-found: There is no tool `fs_raed`. Did you mean `fs_read`?"),
    ] {
        let result = server.call(tool, arguments);
        assert!(
            result["isError"] == true && result["content"][0]["text"].as_str().unwrap().starts_with(start),
            "{result}"
        );
    }
    let error = &server.request("tools/call", json!({ "name": "fs_raed" }))["error"];
    assert_eq!(
        (&error["code"], &error["message"]),
        (&json!(-32602), &json!("There is no tool `fs_raed`. Did you mean `fs_read`?"))
    );
}

#[test]
fn broken_json_gets_an_answer_and_the_server_goes_on() {
    let project = Project::new(&[("a.txt", "alpha")]);
    let mut server = project.config("[limits]\narguments = '64KiB'").serve(OLD, &[]);
    let call = |content: &str| {
        format!(
            r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"name":"fs_write","arguments":{{"path":"b","content":{content}}}}},"id":77}}"#
        )
    };
    for (line, code, id) in [
        (b"{\"jsonrpc\": \"2.0\", \"id\": 5, \"meth".to_vec(), -32700, Value::Null),
        (b"\xff\xfe".to_vec(), -32700, Value::Null),
        (b"[]".to_vec(), -32600, Value::Null),
        (call(r#""half an emoji \ud83d""#).into_bytes(), -32700, json!(77)),
        (call(&("[".repeat(500) + &"]".repeat(500))).into_bytes(), -32700, json!(77)),
        (call(&format!("\"{}\"", "x".repeat(3 << 20))).into_bytes(), -32600, json!(77)),
        (
            json!({ "id": "a", "method": "ping", "params": { "id": "x".repeat(3 << 20) } }).to_string().into_bytes(),
            -32600,
            json!("a"),
        ),
    ] {
        server.send_line(line);
        let response = server.response();
        assert_eq!((&response["error"]["code"], &response["id"]), (&json!(code), &id), "{response}");
    }
    server.send_line("\r");
    let result = server.call("fs_write", json!({ "path": "b", "content": "x".repeat(100_000) }));
    assert!(result["content"][0]["text"].as_str().unwrap().starts_with("limit: "), "{result}");
    assert!(server.ok("fs_read", json!({ "path": "a.txt" })).contains("alpha") && !project.exists("b"));
}

#[test]
fn structured_content_is_opt_in_and_no_text_is_empty() {
    let project = Project::new(&[]);
    project.write("a.png", b"\x89PNG\r\n\x1a\n");
    let script = || steps(json!([{ "do": "data", "text": "{\"n\": 1}" }, { "do": "image", "path": "a.png" }]));
    let mut server = serve_probe(&project, OLD);
    let result = server.call("probe_safe", script());
    assert_eq!(result["content"][1], json!({ "type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png" }));
    assert!(result.get("structuredContent").is_none());
    assert_eq!(server.ok("probe_safe", steps(json!([]))), "(no output)");

    project.config("[mcp]\nstructured_content = true");
    assert_eq!(serve_probe(&project, OLD).call("probe_safe", script())["structuredContent"], json!({ "n": 1 }));
}

#[test]
fn a_long_call_reports_progress_and_can_be_cancelled() {
    for revision in [OLD, NEW] {
        let project = Project::new(&[]);
        let mut server = serve_probe(project.config("[limits]\ncalls = 1\ncpu = '1h'"), revision);
        let arguments = steps(json!([{ "do": "progress", "text": "working", "count": 3 }, { "do": "spin" }]));
        let id = server.send(
            "tools/call",
            json!({ "name": "probe_safe", "arguments": arguments, "_meta": { "progressToken": "t" } }),
        );
        wait_until("progress comes", || server.message()["params"]["message"] == "working (3/10)");
        server.notify("notifications/cancelled", json!({ "requestId": id }));
        // This needs the only slot, and checks that the next response is its own.
        assert_eq!(server.ok("probe_safe", steps(json!({ "do": "say", "text": "next" }))), "next");
    }
}

#[test]
fn meta_subdivides_the_session() {
    let project = Project::new(&[("a.txt", "alpha")]);
    let mut server = project.serve(NEW, &[]);
    let mut call = |session: Value, tool: &str, arguments: Value| {
        server.request(
            "tools/call",
            json!({ "name": tool, "arguments": arguments, "_meta": { "toolcrib/session": session } }),
        )
    };
    let edit = || json!({ "path": "a.txt", "old_string": "alpha", "new_string": "beta" });
    call(json!("one"), "fs_read", json!({ "path": "a.txt" }));
    for other in [json!("two"), Value::Null] {
        assert_eq!(call(other, "fs_edit", edit())["result"]["isError"], true);
    }
    assert_eq!(call(json!(1), "fs_edit", edit())["error"]["code"], -32602);
    call(json!("one"), "fs_edit", edit());
    assert_eq!(project.text("a.txt"), "beta");
}

#[test]
fn on_the_newest_revision_no_call_changes_the_list() {
    let project = Project::new(&[]);
    let mut server = project.serve(NEW, &[]);
    let before = server.tools();
    server.ok("agent_mode", json!({ "mode": "plan" }));
    assert_eq!(server.tools(), before);
    let refused = server.call("fs_write", json!({ "path": "a", "content": "" }));
    assert!(refused["content"][0]["text"].as_str().unwrap().contains("plan mode") && !project.exists("a"), "{refused}");

    // A person may raise the mode, and the list will not say so.
    let tools = Wire::start(project.command(&["--mode", "plan", "serve"]), NEW).tools();
    let may_write = tools.iter().filter(|tool| tool["annotations"]["readOnlyHint"] == false);
    assert_eq!(may_write.map(|tool| &tool["name"]).collect::<Vec<_>>(), ["tools_call"]);
}

#[test]
fn with_no_handshake_each_result_names_the_server_and_a_subscription_ends_with_the_input() {
    let project = Project::new(&[]);
    let mut server = project.serve(NEW, &[]);
    for result in [server.request("tools/list", json!({}))["result"].take(), server.call("fs_list", json!({}))] {
        assert_eq!(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "toolcrib");
    }
    assert_eq!(server.request("tools/list", json!({ "cursor": "made up" }))["error"]["code"], -32602);

    let id = server.send("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
    assert_eq!(server.message()["method"], "notifications/subscriptions/acknowledged");
    server.close_input();
    assert_eq!(server.response()["result"]["_meta"]["io.modelcontextprotocol/subscriptionId"], id);
}

#[test]
fn a_batch_is_answered_as_one_in_the_revision_that_has_them() {
    let project = Project::new(&[]);
    let call = |id: &str, step: Value| {
        let params = json!({ "name": "probe_safe", "arguments": steps(step) });
        json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
    };
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": "endless" } });
    let (said, endless) =
        (call("said", json!({ "do": "say", "text": "hi" })), call("endless", json!({ "do": "spin" })));
    let batch = json!([said, 7, endless, cancel]).to_string();

    let mut server = serve_probe(&project, "2025-03-26");
    server.send_line(json!([cancel]).to_string());
    server.send_line(&batch);
    let answers = server.answers();
    let told: Value = answers
        .iter()
        .map(|one| json!([one["id"], one["error"]["code"], one["result"]["content"][0]["text"]]))
        .collect();
    assert_eq!(told, json!([[null, -32600, null], ["said", null, "hi"]]));

    let mut server = serve_probe(&project, "2025-06-18");
    server.send_line(&batch);
    assert_eq!(server.response()["error"]["code"], -32600);
}
