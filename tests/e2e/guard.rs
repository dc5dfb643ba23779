//! The guard, in front of real commands. Its lists are tested as a pure function in its own crate:
//! every command here would be harmless if the guard let it through.

use toolcrib::{Answer, Call, Rule};

use crate::support::{ErrorKind, Person, Project, assert_fails, json};

#[test]
fn with_the_rest_set_to_ask_only_allowed_commands_run_unasked() {
    let project = Project::new(&[("a.txt", "")]);
    project.config("[commands]\nallow = ['ls', 'wc']\nothers = 'ask'");
    let (agent, person) = (project.agent(), Person::new());
    let start =
        |command: &str| agent.start(Call::new("exec.run", json!({ "command": command })).approver(person.clone()));
    assert_eq!(start("ls | wc -l").wait().unwrap().text.trim(), "1");

    let call = start("ls && touch x");
    let asked = person.asked();
    assert!(asked.request.rule == Rule::Guard && asked.request.detail.contains("ls && touch x"), "{:?}", asked.request);
    asked.answer(Answer::No);
    assert_fails(call.wait(), ErrorKind::Denied, "");
    assert!(!project.exists("x"));
}

#[test]
fn an_approval_is_remembered_by_program_and_subcommand() {
    let project = Project::new(&[]);
    project.git(&["init", "-q"]);
    project.config("[commands]\nask = ['git']");
    let (agent, person) = (project.agent(), Person::new());
    let start =
        |command: &str| agent.start(Call::new("exec.run", json!({ "command": command })).approver(person.clone()));
    let call = start("git status");
    person.asked().answer(Answer::Session);
    call.wait().unwrap();
    start("git -C . status --short").wait().unwrap();

    let call = start("git status && git branch");
    person.asked().answer(Answer::No);
    assert_fails(call.wait(), ErrorKind::Denied, "");
}

#[test]
fn words_and_quoted_heredocs_raise_no_alarm() {
    let project = Project::new(&[("log", "clean shutdown\n")]);
    let agent = project.agent();
    assert_eq!(agent.ok("exec.run", json!({ "command": "grep shutdown log" })), "clean shutdown");
    agent.ok("exec.run", json!({ "command": "cat > notes.md <<'EOF'\nAvoid `git reset --hard`.\nEOF" }));
    assert_eq!(project.text("notes.md"), "Avoid `git reset --hard`.\n");
}

#[test]
fn a_denied_command_stops_the_whole_text_in_every_mode() {
    let project = Project::new(&[("../scratch/kept.txt", "")]);
    project.config("mode = 'auto'\n[commands]\ndeny = ['mkdir']");
    let agent = project.agent();
    for tool in ["exec.run", "exec.start"] {
        let text = agent.refused(tool, json!({ "command": "touch x; sh -c 'mkdir y'" }), Rule::Guard);
        assert!(text.contains("`mkdir` in `deny`"), "{text}");
    }
    let smuggled = json!({ "command": "true", "env": { "BASH_ENV": "$(mkdir x)" } });
    agent.fails("exec.run", smuggled, ErrorKind::Denied, "`BASH_ENV`");
    // Outside the sandbox, /tmp is the user's own. `--yes` answers questions, and this is not one.
    let removal = ["--yes", "call", "exec.run", "command=touch x; rm -r ../scratch", "unconfined=true"];
    let ran = project.cli(&removal);
    assert!(ran.status == 3 && ran.stderr.contains("never allows"), "{ran:?}");
    assert!(!project.exists("x") && project.exists("../scratch/kept.txt"));
}

#[test]
fn throwing_work_away_asks_every_time_even_in_auto_mode() {
    let project = Project::new(&[("draft.txt", "")]);
    project.git(&["init", "-q"]);
    project.config("mode = 'auto'");
    let (agent, person) = (project.agent(), Person::new());
    for (answer, is_kept) in [(Answer::Always, false), (Answer::No, true)] {
        project.write("draft.txt", "");
        let call = agent.start(Call::new("exec.run", json!({ "command": "git clean -f" })).approver(person.clone()));
        let asked = person.asked();
        assert!(asked.request.question.contains("uncommitted work"), "{:?}", asked.request);
        asked.answer(answer);
        assert_eq!((call.wait().is_err(), project.exists("draft.txt")), (is_kept, is_kept));
    }
}
