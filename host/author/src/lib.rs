//! Scaffolds and builds packs.
//!
//! A scaffold carries its SDK, the WIT and the versions of its build tools in `toolcrib-sdk/`, so it
//! builds anywhere, and in the same way after Toolcrib is upgraded. Those files are embedded here from
//! their real sources when this crate is compiled.
//!
//! A build runs the language's own tools on the author's own files, unconfined, as `cargo build` would.

#![allow(clippy::disallowed_methods, reason = "an author's own folder and compilers, which no pack reaches")]

mod assets;
mod carried;
mod files;
mod js;
mod language;
mod python;
mod rust;
mod scaffold;
mod source;
mod steps;

pub use files::save;
pub use language::Language;
pub use scaffold::{Scaffold, name_for};
pub use source::{Built, Source};
