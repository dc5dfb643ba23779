//! What stops a pack stops standard-library code too, with the same words.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use toolcrib::{Answer, Call, Rule, Tier};

use super::{EVERYTHING, RUN, command, command_with, last, steps};
use crate::support::{ErrorKind, Person, Project, assert_fails};

const READS: [&str; 4] = ["read @", "size @", "list @", "copy @ src/copy"];
const WRITES: [&str; 7] =
    ["write @ x", "append @ x", "resize @ 0", "patch @ 0 x", "remove @", "rename @ src/moved", "rename src/lib.rs @"];

fn project() -> Project {
    Project::new(&[
        ("a.txt", "alpha"),
        ("src/lib.rs", "library"),
        ("private/key", "SECRET"),
        ("../shop-old/a", "SECRET"),
    ])
}

#[test]
fn a_safe_tool_cannot_write() {
    let project = project();
    let agent = command(&project, Tier::Safe, &EVERYTHING);
    for step in WRITES.into_iter().chain(["create new", "mkdir new", "rmdir src"]) {
        let message = agent.refused(RUN, steps(&[&step.replace('@', "a.txt")]), Rule::Tier);
        assert!(
            message.contains("Permission denied") && message.contains("is a safe tool, and may not write"),
            "{message}"
        );
    }
    assert_eq!(agent.ok(RUN, steps(&["list .", "read a.txt"])), "a.txt private src\nalpha\n");
}

#[test]
fn no_path_leaves_the_root_or_the_scope() {
    let project = project();
    project.link("src/out", "../../shop-old");
    project.link("src/over", "../private");
    let agent = command(&project, Tier::Sensitive, &["read=src", "write=src"]);
    let absolute = |path: &str| project.path(path).display().to_string();
    for (path, rule) in [
        ("../shop-old/a", Rule::Root),
        ("src/../../shop-old/a", Rule::Root),
        ("src/out/a", Rule::Root),
        (&absolute("src/../../shop-old/a"), Rule::Root),
        ("private/key", Rule::Manifest),
        ("private/absent", Rule::Manifest),
        ("src/over/key", Rule::Manifest),
        (&absolute("private/key"), Rule::Manifest),
        // To the guest the root is `/`, so this is a path in the workspace.
        (&absolute("../shop-old/a"), Rule::Manifest),
    ] {
        for step in READS.into_iter().chain(WRITES) {
            assert!(!agent.refused(RUN, steps(&[&step.replace('@', path)]), rule).contains("SECRET"));
        }
    }
    assert_eq!((project.text("private/key"), project.text("../shop-old/a")), ("SECRET".into(), "SECRET".into()));
    assert_eq!(agent.ok(RUN, steps(&["list /", "list src"])), "src\nlib.rs out over\n");
}

#[test]
fn writing_is_no_way_to_read() {
    let project = project();
    let agent = command(&project, Tier::Sensitive, &["read=src", "write=."]);
    for step in ["patch private/key 9 x", "append private/key x", "rename private/key src/key", "rename private src/p"]
    {
        assert!(agent.refused(RUN, steps(&[step]), Rule::Manifest).contains("may not read"), "{step}");
    }
    assert_eq!(last(&agent, &["list src"]), "lib.rs");
}

#[cfg(target_os = "linux")]
#[test]
fn a_symlink_swapped_during_the_call_leads_nowhere() {
    use rustix::fs::{CWD, RenameFlags, renameat_with};

    let project = project();
    project.write("src/d/key", "harmless");
    project.link("src/link", "../private");
    let (agent, done) = (command(&project, Tier::Sensitive, &["read=src", "write=src"]), AtomicBool::new(false));
    assert_eq!(last(&agent, &["read src/lib.rs"]), "library");
    let seen = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Relaxed) {
                renameat_with(CWD, project.path("src/d"), CWD, project.path("src/link"), RenameFlags::EXCHANGE)
                    .unwrap();
            }
        });
        let seen = ["repeat 3000 read src/d/key", "repeat 50 patch src/d/key 0 h", "repeat 200 mkdir src/d/new"]
            .map(|step| agent.call(RUN, steps(&[step])).map_or_else(|error| error.message, |output| output.text));
        done.store(true, Relaxed);
        seen
    });
    assert!(seen[0].contains("harmless") && seen[0].contains("PermissionDenied"), "the swap never showed: {seen:?}");
    assert!(
        !seen.concat().contains("ECRET") && project.text("private/key") == "SECRET" && !project.exists("private/new")
    );
}

