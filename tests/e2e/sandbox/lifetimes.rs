//! No process outlives its command, its job, its call or its host, even by a double fork.

use super::{processes_with, users};
use crate::support::{json, wait_until};

/// A command that leaves a daemon behind and then waits, and the word that the daemon can be found by.
fn with_daemon() -> (String, String) {
    let word = format!("600.{}", fastrand::u64(..));
    (format!("(setsid sleep {word} >/dev/null 2>&1 &); echo ready; sleep 600"), word)
}

#[track_caller]
fn wait_for_daemon(word: &str) {
    wait_until("the daemon runs", || !processes_with(word).is_empty());
}

#[test]
fn a_kill_ends_the_whole_tree() {
    for user in users(&[]) {
        let (mut shell, (command, word)) = (user.shell(), with_daemon());
        let job = shell.start(&command);
        wait_for_daemon(&word);
        shell.0.ok("exec_kill", job);
        assert_eq!(processes_with(&word), Vec::<std::path::PathBuf>::new());
    }
}

#[test]
fn a_cancel_ends_the_whole_tree() {
    for user in users(&[]) {
        let (mut shell, (command, word)) = (user.shell(), with_daemon());
        let id = shell.0.send("tools/call", json!({ "name": "exec_run", "arguments": { "command": command } }));
        wait_for_daemon(&word);
        shell.0.notify("notifications/cancelled", json!({ "requestId": id }));
        wait_until("the daemon is gone", || processes_with(&word).is_empty());
        shell.run("true");
    }
}

#[test]
fn the_hosts_end_or_death_ends_the_whole_tree() {
    for user in users(&[]) {
        for killed in [true, false] {
            let (mut shell, (command, word)) = (user.shell(), with_daemon());
            shell.start(&command);
            wait_for_daemon(&word);
            if killed {
                shell.0.child.kill().unwrap();
            } else {
                assert!(shell.0.close());
            }
            wait_until("the daemon is gone", || processes_with(&word).is_empty());
        }
    }
}
