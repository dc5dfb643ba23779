//! The table of runners.

mod cargo;
mod go;
mod javascript;
mod pytest;
mod unittest;

use toolcrib_checks::child::{Deadline, Ran, Run};
use toolcrib_checks::files;
use toolcrib_sdk::{Error, Result, workspace};

use crate::outcome::{Tally, Tested};

pub(crate) struct Runner {
    pub(crate) name: &'static str,
    pub(crate) manifests: &'static [&'static str],
    pub(crate) extensions: &'static [&'static str],
    /// Whether test files alone make a project.
    needs_no_manifest: bool,
    /// Whether a run in this folder includes the projects below it.
    pub(crate) reaches_down: fn(&str) -> bool,
    /// What to do if it is missing.
    pub(crate) install: &'static str,
    pub(crate) run: fn(&Job<'_>) -> Result<Tested>,
}

pub(crate) static RUNNERS: [Runner; 4] = [
    Runner {
        name: "cargo",
        manifests: &["Cargo.toml"],
        extensions: &["rs"],
        needs_no_manifest: false,
        reaches_down: files::is_cargo_workspace,
        install: "The user can install Rust with rustup.",
        run: cargo::run,
    },
    Runner {
        name: "go",
        manifests: &["go.mod"],
        extensions: &["go"],
        needs_no_manifest: false,
        reaches_down: |_| false,
        install: "The user can install Go.",
        run: go::run,
    },
    Runner {
        name: "pytest",
        manifests: files::PYTHON_MANIFESTS,
        extensions: &["py"],
        needs_no_manifest: true,
        reaches_down: |_| false,
        install: "Install it in the project's virtual environment: `pip install pytest`.",
        run: pytest::run,
    },
    Runner {
        name: "node",
        manifests: &["package.json"],
        extensions: files::SCRIPTS,
        needs_no_manifest: true,
        reaches_down: |_| false,
        install: "Install the project's packages, as with `npm install`.",
        run: javascript::run,
    },
];

/// For a project that none of those knows.
pub(crate) static MAKE: Runner = Runner {
    name: "make",
    manifests: &["GNUmakefile", "makefile", "Makefile"],
    extensions: &[],
    needs_no_manifest: false,
    reaches_down: |_| false,
    install: "The user can install make.",
    run: |job| job.unknown("make test", Run::new("make", job.folder).args(["test"])),
};

impl Runner {
    pub(crate) fn is_loose_in(&self, all: &[String]) -> bool {
        self.needs_no_manifest
            && all.iter().any(|file| files::has_extension(file, self.extensions) && files::is_test(file))
    }
}

pub(crate) struct Job<'a> {
    pub(crate) folder: &'a str,
    pub(crate) target: Option<&'a str>,
    /// One test of the target, as pytest names it.
    pub(crate) test: Option<&'a str>,
    pub(crate) filter: Option<&'a str>,
    pub(crate) args: &'a [String],
    pub(crate) deadline: Deadline,
}

impl Job<'_> {
    fn targets_a_folder(&self) -> bool {
        self.target.is_some_and(|path| workspace::stat(path).is_ok_and(|found| found.kind == workspace::Kind::Folder))
    }

    /// The target, unless it is a file of other code than tests, which stands for its whole project.
    fn tests(&self) -> Option<&str> {
        self.target.filter(|path| files::is_test(path) || self.targets_a_folder())
    }

    /// The test files with these endings, in the target or else the project.
    fn test_files(&self, extensions: &[&str]) -> Result<Vec<String>> {
        let all = files::under(self.tests().unwrap_or(self.folder))?;
        Ok(all.into_iter().filter(|file| files::has_extension(file, extensions) && files::is_test(file)).collect())
    }

    /// Runs a command that says no more than its exit status.
    fn unknown(&self, name: &'static str, run: Run) -> Result<Tested> {
        if self.filter.is_some() {
            return Err(Error::invalid(format!("`filter` means nothing to `{name}`. Give its own option in `args`.")));
        }
        let mut ran = run.args(self.args).finish(self.deadline)?;
        ran.notes.extend(self.target.map(|_| format!("`{name}` runs all of the project's tests.")));
        Ok(Tested { name, ran: Some(ran), tally: None })
    }
}

fn tested(name: &'static str, ran: Ran, tally: Tally) -> Tested {
    Tested { name, ran: Some(ran), tally: Some(tally) }
}

fn without_tests(name: &'static str) -> Tested {
    Tested { name, ran: None, tally: None }
}
