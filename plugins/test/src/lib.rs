//! The `test` pack: run a project's tests.
//!
//! A run passes only if its runner's exit status and its report both say so.

mod outcome;
mod projects;
mod runners;

use toolcrib_checks::child::Deadline;
use toolcrib_checks::scope::Scope;
use toolcrib_sdk::{Output, Result};

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn run(args: RunArgs) -> Result<Output> {
        let scope = Scope::new(&args.path, args.changed == Some(true))?;
        let projects = projects::find(&scope)?;
        if projects.is_empty() {
            return scope.nothing(
                "there is no Cargo.toml, go.mod, package.json, Python test, or Makefile with a `test` target. \
                 Use exec.run for another runner.",
            );
        }
        let (filter, deadline) =
            (args.filter.as_deref().filter(|text| !text.is_empty()), Deadline::after(args.timeout));
        let run = |project: &projects::Project| {
            let (folder, target) = (project.folder.as_str(), project.target.as_deref());
            let job = runners::Job { folder, target, filter, args: args.args.as_deref().unwrap_or_default(), deadline };
            outcome::Outcome::of(project.runner, &job)
        };
        outcome::report(&projects.iter().map(run).collect::<Result<Vec<_>>>()?, filter, &scope.notes)
    }
}
