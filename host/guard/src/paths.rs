//! Where a word points, by its text alone.

use std::path::{Component, Path, PathBuf};

use crate::Place;
use crate::word::{HOLES, INHERITED, WILDCARDS, Word};

pub(crate) const LONGEST_PATH: usize = 4096;
const DISKS: [&str; 14] =
    ["sd", "hd", "vd", "xvd", "nvme", "mmcblk", "loop", "dm-", "md", "nbd", "disk", "rdisk", "mapper/", "block/"];

/// What a recursive removal would take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Part of the workspace, something disposable, or there is no telling.
    Ordinary,
    /// Everything in the workspace.
    Contents,
    /// The workspace's `.git`.
    Repository,
    /// It is `$NAME/` or `$NAME/*`.
    EverythingIfUnset,
    /// Something in a folder above the workspace, which may or may not be in it.
    PerhapsOutside,
    /// The workspace itself, or a folder that holds it.
    Workspace,
    Home,
    Outside,
}

/// The absolute path, without `.` and `..`. Its names may hold wildcards and holes.
pub(crate) fn resolve(text: &str, folder: Option<&Path>) -> Option<PathBuf> {
    if text.is_empty() || text.starts_with(HOLES) {
        return None;
    }
    let mut path = if text.starts_with('/') { PathBuf::from("/") } else { folder?.to_owned() };
    for component in Path::new(text).components() {
        match component {
            Component::ParentDir if path.file_name().is_some_and(|name| name.to_string_lossy().contains(HOLES)) => {
                return None;
            }
            Component::ParentDir => drop(path.pop()),
            Component::Normal(name) => path.push(name),
            _ => {}
        }
    }
    (path.as_os_str().len() <= LONGEST_PATH).then_some(path)
}

pub(crate) fn reach(word: &Word, folder: Option<&Path>, place: Place<'_>) -> Reach {
    if word.text.strip_prefix(INHERITED).is_some_and(|rest| matches!(rest, "/" | "/*")) {
        return Reach::EverythingIfUnset;
    }
    let Some(path) = resolve(&word.text, folder) else { return Reach::Ordinary };
    let is_disposable = |path: &Path| {
        // A home under /tmp is no more disposable than any other.
        let shields = |home: &Path, folder: &Path| path.starts_with(home) && home.starts_with(folder);
        let mut folders = place.disposable.iter().filter(|folder| path.starts_with(folder));
        folders.any(|folder| !place.home.is_some_and(|home| shields(home, folder)))
    };
    let known: PathBuf = path.iter().take_while(|name| !name.to_string_lossy().contains(HOLES)).collect();
    if known != path {
        return match () {
            () if known.starts_with(place.root) || is_disposable(&known) => Reach::Ordinary,
            () if place.root.starts_with(&known) => Reach::PerhapsOutside,
            () => Reach::Outside,
        };
    }
    let holds = |inner: &Path| {
        let mut names = inner.iter().map(|name| name.to_string_lossy());
        path.iter().map(|name| name.to_string_lossy()).all(|pattern| {
            names.next().is_some_and(|name| pattern == name || (word.globs && may_match(&pattern, &name)))
        })
    };
    if place.home.is_some_and(holds) {
        Reach::Home
    } else if holds(place.root) {
        Reach::Workspace
    } else if let Ok(inside) = path.strip_prefix(place.root) {
        let is_all = |name: &std::ffi::OsStr| name.to_string_lossy().chars().all(|c| c == '*');
        match () {
            () if word.globs && inside.iter().all(is_all) => Reach::Contents,
            () if holds(&place.root.join(".git")) || (word.globs && inside == Path::new(".git/*")) => Reach::Repository,
            () => Reach::Ordinary,
        }
    } else if is_disposable(&path) && !place.disposable.contains(&path) {
        Reach::Ordinary
    } else {
        Reach::Outside
    }
}

/// Whether a glob could match a name, going by its fixed start and end.
fn may_match(pattern: &str, name: &str) -> bool {
    let (Some(first), Some(last)) = (pattern.find(WILDCARDS), pattern.rfind(['*', '?', ']'])) else { return false };
    let mut fixed = pattern.split(['*', '?']).filter(|_| !pattern.contains('['));
    (first > 0 || !name.starts_with('.'))
        && name.starts_with(&pattern[..first])
        && name.ends_with(&pattern[last + 1..])
        && fixed.all(|part| name.contains(part))
}

pub(crate) fn is_block_device(word: &Word, folder: Option<&Path>) -> bool {
    let path = resolve(&word.text, folder);
    let name = path.as_deref().and_then(|path| path.strip_prefix("/dev").ok()?.to_str());
    name.is_some_and(|name| DISKS.iter().any(|disk| name.starts_with(disk)))
}
