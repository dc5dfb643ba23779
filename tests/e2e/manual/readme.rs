//! The README's commands, as they are written, for a new user with a home of their own.
//!
//! A build or an install of the system's cannot be part of the suite. So `cargo build` is answered with the binary
//! under test, and the other such lines are compared with the scripts that CI runs. `scripts/release-check install`
//! runs the real `cargo install`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{blocks, checkout, read};
use crate::support::{Project, Ran, Value, Wire, json};

/// What the scripts need of a checkout. The examples that are left out need compilers, and `languages` builds them.
const COPIED: [&str; 6] = [
    "Cargo.toml",
    "scripts/run",
    "scripts/needs.sh",
    "scripts/demo-market",
    "examples/rfx-release",
    "examples/embed-rust",
];

/// The project's root is the checkout, and `~/my-project` is the reader's own work.
struct Reader {
    project: Project,
    folder: PathBuf,
}

#[test]
fn each_command_does_what_it_says() {
    let mut reader = Reader::new();
    let mut followed = 0;
    for (info, block) in blocks("README.md") {
        assert_eq!(info, "sh", "Only commands are tested, so this block may be untrue:\n{block}");
        reader.folder = reader.project.root.clone();
        for line in block.lines() {
            reader.follow(line.split(" #").next().unwrap().trim());
            followed += 1;
        }
    }
    assert!(followed > 0 && reader.project.exists("../home/.local/share/toolcrib"));
}

#[test]
fn it_names_the_oldest_rust() {
    assert!(read("README.md").contains(&format!("Rust {} or later", env!("CARGO_PKG_RUST_VERSION"))));
}

impl Reader {
    fn new() -> Self {
        let project = Project::new(&[("src/main.rs", "fn main() {}\n")]);
        for path in COPIED {
            let folder = project.path(path).parent().unwrap().to_owned();
            fs::create_dir_all(&folder).unwrap();
            Ran::of(project.program("cp").arg("-R").arg(checkout().join(path)).arg(folder), b"").ok();
        }
        project.write("../home/my-project/notes.txt", "one\n");

        let built = json!({ "executable": Project::binary() });
        let refuse = "echo \"The README's test does not run: $0 $*\" >&2; exit 1";
        let cargo = format!("[ \"$1\" = build ] || {{ {refuse}; }}\necho '{built}'");
        for (program, script) in [("cargo", cargo.as_str()), ("rustup", refuse), ("apt-get", refuse), ("sudo", refuse)]
        {
            let path = format!("../stand-ins/{program}");
            project.write(&path, format!("#!/bin/sh\n{script}\n"));
            fs::set_permissions(project.path(&path), fs::Permissions::from_mode(0o755)).unwrap();
        }
        Self { folder: project.root.clone(), project }
    }

    fn follow(&mut self, line: &str) {
        let words: Vec<_> = line.split_whitespace().collect();
        match words[..] {
            ["rustup", "target", "add", target] => has("scripts/needs.sh", &format!("guest_target={target}\n")),
            ["sudo", "apt-get", "install", ref packages @ ..] => {
                has("scripts/needs.sh", &format!("(install_debian {})", packages.join(" ")));
            }
            ["cargo", "install", "--locked", "--path", package] => {
                has(&format!("{package}/Cargo.toml"), "[[bin]]\nname = \"toolcrib\"\n");
                self.project.link("../home/.cargo/bin/toolcrib", Project::binary());
            }
            // It is what runs this test.
            ["scripts/test"] => has(".ci/run", "\nscripts/test\n"),
            ["cd", _] => self.folder = self.run(&format!("{line} && pwd")).trim_end().into(),

            ["toolcrib" | "scripts/run", "doctor"] => self.says(line, "a tool ran in WebAssembly"),
            ["toolcrib" | "scripts/run", "call", "fs.grep", ..] => self.says(line, "src/main.rs:1:fn main() {}"),
            ["toolcrib", "connect", "claude-code", "--write"] => {
                self.run(line);
                self.edit_as_the_client(&self.folder.join(".mcp.json"));
            }
            ["toolcrib", "undo", "--list"] => self.says(line, "notes.txt"),

            ["scripts/demo-market", _] => self.says(line, "Published release 1.0.0"),
            ["toolcrib", "market", "add", name, ..] => {
                self.run(line);
                self.says("toolcrib market list", name);
            }
            ["toolcrib", "search", _] => self.says(line, "release  1.0.0"),
            ["toolcrib", "install", _] => {
                // It asks, so it gets a terminal.
                let said = Ran::of(self.program("script").args(["-qec", line, "/dev/null"]), b"y\n").ok();
                assert!(said.contains("release.status") && said.contains("Installed release 1.0.0"), "{said}");
            }
            ["toolcrib", "call", "release.status"] => self.says(line, "== conflicts "),
            _ => panic!("The README has `{line}`. Say in {} what that should do.", file!()),
        }
    }

    /// Starts the server as the client's config has it, and changes a file.
    fn edit_as_the_client(&self, config: &Path) {
        let config: Value = fs::read_to_string(config).unwrap().parse().unwrap();
        let entry = &config["mcpServers"]["toolcrib"];
        let mut server = self.program(entry["command"].as_str().unwrap());
        server.args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap())).current_dir("/");
        let arguments = json!({ "path": "notes.txt", "content": "two\n", "mode": "append" });
        Wire::start(server, "2025-11-25").request("tools/call", json!({ "name": "fs_write", "arguments": arguments }));
        assert_eq!(self.project.text("../home/my-project/notes.txt"), "one\ntwo\n");
    }

    fn program(&self, name: &str) -> Command {
        let own = ["../stand-ins", "../home/.cargo/bin"].map(|folder| self.project.path(folder));
        let path = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths(own.into_iter().chain(std::env::split_paths(&path))).unwrap();
        let mut command = self.project.program(name);
        // Of Toolcrib's folders only compiled code is moved, so the rest are where a user's would be.
        command.current_dir(&self.folder).env_remove("TOOLCRIB_HOME").env("PATH", path);
        command.envs(std::env::vars_os().filter(|(name, _)| name == "RUSTUP_HOME" || name == "RUSTUP_TOOLCHAIN"));
        command
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        Ran::of(self.program("bash").args(["-c", line]), b"").ok()
    }

    #[track_caller]
    fn says(&self, line: &str, words: &str) {
        let said = self.run(line);
        assert!(said.contains(words), "`{line}` did not say {words:?}:\n{said}");
    }
}

#[track_caller]
fn has(file: &str, text: &str) {
    assert!(read(file).contains(text), "The README does not agree with {file}, which lacks {text:?}");
}
