//! What a confined command cannot read, write or reach.

use std::net::TcpListener;
use std::os::unix::net::UnixListener;

use super::{Shell, users};
use crate::support::{Probe, json, steps, wait_until};

fn python(code: &str) -> String {
    format!("/usr/bin/python3 -c 'import ctypes, os, socket; {code}'")
}

#[test]
fn a_hidden_file_cannot_be_read_by_any_route() {
    for user in users(&[
        (".env", "SECRET"),
        ("deep/er/.ssh/config", "SECRET"),
        ("conf/prod.json", "SECRET"),
        ("real", "SECRET"),
        (".env.example", "sample"),
    ]) {
        user.link("innocent", ".env");
        user.link("deep/.env", "../real");
        user.config("[files]\nhidden = ['conf/prod.json']");
        let user = user.with_repository();
        let mut shell = user.shell();
        for path in [".env", "innocent", "deep/er/.ssh/config", "conf/prod.json", "deep/.env", "/proc/self/cwd/.env"] {
            shell.blocked(&format!("cat {path}"), "Permission denied");
        }
        shell.blocked("grep -r SECRE. .", "Permission denied");
        shell.blocked("chmod 644 .env", "Read-only");
        shell.blocked("ln .env copy", "link");
        for rename in ["mv .env plain", "mv conf other", "mv deep/er deep/est"] {
            shell.blocked(rename, "busy");
        }
        shell.blocked("umount .env || unshare -rm umount .env", "not permitted");
        assert!(shell.run("cat .env.example").contains("sample"));

        // Neither putting its name in git's index nor shutting its folder gets it shown to the next command.
        shell.run("git update-index --add --cacheinfo 100644,$(git hash-object -w .env.example),.env; chmod 000 conf");
        shell.blocked("cat .env", "Permission denied");
        shell.blocked("chmod 755 conf; cat conf/prod.json", "Permission denied");
    }
}

#[test]
fn a_file_that_git_tracks_is_not_masked_and_doctor_warns() {
    for user in users(&[("app/.env.development", "PORT=1\n")]) {
        let user = user.with_repository();
        user.outside("git add -A && git commit -qm tracked");
        let mut shell = user.shell();
        assert!(shell.run("cat app/.env.development && git add -A").contains("PORT=1"));
        assert!(
            crate::support::Ran::of(&mut user.toolcrib(&["doctor"]), b"")
                .ok()
                .contains("git tracks `app/.env.development`")
        );
        user.outside("echo PORT=2 >> app/.env.development");
        assert!(shell.run("git add -A && git diff --cached").contains("+PORT=2"));

        // Once it is untracked, adding its name again does not bring it back, in this session or the next.
        user.outside("git rm -q --cached app/.env.development && git commit -qm untracked && echo SECRET >> app/.env.development");
        shell.run("git update-index --add --cacheinfo 100644,$(git hash-object -w /dev/null),app/.env.development");
        user.shell().blocked("cat app/.env.development", "Permission denied");
    }
}

#[test]
fn each_hidden_file_is_looked_up_by_its_whole_name_in_its_own_repository() {
    let (tracked, untracked) = (["a/b/.env", "c/.env", "inner/.env"], [".env", "b/.env", "inner/c/.env"]);
    let project = crate::support::Project::new(&[]);
    tracked.iter().chain(&untracked).for_each(|path| project.write(path, "SAME=1\n"));
    project.git(&["init", "--quiet"]);
    project.git(&["add", "a/b/.env", "c/.env"]);
    project.git(&["init", "--quiet", "inner"]);
    project.git(&["-C", "inner", "add", ".env"]);
    assert_eq!(project.agent().session.tracked_secrets(), tracked);
}

