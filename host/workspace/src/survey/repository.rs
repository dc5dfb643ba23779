//! What a survey needs to know of git's files.

use std::path::{Path, PathBuf};

use crate::open::read_ambient_text;

/// For a folder that has a `HEAD`. `refs/remotes/origin` has one too, and is no repository.
pub(super) fn is_git_folder(folder: &Path) -> bool {
    ["objects", "commondir"].iter().any(|name| folder.join(name).symlink_metadata().is_ok())
}

/// The shared git folder, if `folder` is where git keeps one of its worktrees.
pub(super) fn common_of_worktree(folder: &Path) -> Option<&Path> {
    folder.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()
}

/// Where a `.git` file or symlink says that its repository is.
pub(super) fn link_target(link: &Path) -> Option<PathBuf> {
    let written = link
        .read_link()
        .ok()
        .or_else(|| Some(read_ambient_text(link)?.strip_prefix("gitdir: ")?.trim_end_matches(['\r', '\n']).into()))?;
    Some(link.parent()?.join(written))
}

fn git_folder(worktree: &Path) -> Option<PathBuf> {
    let dot_git = worktree.join(".git");
    match read_ambient_text(&dot_git) {
        Some(text) => worktree.join(text.strip_prefix("gitdir:")?.trim()).canonicalize().ok(),
        None => dot_git.is_dir().then_some(dot_git),
    }
}

/// A `.git` file can name any repository on the machine, so it counts only if that one names this root back.
pub(super) fn linked_folder(root: &Path) -> Option<PathBuf> {
    let folder = git_folder(root).filter(|folder| !folder.starts_with(root))?;
    let leads_to = |path: &str, wanted: &Path| folder.join(path.trim()).canonicalize().is_ok_and(|real| real == wanted);
    if read_ambient_text(&folder.join("gitdir")).is_some_and(|back| leads_to(&back, &root.join(".git"))) {
        return common_of_worktree(&folder).map(Path::to_owned);
    }
    let config = read_ambient_text(&folder.join("config"))?;
    let mut worktrees = config.lines().filter_map(|line| line.trim().strip_prefix("worktree = "));
    worktrees.any(|back| leads_to(back, root)).then(|| folder.clone())
}

/// The nearest repository's git folder, and the path within its work tree.
pub(super) fn place(path: &Path) -> Option<(PathBuf, &Path)> {
    path.ancestors().skip(1).find_map(|worktree| Some((git_folder(worktree)?, path.strip_prefix(worktree).ok()?)))
}

pub(super) fn exclude_line(path: &Path) -> Option<String> {
    let relative = place(path).map_or(path.file_name()?, |(_, relative)| relative.as_os_str());
    let escaped = |c: char| match c {
        '\n' | '\r' | char::REPLACEMENT_CHARACTER => "*".to_owned(),
        '\\' | '*' | '?' | '[' | ' ' => format!("\\{c}"),
        c => c.to_string(),
    };
    Some(["/".to_owned()].into_iter().chain(relative.to_string_lossy().chars().map(escaped)).collect())
}
