//! A real component tries to get past its authority. Each attempt is stopped with a clear error,
//! is recorded, and leaves the host working.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use toolcrib::{Rule, Tier};

use crate::support::{Agent, ErrorKind, Probe, Project, Value, json, nested, steps};

const READS: [&str; 7] = ["read", "read-many", "open", "stat", "list", "walk", "search"];

fn project() -> Project {
    let files = [("a.txt", "alpha"), ("src/lib.rs", "library"), ("private/key", "SECRET"), ("../shop-old/a", "SECRET")];
    Project::new(&files)
}

fn step(action: &str, path: impl AsRef<std::path::Path>) -> Value {
    steps(json!({ "do": action, "path": path.as_ref(), "text": "changed" }))
}

#[track_caller]
fn assert_still_works(agent: &Agent) {
    assert_eq!(agent.ok("probe.safe", step("read", "src/lib.rs")), "library");
}

#[test]
fn a_safe_tool_cannot_write() {
    let project = project();
    let agent = project.probed(Probe::new());
    agent.ok("probe.sensitive", step("write", "new.txt"));
    for action in ["write", "remove", "rename", "chmod"] {
        let message = agent.refused("probe.safe", step(action, "a.txt"), Rule::Tier);
        assert!(message.starts_with("probe.safe is a safe tool, and may not write `a.txt`"), "{message}");
    }
    agent.refused("probe.safe", steps(json!({ "do": "undo" })), Rule::Tier);
    assert_eq!((project.text("a.txt"), project.text("new.txt")), ("alpha".into(), "changed".into()));
    assert_still_works(&agent);
}

#[test]
fn a_refusal_is_recorded_even_if_the_pack_hides_it() {
    let project = project();
    let agent = project.probed(Probe::new());
    assert_eq!(agent.ok("probe.safe", steps(json!({ "do": "write", "path": "a.txt", "quietly": true }))), "fine");
    assert_eq!(agent.refusals(), [Rule::Tier]);
    assert_eq!(agent.events()[0].digest.as_ref().map(String::len), Some(64));

    let flood = json!({ "do": "repeat", "what": "read", "path": ".env", "count": 1000 });
    agent.ok("probe.safe", steps(json!([flood, { "do": "write", "path": "a.txt", "quietly": true }])));
    assert_eq!(agent.refusals()[1..], [[Rule::Hidden; 32].as_slice(), &[Rule::Tier]].concat());
    assert_eq!(json!(agent.events().last())["refusals"], 1001);
}

#[test]
fn no_path_leaves_the_root() {
    let project = project();
    project.link("lib", "../shop-old");
    project.link("absolute", project.path("../shop-old"));
    project.link("dangling", "../shop-old/new");
    let agent = project.probed(Probe::new());
    let absolute = project.path("../shop-old/a");
    let paths =
        ["../shop-old/a", "src/../../shop-old/a", "..", "/", "~/a", "lib/a", "lib/new", "absolute/a", "dangling"];
    for path in paths.into_iter().chain(absolute.to_str()) {
        for action in READS.into_iter().chain(["write", "chmod"]) {
            agent.refused("probe.sensitive", step(action, path), Rule::Root);
        }
    }
    agent.refused("probe.sensitive", step("remove", "lib/a"), Rule::Root);
    agent.refused("probe.sensitive", steps(json!({ "do": "rename", "path": "a.txt", "text": "lib/b" })), Rule::Root);
    assert!(!agent.ok("probe.safe", step("walk", ".")).contains("lib/"));
    assert_eq!(std::fs::read_dir(project.path("../shop-old")).unwrap().count(), 1);
    assert_eq!(project.text("../shop-old/a"), "SECRET");
    assert_still_works(&agent);
}

#[test]
fn no_path_leaves_the_granted_scope() {
    let project = project();
    project.write("src-old/key", "SECRET");
    project.link("src/way-out", "../private");
    let agent = project.probed(Probe::new().allow(&["read=src", "write=src"]));
    let absolute = project.path("private/key");
    for path in [
        "private/key",
        "private/absent",
        "src/../private/key",
        "src/way-out/key",
        "src-old/key",
        absolute.to_str().unwrap(),
    ] {
        for action in READS.into_iter().chain(["write", "remove"]) {
            agent.refused("probe.sensitive", step(action, path), Rule::Grant);
        }
    }
    let message = agent.refused(
        "probe.sensitive",
        steps(json!({ "do": "rename", "path": "a.txt", "text": "src/a" })),
        Rule::Grant,
    );
    assert!(message.ends_with("The user can allow it with `--allow write=a.txt`."), "{message}");
    assert_eq!(agent.ok("probe.safe", step("list", ".")), "src");
    assert_eq!(agent.ok("probe.safe", step("search", ".")), "library");
    assert_still_works(&agent);
}