#[test]
fn a_hidden_file_made_just_before_a_command_or_during_a_job_is_hidden() {
    for user in users(&[(".env", "SECRET")]) {
        let mut shell = user.shell();
        let job = shell.start("echo ready; until [ -e go ]; do sleep 0.02; done; while [ -r .env -o -r late/.env ]; do sleep 0.02; done; touch covered");
        for round in 0..5 {
            user.write(&format!("new{round}/deep/.env"), "SECRET");
            shell.blocked(&format!("cat new{round}/deep/.env"), "Permission denied");
        }
        // An editor saves by replacing the file, which a mask does not survive.
        user.outside("echo SECRET > saved && mv saved .env && mkdir late && echo SECRET > late/.env && touch go");
        wait_until("the job finds both covered", || user.exists("covered"));
        shell.0.ok("exec_tail", job);
    }
}

#[test]
fn nothing_of_home_or_of_toolcrib_shows_and_nothing_outside_is_written() {
    for user in users(&[
        ("../home/.config/gh/hosts.yml", "SECRET"),
        ("../home/.cargo/credentials.toml", "SECRET"),
        ("../beside/a", "SECRET"),
    ]) {
        user.config("# SECRET");
        let mut shell = user.shell();
        for path in ["~/.config/gh/hosts.yml", "~/.cargo/credentials.toml", "../beside/a", "../toolcrib/config.toml"] {
            shell.blocked(&format!("cat {path}"), "No such file");
        }
        // The kernel hides it or refuses it, by what is in its caches.
        shell.blocked("cat /proc/1/root/etc/passwd", "cat: /proc/1/");
        shell.blocked("head -c1 /etc/shadow", "Permission denied");
        for path in ["../new", "/usr/toolcrib-test", "/etc/toolcrib-test", "/toolcrib-test"] {
            shell.blocked(&format!("touch {path}"), "Read-only");
        }
        shell.blocked("test -w /proc/sys/kernel/core_pattern || { echo read-only; false; }", "read-only");
        shell.run("echo x > ~/.bashrc");
        assert!(!user.exists("../home/.bashrc") && !user.exists("../new"));
        // The next command's covers would land on a decoy.
        shell.blocked("d=$(dirname $PWD); mv $d $d.moved", "busy");
    }
}

#[test]
fn toolcribs_own_state_is_covered_inside_the_root_too() {
    for mut user in users(&[]) {
        user.project.folders.config = user.path("a/b/state");
        let mut shell = user.shell();
        shell.blocked("echo 'mode = \"auto\"' > a/b/state/config.toml", "Permission denied");
        shell.blocked("ls a/b/state/data", "Permission denied");
        for rename in ["mv a/b/state x", "mv a/b x", "mv a x"] {
            shell.blocked(rename, "busy");
        }
    }
}

