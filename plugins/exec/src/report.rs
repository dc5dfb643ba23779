//! A result: a job's output, then notes in brackets.

use toolcrib_sdk::process::{self, Exit, Job};
use toolcrib_sdk::{Error, ErrorKind, Output, Result, Value, json, workspace};

use crate::hints;
use crate::log::{self, Stretch};

pub(crate) struct Report<'a> {
    job: &'a Job,
    output: Stretch,
    notes: Vec<String>,
}

impl<'a> Report<'a> {
    /// The output from `offset` on, and what the host has to say.
    pub(crate) fn of(job: &'a Job, offset: u64) -> Result<Self> {
        let output = log::read_from(job, offset)?;
        let notes = job.notes.iter().cloned().chain(hints::git_config(&output.text).map(str::to_owned)).collect();
        Ok(Self { job, output, notes })
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.output.is_whole
    }

    pub(crate) fn end(&self) -> u64 {
        self.output.end
    }

    pub(crate) fn note(&mut self, note: &str) {
        self.notes.push(note.to_owned());
    }

    /// For a job that failed. The host's own notes are better than a guess.
    pub(crate) fn suspect_the_sandbox(&mut self) {
        let any_hidden = |paths: &[String]| {
            // The rules go by name, and a word of an error message need not be a path in the workspace.
            let names = paths.iter().map(|path| path.trim_start_matches(['/', '~']).to_owned());
            let names: Vec<_> = names.filter(|name| !name.is_empty() && !name.contains("..")).collect();
            workspace::hidden(&names).is_ok_and(|hidden| hidden.contains(&true))
        };
        if self.job.notes.is_empty() && hints::git_config(&self.output.text).is_none() {
            self.notes.extend(hints::suspect(&self.output.text, any_hidden));
        }
    }

    pub(crate) fn note_ports(&mut self) {
        for (inner, outer) in &self.job.ports {
            self.note(&format!("The user can reach port {inner} at 127.0.0.1:{outer}."));
        }
    }

    pub(crate) fn note_exit(&mut self) {
        self.note(&format!("The command {}.", state(self.job)));
    }

    pub(crate) fn note_state(&mut self) {
        let id = &self.job.id;
        self.note(&match self.job.exit {
            None => format!("Job {id} is running. For more: exec_tail id={id} offset={}", self.output.end),
            Some(_) => format!("Job {id} {}.", state(self.job)),
        });
    }

    /// A failure keeps the output too.
    pub(crate) fn finish(self, failure: Option<ErrorKind>) -> Result<Output> {
        let mut text = self.output.text;
        text.truncate(text.trim_end_matches('\n').len());
        if text.is_empty() && self.notes.is_empty() {
            text += "[No output.]";
        }
        for note in self.notes {
            text.extend([if text.is_empty() { "[" } else { "\n[" }, &note, "]"]);
        }
        let mut data = describe(self.job);
        data["offset"] = self.output.end.into();
        match failure {
            Some(kind) => Err(Error::new(kind, text).with_data(&data)),
            None => Ok(Output::from(text).with_data(&data)),
        }
    }
}

/// Whether nobody saw how it ended.
pub(crate) fn is_lost(job: &Job) -> bool {
    has_mark(job, "lost")
}

fn has_mark(job: &Job, mark: &str) -> bool {
    process::job_marks(&job.id).iter().any(|own| own == mark)
}

/// What follows "the job".
pub(crate) fn state(job: &Job) -> String {
    match job.exit {
        None => "is running".to_owned(),
        Some(Exit::Code(code)) => format!("exited with code {code}"),
        Some(Exit::Signal(signal)) => format!("was ended by signal {signal}"),
        Some(Exit::TimedOut) => "timed out".to_owned(),
        Some(Exit::Killed) if is_lost(job) => "was lost".to_owned(),
        Some(Exit::Killed) => "was killed".to_owned(),
    }
}

/// A job, for programs.
pub(crate) fn describe(job: &Job) -> Value {
    let mut data = match job.exit {
        None => json!({ "state": "running" }),
        Some(Exit::Code(code)) => json!({ "state": "exited", "exit_code": code }),
        Some(Exit::Signal(signal)) => json!({ "state": "signalled", "signal": signal }),
        Some(Exit::TimedOut) => json!({ "state": "timed-out" }),
        Some(Exit::Killed) if is_lost(job) => json!({ "state": "lost" }),
        Some(Exit::Killed) => json!({ "state": "killed" }),
    };
    data["id"] = job.id.as_str().into();
    if has_mark(job, "unconfined") {
        data["unconfined"] = true.into();
    }
    if !job.ports.is_empty() {
        data["ports"] = job.ports.iter().map(|(inner, outer)| json!({ "port": inner, "published": outer })).collect();
    }
    data
}
