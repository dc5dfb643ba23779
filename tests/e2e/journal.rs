//! Commits under crashes, failures and other hosts.

use std::fs;
use std::process::Stdio;

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use toolcrib::Call;

use crate::support::{ErrorKind, Probe, Project, Ran, json, steps};

const FILES: usize = 150;

fn name(index: usize) -> String {
    format!("many/{index}")
}

fn count(project: &Project, text: &str) -> usize {
    (0..FILES).filter(|&index| project.text(&name(index)) == text).count()
}

/// Starts a commit that turns every file from "old" to "new", and kills its host with SIGKILL as
/// soon as `now` is true. The host runs in short bursts, so that no phase can pass unseen.
#[expect(clippy::zombie_processes, reason = "it is reaped on each way out")]
fn kill_during_commit(project: &Project, probe: &str, now: impl Fn() -> bool) {
    (0..FILES).for_each(|index| project.write(&name(index), "old"));
    let script = format!("steps={}", json!({ "do": "write-many", "path": "many", "text": "new", "count": FILES }));
    let mut command = project.command(&["run", probe, "sensitive", &script, "--tier", "sensitive", "--allow", "all"]);
    let mut host = command.stdout(Stdio::null()).spawn().unwrap();
    let pid = Pid::from_child(&host);
    loop {
        kill_process(pid, Signal::STOP).unwrap();
        if !waitpid(Some(pid), WaitOptions::UNTRACED).unwrap().is_some_and(|(_, status)| status.stopped()) {
            // It ran to its end, and that wait has reaped it.
            return drop(host.wait());
        }
        if now() {
            host.kill().unwrap();
            return drop(host.wait());
        }
        kill_process(pid, Signal::CONT).unwrap();
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
}

/// Leaves a commit with its first file new and its last file old.
fn kill_halfway(project: &Project, probe: &str) {
    let halfway = (0..50).any(|_| {
        project.cli(&["doctor"]).ok();
        kill_during_commit(project, probe, || project.text(&name(0)) == "new");
        project.text(&name(FILES - 1)) == "old"
    });
    assert!(halfway, "the host was never caught halfway");
}

#[test]
fn kill_9_at_any_point_leaves_all_old_or_all_new() {
    let project = Project::new(&[]);
    let probe = Probe::new().save(&project, "probe.wasm");
    let entries = || fs::read_dir(project.path("many")).unwrap().count();
    let check = || {
        let text = project.cli(&["call", "fs.list"]).ok();
        assert!(count(&project, "old") == FILES || count(&project, "new") == FILES, "{text}");
        assert_eq!(entries(), FILES, "staged files were left");
        text
    };
    kill_halfway(&project, &probe);
    assert!(check().contains("[An interrupted change was rolled back. Restored: `many/0`"));
    assert_eq!(count(&project, "old"), FILES);
    assert!(!check().contains("interrupted"));

    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..3 {
        let index = rng.usize(..FILES);
        kill_during_commit(&project, &probe, || entries() > FILES + index);
        check();
        kill_during_commit(&project, &probe, || project.text(&name(index)) == "new");
        check();
    }
    kill_during_commit(&project, &probe, || project.text(&name(FILES - 1)) == "new");
    check();
}

#[test]
fn recovery_never_overwrites_a_later_edit() {
    let project = Project::new(&[]);
    let probe = Probe::new().save(&project, "probe.wasm");
    // This host was running before the other died.
    let agent = project.agent();
    kill_halfway(&project, &probe);
    let edited = [name(0), name(FILES - 1)];
    edited.iter().for_each(|path| project.write(path, "the user's own"));

    let text = agent.ok("fs.write", json!({ "path": "next", "content": "x" }));
    assert!(text.contains("Left as found, since they changed in the meantime: `many/0`, `many/149`."), "{text}");
    assert_eq!((count(&project, "the user's own"), count(&project, "old")), (2, FILES - 2));
    let kept = agent.session.kept_versions().remove(0);
    let versions = ["0.path", "0.before", "0.after"].map(|copy| fs::read_to_string(kept.join(copy)).unwrap());
    assert_eq!(versions, ["many/0\n", "old", "new"]);
    assert!(project.cli(&["doctor"]).ok().contains(kept.to_str().unwrap()));
}

#[test]
fn two_hosts_share_a_workspace() {
    let project = Project::new(&[("log", "")]);
    let hosts = [project.one_shot(), project.one_shot()];
    let append = |line: String| json!({ "path": "log", "content": line + "\n", "mode": "append" });
    let calls: Vec<_> = (0..20)
        .map(|index| hosts[index % 2].start(Call::new("fs.write", append(format!("embedded {index}")))))
        .collect();
    std::thread::scope(|scope| {
        for index in 0..6 {
            let (project, arguments) = (&project, append(format!("process {index}")).to_string());
            scope.spawn(move || project.cli(&["call", "fs.write", "--args", &arguments]).ok());
        }
    });
    calls.into_iter().for_each(|call| drop(call.wait().unwrap()));
    let log = project.text("log");
    assert_eq!((log.lines().count(), log.lines().collect::<std::collections::HashSet<_>>().len()), (26, 26), "{log}");

    // They share one history too, which unwinds to where it began.
    for index in 0..26 {
        hosts[index % 2].ok("fs.undo", json!({}));
    }
    assert_eq!(project.text("log"), "");
    hosts[0].fails("fs.undo", json!({}), ErrorKind::NotFound, "no change left");
}

#[test]
fn a_change_that_cannot_be_journaled_is_not_made() {
    let project = Project::new(&[("a", "old"), ("../toolcrib/data", "a file in the way")]);
    project.cli(&["call", "fs.write", "path=a", "content=new"]).fails(1, "nothing was changed");
    assert!(project.cli(&["call", "fs.read", "path=a"]).ok().contains("old"));
    assert_eq!(project.cli(&["doctor"]).status, 1);
}

#[test]
fn a_write_that_fails_midway_changes_nothing() {
    let project = Project::new(&[("a", &"old\n".repeat(2_000_000))]);
    // With SIGXFSZ ignored, the limit on a file's size fails a write as a full disk does.
    let mut shell = project.program("sh");
    shell
        .args(["-c", "trap '' XFSZ; ulimit -f 4096; exec \"$0\" call fs.write path=a content=new"])
        .arg(Project::binary());
    project.cli(&["call", "fs.list"]).ok();
    Ran::of(&mut shell, b"").fails(1, "nothing was changed");
    assert_eq!(project.text("a").len(), 8_000_000);

    // This one fails after it has been journaled and has made a folder.
    let agent = project.probed(Probe::new());
    let too_long = format!("new/{}", "x".repeat(300));
    let rename = steps(json!({ "do": "rename", "path": "a", "text": too_long }));
    agent.fails("probe.sensitive", rename, ErrorKind::InvalidArguments, "too long. Nothing was changed.");
    assert_eq!(fs::read_dir(&project.root).unwrap().count(), 1);
}

#[test]
fn a_damaged_journal_is_reported_and_blocks_nothing() {
    let project = Project::new(&[("a", "old")]);
    let agent = project.one_shot();
    agent.ok("fs.write", json!({ "path": "a", "content": "new" }));
    let state = fs::read_dir(project.folders.data.join("workspaces")).unwrap().next().unwrap().unwrap().path();
    let entry = state.join("journal/1");
    fs::write(&entry, fs::read_to_string(&entry).unwrap().replace("\nold", "\nbad")).unwrap();
    agent.fails("fs.undo", json!({}), ErrorKind::Failed, "damaged");
    assert_eq!(project.text("a"), "new");

    fs::write(state.join("journal/pending"), "{\"format\": 1, \"ti").unwrap();
    assert!(agent.ok("fs.write", json!({ "path": "a", "content": "newer" })).contains("its record is damaged"));
    assert_eq!(agent.session.kept_versions().len(), 1);

    fs::write(state.join("journal/pending"), "{\"format\": 2}\n").unwrap();
    agent.fails("fs.write", json!({ "path": "a", "content": "newest" }), ErrorKind::Failed, "a newer Toolcrib");
}

#[test]
fn undo_restores_links_modes_and_folders() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new(&[("private.sh", "text")]);
    fs::set_permissions(project.path("private.sh"), fs::Permissions::from_mode(0o640)).unwrap();
    project.link("link", "private.sh");
    let mode = |path| project.path(path).metadata().unwrap().permissions().mode() & 0o777;
    let agent = project.probed(Probe::new());
    let script = json!([
        { "do": "remove", "path": "link" },
        { "do": "rename", "path": "private.sh", "text": "deep/er/moved.sh" },
        { "do": "chmod", "path": "deep/er/moved.sh" },
    ]);
    agent.ok("probe.sensitive", steps(script));
    assert_eq!(mode("deep/er/moved.sh"), 0o750);
    agent.subdivide().fails("fs.undo", json!({}), ErrorKind::NotFound, "This session has no change");

    (0..3).for_each(|_| drop(agent.ok("fs.undo", json!({}))));
    assert_eq!((mode("private.sh"), project.exists("deep")), (0o640, false));
    assert_eq!(fs::read_link(project.path("link")).unwrap().to_str(), Some("private.sh"));
    agent.fails("fs.undo", json!({ "id": "1" }), ErrorKind::Conflict, "already undone");
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_keeps_extended_attributes() {
    let project = Project::new(&[("a", "old")]);
    rustix::fs::setxattr(project.path("a"), "user.tag", b"blue", rustix::fs::XattrFlags::empty()).unwrap();
    project.one_shot().ok("fs.write", json!({ "path": "a", "content": "new" }));
    let mut value = [0u8; 4];
    rustix::fs::getxattr(project.path("a"), "user.tag", &mut value[..]).unwrap();
    assert_eq!((&value, project.text("a").as_str()), (b"blue", "new"));
}

#[test]
fn a_file_torn_by_kill_9_while_written_in_place_is_restored() {
    use std::os::unix::fs::FileExt;

    let project = Project::new(&[]);
    let probe = Probe::new().save(&project, "probe.wasm");
    let old = "o".repeat(8 << 20);
    project.write("a", &old);
    fs::hard_link(project.path("a"), project.path("twin")).unwrap();
    let file = fs::File::open(project.path("a")).unwrap();
    let is_new = |at: usize| {
        let mut byte = [0];
        file.read_exact_at(&mut byte, at as u64).is_ok() && byte == *b"n"
    };
    let script = format!("steps={}", json!({ "do": "write", "path": "a", "text": "n", "count": old.len() }));
    let torn = (0..50).any(|_| {
        project.cli(&["doctor"]).ok();
        project.write("a", &old);
        let mut command =
            project.command(&["run", &probe, "sensitive", &script, "--tier", "sensitive", "--allow", "all"]);
        let mut host = command.stdout(Stdio::null()).spawn().unwrap();
        while !is_new(0) && host.try_wait().unwrap().is_none() {}
        host.kill().unwrap();
        host.wait().unwrap();
        is_new(0) && !is_new(old.len() - 1)
    });
    assert!(torn, "the host was never caught in the write");
    assert!(project.cli(&["call", "fs.list"]).ok().contains("Restored: `a`"));
    assert!(project.text("twin") == old);
}

#[test]
fn a_moved_file_is_the_same_file() {
    use std::os::unix::fs::MetadataExt;

    let project = Project::new(&[("a", "text")]);
    fs::hard_link(project.path("a"), project.path("twin")).unwrap();
    let inode = |path| project.path(path).metadata().unwrap().ino();
    let agent = project.probed(Probe::new());
    agent.ok("probe.sensitive", steps(json!({ "do": "rename", "path": "a", "text": "new/b" })));
    assert_eq!(inode("new/b"), inode("twin"));
    agent.ok("fs.undo", json!({}));
    assert_eq!(inode("a"), inode("twin"));
}

#[test]
fn a_session_can_edit_again_after_undoing_its_own_edit() {
    let project = Project::new(&[("a", "one")]);
    let agent = project.agent();
    agent.ok("fs.read", json!({ "path": "a" }));
    agent.ok("fs.edit", json!({ "path": "a", "old_string": "one", "new_string": "two" }));
    agent.ok("fs.undo", json!({}));
    agent.ok("fs.edit", json!({ "path": "a", "old_string": "one", "new_string": "three" }));
    assert_eq!(project.text("a"), "three");
}

#[test]
fn a_call_that_is_stopped_says_what_it_had_changed() {
    let project = Project::new(&[]);
    let script = steps(json!([{ "do": "write", "path": "a" }, { "do": "recurse" }]));
    project.probed(Probe::new()).fails("probe.sensitive", script, ErrorKind::Limit, "last in change 1.]");
}
