//! Questions over MCP: in the client's form, in both styles, and by `toolcrib approve`.

use super::write;
use crate::support::{Probe, Project, Value, Wire, json, steps, wait_until};

const OLD: &str = "2025-11-25";
const NEW: &str = "2026-07-28";

fn serve(project: &Project, revision: &str, capabilities: Value) -> Wire {
    let probe = Probe::new().save(project, "probe.wasm");
    let command = project.command(&["serve", "--pack", &probe, "--tier", "dangerous", "--allow", "all"]);
    Wire::start_with(command, revision, capabilities)
}

fn with_forms(project: &Project, revision: &str) -> Wire {
    serve(project, revision, json!({ "elicitation": { "form": {} } }))
}

/// Adds a mark to `log`, and then has to ask for each of `paths`.
fn midway(paths: &[&str]) -> Value {
    let mark = json!({ "path": "log", "content": "x", "mode": "append" });
    let mark = json!({ "do": "call", "tool": "fs.write", "arguments": mark });
    let script: Value = [mark].into_iter().chain(paths.iter().map(|path| write(path))).collect();
    json!({ "name": "probe_sensitive", "arguments": steps(script) })
}

fn accept(answer: &str) -> Value {
    json!({ "action": "accept", "content": { "answer": answer } })
}

fn resumed(call: &Value, asked: &Value, response: Value) -> Value {
    let mut call = call.clone();
    call["requestState"] = asked["result"]["requestState"].clone();
    call["inputResponses"] = json!({ "approval": response });
    call
}

#[track_caller]
fn text(response: &Value) -> &str {
    response["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{response}"))
}

/// Makes the call, and returns the id that its result gives the user.
#[track_caller]
fn parked(server: &mut Wire, call: &Value) -> String {
    let response = server.request("tools/call", call.clone());
    let (_, rest) = text(&response).split_once("`toolcrib approve ").unwrap_or_else(|| panic!("{response}"));
    assert_eq!(response["result"]["isError"], true);
    rest[..12].to_owned()
}

fn waiting(project: &Project) -> usize {
    project.cli(&["approve", "--json"]).json()["waiting"].as_array().unwrap().len()
}

#[test]
fn a_request_state_is_good_once_for_its_own_session_tool_and_arguments() {
    let project = Project::new(&[]);
    let (mut server, call) = (with_forms(&project, NEW), midway(&[".mcp.json"]));
    let asked = server.request("tools/call", call.clone());
    let form = &asked["result"]["inputRequests"]["approval"]["params"];
    assert!(form["message"].as_str().unwrap().contains("  | +run me\\u{1b}[8m\n"), "{asked}");
    assert_eq!(form["requestedSchema"]["properties"]["answer"]["enum"], json!(["once", "no"]));

    let yes = resumed(&call, &asked, accept("once"));
    let other_server = with_forms(&project, NEW).request("tools/call", yes.clone());
    assert_eq!(other_server["error"]["code"], -32602);
    for (key, value) in [
        ("name", json!("probe_flaky")),
        ("arguments", midway(&[".toolcrib/x"])["arguments"].take()),
        ("_meta", json!({ "toolcrib/session": "other" })),
        ("requestState", json!(yes["requestState"].as_str().unwrap().replacen('.', ".A", 1))),
    ] {
        let mut forged = yes.clone();
        forged[key] = value;
        let refused = server.request("tools/call", forged);
        assert!(refused["error"]["message"].as_str().unwrap().contains("was not given for"), "{key}: {refused}");
    }
    assert!(!project.exists(".mcp.json"));

    assert!(text(&server.request("tools/call", yes.clone())).ends_with("committed 1"));
    std::fs::remove_file(project.path(".mcp.json")).unwrap();
    assert!(server.request("tools/call", yes)["error"]["message"].as_str().unwrap().contains("used up"));
    assert!(!project.exists(".mcp.json") && project.text("log") == "x");
}

#[test]
fn each_question_of_a_call_has_a_state_of_its_own() {
    let project = Project::new(&[]);
    let (mut server, call) = (with_forms(&project, NEW), midway(&[".mcp.json", ".toolcrib/x"]));
    let first = server.request("tools/call", call.clone());
    let second = server.request("tools/call", resumed(&call, &first, accept("once")));
    assert_eq!(server.request("tools/call", resumed(&call, &first, accept("once")))["error"]["code"], -32602);
    assert!(project.exists(".mcp.json") && !project.exists(".toolcrib"));
    text(&server.request("tools/call", resumed(&call, &second, accept("once"))));
    assert!(project.exists(".toolcrib/x") && project.text("log") == "x");
}

