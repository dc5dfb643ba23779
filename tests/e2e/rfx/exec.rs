//! Exec reflexes.

use super::{PACK, agent, kit, run};
use crate::support::{ErrorKind, Ran, json};

#[test]
fn the_arguments_are_a_line_of_json_and_argv_has_no_shell() {
    let (project, _) = kit(&[("helper.sh", r#"read -r line; printf '%s|%s|%s|%s' "$line" "$#" "$1" "$WHO""#)]);
    let (agent, word) = (agent(&project), "a b; $(touch x)\n");
    assert_eq!(agent.ok("kit.helper", json!({ "word": word })), format!("{}|1|{word}|kit", json!({ "word": word })));
    agent.fails("kit.helper", json!({ "word": "a\0" }), ErrorKind::InvalidArguments, "NUL");
}

#[test]
fn the_result_is_the_output_field_or_else_stdout() {
    let (project, _) = kit(&[]);
    let agent = agent(&project);
    for (printed, result) in
        [(r#"{"output": "hi", "n": 1}"#, "hi"), (r#"{"output": 1}"#, r#"{"output": 1}"#), ("[1]", "[1]")]
    {
        project.write("helper.sh", format!("printf '%s' '{printed}'; echo noise >&2"));
        assert_eq!(agent.ok("kit.helper", json!({ "word": printed })), result);
    }
    project.write("helper.sh", "echo broken >&2; exit 4");
    agent.fails("kit.helper", json!({}), ErrorKind::Failed, "`sh` exited with code 4.\nbroken");
    agent.fails("kit.late", json!({}), ErrorKind::Timeout, "after 0.15 s");
}

#[test]
fn the_environment_has_the_cards_names_and_no_others_of_the_users() {
    let (project, said) = kit(&[("helper.sh", "env")]);
    let printed = |tool: &str| {
        let mut command =
            project.command(&["--mode", "auto", "run", PACK, tool, "--tier", "dangerous", "--allow", "all"]);
        command.envs([("KIT_STYLE", "bold"), ("KIT_OTHER", "x"), ("LANG", "C.UTF-8"), ("CRV_RFX_HUMAN_APPROVED", "1")]);
        Ran::of(&mut command, b"").ok()
    };
    let text = printed("helper");
    for start in ["KIT_STYLE=bold", "PATH=", "HOME=", "LANG=C.UTF-8"] {
        assert!(text.lines().any(|line| line.starts_with(start)), "{start}: {text}");
    }
    assert!(
        !text.contains("KIT_OTHER") && !text.contains("APPROVED") && said.contains("only an approval sets it"),
        "{text}"
    );
    assert!(!printed("risky-helper").contains("KIT_STYLE"));
}

#[test]
fn a_program_is_told_only_when_a_person_approved() {
    let (project, _) = kit(&[("helper.sh", "printf '[%s]' \"$CRV_RFX_HUMAN_APPROVED\"")]);
    assert_eq!(run(&project, &["--yes"], &["risky-helper"]).ok().trim(), "[1]");
    assert_eq!(run(&project, &["--mode", "auto"], &["risky-helper"]).ok().trim(), "[]");
    assert_eq!(run(&project, &["--yes"], &["helper"]).ok().trim(), "[]");
    run(&project, &[], &["risky-helper"]).fails(3, "needs a person's approval");
}

#[test]
fn the_grant_names_the_real_program() {
    let (project, _) = kit(&[("helper.sh", "echo ran")]);
    let with = |program: &str| project.cli(&["run", PACK, "helper", "--allow", "read=.", "--allow", program]);
    with("programs=/usr/bin/env").fails(3, "--allow programs=sh");
    assert_eq!(with("programs=sh").ok().trim(), "ran");
}
