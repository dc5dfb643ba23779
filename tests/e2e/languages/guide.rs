//! The commands of docs/writing-packs.md, from an empty folder to a call over MCP.

use super::author::checkout;
use crate::support::{Project, Ran, Value, Wire, json};

/// Runs the first block of commands under a heading, whose last starts the server.
fn follow(project: &Project, heading: &str) -> Wire {
    let guide = std::fs::read_to_string(checkout().join("docs/writing-packs.md")).unwrap();
    let section = guide.split_once(&format!("\n## {heading}\n")).unwrap().1;
    let block = section.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0;
    let (mut folder, mut done) = (project.root.clone(), Vec::new());
    for line in block.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["cd", name] => folder.push(name),
            ["toolcrib", "serve", ref args @ ..] => {
                assert_eq!(done, ["new", "build", "test"]);
                std::fs::write(folder.join("notes.txt"), "a b c\nd\n\n").unwrap();
                let mut command = project.command(&[&["serve"], args].concat());
                command.current_dir(&folder);
                return Wire::start(command, "2025-11-25");
            }
            ["toolcrib", ref args @ ..] => {
                Ran::of(project.authoring(args).current_dir(&folder), b"").ok();
                done.push(args[1].to_owned());
            }
            _ => panic!("the guide has a command that this test cannot run: {line}"),
        }
    }
    panic!("the commands for {heading} start no server");
}

/// No two snapshots of an interpreter are alike, so each run would leave more compiled code in the shared cache.
fn with_its_own_cache() -> Project {
    let mut project = Project::new(&[]);
    project.folders.cache = project.path("../cache");
    project
}

fn assert_counts(mut wire: Wire) {
    assert!(wire.tools().iter().any(|tool| tool["name"] == "words_count"));
    assert_eq!(wire.ok("words_count", json!({ "path": "notes.txt" })), "3 lines, 4 words");
    let refused = wire.call("words_count", json!({ "path": "../beside.txt" }));
    assert!(refused["isError"] == Value::Bool(true) && refused.to_string().contains("(rule: root)"), "{refused}");
}

#[test]
fn rust_even_inside_another_workspace() {
    let project = Project::new(&[("Cargo.toml", "[workspace]\n")]);
    assert_counts(follow(&project, "Rust"));

    let source = project.text("words/src/lib.rs");
    let lead = "let file = workspace::read";
    project.write("words/src/lib.rs", source.replace(lead, &format!("assert!(args.path.is_empty(), \"oh\"); {lead}")));
    project.author(&["pack", "build", "words"]).ok();
    let line = source.lines().position(|line| line.contains(lead)).unwrap() + 1;
    project.cli(&["run", "words/words.wasm", "count", "path=a"]).fails(1, &format!("panicked at src/lib.rs:{line}:"));

    let before = project.bytes("words/words.wasm");
    project.write(
        "words/pack.toml",
        project.text("words/pack.toml") + "[tools.more]\ndescription = 'More'\ntier = 'safe'\n",
    );
    project.author(&["pack", "build", "words"]).fails(1, "missing: `more`");
    assert!(project.bytes("words/words.wasm") == before);

    project.write("words/native/Cargo.toml", "package = { name = 'native', edition = '2024' }");
    project.write("words/native/src/lib.rs", "use std::os::unix::fs::MetadataExt;");
    let with_native = "[dependencies]\nnative = { path = 'native' }";
    project.write("words/Cargo.toml", project.text("words/Cargo.toml").replace("[dependencies]", with_native));
    let ran = project.author(&["pack", "build", "words"]);
    let blame = ran.stderr.split_once("`native` does not build for wasm32-wasip2");
    assert!(blame.is_some_and(|(_, users)| users.contains("words-pack v0.1.0")), "{ran:#?}");
}

#[test]
fn python() {
    assert_counts(follow(&with_its_own_cache(), "Python"));
}

#[test]
fn javascript() {
    assert_counts(follow(&with_its_own_cache(), "JavaScript"));
}

#[test]
fn rfx() {
    let project = Project::new(&[]);
    let mut wire = follow(&project, "RFX");
    project.write("todo/notes.txt", "HACK for now\n");
    assert!(wire.ok("todo_todos", json!({ "marker": "HACK" })).contains("notes.txt:1:HACK for now"));
}
