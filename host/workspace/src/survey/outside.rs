//! The hidden paths in a folder that only one command is shown, such as that of a server's code.

use std::path::{Path, PathBuf};

use toolcrib_policy::RelPath;

use super::index::{Index, Mark};
use super::is_virtual_environment;
use crate::Workspace;
use crate::workspace::under;

impl Workspace {
    /// Whether a real, absolute path is hidden, or lies in a hidden folder.
    pub fn hides_outside(&self, path: &Path) -> bool {
        let name = under(&self.root, path).or_else(|| RelPath::outside(path));
        name.is_none_or(|name| self.rules.check_visible(&name).is_err())
    }

    /// What a child must not read in a real folder outside the root. It is walked each time, and not watched.
    pub fn hidden_outside(&self, folder: &Path) -> Vec<PathBuf> {
        let mut index = Index::default();
        index.scan(self, folder.to_owned());
        let hidden = index.marks.into_iter().filter_map(|(path, mark)| match mark {
            Mark::Hidden if is_virtual_environment(&path) => None,
            // Covering a link would leave what it leads to in plain view.
            Mark::Hidden => path.canonicalize().ok().filter(|real| real.starts_with(folder) && real != folder),
            Mark::Private | Mark::Socket | Mark::Unreadable => Some(path),
            Mark::Protected | Mark::Head | Mark::DotGit => None,
        });
        let mut hidden = hidden.filter(|path| !path.starts_with(&self.root)).map(|path| (path, 0)).collect();
        super::keep_outermost(&mut hidden);
        hidden.into_keys().collect()
    }
}
