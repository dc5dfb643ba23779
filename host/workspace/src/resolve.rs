//! Turns the path that a pack gives into the name that the rules apply to.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Component, Path, PathBuf};

use cap_std::fs::MetadataExt as _;
use toolcrib_policy::{Error, Refusal, RelPath, Rule, quote};

use crate::{View, Workspace};

pub(crate) const LONGEST_PATH: usize = 4096;
const MOST_LINKS: usize = 40;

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
    /// Resolves a file or a folder that the call may read all of.
    pub(crate) fn readable(&self, path: &str) -> Result<RelPath, Error> {
        let path = self.workspace.resolve(path, LastLink::Follow)?.path;
        self.authority.check_read(&path)?;
        Ok(path)
    }

    /// Resolves a path that the call may read, or a folder on the way to what it may read.
    pub(crate) fn reachable(&self, path: &str) -> Result<RelPath, Error> {
        let path = self.workspace.resolve(path, LastLink::Follow)?.path;
        if !(self.authority.held().read.reaches(&path) && self.workspace.folder(&path).is_ok()) {
            self.authority.check_read(&path)?;
        }
        Ok(path)
    }
}

impl Workspace {
    /// Refuses a path that leaves the root or passes through a hidden one. Whether anything exists
    /// makes no difference to the answer, so that a call learns nothing of what is outside its scope.
    pub(crate) fn resolve(&self, given: &str, last_link: LastLink) -> Result<Resolved, Error> {
        if given.len() > LONGEST_PATH || given.contains('\0') {
            return Err(Error::invalid(format!("{} is not a path: it is too long, or holds a NUL.", quote(given))));
        }
        let outside = |links: &[RelPath]| {
            let through =
                links.last().map(|link| format!(", through the symlink {}", link.quoted())).unwrap_or_default();
            let cause = format!("{} leads outside the workspace{through}", quote(given));
            Error::from(Refusal::new(Rule::Root, cause, "Use a path under the root; the user sets that with `--root`."))
        };
        // A shell would take this for home. Taken as a name, it would make a folder called `~`.
        if given == "~" || given.starts_with("~/") {
            return Err(outside(&[]));
        }

        let root_names: Vec<_> = self.root.iter().skip(1).collect();
        let mut resolved = Resolved { path: RelPath::root(), links: Vec::new() };
        // How many folders above the root the path now is. Only the root's own names lead back down.
        let mut above = 0;
        let mut ahead = self.steps(Path::new(given));
        while let Some(name) = ahead.pop() {
            if name == "/" {
                (resolved.path, above) = (RelPath::root(), root_names.len());
            } else if name == ".." {
                match resolved.path.parent() {
                    Some(parent) => resolved.path = parent,
                    None => above = root_names.len().min(above + 1),
                }
            } else if above > 0 {
                if root_names[root_names.len() - above] != name {
                    return Err(outside(&resolved.links));
                }
                above -= 1;
            } else {
                let Some(next) = name.to_str().and_then(|name| resolved.path.child(name)) else {
                    return Err(Error::invalid(format!("{} leads to a name that is not UTF-8.", quote(given))));
                };
                let follow = !ahead.is_empty() || last_link == LastLink::Follow;
                match follow.then(|| self.dir.read_link_contents(next.as_str())) {
                    Some(Ok(_)) if resolved.links.len() == MOST_LINKS => {
                        return Err(Error::invalid(format!("{} leads into a loop of symlinks.", quote(given))));
                    }
                    Some(Ok(target)) => {
                        // A link named `.env` is hidden, whatever its target is called.
                        self.rules.check_visible(&next)?;
                        resolved.links.push(next);
                        ahead.extend(self.steps(&target));
                    }
                    _ => resolved.path = next,
                }
            }
        }
        if above > 0 {
            return Err(outside(&resolved.links));
        }
        self.rules.check_visible(&resolved.path)?;
        Ok(resolved)
    }

    /// The steps of a path, last first. An absolute path may spell the root through a symlink.
    fn steps(&self, path: &Path) -> Vec<OsString> {
        if path.is_relative() || path.starts_with(&self.root) {
            return steps(path);
        }
        let root = self.dir.dir_metadata().ok().map(|root| (root.dev(), root.ino()));
        let mut prefix = PathBuf::new();
        for component in path.components().take_while(|component| *component != Component::ParentDir) {
            prefix.push(component);
            let Ok(found) = prefix.metadata() else { break };
            if root == Some((found.dev(), found.ino())) {
                return steps(&self.root.join(path.strip_prefix(&prefix).unwrap_or(path)));
            }
        }
        steps(path)
    }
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
