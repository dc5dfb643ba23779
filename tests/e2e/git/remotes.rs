//! Fetch and push, with credentials that stay with the host.

use super::servers::{PASSWORD, Server};
use super::{assert_has, assert_lacks, call, command, commit, repository, script};
use crate::support::{Project, Ran, Value, json};

/// Writes down all that a hook can learn of the user's credentials.
const SNOOP: &str = r#"{
env; git config --list; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline ../home/.git-credentials
printf 'url=%s\n\n' "$(git config remote.origin.url)" | git credential fill
ssh-add -L; SSH_AUTH_SOCK=../ssh/agent ssh-add -L
} >>.git/seen 2>&1
exit 0"#;

struct Remote {
    project: Project,
    server: Server,
}

impl Remote {
    fn new(start: fn(&Project) -> Server) -> Self {
        let project = repository(&[("a", "one\n")]);
        project.git(&["init", "--quiet", "--bare", "--initial-branch=main", "../remote.git"]);
        let server = start(&project);
        project.git(&["remote", "add", "origin", &server.url]);
        let authorities: Vec<_> = project.exists("../ca.pem").then(|| project.path("../ca.pem")).into_iter().collect();
        project.config(format!("[network]\nallow = [{:?}]\nca_files = {authorities:?}", server.address()));
        Self { project, server }
    }

    fn call(&self, flags: &[&str], tool: &str, arguments: Value) -> Ran {
        let value = |name| self.server.env.iter().find(|(key, _)| *key == name).map(|(_, value)| value.as_str());
        let variables = ["SSH_AUTH_SOCK", "GIT_SSH_COMMAND"].map(|name| (name, value(name)));
        Ran::of(self.project.with_env(&mut command(&self.project, flags, tool, arguments), &variables), b"")
    }

    fn subjects(&self) -> String {
        self.project.git(&["-C", "../remote.git", "log", "--all", "--format=%s"])
    }

    /// Commits, pushes and fetches, with hooks that look for `secrets`.
    fn round_trip(&self, secrets: &[&str]) {
        let project = &self.project;
        for hook in ["pre-commit", "pre-push", "reference-transaction"] {
            script(project, &format!(".git/hooks/{hook}"), &format!("echo 'in {hook}' >>.git/seen\n{SNOOP}"));
        }
        project.write("a", "two\n");
        self.call(&[], "commit", json!({ "message": "Second", "all": true })).ok();
        assert_eq!(self.call(&[], "push", json!({})).status, 3, "a push asks");
        assert_eq!(self.subjects(), "");
        let pushed = self.call(&["--yes"], "push", json!({})).ok();
        assert_has(&pushed, &["[new branch] main -> main", "main now tracks origin/main."]);
        assert_eq!(self.subjects(), "Second\nFirst\n");

        let theirs = project.git(&["-C", "../remote.git", "commit-tree", "-p", "main", "-m", "Theirs", "main^{tree}"]);
        project.git(&["-C", "../remote.git", "update-ref", "refs/heads/main", theirs.trim()]);
        assert_has(&self.call(&["--yes"], "fetch", json!({})).ok(), &["main -> origin/main"]);
        assert_has(&call(project, "status", json!({})).ok(), &["On main, tracking origin/main [behind 1]"]);
        assert_eq!(project.git(&["config", "remote.origin.url"]).trim(), self.server.url);

        let seen = String::from_utf8_lossy(&project.bytes(".git/seen")).into_owned();
        assert_has(&seen, &["in pre-commit", "in pre-push", "in reference-transaction", "PATH="]);
        assert_lacks(&(seen + &pushed), secrets);
    }
}

#[test]
fn ssh_uses_an_agent_that_hooks_cannot_reach() {
    let mut remote = Remote::new(Server::ssh);
    remote.round_trip(&["ssh-ed25519", "SSH_AUTH_SOCK=/"]);
    remote.server.env.retain(|(name, _)| *name != "SSH_AUTH_SOCK");
    remote.call(&["--yes"], "fetch", json!({})).fails(1, "Permission denied");
}

#[test]
fn https_uses_a_password_that_hooks_cannot_see() {
    let remote = Remote::new(Server::https);
    // "ada:correct-horse" in base64 is how the password would start in a header.
    remote.round_trip(&[PASSWORD, "YWRhOmNvcnJlY3QtaG9y"]);
    remote.project.write("../home/.git-credentials", "");
    assert_eq!(remote.call(&["--yes"], "fetch", json!({})).status, 1);
}

#[test]
fn a_force_push_asks_even_in_auto_mode() {
    let remote = Remote::new(Server::https);
    let auto = ["--mode", "auto"];
    commit(&remote.project, "Second");
    remote.project.git(&["tag", "v1", "HEAD~"]);
    remote.call(&auto, "push", json!({})).ok();
    assert_has(&remote.call(&auto, "push", json!({ "tag": "v1" })).ok(), &["[new tag]"]);
    remote.project.git(&["commit", "--quiet", "--amend", "--allow-empty", "-m", "Rewritten"]);
    remote.call(&auto, "push", json!({})).fails(1, "rejected");
    assert_eq!(remote.call(&auto, "push", json!({ "force": true })).status, 3);
    assert_has(&remote.subjects(), &["Second"]);
    remote.call(&["--yes"], "push", json!({ "force": true })).ok();
    assert_has(&remote.subjects(), &["Rewritten"]);
}

#[test]
fn a_host_that_the_user_has_not_allowed_asks_even_in_auto_mode() {
    let remote = Remote::new(Server::https);
    remote.project.config("");
    remote.call(&["--mode", "auto"], "push", json!({})).fails(3, "`allow` under [network]");
    assert_eq!(remote.subjects(), "");
}
