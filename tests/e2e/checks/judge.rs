//! The gate's judge. The model is a stand-in on loopback.

use super::gate::{FILE, gated};
use super::{call, commit, configure, push};
use crate::model::{endpoint, requests, says, table};
use crate::support::json;

#[test]
fn it_is_sent_the_goal_the_diff_and_the_checks_once_nothing_else_blocks() {
    let project = gated("checks:\n- name: judge\n- name: test\n- { name: testgen, mode: report }\n");
    let fails = says("Here it is:\n```json\n{\"reason\": \"Nothing is {refunded}.\", \"verdict\": \"fail\"}\n```");
    let server = endpoint(vec![fails, says(r#"{"reason": "It refunds.", "verdict": "pass"}"#)]);
    configure(&project, &table(&server));
    project.write(".env", "KEY=old-secret\n");
    commit(&project);
    push(&project);
    let gate = || call(&project, "execute", "gate.run", json!({ "goal": "Add refunds" }));

    project.write("sum.js", "module.exports = 3;\n");
    gate().is("failed", &["test: BLOCKS", "judge: skipped"]);
    assert!(server.seen().is_empty());

    project.write("sum.js", "module.exports = 1 + 1;\n");
    project.write("refund.js", "function refund() {}\n");
    [".env", ".env.local"].iter().for_each(|file| project.write(file, "KEY=new-secret\n"));
    gate().is("failed", &["judge: BLOCKS. Nothing is {refunded}."]);
    gate().is("ok", &["The gate passed.", "judge: passed. It refunds."]);
    let [first, second] = &requests(&server)[..] else { panic!("wanted two requests") };
    assert!(first == second && first["messages"].as_array().unwrap().len() == 2, "each starts afresh");
    let sent = first["messages"][1]["content"].as_str().unwrap();
    for words in ["Add refunds", "+module.exports = 1 + 1;", "function refund", "1 passed", "refund.js:1: warning"] {
        assert!(sent.contains(words), "{words}: {sent}");
    }
    assert!(!sent.contains("secret") && !sent.contains(".env.local"), "{sent}");
}

#[test]
fn garbage_an_error_a_timeout_or_no_model_never_blocks() {
    let project = gated("checks: [{ name: judge }]");
    project.write("sum.js", "module.exports = 3;\n");
    let skipped = |words| call(&project, "execute", "gate.run", json!({})).is("ok", &["judge: skipped", words]);
    skipped("[model]");
    for (answer, words) in [
        (says("FAIL, I think"), "not a verdict"),
        (says(r#"{"verdict": "fail"}"#), "not a verdict"),
        (says(r#"{"verdict": "fail", "reason": "cut sh"#), "not a verdict"),
        (("500 Broken", json!({ "error": { "message": "out of memory" } }).to_string()), "out of memory"),
        (("", String::new()), "did not answer"),
    ] {
        if answer.0.is_empty() {
            project.write(FILE, "checks: [{ name: judge, timeout: 1 }]");
        }
        let server = endpoint(vec![answer]);
        configure(&project, &table(&server));
        skipped(words);
    }
}
