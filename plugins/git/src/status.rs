//! `git.status`.

use toolcrib_sdk::Result;

use crate::repo::Repo;
use crate::{StatusArgs, hidden};

const MOST_IN_GROUP: usize = 100;

pub(crate) fn status(repo: &Repo, args: &StatusArgs) -> Result<String> {
    describe(repo, &repo.pathspecs(args.paths.as_deref())?)
}

/// The status of the whole folder, with which the tools that change it end.
pub(crate) fn whole(repo: &Repo) -> Result<String> {
    describe(repo, &repo.pathspecs(None)?)
}

fn describe(repo: &Repo, pathspecs: &[String]) -> Result<String> {
    let options = ["--porcelain=v1", "-z", "--branch", "--untracked-files=normal", "--ignore-submodules=dirty"];
    let listed = repo.git("status").args(options).paths(pathspecs).text()?;
    let mut fields = listed.split_terminator('\0');
    let mut lines = vec![heading(fields.next().unwrap_or_default().trim_start_matches("## "))];
    let mut entries = Vec::new();
    while let Some((code, path)) = fields.next().and_then(|entry| Some((entry.get(..2)?, entry.get(3..)?))) {
        entries.push((code, path, if code.contains(['R', 'C']) { fields.next() } else { None }));
    }

    let relative = |path: &'_ str| match path.strip_prefix(repo.prefix()).unwrap_or(path) {
        "" => "./".to_owned(),
        path if path.contains(char::is_control) => format!("{path:?}"),
        path => path.to_owned(),
    };
    let [mut conflicted, mut staged, mut unstaged, mut untracked] = [const { Vec::new() }; 4];
    for (&(code, path, from), is_hidden) in entries.iter().zip(hidden::each(repo, entries.iter().map(|e| e.1))?) {
        let name = relative(path) + if is_hidden { " (hidden)" } else { "" };
        match code {
            "??" if is_hidden => {}
            "??" => untracked.push(name),
            "DD" | "AU" | "UD" | "UA" | "DU" | "AA" | "UU" => conflicted.push(format!("{code} {name}")),
            _ => {
                for (letter, group) in code.chars().zip([&mut staged, &mut unstaged]) {
                    match (letter, from) {
                        (' ', _) => {}
                        ('R' | 'C', Some(from)) => group.push(format!("{letter} {} -> {name}", relative(from))),
                        _ => group.push(format!("{letter} {name}")),
                    }
                }
            }
        }
    }
    let groups = [("Conflicted", conflicted), ("Staged", staged), ("Unstaged", unstaged), ("Untracked", untracked)];
    for (title, group) in groups.iter().filter(|(_, group)| !group.is_empty()) {
        lines.push(format!("{title}:"));
        lines.extend(group.iter().take(MOST_IN_GROUP).map(|line| format!("  {line}")));
        if group.len() > MOST_IN_GROUP {
            lines.push(format!("  [{} more. Narrow git.status with `paths`.]", group.len() - MOST_IN_GROUP));
        }
    }
    if lines.len() == 1 {
        lines.push("No changes.".to_owned());
    }
    Ok(lines.join("\n"))
}

fn heading(branch: &str) -> String {
    match branch.strip_prefix("No commits yet on ") {
        Some(name) => format!("On {}, with no commits yet", name.replace("...", ", tracking ")),
        None if branch == "HEAD (no branch)" => "On no branch (detached HEAD)".to_owned(),
        None => format!("On {}", branch.replace("...", ", tracking ")),
    }
}
