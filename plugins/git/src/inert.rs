//! Keeps a repository's config from starting programs in the safe tools.
//!
//! Such a program could neither write nor connect, but it could print a hidden file from history,
//! or a false diff.

use std::collections::BTreeSet;

use toolcrib_sdk::{Error, Result};

use crate::repo::Repo;

/// Options that go before any subcommand.
pub(crate) const OPTIONS: [&str; 12] = [
    "--no-pager",
    "--no-optional-locks",
    "-c",
    "core.fsmonitor=",
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "log.showSignature=false",
    "-c",
    "log.follow=false",
    "-c",
    "core.quotePath=false",
];

/// A partial clone fetches what it lacks, through whatever transport its config names.
pub(crate) const VARIABLES: [(&str, &str); 2] = [("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none")];

/// Options for whatever makes a diff. Git does not enter submodules, which have configs and hidden files of their own.
pub(crate) const DIFF: [&str; 6] = [
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--submodule=short",
    "--ignore-submodules=dirty",
    "--find-renames",
];

/// Options that turn off each filter that the repository defines. Git has no switch for them all.
pub(crate) fn without_filters(repo: &Repo) -> Result<Vec<String>> {
    let keys = repo.git("config").args(["-z", "--show-scope", "--name-only", "--get-regexp", r"^filter\."]).answer()?;
    let fields: Vec<_> = keys.as_deref().unwrap_or_default().split_terminator('\0').collect();
    let own = fields.chunks_exact(2).filter(|pair| !matches!(pair[0], "system" | "global"));
    let filters: BTreeSet<_> = own.filter_map(|pair| Some(pair[1].rsplit_once('.')?.0)).collect();
    let mut options = Vec::new();
    for filter in filters {
        if filter.contains(['=', char::REPLACEMENT_CHARACTER]) {
            return Err(Error::failed(format!(
                "The repository's config defines {filter:?}, which has a name that cannot be turned off for a safe \
                 tool. The user can rename it."
            )));
        }
        for setting in ["clean=", "smudge=", "process=", "required=false"] {
            options.extend(["-c".to_owned(), format!("{filter}.{setting}")]);
        }
    }
    Ok(options)
}
