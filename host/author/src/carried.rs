//! The files that this binary carries, and the copy of the SDK in a pack's folder.

use std::fs;
use std::path::Path;

use toolcrib_policy::Error;

use crate::Language;
use crate::files::{cannot, remove, shown, write};

/// Each file's path, and its text.
pub(crate) type Files = &'static [(&'static str, &'static str)];

include!(concat!(env!("OUT_DIR"), "/carried.rs"));

/// The folder of a pack that holds its SDK.
pub(crate) const SDK: &str = "toolcrib-sdk";

pub(crate) fn template(language: Language) -> impl Iterator<Item = &'static (&'static str, &'static str)> {
    COMMON.iter().chain(match language {
        Language::Rust => RUST,
        Language::Python => PYTHON,
        Language::JavaScript => JS,
    })
}

pub(crate) fn sdk(language: Language) -> impl Iterator<Item = &'static (&'static str, &'static str)> {
    WIT.iter().chain(match language {
        Language::Rust => RUST_SDK,
        Language::Python => PYTHON_SDK,
        Language::JavaScript => JS_SDK,
    })
}

/// Whether the pack's copy is this binary's. Git may have changed its line ends.
pub(crate) fn is_current(folder: &Path, language: Language) -> bool {
    sdk(language).all(|(path, text)| {
        fs::read_to_string(folder.join(SDK).join(path)).is_ok_and(|found| found.lines().eq(text.lines()))
    })
}

/// Puts this binary's SDK in place of the pack's, so that a build never finds half of one.
pub(crate) fn replace(folder: &Path, language: Language) -> Result<(), Error> {
    // Cargo would compile the same files again.
    if is_current(folder, language) {
        return Ok(());
    }
    let target = folder.join(SDK);
    if fs::read_dir(&target).is_ok_and(|mut entries| entries.next().is_some()) && !target.join("wit").is_dir() {
        return Err(Error::invalid(format!("{} is not a copy of the SDK. Move it away.", shown(&target))));
    }
    let scratch = tempfile::tempdir_in(folder).map_err(cannot("write in", folder))?;
    let fresh = scratch.path().join(SDK);
    sdk(language).try_for_each(|(path, text)| write(&fresh.join(path), text))?;
    remove(&target)?;
    fs::rename(&fresh, &target).map_err(cannot("write", &target))
}
