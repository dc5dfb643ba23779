//! `gate.run`. Each call is a process of its own, as a stop hook's is.

use super::{Called, add_venv, call, command, commit, project, push};
use crate::support::{Project, Ran, json};

pub(super) const FILE: &str = ".toolcrib/testgate.yaml";
const TEST: &str =
    "require('node:test')('adds', () => {\n  require('node:assert').equal(require('./sum.js'), 2);\n});\n";

/// A repository whose test passes until `sum.js` is changed.
pub(super) fn gated(config: &str) -> Project {
    let project = project(&[
        (FILE, config),
        (".gitignore", ".venv\n"),
        ("package.json", "{}"),
        ("sum.js", "module.exports = 2;\n"),
        ("sum.test.js", TEST),
    ]);
    commit(&project);
    push(&project);
    project
}

fn failing(config: &str) -> Project {
    let project = gated(config);
    project.write("sum.js", "module.exports = 3;\n");
    project
}

fn gate(project: &Project, mode: &str) -> Called {
    call(project, mode, "gate.run", json!({}))
}

#[test]
fn it_lets_go_after_three_blocks_in_a_row_and_a_pass_starts_the_count_again() {
    let project = failing("checks:\n  - name: test\n");
    gate(&project, "execute").is("failed", &["blocks (1 of 3)", "test: BLOCKS", "FAIL sum.test.js:2 adds"]);
    project.write("sum.js", "module.exports = 1 + 1;\n");
    assert_eq!(gate(&project, "execute").text, "The gate passed.\ntest: passed. node: 1 passed.");
    project.write("sum.js", "module.exports = ;\n");
    for count in 1..=3 {
        assert_eq!(gate(&project, "assess").is("failed", &["Unexpected token"]).data["blocks"], count);
    }
    assert_eq!(
        gate(&project, "execute").is("ok", &["lets go", "still fail", "Unexpected token"]).data["verdict"],
        "released"
    );
    gate(&project, "execute").is("failed", &["(1 of 3)"]);
}

#[test]
fn with_no_upstream_commits_count_until_the_gate_has_passed_them() {
    let project = failing("checks: [{ name: test }]\nmodes: { auto: { checks: [{ name: test, mode: report }] } }");
    project.git(&["branch", "--unset-upstream"]);
    project.git(&["branch", "-M", "main"]);
    commit(&project);
    let blocks = || gate(&project, "execute").is("failed", &["test: BLOCKS", "3 == 2"]);
    blocks().is("failed", &["Every file counts"]);
    // Neither a pass of laxer checks nor one that is owed to an edit vouches for the commit.
    gate(&project, "auto").is("ok", &["test: reports"]);
    project.write("sum.js", "module.exports = 2;\n");
    gate(&project, "execute").is("ok", &["test: passed"]);
    project.write("sum.js", "module.exports = 3;\n");
    blocks();

    project.write("sum.js", "module.exports = 2;\n");
    commit(&project);
    gate(&project, "execute").is("ok", &["test: passed"]);
    gate(&project, "execute").is("ok", &["checked nothing", "Nothing has changed since the gate passed."]);
    project.write("sum.js", "module.exports = 3;\n");
    commit(&project);
    assert!(!blocks().text.contains("Every file counts"));
}

#[test]
fn with_no_upstream_a_linter_sees_commits_and_the_heading_counts_what_did_not_run() {
    let project = gated("checks: [{ name: test }, { name: lint, linters: [ruff], mode: report }]");
    project.git(&["branch", "--unset-upstream"]);
    gate(&project, "assess").is("ok", &["The gate passed, but 1 of 2 checks did not run.", "lint: skipped"]);
    project.write("new.py", "import os\n");
    commit(&project);
    gate(&project, "assess").is("ok", &["1 of 2", "lint: could not run. The program `ruff` is not installed"]);
    add_venv(&project, ".");
    project.write("new.py", "import sys\n");
    commit(&project);
    gate(&project, "assess").is("ok", &["The gate passed.", "lint: reports", "new.py:1:8: warning"]);
}

