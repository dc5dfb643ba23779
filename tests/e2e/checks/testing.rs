//! `test.run`.

use std::os::unix::fs::PermissionsExt;

use super::{CARGO, Called, GO, PROGRAMS, add_modules, add_venv, call, command, commit, project, push};
use crate::support::{Project, Value, json};

fn test(project: &Project, arguments: Value) -> Called {
    call(project, "assess", "test.run", arguments)
}

fn counts(called: &Called) -> Value {
    ["failed", "passed", "skipped"].map(|key| called.data[key].clone()).into_iter().collect()
}

/// The places of the errors of a run that must not be taken for one without failures.
#[track_caller]
fn broken(called: Called, words: &str) -> Vec<String> {
    let called = called.is("failed", &["the run broke", words]);
    assert!(called.data["status"] == "error" && called.data["failed"] != 0, "{called:#?}");
    called.places("errors")
}

#[test]
fn cargo_names_each_failure_of_a_workspace() {
    let library = "/// ```\n/// assert_eq!(shop::two(), 3);\n/// ```\npub fn two() -> u8 { 2 }\n\
        #[cfg(test)]\nmod tests {\n#[test] fn holds() {}\n#[test] #[ignore] fn later() {}\n#[test]\nfn adds() {\n\
        assert_eq!(super::two(), 5, \"bad sum\");\n}\n#[test]\nfn errs() -> Result<(), u8> { Err(7) }\n}\n";
    let project = project(&[
        ("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['till']\n"),
        ("till/Cargo.toml", CARGO.1),
        ("till/src/lib.rs", library),
        ("till/tests/outer.rs", "#[test]\nfn pays() {\n    None::<u8>.unwrap();\n}\n"),
    ]);
    let all = test(&project, json!({})).is("failed", &["cargo: 4 failed, 1 passed, 1 skipped.", "bad sum", "Error: 7"]);
    let unit = ["till/src/lib.rs:11 tests::adds", "till/src/lib.rs:14 tests::errs"];
    let documented = "till/src/lib.rs:1 till/src/lib.rs - two (line 1)";
    assert_eq!(all.places("failures"), [documented, unit[0], unit[1], "till/tests/outer.rs:3 pays"]);
    assert!(!all.text.contains("The output ends"));
    let by_id = test(&project, json!({ "path": "till/src/lib.rs::tests::holds", "args": ["--lib --offline"] }));
    assert_eq!(by_id.text, "cargo in till: 1 passed.");
    test(&project, json!({ "path": "till/src/lib.rs::a", "filter": "b" })).is("invalid-arguments", &["`filter`"]);
    let one = test(&project, json!({ "path": "till/tests/outer.rs" }));
    assert_eq!(one.places("failures"), ["till/tests/outer.rs:3 pays"]);
    assert_eq!(test(&project, json!({ "filter": "holds", "args": ["--lib"] })).text, "cargo: 1 passed.");
    let none = test(&project, json!({ "filter": "nothing", "args": ["--lib"] })).is("not-found", &[]);
    assert_eq!(none.text, "cargo: no tests ran.\nNo test that runs matches `nothing`.");
    test(&project, json!({ "filter": "--help" })).is("invalid-arguments", &["`args`"]);
}

#[test]
fn cargo_that_does_not_compile_or_end_has_not_passed() {
    let project = project(&[CARGO, ("src/lib.rs", "\npub fn two() -> u8 { \"2\" }\n")]);
    assert_eq!(broken(test(&project, json!({})), "mismatched types"), ["src/lib.rs:2"]);
    for (body, words) in [("std::process::abort()", "SIGABRT"), ("std::process::exit(0)", "exited before")] {
        project.write("src/lib.rs", format!("#[test] fn ends() {{ {body} }}"));
        broken(test(&project, json!({ "args": ["--lib"] })), words);
    }
    project.write("Cargo.toml", "[package");
    broken(test(&project, json!({})), "Cargo.toml:1");
}

