//! `git.add`, `git.commit`, `git.stash` and `git.restore`.

use toolcrib_sdk::{Error, Result};

use crate::history::HEADLINE;
use crate::repo::Repo;
use crate::run::joined;
use crate::{AddArgs, CommitArgs, RestoreArgs, StashAction, StashArgs, hidden, status};

/// The model's paths, or the whole folder, less the hidden files there.
fn visible(repo: &Repo, paths: Option<&[String]>) -> Result<Vec<String>> {
    let mut pathspecs = repo.pathspecs(paths)?;
    hidden::exclude_from_change(repo, &mut pathspecs)?;
    Ok(pathspecs)
}

pub(crate) fn add(repo: &Repo, args: &AddArgs) -> Result<String> {
    let said = repo.git("add").arg("--all").paths(&visible(repo, Some(&args.paths))?).said()?;
    Ok(joined([&*said, &status::whole(repo)?]))
}

pub(crate) fn commit(repo: &Repo, args: &CommitArgs) -> Result<String> {
    let message = args.message.as_deref().filter(|message| !message.trim().is_empty());
    if message.is_none() && args.amend != Some(true) {
        return Err(Error::invalid("A commit needs a `message`."));
    }
    let mut only = Vec::new();
    match (args.paths.as_deref().filter(|paths| !paths.is_empty()), args.all == Some(true)) {
        (Some(_), true) => return Err(Error::invalid("Give `paths` or `all`, not both.")),
        (Some(paths), false) => {
            only = visible(repo, Some(paths))?;
            // `git commit` takes only files that git knows, and `git add` none whose removal is staged.
            let new = repo.git("ls-files").args(["-z", "--others", "--exclude-standard"]).paths(&only).text()?;
            if !new.is_empty() {
                let names: String = new.split_terminator('\0').map(|name| format!(":(literal){name}\0")).collect();
                repo.git("add").args(["--pathspec-from-file=-", "--pathspec-file-nul"]).stdin(Some(&names)).said()?;
            }
        }
        (None, true) => drop(repo.git("add").arg("--update").paths(&visible(repo, None)?).said()?),
        (None, false) => {}
    }
    let git = repo.git("commit").args(["--quiet", if message.is_some() { "--file=-" } else { "--no-edit" }]);
    let said = match git.flag("--amend", args.amend).paths(&only).stdin(message).said() {
        Err(error) if found_nothing(&error) => {
            let why = match (only.is_empty(), args.all == Some(true)) {
                (false, _) => "nothing in `paths` has changed.",
                (true, true) => "all=true takes only tracked files. Name new ones in `paths`.",
                (true, false) => "nothing is staged. Give all=true for every tracked file, or name files in `paths`.",
            };
            return Err(Error::failed(format!("There is nothing to commit: {why}\n{}", status::whole(repo)?)));
        }
        said => said?,
    };
    let git = repo.git("log").args(["-1", "--no-color", "--no-show-signature", "--shortstat"]);
    let made = git.arg(format!("--format=Committed {HEADLINE}")).text()?;
    Ok(joined([&*said].into_iter().chain(made.lines().map(str::trim))))
}

/// Git then ends with advice for its own command line, which does not fit the tool.
fn found_nothing(error: &Error) -> bool {
    let last = error.message.lines().last().unwrap_or_default();
    ["nothing to commit", "nothing added to commit", "no changes added to commit"]
        .iter()
        .any(|start| last.starts_with(start))
}

pub(crate) fn stash(repo: &Repo, args: &StashArgs) -> Result<String> {
    let entry = format!("stash@{{{}}}", args.index);
    let git = repo.git("stash");
    if args.action != StashAction::Push && args.paths.as_ref().is_some_and(|paths| !paths.is_empty()) {
        return Err(Error::invalid(
            "`paths` goes only with push. For one file of a stash, use git.restore's `source`.",
        ));
    }
    let said = match args.action {
        StashAction::List => {
            let listed = git.args(["list", "--no-show-signature", "--format=%gd %as %gs"]).shown()?;
            return Ok(if listed.is_empty() { "Nothing is stashed.".to_owned() } else { listed });
        }
        StashAction::Drop => return git.args(["drop", &entry]).said(),
        StashAction::Pop => git.args(["pop", "--quiet", &entry]).said()?,
        StashAction::Apply => git.args(["apply", "--quiet", &entry]).said()?,
        StashAction::Push => {
            let git = git.arg("push").flag("--include-untracked", args.untracked);
            git.option("--message", args.message.as_deref()).paths(&visible(repo, args.paths.as_deref())?).said()?
        }
    };
    Ok(joined([&*said, &status::whole(repo)?]))
}

pub(crate) fn restore(repo: &Repo, args: &RestoreArgs) -> Result<String> {
    let source = args.source.as_deref().map(|source| repo.commit("source", source)).transpose()?;
    let mut pathspecs = repo.pathspecs(Some(&args.paths))?;
    if let Some(source) = &source {
        let differing = repo.git("diff-index").args(["--cached", source]);
        hidden::exclude_from_diff(repo, differing, &mut pathspecs)?;
    }
    if args.staged != Some(true) {
        hidden::exclude_from_change(repo, &mut pathspecs)?;
    }
    let git = repo.git("restore").flag("--staged", args.staged).option("--source", source.as_deref());
    Ok(joined([&*git.paths(&pathspecs).said()?, &status::whole(repo)?]))
}
