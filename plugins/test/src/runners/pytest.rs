//! pytest, through its JUnit report.

use roxmltree::{Document, Node};
use toolcrib_checks::child::{self, REPORT, Run};
use toolcrib_checks::{files, text};
use toolcrib_sdk::{Error, Result, process};

use super::{Job, tested, unittest, without_tests};
use crate::outcome::{Failure, Tally, Tested};

const NONE_COLLECTED: i32 = 5;

pub(super) fn run(job: &Job<'_>) -> Result<Tested> {
    // A pytest from outside the environment would not see the project's packages.
    let run = match child::environment(job.folder) {
        None if process::which("pytest")?.is_some() => Run::new("pytest", job.folder),
        None => Run::new("python3", job.folder).args(["-m", "pytest"]),
        Some(_) => Run::new("python", job.folder).args(["-m", "pytest"]),
    };
    let run = run.args(["-q", "--tb=short", "--continue-on-collection-errors", "--override-ini=junit_family=xunit1"]);
    let id = job.target.zip(job.test).map(|(file, test)| format!("{file}::{test}"));
    let chosen = id.as_deref().or_else(|| job.tests());
    let run = run.option("--junitxml", Some(REPORT)).option("-k", job.filter).paths(chosen).args(job.args);
    let ran = run.finish(job.deadline)?;
    if ran.stderr.trim_end().ends_with("No module named pytest") {
        return match &unittest::test_files(job)?[..] {
            [] => Ok(without_tests("pytest")),
            found => unittest::run(job, found)?.ok_or_else(|| Error::not_found("pytest is not installed.")),
        };
    }
    let mut tally = Tally { found_none: ran.code() == Some(NONE_COLLECTED), ..Tally::default() };
    let Ok(document) = Document::parse(&ran.report) else {
        let (file, line) = frames(job.folder, &ran.stderr).pop().unzip();
        tally.errors.extend(ran.code().map(|_| Failure::new(None, file, line, "pytest ended without a report.")));
        return Ok(tested("pytest", ran, tally));
    };
    for case in document.descendants().filter(|node| node.has_tag_name("testcase") && node.has_attribute("name")) {
        let child = |name| case.children().find(|child| child.has_tag_name(name));
        match child("failure").or_else(|| child("error")) {
            Some(error) if error.attribute("message") == Some("collection failure") => {
                let trace = error.text().unwrap_or_default();
                let (file, line) = frames(job.folder, trace).pop().unzip();
                let file = file.or_else(|| files::resolve(job.folder, case.attribute("file")?));
                tally.errors.push(Failure::new(None, file, line, &explanation(trace)));
            }
            Some(problem) => {
                tally.failed += 1;
                tally.failures.push(failure(job.folder, case, problem));
            }
            None if child("skipped").is_some() => tally.skipped += 1,
            None => tally.passed += 1,
        }
    }
    // 2 is an interruption, 3 an internal error and 4 a wrong option.
    if matches!(ran.code(), Some(2..=4)) && tally.errors.is_empty() {
        tally.errors.push(Failure::new(None, None, None, "pytest stopped before it had run every test."));
    }
    Ok(tested("pytest", ran, tally))
}

fn failure(folder: &str, case: Node<'_, '_>, problem: Node<'_, '_>) -> Failure {
    let [name, class, named] = ["name", "classname", "file"].map(|key| case.attribute(key).unwrap_or_default());
    let (own, trace) = (files::resolve(folder, named), problem.text().unwrap_or_default());
    let frames = frames(folder, trace);
    // The report counts lines from 0.
    let defined = own.clone().zip(case.attribute("line").and_then(text::number).map(|line| line + 1));
    let in_test = frames.iter().rfind(|(file, _)| Some(file) == own.as_ref());
    let (file, line) = in_test.or(frames.last()).cloned().or(defined).unzip();
    let module = named.trim_end_matches(".py").replace('/', ".") + ".";
    let test = class
        .strip_prefix(&module)
        .map_or_else(|| name.to_owned(), |class| format!("{}::{name}", class.replace('.', "::")));
    let mut message = problem.attribute("message").map_or_else(|| explanation(trace), str::to_owned);
    let raised = frames.last().filter(|(deepest, _)| Some(deepest) != file.as_ref());
    message.extend(raised.map(|(file, line)| format!("\nraised at {file}:{line}")));
    Failure::new(Some(&test), file, line, &message)
}

/// The project's own places in a traceback, the deepest last.
pub(super) fn frames(folder: &str, trace: &str) -> Vec<(String, u64)> {
    let place = |line: &str| {
        let (file, line) = match line.split_once("File \"").and_then(|(_, rest)| rest.split_once("\", line ")) {
            Some((file, rest)) => (file, text::number(rest)?),
            None => text::located(line).filter(|_| !line.starts_with(' ')).map(|(file, line, _)| (file, line))?,
        };
        Some((files::resolve(folder, file)?, line))
    };
    trace.lines().filter_map(place).collect()
}

/// The lines that pytest marks as the error.
fn explanation(trace: &str) -> String {
    let marked: Vec<_> = trace.lines().filter_map(|line| line.strip_prefix("E   ")).collect();
    if marked.is_empty() { text::tail(trace, 5) } else { marked.join("\n") }
}
