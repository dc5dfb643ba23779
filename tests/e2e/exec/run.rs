//! `exec.run`.

use toolcrib::{Answer, Call, Rule};

use super::{data, is_alive, run, unique_seconds, word_after};
use crate::support::{ErrorKind, Person, Project, Ran, assert_fails, json};

#[test]
fn each_command_gets_a_new_shell_with_its_folder_variables_and_input() {
    let project = Project::new(&[("sub/a.txt", "alpha\n")]);
    let agent = project.agent();
    let command = "cat a.txt; echo $WHO >&2; tr a-z A-Z; export KEPT=1; echo made > b.txt";
    let arguments = json!({ "command": command, "cwd": "sub", "env": { "WHO": "ann" }, "stdin": "typed" });
    assert_eq!(agent.ok("exec.run", arguments), "alpha\nann\nTYPED");
    assert_eq!(project.text("sub/b.txt"), "made\n");
    assert_eq!(run(&agent, "echo \"$KEPT$WHO\" *"), " sub");
    assert_eq!(run(&agent, "true"), "[No output.]");
    assert_eq!(agent.ok("exec.list", json!({})), "No jobs.");
}

#[test]
fn bad_arguments_are_explained() {
    let project = Project::new(&[("a.txt", "")]);
    let agent = project.agent();
    agent.fails("exec.run", json!({ "command": " " }), ErrorKind::InvalidArguments, "empty");
    for timeout in [0, -1] {
        agent.fails(
            "exec.run",
            json!({ "command": "true", "timeout": timeout }),
            ErrorKind::InvalidArguments,
            "`timeout`",
        );
    }
    agent.fails("exec.run", json!({ "command": "true", "cwd": "a.txt" }), ErrorKind::InvalidArguments, "not a folder");
    agent.fails("exec.run", json!({ "command": "true", "cwd": "gone" }), ErrorKind::NotFound, "gone");
    agent.refused("exec.run", json!({ "command": "true", "cwd": ".." }), Rule::Root);
    for tool in ["exec.run", "exec.start"] {
        agent.fails(tool, json!({ "command": "touch x", "machine": "attic" }), ErrorKind::NotFound, "no machine");
    }
    assert!(!project.exists("x"));
}

#[test]
fn a_failure_keeps_its_output() {
    let project = Project::new(&[]);
    let outcome = project.agent().call("exec.run", json!({ "command": "echo so far; exit 3" }));
    assert_eq!(data(&outcome)["exit_code"], 3);
    assert_eq!(assert_fails(outcome, ErrorKind::Failed, "").message, "so far\n[The command exited with code 3.]");
    project.cli(&["call", "exec.run", "command=echo so far; exit 3"]).fails(1, "so far");
}

#[test]
fn nothing_waits_for_a_pager_an_editor_or_input() {
    let project = Project::new(&[("a.txt", "")]);
    project.write("../message", "line\n".repeat(500));
    project.git(&["init", "-q"]);
    project.git(&["commit", "--allow-empty", "-F", "../message"]);
    project.git(&["add", "a.txt"]);
    let agent = project.agent();
    assert_eq!(run(&agent, "git --paginate log").matches("line").count(), 500);
    assert_eq!(run(&agent, "cat; [ -t 0 ] || [ -t 1 ] || echo no terminal"), "no terminal");
    let commit = json!({ "command": "git -c user.name=A -c user.email=a@example.com commit" });
    agent.fails("exec.run", commit, ErrorKind::Failed, "empty commit message");
}

#[test]
fn a_child_that_holds_the_pipe_is_ended_and_named() {
    let (project, seconds) = (Project::new(&[]), unique_seconds(1));
    let command = format!("sleep {seconds} & until grep -q sleep /proc/$!/comm; do :; done; echo done");
    let text = run(&project.agent(), &command);
    assert!(text.starts_with("done\n[") && text.contains("sleep") && text.contains("ended"), "{text}");
    assert!(!is_alive(&seconds));
}

#[test]
fn a_timeout_gives_the_partial_output_and_leaves_no_process() {
    let (project, seconds) = (Project::new(&[]), unique_seconds(2));
    let arguments = json!({ "command": format!("echo go; sleep {seconds} | cat"), "timeout": 1 });
    let text = project.agent().fails("exec.run", arguments, ErrorKind::Timeout, "partial");
    assert!(text.starts_with("go\n["), "{text}");
    assert!(!is_alive(&seconds));
}

