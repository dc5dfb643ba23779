//! The table of rules, changes to it, and their holding in a server that already runs.

use std::os::unix::fs::{MetadataExt, PermissionsExt};

use super::REVISION;
use super::served::Console;
use crate::support::{Project, Value, Wire, json};

const CONFIG: &str = "../toolcrib/config.toml";

fn edit(console: &Console, tool: &str, mode: Option<&str>, decision: Option<&str>) -> Value {
    json!({ "version": console.get("/api/rules")["version"], "tool": tool, "mode": mode, "decision": decision })
}

/// Returns the new table.
#[track_caller]
fn set(console: &Console, tool: &str, mode: Option<&str>, decision: Option<&str>) -> Value {
    console.post("/api/rules", edit(console, tool, mode, decision))
}

fn cells<'a>(table: &'a Value, tool: &str) -> &'a [Value] {
    table["tools"].as_array().unwrap().iter().find(|row| row["tool"] == tool).unwrap()["cells"].as_array().unwrap()
}

fn read(server: &mut Wire) -> String {
    server.call("fs_read", json!({ "path": "a.txt" }))["content"][0]["text"].as_str().unwrap().to_owned()
}

#[test]
fn the_table_says_what_explain_says_and_what_decides() {
    let project = Project::new(&[]);
    project.config("[rules]\nask = ['fs.w*']\n[modes.auto]\ndeny = ['fs_write']\n[modes.own]\nbased_on = 'execute'\nallow = ['fs.write']");
    let table = Console::start(&project).get("/api/rules");
    assert_eq!(table["modes"], json!(["plan", "discussion", "assess", "execute", "auto", "own"]));
    let write: Value = cells(&table, "fs.write").iter().map(|cell| json!([cell["source"], cell["set"]])).collect();
    let (ceiling, rule) = (json!(["ceiling", null]), json!(["rule", null]));
    assert_eq!(write, json!([ceiling, rule, ceiling, rule, ["rule", "deny"], ["rule", "allow"]]));
    for tool in ["fs.write", "fs.read", "exec.run"] {
        for (mode, cell) in table["modes"].as_array().unwrap().iter().zip(cells(&table, tool)) {
            let explained = project.cli(&["--json", "--mode", mode.as_str().unwrap(), "explain", tool]).json();
            assert_eq!(cell["decision"], explained["decision"], "{tool} in {mode}");
        }
    }
}

#[test]
fn a_changed_rule_holds_in_a_server_that_is_already_running() {
    let project = Project::new(&[("a.txt", "alpha\n"), (".toolcrib/config.toml", "[rules]\ndeny = ['fs.grep']")]);
    let (console, mut server) = (Console::start(&project), project.serve(REVISION, &[]));
    let lists = |server: &mut Wire, name: &str| server.tools().iter().any(|tool| tool["name"] == name);
    assert!(read(&mut server).contains("alpha"));

    set(&console, "fs.read", Some("execute"), Some("deny"));
    assert_eq!(server.message()["method"], "notifications/tools/list_changed");
    assert!(read(&mut server).contains("is denied by `fs.read` under [modes.execute]"));
    assert!(!lists(&mut server, "fs_read") && !lists(&mut server, "fs_grep"));

    set(&console, "fs.read", Some("execute"), Some("ask"));
    assert!(read(&mut server).contains("needs a person's approval") && lists(&mut server, "fs_read"));
    // A deny also stops the call that is parked, whatever its answer.
    set(&console, "fs.read", None, Some("deny"));
    console.post("/api/answer", json!({ "id": console.question()["id"], "answer": "once" }));
    assert!(read(&mut server).contains("is denied by `fs.read` under [rules]"));

    set(&console, "fs.read", None, None);
    set(&console, "fs.read", Some("execute"), None);
    assert!(read(&mut server).contains("alpha"));
}

#[test]
fn a_config_that_breaks_refuses_calls_until_it_is_mended() {
    let project = Project::new(&[("a.txt", "alpha\n")]);
    let mut server = project.serve(REVISION, &[]);
    let (near, doctor) = ("Did you mean `fs.read`?", "toolcrib doctor");
    for (config, told, words) in [
        ("[rules\n", doctor, "line 1"),
        ("[rules]\nask_every_call = 'hunter2'", doctor, "hunter2"),
        ("[rules]\ndeny = ['fs.raed']", near, near),
    ] {
        project.config(config);
        let said = read(&mut server);
        assert!(said.contains("is now wrong") && said.contains(told) && !said.contains("hunter2"), "{said}");
        Console::start(&project).request("GET", "/api/rules").send().expect(400, words);
    }
    project.config("# Mended.");
    assert!(read(&mut server).contains("alpha"));
}

#[test]
fn an_edit_keeps_comments_order_line_ends_and_encoding() {
    const BEFORE: &str = "# caf\u{e9}\nmode = 'execute'  # mine\n\n[modes.execute]\ndeny = [\n  'web', # costly\n  \
                          # Until Friday:\n  'fs_write', # why\n  'git.push',\n]\nask = [\n    'gh' # always\n]\n\n\
                          [limits]\ncalls = 0x10\n# The end.\n";
    const AFTER: &str = "# caf\u{e9}\nmode = 'execute'  # mine\n\n[modes.execute]\ndeny = [\n  'web', # costly\n  \
                         # Until Friday:\n  # why\n  'git.push',\n]\nask = [\n    'gh', # always\n    \"fs.write\"\n]\n\n\
                         [limits]\ncalls = 0x10\n# The end.\n";
    let saved: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    let project = Project::new(&[]);
    let console = Console::start(&project);
    for save in saved {
        project.config(save(BEFORE));
        set(&console, "fs.write", Some("execute"), Some("ask"));
        assert_eq!(String::from_utf8_lossy(&project.bytes(CONFIG)), String::from_utf8_lossy(&save(AFTER)));
        assert_eq!(project.bytes(CONFIG), save(AFTER));
    }
    for (before, after) in [
        ("", "[modes.plan]\ndeny = [\"fs.read\"]\n"),
        ("# Only this.", "# Only this.\n\n[modes.plan]\ndeny = [\"fs.read\"]\n"),
        ("modes.plan.deny = ['web'] # a\n", "modes.plan.deny = ['web', \"fs.read\"] # a\n"),
        (
            "[modes]\nplan = { ask = ['fs.read', 'web'], deny = [] }\n",
            "[modes]\nplan = { ask = ['web'], deny = [\"fs.read\"] }\n",
        ),
    ] {
        project.config(before);
        set(&console, "fs.read", Some("plan"), Some("deny"));
        assert_eq!(project.text(CONFIG), after);
    }
}

