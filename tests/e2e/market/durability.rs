//! The store under kill -9, a full disk, and commands that race.

use std::fs;
use std::io::{Read, Write};
use std::process::Stdio;

use super::{Stall, Tiny, files_in};
use crate::support::{Project, Ran};

const STORE: &str = "../toolcrib/data/packs";
/// Every call by which the store changes, or a change becomes durable.
const CALLS: [&str; 7] = ["mkdir", "flock", "write", "fsync", "renameat", "unlink", "openat"];

/// With two packs to install, of which one needs the other, so that half a change would show.
fn stocked(version: &str, stall: Stall) -> Stall {
    stall.stock("base", &[version]);
    stall.publish(Tiny::new("top", version).needing(&format!("base = '{version}'")));
    stall
}

impl Stall {
    /// Both packs' version, which must be one that runs.
    fn both(&self) -> Option<String> {
        let listed = self.run("--json packs").json()["packs"].take();
        let versions: Vec<_> =
            listed.as_array().unwrap().iter().map(|pack| pack["version"].as_str().unwrap()).collect();
        let [base, top] = versions[..] else { return versions.first().map(|_| panic!("half a change: {listed}")) };
        assert_eq!([top, &self.which("base"), &self.which("top")], [base; 3]);
        Some(base.to_owned())
    }

    /// Runs `command` again and again from the present store, with `fault` at each use of each call in turn.
    /// Gives how many times it struck.
    fn at_every_step(&self, command: &str, calls: &[&str], fault: &str, check: impl Fn(&Ran)) -> usize {
        let (start, mut struck) = (files_in(&self.path(STORE)), 0);
        let restore = || {
            fs::remove_dir_all(self.path(STORE)).unwrap();
            start.iter().for_each(|(path, bytes)| self.write(&format!("{STORE}/{}", path.display()), bytes));
        };
        let traced = |flags: &[String]| {
            restore();
            let mut strace = self.program("strace");
            strace.args(["-o", "../trace", "-y"]).args(flags).arg(Project::binary()).args(["--yes", "--json"]);
            Ran::of(strace.args(command.split(' ')).arg("--no-compile"), b"")
        };
        for call in calls {
            // Other processors have only the call's newer form.
            let set = format!("/^{call}(at)?2?$");
            traced(&[format!("--trace={set}")]).ok();
            let trace = self.text("../trace");
            let is_a_step = |line: &str| line.contains("data/packs") && (*call != "openat" || line.contains("O_RDWR"));
            for (_, number) in trace.lines().zip(1..).filter(|(line, _)| is_a_step(line)) {
                check(&traced(&[format!("--trace={set}"), format!("--inject={set}:{fault}:when={number}")]));
                struck += 1;
            }
        }
        struck
    }

    /// The next command finishes the job, and clears away what was left.
    fn recovers(&self, command: &str, version: &str) {
        self.run(&format!("--yes {command} --no-compile")).ok();
        self.run("revoke base --tier safe").ok();
        assert_eq!(self.pack("top")["version"], version);
        assert_eq!(files_in(&self.path(STORE)).len(), if version == "1.0.0" { 7 } else { 11 });
    }
}

#[test]
fn kill_9_at_any_step_of_an_install_leaves_all_or_nothing() {
    let stall = stocked("1.0.0", Stall::new());
    let struck = stall.at_every_step("install top", &CALLS, "signal=KILL", |ran| {
        assert!(ran.status != 0 && stall.both().is_none_or(|version| version == "1.0.0"));
        stall.recovers("install top", "1.0.0");
    });
    assert!(struck > 30, "{struck}");
}

#[test]
fn kill_9_at_any_step_of_an_update_leaves_the_old_or_the_new() {
    let stall = stocked("1.0.0", Stall::new());
    stall.install("top");
    let (stall, seen) = (stocked("2.0.0", stall), parking_lot::Mutex::new(std::collections::BTreeSet::new()));
    stall.at_every_step("update top", &CALLS, "signal=KILL", |ran| {
        assert_ne!(ran.status, 0);
        seen.lock().insert(stall.both().unwrap());
        stall.recovers("update top", "2.0.0");
    });
    assert_eq!(Vec::from_iter(seen.into_inner()), ["1.0.0", "2.0.0"]);
}

