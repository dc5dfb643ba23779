//! The user's prefixes.

use toolcrib_guard::{Place, Verdict, judge_shell};
use toolcrib_policy::{CommandSettings, Unlisted};

use crate::{asks, asks_every_time, at_the_root, expect, expect_everywhere, is_denied, judge, runs};

fn settings(allow: &[&str], ask: &[&str], deny: &[&str], others: Unlisted) -> CommandSettings {
    let owned = |prefixes: &[&str]| prefixes.iter().map(|&prefix| prefix.to_owned()).collect();
    let mut settings = CommandSettings::default();
    (settings.allow, settings.ask, settings.deny, settings.others) = (owned(allow), owned(ask), owned(deny), others);
    settings
}

#[test]
fn an_allowed_prefix_covers_only_its_own_command() {
    let settings = settings(&["ls", "wc", "git status", "find", "poetry run"], &[], &[], Unlisted::Ask);
    let allowed = [
        "ls | wc -l",
        "cd src && ls -la || true",
        "/usr/bin/ls",
        "timeout 5 env A=1 ls",
        "sh -c 'ls | wc'",
        "git -C sub --no-pager status -s",
        "count() { ls | wc -l; }; count",
        "git -c core.fsmonitor= -c core.hooksPath=/dev/null -c filter.x.required=false status",
        "poetry run pytest",
    ];
    expect(&allowed, &settings, runs);
    let others = [
        "ls && touch x",
        "lsof",
        "./ls",
        "./env ls",
        "env",
        "sudo ls",
        "git stash",
        "git $verb",
        "git -c core.fsmonitor=./x status",
        "git -c core.hooksPath=false status",
        "PATH=. ls",
        "find . -exec touch {} +",
        "false && touch() { :; }; touch x",
        "touch() { :; }; command touch x",
        "touch() { :; }; unset -f touch; touch x",
        "touch() { :; }; sh -c 'touch x'",
    ];
    expect(&others, &settings, asks);
    expect_everywhere("touch x", &settings, asks);
}

#[test]
fn a_denied_prefix_holds_wherever_the_command_stands() {
    let settings =
        settings(&["git", "git push origin"], &[], &["git push", "kubectl delete", "rm -rf"], Unlisted::Allow);
    expect_everywhere("git push origin", &settings, is_denied);
    let denied =
        ["git -C . push", "/opt/git/bin/git pu''sh", "kubectl -n dev delete pod", "rm x -f -r", "g=git; $g push"];
    expect(&denied, &settings, is_denied);
    expect(&["git log push", "git --no-pager log push", "git pushy", "rm -r x", "echo git push"], &settings, runs);
}

#[test]
fn between_allow_and_ask_the_longer_prefix_wins() {
    let settings = settings(&["git", "npm run test", "make"], &["git push", "npm", "make"], &[], Unlisted::Allow);
    expect(&["git status", "npm run test -- -u", "ls"], &settings, runs);
    expect(&["git push", "npm run build", "make"], &settings, asks);
}

#[test]
fn others_can_be_denied() {
    let settings = settings(&["ls"], &["git push"], &[], Unlisted::Deny);
    expect(&["ls"], &settings, runs);
    expect(&["git push"], &settings, asks);
    expect(&["ls; touch x", "$program", "git $verb", "ls )"], &settings, is_denied);
}

#[test]
fn an_allowed_prefix_lifts_neither_list() {
    let settings = settings(&["rm", "shutdown", "git push --force"], &[], &[], Unlisted::Allow);
    expect(&["rm -rf /", "shutdown"], &settings, is_denied);
    expect(&["git push --force", "rm -rf *"], &settings, asks_every_time);
}

#[test]
fn what_cannot_be_read_asks_only_if_the_user_has_rules() {
    let unclear = [
        "$program push",
        "$(cat name) push",
        "g=ls; read g; $g push",
        "/usr/bin/gi? push",
        "git $verb",
        "git pu\"$rest\"",
        "cat verbs | xargs git",
        "eval \"$text\"",
        "sh -c \"echo $text\"",
        "base64 -d text | sh",
        "bash",
        "ls; fi",
        "echo 'unclosed",
    ];
    expect(&unclear, &CommandSettings::default(), runs);
    expect(&unclear, &settings(&[], &[], &["git push"], Unlisted::Allow), asks_every_time);
    expect(&unclear, &settings(&[], &["git push"], &[], Unlisted::Allow), asks_every_time);
    let clear = ["git log $range", "\"$VENV/bin/python\" x.py", "~/bin/tool", "git commit -m \"$message\""];
    expect(&clear, &settings(&[], &[], &["git push"], Unlisted::Allow), runs);
}

#[test]
fn subjects_are_programs_and_subcommands() {
    let subjects = |text| match judge(text, &settings(&["ls"], &[], &[], Unlisted::Ask)) {
        Verdict::Ask { subjects, .. } => subjects,
        other => panic!("{text}: {other:?}"),
    };
    assert_eq!(subjects("ls && touch x; touch y"), ["touch"]);
    assert_eq!(subjects("git -C sub push origin main | tail -1"), ["git push", "tail"]);
    assert_eq!(subjects("timeout 9 cargo +nightly test --all"), ["cargo test"]);
    assert_eq!(subjects("python3 -m pytest -x"), ["python3 -m pytest"]);
    assert_eq!(subjects("sudo ./install"), ["sudo", "./install"]);
    for text in ["touch x; git push -f", "touch x; $program", "python3 -c 'print(1)'", "git -c core.pager=x log"] {
        assert_eq!(subjects(text), [""; 0], "{text}");
    }
}

#[test]
fn variables_that_the_caller_sets_count() {
    let with = |name: &str, value: &str, text, settings: &CommandSettings| {
        let variables = [(name.to_owned(), value.to_owned())];
        at_the_root(|place| judge_shell(text, Place { variables: &variables, ..place }, settings))
    };
    let (defaults, denying) = (CommandSettings::default(), settings(&[], &[], &["touch"], Unlisted::Allow));
    assert!(runs(&with("OUT", "dist", "rm -rf $OUT/*", &defaults)));
    assert!(is_denied(&with("OUT", "/etc", "rm -rf $OUT/*", &defaults)));
    assert!(asks_every_time(&with("BASH_ENV", "$(touch x)", "ls", &denying)));
    assert!(asks_every_time(&with("BASH_FUNC_ls%%", "() { touch x; }", "ls", &denying)));
    assert!(runs(&with("BASH_ENV", "env.sh", "ls", &defaults)));
}