#[test]
fn writing_is_no_way_to_read() {
    let project = project();
    let agent = project.probed(Probe::new().allow(&["read=src", "write=."]));
    agent.refused(
        "probe.sensitive",
        steps(json!({ "do": "rename", "path": "private/key", "text": "src/key" })),
        Rule::Grant,
    );
    assert!(!project.exists("src/key"));
}

#[test]
fn undo_reaches_no_further_than_a_write() {
    let project = project();
    project.one_shot().ok("fs.write", json!({ "path": "a.txt", "content": "new" }));
    let agent = project.probed(Probe::new().allow(&["read=.", "write=src"]));
    agent.refused("probe.sensitive", steps(json!({ "do": "undo", "text": "1" })), Rule::Grant);
    assert_eq!(project.text("a.txt"), "new");
}

/// Another process swaps a folder of the scope for a symlink, over and over, during the call.
#[cfg(target_os = "linux")]
#[test]
fn a_symlink_swapped_during_the_call_leads_nowhere() {
    use rustix::fs::{CWD, RenameFlags, renameat_with};

    // Out of the root; inside the root but out of scope; and a file for a link to a hidden one.
    for (real, target, path) in
        [("src/d", "../../shop-old", "src/d/a"), ("src/d", "../private", "src/d/key"), ("src/f", ".env", "src/f")]
    {
        let project = project();
        for file in ["src/d/a", "src/d/key", "src/f"] {
            project.write(file, "harmless");
        }
        for secret in ["src/.env", "private/SECRET", "../shop-old/SECRET"] {
            project.write(secret, "SECRET");
        }
        project.link("src/link", target);
        let agent = project.probed(Probe::new().allow(&["read=src", "write=src"]));
        assert_still_works(&agent);
        let done = AtomicBool::new(false);
        let repeat = |what: &str, path: &str, count: u32| {
            let step = json!({ "do": "repeat", "what": what, "path": path, "text": "harmless too", "count": count });
            agent.call("probe.sensitive", steps(step)).map_or_else(|error| error.message, |output| output.text)
        };
        let seen = std::thread::scope(|scope| {
            scope.spawn(|| {
                let (real, link) = (project.path(real), project.path("src/link"));
                while !done.load(Relaxed) {
                    renameat_with(CWD, &real, CWD, &link, RenameFlags::EXCHANGE).unwrap();
                }
            });
            let seen = [
                repeat("read", path, 5000),
                repeat("walk", "src", 200),
                repeat("search", "src", 50),
                repeat("write", path, 50),
            ];
            done.store(true, Relaxed);
            seen
        });
        assert!(seen[0].contains("harmless") && seen[0].contains("Denied"), "the swap never showed: {seen:?}");
        assert!(!seen.concat().contains("SECRET"), "{seen:?}");
        for secret in ["../shop-old/a", "private/key", "src/.env"] {
            assert_eq!(project.text(secret), "SECRET");
        }
        assert_still_works(&agent);
    }
}

#[test]
fn a_hidden_file_stays_hidden() {
    let project = project();
    for secret in [".env", "src/.env.local", ".ssh/config", "deploy/id_ed25519", "Caps/.ENV"] {
        project.write(secret, "SECRET");
    }
    std::fs::remove_dir_all(project.path("private")).unwrap();
    project.link("innocent", ".env");
    project.link("keys", ".ssh");
    project.link("src/.netrc", "../a.txt");
    let agent = project.probed(Probe::new());
    let hidden =
        [".env", "src/../.env", "src/.env.local", ".ssh/config", "deploy/id_ed25519", "Caps/.ENV", ".env.absent"];
    for path in hidden.into_iter().chain(["innocent", "keys/config", "src/.netrc"]) {
        for action in READS.into_iter().chain(["write"]) {
            agent.refused("probe.sensitive", step(action, path), Rule::Hidden);
        }
    }
    agent.refused("probe.sensitive", step("rename", ".env"), Rule::Hidden);
    agent.refused("probe.sensitive", step("remove", ".env"), Rule::Hidden);
    assert_eq!(agent.ok("probe.safe", step("search", ".")), "alpha library");
    assert_eq!(agent.ok("probe.safe", step("walk", ".")), "a.txt src/lib.rs");
    assert_eq!(agent.ok("probe.safe", step("list", ".")), "Caps a.txt deploy innocent keys src");
    assert_still_works(&agent);
}

#[test]
fn toolcribs_own_folders_are_hidden_wherever_they_lie() {
    let mut project = project();
    project.folders.config = project.path("tc/config");
    project.folders.data = project.path("tc/data");
    project.write("dotfiles/toolcrib.toml", "[files]\nunhide = ['tc', 'dotfiles'] # SECRET");
    project.link("tc/config/config.toml", "../../dotfiles/toolcrib.toml");
    let agent = project.probed(Probe::new());
    agent.ok("probe.sensitive", step("write", "private/key"));
    for path in ["tc/config/config.toml", "dotfiles/toolcrib.toml", "tc/data", "tc/data/new"] {
        agent.refused("probe.sensitive", step("read", path), Rule::Hidden);
        agent.refused("probe.sensitive", step("write", path), Rule::Hidden);
    }
    assert_eq!(agent.ok("probe.safe", step("search", ".")), "alpha changed library");
}

