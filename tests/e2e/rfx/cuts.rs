//! A placeholder gives a step's whole output, or the run fails.

use super::{agent, kit};
use crate::support::{ErrorKind, json};

/// A step whose output is cut, and words of the error that say how.
const CUT: [(&str, &str); 14] = [
    ("bash: seq 1 20000", "write to a file"),
    ("bash: seq 1 500000", "write to a file"),
    ("bash: seq 1 20000; false, optional: true", "write to a file"),
    ("read: { path: many.txt }", "offset=2001"),
    ("read: { path: wide.txt, to_line: 900 }", "Go on with offset="),
    ("read: { path: long.txt }", "a long line"),
    ("grep: { pattern: x, path: many.txt }", "100 of 3000"),
    ("grep: { pattern: start, path: long.txt }", "a long line"),
    ("grep: { pattern: end, path: long.txt }", "a long line"),
    ("glob: { pattern: '*.txt', limit: 1 }", "raise limit"),
    ("fs.list: { limit: 1 }", "Raise limit"),
    ("git.log: { limit: 1 }", "More commits follow"),
    ("git.blame: { path: many.txt }", "More lines follow"),
    ("capped: {}", "ingress_cap"),
];

/// A step whose output is whole, and that output.
const WHOLE: [(&str, &str); 3] = [
    ("read: { path: many.txt, from_line: 2, to_line: 3 }", "2\tx\n3\tx"),
    ("grep: { pattern: wait, path: short.txt }", "short.txt:1:wait…"),
    ("bash: \"echo '[raise limit]'\"", "[raise limit]"),
];

/// For each case, a reflex that writes the step's output to `copy`.
pub(super) fn reflexes() -> Vec<String> {
    let reflex = |(index, (step, _)): (usize, &(&str, &str))| {
        let head = "kind: pipeline\nrisk: dangerous\ningress_cap: 0\ncard: { subprocess: true }";
        let copy = "{ write: { path: copy, content: '{{ steps.c.output }}' }, optional: true }";
        format!("name: copy-{index}\n{head}\nsteps:\n  - {{ id: c, {step} }}\n  - {copy}")
    };
    CUT.iter().chain(&WHOLE).enumerate().map(reflex).collect()
}

#[test]
fn only_a_whole_output_is_used_as_data() {
    let (project, _) = kit(&[
        ("many.txt", &"x\n".repeat(3000)),
        ("wide.txt", &format!("{}\n", "w".repeat(100)).repeat(1000)),
        ("long.txt", &format!("start{}end\n", "-".repeat(50_000))),
        ("big.txt", &"0123456789\n".repeat(1000)),
        ("short.txt", "wait…\n"),
    ]);
    project.git(&["init", "--quiet"]);
    for file in ["many.txt", "short.txt"] {
        project.git(&["add", file]);
        project.git(&["-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--quiet", "-m", file]);
    }
    let agent = agent(&project);
    for (index, (step, how)) in CUT.into_iter().enumerate() {
        let text = agent.fails(&format!("kit.copy-{index}"), json!({}), ErrorKind::Limit, "The output of `c` was cut");
        assert!(text.rsplit_once("was cut").unwrap().1.contains(how) && !project.exists("copy"), "{step}");
    }
    for (index, (step, output)) in WHOLE.into_iter().enumerate() {
        agent.ok(&format!("kit.copy-{}", CUT.len() + index), json!({}));
        assert_eq!(project.text("copy"), output, "{step}");
    }
}
