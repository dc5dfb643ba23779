//! The commands, their output and their exit statuses.

use crate::support::{Probe, Project, Ran, json};

#[test]
fn call_takes_pairs_json_and_stdin() {
    let project = Project::new(&[("a", "x=1\n"), ("b", "beta\n")]);
    assert_eq!(project.cli(&["call", "fs.grep", "pattern=x=1", "limit=5"]).ok(), "a:1:x=1\n");
    assert_eq!(
        project.cli(&["call", "fs_grep", "--args", r#"{"pattern": "x", "path": "b"}"#, "pattern=beta"]).ok(),
        "b:1:beta\n"
    );
    let both = project.cli(&["call", "fs.read", "paths=a", "paths=b"]).ok();
    assert!(both.contains("x=1") && both.contains("beta"), "{both}");

    let text = "\u{feff}{\"pattern\": \"beta\"}\r\n";
    for stdin in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(Ran::of(&mut project.command(&["call", "fs.grep", "--args", "-"]), &stdin).ok(), "b:1:beta\n");
    }
}

#[test]
fn the_exit_status_says_what_went_wrong() {
    let project = Project::new(&[("a", "x")]);
    for (args, status, words) in [
        (&["call", "fs.read", "path=absent"][..], 1, "does not exist"),
        (&["call", "fs.raed"], 2, "Did you mean `fs.read`?"),
        (&["tools", "fs.raed"], 2, "Did you mean `fs.read`?"),
        (&["call", "fs.read", "pth=a"], 2, "Did you mean `path`?"),
        (&["call", "fs.read", "a"], 2, "is not KEY=VALUE"),
        (&["call", "fs.write", "--args", "{\"path\": \"a\","], 2, "line 1 column 13"),
        (&["--mode", "plann", "tools"], 2, "Did you mean `plan`?"),
        (&["--root", "absent", "call", "fs.list"], 2, "Cannot open the workspace `absent`"),
        (&["cal"], 2, "call"),
        (&["serve", "--yes"], 2, "does not take --yes"),
        (&["connect", "cursr"], 2, "cursor"),
        (&["call", "fs.read", "path=../x"], 3, "(rule: root)"),
        (&["--mode", "plan", "call", "fs.write", "path=a", "content=y"], 3, "(rule: mode)"),
        (&["call", "fs.write", "path=.mcp.json", "content={}"], 3, "no way to ask here"),
    ] {
        project.cli(args).fails(status, words);
        if args[0] != "serve" {
            let ran = project.cli(&[&["--json"], args].concat());
            assert!(ran.status == status && ran.json()["ok"] == false, "{ran:?}");
            assert!(ran.json()["error"]["message"].as_str().unwrap().contains(words));
        }
    }
    assert_eq!(project.text("a"), "x");
}

#[test]
fn json_prints_one_object() {
    let project = Project::new(&[]);
    let commands: [&[&str]; 8] = [
        &["call", "fs.write", "path=a", "content=x"],
        &["tools"],
        &["tools", "fs.read"],
        &["undo", "--list"],
        &["undo"],
        &["config"],
        &["doctor"],
        &["connect", "codex"],
    ];
    for (args, key) in
        commands.into_iter().zip(["text", "tools", "tool", "changes", "text", "config", "checks", "files"])
    {
        let object = project.cli(&[args, &["--json"]].concat()).json();
        assert!(object["ok"] == true && !object[key].is_null(), "{object}");
    }
}

#[test]
fn home_is_never_an_implicit_root() {
    let project = Project::new(&[("../home/notes", "mine")]);
    for folder in [project.path("../home"), project.path("../home").join(".."), "/".into()] {
        for args in [&["call", "fs.list"][..], &["serve"], &["connect", "cursor", "--write"]] {
            Ran::of(project.command(args).current_dir(&folder), b"").fails(2, "name one with `--root`");
        }
    }
    assert!(project.cli(&["--root", "../home", "call", "fs.read", "path=notes"]).ok().contains("mine"));
    project.config("").cli(&["--root", "../toolcrib", "call", "fs.list"]).fails(3, "lies in Toolcrib's own folder");
}

#[test]
fn a_person_approves_at_the_terminal_or_with_yes() {
    let project = Project::new(&[]);
    let write = ["call", "fs.write", "path=.mcp.json", "content=\u{1b}[2J{}"];
    for no in ["n\n", "\n", "\u{4}"] {
        assert!(!project.on_terminal(&write, no).0 && !project.exists(".mcp.json"));
    }
    let (done, screen) = project.on_terminal(&write, "y\n");
    assert!(done && screen.contains("  | +\\u{1b}[2J{}") && screen.contains("Allow it? [y/N]"), "{screen}");

    // A terminal is shown control characters. A pipe is given them.
    let grep = ["call", "fs.grep", "pattern=2J"];
    assert!(!project.on_terminal(&grep, "").1.contains('\u{1b}') && project.cli(&grep).ok().contains('\u{1b}'));
    project.cli(&["--yes", "undo"]).ok();
    assert!(!project.exists(".mcp.json"));
}

#[test]
fn run_grants_only_what_is_allowed() {
    let project = Project::new(&[("src/a", "alpha")]);
    let probe = Probe::new().save(&project, "probe.wasm");
    let run = |tool: &str, action: &str, flags: &[&str]| {
        let step = format!("steps={}", json!({ "do": action, "path": "src/a", "text": "beta" }));
        project.cli(&[&["run", &probe, tool, &step], flags].concat())
    };
    run("safe", "read", &[]).fails(3, "`--allow read=src/a`");
    assert_eq!(run("probe.safe", "read", &["--allow", "read=src"]).ok(), "alpha\n");
    run("sensitive", "write", &["--allow", "all"]).fails(3, "`--tier sensitive`");
    run("sensitive", "write", &["--tier", "sensitive", "--allow", "write=src"]).ok();
    assert_eq!(project.text("src/a"), "beta");
    run("safe", "read", &["--allow", "raed=src"]).fails(2, "Did you mean `read`?");
    run("saef", "read", &[]).fails(2, "Did you mean `probe.safe`?");
    project.cli(&["serve", "--pack", &probe, "--pack", &probe]).fails(2, "Two packs are named `probe`");
}

#[test]
fn undo_blames_no_later_change_for_what_another_program_did() {
    let project = Project::new(&[("a", "0")]);
    let write = |path, content| project.cli(&["call", "fs.write", path, content]).ok();
    write("path=a", "content=1");
    project.write("a", "by hand");
    write("path=b", "content=1");
    project.cli(&["undo", "1"]).fails(1, "A command or another program changed it");
    write("path=a", "content=2");
    project.cli(&["undo", "1"]).fails(1, "Undo change 3 first.");
    project.cli(&["undo", "3"]).ok();
    project.cli(&["undo", "1"]).fails(1, "A command or another program changed it");
}

#[test]
fn a_subfolder_stays_the_workspace_and_is_told_of_the_project_above() {
    let project = Project::new(&[("a", "0"), ("rs/src/b", "0")]);
    let inside = |args: &[&str]| Ran::of(project.command(args).current_dir(project.path("rs/src")), b"");
    assert_eq!(inside(&["undo", "--list"]).ok(), "No changes yet.\n");
    project.git(&["init", "--quiet"]);
    let advice = "add `--root ../..`.";
    for list in ["undo", "trace"] {
        assert!(inside(&[list, "--list"]).ok().contains(advice));
        assert!(!inside(&["--root", ".", list, "--list"]).ok().contains("--root"));
        assert!(!project.cli(&[list, "--list"]).ok().contains("--root"));
    }
    inside(&["trace"]).fails(2, advice);
    inside(&["undo"]).fails(1, advice);
    inside(&["undo", "1"]).fails(1, advice);
    inside(&["call", "git.status"]).fails(1, advice);
    inside(&["call", "git_status"]).fails(1, advice);
    inside(&["call", "fs.read", "path=../../a"]).fails(3, advice);
    inside(&["--root", "../..", "call", "git.status"]).ok();
}

#[test]
fn the_help_of_call_points_to_a_tools_own() {
    assert!(Project::new(&[]).cli(&["call", "fs.edit", "--help"]).ok().contains("`toolcrib tools TOOL`"));
}

#[test]
fn undo_walks_back_and_lists() {
    let project = Project::new(&[("a", "0")]);
    for content in ["content=1", "content=2"] {
        project.cli(&["call", "fs.write", "path=a", content]).ok();
    }
    project.cli(&["undo", "1"]).fails(1, "`a` has changed since change 1, so nothing was undone. Undo change 2 first.");
    project.cli(&["undo", "9"]).fails(1, "There is no change 9");
    for (args, expected) in [(&["undo"][..], "1"), (&["undo", "3"], "2"), (&["undo"], "1"), (&["undo"], "0")] {
        project.cli(args).ok();
        assert_eq!(project.text("a"), expected);
    }
    let list = project.cli(&["undo", "--list"]).ok();
    let rows: Vec<_> = list.lines().collect();
    assert!(rows.len() == 6 && rows[0].ends_with("fs.undo of 1  `a`  +1 -1 `0`"), "{list}");
    assert!(rows[4].ends_with("fs.write  `a`  +1 -1 `2`  (undone by 5)"), "{list}");
    assert!(rows[5].ends_with("fs.write  `a`  +1 -1 `1`  (undone by 6)"), "{list}");
}

#[test]
fn a_wrong_config_stops_every_command_and_says_where() {
    let project = Project::new(&[]);
    project.config("[files]\nhiden = ['*.pem']");
    for args in [&["config"][..], &["serve"], &["call", "fs.list"]] {
        project.cli(args).fails(2, "config.toml: line 2: unknown key `hiden`");
    }
    let doctor = project.cli(&["doctor"]);
    assert!(
        doctor.status == 1 && doctor.stdout.contains("Did you mean `hidden`?") && doctor.stdout.contains("a tool ran"),
        "{doctor:?}"
    );
    project.config("[packs.fss]\ntier = 'safe'").cli(&["config"]).fails(2, "Did you mean `fs`?");

    let printed = project.config("mode = 'plan'").cli(&["config"]).ok();
    assert!(printed.contains("mode = \"plan\"") && printed.contains("memory = \"256 MiB\""), "{printed}");
    assert_eq!(project.config(&printed).cli(&["config"]).ok(), printed);
}

#[test]
fn tools_shows_the_list_and_one_tools_parameters() {
    let project = Project::new(&[]);
    let listed = project.cli(&["tools"]).ok();
    assert!(listed.lines().any(|line| line.split_whitespace().take(2).eq(["fs.write", "sensitive"])), "{listed}");
    assert_eq!(project.cli(&["--mode", "plan", "tools", "fs"]).ok().lines().count(), 4);
    assert!(project.cli(&["tools", "fs.edit"]).ok().contains("\n  old_string (string, required)"));
    assert!(!project.exists("../toolcrib"), "listing wrote something");
}

#[test]
fn what_connect_writes_starts_a_working_server() {
    let project = Project::new(&[("a.txt", "alpha"), (".mcp.json", r#"{"mcpServers": {"other": {"command": "x"}}}"#)]);
    assert!(project.cli(&["connect", "claude-code"]).ok().contains("serve"));
    assert!(!project.text(".mcp.json").contains("toolcrib"));
    project.cli(&["--mode", "plan", "connect", "claude-code", "--write", "--exclusive"]).ok();
    assert!(project.text(".claude/settings.local.json").contains("\"Edit\""));

    let config: serde_json::Value = project.text(".mcp.json").parse().unwrap();
    assert_eq!(config["mcpServers"]["other"]["command"], "x");
    let entry = &config["mcpServers"]["toolcrib"];
    let mut server = std::process::Command::new(entry["command"].as_str().unwrap());
    server
        .env_clear()
        .current_dir("/")
        .args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
    server.envs(entry["env"].as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap())));
    let mut server = crate::support::Wire::start(server, "2025-11-25");
    assert!(server.ok("fs_read", json!({ "path": "a.txt" })).contains("alpha"));
    assert_eq!(server.call("fs_write", json!({ "path": "b", "content": "" }))["isError"], true);
}

#[test]
fn bash_completes_commands() {
    let project = Project::new(&[]);
    let script = project.cli(&["completions", "bash"]).ok()
        + "COMP_WORDS=(toolcrib do); COMP_CWORD=1; _toolcrib toolcrib do toolcrib; echo $COMPREPLY";
    assert_eq!(Ran::of(&mut project.program("bash"), script.as_bytes()).ok(), "doctor\n");
}

#[test]
fn doctor_says_where_chromium_is() {
    let project = Project::new(&[("../bin/google-chrome", "")]);
    let browser = || {
        let checks = Ran::of(project.command(&["doctor", "--json"]).env("PATH", project.path("../bin")), b"").json();
        checks["checks"].as_array().unwrap().iter().find(|check| check["check"] == "browser").unwrap().to_string()
    };
    assert!(browser().contains("/bin/google-chrome"));
    std::fs::remove_file(project.path("../bin/google-chrome")).unwrap();
    assert!(browser().contains("apt install chromium"));
}

#[test]
fn a_client_keeps_its_own_search_until_a_service_is_set() {
    let project = Project::new(&[]);
    let turned_off = || project.cli(&["connect", "claude-code", "--exclusive"]).ok().contains("WebSearch");
    assert!(!turned_off());
    project.config("[packs.web.settings]\nsearch = 'brave'");
    assert!(turned_off());
}
