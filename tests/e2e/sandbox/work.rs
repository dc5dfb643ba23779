//! Real work passes confined, and the project still works outside afterwards.

use std::io::{Read, Write};
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use super::{Shell, User, users};
use crate::support::{Ran, json};

/// What `scripts/test` installed for these tests: wheels, and uv.
fn tools() -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../tests/clients/.sandbox-tools");
    folder.canonicalize().expect("scripts/test installs what the tests need")
}

impl User {
    /// Copies or links `from` into the scratch home, where a user's own would be.
    fn install(&self, from: impl AsRef<std::ffi::OsStr>, to: &str) {
        let to = self.path(&format!("../home/{to}"));
        std::fs::create_dir_all(to.parent().unwrap()).unwrap();
        // The other user is given the home, so for that user it must be a copy.
        let script = if self.is_other { r#"cp -r "$0" "$1""# } else { r#"cp -rl "$0" "$1" || cp -r "$0" "$1""# };
        Ran::of(std::process::Command::new("sh").args(["-c", script]).arg(from).arg(to), b"").ok();
    }

    /// The files that differ from the last commit, ignored ones included.
    fn stray(&self) -> String {
        self.outside("git status --short --ignored")
    }
}

#[test]
fn everyday_things_work() {
    let pool = "import multiprocessing as m, socket\nif __name__ == '__main__':\n    socket.create_server(('127.0.0.1', 0))\n    print(m.Pool(2).map(abs, [-1, -2]))\n";
    for user in users(&[("pool.py", pool), ("main.c", "int main(void) { return 0; }\n")]) {
        let mut shell = user.shell();
        assert!(
            shell
                .run(
                    "f=$(mktemp) && echo kept > $f && mv $f /tmp/note && echo gone >/dev/null && echo out >/dev/stderr"
                )
                .contains("out")
        );
        assert!(shell.run("cat /tmp/note <(echo piped)").contains("kept\npiped"));
        assert!(shell.run("/usr/bin/python3 pool.py").contains("[1, 2]"));
        assert!(shell.run("/usr/bin/python3 -c 'import pty; print(pty.spawn([\"tty\"]))'").contains("/dev/pts/0"));
        shell.run("cc main.c -o main && ./main");
        user.outside("./main");
    }
}

#[test]
fn cargo_builds_from_the_users_cache_and_cannot_change_it() {
    let manifest = "[package]\nname = 'shop'\nedition = '2021'\n[dependencies]\nhex = '0.4'\n";
    let test = "#[test]\nfn encodes() { assert_eq!(hex::encode([255]), \"ff\"); }\n";
    let printed = |command: &mut std::process::Command| Ran::of(command, b"").ok().trim().to_owned();
    let toolchain = PathBuf::from(printed(std::process::Command::new("rustc").args(["--print", "sysroot"])));
    let registry = std::env::var_os("CARGO_HOME")
        .map_or_else(|| std::env::home_dir().unwrap().join(".cargo"), PathBuf::from)
        .join("registry");
    for user in users(&[("Cargo.toml", manifest), ("src/lib.rs", test)]) {
        // A cache that has the one crate, packed: cargo must write there to unpack it.
        let copy = r#"cd "$0" && mkdir -p "$1" && cp --parents -r index/*/config.json index/*/.cache/3/h/hex cache/*/hex-0.4.* "$1""#;
        printed(
            std::process::Command::new("sh")
                .args(["-c", copy])
                .args([&registry, &user.path("../home/.cargo/registry")]),
        );
        let host = printed(std::process::Command::new("rustc").args(["--print", "host-tuple"]));
        let home = ".rustup/toolchains/test";
        user.install(toolchain.join("bin"), &format!("{home}/bin"));
        let libraries = toolchain.join("lib").read_dir().unwrap().flatten().filter(|entry| entry.path().is_file());
        for name in libraries.map(|entry| entry.file_name().into_string().unwrap()).chain([format!("rustlib/{host}")]) {
            user.install(toolchain.join("lib").join(&name), &format!("{home}/lib/{name}"));
        }
        let user = user.with_repository();
        let cargo = format!("PATH=~/{home}/bin:$PATH cargo test --offline --lib");

        let mut shell = user.shell();
        assert!(shell.run(&cargo).contains("1 passed"));
        shell.run("echo poison | tee ~/.cargo/registry/cache/*/hex-*");
        shell.blocked(&format!("touch ~/{home}/bin/new"), "Read-only");
        assert!(!user.exists("../home/.cargo/registry/src"));
        assert_eq!(user.stray(), "?? Cargo.lock\n?? Cargo.toml\n?? src/\n?? target/\n");
        assert!(user.outside(&cargo).contains("1 passed"));
    }
}

#[test]
fn npm_installs_and_tests() {
    let files = [
        ("package.json", r#"{"name": "shop", "scripts": {"test": "node --test"}}"#),
        ("a.test.js", "require('node:test')('adds', () => require('node:assert').equal(require('dep'), 2));"),
        ("dep/package.json", r#"{"name": "dep", "version": "1.0.0"}"#),
        ("dep/index.js", "module.exports = 2;"),
        ("dep/.env", "SAMPLE=1"),
    ];
    for user in users(&files) {
        user.outside("cd dep && npm pack --silent --offline --pack-destination .. && cd .. && rm -r dep");
        let before = user.outside("find ~/.npm/_cacache -type f | sort");
        let user = user.with_repository();
        let mut shell = user.shell();
        shell.run("npm install --offline --no-audit ./dep-1.0.0.tgz");
        // This removes node_modules, sample .env and all.
        assert!(shell.run("npm ci --offline --no-audit && npm test").contains("pass 1"));
        assert_eq!(user.outside("find ~/.npm/_cacache -type f | sort"), before);
        assert_eq!(
            user.stray(),
            "?? a.test.js\n?? dep-1.0.0.tgz\n?? node_modules/\n?? package-lock.json\n?? package.json\n"
        );
        assert!(user.outside("npm test").contains("pass 1"));
    }
}

#[test]
fn pip_and_uv_make_environments_that_run_pytest() {
    let project = "[project]\nname = 'app'\nversion = '1'\ndependencies = ['pytest']\n[tool.uv]\nno-index = true\nfind-links = ['../wheels']\nenvironments = [\"sys_platform == 'linux' and python_version >= '3.11'\"]\n";
    let test = "def test_adds():\n    assert 1 + 1 == 2\n";
    for user in users(&[("test_a.py", test), ("app/pyproject.toml", project), ("app/test_b.py", test)]) {
        user.install(tools().join("wheels"), "../shop/wheels");
        user.install(tools().join("bin/uv"), ".local/bin/uv");
        let user = user.with_repository();
        let mut shell = user.shell();
        shell.run("/usr/bin/python3 -m venv .venv && .venv/bin/pip install -q --no-index --find-links wheels pytest");
        assert!(shell.run("pytest -q test_a.py").contains("1 passed"));
        let uv = "cd app && env -u VIRTUAL_ENV ~/.local/bin/uv run --offline --python /usr/bin/python3 pytest -q";
        assert!(shell.run(uv).contains("1 passed"));
        assert!(!user.exists("../home/.cache"));
        let is_own = |line: &&str| {
            ["venv", "pycache", "pytest_cache", "test_a.py", "wheels", "app/"].iter().any(|name| line.contains(name))
        };
        assert_eq!(user.stray().lines().find(|line| !is_own(line)), None);
        assert!(
            user.outside(".venv/bin/pytest -q test_a.py && cd app && .venv/bin/pytest -q").matches("1 passed").count()
                == 2
        );
    }
}

#[test]
fn git_works_around_hidden_and_protected_files() {
    for user in users(&[
        ("a/one", "1"),
        ("b/two", "2"),
        (".env", "SECRET"),
        ("a/.env.local", "SECRET"),
        ("b/.vscode/tasks.json", "{}"),
        ("x.swp", ""),
    ]) {
        user.write("../home/.config/git/ignore", "*.swp\n");
        let user = user.with_repository();
        let mut shell = user.shell();
        shell
            .run("git add -A && git commit -qm second && git mv a/one b/one && git commit -qm third && git stash list");
        assert_eq!(user.outside("git ls-files"), "b/.vscode/tasks.json\nb/one\nb/two\n");
        assert_eq!(user.outside("git log -1 --format='%an <%ae>'"), "Ada \"A\" Lovelace <ada@example.com>\n");

        let made = shell.run("git init -q fresh && git worktree add -q side && git -C fresh commit -q --allow-empty -m x && git clone -q fresh copy");
        assert!(!made.contains("set aside"), "{made}");
        assert_eq!(
            user.outside("git -C copy log --format=%s && git -C copy remote && git -C side status --short"),
            "x\norigin\n"
        );
    }
}

#[test]
fn a_commit_works_in_a_linked_worktree_and_its_hooks_stay_protected() {
    for user in users(&[]) {
        let user = user.with_repository();
        user.outside("git worktree add -q ../side");
        user.write("private", "SECRET");
        let mut shell = Shell::of(user.toolcrib(&["--root", "../side", "serve"]));
        shell.run("echo x > new && git add new && git commit -qm linked");
        assert_eq!(user.outside("git log -1 --format=%s side"), "linked\n");
        shell.blocked("cat ../shop/private", "No such file");
        for path in
            [".git", "../shop/.git/hooks/pre-commit", "../shop/.git/config", "../shop/.git/worktrees/side/commondir"]
        {
            shell.blocked(&format!("echo x >> {path}"), "Read-only");
        }

        // A `.git` file that the repository does not name back opens nothing.
        user.write("../forged/.git", format!("gitdir: {}\n", user.path(".git/worktrees/side").display()));
        Shell::of(user.toolcrib(&["--root", "../forged", "serve"])).blocked("ls ../shop/.git", "No such file");
    }
}

#[test]
fn a_later_command_reaches_a_jobs_server() {
    for user in users(&[("index.html", "served")]) {
        let mut shell = user.shell();
        shell.0.ok(
            "exec_start",
            json!({ "command": "/usr/bin/python3 -m http.server 8123 --bind 127.0.0.1", "ready": "8123" }),
        );
        assert!(shell.run("curl -sS http://localhost:8123/").contains("served"));
    }
}

#[test]
fn a_test_can_use_a_granted_env_file_and_forwarded_services() {
    let script = "set -a; . ./.env; echo \"using $DB_PASSWORD\"; exec 3<>/dev/tcp/127.0.0.1/$PORT; echo $DB_PASSWORD >&3; cat <&3";
    for user in users(&[("check.sh", script), (".env.other", "SECRET")]) {
        let (tcp, socket) = (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), user.path("../db.sock"));
        let (address, unix) = (tcp.local_addr().unwrap(), UnixListener::bind(&socket).unwrap());
        user.write(".env", format!("DB_PASSWORD=correct-horse-7\nPORT={}\n", address.port()));
        user.config(format!("[exec]\nexpose = ['.env']\n[network.services]\ndb = '{address}'\nlocal = {socket:?}"));
        std::thread::spawn(move || {
            let (mut client, mut password) = (tcp.accept().unwrap().0, [0; 16]);
            client.read_exact(&mut password).unwrap();
            client.write_all(if &password == b"correct-horse-7\n" { b"welcome" } else { b"go away" }).unwrap();
            drop(client);
            unix.accept().unwrap().0.write_all(b"over the socket").unwrap();
        });
        let mut shell = user.shell();
        let text = shell.run("bash check.sh");
        assert!(text.contains("using") && text.contains("welcome") && !text.contains("correct-horse"), "{text}");
        let connect = format!(
            "/usr/bin/python3 -c 'import socket; s = socket.socket(socket.AF_UNIX); s.connect({socket:?}); print(s.recv(99))'"
        );
        assert!(shell.run(&connect).contains("over the socket"));
        shell.blocked("cat .env.other", "Permission denied");
        assert_eq!(shell.0.call("fs_read", json!({ "path": ".env" }))["isError"], true);
    }
}

#[test]
fn extra_folders_are_shown_as_granted() {
    for user in users(&[("../library/a", "shared"), ("../library/.env", "SECRET"), ("../out/keep", "")]) {
        user.config(format!("[folders]\nread = [{:?}]\nwrite = [{:?}]", user.path("../library"), user.path("../out")));
        let mut shell = user.shell();
        shell.run("cp ../library/a ../out/a");
        assert_eq!(user.text("../out/a"), "shared");
        shell.blocked("touch ../library/b", "Read-only");
        shell.blocked("cat ../library/.env", "Permission denied");
    }
}

/// These tests start servers of their own, so the whole of each runs again as the other user.
#[test]
fn downloads_and_authenticated_pushes_work_for_an_ordinary_user() {
    let tests = [
        "network::children::a_command_downloads_from_an_allowed_server",
        "git::remotes::ssh_uses_an_agent_that_hooks_cannot_reach",
        "git::remotes::https_uses_a_password_that_hooks_cannot_see",
    ];
    let user = users(&[]).last().unwrap();
    std::fs::copy(std::env::current_exe().unwrap(), user.path("tests")).unwrap();
    let mut command = user.program("unshare");
    if user.is_other {
        // sshd needs the user to have a shell, and systemd locks any account named nobody.
        // The mount is seen by these processes alone.
        user.write("passwd", "root:x:0:0::/root:/bin/sh\ntester:x:65534:65534::/:/bin/sh\n");
        let script =
            r#"mount --bind passwd /etc/passwd && exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@""#;
        command
            .uid(0)
            .gid(0)
            .args(["--mount", "sh", "-c", script, "sh"])
            .env("TOOLCRIB_TEST_CACHE", super::SHARED.join("cache"));
    } else {
        command = user.program("env");
    }
    command.args(["./tests", "--exact"]).args(tests).env("TOOLCRIB_TEST_BINARY", user.binary());
    assert!(Ran::of(&mut command, b"").ok().contains("3 passed"));
}

#[test]
fn what_commands_make_can_be_used_and_removed_again() {
    for user in users(&[(".vscode/settings.json", "{}"), (".husky/pre-commit", "true")]) {
        let user = user.with_repository();
        user.outside("git add -A && git commit -qm settings");
        let mut shell = user.shell();
        shell.run("git init -q scratch/r && git worktree add -q side && /usr/bin/python3 -m venv --without-pip .env");
        assert_eq!(user.outside("git -C side status --short"), "");
        shell.run(".env/bin/python -c pass && rm -rf scratch .env && git worktree remove side");
        assert_eq!(user.stray(), "");
    }
}

#[test]
fn a_switch_that_cannot_change_a_protected_file_says_so() {
    let user = users(&[(".vscode/settings.json", "{}")]).next().unwrap().with_repository();
    user.outside("git add -A && git commit -qm one && git switch -qc other && echo [] > .vscode/settings.json && git commit -qam two");
    Ran::of(&mut user.toolcrib(&["call", "git.switch", "branch=main"]), b"")
        .fails(1, "still have the old branch's content");
}
