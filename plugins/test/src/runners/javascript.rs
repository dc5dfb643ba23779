//! vitest, jest and `node --test`: whichever package.json names.

use toolcrib_checks::child::{REPORT, Run};
use toolcrib_checks::{each, files, objects, string, text};
use toolcrib_sdk::{Error, Result, Value};

use super::{Job, tested, without_tests};
use crate::outcome::{Failure, Tally, Tested};

/// A runner that writes jest's report.
struct Jestlike {
    name: &'static str,
    options: &'static [&'static str],
    /// The option that names the report's file.
    report: &'static str,
}

const JESTLIKE: [Jestlike; 2] = [
    Jestlike {
        name: "vitest",
        options: &["run", "--reporter=dot", "--reporter=json", "--passWithNoTests"],
        report: "--outputFile.json",
    },
    Jestlike {
        name: "jest",
        options: &["--ci", "--json", "--testLocationInResults", "--passWithNoTests"],
        report: "--outputFile",
    },
];
/// Words of a script that are given anyway, or would keep the runner from ending.
const LEFT_OUT: [&str; 8] = ["run", "--run", "watch", "--watch", "--watchAll", "--ci", "--passWithNoTests", "--test"];

/// A `test` script that is one plain command, whose variables and options are kept.
#[derive(Default)]
struct Script<'a> {
    env: Vec<(&'a str, &'a str)>,
    program: &'a str,
    words: Vec<&'a str>,
}

impl<'a> Script<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        if text.contains(|c| "&|;<>$`'\"\\(*".contains(c)) {
            return None;
        }
        let mut words = text.split_whitespace().skip_while(|word| *word == "cross-env").peekable();
        let env = std::iter::from_fn(|| words.next_if(|word| word.contains('='))?.split_once('=')).collect();
        let (program, mut kept) = (words.find(|word| *word != "npx")?, Vec::new());
        while let Some(word) = words.next() {
            // Node's reporters are replaced, and the value of such an option may be the next word.
            if !word.starts_with("--test-reporter") {
                kept.push(word);
            } else if !word.contains('=') {
                words.next();
            }
        }
        Some(Self { env, program, words: kept })
    }

    fn start(&self, program: &str, folder: &str) -> Run {
        self.env.iter().fold(Run::new(program, folder), |run, (name, value)| run.env(name, value))
    }

    fn rest(&self) -> impl Iterator<Item = &'a str> {
        self.words.iter().copied().filter(|word| !LEFT_OUT.contains(word))
    }
}

pub(super) fn run(job: &Job<'_>) -> Result<Tested> {
    let path = files::join(job.folder, "package.json");
    let manifest = files::read(&path).map(|text| text.parse::<Value>()).transpose();
    let manifest =
        manifest.map_err(|error| Error::failed(format!("{path} is not JSON: {error}.")))?.unwrap_or_default();
    let text = Some(string(&manifest["scripts"]["test"]))
        .filter(|text| !text.is_empty() && !text.contains("no test specified"));
    // A script that does more is the project's word on what passing means, unless only some tests are wanted.
    let is_narrowed = job.filter.is_some() || job.tests().is_some();
    let has_steps = ["pretest", "posttest"].iter().any(|name| manifest["scripts"].get(name).is_some());
    let script = text.filter(|_| is_narrowed || !has_steps).and_then(Script::parse).unwrap_or_default();
    if let Some(runner) = JESTLIKE.iter().find(|runner| runner.name == script.program) {
        return jestlike(job, runner, &script);
    }
    if script.program == "node" && script.words.contains(&"--test") {
        return node(job, &script);
    }
    let is_named = |name: &str| {
        ["devDependencies", "dependencies"].iter().any(|table| manifest[table].get(name).is_some())
            || text.is_some_and(|text| text.split_whitespace().any(|word| word == name))
    };
    match JESTLIKE.iter().find(|runner| is_named(runner.name)) {
        Some(runner) if text.is_none() || is_narrowed => jestlike(job, runner, &Script::default()),
        None if text.is_none() || (is_narrowed && is_named("--test")) => node(job, &Script::default()),
        _ => job.unknown("npm test", Run::new("npm", job.folder).env("CI", "1").args(["test", "--"])),
    }
}

