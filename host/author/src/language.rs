//! The languages that are compiled into a pack.

use std::fmt;
use std::path::Path;

use toolcrib_policy::Error;

use crate::files::shown;

/// A language with an SDK.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Through cargo.
    Rust,
    /// Through componentize-py.
    Python,
    /// JavaScript or TypeScript, through jco.
    JavaScript,
}

/// The file that shows a pack's language.
const ENTRIES: [(&str, Language); 5] = [
    ("Cargo.toml", Language::Rust),
    ("src/main.py", Language::Python),
    ("src/index.js", Language::JavaScript),
    ("src/index.mjs", Language::JavaScript),
    ("src/index.ts", Language::JavaScript),
];

impl Language {
    /// The language of the pack in a folder, and the file that shows it.
    pub(crate) fn of(folder: &Path) -> Result<(&'static str, Self), Error> {
        let mut found = ENTRIES.into_iter().filter(|(file, _)| folder.join(file).is_file());
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (Some((one, _)), Some((other, _))) => Err(Error::invalid(format!(
                "{} has both {one} and {other}, and a pack is built from one. Move the other away.",
                shown(folder)
            ))),
            (None, _) => Err(Error::invalid(format!(
                "{} has a pack.toml and no code. Add one of {}.",
                shown(folder),
                ENTRIES.map(|(file, _)| file).join(", ")
            ))),
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
