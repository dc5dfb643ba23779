//! Keeps hidden files out of git's commands.
//!
//! Git is first asked only for names. The hidden ones are then excluded from the command that
//! counts, so their content is never in any output that would have to be filtered.

use std::collections::BTreeSet;

use toolcrib_sdk::{Result, workspace};

use crate::repo::Repo;
use crate::run::Git;

const MOST_NAMED: usize = 5;

/// Whether each path, from the top of the working tree, is hidden.
pub(crate) fn each<'a>(repo: &Repo, paths: impl IntoIterator<Item = &'a str>) -> Result<Vec<bool>> {
    workspace::hidden(&paths.into_iter().map(|path| repo.in_workspace(path)).collect::<Vec<_>>())
}

/// Adds exclusions for what is hidden in the changes that `diff` lists, and for the other name of
/// a hidden file that was renamed. `diff` has no pathspec, which could hide one side of a rename.
pub(crate) fn exclude_from_diff(repo: &Repo, diff: Git<'_>, pathspecs: &mut Vec<String>) -> Result<()> {
    let listed = diff.args(["--name-status", "-z", "--no-relative", "--"]).text()?;
    let mut fields = listed.split_terminator('\0');
    let mut pairs = Vec::new();
    while let (Some(status), Some(old)) = (fields.next(), fields.next()) {
        let has_two = status.trim_start().starts_with(['R', 'C']);
        pairs.push([old, if has_two { fields.next().unwrap_or(old) } else { old }]);
    }
    let hidden = each(repo, pairs.iter().flatten().copied())?;
    let withheld = pairs.iter().zip(hidden.chunks(2)).filter(|(_, hidden)| hidden.contains(&true));
    exclude(repo, &withheld.flat_map(|(pair, _)| *pair).collect(), pathspecs);
    Ok(())
}

/// Adds exclusions for hidden files that are changed or new. Git could not read them, and would fail.
pub(crate) fn exclude_from_change(repo: &Repo, pathspecs: &mut Vec<String>) -> Result<()> {
    let options = ["-z", "--full-name", "--modified", "--others", "--exclude-standard"];
    let listed = repo.git("ls-files").args(options).paths(pathspecs).text()?;
    let hidden = each(repo, listed.split_terminator('\0'))?;
    let withheld = listed.split_terminator('\0').zip(hidden).filter_map(|(path, hidden)| hidden.then_some(path));
    exclude(repo, &withheld.collect(), pathspecs);
    Ok(())
}

fn exclude(repo: &Repo, paths: &BTreeSet<&str>, pathspecs: &mut Vec<String>) {
    let names: Vec<_> = paths.iter().filter_map(|path| path.strip_prefix(repo.prefix())).collect();
    pathspecs.extend(names.iter().map(|name| exclusion(name)));
    if !names.is_empty() {
        let more = names.len().saturating_sub(MOST_NAMED);
        let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
        repo.note(format!("[Left out as hidden: {}{rest}]", names[..names.len() - more].join(", ")));
    }
}

/// A glob, since bytes that are not UTF-8 cannot be passed back to git, and since `git add` fails
/// on a literal exclusion in an ignored folder.
fn exclusion(path: &str) -> String {
    let mut pathspec = ":(exclude)".to_owned();
    for (index, character) in path.char_indices() {
        match character {
            char::REPLACEMENT_CHARACTER => pathspec.push('*'),
            _ if index == 0 || "*?[\\".contains(character) => pathspec.extend(['\\', character]),
            _ => pathspec.push(character),
        }
    }
    pathspec
}
