//! Ignore files: `.gitignore`, `.ignore`, `.rgignore`, and git's exclude files.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use toolcrib_policy::RelPath;

use crate::Workspace;
use crate::open::{LARGEST_SETTINGS_FILE, open_to_read, read_ambient_text};

/// The rules in force in one folder.
#[derive(Clone)]
pub(super) struct Ignores {
    enabled: bool,
    /// From `.ignore` and `.rgignore`, which overrule git's.
    search: Chain,
    git: Chain,
    user: Chain,
}

/// Innermost first.
type Chain = Option<Arc<Level>>;

struct Level {
    rules: Gitignore,
    base: Base,
    outer: Chain,
}

/// The folder that a level's patterns are relative to.
#[derive(Clone)]
enum Base {
    Inside(RelPath),
    /// Above the root, which has this path from there.
    Above(String),
}

impl Ignores {
    pub(super) fn none() -> Self {
        Self { enabled: false, search: None, git: None, user: None }
    }

    /// The rules from every folder above `start`, as far up as its repository goes.
    pub(super) fn above(workspace: &Workspace, start: &RelPath) -> Self {
        let mut ignores = Self { enabled: true, ..Self::none() };
        let user_file = workspace.user_ignore_file.then(gitconfig_excludes_path).flatten();
        let base =
            Base::Inside(workspace.extra.holding(start).map_or_else(RelPath::root, |(folder, _)| folder.clone()));
        push(&mut ignores.user, user_file.and_then(|file| read_ambient_text(&file)), &base);

        let folders: Vec<_> = workspace.root.ancestors().collect();
        let top = folders.iter().position(|folder| folder.join(".git").exists());
        let top = top.filter(|_| !start.is_outside()).unwrap_or(0);
        for folder in folders[1..=top].iter().rev() {
            let lead = workspace.root.strip_prefix(folder).unwrap_or(Path::new("")).to_string_lossy();
            let read = |name: &str| read_ambient_text(&folder.join(name));
            ignores.add(&Base::Above(lead.into_owned()), read(".git/info/exclude"), read);
        }

        let mut parents: Vec<_> = std::iter::successors(start.parent(), RelPath::parent).collect();
        while let Some(parent) = parents.pop() {
            if let Ok(dir) = workspace.folder(&parent) {
                ignores.enter(&dir, &parent, |name| dir.symlink_metadata(name).is_ok());
            }
        }
        ignores
    }

    /// Adds the rules of a folder, which `has` the names that it has.
    pub(super) fn enter(&mut self, dir: &Dir, path: &RelPath, has: impl Fn(&str) -> bool) {
        if !self.enabled {
            return;
        }
        let mut exclude = None;
        if has(".git") {
            // A repository inside another does not inherit its rules.
            self.git = None;
            let info = dir.open_dir_nofollow(".git").and_then(|git| git.open_dir_nofollow("info"));
            exclude = info.ok().and_then(|info| read_text(&info, "exclude"));
        }
        self.add(&Base::Inside(path.clone()), exclude, |name| has(name).then(|| read_text(dir, name)).flatten());
    }

    pub(super) fn ignores(&self, path: &RelPath, is_folder: bool) -> bool {
        let chains = [&self.search, &self.git, &self.user];
        let mut levels = chains
            .into_iter()
            .flat_map(|chain| std::iter::successors(chain.as_deref(), |level| level.outer.as_deref()));
        let verdict = levels.find_map(|level| {
            let relative = match &level.base {
                Base::Inside(folder) => Cow::Borrowed(path.below(folder)?),
                Base::Above(lead) => Cow::Owned(format!("{lead}/{path}")),
            };
            let found = level.rules.matched(&*relative, is_folder);
            (!found.is_none()).then(|| found.is_ignore())
        });
        verdict.unwrap_or(false)
    }

    fn add(&mut self, base: &Base, exclude: Option<String>, read: impl Fn(&str) -> Option<String>) {
        push(&mut self.git, exclude, base);
        push(&mut self.git, read(".gitignore"), base);
        push(&mut self.search, read(".ignore"), base);
        push(&mut self.search, read(".rgignore"), base);
    }
}

fn push(chain: &mut Chain, text: Option<String>, base: &Base) {
    let Some(text) = text else { return };
    let mut builder = GitignoreBuilder::new(".");
    for line in text.trim_start_matches('\u{feff}').lines() {
        // Git passes over a line that it cannot read, too.
        let _ = builder.add_line(None, line);
    }
    if let Some(rules) = builder.build().ok().filter(|rules| !rules.is_empty()) {
        *chain = Some(Arc::new(Level { rules, base: base.clone(), outer: chain.take() }));
    }
}

fn read_text(dir: &Dir, name: &str) -> Option<String> {
    let mut bytes = Vec::with_capacity(1024);
    open_to_read(dir, name).ok()?.take(LARGEST_SETTINGS_FILE).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