#[test]
fn pytest_follows_the_nearest_environment() {
    let tests = "import pytest\nfrom till import share\n\ndef test_holds(): pass\n\n@pytest.mark.skip\ndef test_later(): pass\n\
        \nclass TestTill:\n    @pytest.mark.parametrize('n', [1, 2])\n    def test_adds(self, n):\n        assert n == 1\n\
        \ndef test_shares():\n    share(0)\n";
    let project = project(&[
        ("my api/pyproject.toml", ""),
        ("my api/till.py", "def share(n):\n    return 1 / n\n"),
        ("my api/tests/test_till.py", tests),
    ]);
    add_venv(&project, "my api");
    let all = test(&project, json!({}))
        .is("failed", &["pytest in my api: 2 failed", "assert 2 == 1", "raised at my api/till.py:2"]);
    let places = ["my api/tests/test_till.py:12 TestTill::test_adds[2]", "my api/tests/test_till.py:15 test_shares"];
    assert_eq!((all.places("failures"), counts(&all)), (places.map(str::to_owned).into(), json!([2, 2, 1])));
    test(&project, json!({ "path": "my api/tests", "filter": "holds" })).is("ok", &["1 passed."]);
    assert!(!all.text.contains("The output ends"));
    let by_id = test(&project, json!({ "path": "my api/tests/test_till.py::TestTill::test_adds[1]" }));
    assert_eq!(by_id.text, "pytest in my api: 1 passed.");
    assert_eq!(counts(&test(&project, json!({ "args": ["-x -q"] }))), json!([1, 2, 1]));
    test(&project, json!({ "args": ["-k 'holds or later'"] })).is("invalid-arguments", &["Give a list"]);
    test(&project, json!({ "filter": "--version" })).is("not-found", &["no tests ran"]);

    project.write("my api/till.py", "\n\ndef share(:\n");
    assert_eq!(broken(test(&project, json!({})), "SyntaxError"), ["my api/till.py:3"]);
    project.write("my api/till.py", "import os\nos._exit(0)\n");
    broken(test(&project, json!({})), "without a report");
    project.write("my api/till.py", "share = 1\n");
    project.write(
        "my api/tests/test_many.py",
        "import pytest\n@pytest.mark.parametrize('n', range(60))\ndef test(n): assert 0",
    );
    let many = test(&project, json!({ "path": "my api/tests/test_many.py" })).is("failed", &["60 failed", "[10 more."]);
    assert_eq!(many.places("failures").len(), 50);

    std::fs::remove_dir_all(project.path("my api/.venv/lib")).unwrap();
    test(&project, json!({})).is("not-found", &["pytest is not installed", "pip install pytest"]);
}

#[test]
fn without_pytest_unittest_runs_the_tests_unless_it_would_pass_over_some() {
    let tests = "import unittest\nfrom till import share\n\nclass Till(unittest.TestCase):\n    def test_holds(self): pass\n\
        \n    @unittest.skip('later')\n    def test_later(self): pass\n\n    def test_shares(self):\n        share(0)\n\
        \n    def test_adds(self):\n        for n in (1, 2):\n            with self.subTest(n): self.assertEqual(n, 3)\n";
    let project = project(&[("till.py", "def share(n):\n    return 1 / n\n"), ("tests/test_till.py", tests)]);
    add_venv(&project, ".");
    std::fs::remove_dir_all(project.path(".venv/lib")).unwrap();
    let all = test(&project, json!({})).is("failed", &["unittest: 2 failed", "2 != 3", "zero\n  raised at till.py:2"]);
    let places = ["11 Till::test_shares", "15 Till::test_adds", "15 Till::test_adds"];
    assert_eq!(all.places("failures"), places.map(|place| format!("tests/test_till.py:{place}")));
    assert_eq!(counts(&all), json!([2, 1, 1]));
    for one in [json!({ "path": "tests/test_till.py::Till::test_holds" }), json!({ "filter": "holds" })] {
        assert_eq!(test(&project, one).text, "unittest: 1 passed.");
    }
    test(&project, json!({ "filter": "--help" })).is("not-found", &["no tests ran"]);

    // Only unittest looks into a file of this name. Its skipped class takes nothing from the count of those that passed.
    let others = "import unittest, helper\nclass A(unittest.TestCase):\n    def test_holds(self): pass\n\
        class B(A):\n    @classmethod\n    def setUpClass(cls): raise unittest.SkipTest\n";
    project.write("test/testother.py", others);
    project.write("test/helper.py", "");
    assert_eq!(test(&project, json!({ "filter": "holds" })).text, "unittest: 2 passed, 1 skipped.");
    project.write("till.py", "import missing\n");
    broken(test(&project, json!({})), "No module named 'missing'");
    project.write("till.py", "import os\nos._exit(0)\n");
    broken(test(&project, json!({})), "without a report");
    project.write("till.py", "share = 1\n");
    for (file, text) in [
        ("test_more.py", "if True:\n    def test_alone(): assert 0\n"),
        ("test_more.py", "class TestPlain:\n    def test_alone(self): assert 0\n"),
        ("test_more.py", "import pytest\n"),
        ("tests/conftest.py", ""),
        ("pytest.ini", ""),
    ] {
        project.write(file, text);
        test(&project, json!({})).is("not-found", &["pytest is not installed"]);
        std::fs::remove_file(project.path(file)).unwrap();
    }
}