#[test]
fn a_disk_that_fills_at_any_step_leaves_what_the_command_says() {
    let stall = stocked("1.0.0", Stall::new());
    stall.install("top");
    let stall = stocked("2.0.0", stall);
    let struck = stall.at_every_step("update top", &["write", "fsync", "renameat"], "error=ENOSPC", |ran| {
        assert!(ran.status == 0 || ran.stdout.contains("Nothing was changed. Free some space"), "{ran:?}");
        assert_eq!(stall.both().unwrap(), if ran.status == 0 { "2.0.0" } else { "1.0.0" });
    });
    assert!(struck > 20, "{struck}");
}

#[test]
fn a_really_full_disk_leaves_a_store_that_works() {
    let stall = Stall::unadded();
    stall.stock("csv", &["1.0.0"]);
    let newer =
        stall.signed(Tiny::new("csv", "2.0.0").with(&format!("# {}", "x".repeat(200_000))).into(), super::AUTHOR);
    let script = format!(
        r#"mkdir ../disk; mount -t tmpfs -o size=1m none ../disk; export TOOLCRIB_STORE=$PWD/../disk/store
           "$0" market add main ../market --key ../operator.key.pub; "$0" --yes install csv
           "$0" market publish ../market {newer} --key ../operator.key
           for room in 0 100000 300000 500000; do
             cat /dev/zero > ../disk/filler || truncate --size=-$room ../disk/filler
             if "$0" update; then exit 9; fi
             "$0" call csv.which
           done
           rm ../disk/filler; "$0" update; "$0" call csv.which"#
    );
    let ran = Ran::of(stall.program("unshare").args(["-rm", "sh", "-ec", &script]).arg(Project::binary()), b"");
    assert_eq!(ran.stderr.matches("Nothing was changed. Free some space").count(), 4, "{ran:#?}");
    let said = ran.ok();
    assert!(said.contains("10000\n10000\n10000\n10000\nReplaced csv") && said.ends_with("20000\n"), "{said}");
}

#[test]
fn installs_at_once_all_land() {
    let stall = Stall::new();
    let names = ["a", "b", "c", "d", "e", "f"];
    names.iter().for_each(|name| stall.stock(name, &["1.0.0"]));
    let started = [names, names].concat().into_iter().map(|name| {
        stall.command(&["--yes", "install", name]).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    });
    for ended in started.collect::<Vec<_>>().into_iter().map(|child| child.wait_with_output().unwrap()) {
        assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
    }
    assert_eq!(names.map(|name| stall.which(name)), ["1.0.0"; 6]);
}

#[test]
fn an_answer_does_not_overwrite_what_happened_while_it_was_awaited() {
    for (meanwhile, words) in [
        ("revoke csv", "Another command changed `csv` meanwhile"),
        ("market revoke ../market csv@2.0.0 --reason leaks --key ../operator.key", "csv 2.0.0 is revoked: `leaks`"),
    ] {
        let stall = Stall::new();
        stall.stock("csv", &["1.0.0"]);
        stall.install("csv");
        stall.publish(Tiny::new("csv", "2.0.0").wiping("sensitive"));
        let (mut child, mut keyboard) = stall.start_on_terminal(&["update"]);
        let mut screen = Vec::new();
        while !screen.ends_with(b"[N]o: ") {
            let mut byte = [0];
            keyboard.read_exact(&mut byte).unwrap();
            screen.extend(byte);
        }
        stall.run(meanwhile).ok();
        stall.run("market refresh").ok();
        keyboard.write_all(b"y\n").unwrap();
        let _ = keyboard.read_to_end(&mut screen);
        assert!(!child.wait().unwrap().success() && String::from_utf8_lossy(&screen).contains(words));
        assert_eq!(stall.pack("csv")["version"], "1.0.0");
    }
}