#[test]
fn too_long_a_timeout_is_lowered_with_a_note() {
    let project = Project::new(&[]);
    let text = project.agent().ok("exec.run", json!({ "command": "echo hi", "timeout": 30_000 }));
    assert!(text.starts_with("hi\n[The timeout was lowered to 1200 s"), "{text}");
}

#[test]
fn colour_and_progress_frames_are_folded_away() {
    let project = Project::new(&[]);
    let command = r"printf '\e[32mok\e[0m\n'; for i in $(seq 9000); do printf '\r%s of 9000' $i; done; echo";
    assert_eq!(run(&project.agent(), command), "ok\n9000 of 9000");
}

#[test]
fn invalid_bytes_and_an_emoji_across_the_cap_stay_valid_text() {
    let project = Project::new(&[]);
    let agent = project.agent();
    assert_eq!(run(&agent, r"printf 'caf\xe9 \xff'"), "caf\u{fffd} \u{fffd}");
    // The host cuts the first size, and the pack the second. The padding moves the cuts within a character.
    for (count, padding) in [(40_000, ""), (600_000, "a"), (600_000, "ab")] {
        project.write("crabs", format!("{padding}{}{padding}", "🦀".repeat(count)));
        let text = run(&agent, "cat crabs");
        assert!(text.contains("🦀\n[Cut: ") && text.contains("]\n🦀") && !text.contains('\u{fffd}'));
        assert!(text.chars().count() <= 30_000);
    }
}

#[test]
fn long_output_is_head_and_tail_with_the_whole_saved() {
    let project = Project::new(&[]);
    let agent = project.agent();
    for last in [20_000, 500_000] {
        let command = json!({ "command": format!("seq {last}; exit 1") });
        let text = agent.fails(
            "exec.run",
            command,
            ErrorKind::Failed,
            &format!("\n{last}\n[The command exited with code 1.]"),
        );
        assert!(text.starts_with("1\n2\n") && text.len() <= 30_000 && text.matches("[Cut: ").count() == 1);
        let id = word_after(&text, "tools_output id=");
        assert_eq!(agent.ok("tools.output", json!({ "id": id, "pattern": "^12345$" })), "12345:12345");
    }
}

#[test]
fn the_hosts_variables_are_absent_until_allowed_by_name() {
    let project = Project::new(&[]);
    let env = || {
        let mut command = project.command(&["call", "exec.run", "command=env"]);
        Ran::of(project.with_env(&mut command, &[("DEMO_API_KEY", Some("demo-value-123"))]), b"").ok()
    };
    let closed = env();
    assert!(closed.contains("PATH=") && !closed.contains("DEMO_API_KEY"), "{closed}");
    project.config("[exec]\nenv = ['DEMO_API_KEY']");
    assert!(env().contains("DEMO_API_KEY="));
}

#[test]
fn a_failure_that_the_sandbox_caused_says_so() {
    let project = Project::new(&[(".env", "TOKEN=hunter2hunter2\n"), ("plain.sh", "")]);
    project.git(&["init", "-q"]);
    let agent = project.agent();
    let fails = |command: &str| agent.fails("exec.run", json!({ "command": command }), ErrorKind::Failed, "");
    for command in ["cat .env", "cat \"$PWD/.env\"", "touch .git/hooks/pre-commit"] {
        let text = fails(command);
        assert!(text.contains("sandbox") && text.contains("bug in the code") && !text.contains("hunter2"), "{text}");
    }
    assert!(!fails("./plain.sh").contains("sandbox"));
}

#[test]
fn unconfined_asks_every_time_even_in_auto_mode() {
    let project = Project::new(&[("../beside.txt", "outside")]);
    project.config("mode = 'auto'");
    let (agent, person) = (project.agent(), Person::new());
    let arguments = json!({ "command": "cat ../beside.txt", "unconfined": true });
    let answered = |answer| {
        let call = agent.start(Call::new("exec.run", arguments.clone()).approver(person.clone()));
        let asked = person.asked();
        assert!(asked.request.detail.contains("cat ../beside.txt") && asked.request.subjects.is_empty());
        asked.answer(answer);
        call.wait()
    };
    assert_eq!(answered(Answer::Session).unwrap().text, "outside");
    assert_fails(answered(Answer::No), ErrorKind::Denied, "");
}
