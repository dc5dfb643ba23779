//! `gh.prs` and `gh.pr`.

mod discussion;
mod files;

use toolcrib_kit::json::string;
use toolcrib_sdk::{Error, ErrorKind, Result, Value};

use crate::api::Api;
use crate::names::Repo;
use crate::show::{self, LONGEST_BODY, Window};
use crate::{PrArgs, PrsArgs, target};
use discussion::Discussion;

pub(crate) fn list(api: &Api, args: &PrsArgs) -> Result<String> {
    let (repo, window) = (target::repo(api, args.repo.as_deref())?, Window::new(args.offset, args.limit));
    let [state, sort] = [format!("{:?}", args.state), format!("{:?}", args.sort)].map(|name| name.to_lowercase());
    // GitHub ignores a head with no owner, and lists them all.
    let head = args
        .head
        .as_ref()
        .map(|head| if head.contains(':') { head.clone() } else { format!("{}:{head}", repo.owner()) });
    let get = api.get(repo.path("pulls")).with("state", state).with("sort", sort).with("direction", "desc");
    let listed = get.maybe("base", args.base.as_deref()).maybe("head", head.as_deref()).list(window.end)?;
    let show = |pull: &_| format!("{} ({})", show::line(pull), branches(pull));
    Ok(format!("{repo}\n{}", window.of(&listed, "pull requests", show)))
}

pub(crate) fn read(api: &Api, args: &PrArgs) -> Result<String> {
    let (repo, number) = target::item(api, args.repo.as_deref(), args.number.as_deref())?;
    let (pull, window) = (get(api, &repo, number)?, Window::new(args.offset, args.limit));
    let paths = args.paths.as_deref().unwrap_or_default();
    if args.diff.unwrap_or(!paths.is_empty()) {
        return Ok(format!("{}\n{}", show::line(&pull), files::diff(api, &repo, &pull, paths)?));
    }
    let discussion = Discussion::read(api, &repo, &pull)?;
    let mut parts = vec![show::heading(&pull)];
    if window.skip == 0 {
        let sha = string(&pull["head"]["sha"]);
        parts.push(format!("{} at {}{}", branches(&pull), sha.get(..10).unwrap_or(sha), merging(&pull)));
        parts.extend(show::labelled("Reviews", &discussion.verdicts()));
        let asked = [show::names(&pull["requested_reviewers"], "login"), show::names(&pull["requested_teams"], "name")];
        parts.extend(show::labelled("Review requested", &asked.concat()));
        parts =
            vec![parts.join("\n") + &show::body(&pull, LONGEST_BODY, args.full), files::summary(api, &repo, &pull)?];
    }
    parts.push(discussion.show(window, args.full));
    Ok(parts.join("\n\n"))
}

pub(crate) fn get(api: &Api, repo: &Repo, number: u64) -> Result<Value> {
    api.get(repo.path(format!("pulls/{number}"))).one().map_err(|error| match error.kind {
        ErrorKind::NotFound => Error::not_found(format!("{} If it is an issue, use gh.issue.", error.message)),
        _ => error,
    })
}

fn branches(pull: &Value) -> String {
    let (head, base) = (&pull["head"], &pull["base"]);
    let is_fork = head["repo"]["full_name"] != base["repo"]["full_name"];
    format!("{} into {}", string(&head[if is_fork { "label" } else { "ref" }]), string(&base["ref"]))
}

/// Nothing while GitHub is still working it out.
fn merging(pull: &Value) -> &'static str {
    match string(&pull["mergeable_state"]) {
        _ if pull["state"] != "open" => "",
        _ if pull["mergeable"] == false => "; it has conflicts",
        "behind" => "; it is behind its base",
        "blocked" => "; merging is blocked by required reviews or checks",
        "unstable" => "; not all checks have passed",
        "clean" => "; it can be merged",
        _ => "",
    }
}
