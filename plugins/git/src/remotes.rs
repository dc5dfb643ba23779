//! `git.fetch` and `git.push`, and which remote branch a branch tracks.

use toolcrib_sdk::{Error, Result, process};

use crate::repo::Repo;
use crate::run::joined;
use crate::{FetchArgs, PushArgs, input};

/// The configured remotes.
pub(crate) fn all(repo: &Repo) -> Result<Vec<String>> {
    Ok(repo.git("remote").text()?.lines().map(str::to_owned).collect())
}

/// Records an upstream. The branch is made or pushed by now, so a failure is only a note.
pub(crate) fn track(repo: &Repo, branch: &str, remote: &str, theirs: &str) {
    let set = |key, value: &str| process::set_git_config(repo.folder(), &format!("branch.{branch}.{key}"), Some(value));
    repo.note(match set("remote", remote).and_then(|()| set("merge", &format!("refs/heads/{theirs}"))) {
        Ok(()) => format!("{branch} now tracks {remote}/{theirs}."),
        Err(error) => format!("The upstream of {branch} was not set: {}", error.message),
    });
}

pub(crate) fn fetch(repo: &Repo, args: &FetchArgs) -> Result<String> {
    let branch = args.branch.as_deref().map(|branch| input::ref_name("branch", branch)).transpose()?;
    let keys = repo.branch()?.map(|current| format!("branch.{current}.remote"));
    let remote = choose(repo, args.remote.as_deref(), keys)?;
    let git = repo.git("fetch").args(["--no-recurse-submodules", "--no-auto-gc"]).flag("--prune", args.prune);
    let said = updates(&git.arg(&remote).args(branch).reaching(&remote).said()?);
    Ok(if said.is_empty() { format!("Nothing new on {remote}.") } else { format!("Fetched from {remote}:\n{said}") })
}

pub(crate) fn push(repo: &Repo, args: &PushArgs) -> Result<String> {
    let (branch, name) = match (&args.branch, &args.tag) {
        (Some(_), Some(_)) => return Err(Error::invalid("Give `branch` or `tag`, not both.")),
        (None, Some(tag)) => (None, format!("refs/tags/{}", input::ref_name("tag", tag)?)),
        (branch, None) => {
            let branch = match branch.as_deref().filter(|&branch| branch != "HEAD") {
                Some(branch) => input::ref_name("branch", branch)?.to_owned(),
                None => repo.branch()?.ok_or_else(|| Error::invalid("HEAD is on no branch. Name a `branch`."))?,
            };
            let name = format!("refs/heads/{branch}");
            (Some(branch), name)
        }
    };
    if !repo.has_ref(&name)? {
        return Err(Error::not_found(format!("There is no `{name}` to push. git.branches lists the branches.")));
    }
    let own = |key| branch.as_ref().map(|branch| format!("branch.{branch}.{key}"));
    let keys = [own("pushRemote"), Some("remote.pushDefault".to_owned()), own("remote")];
    let remote = choose(repo, args.remote.as_deref(), keys.into_iter().flatten())?;

    let git = repo.git("push").args(["--no-recurse-submodules"]).flag("--force-with-lease", args.force);
    let said = updates(&git.args([&remote, &format!("{name}:{name}")]).reaching(&remote).said()?);
    if let Some(branch) = &branch {
        let tracks = setting(repo, &format!("branch.{branch}.merge"))?.is_some();
        if args.set_upstream.unwrap_or(!tracks) {
            track(repo, branch, &remote, branch);
        }
    }
    Ok(format!("Pushed to {remote}:\n{said}"))
}

fn setting(repo: &Repo, key: &str) -> Result<Option<String>> {
    repo.git("config").args(["--get", key]).answer()
}

/// The remote that was named; else that of the first of `keys` to name one, the only one, or origin.
fn choose(repo: &Repo, named: Option<&str>, keys: impl IntoIterator<Item = String>) -> Result<String> {
    let remotes = all(repo)?;
    let mut chosen = named.map(str::to_owned);
    for key in keys {
        if chosen.is_none() {
            chosen = setting(repo, &key)?.filter(|remote| remotes.contains(remote));
        }
    }
    let chosen = chosen.unwrap_or_else(|| if let [only] = &remotes[..] { only.clone() } else { "origin".to_owned() });
    if !remotes.contains(&chosen) {
        let known = if remotes.is_empty() { "none".to_owned() } else { remotes.join(", ") };
        return Err(Error::not_found(format!(
            "`{chosen}` is not a remote of this repository, which has: {known}. Only the user can add one."
        )));
    }
    Ok(input::word("remote", &chosen)?.to_owned())
}

/// Git's report without its padding, or the address, which is the host's stand-in for the remote.
fn updates(said: &str) -> String {
    let kept = said.lines().filter(|line| !line.starts_with("From ") && !line.starts_with("To "));
    let lines: Vec<_> = kept.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    joined(lines.iter().map(String::as_str))
}
