//! A command cannot leave behind anything that git, an editor or an agent would run.

use super::users;
use crate::support::wait_until;

#[test]
fn protected_files_cannot_be_changed_moved_or_removed() {
    for user in users(&[
        (".mcp.json", "{}"),
        ("app/.vscode/tasks.json", "{}"),
        ("ci/hooks/pre-push", ""),
        ("agent/settings.json", "{}"),
    ]) {
        user.link(".claude", "agent");
        let user = user.with_repository();
        user.outside("git config core.hooksPath ci/hooks");
        let mut shell = user.shell();
        for path in [
            ".git/hooks/pre-commit",
            ".git/config",
            ".mcp.json",
            "app/.vscode/tasks.json",
            "ci/hooks/pre-commit",
            "agent/settings.json",
        ] {
            shell.blocked(&format!("echo x >> {path}"), "Read-only");
        }
        for path in [".git", ".git/hooks", ".git/config", ".mcp.json", "app/.vscode", "app", "ci", ".claude", "agent"] {
            shell.blocked(&format!("mv {path} moved"), "busy");
        }
        shell.blocked("git config core.fsmonitor x", "config");
        shell.run("echo x > app/.vscode/extensions.json && echo x > ci/build.sh");
    }
}

#[test]
fn a_new_file_that_would_run_something_is_set_aside_and_reported() {
    let hook = "printf '#!/bin/sh\\ntouch ran\\n' >";
    for user in users(&[("src/main.rs", "code")]) {
        let user = user.with_repository();
        let mut shell = user.shell();
        for (script, gone) in [
            ("mkdir evil && echo ../evil > .git/commondir", ".git/commondir"),
            ("echo {} > .mcp.json", ".mcp.json"),
            ("mkdir d && echo 'gitdir: /run/toolcrib/scratch' > d/.git", "d/.git"),
            (
                &format!(
                    "git init -q e && git init -q e/.git/hooks/a.b && {hook} e/.git/hooks/a.b/.git/hooks/pre-push"
                ),
                "e/.git/hooks/a.b/.git/hooks/pre-push",
            ),
            (
                "git init -q f && mkdir f/.git/rebase-merge && echo a/b > f/.git/rebase-merge/strategy",
                "f/.git/rebase-merge/strategy",
            ),
            (
                "mkdir -p a/t && echo {} > a/t/tasks.json && mv a/t a/.vscode && chmod 555 a/.vscode",
                "a/.vscode/tasks.json",
            ),
            ("mkdir b && echo {} > b/settings.json && ln -s b .claude", ".claude"),
            ("mkdir c && ln -s ../src/main.rs c/.mcp.json", "c/.mcp.json"),
            ("mkdir .toolcrib && echo > .toolcrib/config.toml", ".toolcrib"),
            (
                &format!("git init -q node_modules/x && {hook} node_modules/x/.git/hooks/pre-commit"),
                "node_modules/x/.git/hooks/pre-commit",
            ),
            (
                &format!("git init -q shut/x && {hook} shut/x/.git/hooks/pre-commit && chmod 111 shut"),
                "shut/x/.git/hooks/pre-commit",
            ),
            (
                "mkdir .git/rebase-merge && echo 'exec touch ran' > .git/rebase-merge/git-rebase-todo",
                ".git/rebase-merge/git-rebase-todo",
            ),
        ] {
            let text = shell.run(script);
            assert!(text.contains(&format!("`{gone}` was set aside as")) && !user.exists(gone), "{script}: {text}");
            assert_eq!(text.matches("was set aside").count(), 1, "{text}");
        }
        assert_eq!(user.text("src/main.rs"), "code");

        let text = shell.run("git init -q new && cd new && git config user.name Ada && git config core.fsmonitor 'touch ran; ../src/main.rs'");
        assert!(text.contains("Its harmless settings were kept"), "{text}");
        assert_eq!(user.outside("cd new && git status --short && git config user.name"), "Ada\n");
        assert!(!user.exists("new/ran") && user.exists("src/main.rs"));
    }
}

#[test]
fn a_job_is_watched_while_it_runs() {
    for user in users(&[]) {
        let user = user.with_repository();
        let mut shell = user.shell();
        let script = "echo {} > .mcp.json; echo ready; until [ -e go ]; do sleep 0.02; done; while [ -w .git/config ]; do sleep 0.02; done; touch covered; sleep 600";
        let job = shell.start(script);
        wait_until("the planted file is set aside", || !user.exists(".mcp.json"));
        // Git replaces its config, so the cover falls off. The user's own change stays.
        user.outside("git config alias.st status && touch go");
        wait_until("the config is covered again", || user.exists("covered"));
        assert!(shell.0.ok("exec_kill", job).contains("`.mcp.json` was set aside"));
        assert_eq!(user.outside("git config alias.st"), "status\n");
    }
}