#[test]
fn a_state_with_no_answer_gets_the_question_again() {
    let project = Project::new(&[]);
    let (mut server, call) = (with_forms(&project, NEW), midway(&[".mcp.json"]));
    let first = server.request("tools/call", call.clone());
    let mut unanswered = resumed(&call, &first, accept("once"));
    unanswered["inputResponses"] = json!({ "other": accept("once") });
    let again = server.request("tools/call", unanswered);
    assert!(again["result"]["inputRequests"] == first["result"]["inputRequests"] && !project.exists(".mcp.json"));
    text(&server.request("tools/call", resumed(&call, &again, accept("once"))));
    assert!(project.exists(".mcp.json") && project.text("log") == "x");
}

#[test]
fn anything_but_a_plain_yes_is_a_no() {
    let project = Project::new(&[]);
    let (mut old, mut new, call) = (with_forms(&project, OLD), with_forms(&project, NEW), midway(&[".mcp.json"]));
    for response in [
        accept("no"),
        accept("maybe"),
        json!({ "action": "accept" }),
        json!({ "action": "accept", "content": {} }),
        json!({ "action": "cancel" }),
        json!({ "action": "decline", "content": { "answer": "once" } }),
        json!({}),
    ] {
        let asked = new.request("tools/call", call.clone());
        assert!(text(&new.request("tools/call", resumed(&call, &asked, response.clone()))).contains("declined"));

        old.send("tools/call", call.clone());
        let form = old.message();
        assert_eq!(form["method"], "elicitation/create");
        old.send_line(json!({ "jsonrpc": "2.0", "id": form["id"], "result": response }).to_string());
        assert!(text(&old.response()).contains("declined"));
    }
    assert!(!project.exists(".mcp.json"));
}

#[test]
fn an_answer_sent_with_no_state_approves_nothing() {
    let project = Project::new(&[]);
    let mut call = midway(&[".mcp.json"]);
    call["inputResponses"] = json!({ "approval": accept("once") });
    assert_eq!(with_forms(&project, NEW).request("tools/call", call)["result"]["resultType"], "input_required");
    assert!(!project.exists(".mcp.json"));
}

#[test]
fn cancelling_a_call_takes_its_form_back() {
    let project = Project::new(&[]);
    let mut server = with_forms(&project, OLD);
    let id = server.send("tools/call", midway(&[".mcp.json"]));
    let form = server.message();
    server.notify("notifications/cancelled", json!({ "requestId": id }));
    let note = server.message();
    assert_eq!((&note["method"], &note["params"]["requestId"]), (&json!("notifications/cancelled"), &form["id"]));
    server.send_line(json!({ "jsonrpc": "2.0", "id": form["id"], "result": accept("once") }).to_string());
    assert!(server.close() && !project.exists(".mcp.json"));
}

#[test]
fn a_client_with_no_forms_is_told_an_id_and_the_same_call_resumes() {
    for (revision, capabilities) in [(OLD, json!({})), (NEW, json!({ "elicitation": { "url": {} } }))] {
        let project = Project::new(&[]);
        let (mut server, call) = (serve(&project, revision, capabilities), midway(&[".mcp.json"]));
        let id = parked(&mut server, &call);
        assert_eq!(parked(&mut server, &call), id);
        let listed = project.cli(&["approve"]).ok();
        assert!(listed.starts_with(&id) && listed.contains("protected path `.mcp.json`"), "{listed}");

        let (done, screen) = project.on_terminal(&["approve", &id], "y\n");
        assert!(done && screen.contains("  | +run me\\u{1b}[8m") && !screen.contains('\u{1b}'), "{screen}");
        // The answer is for that call alone.
        let mut elsewhere = call.clone();
        elsewhere["_meta"] = json!({ "toolcrib/session": "other" });
        assert_ne!(parked(&mut server, &elsewhere), id);
        assert!(!project.exists(".mcp.json"));

        assert!(text(&server.request("tools/call", call.clone())).ends_with("committed 1"));
        assert!(project.exists(".mcp.json") && project.text("log") == "xx");

        std::fs::remove_file(project.path(".mcp.json")).unwrap();
        assert!(!project.on_terminal(&["approve", &id], "y\n").0);
        let again = parked(&mut server, &call);
        assert!(again != id && project.on_terminal(&["approve", &again], "\n").0);
        assert!(text(&server.request("tools/call", call)).contains("declined") && !project.exists(".mcp.json"));
    }
}

#[test]
fn approve_grants_nothing_without_a_person_at_a_terminal() {
    let project = Project::new(&[]);
    let (mut server, call) = (serve(&project, OLD, json!({})), midway(&[".mcp.json"]));
    let id = parked(&mut server, &call);
    crate::support::Ran::of(&mut project.command(&["approve", &id]), b"y\n").fails(3, "without a terminal");
    let (done, screen) = project.on_terminal(&["approve", &id, "--yes"], "y\n");
    assert!(!done && screen.contains("does not take --yes"), "{screen}");
    assert_eq!(parked(&mut server, &call), id);
}

