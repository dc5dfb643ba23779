//! One run of git.

use toolcrib_sdk::process::{self, Command, Exit};
use toolcrib_sdk::{Error, Result};

use crate::inert;
use crate::repo::Repo;

const READ_SECONDS: u64 = 120;
/// Hooks may run a test suite, and a fetch may be large.
const CHANGE_SECONDS: u64 = 600;

/// A git command that has not run yet.
#[must_use]
pub(crate) struct Git<'a> {
    repo: &'a Repo,
    arguments: Vec<String>,
    stdin: Option<&'a str>,
    remote: Option<&'a str>,
}

/// How it ended.
struct Ran {
    code: i32,
    stdout: Vec<u8>,
    stderr: String,
    dropped: u64,
}

impl<'a> Git<'a> {
    pub(crate) fn new(repo: &'a Repo, subcommand: &str) -> Self {
        Self { repo, arguments: vec![subcommand.to_owned()], stdin: None, remote: None }
    }

    pub(crate) fn arg(self, argument: impl Into<String>) -> Self {
        self.args([argument])
    }

    pub(crate) fn args(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Adds the option if the parameter is true.
    pub(crate) fn flag(self, option: &str, wanted: Option<bool>) -> Self {
        self.args((wanted == Some(true)).then_some(option))
    }

    /// Adds `OPTION=VALUE` as one argument, so that the value cannot be read as anything else.
    pub(crate) fn option(self, option: &str, value: Option<&str>) -> Self {
        self.args(value.map(|value| format!("{option}={value}")))
    }

    pub(crate) fn paths(self, pathspecs: &[String]) -> Self {
        self.arg("--").args(pathspecs)
    }

    pub(crate) fn stdin(self, text: Option<&'a str>) -> Self {
        Self { stdin: text, ..self }
    }

    /// Has the host carry the connection to this remote, and add the user's credentials.
    pub(crate) fn reaching(self, remote: &'a str) -> Self {
        Self { remote: Some(remote), ..self }
    }

    /// All of stdout. What decides which files are hidden must not be a part of the answer.
    pub(crate) fn text(self) -> Result<String> {
        let ran = self.succeed()?;
        if ran.dropped > 0 {
            return Err(Error::limit("Git's answer is too large to work with. Ask for fewer commits or files."));
        }
        Ok(String::from_utf8_lossy(&ran.stdout).into_owned())
    }

    /// Stdout for the model, with a note if the host cut it.
    pub(crate) fn shown(self) -> Result<String> {
        let repo = self.repo;
        let ran = self.succeed()?;
        if ran.dropped > 0 {
            repo.note(format!("[Cut: {} bytes of git's output were dropped. Ask for less.]", ran.dropped));
        }
        Ok(String::from_utf8_lossy(&ran.stdout).into_owned())
    }

    /// The answer to a question that git answers "no" to with status 1.
    pub(crate) fn answer(self) -> Result<Option<String>> {
        let ran = self.run()?;
        match ran.code {
            0 if ran.dropped == 0 => Ok(Some(String::from_utf8_lossy(&ran.stdout).trim_end_matches('\n').to_owned())),
            1 => Ok(None),
            _ => Err(self.failure(&ran)),
        }
    }

    /// What git and its hooks said.
    pub(crate) fn said(self) -> Result<String> {
        Ok(self.succeed()?.said())
    }

    fn succeed(self) -> Result<Ran> {
        let ran = self.run()?;
        if ran.code == 0 { Ok(ran) } else { Err(self.failure(&ran)) }
    }

    fn failure(&self, ran: &Ran) -> Error {
        Error::failed(format!("git {} failed (exit {}):\n{}", self.arguments[0], ran.code, ran.said()))
    }

    fn run(&self) -> Result<Ran> {
        let command = Command::new("git", &[self.repo.options(), &self.arguments].concat());
        command.folder(self.repo.folder());
        let seconds = if self.repo.only_reads() { READ_SECONDS } else { CHANGE_SECONDS };
        command.timeout(seconds * 1000);
        if self.repo.only_reads() {
            inert::VARIABLES.iter().for_each(|(name, value)| command.env(name, value));
        }
        if let Some(text) = self.stdin {
            command.stdin(text.as_bytes());
        }
        if let Some(remote) = self.remote {
            command.credentials(remote);
        }
        let finished = process::run(command)?;
        finished.notes.into_iter().for_each(|note| self.repo.note(note));
        let stderr = String::from_utf8_lossy(&finished.stderr).into_owned();
        let ran = Ran { code: 0, stdout: finished.stdout, stderr, dropped: finished.dropped };
        let name = &self.arguments[0];
        match finished.exit {
            Exit::Code(code) => Ok(Ran { code, ..ran }),
            Exit::TimedOut => Err(Error::timeout(format!("git {name} was stopped after {seconds} s.\n{}", ran.stderr))),
            Exit::Signal(signal) => Err(Error::failed(format!("git {name} died of signal {signal}.\n{}", ran.stderr))),
            Exit::Killed => Err(Error::failed(format!("git {name} was ended before it finished."))),
        }
    }
}

impl Ran {
    /// Both streams, with only the last frame of each progress line.
    fn said(&self) -> String {
        let stdout = String::from_utf8_lossy(&self.stdout);
        let lines = self.stderr.lines().chain(stdout.lines()).filter_map(|line| line.trim_end().rsplit('\r').next());
        lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    }
}

/// The parts that are not empty, a line apart.
pub(crate) fn joined<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let parts = parts.into_iter().map(|part| part.trim_end_matches('\n')).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("\n")
}
