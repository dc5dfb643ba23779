//! What a model and a person are shown.

use std::collections::HashSet;

use toolcrib::DIALECTS;

use super::{fails, names, serve, unknown};
use crate::support::{Probe, Project, Value, json, steps};

fn parameters(tools: &[Value], name: &str) -> (Vec<String>, Value) {
    let schema = &tools.iter().find(|tool| tool["name"] == name).unwrap_or_else(|| panic!("no {name}"))["inputSchema"];
    (schema["properties"].as_object().unwrap().keys().cloned().collect(), schema["required"].clone())
}

#[test]
fn each_tool_is_listed_once_under_a_name_that_model_apis_accept() {
    let project = Project::new(&[]);
    let ours = project.serve("2026-07-28", &["--all-tools"]).tools();
    let usual = names(&mut project.serve("2026-07-28", &[]));
    for dialect in DIALECTS {
        let theirs = project.serve("2026-07-28", &["--all-tools", "--dialect", dialect.name]).tools();
        let names: HashSet<_> = theirs.iter().map(|tool| tool["name"].as_str().unwrap()).collect();
        assert_eq!(names.len(), theirs.len());
        assert!(names.iter().all(|name| name.bytes().all(|c| c.is_ascii_alphanumeric() || b"_-".contains(&c))));
        let everything = json!(theirs).to_string();
        for real in &ours {
            let wire = real["name"].as_str().unwrap();
            let name = dialect.wire_name(&wire.replacen('_', ".", 1));
            let shown = theirs.iter().find(|tool| tool["name"] == name).unwrap_or_else(|| panic!("no {name}"));
            assert_eq!(shown["annotations"], real["annotations"], "{name}");
            // No description sends the model to a name that it does not have.
            let mut words = everything.split(|c: char| !c.is_alphanumeric() && c != '_');
            assert!(name == wire || !words.any(|word| word == wire), "{} mentions {wire}", dialect.name);
        }
        // Its prompts expect its own names in the list. It adds no other.
        let mut others = super::names(&mut serve(&project, dialect.name, &[]));
        others.retain(|name| dialect.alias(name).is_none());
        assert!(others.iter().all(|name| usual.contains(name)), "{}: {others:?}", dialect.name);
    }
}

#[test]
fn schemas_have_the_dialects_parameters() {
    let project = Project::new(&[]);
    for (dialect, tool, has, lacks, required) in [
        ("cerveau", "read", &["path", "from_line", "to_line"][..], &["offset", "limit"][..], None),
        ("raven", "edit_file", &["file_path", "old_string"], &["path"], Some("file_path")),
        ("raven", "exec", &["working_dir", "timeout", "run_in_background", "machine"], &["cwd"], Some("command")),
        ("sourcecraft", "read_file", &["start_line", "end_line"], &["offset", "limit"], None),
        ("sourcecraft", "search_files", &["path", "regex", "file_pattern"], &["pattern", "glob"], Some("regex")),
        ("sourcecraft", "write_to_file", &["content", "line_count"], &[], Some("path")),
        ("sourcecraft", "apply_diff", &["path", "diff"], &["patch"], None),
    ] {
        let (offered, needed) = parameters(&serve(&project, dialect, &[]).tools(), tool);
        let is_offered = |name: &&str| offered.iter().any(|known| known == name);
        assert!(has.iter().all(is_offered) && !lacks.iter().any(is_offered), "{tool}: {offered:?}");
        assert_eq!(needed[0].as_str(), required, "{tool}");
    }
}

