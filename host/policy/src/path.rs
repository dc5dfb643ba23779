//! Paths under the workspace root.

use std::cmp::Ordering;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, quote};

/// A path under the root, with no `.`, `..` or empty name in it.
///
/// One in an extra folder is kept absolute. It lies within no path under the root, and `parse`
/// never gives one, so no scope can name it.
///
/// Paths sort name by name, so a folder's contents stay together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RelPath(String);

impl RelPath {
    /// The root itself.
    pub fn root() -> Self {
        Self::default()
    }

    /// A real path outside the root; none unless it is absolute, UTF-8 and free of `..`.
    pub fn outside(path: &Path) -> Option<Self> {
        let names: Self = path.strip_prefix("/").ok()?.to_str()?.parse().ok()?;
        Some(Self(format!("/{}", names.0)))
    }

    /// Whether it lies outside the root.
    pub fn is_outside(&self) -> bool {
        self.0.starts_with('/')
    }

    /// Whether this is the root itself.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The names joined by `/`; empty for the root.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Each name, outermost first.
    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('/').filter(|name| !name.is_empty())
    }

    /// The last name; empty for the root.
    pub fn name(&self) -> &str {
        // Names are short, and walks ask for each several times: a plain loop beats a search.
        &self.0[self.0.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1)..]
    }

    /// The folder that holds this path; none for the root.
    pub fn parent(&self) -> Option<Self> {
        let parent = match self.0.rsplit_once('/') {
            Some(("", _)) => "/",
            Some((parent, _)) => parent,
            None => "",
        };
        (!self.is_top()).then(|| Self(parent.to_owned()))
    }

    /// The entry `name` of this folder; none if that is not a single name.
    pub fn child(&self, name: &str) -> Option<Self> {
        if matches!(name, "" | "." | "..") || name.bytes().any(|byte| byte == b'/' || byte == 0) {
            return None;
        }
        Some(Self([&self.0, name].join(if self.is_top() { "" } else { "/" })))
    }

    /// What is left of this path below `folder`, if it is that folder or lies in it.
    pub fn below(&self, folder: &Self) -> Option<&str> {
        match self.0.strip_prefix(&folder.0)? {
            _ if self.is_outside() != folder.is_outside() => None,
            rest if folder.is_top() || rest.is_empty() => Some(rest),
            rest => rest.strip_prefix('/'),
        }
    }

    /// Whether this is `folder` or lies in it.
    pub fn is_within(&self, folder: &Self) -> bool {
        self.below(folder).is_some()
    }

    /// The path for a message.
    pub fn quoted(&self) -> String {
        quote(&self.to_string())
    }

    fn is_top(&self) -> bool {
        matches!(self.as_str(), "" | "/")
    }
}

impl FromStr for RelPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let names: Vec<_> = text.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
        if text.starts_with('/') || text.contains('\0') || names.contains(&"..") {
            let why = "is not a path under the root: write it relative, without `..`";
            return Err(Error::invalid(format!("{} {why}", quote(text))));
        }
        Ok(Self(names.join("/")))
    }
}

impl TryFrom<String> for RelPath {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        Self::outside(Path::new(&text)).map_or_else(|| text.parse(), Ok)
    }
}

impl From<RelPath> for String {
    fn from(path: RelPath) -> Self {
        if path.is_root() { ".".to_owned() } else { path.0 }
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if self.is_root() { "." } else { &self.0 })
    }
}

impl Ord for RelPath {
    fn cmp(&self, other: &Self) -> Ordering {
        let rank = |byte: u8| if byte == b'/' { 0 } else { byte };
        let (ours, theirs) = (self.0.as_bytes(), other.0.as_bytes());
        // Paths that are sorted together share long beginnings.
        let same =
            8 * ours.as_chunks::<8>().0.iter().zip(theirs.as_chunks::<8>().0).take_while(|(a, b)| a == b).count();
        match ours[same..].iter().copied().zip(theirs[same..].iter().copied()).find(|(a, b)| a != b) {
            Some((a, b)) => rank(a).cmp(&rank(b)),
            None => self.0.len().cmp(&other.0.len()),
        }
    }
}

impl PartialOrd for RelPath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::RelPath;

    fn path(text: &str) -> RelPath {
        text.parse().unwrap()
    }

    #[test]
    fn only_paths_under_the_root_parse() {
        assert_eq!(path("./a//b/").as_str(), "a/b");
        assert!(path(".").is_root());
        for text in ["/a", "a/../b", "..", "a\0"] {
            assert!(text.parse::<RelPath>().is_err(), "{text}");
        }
    }

    /// A manifest may hold one. Copying the path at each name would take minutes.
    #[test]
    fn a_path_of_a_million_names_parses() {
        assert_eq!(path(&"abc/".repeat(1 << 20)).names().count(), 1 << 20);
    }

    #[test]
    fn a_path_outside_is_not_within_the_root() {
        let top = RelPath::outside("/".as_ref()).unwrap();
        let notes = top.child("notes").unwrap();
        assert_eq!((notes.as_str(), notes.parent(), top.parent()), ("/notes", Some(top.clone()), None));
        assert!(notes.is_within(&top) && !notes.is_within(&RelPath::root()) && !path("notes").is_within(&top));
        assert_eq!(RelPath::outside("/a/../b".as_ref()), None);
    }

    #[test]
    fn a_shared_prefix_is_not_containment() {
        assert!(path("shop/a").is_within(&path("shop")));
        assert!(!path("shop-old/a").is_within(&path("shop")));
        assert!(path("shop/z") < path("shop-old/a"));
    }
}
