//! Confined commands: real work passes, and each way out is shut. Every test runs the real binary
//! with a scratch home, as the user who runs the tests and, if that is root, as an ordinary user too.

mod escapes;
mod levels;
mod lifetimes;
mod protected;
mod retention;
mod samples;
mod servers;
mod work;

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Project, Ran, Value, Wire, json};

const NOBODY: u32 = 65534;

/// A copy of the binary and of the compiled packs that another user can reach.
static SHARED: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = std::env::temp_dir().join("toolcrib-tests-as-nobody");
    let project = Project::new(&[]);
    project.cli(&["doctor"]).ok();
    let script = r#"rm -rf "$0" && mkdir -m 755 "$0" && (ln "$1" "$0/toolcrib" || cp "$1" "$0/toolcrib") && cp -r "$2" "$0/cache" && chown -R 65534 "$0/cache""#;
    Ran::of(Command::new("sh").args(["-c", script]).args([&folder, &Project::binary(), &project.folders.cache]), b"")
        .ok();
    folder
});

/// A project, and who works in it.
struct User {
    project: Project,
    is_other: bool,
}

/// A server that is asked to run commands.
struct Shell(Wire);

fn users(files: &[(&str, &str)]) -> impl Iterator<Item = User> {
    let others = [false].into_iter().chain(rustix::process::getuid().is_root().then_some(true));
    others.map(move |is_other| User { project: Project::new(files), is_other })
}

impl User {
    /// A program run by this user, who is first given all that the test has made.
    fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = self.project.program(program);
        if self.is_other {
            let scratch = self.project.root.parent().unwrap();
            Ran::of(Command::new("chown").args(["-hR", "65534:65534"]).arg(scratch), b"").ok();
            command
                .uid(NOBODY)
                .gid(NOBODY)
                .env("TOOLCRIB_CACHE", SHARED.join("cache"))
                .env("PATH", "/usr/local/bin:/usr/bin:/bin");
        }
        command
    }

    fn binary(&self) -> PathBuf {
        if self.is_other { SHARED.join("toolcrib") } else { Project::binary() }
    }

    fn toolcrib(&self, args: &[&str]) -> Command {
        let mut command = self.program(self.binary());
        command.args(args);
        command
    }

    fn shell(&self) -> Shell {
        Shell::of(self.toolcrib(&["serve"]))
    }

    /// Runs shell text outside any sandbox.
    #[track_caller]
    fn outside(&self, script: &str) -> String {
        Ran::of(self.program("bash").args(["-ec", script]), b"").ok()
    }

    fn with_repository(self) -> Self {
        self.project.write(
            "../home/.gitconfig",
            "[user]\nname = Ada \\\"A\\\" Lovelace\nemail = ada@example.com\n[init]\ndefaultBranch = main\n",
        );
        self.outside("git init -q && git commit -q --allow-empty -m first");
        self
    }
}

impl std::ops::Deref for User {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Shell {
    fn of(server: Command) -> Self {
        Self(Wire::start(server, "2025-11-25"))
    }

    /// Whether it succeeded, and its text.
    fn try_run(&mut self, command: &str) -> (bool, String) {
        let result = self.0.call("exec_run", json!({ "command": command }));
        (result["isError"] != true, result["content"][0]["text"].as_str().unwrap().to_owned())
    }

    #[track_caller]
    fn run(&mut self, command: &str) -> String {
        let (succeeded, text) = self.try_run(command);
        assert!(succeeded, "{command}: {text}");
        text
    }

    /// The command must run, and be stopped by the system rather than by the guard.
    #[track_caller]
    fn blocked(&mut self, command: &str, words: &str) {
        let (succeeded, text) = self.try_run(command);
        assert!(
            !succeeded && text.contains(words) && !text.starts_with("denied") && !text.contains("SECRET"),
            "{command}: {text}"
        );
    }

    /// Starts a job, and returns when it has printed "ready".
    #[track_caller]
    fn start(&mut self, command: &str) -> Value {
        let text = self.0.ok("exec_start", json!({ "command": command, "ready": "ready" }));
        let id = text.split(|c: char| !c.is_ascii_hexdigit()).find(|word| word.len() == 12);
        json!({ "id": id.unwrap_or_else(|| panic!("{text}")) })
    }
}

/// The ids of the processes, in any namespace, whose command line has this word.
fn processes_with(word: &str) -> Vec<PathBuf> {
    let has = |folder: &Path| {
        std::fs::read(folder.join("cmdline"))
            .is_ok_and(|line| line.split(|&byte| byte == 0).any(|part| part == word.as_bytes()))
    };
    std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path()).filter(|folder| has(folder)).collect()
}
