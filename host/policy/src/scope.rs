//! Sets of paths and of names, and their intersections.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Error, RelPath, quote};

/// Folders and files under the root. Globs are not allowed, so that the OS can enforce the same.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "OneOrMany")]
pub struct Scope(BTreeSet<RelPath>);

/// Folders outside the root, by real, absolute path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "OneOrMany")]
pub struct FolderSet(BTreeSet<RelPath>);

/// Names, each exact or ending in `*`, which stands for any rest.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "OneOrMany")]
pub struct NameSet(BTreeSet<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "a string or a list of strings")]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl Scope {
    /// The whole workspace.
    pub fn everything() -> Self {
        Self([RelPath::root()].into())
    }

    /// Adds a folder or a file.
    pub fn add(&mut self, path: &str) -> Result<(), Error> {
        if path.contains(['*', '?']) {
            return Err(Error::invalid(format!(
                "{} is a glob: name a folder or a file, or \".\" for all",
                quote(path)
            )));
        }
        self.0.insert(path.parse()?);
        Ok(())
    }

    /// Whether `path` lies in the scope.
    pub fn contains(&self, path: &RelPath) -> bool {
        self.0.iter().any(|folder| path.is_within(folder))
    }

    /// Whether `folder` lies in the scope or on the way to it.
    pub fn reaches(&self, folder: &RelPath) -> bool {
        self.0.iter().any(|inner| folder.is_within(inner) || inner.is_within(folder))
    }

    /// What lies in both.
    pub fn intersect(&self, other: &Self) -> Self {
        Self(narrower(&self.0, &other.0, RelPath::is_within))
    }
}

impl FolderSet {
    /// Every folder.
    pub fn everything() -> Self {
        Self(RelPath::outside(Path::new("/")).into_iter().collect())
    }

    /// Adds a folder.
    pub fn add(&mut self, path: &str) -> Result<(), Error> {
        let folder = RelPath::outside(Path::new(path)).filter(|_| !path.contains(['*', '?'])).ok_or_else(|| {
            Error::invalid(format!("{} is not a folder's absolute path, without `..` or a glob", quote(path)))
        })?;
        self.0.insert(folder);
        Ok(())
    }

    /// Whether `path` is one of the folders or lies in one.
    pub fn contains(&self, path: &RelPath) -> bool {
        self.0.iter().any(|folder| path.is_within(folder))
    }

    /// What lies in both.
    pub fn intersect(&self, other: &Self) -> Self {
        Self(narrower(&self.0, &other.0, RelPath::is_within))
    }
}

impl NameSet {
    /// Every name.
    pub fn everything() -> Self {
        Self(["*".to_owned()].into())
    }

    /// Adds a name or a pattern.
    pub fn add(&mut self, name: &str) -> Result<(), Error> {
        let stem = name.strip_suffix('*').unwrap_or(name);
        if name.is_empty() || stem.contains(|c: char| c == '*' || c.is_whitespace() || c.is_control()) {
            return Err(Error::invalid(format!(
                "{} is not a name: write one word, with `*` only at its end",
                quote(name)
            )));
        }
        self.0.insert(name.to_owned());
        Ok(())
    }

    /// Whether `name` is in the set.
    pub fn contains(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| covers(pattern, name))
    }

    /// What is in both.
    pub fn intersect(&self, other: &Self) -> Self {
        Self(narrower(&self.0, &other.0, |inner, outer| covers(outer, inner)))
    }
}

fn covers(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |stem| name.starts_with(stem))
}

/// Two members are nested or apart, so the intersection is each that lies in one of the other set's.
fn narrower<T: Ord + Clone>(a: &BTreeSet<T>, b: &BTreeSet<T>, within: impl Fn(&T, &T) -> bool) -> BTreeSet<T> {
    let held = |inner: &T, set: &BTreeSet<T>| set.iter().any(|outer| within(inner, outer));
    a.iter().filter(|member| held(member, b)).chain(b.iter().filter(|member| held(member, a))).cloned().collect()
}

macro_rules! set_of {
    ($($set:ty => $member:ty),*) => {$(
        impl $set {
            /// Whether it holds nothing.
            pub fn is_empty(&self) -> bool {
                self.0.is_empty()
            }

            /// Its members, in order.
            pub fn iter(&self) -> impl Iterator<Item = &$member> {
                self.0.iter()
            }

            /// What is in either.
            pub fn union(&self, other: &Self) -> Self {
                Self(&self.0 | &other.0)
            }

            pub(crate) fn filtered(&self, keep: impl Fn(&$member) -> bool) -> Self {
                Self(self.0.iter().filter(|member| keep(member)).cloned().collect())
            }
        }

        impl TryFrom<OneOrMany> for $set {
            type Error = Error;

            fn try_from(written: OneOrMany) -> Result<Self, Error> {
                let mut set = Self::default();
                match written {
                    OneOrMany::One(member) => set.add(&member)?,
                    OneOrMany::Many(members) => members.iter().try_for_each(|member| set.add(member))?,
                }
                Ok(set)
            }
        }

        impl fmt::Display for $set {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let members: Vec<_> = self.0.iter().map(|member| quote(&member.to_string())).collect();
                f.write_str(&if members.is_empty() { "nothing".to_owned() } else { members.join(", ") })
            }
        }
    )*};
}

set_of!(Scope => RelPath, FolderSet => RelPath, NameSet => String);
