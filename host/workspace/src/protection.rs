//! Finds the protected paths that no pattern names: those that protected files point to.
//!
//! A hook may be a symlink to a script in the tree, and git's config may move the hooks or include
//! another file. Writing to any of those makes git run a command as surely as writing a hook does.

mod git_config;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use toolcrib_policy::{PathRules, RelPath, quote};

use crate::open::read_ambient_text;
use crate::resolve::trace_links;
use crate::{Workspace, expand_home};
use git_config::Pointer;

/// Git gives up on includes at this depth too.
const DEEPEST_INCLUDE: usize = 10;
const MOST_FOLLOWED: usize = 1000;

/// What one commit has found so far. Pointers are read afresh for each commit.
pub(crate) struct Protection<'a> {
    workspace: &'a Workspace,
    searched: HashSet<PathBuf>,
    /// Each config that was read, and the work tree that it was read for.
    configs: HashSet<(PathBuf, PathBuf)>,
    /// Each protected path under its [`PathRules::key`], and what points to it.
    targets: BTreeMap<String, (RelPath, &'static str)>,
}

impl<'a> Protection<'a> {
    pub(crate) fn new(workspace: &'a Workspace) -> Self {
        let mut protection =
            Self { workspace, searched: HashSet::new(), configs: HashSet::new(), targets: BTreeMap::new() };
        for word in &workspace.scripts {
            // Most words are not files, and a folder is more likely what the command works on than what it runs.
            let path = locate(&workspace.root, word);
            if path.is_file() || (word.contains('/') && !path.is_dir()) {
                protection.protect(&path, "a hook in Toolcrib's config");
            }
        }
        protection
    }

    /// Why a write to `path`, reached through `links`, must ask; none if it need not.
    pub(crate) fn reason(&mut self, path: &RelPath, links: &[RelPath]) -> Option<String> {
        let Workspace { rules, root, .. } = self.workspace;
        if let Some(pattern) = [path].into_iter().chain(links).find_map(|path| rules.protecting(path)) {
            return Some(format!("it matches {}", quote(pattern.trim_start_matches("**/"))));
        }
        if rules.is_unprotected(path) {
            return None;
        }
        let absolute = root.join(path.as_str());
        if is_in_bare_repository(&absolute, root) {
            return Some("git would take its folder for a repository".to_owned());
        }
        // The root may be only a part of a repository, so folders above it count.
        for folder in absolute.ancestors().skip(1).chain(root.ancestors()) {
            if self.searched.insert(folder.to_owned()) && folder.is_dir() {
                self.search(folder);
            }
        }
        // Hooks may be kept in the root itself. No hook's name has a dot.
        let may_be_hook = !path.as_str().contains(['/', '.']);
        let folders = std::iter::successors(Some(path.clone()), RelPath::parent);
        let mut covering = folders.filter(|folder| !folder.is_root() || may_be_hook);
        let (_, source) = covering.find_map(|folder| self.targets.get(&PathRules::key(&folder)))?;
        Some(format!("{source} points to it"))
    }

    /// Whether a symlink at `path` would decide where a protected path leads. Call [`Self::reason`] first.
    pub(crate) fn is_on_the_way(&self, path: &RelPath) -> bool {
        let key = PathRules::key(path) + "/";
        let name = key.rsplit('/').nth(1).unwrap_or_default();
        PathRules::PROTECTED_PATHS.iter().any(|protected| protected.split('/').next() == Some(name))
            || self.targets.range(key.clone()..).next().is_some_and(|(target, _)| target.starts_with(&key))
    }

    /// All that the protected files of these folders point to.
    pub(crate) fn targets_from(mut self, folders: impl IntoIterator<Item = PathBuf>) -> impl Iterator<Item = RelPath> {
        folders.into_iter().for_each(|folder| self.search(&folder));
        self.targets.into_values().map(|(path, _)| path)
    }

