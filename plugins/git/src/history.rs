//! `git.diff` and `git.log`.

use toolcrib_sdk::{Error, Result};

use crate::repo::Repo;
use crate::run::Git;
use crate::{DiffArgs, LogArgs, hidden, inert};

/// Id, date, author, names and subject.
pub(crate) const HEADLINE: &str = "%h %as %an%d: %s";

/// What is shown of each change.
#[derive(Clone, Copy)]
pub(crate) enum Detail {
    Counts,
    Patch { context: u64 },
}

impl Detail {
    pub(crate) fn new(stat: Option<bool>, context: u64) -> Self {
        if stat == Some(true) { Self::Counts } else { Self::Patch { context } }
    }

    fn show(self, git: Git<'_>, pathspecs: &[String]) -> Result<String> {
        let git = match self {
            Self::Counts => git.args(["--numstat", "--shortstat"]),
            Self::Patch { context } => {
                git.args([&format!("--unified={context}"), "--src-prefix=a/", "--dst-prefix=b/"])
            }
        };
        let text = git.arg("--relative").paths(pathspecs).shown()?;
        // The blob ids after each file's header cost tokens, and no tool takes them.
        let mut in_header = false;
        let lines = text.split_inclusive('\n').filter(|line| {
            in_header = line.starts_with("diff --") || (in_header && !line.starts_with("@@") && *line != "\n");
            !(in_header && line.starts_with("index "))
        });
        Ok(lines.collect())
    }
}

pub(crate) fn diff(repo: &Repo, args: &DiffArgs) -> Result<String> {
    let range = args.revision.as_deref().map(|revision| repo.range(revision)).transpose()?;
    let staged = args.staged == Some(true);
    if staged && range.as_ref().is_some_and(|range| range.contains("..")) {
        return Err(Error::invalid("`staged` compares with one commit, not a range. Leave one of the two out."));
    }
    let diff = || repo.git("diff").args(inert::DIFF).flag("--cached", args.staged).args(&range);
    let mut pathspecs = repo.pathspecs(args.paths.as_deref())?;
    hidden::exclude_from_diff(repo, diff(), &mut pathspecs)?;
    let text = Detail::new(args.stat, args.context).show(diff(), &pathspecs)?;
    if text.is_empty() {
        repo.note_missing(args.paths.as_deref());
    }
    Ok(match (text.is_empty(), &range) {
        (false, _) => text,
        (true, Some(_)) => "No differences.".to_owned(),
        (true, None) if staged => "Nothing is staged.".to_owned(),
        (true, None) => "No unstaged changes. git.status lists staged and untracked files.".to_owned(),
    })
}

pub(crate) fn log(repo: &Repo, args: &LogArgs) -> Result<String> {
    let pathspecs = repo.pathspecs(args.paths.as_deref())?;
    // Any pathspec, even `.`, makes git pass over merges and empty commits.
    let filter: &[String] = if pathspecs == ["."] && repo.prefix().is_empty() { &[] } else { &pathspecs };
    let git = repo.git("log").args(["--no-color", "--fixed-strings", "--regexp-ignore-case", "--encoding=UTF-8", "-z"]);
    let git = git.args([format!("--format=%H {HEADLINE}"), format!("--skip={}", args.offset.saturating_sub(1))]);
    let git = git.option("--author", args.author.as_deref()).option("--grep", args.grep.as_deref());
    let git = git.option("--since", args.since.as_deref()).arg(format!("--max-count={}", args.limit + 1));
    let listed = git.arg(repo.range(&args.revision)?).paths(filter).text()?;

    let mut found: Vec<_> = listed.split_terminator('\0').filter_map(|line| line.split_once(' ')).collect();
    if found.len() as u64 > args.limit {
        found.pop();
        repo.note(format!("[More commits follow: offset={}]", args.offset + args.limit));
    }
    let (ids, headlines): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    match (args.patch, args.stat) {
        _ if ids.is_empty() => {
            repo.note_missing(args.paths.as_deref());
            Ok("No commits match.".to_owned())
        }
        (Some(true), _) => commits(repo, &ids, Detail::new(None, 3), pathspecs),
        (_, Some(true)) => commits(repo, &ids, Detail::Counts, pathspecs),
        _ => Ok(headlines.join("\n")),
    }
}

/// Each commit's message and changes. Those of a merge are against its first parent.
pub(crate) fn commits(repo: &Repo, ids: &[&str], detail: Detail, mut pathspecs: Vec<String>) -> Result<String> {
    let options = ["--no-walk=unsorted", "--sparse", "--full-history", "--root", "--diff-merges=first-parent"];
    let log = |format: &str| {
        let git = repo.git("log").args(inert::DIFF).args(options).arg("--encoding=UTF-8");
        git.option("--format", Some(format)).args(ids.iter().copied())
    };
    hidden::exclude_from_diff(repo, log(""), &mut pathspecs)?;
    detail.show(log(&format!("{HEADLINE}%n%w(0,4,4)%b%-C()")), &pathspecs)
}
