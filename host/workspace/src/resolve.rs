//! Turns the path that a pack gives into the name that the rules apply to.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Component, Path, PathBuf};

use cap_std::fs::{Dir, MetadataExt as _};
use toolcrib_policy::{Error, Refusal, RelPath, Rule, quote};

use crate::{View, Workspace};

pub(crate) const LONGEST_PATH: usize = 4096;
const MOST_LINKS: usize = 40;

type Folders = [(PathBuf, bool)];

/// A path with no symlink in it, as far as could be seen. It need not exist.
pub(crate) struct Resolved {
    pub(crate) path: RelPath,
    /// The symlinks that led to it.
    pub(crate) links: Vec<RelPath>,
}

/// What to do with a symlink at the end of a path.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LastLink {
    Follow,
    Keep,
}

impl View<'_> {
    /// Resolves a path, which may lead into an extra folder if the call holds those.
    pub(crate) fn resolve(&self, given: &str, last_link: LastLink) -> Result<Resolved, Error> {
        let holds_all = self.authority.holds_extra_folders() != (false, false);
        self.workspace.resolve_among(given, last_link, &self.extra_folders(), holds_all)
    }

    /// Resolves a file or a folder that the call may read all of.
    pub(crate) fn readable(&self, path: &str) -> Result<RelPath, Error> {
        let path = self.resolve(path, LastLink::Follow)?.path;
        self.authority.check_read(&path)?;
        Ok(path)
    }

    /// Resolves a path that the call may read, or a folder on the way to what it may read.
    pub(crate) fn reachable(&self, path: &str) -> Result<RelPath, Error> {
        let path = self.resolve(path, LastLink::Follow)?.path;
        if !(self.authority.held().read.reaches(&path) && self.workspace.folder(&path).is_ok()) {
            self.authority.check_read(&path)?;
        }
        Ok(path)
    }
}

impl Workspace {
    /// Refuses a path that leaves the root or passes through a hidden one. Whether anything exists
    /// makes no difference to the answer, so that a call learns nothing of what is outside its scope.
    fn resolve_among(
        &self,
        given: &str,
        last_link: LastLink,
        extra: &Folders,
        holds_all: bool,
    ) -> Result<Resolved, Error> {
        if given.len() > LONGEST_PATH || given.contains('\0') {
            return Err(Error::invalid(format!("{} is not a path: it is too long, or holds a NUL.", quote(given))));
        }
        let outside = |links: &[RelPath]| {
            let through =
                links.last().map(|link| format!(", through the symlink {}", link.quoted())).unwrap_or_default();
            let cause = format!("{} leads outside the workspace{through}", quote(given));
            Error::from(Refusal::new(Rule::Root, cause, way_in(extra, holds_all)))
        };
        // A shell would take this for home. Taken as a name, it would make a folder called `~`.
        if given == "~" || given.starts_with("~/") {
            return Err(outside(&[]));
        }

        if let Some(path) = given.parse().ok().filter(|path| self.has_no_link(path)) {
            self.rules.check_visible(&path)?;
            return Ok(Resolved { path, links: Vec::new() });
        }

        let name_of = |real: &Path| {
            let is_held = real.starts_with(&self.root) || extra.iter().any(|(folder, _)| real.starts_with(folder));
            is_held.then(|| self.name_of(real)).flatten()
        };
        let leads_in =
            |real: &Path| self.root.starts_with(real) || extra.iter().any(|(folder, _)| folder.starts_with(real));
        let (mut real, mut links) = (self.root.clone(), Vec::new());
        let mut ahead = self.steps(Path::new(given), extra);
        while let Some(name) = ahead.pop() {
            if name == ".." {
                real.pop();
                continue;
            }
            let was_inside = name != "/" && name_of(&real).is_some();
            real.push(name);
            let next = match name_of(&real) {
                Some(next) => next,
                // Outside, only the names that lead to the root or an extra folder are taken.
                None if leads_in(&real) => continue,
                None if !was_inside => return Err(outside(&links)),
                None => return Err(Error::invalid(format!("{} leads to a name that is not UTF-8.", quote(given)))),
            };
            let follow = !ahead.is_empty() || last_link == LastLink::Follow;
            let Some(target) = follow.then(|| self.link_target(&next)).flatten() else { continue };
            if links.len() == MOST_LINKS {
                return Err(Error::invalid(format!("{} leads into a loop of symlinks.", quote(given))));
            }
            // A link named `.env` is hidden, whatever its target is called.
            self.rules.check_visible(&next)?;
            links.push(next);
            real.pop();
            ahead.extend(self.steps(&target, extra));
        }
        let Some(path) = name_of(&real).filter(|path| !self.is_second_name(path)) else { return Err(outside(&links)) };
        let resolved = Resolved { path, links };
        self.rules.check_visible(&resolved.path)?;
        Ok(resolved)
    }

