//! Extra folders: those outside the root that the user's config opens to tools.
//!
//! What lies in one has an absolute [`RelPath`], and from there on takes the same way as any other
//! path: the same rules, the same opening by handle, the same journal. What lies under the root
//! keeps its relative name even if an extra folder holds the root, so no file has two names.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use toolcrib_policy::{Error, FolderSettings, PathRules, Refusal, RelPath, Rule, quote};

use crate::workspace::under;
use crate::{View, Workspace, expand_home};

/// The open extra folders, each before those in it.
#[derive(Debug, Default)]
pub(crate) struct ExtraFolders {
    listed: Vec<(PathBuf, bool)>,
    opened: Vec<(RelPath, Dir)>,
}

impl ExtraFolders {
    /// Leaves out those that are missing, hidden or under the root.
    pub(crate) fn open(settings: &FolderSettings, root: &Path, rules: &PathRules) -> Result<Self, Error> {
        let mut wanted = BTreeMap::new();
        for (folders, writable) in [(&settings.read, false), (&settings.write, true)] {
            for folder in folders {
                wanted.extend(expand(folder)?.canonicalize().map(|real| (real, writable)));
            }
        }
        let mut extra = Self::default();
        for (real, writable) in wanted {
            if let Some(name) = RelPath::outside(&real)
                && !real.starts_with(root)
                && rules.check_visible(&name).is_ok()
                && let Ok(dir) = Dir::open_ambient_dir(&real, ambient_authority())
            {
                extra.listed.push((real, writable));
                extra.opened.push((name, dir));
            }
        }
        Ok(extra)
    }

    /// These and one more. No symlink is followed, since one put there after a person saw the path could lead anywhere.
    pub(crate) fn with(&self, real: &Path, writable: bool, root: &Path, rules: &PathRules) -> io::Result<Self> {
        let name = RelPath::outside(real).filter(|name| !real.starts_with(root) && rules.check_visible(name).is_ok());
        let name = name.ok_or(io::ErrorKind::PermissionDenied)?;
        let top = Dir::open_ambient_dir("/", ambient_authority())?;
        let dir = real.iter().skip(1).try_fold(top, |dir, name| dir.open_dir_nofollow(name))?;
        let mut all = BTreeMap::new();
        for ((real, writable), (name, dir)) in self.listed.iter().zip(&self.opened) {
            all.insert(real.clone(), (*writable, (name.clone(), dir.try_clone()?)));
        }
        all.insert(real.to_owned(), (writable, (name, dir)));
        let (listed, opened) = all.into_iter().map(|(real, (writable, opened))| ((real, writable), opened)).unzip();
        Ok(Self { listed, opened })
    }

    /// Each one's name and handle.
    pub(crate) fn opened(&self) -> &[(RelPath, Dir)] {
        &self.opened
    }

    /// The innermost that is or holds `path`.
    pub(crate) fn holding(&self, path: &RelPath) -> Option<&(RelPath, Dir)> {
        self.opened.iter().rfind(|(folder, _)| path.is_within(folder))
    }

    /// Refuses a path outside the root, unless the innermost folder that holds it is writable.
    pub(crate) fn check_writable(&self, path: &RelPath) -> Result<(), Refusal> {
        let (cause, folder) = match self.listed.iter().rfind(|(folder, _)| Path::new(path.as_str()).starts_with(folder))
        {
            _ if !path.is_outside() => return Ok(()),
            Some((_, true)) => return Ok(()),
            Some((folder, false)) => ("is in a read-only extra folder", quote(&folder.to_string_lossy())),
            None => ("is outside the workspace", "its folder".to_owned()),
        };
        let remedy = format!("The user can add {folder} to `write` under [folders] in Toolcrib's config.");
        Err(Refusal::new(Rule::Root, format!("{} {cause}", path.quoted()), remedy))
    }
}

impl View<'_> {
    /// The extra folders, or the parts of them, that this call holds, as [`Workspace::extra_folders`] gives them.
    pub fn extra_folders(&self) -> Cow<'_, [(PathBuf, bool)]> {
        let listed = self.workspace.extra_folders();
        if self.authority.holds_extra_folders() != (false, false) {
            return listed.into();
        }
        let mut shared = BTreeMap::new();
        for held in self.authority.held().folders.iter().map(|folder| Path::new(folder.as_str())) {
            shared.extend(listed.iter().filter_map(|(folder, _)| match () {
                () if folder.starts_with(held) => Some((folder.clone(), false)),
                () if held.starts_with(folder) && !held.starts_with(&self.workspace.root) => Some((held.into(), false)),
                () => None,
            }));
        }
        shared.into_iter().collect()
    }
}

impl Workspace {
    /// The real path of each extra folder, and whether it is writable. One comes before those in
    /// it, and the innermost decides. It may hold the root, but does not lie under it.
    pub fn extra_folders(&self) -> &[(PathBuf, bool)] {
        &self.extra.listed
    }

    /// The name of a real, absolute path, if it lies under the root or in an extra folder.
    pub(crate) fn name_of(&self, path: &Path) -> Option<RelPath> {
        under(&self.root, path).or_else(|| RelPath::outside(path).filter(|name| self.extra.holding(name).is_some()))
    }

    /// Whether this is an absolute name for the root, or for something under it, in any spelling.
    /// Patterns that are anchored at the root would not match it.
    pub(crate) fn is_second_name(&self, path: &RelPath) -> bool {
        path.is_outside()
            && RelPath::outside(&self.root)
                .is_some_and(|root| Path::new(&PathRules::key(path)).starts_with(PathRules::key(&root)))
    }
}

fn expand(folder: &Path) -> Result<PathBuf, Error> {
    Some(expand_home(folder)).filter(|path| path.is_absolute()).ok_or_else(|| {
        let folder = quote(&folder.to_string_lossy());
        Error::invalid(format!("{folder} under [folders] must be an absolute path, or start with `~/` if HOME is set."))
    })
}