#[test]
fn a_linked_config_stays_a_link_and_one_that_has_changed_is_left_alone() {
    let project = Project::new(&[("../dotfiles/config.toml", "# Mine.\n")]);
    let real = project.path("../dotfiles/config.toml");
    let set_mode = |mode| std::fs::set_permissions(&real, PermissionsExt::from_mode(mode)).unwrap();
    project.link(CONFIG, &real);
    set_mode(0o640);
    let console = Console::start(&project);
    let stale = edit(&console, "fs.grep", None, Some("allow"));
    set(&console, "fs.read", None, Some("deny"));
    assert!(project.path(CONFIG).is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    let refused = |body, status, words| console.send("/api/rules", body).expect(status, words);
    refused(stale, 409, "has changed since it was shown");
    refused(edit(&console, "fs.\"\n[hooks]", None, Some("deny")), 404, "There is no tool");
    refused(edit(&console, "fs.read", Some("exekute"), Some("ask")), 400, "Did you mean `execute`?");
    refused(edit(&console, "fs.read", None, Some("maybe")), 400, "`allow`, `ask`, `deny`");
    set_mode(0o440);
    refused(edit(&console, "fs.read", None, None), 500, "read-only");
    assert_eq!(project.text(CONFIG), "# Mine.\n\n[rules]\ndeny = [\"fs.read\"]\n");
}

#[test]
fn it_says_when_something_else_overrides_the_edit() {
    let project = Project::new(&[(".toolcrib/config.toml", "[rules]\ndeny = ['fs.grep']")]);
    project.config("[rules]\ndeny = ['web']").cli(&["call", "fs.write", "path=a", "content="]).ok();
    let console = Console::start(&project);
    for (tool, mode, words) in [
        ("web.fetch", "auto", "in auto mode it is still denied: web.fetch is denied by `web.*` under [rules]"),
        ("fs.write", "plan", "not available in plan mode"),
        ("fs.grep", "execute", "in the workspace's own config"),
    ] {
        let notes = set(&console, tool, Some(mode), Some("allow"))["notes"].to_string();
        assert!(notes.contains(words), "{notes}");
    }
    assert_eq!(set(&console, "fs.write", None, Some("ask"))["notes"], json!([]));
    let there = console.get(&format!("/api/rules?workspace={}", project.root.display()));
    let cell = &cells(&there, "fs.grep")[3];
    assert_eq!(json!([cell["decision"], cell["source"], cell["set"]]), json!(["deny", "workspace", "allow"]));
}

#[test]
fn a_tenants_console_changes_that_tenants_rules_alone() {
    let project = Project::new(&[("a.txt", "alpha\n")]);
    project.config("[modes.own]\nbased_on = 'plan'").cli(&["token", "add", "ada", "--root", "."]).ok();
    let mut adas = project.serve(REVISION, &["--tenant", "ada", "--mode", "own"]);
    set(&Console::start_with(&project, &["--tenant", "ada"]), "fs.read", Some("own"), Some("deny"));
    assert!(read(&mut adas).contains("is denied"));
    assert!(project.cli(&["--mode", "own", "call", "fs.read", "path=a.txt"]).ok().contains("alpha"));
}

#[test]
fn a_mode_that_is_renamed_does_not_leave_its_session_without_its_rules() {
    let project = Project::new(&[("a.txt", "alpha\n")]);
    let config = |name: &str| format!("[modes.{name}]\nbased_on = 'execute'\ndeny = ['fs.read']");
    let mut server = project.config(config("own")).serve(REVISION, &["--mode", "own"]);
    project.config(config("mine"));
    let said = read(&mut server);
    assert!(said.contains("no longer has the mode `own`"), "{said}");
}

#[test]
fn an_edit_does_not_open_a_config_in_the_workspace_to_a_running_command() {
    let project = Project::new(&[("dotfiles/config.toml", "[rules]\ndeny = ['fs.read']\n")]);
    let real = project.path("dotfiles/config.toml");
    project.link(CONFIG, &real);
    let (console, mut server) = (Console::start(&project), project.serve(REVISION, &[]));
    let command = "echo trying; until echo '# Mine.' > dotfiles/config.toml; do :; done 2>/dev/null";
    server.ok("exec_start", json!({ "command": command, "ready": "trying", "wait": 120 }));
    let inode = real.metadata().unwrap().ino();
    for decision in [Some("deny"), None] {
        set(&console, "fs.grep", None, decision);
        // The mount that covers it is on this very file.
        assert_eq!(real.metadata().unwrap().ino(), inode);
    }
    assert_eq!(project.text(CONFIG), "[rules]\ndeny = ['fs.read']\n");
    assert!(read(&mut server).contains("is denied"));
}