fn jestlike(job: &Job<'_>, runner: &Jestlike, script: &Script<'_>) -> Result<Tested> {
    let run = script.start(runner.name, job.folder).args(runner.options).paths(job.tests());
    let run = run.option(runner.report, Some(REPORT)).args(script.rest()).option("--testNamePattern", job.filter);
    let mut ran = run.args(job.args).finish(job.deadline)?;
    for stream in [&mut ran.stdout, &mut ran.stderr] {
        *stream = stream.split_inclusive('\n').filter(|line| !line.contains("/dev/fd/")).collect();
    }
    let (report, mut tally) = (ran.report.parse::<Value>().unwrap_or_default(), Tally::default());
    if report.is_null() && ran.code().is_some() {
        tally.errors.push(Failure::new(None, None, None, &format!("{} ended without a report.", runner.name)));
    }
    for suite in each(&report["testResults"]) {
        let (file, failed_before) = (string(&suite["name"]), tally.failed);
        for test in each(&suite["assertionResults"]) {
            match string(&test["status"]) {
                "passed" => tally.passed += 1,
                "failed" => {
                    let names: Vec<_> = each(&test["ancestorTitles"]).chain([&test["title"]]).map(string).collect();
                    let said = string(&test["failureMessages"][0]);
                    let line = line_in(said, file).or(test["location"]["line"].as_u64());
                    tally.failed += 1;
                    tally.failures.push(failure(job, Some(&names.join(" > ")), file, line, said));
                }
                _ => tally.skipped += 1,
            }
        }
        if suite["status"] == "failed" && tally.failed == failed_before {
            let said = string(&suite["message"]);
            let line = line_in(said, file).or_else(|| line_in(&ran.stderr, file));
            // Jest puts a page of advice first.
            let said = said.split_once("Details:").map_or(said, |(_, details)| details);
            tally.errors.push(failure(job, None, file, line, said));
        }
    }
    Ok(tested(runner.name, ran, tally))
}

fn node(job: &Job<'_>, script: &Script<'_>) -> Result<Tested> {
    // From version 22 on, node does not look into a folder that it is given.
    let found = job.test_files(files::SCRIPTS)?;
    if found.is_empty() && (script.program.is_empty() || job.tests().is_some()) {
        return Ok(without_tests("node"));
    }
    let source: String = include_bytes!("reporter.mjs").iter().map(|byte| format!("%{byte:02x}")).collect();
    let run =
        script.start("node", job.folder).args(["--test", &format!("--test-reporter=data:text/javascript,{source}")]);
    let run =
        run.args(["--test-reporter-destination=stdout", "--test-reporter=dot", "--test-reporter-destination=stderr"]);
    let is_replaced = |word: &str| {
        let is_tests =
            || !word.starts_with('-') && (files::is_test(word) || word.trim_end_matches('/').ends_with("test"));
        job.tests().is_some() && is_tests()
    };
    let run = run
        .option("--test-name-pattern", job.filter.map(own_name))
        .args(job.args)
        .args(script.rest().filter(|word| !is_replaced(word)));
    let mut ran = run.paths(found.iter().filter(|_| job.tests().is_some())).finish(job.deadline)?;
    let mut tally = Tally::default();
    for event in objects(&std::mem::take(&mut ran.stdout)) {
        let [name, file, said, stack] = ["name", "file", "message", "stack"].map(|key| string(&event[key]));
        let file = file.trim_start_matches("file://");
        match string(&event["status"]) {
            "passed" => tally.passed += 1,
            "skipped" => tally.skipped += 1,
            "error" => tally.errors.push(failure(job, None, file, line_in(said, file), said)),
            _ => {
                tally.failed += 1;
                tally.failures.push(failure(
                    job,
                    Some(name),
                    file,
                    line_in(stack, file).or(event["line"].as_u64()),
                    said,
                ));
            }
        }
    }
    if !tally.failures.is_empty() || !tally.errors.is_empty() {
        ran.stderr.clear();
    }
    Ok(tested("node", ran, tally))
}

/// A test as a failure names it, without its suites. A pattern with alternatives is the user's own, and stays whole.
fn own_name(filter: &str) -> &str {
    if filter.contains('|') { filter } else { crate::arguments::without_suites(filter) }
}

fn failure(job: &Job<'_>, test: Option<&str>, file: &str, line: Option<u64>, said: &str) -> Failure {
    let lines = said.lines().map(str::trim).take_while(|line| !line.starts_with("at "));
    Failure::new(test, files::resolve(job.folder, file), line, &lines.collect::<Vec<_>>().join("\n"))
}

/// The first line of the file that a stack names, or that Babel does, as `file: message (line:column)`.
fn line_in(stack: &str, file: &str) -> Option<u64> {
    let mut after = stack.split(&format!("{}:", files::name(file))).skip(1).collect::<Vec<_>>().into_iter();
    after.find_map(|rest| text::number(rest).or_else(|| text::number(rest.lines().next()?.rsplit_once('(')?.1)))
}
