//! What nobody comes back to is deleted by a host that is running, and nothing else is.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::support::{Agent, Project, json, wait_until};

const DATA: &str = "../toolcrib/data";

pub fn set_age(path: &Path, days: u64) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(days * 24 * 3600)).unwrap();
}

/// Makes the last sweep an old one, and calls until another has ended.
pub fn sweep_by(project: &Project, mut call: impl FnMut()) {
    let stamp = project.folders.data.join("swept");
    let turn = File::open(&project.folders.data).unwrap();
    turn.lock().unwrap();
    File::options().create(true).append(true).open(&stamp).unwrap();
    set_age(&stamp, 1);
    turn.unlock().unwrap();
    wait_until("a sweep has ended", || {
        call();
        std::thread::sleep(Duration::from_millis(20));
        stamp.metadata().is_ok_and(|found| found.modified().unwrap().elapsed().is_ok_and(|age| age.as_secs() < 3600))
    });
}

fn sweep(project: &Project, agent: &Agent) {
    sweep_by(project, || drop(agent.ok("fs.list", json!({}))));
}

pub fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    folder.as_ref().read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn old_files_go_unless_they_are_in_use_or_the_users_or_behind_a_symlink() {
    let mut project = Project::new(&[]);
    project.folders.cache = project.path("../cache");
    let old = [
        ("workspaces/a/outputs/1", 31),
        ("workspaces/a/caches/code-1.sqlite", 31),
        ("workspaces/a/.tmpabcdef", 2),
        ("pending/.tmpabcdef", 2),
        ("tenants/gone/workspaces/b/outputs/1", 31),
        ("far/workspaces/c/outputs/1", 31),
        ("far/authorities/a.pem", 31),
        ("far/run/ended.log", 31),
        ("far/run/ended.lock", 31),
        ("../../cache/compiled-1/a", 31),
        ("../../cache/digests/a", 31),
    ];
    let staying = [
        ("workspaces/a/outputs/recent", 29),
        ("workspaces/a/outputs/locked", 31),
        ("workspaces/a/journal/1", 999),
        ("workspaces/a/stores/memory-1.sqlite", 999),
        ("workspaces/a/caches/code-2.sqlite", 29),
        ("workspaces/a/kept/1/1.before", 999),
        ("pending/.tmpghijkl", 0),
        ("programs/server", 999),
        ("far/run/running.log", 31),
        ("far/run/running.lock", 31),
        ("far/run/running.socket", 31),
        ("../../cache/compiled-1/recent", 29),
        ("../../cache/another-programs", 999),
        ("../../outside/1", 999),
        ("../../outside/outputs/1", 999),
    ];
    let path = |name: &str| project.path(DATA).join(name);
    for (name, days) in old.iter().chain(&staying) {
        project.write(&format!("{DATA}/{name}"), "x");
        set_age(&path(name), *days);
    }
    for link in ["workspaces/linked", "workspaces/d/outputs", "workspaces/a/outputs/link", "trash/link"] {
        project.link(&format!("{DATA}/{link}"), project.path("../outside"));
    }
    let locked = File::open(path("workspaces/a/outputs/locked")).unwrap();
    locked.lock_shared().unwrap();

    // No pack has to be compiled for a call that fails.
    let agent = project.agent();
    sweep_by(&project, || drop(agent.call("no.such", json!({}))));
    let names = |files: &[(&'static str, u64)], is_there| {
        Vec::from_iter(files.iter().map(|file| file.0).filter(|name| path(name).exists() == is_there))
    };
    assert_eq!([names(&old, true), names(&staying, false)], [[""; 0]; 2]);
}

#[test]
fn the_code_index_is_a_cache_that_use_keeps_and_that_is_taken_from_among_the_stores() {
    let project = Project::new(&[("till.py", "def share(): pass\n")]);
    let search = || assert!(project.one_shot().ok("code.search", json!({ "query": "share" })).starts_with("till.py:1"));
    search();
    let state = entries(project.path(DATA).join("workspaces")).remove(0);
    let [index] = &entries(state.join("caches"))[..] else { panic!("there should be one index") };
    let (earlier, inode) = (state.join("stores").join(index.file_name().unwrap()), index.metadata().unwrap().ino());
    fs::rename(state.join("caches"), state.join("stores")).unwrap();
    set_age(&earlier, 31);
    search();
    let agent = project.agent();
    sweep(&project, &agent);
    assert!(!earlier.exists() && index.metadata().unwrap().ino() == inode);

    set_age(index, 31);
    sweep(&project, &agent);
    assert!(!index.exists());
    search();
}

#[test]
fn a_journal_goes_only_when_its_root_has_long_been_missing_and_memories_never() {
    let project = Project::new(&[]);
    let (agent, mut states) = (project.agent(), Vec::new());
    for name in ["gone", "lately", "back", "unused"] {
        project.write(&format!("../{name}/a"), "");
        let there = agent.in_session(agent.session.host().session(project.path(&format!("../{name}"))));
        there.ok("fs.write", json!({ "path": "b", "content": "x" }));
        there.ok("memory.remember", json!({ "content": name }));
        states.extend(entries(project.path(DATA).join("workspaces")).into_iter().find(|state| !states.contains(state)));
    }
    for name in ["gone", "lately", "back"] {
        fs::remove_dir_all(project.path(&format!("../{name}"))).unwrap();
    }
    sweep(&project, &agent);
    // However far the clock has moved, a sweep counts one day.
    for (state, days) in states.iter().zip([89, 88, 89]) {
        assert_eq!(fs::read(state.join("missing")).unwrap().len(), 1);
        fs::write(state.join("missing"), ".".repeat(days)).unwrap();
        set_age(&state.join("missing"), 999);
    }
    project.write("../back/a", "");

    (0..2).for_each(|_| sweep(&project, &agent));
    assert_eq!(Vec::from_iter(states.iter().map(|state| state.join("journal/1").exists())), [false, true, true, true]);
    assert!(!states[2].join("missing").exists() && entries(project.path(DATA).join("trash")).is_empty());
    assert_eq!(entries(states[0].join("stores")).len(), 1);
}
