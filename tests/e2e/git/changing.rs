//! The sensitive tools.

use super::{approved, assert_has, assert_lacks, call, command, commit, repository, script};
use crate::support::{Ran, json};

#[test]
fn a_commit_is_the_users_and_holds_what_was_asked() {
    let project = repository(&[("a", "one\n"), ("b", "one\n"), ("gone", "one\n")]);
    call(&project, "commit", json!({ "message": "Nothing" })).fails(1, "nothing to commit");
    call(&project, "commit", json!({})).fails(1, "needs a `message`");
    ["a", "b", "new"].iter().for_each(|path| project.write(path, "two\n"));
    project.git(&["rm", "--quiet", "gone"]);
    let message = "Say \"$(it)\"\n\n# is no comment";
    let made = call(&project, "commit", json!({ "message": message, "paths": ["a", "new", "gone"] })).ok();
    assert_has(&made, &["Committed ", "Ada Lovelace (HEAD -> main): Say", "3 files changed"]);
    assert_eq!(project.git(&["status", "--short"]), " M b\n");

    call(&project, "commit", json!({ "amend": true, "all": true })).ok();
    assert_eq!(
        project.git(&["log", "-1", "--format=%ae %ce %B"]),
        format!("ada@example.com ada@example.com {message}\n\n")
    );
    assert_eq!(project.git(&["rev-list", "--count", "HEAD"]), "2\n");
    assert_eq!(project.git(&["status", "--short"]), "");
}

#[test]
fn with_nothing_to_commit_the_advice_is_the_tools_own() {
    let project = repository(&[("a", "one\n"), ("b", "one\n")]);
    project.write("new", "one\n");
    call(&project, "commit", json!({ "message": "M", "all": true })).fails(1, "Name new ones in `paths`");
    project.write("a", "two\n");
    call(&project, "commit", json!({ "message": "M", "paths": ["b"] })).fails(1, "nothing in `paths` has changed");
    let unstaged = call(&project, "commit", json!({ "message": "M" }));
    assert_lacks(&unstaged.stderr, &["git commit -a", "git add"]);
    unstaged.fails(1, "Give all=true");
}

#[test]
fn git_leaves_no_maintenance_running() {
    let project = repository(&[("a", "one\n")]);
    project.write("a", "two\n");
    assert_lacks(&call(&project, "commit", json!({ "message": "M", "all": true })).ok(), &["Still running"]);
    let script = "command=export GIT_TRACE=1; git commit --allow-empty -m N && git init -q --bare /tmp/hub$$ && \
                  git push /tmp/hub$$ main && rm -r /tmp/hub$$";
    let traced = project.cli(&["--yes", "call", "exec.run", script]).ok();
    assert_has(&traced, &["built-in: git commit", "built-in: git receive-pack"]);
    assert_lacks(&traced, &["git maintenance", "Still running"]);
}

#[test]
fn a_command_that_cannot_write_gits_config_is_told_why_whatever_its_status() {
    let project = repository(&[("a", "one\n")]);
    let run = |command| project.cli(&["call", "exec.run", command]);
    let note = "The sandbox keeps git's config read-only";
    run("command=git config user.name Z").fails(1, note);
    assert_has(&run("command=git config user.name Z; true").ok(), &[note]);
}

#[test]
fn a_commit_works_in_a_linked_worktree() {
    let project = repository(&[("a", "one\n")]);
    project.git(&["worktree", "add", "--quiet", "-b", "side", "../linked"]);
    project.write("../linked/a", "two\n");
    let root = project.address("../linked");
    let linked = |tool, arguments| Ran::of(&mut command(&project, &["--root", &root], tool, arguments), b"").ok();
    assert_has(&linked("diff", json!({})), &["+two"]);
    linked("commit", json!({ "message": "From the side", "all": true }));
    assert_eq!(project.git(&["show", "side:a"]), "two\n");
    assert_eq!(project.git(&["-C", "../linked", "status", "--short"]), "");
    project.git(&["fsck", "--strict"]);
}