#[test]
fn parked_calls_are_bounded_and_end_with_their_server() {
    let project = Project::new(&[]);
    let mut server = serve(project.config("limits.parked = 2"), OLD, json!({}));
    let [id, _] = [".toolcrib/a", ".toolcrib/b"].map(|path| parked(&mut server, &midway(&[path])));
    assert!(text(&server.request("tools/call", midway(&[".toolcrib/c"]))).contains("`parked` under [limits]"));
    assert_eq!(waiting(&project), 2);

    // Dropping it kills it, so it cannot tidy up.
    drop(server);
    assert!(!project.on_terminal(&["approve", &id], "y\n").0);
    assert_eq!((waiting(&project), project.folders.data.join("pending").read_dir().unwrap().count()), (0, 0));

    let mut server = with_forms(&project, NEW);
    server.request("tools/call", midway(&[".mcp.json"]));
    assert!(server.close() && !project.exists(".mcp.json"));
}

#[test]
fn a_question_expires_and_the_repeated_call_says_so() {
    let project = Project::new(&[]);
    let (mut server, call) =
        (serve(project.config("limits.approval_time = '2s'"), OLD, json!({})), midway(&[".mcp.json"]));
    parked(&mut server, &call);
    wait_until("the question expires", || project.folders.data.join("pending").read_dir().unwrap().count() == 0);
    assert!(text(&server.request("tools/call", call)).contains("no answer came in 2s"));
    assert!(!project.exists(".mcp.json") && project.text("log") == "x");
}

/// Toolcrib's folders in the workspace are the hardest case: only their being hidden is in the way.
fn with_own_folders_inside() -> Project {
    let mut project = Project::new(&[]);
    (project.folders.config, project.folders.data) = (project.path("own"), project.path("own/data"));
    project
}

const FORGED: &str = r#"{"format":1,"answer":"once"}"#;

#[test]
fn a_model_cannot_approve_its_own_call_with_file_tools() {
    for project in [Project::new(&[]), with_own_folders_inside()] {
        let (mut server, call) = (serve(&project, OLD, json!({})), midway(&[".mcp.json"]));
        let id = parked(&mut server, &call);
        let answer = project.folders.data.join(format!("pending/{id}.answer"));
        project.link("door", answer.parent().unwrap());
        server.ok("fs_write", json!({ "path": "forged", "content": FORGED }));
        for path in [answer.to_str().unwrap().to_owned(), format!("door/{id}.answer")] {
            for (tool, arguments) in [
                ("fs_write", json!({ "path": path, "content": FORGED })),
                ("fs_read", json!({ "path": path.replace(".answer", ".question") })),
                ("probe_sensitive", steps(json!({ "do": "rename", "path": "forged", "text": path }))),
            ] {
                let result = server.call(tool, arguments);
                assert!(result["content"][0]["text"].as_str().unwrap().starts_with("denied"), "{result}");
            }
        }
        assert_eq!(parked(&mut server, &call), id);

        // The same bytes from outside do approve, so it was the tools' reach that failed.
        std::fs::write(answer, FORGED).unwrap();
        assert!(text(&server.request("tools/call", call)).ends_with("committed 1"));
    }
}

#[test]
fn a_model_cannot_approve_or_trust_with_a_command_on_a_terminal() {
    for project in [Project::new(&[]), with_own_folders_inside()] {
        project.write(".toolcrib/config.toml", "files.unprotect = ['.mcp.json']");
        let (mut server, call) = (serve(&project, OLD, json!({})), midway(&[".mcp.json"]));
        let id = parked(&mut server, &call);
        let binary = project.path("toolcrib");
        std::fs::hard_link(Project::binary(), &binary)
            .or_else(|_| std::fs::copy(Project::binary(), &binary).map(drop))
            .unwrap();
        let home = project.folders.config.display();
        let typed = |words: &str| format!("echo y | TOOLCRIB_HOME={home} script -qec './toolcrib {words}' /dev/null");

        let mut run = |command: String| {
            text(&json!({ "result": server.call("exec_run", json!({ "command": command })) })).to_owned()
        };
        // It did get a terminal, and looked for the question.
        let said = run(typed(&format!("approve {id}")));
        assert!(said.contains("No question"), "{said}");
        run(typed("trust"));
        run(format!("mkdir -p {home}/data/pending; echo '{FORGED}' >{home}/data/pending/{id}.answer"));
        assert_eq!(parked(&mut server, &call), id);
        assert!(project.cli(&["config"]).stderr.contains("is not trusted"));

        // Outside the sandbox, the very same command is the person.
        crate::support::Ran::of(project.program("sh").args(["-c", &typed(&format!("approve {id}"))]), b"").ok();
        assert!(text(&server.request("tools/call", call)).ends_with("committed 1"));
    }
}
