//! What each client gets, and what the user is told.

use serde_json::json;

use super::*;

const EVERY_PACK: &[&str] = &["fs", "tools", "exec", "web", "web.search"];

#[test]
fn names_and_aliases_parse() {
    for client in Client::ALL {
        assert_eq!(client.to_string().parse::<Client>().unwrap(), client);
    }
    for (name, client) in [
        ("Claude", Client::ClaudeCode),
        ("claude_code", Client::ClaudeCode),
        ("VS Code", Client::VsCode),
        ("GEMINI-CLI", Client::Gemini),
    ] {
        assert_eq!(name.parse::<Client>().unwrap(), client);
    }
}

#[test]
fn a_misspelt_client_names_the_nearest() {
    assert_has("cursro".parse::<Client>().unwrap_err(), "did you mean `cursor`?");
    assert_has("Claud".parse::<Client>().unwrap_err(), "did you mean `claude-code`?");
    assert_eq!(
        "zzzzzz".parse::<Client>().unwrap_err().to_string(),
        "unknown client \"zzzzzz\"; the clients are claude-code, codex, cursor, vscode, gemini"
    );
}

#[test]
fn each_json_client_gets_its_own_file_and_keys() {
    let args = json!(["--root", "ROOT", "serve"]);
    let typed = json!({"toolcrib": {"type": "stdio", "command": COMMAND, "args": args}});
    let untyped = json!({"toolcrib": {"command": COMMAND, "args": args}});
    for (client, file, expected) in [
        (Client::ClaudeCode, ".mcp.json", json!({"mcpServers": typed})),
        (Client::Cursor, ".cursor/mcp.json", json!({"mcpServers": typed})),
        (Client::VsCode, ".vscode/mcp.json", json!({"servers": typed})),
        (Client::Gemini, ".gemini/settings.json", json!({"mcpServers": untyped})),
    ] {
        let project = Project::new();
        let written = project.write(client);
        assert_eq!(project.json(file), expected);
        assert_has(project.portable(&written.to_string()), &format!("ROOT/{file}: created\n"));
        assert_has(&written, &format!("Do not commit {file}"));
        assert_has(&written, "can reach files outside");
    }
}

#[test]
fn a_plan_writes_nothing_and_shows_what_would_be_written() {
    for client in Client::ALL {
        let project = Project::new().exclusive(EVERY_PACK);
        let plan = plan(client, &project.setup).unwrap();
        assert_eq!(fs::read_dir(&project.setup.root).unwrap().count(), 0);
        plan.write().unwrap();
        for file in &plan.files {
            assert_eq!(fs::read_to_string(&file.path).unwrap(), file.snippet);
            assert_has(&plan, file.snippet.trim());
        }
    }
}

#[test]
fn reports_serialize() {
    let project = Project::new();
    let plan = plan(Client::VsCode, &project.setup).unwrap();
    let path = project.path(".vscode/mcp.json");
    assert_eq!(
        json!(plan),
        json!({"client": "vscode", "files": [{"path": path, "snippet": plan.files[0].snippet}], "notes": plan.notes})
    );
    for outcome in ["created", "already-set"] {
        assert_eq!(
            json!(plan.write().unwrap()),
            json!({"client": "vscode", "files": [{"path": path, "outcome": outcome}], "notes": plan.notes})
        );
    }
}

