//! The few entries of a tree that matter to a sandbox, kept current by watches.
//!
//! It goes by ambient path, and yields only names. Whoever acts on one opens it without following symlinks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::FileType;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use toolcrib_policy::{PathRules, RelPath};

use super::watches::Watches;
use crate::Workspace;

/// Packages ship sample `.env` files and editor settings. Covering those would only stop `npm ci`
/// from removing them.
const DEPENDENCIES: [&str; 2] = ["node_modules", "site-packages"];
/// Leaves room for a name under the system's limit on a path.
const LONGEST_FOLDER: usize = 3500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Hidden,
    /// Toolcrib's own.
    Private,
    Protected,
    /// Its folder may be a repository.
    Head,
    DotGit,
    Socket,
    /// A folder that could hold anything.
    Unreadable,
}

#[derive(Debug, Default)]
pub(super) struct Index {
    pub(super) marks: BTreeMap<PathBuf, Mark>,
    /// Apart from the marks, since a sample may have one too.
    pub(super) samples: BTreeSet<PathBuf>,
    pub(super) generation: u64,
    trees: Vec<PathBuf>,
    /// None if watches cannot be had, or were not enough. Every refresh is then a scan.
    watches: Option<Watches>,
}

impl Index {
    pub(super) fn refresh(&mut self, workspace: &Workspace, trees: Vec<PathBuf>) {
        match self.watches.as_mut().filter(|_| trees == self.trees).and_then(Watches::changed) {
            Some(changed) => changed.iter().for_each(|path| self.examine(workspace, path)),
            None => {
                (self.marks, self.watches, self.trees) = (BTreeMap::new(), Watches::new(), trees.clone());
                self.samples.clear();
                self.generation += 1;
                trees.into_iter().for_each(|tree| self.scan(workspace, tree));
            }
        }
    }

    fn examine(&mut self, workspace: &Workspace, path: &Path) {
        let under = self.marks.range(path.to_owned()..).take_while(|(known, _)| known.starts_with(path));
        for known in under.map(|(known, _)| known.clone()).collect::<Vec<_>>() {
            self.marks.remove(&known);
            self.generation += 1;
        }
        let under = self.samples.range(path.to_owned()..).take_while(|sample| sample.starts_with(path));
        for sample in under.cloned().collect::<Vec<_>>() {
            self.samples.remove(&sample);
            self.generation += 1;
        }
        // These count only beside a HEAD, which a survey looks into for itself.
        let git_parts = ["config", "config.worktree", "commondir", "hooks", "objects"];
        self.generation += u64::from(git_parts.iter().any(|name| path.ends_with(name)));
        if let Ok(found) = path.symlink_metadata() {
            self.mark(workspace, path, found.file_type());
            if found.is_dir() {
                self.scan(workspace, path.to_owned());
            }
        }
    }

    pub(super) fn scan(&mut self, workspace: &Workspace, start: PathBuf) {
        let mut folders = vec![start];
        while let Some(folder) = folders.pop() {
            // The watch comes first, so that nothing can be made unseen between the two.
            if self.watches.as_mut().is_some_and(|watches| !watches.add(&folder)) {
                self.watches = None;
            }
            let entries = match folder.join(".").read_dir() {
                Ok(entries) if folder.as_os_str().len() <= LONGEST_FOLDER => entries,
                Err(error) if matches!(error.kind(), NotFound | NotADirectory) => continue,
                _ => {
                    self.marks.insert(folder, Mark::Unreadable);
                    self.generation += 1;
                    continue;
                }
            };
            for entry in entries.flatten() {
                let (path, Ok(kind)) = (folder.join(entry.file_name()), entry.file_type()) else { continue };
                self.mark(workspace, &path, kind);
                if kind.is_dir() {
                    folders.push(path);
                }
            }
        }
    }

    fn mark(&mut self, workspace: &Workspace, path: &Path, kind: FileType) {
        let inside = path.strip_prefix(&workspace.root).ok().and_then(|path| path.to_string_lossy().parse().ok());
        let Some(relative) = inside.or_else(|| RelPath::outside(Path::new(&*path.to_string_lossy()))) else { return };
        let (name, rules) = (relative.name(), &workspace.rules);
        if !relative.is_root() && rules.is_sample_entry(&relative) {
            self.samples.insert(path.to_owned());
            self.generation += 1;
        }
        let holds_protected = || {
            PathRules::PROTECTED_PATHS
                .iter()
                .any(|known| known.split('/').next().is_some_and(|first| first.eq_ignore_ascii_case(name)))
        };
        let mark = match () {
            () if relative.is_root() => return,
            () if workspace.surveyor.private.iter().any(|private| private.as_os_str() == path.as_os_str()) => {
                Mark::Private
            }
            () if name == "HEAD" => Mark::Head,
            () if name.eq_ignore_ascii_case(".git") => Mark::DotGit,
            () if kind.is_socket() => Mark::Socket,
            () if relative.names().any(|name| DEPENDENCIES.contains(&name)) => return,
            () if rules.hides_entry(&relative) => Mark::Hidden,
            () if rules.protects_entry(&relative) || (kind.is_symlink() && holds_protected()) => Mark::Protected,
            () => return,
        };
        self.marks.insert(path.to_owned(), mark);
        self.generation += 1;
    }
}