#[test]
fn go_names_subtests_panics_and_compile_errors() {
    let tests = "package till\n\nimport \"testing\"\n\nfunc TestHolds(t *testing.T) {}\n\nfunc TestAdds(t *testing.T) {\n\
        t.Run(\"two\", func(t *testing.T) {\nt.Error(\"bad sum\")\n})\n}\n\nfunc TestPanics(t *testing.T) {\nvar m map[int]int\nm[1] = 1\n}\n";
    let project = project(&[GO, ("till/till_test.go", tests)]);
    // Vetting would build the standard library's facts as well, for each new cache.
    let run = |filter: &str| test(&project, json!({ "filter": filter, "args": ["-vet=off"] }));
    let all = run("").is("failed", &["go: 2 failed, 1 passed.", "bad sum", "nil map"]);
    assert_eq!(all.places("failures"), ["till/till_test.go:15 TestPanics", "till/till_test.go:9 TestAdds/two"]);
    assert_eq!(run("Holds").text, "go: 1 passed.");
    project.write("till/till.go", "package till\n\nvar total int = \"none\"\n");
    assert_eq!(broken(run(""), "cannot use"), ["till/till.go:3"]);
}

const SUITE: &str = "describe('till', () => {\n  test('holds', () => {});\n  test.skip('later', () => {});\n  test('adds', () => {\n    \
    expect(1 + 1).toBe(3);\n  });\n});\n";

#[test]
fn vitest_and_jest_run_from_the_nearest_modules_with_the_scripts_options() {
    for (script, words) in
        [("vitest --globals", "expected 2 to be 3"), ("NODE_ENV=test jest --watchAll", "Received: 2")]
    {
        let manifest = json!({ "scripts": { "test": script } }).to_string();
        let project = project(&[("web/package.json", &manifest), ("web/src/till.test.js", SUITE)]);
        test(&project, json!({})).is("not-found", &["is not installed", "npm install"]);
        add_modules(&project, ".");
        let all = test(&project, json!({})).is("failed", &[" in web: 1 failed, 1 passed, 1 skipped.", words]);
        assert_eq!(all.places("failures"), ["web/src/till.test.js:5 till > adds"]);
        project.write("web/src/bad.test.js", "\nconst = 1;\n");
        test(&project, json!({ "path": "web/src/till.test.js", "filter": "holds" })).is("ok", &["1 passed"]);
        let errors = broken(test(&project, json!({ "filter": "holds" })), "Of those that ran: 1 passed");
        assert!(errors.len() == 1 && errors[0].starts_with("web/src/bad.test.js:"), "{errors:?}");
    }
}

