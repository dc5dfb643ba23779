//! The official MCP clients work on a copy of a real crate, and answer questions.
//!
//! The scripts in tests/clients check each result, and the files after it. These tests start them,
//! and check what they sent.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Probe, Project, Ran, Value};

/// The source of semver, which is here already as a dependency.
static CRATE: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple"]);
    let metadata: Value = Ran::of(&mut cargo, b"").ok().parse().unwrap();
    let semver = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "semver").unwrap();
    Path::new(semver["manifest_path"].as_str().unwrap()).parent().unwrap().to_owned()
});

#[test]
fn python_on_2025_11_25() {
    edits_a_crate(python, "2025-11-25");
}

#[test]
fn python_on_2026_07_28() {
    edits_a_crate(python, "2026-07-28");
}

#[test]
fn typescript_on_2025_11_25() {
    edits_a_crate(typescript, "2025-11-25");
}

#[test]
fn typescript_on_2026_07_28() {
    edits_a_crate(typescript, "2026-07-28");
}

#[test]
fn python_answers_questions_in_both_styles() {
    answers_questions(python, "approvals", (5, 4));
}

#[test]
fn typescript_answers_questions_in_both_styles() {
    answers_questions(typescript, "approvals", (5, 4));
}

#[test]
fn python_answers_in_words_in_both_styles() {
    answers_questions(python, "questions", (3, 3));
}

#[test]
fn typescript_answers_in_words_in_both_styles() {
    answers_questions(typescript, "questions", (3, 3));
}

/// Makes the command that runs the script of this name.
type Client = fn(&Project, &str) -> Command;

/// The script is asked `old` times on the older revision, and `new` times on the newer.
fn answers_questions(client: Client, script: &str, (old, new): (usize, usize)) {
    for revision in ["2025-11-25", "2026-07-28"] {
        let project = Project::new(&[]);
        Probe::new().save(&project, "probe.wasm");
        let server = ["sh", "-c", r#""$0" serve --pack ../probe.wasm --tier sensitive --allow all | tee -a ../said"#];
        Ran::of(client(&project, script).arg(revision).args(server).arg(Project::binary()), b"").ok();

        let said: Vec<Value> = project.text("../said").lines().map(|line| line.parse().unwrap()).collect();
        let requests = said.iter().filter(|message| message["method"] == "elicitation/create").count();
        let results = said.iter().filter(|message| message["result"]["resultType"] == "input_required").count();
        assert_eq!((requests, results), if revision < "2026-07-28" { (old, 0) } else { (0, new) });
    }
}

pub(crate) fn edits_a_crate(client: Client, revision: &str) {
    let mut project = Project::new(&[]);
    if std::env::var_os("TOOLCRIB_TEST_BINARY").is_some() {
        // A binary that was just installed has no compiled code to start from.
        project.folders.cache = project.path("../empty-cache");
    }
    copy_folder(&CRATE, &project.root);

    let (server, mut script) = (project.command(&["serve"]), client(&project, "edit-crate"));
    script.arg(revision).args(["sh", "-c", r#"tee -a ../sent | "$0" "$@""#]);
    Ran::of(script.arg(server.get_program()).args(server.get_args()), b"").ok();

    let sent: Vec<Value> = project.text("../sent").lines().map(|line| line.parse().unwrap()).collect();
    let params = |method| sent.iter().filter(move |message| message["method"] == method).map(|sent| &sent["params"]);
    let handshake = params("initialize").next().map(|hello| &hello["protocolVersion"]);
    assert_eq!(handshake.is_some(), revision < "2026-07-28", "{sent:#?}");
    let mut tools = Vec::new();
    for call in params("tools/call") {
        assert_eq!(handshake.unwrap_or(&call["_meta"]["io.modelcontextprotocol/protocolVersion"]), revision);
        tools.push(call["name"].as_str().unwrap());
    }
    tools.dedup();
    assert_eq!(tools, ["fs_glob", "fs_grep", "fs_read", "fs_edit", "fs_patch", "fs_undo"]);
}

pub(crate) fn python(project: &Project, script: &str) -> Command {
    let mut python = project.program(in_clients("python/.venv/bin/python"));
    python.arg(in_clients(&format!("python/{}.py", script.replace('-', "_"))));
    python
}

pub(crate) fn typescript(project: &Project, script: &str) -> Command {
    // Node.js 20 cannot run TypeScript. Types are for scripts/lint to check.
    let mut tsc = project.program("node");
    tsc.arg(in_clients("typescript/node_modules/typescript/bin/tsc")).arg("--project").arg(in_clients("typescript"));
    Ran::of(tsc.args(["--noCheck", "--outDir", "../client"]), b"").ok();
    project.link("../client/node_modules", in_clients("typescript/node_modules"));
    let mut node = project.program("node");
    node.arg(format!("../client/{script}.mjs"));
    node
}

pub(crate) fn in_clients(path: &str) -> PathBuf {
    // Not `env!`: checkouts that share a target folder may share this binary.
    let package = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").expect("cargo runs the tests"));
    let path = package.join("../../tests/clients").join(path);
    assert!(path.exists(), "{} is missing; scripts/test installs what the tests need", path.display());
    path
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &copy);
        } else {
            // `fs::copy` would keep a packaged source read-only.
            fs::write(copy, fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}