    fn link_target(&self, path: &RelPath) -> Option<PathBuf> {
        match self.extra.holding(path) {
            Some((folder, dir)) => dir.read_link_contents(path.below(folder)?).ok(),
            None => self.dir.read_link_contents(path.as_str()).ok(),
        }
    }

    /// The steps of a path, last first. An absolute path may spell the root, or one of `extra`,
    /// through a symlink.
    fn steps(&self, path: &Path, extra: &Folders) -> Vec<OsString> {
        let opened = self.extra_folders().iter().zip(self.extra.opened()).map(|((real, _), (_, dir))| (real, dir));
        let opened = opened.filter(|(real, _)| extra.iter().any(|(held, _)| held.starts_with(real)));
        let tops: Vec<_> = [(&self.root, &self.dir)].into_iter().chain(opened).collect();
        if path.is_relative() || tops.iter().any(|(real, _)| path.starts_with(real)) {
            return steps(path);
        }
        let mut prefix = PathBuf::new();
        for component in path.components().take_while(|component| *component != Component::ParentDir) {
            prefix.push(component);
            let Ok(found) = prefix.metadata() else { break };
            let is_it =
                |dir: &Dir| dir.dir_metadata().is_ok_and(|top| (top.dev(), top.ino()) == (found.dev(), found.ino()));
            if let Some((real, _)) = tops.iter().find(|(_, dir)| is_it(dir)) {
                return steps(&real.join(path.strip_prefix(&prefix).unwrap_or(path)));
            }
        }
        steps(path)
    }
}

/// The remedy for a path that leads outside, for a call that holds these extra folders.
fn way_in(extra: &Folders, holds_all: bool) -> String {
    let grant = if holds_all { "" } else { " A pack must also ask for one as `folders`, and be granted it." };
    let others: String = extra.iter().map(|(folder, _)| format!(" or {}", quote(&folder.to_string_lossy()))).collect();
    format!(
        "Use a path under the root{others}; the user sets that with `--root`, and adds others under [folders].{grant}"
    )
}

fn steps(path: &Path) -> Vec<OsString> {
    path.components().rev().filter(|step| *step != Component::CurDir).map(|step| step.as_os_str().to_owned()).collect()
}

/// Each symlink on the way along an absolute path, and last the real path, which need not exist.
///
/// This looks anywhere on the machine. It is for finding what to hide or protect, never what to open.
pub(crate) fn trace_links(path: &Path) -> Vec<PathBuf> {
    let (mut seen, mut real, mut ahead) = (Vec::new(), PathBuf::new(), steps(path));
    while let Some(name) = ahead.pop() {
        if name == ".." {
            real.pop();
            continue;
        }
        real.push(name);
        if let Some(target) = real.read_link().ok().filter(|_| seen.len() < MOST_LINKS) {
            seen.push(real.clone());
            real.pop();
            ahead.extend(steps(&target));
        }
    }
    seen.push(real);
    seen
}