#[test]
fn a_mode_overrides_the_checks() {
    let project = failing(
        "checks:\n  - { name: test, mode: report }\nmodes:\n  autopilot:\n    checks:\n      - { name: test, mode: block }\n      \
         - { name: testgen }\n  assess:\n    enabled: false\n",
    );
    gate(&project, "execute").is("ok", &["The gate passed.", "test: reports", "3 == 2"]);
    gate(&project, "auto").is("failed", &["test: BLOCKS", "testgen: skipped"]);
    assert_eq!(gate(&project, "assess").text, "The gate is off in assess mode.");
    project.write(FILE, "checks: []\nmodes: { autopliot: { enabled: false } }");
    gate(&project, "auto").is("ok", &["checked nothing", "`autopliot` is not a mode", "Did you mean `auto`?"]);
}

#[test]
fn linters_and_the_scan_check_what_changed_or_everything() {
    let project = gated("checks:\n  - { name: lint, linters: [ruff] }\n");
    project.write("old.py", "import os\n");
    commit(&project);
    push(&project);
    gate(&project, "assess").is("ok", &["checked nothing"]);
    project.write("new.py", "def run(text):\n    return eval(text)\n");
    // A check that cannot run has not passed.
    gate(&project, "assess").is("failed", &["lint: BLOCKS", "pip install ruff"]);
    add_venv(&project, ".");
    gate(&project, "assess").is("ok", &["lint: passed"]);
    project.write(
        FILE,
        "checks:\n- { name: lint, scope: workspace, submode: errors }\n- { name: sast, submode: quick }\n",
    );
    gate(&project, "assess").is("failed", &["lint: passed", "sast: BLOCKS", "new.py:2:12: error"]);
    project.write(FILE, "checks:\n- { name: lint, scope: workspace }\n");
    let blocked = gate(&project, "assess").is("failed", &["old.py:1:8: warning"]);
    assert_eq!(blocked.data["checks"][0]["findings"][0]["rule"], "F401");
}

#[test]
fn a_language_servers_errors_block_and_a_language_without_one_is_named() {
    let project = project(&[(FILE, "checks: [{ name: diagnostics }]"), ("a.gleam", ""), ("a.txt", "")]);
    project.git(&["init", "--quiet"]);
    gate(&project, "assess").is("ok", &["diagnostics: skipped", "No language server is installed for .gleam files"]);
    project.write("a.c", "int two(void) {\n  return total;\n}\n");
    gate(&project, "assess").is("failed", &["diagnostics: BLOCKS", "a.c:2:10: error", ".gleam"]);
}

#[test]
fn a_file_that_its_server_did_not_check_has_not_passed() {
    let project = project(&[(FILE, "checks: [{ name: diagnostics }]"), ("a.own", "")]);
    project.write("../toolcrib/lsp.yaml", "own: { cmd: 'false', extensions: [own] }\n");
    let broken = gate(&project, "assess").is("failed", &["diagnostics: BLOCKS", "Not everything could be checked"]);
    assert_eq!(broken.data["checks"][0]["status"], "error");

    // The server runs, but with no Cargo.toml it has no compiler to ask.
    std::fs::remove_file(project.path("a.own")).unwrap();
    project.write("a.rs", "pub fn two() -> u8 { 2 }\n");
    let unchecked = gate(&project, "assess").is("failed", &["Not everything could be checked"]);
    assert_eq!(unchecked.data["checks"][0]["status"], "error");
}