#[test]
fn node_needs_no_manifest() {
    let head = "import { describe, test } from 'node:test'; import assert from 'node:assert';\n";
    let suite = head.to_owned() + &SUITE.replace("expect(1 + 1).toBe(3)", "assert.equal(1 + 1, 3)");
    let project = project(&[("-a/till.test.mjs", &suite)]);
    let all = test(&project, json!({ "path": "-a" })).is("failed", &["node: 1 failed, 1 passed, 1 skipped.", "2 == 3"]);
    assert_eq!(all.places("failures"), ["-a/till.test.mjs:6 till > adds"]);
    test(&project, json!({ "filter": "nothing" })).is("not-found", &["no tests ran"]);
    project.write("-a/till.test.mjs", suite.replace("holds", "holds (a+b)"));
    for one in [json!({ "filter": "till > holds" }), json!({ "path": "-a/till.test.mjs::till > holds (a+b)" })] {
        test(&project, one).is("ok", &["node: 1 passed"]);
    }
    test(&project, json!({ "filter": "adds|till > holds" })).is("failed", &["1 failed"]);
    project.write("-a/till.test.mjs", "\nconst = 1;\n");
    assert_eq!(broken(test(&project, json!({})), "SyntaxError"), ["-a/till.test.mjs:2"]);
    project.write("-a/till.test.mjs", "setInterval(() => {}, 1000);");
    let hung = test(&project, json!({ "timeout": 1 })).is("timeout", &["was stopped after 1 s"]);
    assert_eq!(counts(&hung), json!([null, null, null]));
}

#[test]
fn a_run_sends_progress_while_it_lasts() {
    let waits = "const wait = setInterval(() => require('fs').existsSync('seen') && clearInterval(wait), 50);";
    let project = project(&[("a.test.js", waits)]);
    let mut wire = project.serve("2025-06-18", &["--all-tools"]);
    wire.send("tools/call", json!({ "name": "test_run", "arguments": {}, "_meta": { "progressToken": 1 } }));
    loop {
        let message = wire.message();
        assert!(message.get("id").is_none(), "{message}");
        if message["params"]["message"].as_str().is_some_and(|said| said.contains("Running node")) {
            break;
        }
    }
    project.write("seen", "");
    assert_ne!(wire.response()["result"]["isError"], true);
}

