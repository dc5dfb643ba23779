//! The `test` pack: run a project's tests.
//!
//! A run passes only if its runner's exit status and its report both say so.

mod arguments;
mod outcome;
mod projects;
mod runners;

use toolcrib_checks::changes::Changes;
use toolcrib_checks::child::Deadline;
use toolcrib_checks::scope::Scope;
use toolcrib_checks::{files, text};
use toolcrib_sdk::{Error, Output, Result};

use outcome::Outcome;
use projects::Project;

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn run(args: RunArgs) -> Result<Output> {
        let (path, test) = arguments::path_and_test(&args.path);
        let mut scope = scope(path, args.changed == Some(true))?;
        let (options, deadline) = (arguments::options(args.args.unwrap_or_default())?, Deadline::after(args.timeout));
        let pattern = test.filter(|_| files::has_extension(path, files::SCRIPTS)).map(arguments::script_pattern);
        // Only pytest takes an id. The others find a test by their filter.
        let (test, filter) = match (test, args.filter.as_deref().filter(|text| !text.is_empty())) {
            both if files::has_extension(path, &["py"]) => both,
            (Some(_), Some(_)) => return Err(Error::invalid("`path` names a test already. Leave out `filter`.")),
            (test, filter) => (None, pattern.as_deref().or(test).or(filter)),
        };
        let run = |project: &Project| {
            let (folder, target) = (project.folder.as_str(), project.target.as_deref());
            let job = runners::Job { folder, target, test, filter, args: &options, deadline };
            Outcome::of(project.runner, &job)
        };
        let mut tried = projects::around(&scope)?;
        let mut outcomes = tried.iter().map(run).collect::<Result<Vec<_>>>()?;

        // A manifest may be there only for tools, while the tests are further down.
        let mut below = projects::below(&scope, &tried)?;
        if outcomes.iter().all(Outcome::is_idle) {
            outcomes.extend(below.iter().map(run).collect::<Result<Vec<_>>>()?);
            tried.append(&mut below);
        }
        below.retain(|project| tried.iter().all(|other| other.runner.name != project.runner.name));
        scope.notes.extend(left_out(&below));

        // Or they are a Makefile's, which can be given no part of them to run.
        let idle =
            tried.iter().zip(&outcomes).filter(|(project, outcome)| outcome.is_idle() && project.target.is_none());
        let mut folders: Vec<_> = idle.map(|(project, _)| project.folder.clone()).collect();
        match &scope.changed {
            None if tried.is_empty() => folders.push(scope.folder().to_owned()),
            None if folders.len() < tried.len() => folders.clear(),
            _ => {}
        }
        if tried.is_empty() || (filter.is_none() && options.is_empty()) {
            for make in folders.iter().filter_map(|folder| projects::make(folder)) {
                if !tried.iter().any(|other| other.is(make.runner, &make.folder)) {
                    outcomes.push(run(&make)?);
                    tried.push(make);
                }
            }
        }
        if outcomes.is_empty() {
            return scope.nothing(
                "there is no Cargo.toml, go.mod, package.json, Python test, or Makefile with a `test` target. \
                 Use exec.run for another runner.",
            );
        }
        outcome::report(&outcomes, filter, &scope.notes)
    }
}

fn scope(path: &str, only_changed: bool) -> Result<Scope> {
    let mut scope = Scope::new(path, false)?;
    if !only_changed {
        return Ok(scope);
    }
    let mut changes = Changes::find()?;
    // Or a commit would hide the tests that it broke.
    if changes.as_ref().is_some_and(|changes| changes.misses_commits) {
        scope.notes.push("This branch has no upstream, so every project counts.".to_owned());
        changes = Some(Changes::since(None)?);
    }
    scope.only(changes.as_ref())
}

/// So that a pass is not taken to cover projects in other languages.
fn left_out(projects: &[Project]) -> Option<String> {
    let names: Vec<_> =
        projects.iter().map(|project| format!("{} in {}", project.runner.name, project.folder)).collect();
    (!names.is_empty())
        .then(|| format!("Not run: {}. `path` chooses another project.", text::clip(&names.join(", "), 300)))
}
