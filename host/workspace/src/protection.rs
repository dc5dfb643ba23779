//! Finds the protected paths that no pattern names: those that protected files point to.
//!
//! A hook may be a symlink to a script in the tree, and git's config may move the hooks or include
//! another file. Writing to any of those makes git run a command as surely as writing a hook does.

mod git_config;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use toolcrib_policy::{PathRules, RelPath, quote};

use crate::Workspace;
use crate::open::read_ambient_text;
use crate::resolve::trace_links;
use crate::workspace::under;
use git_config::Pointer;

/// Git gives up on includes at this depth too.
const DEEPEST_INCLUDE: usize = 10;
const MOST_FOLLOWED: usize = 1000;

/// What one commit has found so far. Pointers are read afresh for each commit.
pub(crate) struct Protection<'a> {
    workspace: &'a Workspace,
    searched: HashSet<PathBuf>,
    configs: HashSet<PathBuf>,
    /// Each protected path, and what points to it.
    targets: Vec<(RelPath, &'static str)>,
}

impl<'a> Protection<'a> {
    pub(crate) fn new(workspace: &'a Workspace) -> Self {
        Self { workspace, searched: HashSet::new(), configs: HashSet::new(), targets: Vec::new() }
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
        for folder in absolute.ancestors().skip(1) {
            if self.searched.insert(folder.to_owned()) {
                self.search(folder);
            }
        }
        let covers = |target: &RelPath| {
            // Hooks may be kept in the root itself. No hook's name has a dot.
            if target.is_root() { !path.as_str().contains(['/', '.']) } else { PathRules::lies_in(path, target) }
        };
        self.targets.iter().find(|(target, _)| covers(target)).map(|(_, source)| format!("{source} points to it"))
    }

    fn search(&mut self, folder: &Path) {
        if folder.starts_with(&self.workspace.root) {
            for name in PathRules::PROTECTED_PATHS {
                self.protect_with_entries(&folder.join(name), "a protected symlink");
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
        }
    }

    fn read_config(&mut self, config: &Path, worktree: &Path, depth: usize) {
        const SOURCE: &str = "git's config";
        self.protect(config, SOURCE);
        if depth > DEEPEST_INCLUDE || self.configs.len() > MOST_FOLLOWED || !self.configs.insert(config.to_owned()) {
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
        let inside = trace_links(path).into_iter().filter_map(|path| under(&self.workspace.root, &path));
        self.targets.extend(inside.map(|path| (path, source)));
    }
}

fn locate(base: &Path, path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => base.join(path),
    }
}

/// Git takes any folder with `HEAD`, `objects` and `refs` for a repository, and obeys its config
/// when it is run there. `HEAD` is the one part that it cannot do without.
fn is_in_bare_repository(path: &Path, root: &Path) -> bool {
    let is_head = |path: &Path| path.file_name().is_some_and(|name| name == "HEAD");
    let is_obeyed = |path: &Path| {
        let name = path.file_name().unwrap_or_default();
        ["config", "config.worktree", "commondir", "hooks"].iter().any(|known| name.eq_ignore_ascii_case(known))
            && path.with_file_name("HEAD").is_file()
    };
    is_head(path) || path.ancestors().take_while(|&path| path != root).any(is_obeyed)
}
