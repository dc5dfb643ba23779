//! Every other built-in pack that uses the workspace's files or programs.

use std::env;

use toolcrib::Answer;

use crate::checks::{PROGRAMS, PYTHON};
use crate::gh::github::{GitHub, TOKEN, issue};
use crate::support::{ErrorKind, Project, json};
use crate::vt::virustotal::{SHA256, VirusTotal};

const LOCK: &str = "version = 4\n[[package]]\nname = 'itoa'\nversion = '1.0.1'\n\
                    source = 'registry+https://github.com/rust-lang/crates.io-index'\n";

#[test]
fn sec_reads_a_sample_and_its_rules() {
    let project =
        Project::new(&[("samples/a", "abc"), ("a.yar", "rule short { strings: $a = \"abc\" condition: $a }")]);
    let agent = project.agent();
    agent.says("sec.hash", json!({ "path": "samples/a" }), SHA256);
    agent.says("sec.yara", json!({ "path": "samples", "rules_path": "a.yar" }), "short");
}

#[test]
fn sbom_writes_what_the_lock_lists() {
    let project = Project::new(&[("Cargo.lock", LOCK)]);
    project.agent().ok("sbom.generate", json!({ "output": "bom.json" }));
    assert!(project.text("bom.json").contains("pkg:cargo/itoa@1.0.1"));
}

#[test]
fn lint_and_sast_run_the_machines_programs() {
    let project = Project::new(&[("a.py", "import os\n\n\ndef f(x):\n    eval(x)\n"), ("ruff.toml", "")]);
    // A sandbox shows the folders on the PATH, and these programs need all three.
    let path = format!("{0}/.venv/bin:{1}:{0}/.venv:{2}", PROGRAMS.display(), env::var("PATH").unwrap(), PYTHON[0]);
    project.sshd().set_env("PATH", Some(&path));
    let agent = project.agent();
    agent.says("lint.run", json!({}), "F401");
    agent.says("sast.run", json!({}), "python-eval");
}

#[test]
fn test_and_gate_run_the_tests_and_a_block_holds_back_the_result() {
    let project = Project::new(&[
        (".toolcrib/testgate.yaml", "checks:\n  - name: test\n"),
        ("package.json", "{}"),
        ("sum.js", "module.exports = 2;\n"),
        ("sum.test.js", "require('node:test')('adds', () => require('node:assert').equal(require('./sum.js'), 2));\n"),
    ]);
    let agent = project.agent();
    agent.says("test.run", json!({}), "1 passed");
    agent.says("gate.run", json!({}), "The gate passed.");
    project.write("sum.js", "module.exports = 3;\n");
    agent.fails("gate.run", json!({}), ErrorKind::Failed, "FAIL sum.test.js:1 adds");
    agent.fails("agent.complete", json!({ "result": "Done" }), ErrorKind::Failed, "FAIL sum.test.js:1 adds");
}

#[test]
fn a_skill_and_a_plan_come_from_files() {
    let skill = "---\nname: ship\ndescription: Shipping\n---\n\nPack it well.\n";
    let project = Project::new(&[(".agents/skills/ship/SKILL.md", skill), ("plan.md", "1. Sell the shop\n")]);
    let agent = project.agent();
    agent.says("skill.list", json!({}), "Shipping");
    agent.says("skill.load", json!({ "name": "ship" }), "Pack it well.");
    agent.ok("agent.plan", json!({ "path": "plan.md" }));
    assert_eq!(agent.ok("agent.plan", json!({})), "1. Sell the shop");
}

#[test]
fn a_memory_is_kept_for_its_workspace() {
    let project = Project::new(&[("sub/a", "")]);
    project.agent().ok("memory.remember", json!({ "content": "Refunds take five days." }));
    project.agent().says("memory.recall", json!({ "query": "refunds" }), "five days");
    let elsewhere = project.cli(&["--root", &project.address("sub"), "call", "memory.recall", "query=refunds"]).ok();
    assert!(!elsewhere.contains("five days"), "{elsewhere}");
}

#[test]
fn sys_describes_the_machine() {
    let project = Project::new(&[(".venv/pyvenv.cfg", "")]);
    project.link(".venv/bin/python", "/bin/sh");
    project.sshd().set_env("TZ", Some("Asia/Tokyo"));
    let agent = project.agent();
    agent.says("sys.info", json!({}), "Time zone: Asia/Tokyo");
    assert_eq!(agent.ok("sys.which", json!({ "names": ["python"] })), "python: .venv/bin/python");
}

#[test]
fn the_browser_checks_a_page() {
    let project =
        Project::new(&[("a.html", "<p id=sum></p><script src=a.js></script>"), ("a.js", "sum.append(2 + 3)")]);
    project.agent().says("browser.check", json!({ "path": "a.html", "expect": "#sum" }), "`#sum` rendered: \"5\"");
}

#[test]
fn gh_finds_the_repository_there_and_has_the_token_from_here() {
    let github = GitHub::new();
    github.has("repos/acme/shop/issues", json!([issue(7)]));
    github.project.agent().says("gh.issues", json!({}), "acme/shop\n#7 open");
    assert_eq!(github.server.seen()[0].header("authorization").unwrap(), format!("Bearer {TOKEN}"));
}

#[test]
fn vt_uploads_a_file_from_there_after_asking_here() {
    let vt = VirusTotal::new();
    let (agent, user) = vt.answering(Answer::Once);
    agent.says("vt.submit", json!({ "path": "a.bin", "wait": 1 }), "Uploaded `a.bin`.");
    assert_eq!(vt.state().files, [("a.bin".to_owned(), b"abc".to_vec())]);
    assert_eq!(user.questions().len(), 1);
}
