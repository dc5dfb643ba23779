//! Where the hidden and protected paths are right now, for those who cannot check each path as it is
//! used: a child process has them covered before it starts, and what it made is looked over after.

mod fingerprint;
mod git_index;
mod harmless;
mod index;
mod outside;
mod repository;
mod set_aside;
mod tracked;
mod watches;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use toolcrib_policy::{Patterns, RelPath};

use crate::protection::Protection;
use crate::workspace::under;
use crate::{Version, Workspace};
pub use fingerprint::fingerprint;
use index::{Index, Mark};
pub use set_aside::Suspect;

/// Each path is real and absolute, with its inode: a cover falls off a path that is replaced.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Survey {
    /// What a child must not read.
    pub hidden: BTreeMap<PathBuf, u64>,
    /// What it must not change.
    pub protected: BTreeMap<PathBuf, u64>,
    /// What it must not execute.
    pub samples: BTreeMap<PathBuf, u64>,
    /// Hidden files that the user lets it use all the same.
    pub exposed: Vec<RelPath>,
    /// Lines for git's exclude file, which keep hidden files out of `git add -A`.
    pub git_excludes: BTreeSet<String>,
    /// What would be hidden if git did not track it.
    tracked: BTreeMap<PathBuf, u64>,
    roles: BTreeMap<PathBuf, Role>,
    repositories: BTreeSet<PathBuf>,
    unreadable: Vec<PathBuf>,
}

/// Why a path is protected, which decides whether a new one is harmless.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    GitConfig,
    GitHooks,
    /// `commondir`, which says whose config and hooks apply.
    GitCommon,
    /// A `.git` that is a file or a symlink.
    GitLink,
    /// Another protected file points to it.
    Target,
    Named,
}

/// A workspace's index, which is made when first needed and then kept current.
#[derive(Debug)]
pub(crate) struct Surveyor {
    private: Vec<PathBuf>,
    index: Mutex<Option<Index>>,
    /// What a person approved, which is not to be taken for a child's work.
    approved: Arc<Mutex<HashSet<(PathBuf, Version)>>>,
}

impl Surveyor {
    pub(crate) fn new(private: Vec<PathBuf>) -> Self {
        Self { private, index: Mutex::default(), approved: Arc::default() }
    }

    /// One with an index of its own. What a person approves through either, the children of both must leave alone.
    pub(crate) fn for_more_trees(&self) -> Self {
        Self { approved: self.approved.clone(), ..Self::new(self.private.clone()) }
    }

    pub(crate) fn note_approved(&self, path: PathBuf, version: Version) {
        self.approved.lock().insert((path, version));
    }
}

impl Workspace {
    /// Toolcrib's own folders and files, and each symlink on the way to them.
    pub fn private_paths(&self) -> &[PathBuf] {
        &self.surveyor.private
    }

    /// A number that grows whenever a survey might come out differently. Asking is cheap.
    pub fn survey_generation(&self) -> u64 {
        self.with_index(|index| index.generation)
    }

    /// Finds the hidden and protected paths. Only the first survey walks the whole tree.
    pub fn survey(&self, expose: &Patterns) -> Survey {
        let (marks, samples) = self.with_index(|index| (index.marks.clone(), index.samples.clone()));
        let mut survey = Survey::default();
        // A link to the root or above would stop every program there is.
        let real =
            samples.iter().filter_map(|path| path.canonicalize().ok()).filter(|real| !self.root.starts_with(real));
        survey.samples.extend(real.filter_map(|real| Some((real.clone(), real.metadata().ok()?.ino()))));
        keep_outermost(&mut survey.samples);

        let tracked = self.tracked_among(hidden_in(&marks));
        let mut worktrees = BTreeSet::from_iter(self.root.ancestors().map(Path::to_owned));
        for (path, mark) in &marks {
            let folder = path.parent().unwrap_or(path);
            match mark {
                Mark::Head if repository::is_git_folder(folder) => survey.add_repository(folder),
                Mark::DotGit if path.symlink_metadata().is_ok_and(|found| found.is_dir()) => {
                    survey.add_repository(path)
                }
                Mark::DotGit => survey.protect(path.clone(), Role::GitLink),
                Mark::Protected => survey.protect(path.clone(), Role::Named),
                Mark::Hidden if is_virtual_environment(path) => {}
                Mark::Hidden => self.hide_unless_known(&mut survey, path, expose, tracked.contains(path)),
                Mark::Socket if !watches::is_served_outside(path) => {}
                Mark::Private | Mark::Socket => survey.hide(path),
                Mark::Unreadable => {
                    survey.hide(path);
                    survey.unreadable.push(path.clone());
                }
                Mark::Head => {}
            }
            if *mark == Mark::DotGit || (*mark == Mark::Protected && path.is_symlink()) {
                worktrees.extend(folder.ancestors().take(2).map(Path::to_owned));
            }
        }
        for target in Protection::new(self).targets_from(worktrees).filter(|target| !target.is_root()) {
            let path = self.root.join(target.as_str());
            if !survey.repositories.contains(&path) {
                survey.protect(path, Role::Target);
            }
        }
        survey.protected.retain(|path, _| under(&self.root, path).is_none_or(|path| !self.rules.is_unprotected(&path)));
        survey.roles.retain(|path, _| survey.protected.contains_key(path));
        keep_outermost(&mut survey.protected);
        keep_outermost(&mut survey.hidden);
        survey
    }

