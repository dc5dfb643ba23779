//! The `test`, `lint`, `sast` and `gate` packs, with the real runners and linters.

mod gate;
mod judge;
mod linting;
mod scanning;
mod testing;

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Project, Ran, Value, json};

/// What `need_checkers` installed from the manifests there.
pub(crate) static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/e2e/checks/programs").canonicalize().unwrap()
});
/// The Python installation that its virtual environment was made from, and that environment's packages.
pub(crate) static PYTHON: LazyLock<Vec<String>> = LazyLock::new(|| {
    let ask = "import sys, sysconfig; print(sys.base_prefix); print(sysconfig.get_path('purelib'))";
    let said = Ran::of(Command::new(PROGRAMS.join(".venv/bin/python")).args(["-c", ask]), b"").ok();
    said.lines().map(str::to_owned).collect()
});

const CARGO: (&str, &str) = ("Cargo.toml", "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n");
const GO: (&str, &str) = ("go.mod", "module example.test/store\n\ngo 1.21\n");

/// A project whose sandboxes can read the installed programs.
fn project(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    configure(&project, "");
    project
}

fn configure(project: &Project, more: &str) {
    project.config(format!("{more}\n[folders]\nread = [{:?}, {:?}]\n", *PROGRAMS, PYTHON[0]));
}

/// Gives the folder a virtual environment, with pytest, ruff and semgrep. They are on no PATH.
fn add_venv(project: &Project, folder: &str) {
    let (installed, venv) = (PROGRAMS.join(".venv/bin"), format!("{folder}/.venv"));
    Ran::of(project.program(installed.join("python")).args(["-m", "venv", "--without-pip", &venv]), b"").ok();
    let library = project.path(&venv).join("lib").read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::write(library.join("site-packages/installed.pth"), &PYTHON[1]).unwrap();
    for program in ["ruff", "semgrep", "pysemgrep"] {
        project.link(&format!("{venv}/bin/{program}"), installed.join(program));
    }
}

/// Gives the folder a `node_modules`, with vitest, jest and eslint.
fn add_modules(project: &Project, folder: &str) {
    for name in [".bin", "vitest"] {
        project.link(&format!("{folder}/node_modules/{name}"), PROGRAMS.join("node_modules").join(name));
    }
}

/// `toolcrib ARGS`, which finds the toolchains in spite of its scratch home.
fn command(project: &Project, args: &[&str]) -> Command {
    let mut command = project.command(args);
    let names = ["RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOROOT"];
    command.envs(names.into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
    command
}

/// A call's result, whether it failed or not.
#[derive(Debug)]
struct Called {
    /// `ok`, or the kind of the error.
    kind: String,
    text: String,
    data: Value,
}

fn call(project: &Project, mode: &str, tool: &str, arguments: Value) -> Called {
    Called::of(&mut command(project, &["--json", "--mode", mode, "call", tool, "--args", &arguments.to_string()]))
}

impl Called {
    fn of(command: &mut Command) -> Self {
        let said = Ran::of(command, b"").json();
        let (kind, text, data) = match &said["error"] {
            Value::Null => (&json!("ok"), &said["text"], &said["data"]),
            error => (&error["kind"], &error["message"], &error["data"]),
        };
        let [kind, text] = [kind, text].map(|value| value.as_str().unwrap().to_owned());
        println!("---- {kind}\n{text}");
        Self { kind, text, data: data.clone() }
    }

    #[track_caller]
    fn is(self, kind: &str, words: &[&str]) -> Self {
        assert!(
            self.kind == kind && words.iter().all(|words| self.text.contains(words)),
            "wanted {kind}, {words:?}: {self:#?}"
        );
        assert!(!self.text.contains("/shop/"), "a path is not relative: {}", self.text);
        self
    }

    /// Each of a list in the data as `file:line`, and then its test or its rule.
    fn places(&self, list: &str) -> Vec<String> {
        let place = |one: &Value| {
            let [file, test, rule] = ["file", "test", "rule"].map(|key| one[key].as_str().unwrap_or_default());
            format!("{file}:{} {test}{rule}", one["line"]).trim_end().to_owned()
        };
        let mut places: Vec<_> = self.data[list].as_array().unwrap().iter().map(place).collect();
        places.sort();
        places
    }
}

/// Calls a tool in plan mode, and sees that it leaves every file and folder as it was.
#[track_caller]
fn look(project: &Project, tool: &str, arguments: Value) -> Called {
    let before = snapshot(&project.root);
    let called = call(project, "plan", tool, arguments);
    assert!(before == snapshot(&project.root), "{tool} changed the workspace");
    called
}

fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut all = BTreeMap::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let (path, kind) = (entry.path(), entry.file_type().unwrap());
        if kind.is_dir() {
            all.extend(snapshot(&path));
        }
        let bytes = if kind.is_file() { std::fs::read(&path).unwrap() } else { Vec::new() };
        all.insert(path, bytes);
    }
    all
}

fn commit(project: &Project) {
    project.git(&["init", "--quiet"]);
    project.git(&["add", "--all"]);
    project.git(&["commit", "--quiet", "--message", "Start"]);
}

/// Gives the branch an upstream that has all of its commits.
fn push(project: &Project) {
    project.git(&["branch", "--force", "pushed"]);
    project.git(&["branch", "--set-upstream-to=pushed"]);
}