#[test]
fn a_hidden_file_cannot_be_read_moved_linked_or_cut() {
    let project = project();
    let hidden = [".env", "private/.env.local", ".ssh/config"];
    hidden.iter().for_each(|path| project.write(path, "SECRET"));
    project.link("innocent", ".env");
    let agent = command(&project, Tier::Sensitive, &EVERYTHING);
    for path in hidden {
        for step in READS.into_iter().chain(WRITES) {
            agent.refused(RUN, steps(&[&step.replace('@', path)]), Rule::Hidden);
        }
        for step in ["link @ copy", "symlink @ copy"] {
            agent.refused(RUN, steps(&[&step.replace('@', path)]), Rule::Import);
        }
    }
    for step in [
        "read innocent",
        "resize innocent 0",
        "readlink innocent",
        "rename private open",
        "rename .ssh open",
        "mkdir .aws",
    ] {
        agent.refused(RUN, steps(&[step]), Rule::Hidden);
    }
    // A crash that follows a refusal is still a crash.
    agent.fails(RUN, steps(&["repeat 1 append .env x", "panic"]), ErrorKind::Failed, "on purpose");
    assert_eq!(agent.ok(RUN, steps(&["list .", "list private"])), "a.txt innocent private src\nkey\n");
    assert!(hidden.iter().all(|path| project.text(path) == "SECRET"));
}

#[test]
fn a_protected_file_changes_only_if_a_person_agrees() {
    let project = project();
    let protected = [".mcp.json", ".vscode/tasks.json", ".git/hooks/pre-commit"];
    protected.iter().for_each(|path| project.write(path, "old"));
    project.link("innocent", ".mcp.json");
    let agent = command(&project, Tier::Sensitive, &EVERYTHING);
    for step in WRITES.into_iter().chain(["hold @ x"]) {
        protected.iter().for_each(|path| drop(agent.refused(RUN, steps(&[&step.replace('@', path)]), Rule::Protected)));
    }
    for step in
        ["resize innocent 0", "rename .vscode editor", "rename .git x", "mkdir .toolcrib", "mkdir .git/commondir"]
    {
        agent.refused(RUN, steps(&[step]), Rule::Protected);
    }
    // A harmless folder must not become a protected one either.
    project.write("editor/tasks.json", "new");
    project.write("sub/a", "");
    agent.refused(RUN, steps(&["rename editor sub/.vscode"]), Rule::Protected);
    agent.refused(RUN, steps(&["link .mcp.json copy"]), Rule::Import);
    assert!(protected.iter().all(|path| project.text(path) == "old") && !project.exists("sub/.vscode"));

    let person = Person::new();
    let agent = command_with(&project, Tier::Sensitive, &EVERYTHING, |session| session.approver(person.clone()));
    for (answer, text) in [(Answer::No, "old"), (Answer::Once, "new")] {
        let call = agent.start(Call::new(RUN, steps(&["write .mcp.json new", "read .mcp.json"])));
        let asked = person.asked();
        assert!(asked.request.detail.contains("+new"), "{}", asked.request.detail);
        asked.answer(answer);
        match answer {
            Answer::No => drop(assert_fails(call.wait(), ErrorKind::Denied, "was not saved")),
            _ => assert_eq!(call.wait().unwrap().text, "ok\nnew\n"),
        }
        assert_eq!(project.text(".mcp.json"), text);
    }
}

#[test]
fn floods_are_stopped_and_the_next_call_works() {
    let project = project();
    // Only the loop gets a short clock, which on a busy machine would stop the others first.
    let hurried = command(project.config("[limits]\ncpu = '1s'"), Tier::Sensitive, &EVERYTHING);
    hurried.fails(RUN, steps(&["spin"]), ErrorKind::Limit, "`cpu`");
    assert_eq!(last(&hurried, &["read a.txt"]), "alpha");

    let agent = command(project.config("[limits]\nresult_size = '1MiB'"), Tier::Sensitive, &EVERYTHING);
    for (step, words) in
        [("flood-stdout", "`result_size`"), ("flood-files a.txt", "`handles`"), ("allocate", "`memory`")]
    {
        agent.fails(RUN, steps(&[step]), ErrorKind::Limit, words);
    }
    let overflow = agent.call(RUN, steps(&["recurse"])).unwrap_err().message;
    assert!(overflow.contains("overflow"), "{overflow}");
    agent.fails(RUN, steps(&["flood-buffers"]), ErrorKind::Failed, "`buffers` under [limits]");
    agent.fails(RUN, steps(&["resize a.txt 99999999999"]), ErrorKind::Limit, "`file_size` under [limits]");
    assert_eq!(agent.ok(RUN, steps(&["list .", "read a.txt"])), "a.txt private src\nalpha\n");
}