#[test]
fn testgen_flags_changed_code_that_no_test_is_named_after_or_uses() {
    let project = gated("checks: [{ name: testgen }]");
    let (python, script) = ("\ndef pay(): pass\n", "export const pay = () => 1;\n");
    for (file, text) in [
        ("api/bare.py", python),
        ("api/named.py", python),
        ("api/used.py", python),
        ("api/listed.py", python),
        ("api/constants.py", "RATE = 1\n"),
        ("api/wire.py", "# Generated by a tool. DO NOT EDIT.\ndef pay(): pass\n"),
        ("tests/test_named.py", "from api import used\nfrom api import (\n    listed,\n)\nbare = 1\n"),
        ("web/bare.ts", script),
        ("web/cart/index.ts", script),
        ("web/vite.config.ts", script),
        ("web/all.spec.ts", "import { pay } from './cart';\n"),
        ("till/pay.go", "package till\n\nfunc (t *Till) Pay() {}\n"),
        ("till/bare.go", "package till\n\nfunc Refund() {}\n"),
        ("till/all_test.go", "package till\n\nfunc TestAll(t *testing.T) { till.Pay() }\n"),
        ("other/bare_test.go", "package other\n"),
    ] {
        project.write(file, text);
    }
    let blocked = gate(&project, "assess").is("failed", &["test_bare.py", "bare.test.ts"]);
    let found = Called { data: blocked.data["checks"][0].clone(), ..blocked }.places("findings");
    assert_eq!(found, ["api/bare.py:2 no-test", "till/bare.go:3 no-test", "web/bare.ts:1 no-test"]);
}

#[test]
fn a_stop_hook_gets_its_clients_json_and_exits_with_0() {
    let project = failing("checks: [{ name: test }]");
    let stop = |client: &str| {
        let ran = Ran::of(
            &mut command(&project, &["call", "gate.run", &format!("hook={client}")]),
            b"{\"hook_event_name\":\"Stop\"}",
        );
        assert_eq!(ran.status, 0, "{ran:#?}");
        let mut answer = ran.json();
        for text in
            answer.as_object_mut().unwrap().values_mut().filter(|text| text.as_str().unwrap().contains("sum.test.js:2"))
        {
            *text = json!("why");
        }
        answer
    };
    for _ in 0..3 {
        assert_eq!(stop("claude"), json!({ "decision": "block", "reason": "why" }));
    }
    assert_eq!(stop("claude"), json!({ "systemMessage": "why" }));
    assert_eq!(stop("codex"), json!({ "decision": "block", "reason": "why" }));
    assert_eq!(stop("gemini"), json!({ "decision": "deny", "reason": "why" }));
    assert_eq!(stop("cursor"), json!({ "followup_message": "why" }));
    project.write("sum.js", "module.exports = 2;\n");
    assert_eq!(["claude", "cursor"].map(stop), [json!({}), json!({})]);
    project.write("sum.js", "module.exports = 3;\n");
    Ran::of(&mut command(&project, &["call", "gate.run"]), b"").fails(1, "The gate blocks (1 of 3)");
}

#[test]
fn the_file_is_read_as_people_save_it_and_a_mistake_names_its_fix() {
    let project = project(&[]);
    let names = || {
        gate(&project, "assess").data["checks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| one["name"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(names(), ["test", "diagnostics", "lint", "sast"]);
    project.write(FILE, "# Nothing yet\n");
    assert_eq!(names().len(), 4);
    let text = "\u{feff}# 门禁\r\nenabled: yes\r\nchecks:\r\n  - name: testgen\r\n  - name: test\r\n    mode: off\r\n    timeout: \"900\"\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        project.write(FILE, bytes);
        assert_eq!(names(), ["testgen"]);
    }
    for (text, words) in [
        ("enabled: true\nchekcs: []", &["chekcs", "checks", "line 2"][..]),
        ("checks: [{ name: tests }]", &["tests", "testgen"]),
        ("checks: [{ name: test, mode: warn }]", &["warn", "report"]),
        ("checks: [{ name: test, linters: [ruff] }]", &["`linters` is for lint"]),
        ("modes: { auto: { checks: [{ name: sast, submode: fast }] } }", &["quick, standard, deep"]),
        ("checks: [", &["line 1"]),
        ("checks: [test, lint]", &["`- name: test`"]),
        ("checks: [{ name: test, timeout: 10m }]", &["a number of seconds", "10m"]),
        ("checks: [{ name: lint, linters: [pylint] }]", &["pylint", "Choose from clippy"]),
    ] {
        project.write(FILE, text);
        gate(&project, "assess").is("failed", &[FILE]).is("failed", words);
    }
}