#[test]
fn exclusive_spares_the_shell_until_there_is_an_exec_pack() {
    let project = Project::new().exclusive(&["fs", "tools"]);
    assert_has(project.write(Client::ClaudeCode), "shell stays on, since this Toolcrib has no exec pack");
    let files = json!(["Read", "Edit", "Write", "NotebookEdit", "Glob", "Grep"]);
    assert_eq!(project.json(".claude/settings.local.json"), json!({"permissions": {"deny": files}}));

    let project = project.exclusive(&["fs", "exec"]);
    let written = project.write(Client::ClaudeCode);
    assert_has(project.text(".claude/settings.local.json"), r#""Grep", "Bash", "PowerShell", "Monitor"]"#);
    assert!(!written.to_string().contains("stays on"), "{written}");
    assert_eq!(written.files[0].outcome, Outcome::AlreadySet);
    assert_eq!(written.files[1].outcome, Outcome::Updated);
}

#[test]
fn packs_alone_turn_nothing_off() {
    let mut project = Project::new().exclusive(EVERY_PACK);
    project.setup.exclusive = false;
    project.write(Client::Gemini);
    assert_eq!(project.json(".gemini/settings.json").get("tools"), None);
}

#[test]
fn exclusive_extends_an_existing_list() {
    let project = Project::new()
        .exclusive(&["web", "web.search"])
        .with(".gemini/settings.json", r#"{"tools": {"exclude": ["mine", "web_fetch", "mine"], "sandbox": true}}"#);
    assert_has(project.write(Client::Gemini), "tools.exclude is deprecated");
    assert_eq!(
        project.json(".gemini/settings.json")["tools"],
        json!({"exclude": ["mine", "web_fetch", "mine", "google_web_search"], "sandbox": true})
    );
}

#[test]
fn cursor_gets_the_allow_list_that_its_cli_requires() {
    let project = Project::new().exclusive(&["fs", "exec"]);
    let written = project.write(Client::Cursor);
    let deny = json!(["Read(**)", "Read(/**)", "Write(**)", "Write(/**)", "Shell(*)"]);
    assert_eq!(project.json(".cursor/cli.json"), json!({"permissions": {"allow": [], "deny": deny}}));
    assert_has(&written, "CLI only, not the editor");
    assert_has(&written, "shell stays on. It can still reach files outside");
}

#[test]
fn vs_code_is_told_what_to_do_by_hand() {
    let written = Project::new().exclusive(&["fs"]).write(Client::VsCode);
    assert_eq!(written.files.len(), 1);
    assert_has(&written, "Configure Tools and clear read, search and edit");
    assert!(!written.to_string().contains("--exclusive turns off"), "{written}");
}

#[test]
fn awkward_paths_stay_data() {
    let mut project = Project::named("a \"b\" 'c' \\d 工具\n# é $");
    project.setup.env = vec![("A.B C".into(), "'''\"\"\"\t".into())];
    let root = project.setup.root.to_str().unwrap();

    project.write(Client::ClaudeCode);
    let entry = &project.json(".mcp.json")["mcpServers"]["toolcrib"];
    assert_eq!(entry["args"][1], root);
    assert_eq!(entry["env"]["A.B C"], "'''\"\"\"\t");

    // With CRLF, a line end written into a multi-line string would change the value.
    let project = project.with(".codex/config.toml", "a = 1\r\n");
    project.write(Client::Codex);
    let config: toml_edit::DocumentMut =
        String::from_utf8(project.bytes(".codex/config.toml")).unwrap().parse().unwrap();
    let entry = &config["mcp_servers"]["toolcrib"];
    assert_eq!(entry["args"][1].as_str(), project.setup.root.to_str());
    assert_eq!(entry["env"]["A.B C"].as_str(), Some("'''\"\"\"\t"));
}

#[test]
fn a_path_that_the_client_would_expand_is_refused() {
    let refusing = |name| {
        let project = Project::named(name);
        Client::ALL.map(|client| matches!(plan(client, &project.setup), Err(Error::Expanded { .. })))
    };
    assert_eq!(refusing("${HOME}"), [true, false, true, true, true]);
    assert_eq!(refusing("a$HOME"), [false, false, false, false, true]);
    assert_eq!(refusing("5$ deal"), [false; 5]);
}

#[test]
fn a_relative_command_is_refused() {
    let mut project = Project::new();
    project.setup.command = "toolcrib".into();
    assert_has(project.error(Client::Codex), "use an absolute path");
}