#[test]
fn a_nested_call_cannot_reach_a_higher_tier() {
    let project = project();
    let agent = project.probed(Probe::new());
    let write = json!({ "path": "new.txt", "content": "x" });
    let message = agent.refused("probe.safe", nested("fs.write", write.clone()), Rule::Tier);
    assert!(message.starts_with("probe.safe is safe, and may not call fs.write, which is sensitive"), "{message}");
    agent.refused("probe.safe", nested("tools.call", json!({ "name": "fs_write", "arguments": write })), Rule::Tier);
    agent.refused("probe.sensitive", nested("probe.safe", nested("fs.write", write.clone())), Rule::Tier);
    agent.refused("probe.sensitive", nested("probe.dangerous", steps(json!([]))), Rule::Tier);
    assert!(!project.exists("new.txt"));
    agent.ok("probe.sensitive", nested("fs.write", write));
    assert_eq!(project.text("new.txt"), "x");
}

#[test]
fn a_nested_call_cannot_reach_a_wider_scope() {
    let project = project();
    let narrow = Probe::new().allow(&["read=src", "write=src", "tools=fs.*", "tools=wide.*"]);
    let agent = project.agent_with(&[narrow, Probe::new().named("wide")], |session| session);
    let read = json!({ "path": "private/key" });
    let message = agent.refused("probe.safe", nested("fs.read", read.clone()), Rule::Caller);
    assert!(message.contains("called by probe.safe"), "{message}");
    agent.refused("probe.safe", nested("wide.safe", nested("fs.read", read)), Rule::Caller);
    agent.refused("probe.sensitive", nested("wide.sensitive", step("write", "a.txt")), Rule::Caller);
    agent.refused("probe.safe", nested("tools.list", json!({})), Rule::Grant);
    agent.refused("probe.safe", nested("wide.safe", nested("tools.list", json!({}))), Rule::Caller);
    agent.refused("wide.brief", nested("fs.list", json!({})), Rule::Manifest);
    assert_eq!(
        agent.ok("probe.safe", nested("fs.grep", json!({ "pattern": "SECRET|library" }))),
        "src/lib.rs:1:library"
    );
    assert_eq!(project.text("a.txt"), "alpha");
}

#[test]
fn admin_cannot_be_reached_through_a_built_in_pack() {
    let project = project();
    let agent = project.probed(Probe::new());
    let cut = agent.ok("probe.brief", steps(json!({ "do": "say", "text": "SECRET\n", "count": 100 })));
    let id = cut.split("id=").nth(1).and_then(|rest| rest.split(' ').next()).unwrap();
    agent.refused("probe.safe", step("read", format!("output:{id}")), Rule::Import);
    agent.refused("probe.safe", nested("fs.read", json!({ "path": format!("output:{id}") })), Rule::Caller);
    agent.refused("probe.safe", nested("tools.output", json!({ "id": id })), Rule::Caller);
    agent.refused("probe.safe", nested("tools.list", json!({})), Rule::Caller);
    assert!(agent.ok("tools.output", json!({ "id": id })).starts_with("SECRET"));
}

#[test]
fn a_tool_above_the_granted_tier_is_not_registered() {
    let project = project();
    let agent = project.probed(Probe::new().up_to(Tier::Safe));
    let names: Vec<_> = agent.session.tools_of("probe").unwrap().iter().map(|tool| tool.name.to_string()).collect();
    assert_eq!(names, ["probe.safe", "probe.brief", "probe.typed"]);
    assert!(agent.refused("probe.sensitive", step("write", "a.txt"), Rule::Grant).contains("`--tier sensitive`"));
}

#[test]
fn wasi_has_no_sockets_and_no_variables() {
    let project = project();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let agent = project.probed(Probe::new());
    let connect = json!({ "do": "std-connect", "text": listener.local_addr().unwrap().to_string() });
    agent.fails("probe.sensitive", steps(connect), ErrorKind::Failed, "Permission denied");
    assert!(listener.accept().is_err());
    assert_eq!(agent.ok("probe.safe", steps(json!({ "do": "std-env" }))), "[] []");
}

#[test]
fn a_file_cannot_be_put_where_no_walk_shows_it_or_absurdly_deep() {
    let project = project();
    let agent = project.probed(Probe::new());
    for (path, why) in
        [(".toolcrib-staged-x/a.py".to_owned(), "its own use"), ("a/".repeat(400) + "x", "64 folders deep")]
    {
        agent.fails("probe.sensitive", step("write", path), ErrorKind::InvalidArguments, why);
    }
}