    fn search(&mut self, folder: &Path) {
        if self.workspace.name_of(folder).is_some() {
            for name in PathRules::PROTECTED_PATHS {
                // Nearly all are absent, and their own names are protected anyway.
                if folder.join(name.split('/').next().unwrap_or(name)).symlink_metadata().is_ok() {
                    self.protect_with_entries(&folder.join(name), "a protected symlink");
                }
            }
        }
        let mut git = folder.join(".git");
        if let Some(text) = read_ambient_text(&git) {
            git = folder.join(text.trim_start_matches("gitdir:").trim());
            self.protect(&git, "`.git`");
        }
        let common =
            read_ambient_text(&git.join("commondir")).map_or_else(|| git.clone(), |text| git.join(text.trim()));
        if common.is_dir() {
            self.protect(&common, "`.git`");
            self.protect_with_entries(&common.join("hooks"), "a git hook");
            self.read_config(&common.join("config"), folder, 0);
            self.read_config(&git.join("config.worktree"), folder, 0);
            // A relative path in these is relative to each work tree too.
            user_git_configs().for_each(|config| self.read_config(&config, folder, 0));
        }
    }

    fn read_config(&mut self, config: &Path, worktree: &Path, depth: usize) {
        const SOURCE: &str = "git's config";
        self.protect(config, SOURCE);
        if depth > DEEPEST_INCLUDE
            || self.configs.len() > MOST_FOLLOWED
            || !self.configs.insert((config.to_owned(), worktree.to_owned()))
        {
            return;
        }
        for pointer in git_config::pointers(&read_ambient_text(config).unwrap_or_default()) {
            match pointer {
                Pointer::Include(file) => {
                    self.read_config(&locate(config.parent().unwrap_or(config), &file), worktree, depth + 1);
                }
                Pointer::Hooks(folder) => self.protect_with_entries(&locate(worktree, &folder), SOURCE),
                Pointer::Program(file) => self.protect(&locate(worktree, &file), SOURCE),
            }
        }
    }

    fn protect_with_entries(&mut self, path: &Path, source: &'static str) {
        self.protect(path, source);
        for entry in path.read_dir().into_iter().flatten().flatten().take(MOST_FOLLOWED) {
            if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                self.protect(&entry.path(), source);
            }
        }
    }

    fn protect(&mut self, path: &Path, source: &'static str) {
        let inside = trace_links(path).into_iter().filter_map(|path| self.workspace.name_of(&path));
        self.targets.extend(inside.map(|path| (PathRules::key(&path), (path, source))));
    }
}

fn user_git_configs() -> impl Iterator<Item = PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let in_home = |path| std::env::home_dir().map(|home| home.join(path));
    let base = variable("XDG_CONFIG_HOME").or_else(|| in_home(".config"));
    let system = variable("GIT_CONFIG_SYSTEM").or_else(|| Some("/etc/gitconfig".into()));
    [variable("GIT_CONFIG_GLOBAL"), in_home(".gitconfig"), base.map(|base| base.join("git/config")), system]
        .into_iter()
        .flatten()
}

fn locate(base: &Path, path: &str) -> PathBuf {
    base.join(expand_home(Path::new(path)))
}

/// Git takes any folder with `HEAD`, `objects` and `refs` for a repository, and obeys its config
/// when it is run there. `HEAD` is the one part that it cannot do without.
fn is_in_bare_repository(path: &Path, root: &Path) -> bool {
    let is_head = |path: &Path| {
        // Where letter case counts, `head` is an ordinary name.
        path.file_name()
            .is_some_and(|name| name == "HEAD" || (cfg!(target_os = "macos") && name.eq_ignore_ascii_case("HEAD")))
    };
    let is_obeyed = |path: &Path| {
        let name = path.file_name().unwrap_or_default();
        ["config", "config.worktree", "commondir", "hooks"].iter().any(|known| name.eq_ignore_ascii_case(known))
            && path.with_file_name("HEAD").is_file()
    };
    is_head(path) || path.ancestors().take_while(|&path| path != root).any(is_obeyed)
}
