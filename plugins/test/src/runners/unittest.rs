//! Python's own unittest, for a project that has no need of pytest.

use serde::Deserialize;
use toolcrib_checks::child::{self, Run};
use toolcrib_checks::files;
use toolcrib_sdk::Result;

use super::pytest::frames;
use super::{Job, tested};
use crate::outcome::{Failure, Tally, Tested};

/// What `driver.py` writes.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Report {
    needs_pytest: bool,
    passed: u64,
    failed: u64,
    skipped: u64,
    /// Each with its test, if it has one, and its traceback.
    problems: Vec<(Option<String>, String)>,
}

/// The test files, with those that only unittest looks into, such as `testparser.py`.
pub(super) fn test_files(job: &Job<'_>) -> Result<Vec<String>> {
    let is_unittests = |file: &str| {
        files::name(file).starts_with("test") && files::read(file).is_some_and(|text| text.contains("TestCase"))
    };
    let mut all = files::under(job.tests().unwrap_or(job.folder))?;
    all.retain(|file| files::has_extension(file, &["py"]) && (files::is_test(file) || is_unittests(file)));
    Ok(all)
}

/// None if pytest would run more, or otherwise. unittest would pass over those tests in silence.
pub(super) fn run(job: &Job<'_>, found: &[String]) -> Result<Option<Tested>> {
    let names_pytest = |name: &&str| {
        let text = files::read(&format!("{}/{name}", job.folder));
        text.is_some_and(|text| name.starts_with("pytest") || text.contains("pytest"))
    };
    let has_conftest = |file: &String| {
        let mut folders = files::upwards(files::parent(file));
        folders.any(|folder| files::within(job.folder, folder).is_some() && files::holds(folder, &["conftest.py"]))
    };
    if !job.args.is_empty() || files::PYTHON_MANIFESTS.iter().any(names_pytest) || found.iter().any(has_conftest) {
        return Ok(None);
    }
    let python = if child::environment(job.folder).is_some() { "python" } else { "python3" };
    let run = Run::new(python, job.folder).args(["-c", include_str!("driver.py")]);
    let run = run.args([job.filter, job.test].map(Option::unwrap_or_default)).paths(found);
    let ran = run.finish(job.deadline)?;

    let Ok(Report { needs_pytest, passed, failed, skipped, problems }) = serde_json::from_str(&ran.report) else {
        let errors = ran.code().map(|_| Failure::new(None, None, None, "unittest ended without a report."));
        return Ok(Some(tested("unittest", ran, Tally { errors: Vec::from_iter(errors), ..Tally::default() })));
    };
    let mut tally = Tally { passed, failed, skipped, ..Tally::default() };
    for (test, trace) in problems {
        let frames = frames(job.folder, &trace);
        let in_test = frames.iter().rfind(|(file, _)| test.is_some() && found.contains(file));
        let (file, line) = in_test.or(frames.last()).cloned().unzip();
        let mut message = exception(&trace);
        let raised = frames.last().filter(|(deepest, _)| Some(deepest) != file.as_ref());
        message.extend(raised.map(|(file, line)| format!("\nraised at {file}:{line}")));
        let list = if test.is_some() { &mut tally.failures } else { &mut tally.errors };
        list.push(Failure::new(test.as_deref(), file, line, &message));
    }
    Ok((!needs_pytest).then(|| tested("unittest", ran, tally)))
}

/// What follows a traceback's last frame, without the output that was kept for it.
fn exception(trace: &str) -> String {
    let trace =
        ["\nStdout:\n", "\nStderr:\n"].iter().fold(trace, |trace, end| trace.split(end).next().unwrap_or(trace));
    let last = trace.rsplit_once("\n  File \"").map_or(trace, |(_, last)| last.split_once('\n').unwrap_or_default().1);
    last.lines().skip_while(|line| line.starts_with(' ')).collect::<Vec<_>>().join("\n")
}
