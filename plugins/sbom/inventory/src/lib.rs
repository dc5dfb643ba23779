//! What a project is made of: read from its locks or from an SBOM, and written as CycloneDX or SPDX.
//!
//! There is no I/O here. Nothing is left out in silence: what cannot be read is a [`Gap`], and what a conversion
//! drops is counted.

mod kinds;
mod locks;
mod manifest;
mod model;
mod paths;
mod project;
mod purl;
pub mod sbom;
mod tree;

pub use kinds::{is_lock, is_of_interest};
pub use model::{Component, Details, Ecosystem, Gap, Hash, Inventory, Source};
pub use project::{Files, from_folder, from_lock};
pub use purl::Purl;
