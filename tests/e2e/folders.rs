//! Extra folders: `[folders]` in the config.

use toolcrib::Rule;

use crate::support::{Agent, ErrorKind, Probe, Project, json, steps};

/// `docs` is to read and `notes` to write; `other` is neither.
fn project() -> Project {
    let files = ["a.txt", "../docs/guide/a.md", "../notes/a.txt", "../other/a.txt"];
    let project = Project::new(&files.map(|path| (path, "alpha\n")));
    project.config(settings(&project, &["../docs", "../missing"], &["../notes"]));
    project
}

fn settings(project: &Project, read: &[&str], write: &[&str]) -> String {
    let list = |paths: &[&str]| paths.iter().map(|path| project.path(path)).collect::<Vec<_>>();
    format!("[folders]\nread = {:?}\nwrite = {:?}\n", list(read), list(write))
}

fn absolute(project: &Project, path: &str) -> String {
    project.path(path).to_str().unwrap().to_owned()
}

#[track_caller]
fn refuses_write(agent: &Agent, path: &str, rule: Rule) -> String {
    agent.refused("fs.write", json!({ "path": path, "content": "x" }), rule)
}

#[test]
fn an_extra_folder_is_read_and_searched_by_absolute_path() {
    let project = project();
    project.write("../docs/.gitignore", "built.md");
    project.write("../docs/guide/built.md", "alpha");
    project.link("../alias", "docs");
    project.link("../docs/out", "../other");
    let (agent, file) = (project.agent(), absolute(&project, "../docs/guide/a.md"));
    assert!(agent.ok("fs.read", json!({ "path": file })).contains("alpha"));
    for path in [absolute(&project, "../docs"), absolute(&project, "../alias/guide"), "../docs".to_owned()] {
        assert_eq!(agent.ok("fs.grep", json!({ "pattern": "alpha", "path": path })), format!("{file}:1:alpha"));
    }
    assert_eq!(agent.ok("fs.glob", json!({ "pattern": absolute(&project, "../docs/**/*.md") })), file);
    assert!(agent.ok("fs.list", json!({ "path": project.path("../docs") })).contains("guide/"));
    assert_eq!(agent.ok("fs.grep", json!({ "pattern": "alpha" })), "a.txt:1:alpha");

    for path in ["../other/a.txt", "../docs/../other/a.txt", "../docs/out/a.txt", "../docs/..", "../docs-old/a"] {
        let message = agent.refused("fs.read", json!({ "path": project.path(path) }), Rule::Root);
        assert!(message.contains("[folders]"), "{message}");
    }
}

#[test]
fn a_write_there_is_journaled_with_the_roots_and_can_be_undone() {
    let project = project();
    let (old, new) = (absolute(&project, "../notes/a.txt"), absolute(&project, "../notes/new/b.txt"));
    let edit = |path: &str| json!({ "path": path, "old_string": "alpha", "new_string": "beta" });
    let agent = project.one_shot();
    assert!(agent.ok("fs.write", json!({ "path": new, "content": "x" })).contains(&new));
    agent.ok("fs.patch", json!({ "edits": [edit("a.txt"), edit(&old)] }));
    assert_eq!([project.text("a.txt"), project.text("../notes/a.txt")], ["beta\n"; 2]);

    // Undo is a write, under the settings of the moment.
    project.config(settings(&project, &["../notes"], &[]));
    project.one_shot().refused("fs.undo", json!({}), Rule::Root);
    project.config("");
    project.one_shot().refused("fs.undo", json!({}), Rule::Root);
    project.config(settings(&project, &[], &["../notes"]));
    let later = project.one_shot();
    later.ok("fs.undo", json!({}));
    assert_eq!([project.text("a.txt"), project.text("../notes/a.txt")], ["alpha\n"; 2]);
    later.ok("fs.undo", json!({}));
    assert!(!project.exists("../notes/new"));
}

