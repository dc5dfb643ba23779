//! What every build does: runs programs, and skips a step whose inputs have not changed.

use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use toolcrib_policy::Error;

use crate::carried::SDK;
use crate::files::{cannot, document, read, remove, walk, write, wrong};

/// A build under way in a pack's folder.
pub(crate) struct Steps<'a> {
    folder: PathBuf,
    pub(crate) tell: &'a dyn Fn(&str),
}

/// A program that the author must have, and how to get it.
pub(crate) struct Program {
    pub(crate) name: &'static str,
    pub(crate) remedy: &'static str,
}

/// A program that has ended.
pub(crate) struct Ended {
    pub(crate) succeeded: bool,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// A digest of all that a step depends on.
#[derive(Clone, Default)]
pub(crate) struct Inputs(blake3::Hasher);

impl<'a> Steps<'a> {
    pub(crate) fn new(folder: &Path, tell: &'a dyn Fn(&str)) -> Result<Self, Error> {
        Ok(Self { folder: folder.canonicalize().map_err(cannot("open", folder))?, tell })
    }

    /// The absolute path of something in the pack's folder.
    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.folder.join(relative)
    }

    /// The build tools that the SDK pins, as their package manager names them.
    pub(crate) fn pinned_tools(&self) -> Result<Vec<String>, Error> {
        let path = self.path(SDK).join("tools.txt");
        let text = document(&path)?.ok_or_else(|| wrong(&path, "it is missing. Build with `--update-sdk`."))?;
        Ok(text.split_whitespace().map(str::to_owned).collect())
    }

    pub(crate) fn run<A: AsRef<OsStr>>(&self, program: &Program, args: &[A]) -> Result<Ended, Error> {
        self.run_with(program, args, &[])
    }

    pub(crate) fn run_with<A: AsRef<OsStr>>(
        &self,
        Program { name, remedy }: &Program,
        args: &[A],
        variables: &[(&str, &OsStr)],
    ) -> Result<Ended, Error> {
        let mut command = Command::new(name);
        command.args(args).current_dir(&self.folder).stdin(Stdio::null());
        let output = command.env("NO_COLOR", "1").envs(variables.iter().copied()).output();
        let output = output.map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                Error::failed(format!("This pack is built with `{name}`, which is not on PATH. {remedy}"))
            }
            _ => Error::failed(format!("Cannot run `{name}`: {error}.")),
        })?;
        let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        Ok(Ended { succeeded: output.status.success(), stdout: text(&output.stdout), stderr: text(&output.stderr) })
    }

    /// Runs `step` to fill an emptied folder, unless it was last filled from the same inputs.
    pub(crate) fn fill(
        &self,
        folder: &str,
        inputs: &Inputs,
        step: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (folder, digest) = (self.path(folder), inputs.0.finalize().to_hex());
        let mark = folder.join(".made-from");
        if fs::read(&mark).is_ok_and(|found| found == digest.as_bytes()) {
            return Ok(());
        }
        remove(&folder)?;
        fs::create_dir_all(&folder).map_err(cannot("write", &folder))?;
        step()?;
        // Last, so that a step that was cut short is done again.
        write(&mark, digest.as_bytes())
    }
}

impl Ended {
    /// Fails with `what` and the program's own words, unless it succeeded.
    pub(crate) fn or_fail(self, what: &str) -> Result<Self, Error> {
        if self.succeeded {
            return Ok(self);
        }
        let said = if self.stderr.is_empty() { &self.stdout } else { &self.stderr };
        Err(Error::failed(format!("{what}\n{said}")))
    }
}

impl Inputs {
    pub(crate) fn with(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.update(blake3::hash(bytes.as_ref()).as_bytes());
        self
    }

    /// With the names and contents of the files under a folder.
    pub(crate) fn with_tree(self, folder: &Path) -> Result<Self, Error> {
        walk(folder)?.iter().try_fold(self, |inputs, path| {
            if !path.is_file() {
                return Err(wrong(path, "it is not a file, nor a link to one. Put a copy here."));
            }
            let name = path.strip_prefix(folder).unwrap_or(path);
            Ok(inputs.with(name.as_os_str().as_encoded_bytes()).with(read(path)?))
        })
    }
}
