//! `go test -json`.

use std::collections::{BTreeMap, BTreeSet};

use toolcrib_checks::child::Run;
use toolcrib_checks::{files, objects, string, text};
use toolcrib_sdk::Result;

use super::{Job, tested};
use crate::outcome::{Failure, Tally, Tested};

pub(super) fn run(job: &Job<'_>) -> Result<Tested> {
    let packages = match job.target {
        Some(folder) if job.targets_a_folder() => format!("{}/...", files::argument(job.folder, folder)),
        Some(file) if files::has_extension(file, &["go"]) => files::argument(job.folder, files::parent(file)),
        _ => "./...".to_owned(),
    };
    let run = Run::new("go", job.folder).args(["test", "-json"]).option("-run", job.filter);
    let mut ran = run.args([packages]).args(job.args).finish(job.deadline)?;

    let manifest = files::read(&files::join(job.folder, "go.mod")).unwrap_or_default();
    let module = manifest.lines().find_map(|line| line.strip_prefix("module ")?.split_whitespace().next());
    let folder_of = |package: &str| match module.and_then(|module| files::within(module.trim_matches('"'), package)) {
        Some(rest) if !rest.is_empty() => files::join(job.folder, rest),
        _ => job.folder.to_owned(),
    };
    let (mut tally, mut shown, mut built) = (Tally::default(), String::new(), ran.stderr.clone());
    // What each package, and each test that has not ended, has printed.
    let mut printed = BTreeMap::<(String, String), String>::new();
    // Packages, and tests, with a failed test in them.
    let mut explained = BTreeSet::new();
    for event in objects(&ran.stdout) {
        let (package, test, output) = (string(&event["Package"]), string(&event["Test"]), string(&event["Output"]));
        let key = (package.to_owned(), test.to_owned());
        match (string(&event["Action"]), test) {
            ("build-output", _) => built += output,
            ("output", _) if !output.starts_with("=== ") => {
                shown += output;
                *printed.entry(key).or_default() += output;
            }
            ("run", _) => drop(printed.insert(key, String::new())),
            ("pass" | "skip", "") => {}
            (action @ ("pass" | "skip"), _) => {
                printed.remove(&key);
                *(if action == "pass" { &mut tally.passed } else { &mut tally.skipped }) += 1;
            }
            ("fail", "") => {
                let own = printed.remove(&key).unwrap_or_default();
                let unended: Vec<_> = printed.extract_if(.., |(other, _), _| other == package).collect();
                for ((_, test), output) in &unended {
                    let said = format!("It never ended.\n{output}");
                    tally.errors.push(failure(&folder_of(package), Some(test), &said));
                }
                if unended.is_empty() && !explained.contains(&key) && !own.contains(" failed]") {
                    tally.errors.push(failure(&folder_of(package), None, &own));
                }
            }
            ("fail", _) => {
                let output = printed.remove(&key).unwrap_or_default();
                // A test whose subtest failed is no second failure, unless it has more to say.
                if !explained.contains(&key) || output.lines().any(is_said) {
                    tally.failed += 1;
                    tally.failures.push(failure(&folder_of(package), Some(test), &output));
                }
                let outer = test.match_indices('/').map(|(at, _)| &test[..at]).chain([""]);
                explained.extend(outer.map(|outer| (package.to_owned(), outer.to_owned())));
            }
            _ => {}
        }
    }
    if ran.code() != Some(0) {
        for error in built.lines().filter_map(|line| Failure::of_compiler(job.folder, line)) {
            tally.errors.extend((!tally.errors.contains(&error)).then_some(error));
        }
        if tally.errors.is_empty() && shown.lines().any(|line| line.starts_with("FAIL") && line.ends_with(" failed]")) {
            tally.errors.push(Failure::new(None, None, None, &built));
        }
    }
    tally.found_none = ran.stderr.contains("no packages to test");
    (ran.stdout, ran.stderr) = (shown, built);
    Ok(tested("go", ran, tally))
}

fn is_said(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with("--- ")
}

/// A test logs as `a_test.go:12: message`, and a panic's frames have whole paths.
fn failure(folder: &str, test: Option<&str>, output: &str) -> Failure {
    let from_panic = output.find("panic: ").map_or(output, |at| &output[at..]);
    let mut places = from_panic.lines().filter_map(text::located);
    let (file, line) = places.find_map(|(file, line, _)| Some((files::resolve(folder, file)?, line))).unzip();
    let said = output.lines().filter(|line| is_said(line)).take_while(|line| !line.starts_with("goroutine "));
    let said: Vec<_> = said.map(str::trim).collect();
    let said = said.join("\n");
    let own = file.as_deref().zip(line).map(|(file, line)| format!("{}:{line}: ", files::name(file)));
    Failure::new(test, file, line, own.and_then(|own| said.strip_prefix(&own)).unwrap_or(&said))
}