    fn hide_unless_known(&self, survey: &mut Survey, path: &Path, expose: &Patterns, tracked: bool) {
        survey.git_excludes.extend(repository::exclude_line(path));
        match under(&self.root, path).filter(|path| expose.covers(path)) {
            Some(exposed) => survey.exposed.push(exposed),
            None => {
                // Covering a link would leave what it leads to in plain view.
                let real = path.canonicalize().ok().filter(|real| real.starts_with(&self.root) && *real != self.root);
                let covered = real.as_deref().unwrap_or(path);
                if tracked {
                    survey.tracked.extend(covered.symlink_metadata().map(|found| (covered.to_owned(), found.ino())));
                } else {
                    survey.git_excludes.extend(real.as_deref().and_then(repository::exclude_line));
                    survey.hide(covered);
                }
            }
        }
    }

    /// Hidden files that children can read, because git tracks them.
    pub fn tracked_secrets(&self) -> Vec<RelPath> {
        let marks = self.with_index(|index| index.marks.clone());
        self.tracked_among(hidden_in(&marks)).iter().filter_map(|path| under(&self.root, path)).collect()
    }

    /// The bytes of an exposed file, so that its values can be redacted.
    pub fn read_exposed(&self, path: &RelPath) -> Option<Vec<u8>> {
        crate::open::read_ambient_text(&self.root.join(path.as_str())).map(String::into_bytes)
    }

    /// The git folder outside the root that a linked worktree or a submodule needs.
    pub fn linked_git_folder(&self) -> Option<PathBuf> {
        repository::linked_folder(&self.root)
    }

    fn with_index<T>(&self, read: impl FnOnce(&Index) -> T) -> T {
        let extra = self.extra_folders().iter().map(|(folder, _)| folder.clone());
        let trees: Vec<_> = [self.root.clone()].into_iter().chain(self.linked_git_folder()).chain(extra).collect();
        let mut index = self.surveyor.index.lock();
        let index = index.get_or_insert_with(Index::default);
        index.refresh(self, trees);
        read(index)
    }
}

impl Survey {
    /// Hides the hidden files that git tracks as well, for a child that has no need of git.
    pub fn hide_tracked(&mut self) {
        self.hidden.append(&mut self.tracked);
        keep_outermost(&mut self.hidden);
    }

    /// The [`fingerprint`]s of the protected files that are not git's own. A copy of one, as a checkout
    /// or a new worktree makes, runs nothing new.
    pub fn known_contents(&self) -> HashSet<Version> {
        let named = self.roles.iter().filter(|(_, role)| matches!(role, Role::Named | Role::Target));
        named.filter_map(|(path, _)| fingerprint(path)).collect()
    }

    fn add_repository(&mut self, folder: &Path) {
        if !self.repositories.insert(folder.to_owned()) {
            return;
        }
        let parts = [
            ("config", Role::GitConfig),
            ("config.worktree", Role::GitConfig),
            ("hooks", Role::GitHooks),
            ("commondir", Role::GitCommon),
        ];
        for (name, role) in parts {
            self.protect(folder.join(name), role);
        }
        // The folder that a worktree shares is obeyed even if it has no HEAD of its own.
        if let Some(common) = repository::common_of_worktree(folder) {
            self.add_repository(common);
        }
    }

    fn protect(&mut self, path: PathBuf, role: Role) {
        if let Ok(found) = path.symlink_metadata() {
            self.roles.entry(path.clone()).or_insert(role);
            self.protected.insert(path, found.ino());
        }
    }

    fn hide(&mut self, path: &Path) {
        self.hidden.extend(path.symlink_metadata().map(|found| (path.to_owned(), found.ino())));
    }
}

fn hidden_in(marks: &BTreeMap<PathBuf, Mark>) -> impl Iterator<Item = &Path> {
    marks.iter().filter(|(_, mark)| **mark == Mark::Hidden).map(|(path, _)| path.as_path())
}

/// People name these `.env` too. One that is being made has only its folders so far.
fn is_virtual_environment(path: &Path) -> bool {
    let is_part = |entry: std::fs::DirEntry| {
        ["bin", "include", "lib", "lib64", ".gitignore"].iter().any(|name| entry.file_name() == *name)
    };
    path.ends_with(".env")
        && !path.is_symlink()
        && (path.join("pyvenv.cfg").is_file() || path.read_dir().is_ok_and(|entries| entries.flatten().all(is_part)))
}

fn keep_outermost(paths: &mut BTreeMap<PathBuf, u64>) {
    let mut outer: Option<PathBuf> = None;
    paths.retain(|path, _| {
        let inside = outer.as_ref().is_some_and(|outer| path.starts_with(outer));
        if !inside {
            outer = Some(path.clone());
        }
        !inside
    });
}
