//! Merging into JSON that people wrote.

use serde_json::json;

use super::*;

const FILE: &str = ".mcp.json";

fn with_entry(entry: Value) -> Project {
    Project::new().with(FILE, json!({"mcpServers": {"toolcrib": entry}}).to_string())
}

#[test]
fn comments_order_tabs_and_trailing_commas_survive() {
    let before = "// mine\n{\n\t\"z\": 1e999, /* big */\n\t\"servers\": {\n\t\t\"other\": { \"command\": \"x\" }, // keep\n\t},\n\t\"a\": [],\n}";
    let entry = "\t\t\"toolcrib\": {\n\t\t\t\"type\": \"stdio\",\n\t\t\t\"command\": \"/opt/bin/toolcrib\",\n\t\t\t\"args\": [\"--root\", \"ROOT\", \"serve\"]\n\t\t},\n";
    let after = before.replace("// keep\n", &format!("// keep\n{entry}"));
    for line_end in ["\n", "\r\n"] {
        let project = Project::new().with(".vscode/mcp.json", before.replace('\n', line_end));
        assert_eq!(project.write(Client::VsCode).files[0].outcome, Outcome::Updated);
        assert_eq!(project.text(".vscode/mcp.json"), after.replace('\n', line_end));
    }
}

#[test]
fn a_file_without_a_value_is_filled() {
    for before in ["", " \n", "{}", "// nothing yet", "/* a */\n"] {
        let project = Project::new().with(FILE, before);
        project.write(Client::ClaudeCode);
        let text = project.text(FILE);
        let json = text.strip_prefix(before.trim_matches(['{', '}', ' ', '\n'])).unwrap();
        let config: Value = serde_json::from_str(json).unwrap();
        assert_eq!(config["mcpServers"]["toolcrib"]["command"], COMMAND);
    }
}

#[test]
fn the_encoding_survives() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let before = "{\n  \"note\": \"é 🔧\"\n}\n";
    let mut project = Project::new().with(FILE, before);
    project.write(Client::ClaudeCode);
    let after = String::from_utf8(project.bytes(FILE)).unwrap();
    for encode in encodings {
        for bom in ["", "\u{feff}"] {
            project = project.with(FILE, encode(&format!("{bom}{before}")));
            project.write(Client::ClaudeCode);
            assert_eq!(project.bytes(FILE), encode(&format!("{bom}{after}")));
        }
    }
}

#[test]
fn a_form_that_the_client_rejects_is_pointed_out() {
    let notes = |client, file, text| Project::new().with(file, text).write(client).to_string();
    assert_has(notes(Client::ClaudeCode, FILE, "{} // x"), ".mcp.json has comments, so Claude Code will not load it");
    assert_has(notes(Client::Gemini, ".gemini/settings.json", "{\"a\":1,}"), "has trailing commas");
    assert_has(notes(Client::Gemini, ".gemini/settings.json", "\u{feff}{}"), "byte order mark");
    assert_has(notes(Client::Gemini, ".gemini/settings.json", "{\0}\0"), "is UTF-16");
    assert!(!notes(Client::Gemini, ".gemini/settings.json", "{} // x").contains("will not load"));
}

#[test]
fn an_existing_entry_keeps_what_the_user_added_and_says_so() {
    let mut project = with_entry(json!({
        "command": "/old/toolcrib",
        "args": ["serve", "--root=/old", "--pack", "a.wasm", "--mode", "plan", "--pack", "serve"],
        "env": {"TOKEN": "hunter2", "TOOLCRIB_HOME": "/old"},
        "disabled": true,
    }));
    project.setup.env = vec![("TOOLCRIB_HOME".into(), "/new".into())];
    let written = project.write(Client::ClaudeCode).to_string();
    assert_eq!(
        project.json(FILE)["mcpServers"]["toolcrib"],
        json!({
            "type": "stdio",
            "command": COMMAND,
            "args": ["--root", "ROOT", "--mode", "plan", "serve", "--pack", "a.wasm", "--pack", "serve"],
            "env": {"TOKEN": "hunter2", "TOOLCRIB_HOME": "/new"},
            "disabled": true,
        })
    );
    assert_has(
        &written,
        r#"keeps the mode "plan", the arguments ["--pack", "a.wasm", "--pack", "serve"], the variables ["TOKEN"], the keys ["disabled"]."#,
    );
    assert_has(&written, "is disabled");
    assert!(!written.contains("hunter2"));
}

