//! Finds the Python environment that a command should use.

use toolcrib_sdk::process::{self, Command};
use toolcrib_sdk::{ErrorKind, Result, workspace};

/// A file that only one kind of environment has, and the variable that names an active one.
#[derive(Clone, Copy)]
struct Kind {
    marker: &'static str,
    variable: &'static str,
}

const VIRTUAL: Kind = Kind { marker: "pyvenv.cfg", variable: "VIRTUAL_ENV" };
const CONDA: Kind = Kind { marker: "conda-meta/history", variable: "CONDA_PREFIX" };
/// In order of preference. uv, and poetry and pipenv when they stay in the project, use `.venv`.
const PLACES: [(&str, Kind); 7] = [
    (".venv", VIRTUAL),
    ("venv", VIRTUAL),
    ("env", VIRTUAL),
    (".conda", CONDA),
    (".venv", CONDA),
    ("env", CONDA),
    (".pixi/envs/default", CONDA),
];

pub struct Environment {
    /// Relative to the root.
    folder: String,
    kind: Kind,
}

impl Environment {
    pub fn folder(&self) -> &str {
        &self.folder
    }

    pub fn activate(&self, command: &Command) -> Result<()> {
        command.prepend_path(&format!("{}/bin", self.folder));
        command.env(self.kind.variable, &format!("{}/{}", process::root()?.trim_end_matches('/'), self.folder));
        Ok(())
    }
}

/// The first one from the command's folder up to the root.
pub fn nearest(cwd: Option<&str>, text: &str) -> Option<Environment> {
    let resolved = |path: &str| workspace::stat(path).ok().map(|found| found.path);
    let cwd = cwd.map_or(Some(".".to_owned()), resolved)?;
    let folder = leading_cd(text).and_then(|target| resolved(&format!("{cwd}/{target}"))).unwrap_or(cwd);
    if folder.starts_with('/') {
        return None;
    }
    let folder = if folder == "." || folder.is_empty() { String::new() } else { folder + "/" };
    let ends = folder.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
    let at = |end| PLACES.map(|(name, kind)| Environment { folder: [&folder[..end], name].concat(), kind });
    let candidates: Vec<_> = ends.flat_map(at).collect();
    let markers: Vec<_> = candidates.iter().map(|found| format!("{}/{}", found.folder, found.kind.marker)).collect();
    // One crossing, and with no room for any content: a file that is too large exists.
    let reads = workspace::read_many(&markers, 0).into_iter();
    let mut found = candidates.into_iter().zip(reads);
    found
        .find(|(_, read)| read.as_ref().err().is_none_or(|error| error.kind == ErrorKind::Limit))
        .map(|(found, _)| found)
}

/// The folder of `cd api && …`, which is how most commands choose one.
fn leading_cd(text: &str) -> Option<&str> {
    let (target, _) = text.trim_start().strip_prefix("cd ")?.split_once(['&', ';', '\n'])?;
    let target = target.trim();
    let is_plain = target.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c));
    (is_plain && !target.starts_with('/') && !target.contains("..")).then_some(target)
}
