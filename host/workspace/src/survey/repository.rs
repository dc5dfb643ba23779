//! What a survey needs to know of git's files.

use std::path::{Path, PathBuf};

use sha1::{Digest, Sha1};

use crate::open::read_ambient_text;

const LARGEST_INDEX: u64 = 256 << 20;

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
fn place(path: &Path) -> Option<(PathBuf, &Path)> {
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

/// How git's index has a file.
pub(super) enum Listed {
    No,
    ByName,
    AsItIs,
}

/// Reads versions 2 and 3 of the index, in which names are whole.
pub(super) fn listed(path: &Path) -> Listed {
    let check = || {
        let ((folder, relative), text) = (place(path)?, read_ambient_text(path).filter(|_| !path.is_symlink())?);
        let index = folder.join("index");
        let small = index.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_INDEX);
        let index = small.then(|| std::fs::read(index).ok())??;
        let name = [relative.as_os_str().as_encoded_bytes(), b"\0"].concat();
        // An entry has the blob's id, two or four bytes of flags, and then the name.
        let is_listed = |text: &str| {
            let id = Sha1::new().chain_update(format!("blob {}\0", text.len())).chain_update(text).finalize();
            let named_at = |at: usize| index.get(at..).is_some_and(|rest| rest.starts_with(&name));
            memchr::memmem::find_iter(&index, &id).any(|at| named_at(at + 22) || named_at(at + 24))
        };
        // The flags end in the name's length, which tells it from the end of a longer name.
        let length = u16::try_from(name.len() - 1).ok()?;
        let has_length = |at: usize| {
            index.get(at..at + 2).is_some_and(|flags| u16::from_be_bytes([flags[0], flags[1]]) & 0xfff == length)
        };
        let mut named = memchr::memmem::find_iter(&index, &name).filter(|at| *at >= 62);
        named.any(|at| has_length(at - 2) || has_length(at - 4)).then(|| {
            if is_listed(&text) || is_listed(&text.replace("\r\n", "\n")) { Listed::AsItIs } else { Listed::ByName }
        })
    };
    check().unwrap_or(Listed::No)
}
