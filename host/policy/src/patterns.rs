//! Path patterns that cannot be dodged by letter case or Unicode form.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use globset::{Candidate, GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::{Error, RelPath, quote};

/// Globs in the manner of .gitignore: one without a slash matches a name at any depth, one with a
/// slash is anchored at the root, and one that matches a folder matches all that is in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Patterns {
    written: Vec<String>,
    names: Globs,
    paths: Globs,
}

#[derive(Clone, Debug, Default)]
struct Globs {
    set: GlobSet,
    /// For each glob of the set, its place in `written`.
    sources: Vec<usize>,
}

impl Globs {
    fn find(&self, text: &str) -> Option<usize> {
        if self.sources.is_empty() {
            return None;
        }
        let candidate = Candidate::new(text);
        // Nearly every path matches nothing, and this test does not allocate.
        if !self.set.is_match_candidate(&candidate) {
            return None;
        }
        self.set.matches_candidate(&candidate).first().map(|&index| self.sources[index])
    }
}

impl Patterns {
    /// Compiles `patterns`.
    pub fn new(patterns: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, Error> {
        let written: Vec<String> = patterns.into_iter().map(Into::into).collect();
        let mut sets = [(GlobSetBuilder::new(), Vec::new()), (GlobSetBuilder::new(), Vec::new())];
        for (index, pattern) in written.iter().enumerate() {
            let bad = |why: &str| Error::invalid(format!("{} is not a path pattern: {why}", quote(pattern)));
            let folded = fold(pattern.trim_end_matches('/'));
            let glob = folded.trim_start_matches("./").trim_start_matches('/');
            if glob.is_empty() || glob.starts_with(['!', '~']) || glob.split('/').any(|name| matches!(name, "." | ".."))
            {
                return Err(bad("write a name, or a path under the root, with no `!`, `~` or `..`"));
            }
            let glob = GlobBuilder::new(glob).literal_separator(true).build();
            let (set, sources) = &mut sets[usize::from(folded.contains('/'))];
            set.add(glob.map_err(|error| bad(&error.kind().to_string()))?);
            sources.push(index);
        }
        let [names, paths] = sets.map(|(set, sources)| match set.build() {
            Ok(set) => Ok(Globs { set, sources }),
            Err(error) => Err(Error::invalid(format!("the path patterns do not compile: {error}"))),
        });
        Ok(Self { written, names: names?, paths: paths? })
    }

    /// Whether `path`, or a folder above it, matches.
    pub fn covers(&self, path: &RelPath) -> bool {
        prefixes(&fold(path.as_str())).any(|prefix| self.find(prefix).is_some())
    }

    /// Whether `path` itself matches.
    pub fn matches(&self, path: &RelPath) -> bool {
        self.find(&fold(path.as_str())).is_some()
    }

    /// The patterns as they were written.
    pub fn as_slice(&self) -> &[String] {
        &self.written
    }

    /// The pattern that matches this very path, which is already folded.
    pub(crate) fn find(&self, folded: &str) -> Option<&str> {
        let name = folded.rsplit_once('/').map_or(folded, |(_, name)| name);
        let index = self.names.find(name).or_else(|| self.paths.find(folded))?;
        Some(&self.written[index])
    }
}

/// One spelling for all that some file system takes as the same name: any letter case, any
/// Unicode form, and with the invisible characters that HFS+ skips.
pub(crate) fn fold(text: &str) -> Cow<'_, str> {
    if !text.is_ascii() {
        let skipped = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
        let letters = text.nfd().filter(|c| !skipped(c)).flat_map(char::to_uppercase).flat_map(char::to_lowercase);
        Cow::Owned(letters.nfc().collect())
    } else if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        Cow::Owned(text.to_ascii_lowercase())
    } else {
        Cow::Borrowed(text)
    }
}

/// The path itself, then each folder above it but the root.
pub(crate) fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    let whole = (!path.is_empty()).then_some(path);
    std::iter::successors(whole, |path| path.rsplit_once('/').map(|(parent, _)| parent))
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Error> {
        Self::new(patterns)
    }
}

impl From<Patterns> for Vec<String> {
    fn from(patterns: Patterns) -> Self {
        patterns.written
    }
}

impl PartialEq for Patterns {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl Eq for Patterns {}

impl Hash for Patterns {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.written.hash(state);
    }
}
