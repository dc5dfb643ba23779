//! Python's own unittest, through what it prints.

use toolcrib_checks::child::{self, Run};
use toolcrib_checks::files;
use toolcrib_sdk::Result;

use super::pytest::frames;
use super::{Job, tested};
use crate::outcome::{Failure, Tally, Tested};

/// Whether unittest would run all that pytest would. It passes over other tests in silence.
pub(super) fn suffices(file: &str) -> bool {
    let is_pytests = |line: &str| {
        let class = line.strip_prefix("class Test").map(|rest| rest.split_once('(').map(|(_, bases)| bases));
        line.starts_with("def test")
            || line.starts_with("async def test")
            || class.is_some_and(|bases| !bases.is_some_and(|bases| bases.contains("TestCase")))
    };
    files::read(file)
        .is_some_and(|text| text.contains("TestCase") && !text.contains("pytest") && !text.lines().any(is_pytests))
}

pub(super) fn run(job: &Job<'_>, found: &[String]) -> Result<Tested> {
    let python = if child::environment(job.folder).is_some() { "python" } else { "python3" };
    let name = |file: &String| {
        let module = files::within(job.folder, file).unwrap_or(file).trim_end_matches(".py").replace('/', ".");
        job.test.iter().fold(module, |module, test| format!("{module}.{}", test.replace("::", ".")))
    };
    let run = Run::new(python, job.folder).args(["-m", "unittest", "--buffer"]);
    let run = run.args(job.filter.map(|filter| format!("-k={filter}"))).args(job.args);
    let ran = run.args(["--"]).args(found.iter().map(name)).finish(job.deadline)?;

    let mut tally = Tally::default();
    let rule = format!("\n{}\n", "-".repeat(70));
    let Some((blocks, summary)) = ran.stderr.rsplit_once(&format!("{rule}Ran ")) else {
        let (file, line) = frames(job.folder, &ran.stderr).pop().unzip();
        tally.errors.extend(ran.code().map(|_| Failure::new(None, file, line, "unittest ended without a report.")));
        return Ok(tested("unittest", ran, tally));
    };
    let mut failed = Vec::new();
    for block in blocks.split(&format!("{}\n", "=".repeat(70))).skip(1) {
        let (head, trace) = block.split_once(&rule).unwrap_or((block, ""));
        let id = head.split(['(', ')']).nth(1).unwrap_or_default();
        let frames = frames(job.folder, trace);
        let (file, line) = frames.iter().rfind(|(file, _)| found.contains(file)).or(frames.last()).cloned().unzip();
        let mut message = exception(trace);
        let raised = frames.last().filter(|(deepest, _)| Some(deepest) != file.as_ref());
        message.extend(raised.map(|(file, line)| format!("\nraised at {file}:{line}")));
        // Before Python 3.11 the brackets hold only the class.
        let method = head.split_once(": ").and_then(|(_, rest)| rest.split(' ').next()).unwrap_or_default();
        let class = id.strip_suffix(&format!(".{method}")).unwrap_or(id).rsplit('.').next().unwrap_or_default();
        if class == "_FailedTest" || method.starts_with("setUp") || method.starts_with("tearDown") {
            tally.errors.push(Failure::new(None, file, line, &message));
        } else {
            tally.failures.push(Failure::new(Some(&format!("{class}::{method}")), file, line, &message));
            // Each subtest has a block of its own.
            failed.push((id, method));
        }
    }
    failed.dedup();
    let count = |label: &str| summary.split_once(label).and_then(|(_, rest)| toolcrib_checks::text::number(rest));
    let all = count("").unwrap_or_default();
    tally.failed = failed.len() as u64;
    tally.skipped = count("skipped=").unwrap_or_default() + count("expected failures=").unwrap_or_default();
    tally.passed = all.saturating_sub(tally.failed + tally.skipped + tally.errors.len() as u64);
    tally.found_none = all == 0;
    Ok(tested("unittest", ran, tally))
}

/// What follows a traceback's last frame, without the output that was kept for it.
fn exception(trace: &str) -> String {
    let trace =
        ["\nStdout:\n", "\nStderr:\n"].iter().fold(trace, |trace, end| trace.split(end).next().unwrap_or(trace));
    let last = trace.rsplit_once("\n  File \"").map_or(trace, |(_, last)| last.split_once('\n').unwrap_or_default().1);
    last.lines().skip_while(|line| line.starts_with(' ')).collect::<Vec<_>>().join("\n")
}
