//! The `gh` pack, against a stand-in for GitHub.

mod failures;
pub(crate) mod github;
mod reading;
mod settings;
mod writing;
