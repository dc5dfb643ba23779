//! `agent.complete`, with the real gate.

use crate::support::{ErrorKind, Project, json};

const GATE: &str = ".toolcrib/testgate.yaml";
const MAKEFILE: &str = "test:\n\t@touch ran; test -e fixed || { echo the till is off by one; exit 1; }\n";

#[test]
fn a_gate_that_is_on_blocks_with_its_findings_until_they_are_fixed() {
    let project = Project::new(&[(GATE, "checks:\n  - name: test\n    scope: workspace\n"), ("Makefile", MAKEFILE)]);
    let agent = project.config("limits = { calls = 1, queue = 0 }").agent();
    let message = agent.fails("agent.complete", json!({ "result": "Done." }), ErrorKind::Failed, "off by one");
    assert!(message.starts_with("Not complete. The gate blocks (1 of 3)"), "{message}");
    project.write("fixed", "");
    assert!(agent.ok("agent.complete", json!({ "result": "Done." })).starts_with("Complete. The gate passed."));
}

#[test]
fn with_no_gate_or_one_that_is_off_or_withheld_nothing_runs() {
    let project = Project::new(&[("Makefile", MAKEFILE)]);
    let complete = |config: &str| project.config(config).agent().ok("agent.complete", json!({ "result": "Done." }));
    assert_eq!(complete(""), format!("Complete. Nothing was checked, since there is no {GATE}."));
    project.write(GATE, "checks: [{ name: testgen }]");
    assert!(complete("").starts_with("Complete. The gate checked nothing."));
    project.write(GATE, "enabled: false");
    assert!(complete("").contains("The gate is off"));
    project.write(GATE, "enabled: true");
    for config in ["mode = 'plan'", "rules.deny = ['gate']"] {
        assert!(complete(config).contains("The gate did not run, so tell the user"));
    }
    assert!(!project.exists("ran"));
}
