//! What a run came to, and how it is told.

use serde::Serialize;
use toolcrib_checks::child::Ran;
use toolcrib_checks::{files, text};
use toolcrib_sdk::{Error, ErrorKind, Output, Result, json};

use crate::runners::{Job, Runner};

const MOST_FAILURES: usize = 50;
const MESSAGE_LINES: usize = 8;
/// Fifty of these fit in a result.
const LONGEST_MESSAGE: usize = 400;
/// Lines of output, after a failure that has no message and after a run that broke.
const TAIL: usize = 2;
const BROKEN_TAIL: usize = 8;

#[derive(Clone, PartialEq, Serialize)]
pub(crate) struct Failure {
    test: Option<String>,
    file: Option<String>,
    line: Option<u64>,
    message: String,
}

impl Failure {
    pub(crate) fn new(test: Option<&str>, file: Option<String>, line: Option<u64>, message: &str) -> Self {
        let message = text::head(&files::without_root(message.trim()), MESSAGE_LINES);
        Self { test: test.map(files::without_root), file, line, message: text::clip(&message, LONGEST_MESSAGE) }
    }

    /// The error of a compiler in `folder`, from a line such as `file:line:column: message`.
    pub(crate) fn of_compiler(folder: &str, line: &str) -> Option<Self> {
        let (file, line, message) = text::located(line)?;
        Some(Self::new(None, Some(files::resolve(folder, file)?), Some(line), message))
    }

    fn told(&self, label: &str) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = self.file.as_ref().map(|file| format!("{file}{line}"));
        let words: Vec<_> = [Some(label), place.as_deref(), self.test.as_deref()].into_iter().flatten().collect();
        format!("\n{}\n{}", words.join(" "), text::indented(&self.message)).trim_end().to_owned()
    }
}

/// What a runner reported.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) passed: u64,
    pub(crate) failed: u64,
    pub(crate) skipped: u64,
    pub(crate) failures: Vec<Failure>,
    /// What kept tests from running, or from ending: a compile or collection error, or a crash.
    pub(crate) errors: Vec<Failure>,
    /// Whether its exit status, though not 0, says only that there were no tests.
    pub(crate) found_none: bool,
}

pub(crate) struct Tested {
    pub(crate) name: &'static str,
    /// None if there was nothing to start.
    pub(crate) ran: Option<Ran>,
    /// None if the runner is not one whose report can be read.
    pub(crate) tally: Option<Tally>,
}

/// The worst last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    None,
    Passed,
    Failed,
    Error,
}

pub(crate) struct Outcome {
    status: Status,
    kind: ErrorKind,
    tally: Option<Tally>,
    heading: String,
    tail: String,
    notes: Vec<String>,
    exit: Option<i32>,
}

impl Outcome {
    /// Whether no test ran, and nothing went wrong.
    pub(crate) fn is_idle(&self) -> bool {
        self.status == Status::None
    }

