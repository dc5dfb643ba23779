//! A scratch workspace, with a scratch home beside it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use toolcrib::Folders;

use super::Sshd;

/// `shop/` is the root, `home/` is `HOME`, and `toolcrib/` is `TOOLCRIB_HOME`.
pub struct Project {
    pub root: PathBuf,
    pub folders: Folders,
    /// Whether the root is on the machine.
    pub is_remote: bool,
    pub(super) sshd: Option<Sshd>,
    _scratch: TempDir,
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        match super::rerun::remote_root() {
            Some(root) => Self::remote_in(root, files),
            None => Self::local_in("shop", files),
        }
    }

    pub(super) fn local_in(root: &str, files: &[(&str, &str)]) -> Self {
        let scratch = TempDir::new().unwrap();
        let base = scratch.path().canonicalize().unwrap();
        let mut folders = Folders::under(base.join("toolcrib"));
        // All tests share compiled code.
        folders.cache = std::env::var_os("TOOLCRIB_TEST_CACHE")
            .map_or_else(|| Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"), PathBuf::from);
        let project = Self { root: base.join(root), folders, is_remote: false, sshd: None, _scratch: scratch };
        for folder in [&project.root, &base.join("home")] {
            fs::create_dir(folder).unwrap();
        }
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    /// `path` is relative to the root, and may lead beside it with `..`.
    pub fn path(&self, path: &str) -> PathBuf {
        match path.strip_prefix("../") {
            Some(beside) => self.root.with_file_name(beside),
            None => self.root.join(path),
        }
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self.hand_over();
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, path).unwrap();
        self.hand_over();
    }

    #[track_caller]
    pub fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    #[track_caller]
    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    /// Sets the user's config, for hosts started from now on.
    pub fn config(&self, toml: impl AsRef<[u8]>) -> &Self {
        self.write("../toolcrib/config.toml", toml);
        self
    }

    /// A program that runs in the root, and sees nothing of the real user's settings.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.path("../home"));
        command.env("TOOLCRIB_HOME", &self.folders.config).env("TOOLCRIB_CACHE", &self.folders.cache);
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(Self::binary());
        self.hand_over();
        if self.is_remote {
            let near = self.path("../near");
            command.current_dir(&near).env("HOME", near);
            if !args.contains(&"--root") {
                command.args(["--root", &self.address("")]);
            }
        }
        command.args(args);
        command
    }

    /// The binary that cargo built, unless `TOOLCRIB_TEST_BINARY` names an installed one.
    pub fn binary() -> PathBuf {
        std::env::var_os("TOOLCRIB_TEST_BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_toolcrib").into()).into()
    }

    /// Runs `toolcrib ARGS`.
    pub fn cli(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args), b"")
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
        let mut git = self.program("git");
        if self.is_remote {
            git.args(["-c", "safe.directory=*"]);
        }
        let printed = Ran::of(git.args(identity).args(args), b"").ok();
        self.hand_over();
        printed
    }
}

impl Ran {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child =
            started.unwrap_or_else(|error| panic!("{command:?}: {error}; scripts/test installs what the tests need"));
        // A command may refuse its input before it has read it all.
        let _ = child.stdin.take().unwrap().write_all(stdin);
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Its stdout, if it succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}\n{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn fails(self, status: i32, words: &str) {
        assert!(
            self.status == status && self.stderr.contains(words) && self.stdout.is_empty(),
            "wanted {status} and {words:?}: {self:#?}"
        );
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        self.stdout.parse().unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
