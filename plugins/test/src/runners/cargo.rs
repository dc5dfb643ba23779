//! `cargo test`. The stable test harness prints only text.

use toolcrib_checks::child::Run;
use toolcrib_checks::{files, text};
use toolcrib_sdk::workspace::{self, SearchOptions, Selection};
use toolcrib_sdk::{Error, Result};

use super::{Job, tested};
use crate::outcome::{Failure, Tally, Tested};

/// Each search is a pass over the project.
const MOST_SEARCHED: usize = 50;

pub(super) fn run(job: &Job<'_>) -> Result<Tested> {
    if job.filter.is_some_and(|filter| filter.starts_with('-')) {
        return Err(Error::invalid(
            "`filter` is a part of a test's name, and cannot start with `-`. Options go in `args`.",
        ));
    }
    let tests = files::join(job.folder, "tests");
    let one =
        job.target.filter(|path| files::parent(path) == tests).and_then(|path| files::name(path).strip_suffix(".rs"));
    let chooses = job.args.iter().any(|arg| ["-p", "--package", "--workspace"].iter().any(|own| arg.starts_with(own)));
    let is_whole = job.target.is_none() && !chooses && files::is_cargo_workspace(job.folder);
    let run = Run::new("cargo", job.folder).args(["test", "--no-fail-fast", "--message-format=short"]);
    let run = run.args(is_whole.then_some("--workspace")).option("--test", one).args(job.filter).args(job.args);
    let mut ran = run.finish(job.deadline)?;

    let mut tally = read(job.folder, &ran.stdout, &ran.stderr);
    for line in ran.stderr.lines() {
        let error = match text::located(line) {
            Some((_, _, message)) if message.starts_with("error") => Failure::of_compiler(job.folder, line),
            _ if line.contains("process didn't exit successfully") && line.contains("(signal: ") => {
                let cause =
                    ran.stderr.lines().find(|line| line.ends_with("has overflowed its stack")).unwrap_or_default();
                let signal = &line[line.rfind("(signal: ").unwrap_or(0)..];
                Some(Failure::new(None, None, None, &format!("A test program crashed {signal}\n{cause}")))
            }
            _ => None,
        };
        tally.errors.extend(error.filter(|error| !tally.errors.contains(error)));
    }
    let count = |is: fn(&str) -> bool| ran.stdout.lines().filter(|line| is(line)).count();
    let begun = count(|line| line.strip_prefix("running ").and_then(text::number).is_some() && line.contains(" test"));
    if begun > count(|line| line.starts_with("test result: ")) && tally.errors.is_empty() && ran.code().is_some() {
        tally.errors.push(Failure::new(None, None, None, "A test program exited before its tests had ended."));
    }
    if !tally.failures.is_empty() && tally.errors.is_empty() {
        ran.stderr.clear();
    }
    Ok(tested("cargo", ran, tally))
}

fn read(folder: &str, stdout: &str, stderr: &str) -> Tally {
    let (mut tally, mut lines) = (Tally::default(), stdout.lines().peekable());
    // Since the last summary: what each failed test printed, and the latest list of their names.
    let (mut printed, mut names) = (Vec::<(&str, String)>::new(), Vec::new());
    while let Some(line) = lines.next() {
        if let Some(name) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
            let goes_on = |line: &&str| !line.ends_with(" stdout ----") && *line != "failures:";
            printed.push((name, std::iter::from_fn(|| lines.next_if(goes_on)).collect::<Vec<_>>().join("\n")));
        } else if line == "failures:" {
            names = std::iter::from_fn(|| lines.next_if(|line| line.starts_with("    "))).map(str::trim).collect();
        } else if let Some(summary) = line.strip_prefix("test result: ") {
            let words: Vec<_> = summary.split([' ', ';']).collect();
            let count = |what| words.windows(2).find(|pair| pair[1] == what).and_then(|pair| text::number(pair[0]));
            tally.passed += count("passed").unwrap_or(0);
            tally.failed += count("failed").unwrap_or(0);
            tally.skipped += count("ignored").unwrap_or(0);
            for name in names.drain(..) {
                // With `--nocapture`, a panic is on stderr.
                let uncaptured = || stderr.find(&format!("thread '{name}'")).map_or("", |at| &stderr[at..]);
                let output = printed.iter().find(|(test, _)| *test == name).map_or_else(uncaptured, |(_, text)| text);
                tally.failures.push(failure(folder, name, output, tally.failures.len() < MOST_SEARCHED));
            }
            printed.clear();
        }
    }
    tally
}

fn failure(folder: &str, name: &str, output: &str, may_search: bool) -> Failure {
    let own = output.rfind(&format!("thread '{name}'")).unwrap_or(0);
    let panic = output[own..].split_once(" panicked at ").map(|(_, rest)| rest.split_once('\n').unwrap_or((rest, "")));
    let is_said =
        |line: &&str| !["note: run with `RUST_BACKTRACE", "stack backtrace:"].iter().any(|end| line.starts_with(end));
    let message =
        panic.map_or(output, |(_, message)| message).lines().take_while(is_said).collect::<Vec<_>>().join("\n");
    let in_project = |file, line| Some((files::resolve(folder, file)?, line));
    // A documentation test is named `src/lib.rs - add (line 3)`.
    let documented =
        name.split_once(" - ").and_then(|(file, rest)| in_project(file, text::number(rest.rsplit_once("(line ")?.1)?));
    let place = documented
        .or_else(|| text::located(panic?.0).and_then(|(file, line, _)| in_project(file, line)))
        .or_else(|| may_search.then(|| definition(folder, name))?);
    let (file, line) = place.unzip();
    Failure::new(Some(name), file, line, &message)
}

/// Where a test that did not panic in the project is, if only one function has its name.
fn definition(folder: &str, test: &str) -> Option<(String, u64)> {
    let (selection, options) =
        (Selection::new(folder), SearchOptions::new(&format!("fn {}(", test.rsplit("::").next()?)));
    selection.glob("*.rs");
    options.literal();
    let found = workspace::search(&selection, &options).ok().filter(|found| found.total_lines == 1)?;
    let file = found.files.into_iter().next()?;
    Some((file.path, file.lines.first()?.number))
}
