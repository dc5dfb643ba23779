//! The table of linters.

mod clippy;
mod eslint;
mod golangci;
mod ruff;

use std::collections::BTreeMap;

use toolcrib_checks::child::Deadline;
use toolcrib_checks::files;
use toolcrib_checks::findings::Finding;
use toolcrib_checks::scope::Scope;
use toolcrib_sdk::Result;

/// So many names fit on a command line.
const FILES_AT_ONCE: usize = 1000;
const OFFLINE: &str = "Linters have no network. If a dependency is missing, fetch it with exec.run";

/// Files, by the folder of their nearest manifest.
pub(crate) type Projects<'a> = BTreeMap<Option<&'a str>, Vec<&'a str>>;

pub(crate) struct Linter {
    pub(crate) name: &'static str,
    pub(crate) extensions: &'static [&'static str],
    /// It runs in the nearest folder that has one.
    pub(crate) manifests: &'static [&'static str],
    /// What those are called, if it cannot do without.
    pub(crate) needs: Option<&'static str>,
    /// Joins the projects that one run covers.
    pub(crate) regroup: fn(&mut Projects<'_>, &Scope),
    /// What to do if it is missing.
    pub(crate) install: &'static str,
    pub(crate) run: fn(&Job<'_>) -> Result<Linted>,
}

pub(crate) static LINTERS: [Linter; 4] = [
    Linter {
        name: "clippy",
        extensions: &["rs"],
        manifests: &["Cargo.toml"],
        needs: Some("Cargo.toml"),
        regroup: clippy::regroup,
        install: "The user can add it with `rustup component add clippy`.",
        run: clippy::run,
    },
    Linter {
        name: "ruff",
        extensions: &["py", "pyi"],
        manifests: files::PYTHON_MANIFESTS,
        needs: None,
        regroup: |_, _| {},
        install: "Install it in the project's virtual environment: `pip install ruff`.",
        run: ruff::run,
    },
    Linter {
        name: "eslint",
        extensions: files::SCRIPTS,
        manifests: &[
            "eslint.config.js",
            "eslint.config.mjs",
            "eslint.config.cjs",
            "eslint.config.ts",
            "eslint.config.mts",
            "eslint.config.cts",
            ".eslintrc",
            ".eslintrc.js",
            ".eslintrc.cjs",
            ".eslintrc.json",
            ".eslintrc.yml",
            ".eslintrc.yaml",
        ],
        needs: Some("eslint.config.js"),
        regroup: |_, _| {},
        install: "Install the project's packages, as with `npm install`.",
        run: eslint::run,
    },
    Linter {
        name: "golangci-lint",
        extensions: &["go"],
        manifests: &["go.mod"],
        needs: Some("go.mod"),
        regroup: |_, _| {},
        install: "The user can install it, and put it on the PATH.",
        run: golangci::run,
    },
];

pub(crate) struct Job<'a> {
    pub(crate) folder: &'a str,
    pub(crate) files: &'a [&'a str],
    pub(crate) scratch: &'a str,
    pub(crate) deadline: Deadline,
}

#[derive(Default)]
pub(crate) struct Linted {
    pub(crate) findings: Vec<Finding>,
    /// Errors that kept it from going on. They count wherever they are.
    pub(crate) blockers: Vec<Finding>,
    pub(crate) notes: Vec<String>,
}
