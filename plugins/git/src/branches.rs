//! `git.branches` and `git.switch`.

use toolcrib_sdk::{Error, Result};

use crate::repo::Repo;
use crate::run::joined;
use crate::{BranchesArgs, SwitchArgs, input, remotes, status};

/// A line for each branch, and an empty one for a symbolic name such as `origin/HEAD`.
const FORMAT: &str = "--format=%(if)%(symref)%(then)%(else)%(HEAD) %(refname:lstrip=2) %(objectname:short) \
    %(committerdate:short)%(if)%(upstream)%(then) [%(upstream:short)%(if)%(upstream:track)%(then): \
    %(upstream:track,nobracket)%(end)]%(end) %(subject)%(end)";

pub(crate) fn list(repo: &Repo, args: &BranchesArgs) -> Result<String> {
    let git = repo.git("for-each-ref").args(["--sort=-committerdate", FORMAT, "refs/heads"]);
    let listed = git.flag("refs/remotes", args.remote).text()?;
    let mut lines: Vec<_> = listed.lines().filter(|line| !line.is_empty()).collect();
    let limit = usize::try_from(args.limit).unwrap_or(usize::MAX);
    if lines.len() > limit {
        repo.note(format!("[{limit} of {} branches. Raise `limit` for more.]", lines.len()));
        lines.truncate(limit);
    }
    Ok(if lines.is_empty() { "No branch has a commit yet.".to_owned() } else { lines.join("\n") })
}

pub(crate) fn switch(repo: &Repo, args: &SwitchArgs) -> Result<String> {
    let git = repo.git("switch").args(["--quiet", "--no-guess"]);
    let said = match (args.create == Some(true), args.detach == Some(true), args.start.as_deref()) {
        (true, false, start) => create(repo, input::ref_name("branch", &args.branch)?, start)?,
        (false, true, None) => git.args(["--detach", &repo.commit("branch", &args.branch)?]).said()?,
        (false, false, None) => {
            let branch = input::ref_name("branch", &args.branch)?;
            if repo.has_ref(&format!("refs/heads/{branch}"))? {
                git.arg(branch).said()?
            } else {
                create(repo, branch, Some(&on_one_remote(repo, branch)?))?
            }
        }
        _ => return Err(Error::invalid("`start` needs `create`, and `create` does not go with `detach`.")),
    };
    // Git counts this as success, and the next commit would revert the file.
    if said.contains("unable to unlink") {
        return Err(Error::conflict(joined([
            &*said,
            "The branch was switched, but these files are protected and still have the old branch's content. Do not commit them: switch back, or ask the user to run `git restore` on them.",
        ])));
    }
    Ok(joined([&*said, &status::whole(repo)?]))
}

/// Git cannot write its config in the sandbox, so the host records what the new branch tracks.
fn create(repo: &Repo, branch: &str, start: Option<&str>) -> Result<String> {
    let commit = start.map(|start| repo.commit("start", start)).transpose()?;
    let name = start.map(|start| repo.git("rev-parse").args(["--symbolic-full-name", start]).text()).transpose()?;
    let said = repo.git("switch").args(["--quiet", "--no-track", "--create", branch]).args(commit).said()?;
    if let Some(name) = name.as_deref().and_then(|name| name.trim_end().strip_prefix("refs/remotes/")) {
        let remotes = remotes::all(repo)?;
        let splits = remotes.iter().filter_map(|remote| Some((remote, name.strip_prefix(remote)?.strip_prefix('/')?)));
        if let Some((remote, theirs)) = splits.max_by_key(|(remote, _)| remote.len()) {
            remotes::track(repo, branch, remote, theirs);
        }
    }
    Ok(said)
}

fn on_one_remote(repo: &Repo, branch: &str) -> Result<String> {
    let mut found = Vec::new();
    for remote in remotes::all(repo)? {
        if repo.has_ref(&format!("refs/remotes/{remote}/{branch}"))? {
            found.push(format!("{remote}/{branch}"));
        }
    }
    match found.as_slice() {
        [only] => Ok(format!("refs/remotes/{only}")),
        [] => Err(Error::not_found(format!(
            "There is no branch `{branch}`. Pass `create` to make it, or `detach` for a tag or a commit."
        ))),
        several => Err(Error::invalid(format!(
            "Several remotes have `{branch}`. Pass `create`, with one of {} as `start`.",
            several.join(", ")
        ))),
    }
}
