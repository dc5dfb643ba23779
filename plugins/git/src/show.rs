//! `git.show`.

use toolcrib_sdk::{Error, Result};

use crate::history::{self, Detail};
use crate::repo::Repo;
use crate::{ShowArgs, hidden};

pub(crate) fn show(repo: &Repo, args: &ShowArgs) -> Result<String> {
    let Some((revision, path)) = split(&args.revision) else {
        let id = repo.commit("revision", &args.revision)?;
        return history::commits(repo, &[&id], Detail::new(args.stat, 3), repo.pathspecs(args.paths.as_deref())?);
    };
    let path = repo.path(if path.is_empty() { "." } else { path })?;
    let holder = match revision {
        "" | ":0" | ":1" | ":2" | ":3" => revision.to_owned(),
        _ => repo.commit("revision", revision)?,
    };
    let object = format!("{holder}:./{path}");
    let Some(id) = repo.git("rev-parse").args(["--verify", "--quiet", &object]).answer()? else {
        return Err(Error::not_found(format!("`{}` does not exist. REV:folder lists a folder.", args.revision)));
    };
    if repo.git("cat-file").args(["-t", &id]).text()? == "tree\n" {
        return folder(repo, &id, &path);
    }
    let text = repo.git("cat-file").args(["blob", &id]).shown()?;
    if text.contains('\0') {
        let size = repo.git("cat-file").args(["-s", &id]).text()?;
        return Ok(format!("`{path}` is a binary file of {} bytes.", size.trim_end()));
    }
    Ok(if text.is_empty() { format!("`{path}` is empty.") } else { text })
}

fn folder(repo: &Repo, tree: &str, path: &str) -> Result<String> {
    let listed = repo.git("ls-tree").args(["-z", "--full-tree", tree]).text()?;
    let entries: Vec<_> = listed.split_terminator('\0').filter_map(|entry| entry.split_once('\t')).collect();
    let paths: Vec<_> = entries.iter().map(|(_, name)| format!("{}{path}/{name}", repo.prefix())).collect();
    let hidden = hidden::each(repo, paths.iter().map(String::as_str))?;
    let shown = entries.iter().zip(hidden).filter(|(_, hidden)| !hidden);
    let names: Vec<_> =
        shown.map(|((kind, name), _)| format!("{name}{}", if kind.contains(" blob ") { "" } else { "/" })).collect();
    Ok(if names.is_empty() { "The folder is empty.".to_owned() } else { names.join("\n") })
}

/// Splits `REV:path` or `:STAGE:path` as git does: a colon in braces belongs to the revision.
fn split(text: &str) -> Option<(&str, &str)> {
    if let [b':', b'0'..=b'3', b':', ..] = text.as_bytes() {
        return Some((&text[..2], &text[3..]));
    }
    let mut depth = 0_u32;
    let colon = text.find(|character| {
        match character {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ':' && depth == 0
    })?;
    Some((&text[..colon], &text[colon + 1..]))
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn the_path_starts_at_the_first_colon_outside_braces() {
        assert_eq!(split("main@{10:30}:a:b"), Some(("main@{10:30}", "a:b")));
        assert_eq!(split(":2:a"), Some((":2", "a")));
        assert_eq!(split(":a"), Some(("", "a")));
        assert_eq!(split("HEAD^{/fix: it}"), None);
    }
}
