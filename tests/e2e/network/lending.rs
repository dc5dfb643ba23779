//! What a lent git remote does not allow. Whole fetches and pushes are among the git pack's tests.

use std::time::Duration;

use toolcrib::{Answer, Call, Rule};

use super::servers::{Server, reply};
use super::{assert_has, reaching, run_probe};
use crate::support::{Person, Project, Ran, json};

/// An ssh that only notes how it was started.
const FAKE_SSH: &str = r#"sh -c 'echo "$*" >> "$HOME/$0"; echo No key fits. >&2; exit 255'"#;

fn repository(url: &str) -> Project {
    let project = Project::new(&[]);
    project.config("mode = 'auto'").git(&["init", "-q", "-b", "main"]);
    project.git(&["commit", "-q", "--allow-empty", "-m", "First"]);
    project.git(&["config", "--", "remote.origin.url", url]);
    project.git(&["config", "--global", "core.sshCommand", &format!("{FAKE_SSH} users-ssh")]);
    project
}

fn lent(project: &Project, host: &str, tool: &str, folder: &str, text: &str) -> Ran {
    let step = json!({ "do": "run", "text": text, "credentials": "origin", "folder": folder });
    run_probe(project, &reaching(&[host]), tool, step, &[])
}

#[test]
fn credentials_are_added_outside_and_only_to_gits_own_requests() {
    let server = Server::start(|seen, out| match seen.header("authorization") {
        Some("Basic bWU6aHVudGVyMg==") => {
            let refs = format!("001e# service=git-upload-pack\n0000003e{} refs/heads/main\0\n0000", "1".repeat(40));
            reply(out, "200 OK", "Content-Type: application/x-git-upload-pack-advertisement\r\n", refs)
        }
        _ => reply(out, "401 Unauthorized", "WWW-Authenticate: Basic\r\n", ""),
    });
    let project = repository(&server.url("/team/shop.git"));
    let list =
        |more: &str| lent(&project, &server.host(), "dangerous", ".", &format!("git ls-remote origin; {more}")).ok();
    assert_has(&list("true"), &["credential helpers have none"]);

    project.git(&["config", "--global", "credential.helper", "store"]);
    project.write("../home/.git-credentials", format!("http://me:hunter2@{}\n", server.host()));
    let others = r#"u=$(git remote get-url origin); env > seen; git config --list >> seen
                    curl -s --path-as-is "$u/../other.git/info/refs?service=git-upload-pack" "$u/HEAD""#;
    assert_has(&list(others), &["refs/heads/main", "serves only git's fetch and push"]);
    assert!(!["hunter2", "bWU6aHVudGVyMg"].iter().any(|secret| project.text("seen").contains(secret)));
    assert_eq!(server.lines(), ["GET /team/shop.git/info/refs?service=git-upload-pack"; 3]);
}

#[test]
fn a_remote_cannot_redirect_its_credentials_elsewhere() {
    let other = Server::saying("");
    let server = Server::redirecting("302 Found", other.url("/shop.git/info/refs?service=git-upload-pack"));
    let project = repository(&server.url("/shop.git"));
    let text = lent(&project, &server.host(), "dangerous", ".", "git ls-remote origin").ok();
    assert_has(&text, &["which is not that remote"]);
    assert_eq!((server.connections(), other.connections()), (1, 0));
}

#[test]
fn a_loan_needs_the_tier_the_host_and_the_users_consent() {
    let project = repository("me@forge.test:shop.git");
    let fetch = |host, tool| lent(&project, host, tool, ".", "git fetch origin");
    fetch("forge.test", "sensitive").fails(3, "(rule: tier)");
    fetch("other.test", "dangerous").fails(3, "(rule: manifest)");
    project.config("mode = 'auto'\nnetwork.deny = ['*.test']");
    project.cli(&["call", "git.fetch"]).fails(3, "`forge.test:22` is denied");
    project.config("").cli(&["call", "git.fetch"]).fails(3, "`me@forge.test:shop.git`, with the user's credentials");
    assert!(!project.exists("../home/users-ssh"));
}

#[test]
fn ssh_is_the_users_own_and_never_a_nested_repositorys() {
    let project = repository("unused.test:shop.git");
    project.git(&["init", "-q", "nested"]);
    project.git(&["-C", "nested", "remote", "add", "origin", "ssh://me@forge.test:2222/it's.git"]);
    project.git(&["-C", "nested", "config", "core.sshCommand", &format!("{FAKE_SSH} planted-ssh")]);
    let text = lent(&project, "forge.test", "dangerous", "nested", "git ls-remote origin").ok();
    assert_has(&text, &["note: ssh failed", "No key fits."]);
    assert_eq!(
        project.text("../home/users-ssh"),
        "-o BatchMode=yes -o SendEnv=GIT_PROTOCOL -p 2222 me@forge.test git-upload-pack '/it'\\''s.git'\n"
    );
    assert!(!project.exists("../home/planted-ssh"));
}

#[test]
fn a_remote_outside_the_root_always_asks_and_is_only_read() {
    let project = repository("../origin.git");
    project.git(&["clone", "-q", "--bare", ".", "../origin.git"]);
    project.git(&["config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"]);
    project.cli(&["call", "git.fetch"]).fails(3, "outside the workspace");
    project.cli(&["--yes", "call", "git.fetch"]).ok();
    assert_eq!(project.git(&["rev-parse", "origin/main"]), project.git(&["rev-parse", "main"]));

    project.git(&["commit", "-q", "--allow-empty", "-m", "Second"]);
    assert_has(&project.cli(&["--yes", "call", "git.push"]).stderr, &["would write outside the workspace"]);
    assert_eq!(project.git(&["-C", "../origin.git", "log", "--format=%s"]), "First\n");
}

#[test]
fn the_wait_for_consent_is_no_part_of_a_commands_timeout() {
    let (project, person) = (repository("../origin.git"), Person::new());
    project.git(&["init", "-q", "--bare", "../origin.git"]);
    let agent = project.agent_with(&[reaching(&["forge.test"])], |session| session.approver(person.clone()));
    let step = json!({ "do": "run", "text": "sleep 0.2", "credentials": "origin", "timeout": 2000 });
    let call = agent.start(Call::new("probe.dangerous", json!({ "steps": [step] })));
    let asked = person.asked();
    assert_eq!(asked.request.rule, Rule::Root);
    std::thread::sleep(Duration::from_millis(2100));
    asked.answer(Answer::Once);
    assert_has(&call.wait().unwrap().text, &["exit 0"]);
}
