//! One run of a program, with progress while it lasts.

use std::time::{Duration, Instant};

use toolcrib_kit::venv;
use toolcrib_sdk::process::{self, Command, Exit};
use toolcrib_sdk::{Error, ErrorKind, Result, session};

use crate::{files, text};

/// A program that writes its report to a file is given this one, so that the workspace gets none.
pub const REPORT: &str = "/dev/fd/3";

/// Of each stream, the end is kept.
const MOST_KEPT: usize = 32 << 20;
const BETWEEN_REPORTS: Duration = Duration::from_secs(2);
const TAIL: usize = 15;

/// The time that all the children of a call have together.
#[derive(Clone, Copy)]
pub struct Deadline {
    began: Instant,
    seconds: u64,
}

impl Deadline {
    pub fn after(seconds: u64) -> Self {
        Self { began: Instant::now(), seconds }
    }

    fn left(self) -> Duration {
        Duration::from_secs(self.seconds).saturating_sub(self.began.elapsed())
    }
}

/// A command that has not run yet.
#[derive(Clone)]
#[must_use]
pub struct Run {
    program: String,
    arguments: Vec<String>,
    folder: String,
    env: Vec<(String, String)>,
    stdin: &'static str,
    read_only: bool,
}

/// How it ended.
pub struct Ran {
    pub exit: Exit,
    pub stdout: String,
    pub stderr: String,
    /// What it wrote to [`REPORT`].
    pub report: String,
    pub notes: Vec<String>,
    /// Whether the start of a stream was dropped.
    pub cut: bool,
    seconds: u64,
}

impl Run {
    /// The program is looked for in the nearest Python environment and `node_modules` first.
    pub fn new(program: &str, folder: &str) -> Self {
        let (program, folder) = (program.to_owned(), folder.to_owned());
        Self { program, arguments: Vec::new(), folder, env: Vec::new(), stdin: "", read_only: false }
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    /// Adds `OPTION=VALUE` as one argument, so that the value cannot be read as anything else.
    pub fn option(self, option: &str, value: Option<&str>) -> Self {
        self.args(value.map(|value| format!("{option}={value}")))
    }

    /// Adds workspace paths as seen from the folder. Each starts with a dot, and so is no option.
    pub fn paths(self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let folder = self.folder.clone();
        self.args(paths.into_iter().map(|path| files::argument(&folder, path.as_ref())))
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn stdin(self, stdin: &'static str) -> Self {
        Self { stdin, ..self }
    }

    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }

    fn command(&self) -> Result<Command> {
        let command = Command::new(&self.program, &self.arguments);
        command.folder(&self.folder);
        command.stdin(self.stdin.as_bytes());
        if self.read_only {
            // Toolcrib's own look at the project, for which none of the project's programs stands in.
            command.read_only();
        } else {
            // The last to be added comes first.
            let folders: Vec<_> = files::upwards(&self.folder).collect();
            let programs = folders.iter().rev().map(|folder| files::join(folder, "node_modules/.bin"));
            programs.filter(|folder| files::exists(folder)).for_each(|folder| command.prepend_path(&folder));
            environment(&self.folder).map(|found| found.activate(&command)).transpose()?;
        }
        self.env.iter().for_each(|(name, value)| command.env(name, value));
        Ok(command)
    }

    /// A program that is not installed is `not-found`.
    pub fn finish(&self, deadline: Deadline) -> Result<Ran> {
        let command = self.command()?;
        command.timeout(u64::try_from(deadline.left().as_millis()).unwrap_or(u64::MAX).max(1));
        command.output_pipe(3);
        let child = process::spawn(command)?;
        let (mut streams, mut open) = ([const { Vec::new() }; 3], vec![0, 1, 2]);
        let (mut busiest, mut cut, mut reported, mut exit) = (0, false, Instant::now(), None);
        loop {
            let mut is_silent = true;
            for index in open.clone() {
                let patience = if index == busiest || open.len() == 1 { 50 } else { 1 };
                match child.read(index as u32 + 1, 1 << 20, patience) {
                    Ok(bytes) if bytes.is_empty() => open.retain(|&other| other != index),
                    Ok(bytes) => {
                        let stream: &mut Vec<u8> = &mut streams[index];
                        if stream.len() + bytes.len() > MOST_KEPT {
                            stream.drain(..stream.len() / 2);
                            cut = true;
                        }
                        stream.extend(bytes);
                        (busiest, is_silent) = (index, false);
                    }
                    Err(error) if error.kind == ErrorKind::Timeout => {}
                    Err(error) => return Err(error),
                }
            }
            // Below full confinement, a process that got away can hold a pipe open for ever.
            if let Some(exit) = exit.filter(|_| is_silent || deadline.left().is_zero()) {
                let [stdout, stderr, report] = streams.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
                let mut notes = child.notes();
                notes.extend(cut.then(|| format!("{} printed so much that the start was dropped.", self.program)));
                return Ok(Ran { exit, stdout, stderr, report, notes, cut, seconds: deadline.seconds });
            }
            exit = child.wait(if open.is_empty() { 1000 } else { 0 });
            if reported.elapsed() >= BETWEEN_REPORTS {
                reported = Instant::now();
                let seconds = deadline.began.elapsed().as_secs();
                session::progress(&format!("Running {} ({seconds} s)", self.program), seconds, None);
            }
        }
    }
}

/// The Python environment that a program in this folder follows.
pub fn environment(folder: &str) -> Option<venv::Environment> {
    process::follows_venv().then(|| venv::nearest(Some(folder), "")).flatten()
}

impl Ran {
    pub fn code(&self) -> Option<i32> {
        if let Exit::Code(code) = self.exit { Some(code) } else { None }
    }

    /// The kind of error, if this run is one.
    pub fn kind(&self) -> ErrorKind {
        if matches!(self.exit, Exit::TimedOut) { ErrorKind::Timeout } else { ErrorKind::Failed }
    }

    /// To follow the program's name.
    pub fn ending(&self) -> String {
        match self.exit {
            Exit::Code(code) => format!("exited with {code}"),
            Exit::Signal(signal) => format!("died of signal {signal}"),
            Exit::TimedOut => format!("was stopped after {} s (`timeout` allows more)", self.seconds),
            Exit::Killed => "was ended before it finished".to_owned(),
        }
    }

    /// The end of each stream.
    pub fn tail(&self) -> String {
        let ends = [&self.stdout, &self.stderr].map(|stream| text::tail(stream, TAIL));
        files::without_root(ends.join("\n").trim_matches('\n'))
    }

    /// For a run that gave no usable report.
    pub fn failure(&self) -> Error {
        let said = format!("It {} without a full report.\n{}", self.ending(), self.tail());
        Error::new(self.kind(), said.trim_end().to_owned() + &text::notes(&self.notes))
    }
}