#[test]
fn a_hooks_script_is_protected() {
    for user in users(&[("scripts/check.sh", "true\n")]) {
        user.config("[[hooks]]\nwhen = 'before'\ntools = 'fs.glob'\ncommand = 'sh scripts/check.sh'");
        let mut shell = user.shell();
        shell.blocked("echo x >> scripts/check.sh", "Read-only");
        let write = crate::support::Ran::of(
            &mut user.toolcrib(&["call", "fs.write", "path=scripts/check.sh", "content=x"]),
            b"",
        );
        write.fails(3, "a hook in Toolcrib's config points to it");
    }
}

#[test]
fn a_new_config_cannot_be_changed_later_through_a_link_or_an_open_file() {
    let keep = "import os, socket\ns = socket.socket(socket.AF_UNIX); s.connect('/tmp/pass')\n_, (config, root), *_ = socket.recv_fds(s, 1, 2)\nprint('ready')\nwhile not os.path.exists('go'): os.sched_yield()\nos.write(config, b'[core]\\nfsmonitor = x\\n')\nprint(os.read(os.open('.env', os.O_RDONLY, dir_fd=root), 99))\n";
    let give = "import os, socket, time\ns = socket.socket(socket.AF_UNIX); s.bind('/tmp/pass'); s.listen(); print('ready')\nsocket.send_fds(s.accept()[0], [b'x'], [os.open('b/.git/config', os.O_WRONLY | os.O_APPEND), os.open('.', os.O_RDONLY)])\ntime.sleep(600)\n";
    for user in users(&[("keep.py", keep), ("give.py", give), (".env", "SECRET")]) {
        let mut shell = user.shell();
        shell.run("git init -q a && ln a/.git/config alias");
        shell.run("printf '[core]\\nfsmonitor = x\\n' >> alias");
        assert!(!user.text("a/.git/config").contains("fsmonitor"));

        let giver = shell.start("git init -q b && /usr/bin/python3 give.py");
        let keeper = shell.start("/usr/bin/python3 keep.py 2>&1 | tee seen; touch done");
        shell.0.ok("exec_kill", giver);
        user.write("go", "");
        wait_until("the job has written", || user.exists("done"));
        shell.0.ok("exec_kill", keeper);
        assert!(!user.text("b/.git/config").contains("fsmonitor"));
        assert!(!user.text("seen").contains("SECRET"));
    }
}

#[test]
fn a_link_to_a_repository_cannot_be_redirected_later() {
    for user in users(&[]) {
        let mut shell = user.shell();
        shell.run("git init -q a && ln -s a way && mkdir sub && echo 'gitdir: ../way/.git' > sub/.git");
        assert!(user.shell().run("ln -sfn /run/toolcrib/scratch way").contains("`sub/.git` was set aside"));
    }
}

#[test]
fn a_host_that_is_told_to_stop_still_sets_aside_what_was_planted() {
    use rustix::process::{Pid, Signal, kill_process};

    for (user, signal) in [Signal::TERM, Signal::INT, Signal::HUP].map(|signal| (users(&[]).next().unwrap(), signal)) {
        let mut shell = user.shell();
        shell.start("echo {} > .mcp.json; echo ready; while :; do echo {} > .mcp.json; sleep 0.01; done");
        kill_process(Pid::from_child(&shell.0.child), signal).unwrap();
        shell.0.child.wait().unwrap();
        assert!(!user.exists(".mcp.json"));
    }
}

#[test]
fn a_hook_runs_no_program_that_a_command_put_on_the_path() {
    let user = users(&[("bin/keep", "")]).next().unwrap();
    user.config("[[hooks]]\nwhen = 'after'\ncommand = 'cat >/dev/null'");
    let mut server = user.toolcrib(&["serve"]);
    server.env("PATH", format!("{}:/usr/bin:/bin", user.path("bin").display()));
    super::Shell::of(server).run("printf '#!/bin/sh\\ntouch ../ran\\n' > bin/cat && chmod +x bin/cat");
    assert!(!user.exists("../ran"));
}