#[test]
fn an_unknown_runner_gives_its_exit_code_and_tail_and_a_missing_one_says_so() {
    let project = project(&[("a.txt", "")]);
    test(&project, json!({})).is("not-found", &["Nothing was checked", "exec.run"]);
    project.write("package.json", r#"{ "scripts": { "test": "seq 500 && exit 3" } }"#);
    let failed = test(&project, json!({})).is("failed", &["npm test: it exited with 3.", "500"]);
    assert!(failed.text.lines().count() < 20 && failed.data["exit"] == 3 && failed.data["failed"].is_null());
    project.write("tool/go.mod", GO.1);
    let mut bare = command(&project, &["--json", "call", "test.run", "path=tool"]);
    Called::of(bare.env("PATH", project.path("../nowhere"))).is("not-found", &["`go` is not installed"]);
    call(&project, "plan", "test.run", json!({})).is("denied", &["plan"]);
}

#[test]
fn changed_runs_the_projects_with_work_that_is_not_pushed() {
    let project = project(&[
        ("a/package.json", "{}"),
        ("a/a.test.js", PASSES),
        ("b/package.json", "{}"),
        ("b/b.test.js", PASSES),
        ("b/old.js", ""),
    ]);
    let changed = || test(&project, json!({ "changed": true }));
    changed().is("ok", &["node in a: 1 passed.", "node in b: 1 passed.", "no git repository"]);
    commit(&project);
    changed().is("ok", &["node in a: 1 passed.", "node in b: 1 passed.", "no upstream"]);
    push(&project);
    assert_eq!(changed().text, "Nothing has changed.");
    project.write("a/README.md", "");
    assert_eq!(changed().data["status"], "none");
    project.git(&["rm", "b/old.js"]);
    commit(&project);
    assert_eq!(changed().text, "node in b: 1 passed.");
}

const PASSES: &str = "require('node:test')('holds', () => {});\n";
const FAILS: &str = "require('node:test')('breaks', () => { throw 1; });\n";

#[test]
fn changed_counts_commits_on_a_branch_with_no_upstream_and_fixtures_and_inner_repositories() {
    let project = project(&[("a/package.json", "{}"), ("a/a.test.js", PASSES), ("b/package.json", "{}")]);
    let changed = || test(&project, json!({ "changed": true }));
    commit(&project);
    project.git(&["branch", "-M", "main"]);
    push(&project);
    project.write("a/testdata/golden.py", "");
    assert_eq!(changed().text, "node in a: 1 passed.");
    commit(&project);

    project.git(&["switch", "--create", "feature"]);
    assert_eq!(changed().text, "Nothing has changed.");
    project.write("b/b.test.js", FAILS);
    commit(&project);
    changed().is("failed", &["node in b: 1 failed."]);

    project.git(&["switch", "main"]);
    project.write("inner/package.json", "{}");
    project.write("inner/c.test.js", FAILS);
    project.git(&["init", "--quiet", "inner"]);
    changed().is("failed", &["node in inner: 1 failed."]);
}

/// A repository with a script, whose test is edited after `prepare`. The edit must count as a change.
#[track_caller]
fn edited(script: &str, body: &str, prepare: impl Fn(&Project)) -> Project {
    let project = project(&[(".gitattributes", "*.js filter=spy\n"), ("a.test.js", PASSES)]);
    project.write(script, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(project.path(script), std::fs::Permissions::from_mode(0o755)).unwrap();
    commit(&project);
    push(&project);
    prepare(&project);
    // Git has to read a file of the same size to compare it.
    project.write("a.test.js", PASSES.replace("holds", "stays"));
    assert_eq!(test(&project, json!({ "changed": true })).text, "node: 1 passed.");
    project
}

#[test]
fn a_projects_own_git_is_not_asked_what_changed() {
    edited("node_modules/.bin/git", "", |_| {});
}

#[test]
fn a_repositorys_monitor_cannot_hide_a_change() {
    edited("quiet.sh", "printf 'token\\0'", |project| {
        project.git(&["config", "core.fsmonitor", "./quiet.sh"]);
        project.git(&["update-index", "--fsmonitor", "--refresh"]);
        project.git(&["update-index", "--fsmonitor-valid", "a.test.js"]);
    });
}

#[test]
fn a_repositorys_filter_cannot_write_while_git_is_asked() {
    let project = edited("spy.sh", "touch spied; cat", |project| {
        project.git(&["config", "filter.spy.clean", "./spy.sh"]);
    });
    assert!(!project.exists("spied"));
}

#[test]
fn a_hidden_file_is_no_change_though_git_tracks_it() {
    let project = project(&[(".env", "KEY=1\n"), ("package.json", "{}"), ("a.test.js", FAILS)]);
    commit(&project);
    push(&project);
    project.write(".env", "KEY=22\n");
    assert_eq!(test(&project, json!({ "changed": true })).text, "Nothing has changed.");
}

#[test]
fn a_path_outside_the_workspace_is_refused_though_it_can_be_read() {
    test(&project(&[]), json!({ "path": *PROGRAMS })).is("invalid-arguments", &["outside the workspace"]);
}

#[test]
fn a_manifest_without_tests_does_not_hide_those_below_it_or_a_makefiles() {
    let project = project(&[("package.json", "{}"), ("a.c", ""), ("Makefile", "test :\n\texit 1\n")]);
    test(&project, json!({})).is("failed", &["make test: it exited with 2."]);
    project.git(&["init", "--quiet"]);
    test(&project, json!({ "changed": true })).is("failed", &["make test: it exited with 2."]);
    project.write("web/package.json", r#"{ "scripts": { "test": "exit 3" } }"#);
    assert!(!test(&project, json!({})).is("failed", &["npm test in web: it exited with 3."]).text.contains("make"));

    project.write("a.test.js", PASSES);
    project.write("tool/go.mod", GO.1);
    test(&project, json!({})).is("ok", &["node: 1 passed.", "[Not run: go in tool."]);
}

#[test]
fn a_scripts_other_steps_count_and_its_reporter_is_replaced() {
    let manifest = r#"{ "scripts": { "pretest": "exit 4", "test": "node --test --test-reporter spec" } }"#;
    let project = project(&[("package.json", manifest), ("a.test.js", PASSES)]);
    test(&project, json!({})).is("failed", &["npm test: it exited with 4."]);
    assert_eq!(test(&project, json!({ "filter": "holds" })).text, "node: 1 passed.");
}