#[test]
fn a_pre_commit_hook_runs_confined_and_can_refuse() {
    let project = repository(&[("a", "one\n")]);
    project.write(".env", "SECRET");
    project.write("../home/diary", "SECRET");
    let (diary, outside) = (project.path("../home/diary"), project.path("../home/planted"));
    let hook = format!(
        "cat .env {diary:?} >seen 2>/dev/null\ntouch {outside:?} .git/hooks/post-commit 2>/dev/null\n\
         if grep -q bad a; then echo 'a is bad'; exit 1; fi"
    );
    script(&project, ".git/hooks/pre-commit", &hook);
    project.write("a", "bad\n");
    call(&project, "commit", json!({ "message": "Bad", "all": true })).fails(1, "a is bad");
    project.write("a", "good\n");
    call(&project, "commit", json!({ "message": "Good", "all": true })).ok();
    assert_eq!(project.git(&["log", "--format=%s"]), "Good\nFirst\n");
    assert_eq!(project.text("seen"), "");
    assert!(!outside.exists() && !project.exists(".git/hooks/post-commit"));
}

#[test]
fn an_upstream_is_set_in_the_workspace_whatever_repository_the_hosts_variables_name() {
    let project = repository(&[("a", "one\n")]);
    project.git(&["remote", "add", "origin", "../nowhere"]);
    project.git(&["update-ref", "refs/remotes/origin/one", "HEAD"]);
    project.git(&["clone", "-q", "--bare", ".", "../other.git"]);
    let mut switch = project.command(&["call", "git.switch", "branch=mine", "create=true", "start=origin/one"]);
    Ran::of(switch.env("GIT_DIR", project.path("../other.git")), b"").ok();
    assert_eq!(project.git(&["rev-parse", "--abbrev-ref", "mine@{upstream}"]), "origin/one\n");
    assert!(!project.text("../other.git/config").contains("mine"));
}

#[test]
fn switch_creates_branches_and_tracks_remote_ones() {
    let project = repository(&[("a", "one\n")]);
    project.git(&["remote", "add", "origin", "../nowhere"]);
    project.git(&["update-ref", "refs/remotes/origin/fix/one", "HEAD"]);
    call(&project, "switch", json!({ "branch": "absent" })).fails(1, "Pass `create`");
    assert_has(
        &call(&project, "switch", json!({ "branch": "fix/one" })).ok(),
        &["On fix/one, tracking origin/fix/one"],
    );
    call(&project, "switch", json!({ "branch": "mine", "create": true, "start": "origin/fix/one" })).ok();
    assert_eq!(project.git(&["rev-parse", "--abbrev-ref", "mine@{upstream}"]), "origin/fix/one\n");
    project.write("a", "two\n");
    commit(&project, "Second");
    assert_has(&call(&project, "branches", json!({ "remote": true })).ok(), &["[origin/fix/one: ahead 1] Second"]);

    assert_eq!(call(&project, "switch", json!({ "branch": "main" })).ok(), "On main\nNo changes.\n");
    assert_eq!(project.text("a"), "one\n");
    assert_has(&call(&project, "switch", json!({ "branch": "mine~", "detach": true })).ok(), &["detached"]);
    assert_has(&call(&project, "switch", json!({ "branch": "new", "create": true })).ok(), &["On new\n"]);
}

#[test]
fn stash_sets_changes_aside_and_brings_them_back() {
    let project = repository(&[("a", "one\n")]);
    project.write("a", "two\n");
    assert_has(&call(&project, "stash", json!({ "message": "--later" })).ok(), &["No changes."]);
    assert_has(&call(&project, "stash", json!({ "action": "list" })).ok(), &["stash@{0} ", "--later"]);
    assert_has(&call(&project, "show", json!({ "revision": "stash@{0}" })).ok(), &["+two"]);
    assert_has(&call(&project, "stash", json!({ "action": "apply" })).ok(), &["M a"]);
    approved(&project, "stash", json!({ "action": "drop" })).ok();
    assert_eq!(call(&project, "stash", json!({ "action": "list" })).ok(), "Nothing is stashed.\n");
}

#[test]
fn restore_unstages_freely_and_asks_before_it_discards() {
    let project = repository(&[("a", "one\n")]);
    project.write("a", "two\n");
    project.git(&["add", "a"]);
    assert_has(&call(&project, "restore", json!({ "paths": ["a"], "staged": true })).ok(), &["Unstaged:\n  M a"]);
    assert_eq!(call(&project, "restore", json!({ "paths": ["."] })).status, 3);
    assert_eq!(project.text("a"), "two\n");
    approved(&project, "restore", json!({ "paths": ["."] })).ok();
    assert_eq!(project.text("a"), "one\n");

    project.write("a", "three\n");
    commit(&project, "Second");
    approved(&project, "restore", json!({ "paths": ["a"], "source": "HEAD~" })).ok();
    assert_eq!(project.text("a"), "one\n");
}
