//! An author at work: `toolcrib` with a way to the package registries, and packs kept between runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Project, Ran};

/// How the names start of the variables that lead pip, npm and cargo to their registries.
const PASSED_ON: [&str; 11] = [
    "PIP_",
    "NPM_CONFIG_",
    "NODE_EXTRA_CA_CERTS",
    "CARGO_HTTP_",
    "CARGO_NET_",
    "CARGO_REGISTRIES_",
    "RUSTUP_",
    "SSL_CERT_",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
];

pub static PYTHON: LazyLock<String> = LazyLock::new(|| sample("python"));
pub static JS: LazyLock<String> = LazyLock::new(|| sample("js"));

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn lasting(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("languages").join(name)
}

impl Project {
    /// `toolcrib ARGS`, able to install and compile.
    pub fn authoring(&self, args: &[&str]) -> Command {
        let mut command = self.command(args);
        let is_passed = |name: &str| PASSED_ON.iter().any(|start| name.to_uppercase().starts_with(start));
        command.envs(std::env::vars_os().filter(|(name, _)| is_passed(&name.to_string_lossy())));
        for (name, usual) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            command.env(
                name,
                std::env::var_os(name).map_or_else(|| std::env::home_dir().unwrap().join(usual), Into::into),
            );
        }
        command.env("CARGO_TARGET_DIR", lasting("target"));
        command.env("PIP_CACHE_DIR", lasting("pip")).env("npm_config_cache", lasting("npm"));
        command
    }

    pub fn author(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.authoring(args), b"")
    }

    /// Spares the JavaScript pack in `folder` the 400 MB of its own build tools.
    pub fn lend_js_tools(&self, folder: &Path) {
        let tools = folder.join(".build/tools");
        LazyLock::force(&JS);
        if tools.symlink_metadata().is_err() {
            self.link(tools.to_str().unwrap(), lasting("js/.build/tools"));
        }
    }
}

/// A copy of a folder of the checkout. It outlasts the run, so that a pack that has not changed is not built again.
pub fn kept(source: &str) -> PathBuf {
    let (source, target) = (checkout().join(source), lasting(source.rsplit('/').next().unwrap()));
    let _ = fs::remove_dir_all(target.join("src"));
    copy(&source.join("src"), &target.join("src"));
    copy(&source, &target);
    target
}

/// Only files: the sources are flat, and other folders are what a build by hand has left.
fn copy(source: &Path, target: &Path) {
    fs::create_dir_all(target).unwrap();
    for entry in fs::read_dir(source).unwrap().flatten().filter(|entry| entry.path().is_file()) {
        fs::copy(entry.path(), target.join(entry.file_name())).unwrap();
    }
}

/// Builds a kept pack with today's SDK, and returns its file.
pub fn build(project: &Project, folder: &Path) -> String {
    let built = project.author(&["--json", "pack", "build", "--update-sdk", folder.to_str().unwrap()]);
    assert_eq!(built.status, 0, "{built:#?}");
    built.json()["file"].as_str().unwrap().to_owned()
}

/// Both samples have one manifest, and give the same answers.
fn sample(language: &str) -> String {
    let (project, folder) = (Project::new(&[]), kept(&format!("tests/e2e/languages/{language}")));
    for (path, text) in
        [("pack.toml", include_str!("pack.toml")), ("assets/a/b.txt", "carried"), ("assets/.env", "A=1")]
    {
        project.write(folder.join(path).to_str().unwrap(), text);
    }
    let file = build(&project, &folder);
    // Compiles it once, before the tests that wait for it would each do so.
    project.cli(&["run", &file, "try-out", "what=random", "--tier", "sensitive"]).ok();
    file
}