#[test]
fn the_tools_pack_speaks_the_dialect_and_reaches_the_rest() {
    let project = Project::new(&[("a.txt", "alpha\n")]);
    let mut server = serve(&project, "sourcecraft", &[]);
    let directory = server.ok("tools_list", json!({}));
    assert!(directory.contains("write_to_file") && !directory.contains("fs_write"), "{directory}");
    assert!(server.ok("tools_list", json!({ "query": "apply_diff" })).starts_with("apply_diff (sensitive)"));
    for name in ["search_files", "fs.grep"] {
        let described = server.ok("tools_describe", json!({ "name": name }));
        assert!(described.starts_with("search_files (safe)") && described.contains("file_pattern"), "{described}");
    }
    assert!(server.ok("tools_load", json!({ "category": "fs" })).contains("\"start_line\""));
    let call = json!({ "name": "search_files", "arguments": r#"{"regex": "al"}"# });
    assert_eq!(server.ok("tools_call", call), "a.txt:1:alpha");
    fails(&mut server, "tools_describe", json!({ "name": "new_task" }), "agent.task needs a model");
    assert!(unknown(&mut server, "serch_files").contains("Did you mean `search_files`?"));

    project.git(&["init", "-q"]);
    assert!(server.ok("tools_load", json!({ "category": "git" })).contains("git_status (safe)"));
    assert!(server.ok("git_status", json!({})).contains("a.txt"));
}

#[test]
fn a_row_wins_its_name_and_the_packs_tool_gets_another() {
    let project = Project::new(&[("a.txt", "alpha\n")]);
    let rival = Probe::new().named("read").edited("[tools.safe]", "[tools.file]").save(&project, "read.wasm");
    let flags = ["--pack", &rival, "--allow", "all"];
    let mut server = serve(&project, "raven", &flags);
    let listed = names(&mut server);
    assert_eq!(["read_file", "read__file"].map(|name| listed.iter().filter(|known| *known == name).count()), [1, 1]);
    assert_eq!(server.ok("read_file", json!({ "file_path": "a.txt" })), "1\talpha");
    // The probe has no code for a tool of this name, and its saying so shows that the call reached it.
    let say = || steps(json!({ "do": "say", "text": "mine" }));
    let answer = project.serve(super::REVISION, &flags).call("read_file", say());
    assert!(answer.to_string().contains("This pack has no tool `file`"), "{answer}");
    for name in ["read__file", "read.file"] {
        assert_eq!(server.call(name, say()), answer);
    }

    // A rule for the pack's tool is for that one alone, under either name. Nor does a denied row give way.
    let mut server = serve(project.config("[rules]\ndeny = ['read.file']"), "raven", &flags);
    fails(&mut server, "read__file", say(), "read.file is denied");
    assert_eq!(server.ok("read_file", json!({ "file_path": "a.txt" })), "1\talpha");
    let mut server = serve(project.config("[rules]\ndeny = ['fs.read']"), "raven", &flags);
    fails(&mut server, "read_file", json!({ "file_path": "a.txt" }), "fs.read is denied");
}

#[test]
fn the_command_line_takes_a_dialect() {
    let project = Project::new(&[("a.txt", "alpha\nbeta\n")]);
    let raven = |args: &[&str]| project.cli(&[&["--dialect", "raven"], args].concat());
    assert_eq!(raven(&["call", "read_file", "file_path=a.txt", "offset=2"]).ok(), "2\tbeta\n");
    assert!(raven(&["tools"]).ok().lines().any(|line| line.starts_with("list_dir = fs.list ")));
    let exec = raven(&["tools", "exec"]).ok();
    assert!(exec.starts_with("exec = exec.run (dangerous)") && exec.contains("working_dir"), "{exec}");
    let explained = raven(&["--json", "explain", "exec", "command=ls", "run_in_background=true"]).json();
    assert_eq!(explained["tool"], "exec.start");

    assert!(
        raven(&["call", "ops_connection_add", "id=lab", "destination=lab", "plain=true"]).ok().contains("This would")
    );
    project.cli(&["call", "read_file", "file_path=a.txt"]).fails(2, "There is no tool `read_file`");
    project.cli(&["serve", "--dialect", "ravn"]).fails(2, "Did you mean `raven`?");
}

#[test]
fn connect_writes_the_dialect_and_keeps_it() {
    let project = Project::new(&[]);
    for (flags, dialect) in [(&["--dialect", "raven"][..], "raven"), (&[], "raven"), (&["--dialect", "avl"], "avl")] {
        project.cli(&[&["connect", "claude-code", "--write"], flags].concat()).ok();
        let config: Value = project.text(".mcp.json").parse().unwrap();
        assert_eq!(
            config["mcpServers"]["toolcrib"]["args"],
            json!(["--root", project.root, "serve", "--dialect", dialect])
        );
    }
}