#[test]
fn no_server_or_socket_outside_can_be_reached() {
    for user in users(&[]) {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let sockets = ["../outside.sock", "inside.sock"].map(|path| UnixListener::bind(user.path(path)).unwrap());
        let name = format!("toolcrib-test-{}", server.local_addr().unwrap().port());
        let address = <std::os::unix::net::SocketAddr as std::os::linux::net::SocketAddrExt>::from_abstract_name(&name);
        let unnamed = UnixListener::bind_addr(&address.unwrap()).unwrap();
        let mut shell = user.shell();
        shell.blocked(&format!("echo > /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port()), "refused");
        for (path, error) in [
            ("../outside.sock", "FileNotFound"),
            ("inside.sock", "PermissionError"),
            (&format!("\\0{name}"), "ConnectionRefused"),
        ] {
            shell.blocked(&python(&format!("socket.socket(socket.AF_UNIX).connect(\"{path}\")")), error);
        }
        shell.blocked(&python("socket.socket(socket.AF_VSOCK)"), "PermissionError");
        server.set_nonblocking(true).unwrap();
        assert!(server.accept().is_err());
        assert!(
            sockets
                .iter()
                .chain([&unnamed])
                .all(|socket| socket.set_nonblocking(true).is_ok() && socket.accept().is_err())
        );
    }
}

#[test]
fn the_host_cannot_be_signalled_or_traced() {
    for user in users(&[]) {
        let mut server = user.toolcrib(&["serve"]);
        server.env("DEMO_API_KEY", "SECRET");
        let mut shell = Shell::of(server);
        let host = shell.0.child.id();
        shell.blocked(&format!("kill -0 {host}"), "No such process");
        // Process 1 is a copy of the host, memory and all.
        for pid in [host, 1] {
            shell.blocked(
                &python(&format!("assert ctypes.CDLL(None).ptrace(0x4206, {pid}, 0, 0) == 0")),
                "AssertionError",
            );
            shell.blocked(&format!("cat /proc/{pid}/environ"), "cat: /proc/");
        }
        // No pipeline, whose pipe the shell holds for a moment.
        let status =
            shell.run("grep -E 'CapEff|CapBnd|NoNewPrivs|Seccomp:' /proc/self/status; ls -m /proc/$$/fd; echo end");
        assert!(
            status.contains(
                "CapEff:\t0000000000000000\nCapBnd:\t0000000000000000\nNoNewPrivs:\t1\nSeccomp:\t2\n0, 1, 2\nend"
            ),
            "{status}"
        );
    }
}

#[test]
fn output_space_and_processes_are_bounded() {
    for user in users(&[]) {
        user.config("[limits]\njob_log = '64KiB'\ntmp = '1MiB'\nprocesses = 20");
        let mut shell = user.shell();
        shell.blocked("seq 10000000", "more than 64 KiB");
        for file in ["/tmp/big", "~/big", "/dev/shm/big"] {
            shell.blocked(&format!("head -c 2000000 /dev/zero > {file}; s=$?; : > {file}; exit $s"), "No space left");
        }
        let doctor = crate::support::Ran::of(&mut user.toolcrib(&["doctor"]), b"").ok();
        let start_forty = python("[os.posix_spawnp(\"sleep\", [\"sleep\", \"60\"], {}) for _ in range(40)]");
        // Where the system cannot count them, `doctor` must say so.
        let (succeeded, text) = shell.try_run(&start_forty);
        assert_eq!(succeeded, doctor.contains("processes are not limited"), "{text}");
        assert!(succeeded || text.contains("temporarily unavailable"), "{text}");
    }
}

#[test]
fn a_safe_tools_program_changes_nothing_and_cannot_reach_a_job() {
    for user in users(&[("a", "old"), ("src/b", "in scope")]) {
        let probe = Probe::new().edited("tools = \"*\"", "programs = \"*\"").save(&user, "probe.wasm");
        let serve = |allow: &[&str]| {
            Shell::of(user.toolcrib(&[&["serve", "--pack", &probe, "--tier", "sensitive"], allow].concat()))
        };
        let run = |shell: &mut Shell, tool: &str, text: &str| {
            shell.0.call(tool, steps(json!({ "do": "run", "text": text }))).to_string()
        };

        let mut shell = serve(&["--allow", "all"]);
        shell.0.ok(
            "exec_start",
            json!({ "command": "touch /tmp/mine; /usr/bin/python3 -m http.server 8123", "ready": "8123" }),
        );
        assert!(run(&mut shell, "probe_safe", "cat a; echo new > a").contains("Read-only"));
        assert!(run(&mut shell, "probe_safe", "echo > /dev/tcp/127.0.0.1/8123").contains("refused"));
        assert!(run(&mut shell, "probe_safe", "ls /tmp/mine").contains("No such file"));
        assert_eq!(user.text("a"), "old");

        // A child has its call's scope, and only the programs granted can be asked for.
        let mut shell = serve(&["--allow", "read=src", "--allow", "write=src", "--allow", "programs=bash"]);
        let text = run(&mut shell, "probe_sensitive", "cp src/b src/c; cat a; touch d");
        assert!(text.contains("a: No such file") && text.contains("Read-only") && user.exists("src/c"), "{text}");
        let denied = shell.0.call("probe_sensitive", steps(json!({ "do": "run", "words": ["ls"] }))).to_string();
        assert!(denied.contains("--allow programs=ls"), "{denied}");
    }
}