#[test]
fn comments_among_the_arguments_survive_a_new_root_and_mode() {
    let config = |args: &str| {
        format!(
            "{{\"mcpServers\": {{\"toolcrib\": {{\"type\": \"stdio\", \"command\": \"{COMMAND}\", \"args\": [\n{args}]}}}}}}"
        )
    };
    let mut project = Project::new().with(
        FILE,
        config("  \"--root\",\n  \"/old\", // here\n  \"--mode\",\n  \"auto\", // brave\n  \"serve\" // last\n"),
    );
    project.setup.mode = Some("plan".into());
    project.write(Client::ClaudeCode);
    assert_eq!(
        project.text(FILE),
        config("  \"--root\",\n  \"ROOT\", // here\n  \"--mode\",\n  \"plan\", // brave\n  \"serve\" // last\n")
    );
}

#[test]
fn a_wrappers_arguments_are_reported_when_they_go() {
    let project =
        with_entry(json!({"command": "cargo", "args": ["run", "-q", "--locked", "--", "serve", "--all-tools"]}));
    assert_has(project.write(Client::ClaudeCode), r#"ran "cargo" with ["run", "-q", "--locked", "--"]"#);
    assert_eq!(project.json(FILE)["mcpServers"]["toolcrib"]["args"], json!(["--root", "ROOT", "serve", "--all-tools"]));
}

#[test]
fn of_repeated_keys_the_one_that_clients_read_is_edited() {
    let project = Project::new().with(FILE, r#"{"mcpServers": {"a": {}}, "mcpServers": {"b": {}}}"#);
    project.write(Client::ClaudeCode);
    assert_eq!(project.json(FILE)["mcpServers"]["toolcrib"]["command"], COMMAND);
    assert_has(project.text(FILE), r#""mcpServers": {"a": {}}"#);
}

#[test]
fn a_bad_file_is_an_error_with_its_line() {
    let deep = "[".repeat(100_000);
    let cases: [(&[u8], &str); 10] = [
        (b"{\n\"a\": 1\n\"b\": 2}", ":2: invalid JSON"),
        (b"{\n'a': 1}", ":2: invalid JSON"),
        (deep.as_bytes(), ":1: invalid JSON"),
        (b"{\n\"a\": \"\xe9\"}", ":2: the text is neither UTF-8 nor UTF-16"),
        (b"\xff\xfe{\0\n\0}", ":2: the text is neither UTF-8 nor UTF-16"),
        (b"\n[]", ":2: the top level must be an object"),
        (b"{/*\n*/\n\"mcpServers\": null}", ":3: `mcpServers` must be an object"),
        (
            b"{\"mcpServers\": {\"toolcrib\": {\n\"args\": [1]}}}",
            ":2: `mcpServers.toolcrib.args` must be a list of strings",
        ),
        (
            b"{\"mcpServers\": {\"toolcrib\": {\n\"command\": []}}}",
            ":2: `mcpServers.toolcrib.command` must be a string",
        ),
        (b"{\"mcpServers\": {\"toolcrib\": {\n\"url\": \"\"}}}", ":2: the `toolcrib` entry connects to a URL"),
    ];
    for (content, message) in cases {
        let project = Project::new().with(FILE, content);
        assert_has(project.error(Client::ClaudeCode), &format!("ROOT/.mcp.json{message}"));
        assert_eq!(project.bytes(FILE), content);
    }
}

#[test]
fn a_bad_second_file_leaves_the_first_alone_but_the_plan_still_prints() {
    let project = Project::new()
        .exclusive(&["fs"])
        .with(FILE, "{}")
        .with(".claude/settings.local.json", r#"{"permissions": {"deny": "Bash"}}"#);
    assert_has(project.error(Client::ClaudeCode), "`permissions.deny` must be a list of strings");
    assert_eq!(project.text(FILE), "{}");
    let plan = plan(Client::ClaudeCode, &project.setup).unwrap();
    assert_has(&plan, "--write would fail: ");
    assert_has(&plan, "\"NotebookEdit\"");
}

#[test]
fn an_edit_made_after_planning_survives() {
    let project = Project::new();
    let plan = plan(Client::ClaudeCode, &project.setup).unwrap();
    let project = project.with(FILE, r#"{"late": true}"#);
    plan.write().unwrap();
    assert_eq!(project.json(FILE)["late"], true);
    assert_eq!(project.json(FILE)["mcpServers"]["toolcrib"]["command"], COMMAND);
}