    pub(crate) fn of(runner: &Runner, job: &Job<'_>) -> Result<Self> {
        let place = if job.folder == "." { String::new() } else { format!(" in {}", job.folder) };
        let unstarted = |status, heading| {
            let (tail, notes) = Default::default();
            Self { status, kind: ErrorKind::NotFound, tally: None, heading, tail, notes, exit: None }
        };
        let (name, ran, tally) = match (runner.run)(job) {
            Ok(Tested { name, ran: Some(ran), tally }) => (name, ran, tally),
            Ok(Tested { name, .. }) => {
                return Ok(unstarted(Status::None, format!("{name}{place}: there are no tests.")));
            }
            Err(error) if error.kind == ErrorKind::NotFound => {
                let heading = format!("No tests could run{place}. {} {}", error.message, runner.install);
                return Ok(unstarted(Status::Error, heading));
            }
            Err(error) => return Err(error),
        };
        let (exit, ending) = (ran.code(), ran.ending());
        let (status, said) = match &tally {
            None if exit == Some(0) => (Status::Passed, format!("it {ending}.")),
            None => (if exit.is_some() { Status::Failed } else { Status::Error }, format!("it {ending}.")),
            Some(tally) => {
                let counts = [(tally.failed, "failed"), (tally.passed, "passed"), (tally.skipped, "skipped")];
                let counts =
                    counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
                let counts = counts.collect::<Vec<_>>().join(", ");
                let is_explained = exit == Some(0) || (exit.is_some() && (tally.failed > 0 || tally.found_none));
                match () {
                    () if !tally.errors.is_empty() || !is_explained => {
                        let so_far = if counts.is_empty() { counts } else { format!(" Of those that ran: {counts}.") };
                        (Status::Error, format!("the run broke, and {ending}.{so_far}"))
                    }
                    () if tally.failed > 0 => (Status::Failed, counts + "."),
                    () if tally.passed > 0 => (Status::Passed, counts + "."),
                    () if tally.skipped > 0 => (Status::None, format!("no tests ran; {counts}.")),
                    () => (Status::None, "no tests ran.".to_owned()),
                }
            }
        };
        let is_listed = tally.as_ref().is_some_and(|tally| tally.failures.len() + tally.errors.len() > 0);
        let is_told = tally.iter().flat_map(|tally| &tally.failures).all(|failure| !failure.message.is_empty());
        let tail = match status {
            Status::None | Status::Passed if tally.is_some() => String::new(),
            Status::Failed if is_listed && is_told => String::new(),
            Status::Failed if is_listed => text::tail(&ran.tail(), TAIL),
            _ if is_listed && exit.is_some() => text::tail(&ran.tail(), BROKEN_TAIL),
            _ => ran.tail(),
        };
        let heading = format!("{name}{place}: {said}");
        Ok(Self { status, kind: ran.kind(), tally, heading, tail, notes: ran.notes, exit })
    }
}

pub(crate) fn report(outcomes: &[Outcome], filter: Option<&str>, notes: &[String]) -> Result<Output> {
    let (mut parts, mut failures, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for outcome in outcomes {
        let (mut part, mut more) = (outcome.heading.clone(), 0);
        for tally in outcome.tally.iter() {
            let all = tally.errors.iter().map(|one| (one, true)).chain(tally.failures.iter().map(|one| (one, false)));
            for (one, is_error) in all {
                if failures.len() + errors.len() == MOST_FAILURES {
                    more += 1;
                    continue;
                }
                part += &one.told(if is_error { "ERROR" } else { "FAIL" });
                if is_error { &mut errors } else { &mut failures }.push(one);
            }
        }
        part.extend((more > 0).then(|| format!("\n[{more} more. `path` or `filter` narrows the run.]")));
        part.extend(
            (!outcome.tail.is_empty()).then(|| format!("\nThe output ends:\n{}", text::indented(&outcome.tail))),
        );
        parts.push(part + &text::notes(&outcome.notes));
    }
    let said = parts.join("\n") + &text::notes(notes);
    let worst = outcomes.iter().max_by_key(|outcome| outcome.status);
    let (status, kind, exit) =
        worst.map_or((Status::None, ErrorKind::Failed, None), |one| (one.status, one.kind, one.exit));
    // A count is null, rather than 0, where it is not known.
    let is_counted = outcomes.iter().all(|outcome| outcome.tally.is_some() || outcome.status == Status::None);
    let sum = |count: fn(&Tally) -> u64| {
        let sum: u64 = outcomes.iter().filter_map(|outcome| outcome.tally.as_ref()).map(count).sum();
        (sum > 0 || (is_counted && status != Status::Error)).then_some(sum)
    };
    let data = json!({
        "status": status,
        "passed": sum(|tally| tally.passed),
        "failed": sum(|tally| tally.failed),
        "skipped": sum(|tally| tally.skipped),
        "failures": failures,
        "errors": errors,
        "exit": exit,
    });
    match (status, filter) {
        (Status::None, Some(filter)) => {
            Err(Error::not_found(format!("{said}\nNo test that runs matches `{filter}`.")).with_data(&data))
        }
        (Status::None | Status::Passed, _) => Ok(Output::from(said).with_data(&data)),
        (Status::Failed | Status::Error, _) => Err(Error::new(kind, said).with_data(&data)),
    }
}