#[test]
fn a_read_only_folder_refuses_writes_and_the_innermost_decides() {
    let project = project();
    project.write("../notes/kept/a", "");
    project.link("../notes/link", "../docs");
    project.config(settings(&project, &["../docs", "../notes/kept"], &["../notes", "../docs/guide"]));
    let agent = project.one_shot();
    for path in ["../docs/new", "../notes/link/new", "../notes/kept/new"] {
        let message = refuses_write(&agent, &absolute(&project, path), Rule::Root);
        assert!(message.contains("to `write` under [folders]") && !project.exists(path), "{message}");
    }
    agent.ok("fs.write", json!({ "path": project.path("../docs/guide/new"), "content": "x" }));
}

#[test]
fn hidden_and_protected_paths_and_modes_hold_there() {
    let project = project();
    project.write("../notes/.env", "alpha");
    project.git(&["init", "--quiet"]);
    project.git(&["config", "core.hooksPath", &absolute(&project, "../notes/checks")]);
    let agent = project.agent();
    agent.refused("fs.read", json!({ "path": project.path("../notes/.env") }), Rule::Hidden);
    assert!(!agent.ok("fs.grep", json!({ "pattern": "alpha", "path": project.path("../notes") })).contains(".env"));
    for path in ["../notes/.git/config", "../notes/.vscode/tasks.json", "../notes/checks/pre-commit"] {
        agent.fails("fs.write", json!({ "path": project.path(path), "content": "x" }), ErrorKind::Denied, "protected");
    }
    let write = |name| {
        let path = format!("path={}", absolute(&project, name));
        project.cli(&["--mode", "discussion", "call", "fs.write", &path, "content=x"])
    };
    write("../notes/b.txt").fails(3, "discussion mode");
    write("../notes/b.md").ok();
}

#[test]
fn a_folder_around_the_root_exposes_neither_its_hidden_files_nor_toolcribs_own() {
    let project = project();
    project.write("keys/a", "alpha");
    let around = project.root.parent().unwrap();
    project.config(format!("[folders]\nwrite = [{around:?}]\n[files]\nhidden = [\"/keys\"]\n# alpha"));
    let agent = project.agent();
    for path in ["keys/a", "../toolcrib/config.toml"] {
        agent.refused("fs.read", json!({ "path": project.path(path) }), Rule::Hidden);
        refuses_write(&agent, &absolute(&project, path), Rule::Hidden);
    }
    let found = agent.ok("fs.grep", json!({ "pattern": "alpha", "path": around }));
    assert!(found.contains("other/a.txt") && !found.contains("keys") && !found.contains("config.toml"), "{found}");
    assert_eq!(agent.ok("fs.grep", json!({ "pattern": "alpha", "path": project.path("a.txt") })), "a.txt:1:alpha");
}

#[test]
fn only_a_built_in_pack_with_the_whole_root_holds_them() {
    let project = project();
    let file = absolute(&project, "../notes/a.txt");
    let agent = project.probed(Probe::new());
    agent.refused("probe.safe", steps(json!({ "do": "read", "path": file })), Rule::Root);
    agent.refused("probe.sensitive", steps(json!({ "do": "write", "path": file })), Rule::Root);
    let nested = json!({ "do": "call", "tool": "fs.read", "arguments": { "path": file } });
    agent.refused("probe.safe", steps(nested), Rule::Root);

    project.config(settings(&project, &[], &["../notes"]) + "[packs.fs]\nwrite = [\"src\"]");
    let agent = project.agent();
    agent.ok("fs.read", json!({ "path": file }));
    refuses_write(&agent, &file, Rule::Grant);
    project.config(settings(&project, &[], &["../notes"]) + "[packs.fs]\nread = [\"src\"]");
    project.agent().refused("fs.read", json!({ "path": file }), Rule::Root);
}

#[test]
fn a_folder_is_absolute_or_in_home() {
    let project = Project::new(&[("../home/notes/a.txt", "alpha")]);
    let path = format!("path={}", absolute(&project, "../home/notes/a.txt"));
    project.config("[folders]\nread = [\"~/notes\"]");
    assert!(project.cli(&["call", "fs.read", &path]).ok().contains("alpha"));
    project.config("[folders]\nread = [\"../home/notes\"]");
    project.cli(&["call", "fs.read", &path]).fails(2, "must be an absolute path");
}
