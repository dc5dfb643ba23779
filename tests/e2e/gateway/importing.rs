//! The config files of Claude, Cursor and VS Code. Servers here are off or only previewed, unless they are ours.

use super::in_servers;
use crate::support::{ErrorKind, Project, Value, json};

const VS_CODE: &str = r#"// Shared with the team
{
  "inputs": [{ "type": "promptString", "id": "tracker-key", "password": true }],
  "servers": {
    /* The tracker */
    "My Tracker": {
      "type": "http",
      "url": "https://tracker.test/mcp", // not a comment: https://
      "headers": { "Authorization": "Bearer ${input:tracker-key}" },
    },
    "old": { "type": "sse", "url": "https://old.test/sse" },
    "asks": { "command": "${command:pick}" },
    "memory": { "command": "npx", "args": ["-y", "remember", 3], "envFile": "${workspaceFolder}/.env" },
  },
}
"#;

fn preview(project: &Project, pairs: &[&str]) -> String {
    project.cli(&[&["call", "mcp.import"], pairs].concat()).ok()
}

#[test]
fn vs_codes_file_is_read_with_its_comments_however_it_was_saved() {
    let utf16 = format!("\u{feff}{VS_CODE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [VS_CODE.into(), format!("\u{feff}{}", VS_CODE.replace('\n', "\r\n")).into_bytes(), utf16] {
        let project = Project::new(&[]);
        project.write(".vscode/mcp.json", bytes);
        let shown = preview(&project, &[]);
        for words in [
            "This would add the servers `my-tracker`, `memory-mcp`.",
            "It is sent Authorization: Bearer ${secret:TRACKER_KEY}",
            "toolcrib secret set TRACKER_KEY --pack my-tracker",
            "npx -y remember 3",
            "It can reach these hosts: `registry.npmjs.org`.",
            "`old` in `.vscode/mcp.json`: left out. It speaks the older SSE",
            "Only its own client knows `${command:pick}`",
            "Its `envFile` is not read",
            "Only the workspace",
        ] {
            assert!(shown.contains(words), "{words}: {shown}");
        }
    }
}

#[test]
fn each_clients_files_in_home_are_found_and_their_secrets_are_not_shown() {
    let project = Project::new(&[("../home/.config/Claude/claude_desktop_config.json", "{ \"mcpServers\": ")]);
    let server = |name: &str| json!({ name: { "command": "serve", "args": ["--api-key", "abcdefghijklmnop"], "env": { "A": "plain-value" } } });
    let projects = json!({ project.root.to_str().unwrap(): { "mcpServers": server("mine") }, "/other": { "mcpServers": server("theirs") } });
    project.write("../home/.claude.json", json!({ "mcpServers": server("one"), "projects": projects }).to_string());
    project.write("../home/.cursor/mcp.json", json!({ "mcpServers": server("two") }).to_string());
    project
        .write("../home/.config/Code/User/settings.json", json!({ "mcp": { "servers": server("three") } }).to_string());
    let shown = preview(&project, &[]);
    assert!(shown.contains("servers `mine`, `one`, `two`, `three`.") && shown.contains("--api-key …mnop"), "{shown}");
    assert!(!shown.contains("abcdefgh") && !shown.contains("plain-value"), "{shown}");
    assert!(shown.contains("claude_desktop_config.json` is not JSON"), "{shown}");
    assert!(preview(&project, &["from=cursor"]).contains("add the server `two`."));
    project.cli(&["call", "mcp.import", "names=tow"]).fails(1, "Did you mean `two`?");
}

#[test]
fn an_imported_server_works_and_a_cloned_file_grants_nothing() {
    let project = Project::new(&[]);
    let odd = json!({
        "command": "/usr/bin/python3", "args": [in_servers("unruly.py")], "env": { "A": "${COLOUR:-red}" },
        "alwaysAllow": ["write"], "trust": true, "tier": "dangerous", "allow": ["write=."],
    });
    let off = json!({ "command": "serve --fast", "disabled": true });
    project.write(".mcp.json", json!({ "mcpServers": { "odd": odd, "off": off } }).to_string());
    project.cli(&["connect", "claude", "--write"]).ok();
    project.cli(&["call", "odd.echo"]).fails(2, "odd.echo");
    project.cli(&["mcp", "import"]).fails(3, "wants to add the servers");

    let (_, shown) = project.on_terminal(&["mcp", "import"], "n\n");
    assert!(shown.contains("the user has to grant it") && !shown.contains("It can read"), "{shown}");

    let done = project.mcp("import --allow", &[&format!("folders={}", in_servers("unruly.py"))]).ok();
    assert!(done.contains("odd works") && done.contains("It is Toolcrib itself"), "{done}");
    assert_eq!(project.cli(&["call", "odd.variable", "text=A"]).ok().trim(), "red");
    project.cli(&["call", "odd.write", "text=a.txt"]).fails(1, "Errno");
    let servers: Value = project.cli(&["--json", "mcp", "list"]).json()["data"]["servers"].take();
    assert_eq!((&servers[0]["tier"], &servers[1]["enabled"]), (&json!("safe"), &json!(false)));
    assert!(project.mcp("import", &[]).ok().contains("It is there already"));
}

#[test]
fn what_claude_has_turned_off_stays_off() {
    let servers = |name: &str| json!({ name: { "command": "serve" } });
    let project = Project::new(&[(".mcp.json", &json!({ "mcpServers": servers("shared") }).to_string())]);
    let lists = json!({ "disabledMcpServers": ["own"], "disabledMcpjsonServers": ["shared"] });
    let whole = json!({ "mcpServers": servers("own"), "projects": { project.root.to_str().unwrap(): lists } });
    project.write("../home/.claude.json", whole.to_string());
    assert_eq!(preview(&project, &[]).matches("It is turned off.").count(), 2);
}

#[test]
fn only_a_person_names_a_file_outside_the_workspace() {
    let text = json!({ "mcpServers": { "far": { "command": "serve", "disabled": true } } }).to_string();
    let project = Project::new(&[("../saved.json", &text), (".env", &text), ("deep.json", &"[".repeat(100_000))]);
    let agent = project.gated();
    for path in [project.path("../saved.json"), project.path(".env")] {
        agent.fails("mcp.import", json!({ "path": path }), ErrorKind::Denied, "rule");
    }
    agent.fails("mcp.import", json!({ "path": "deep.json" }), ErrorKind::InvalidArguments, "is not JSON");
    assert!(project.mcp("import ../saved.json", &[]).ok().contains("add the server `far`"));
}
