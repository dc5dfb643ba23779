//! What the `code` pack knows of source text without a language server. There is no I/O here.
//!
//! A [`Reader`] finds a file's [`Definition`]s, an [`Entry`] keeps them with their words, and a [`Query`] ranks entries.
//! The `memory` pack uses the [`Lexicon`] and a query's terms, which need no grammar.

mod definition;
mod entry;
mod packed;
#[cfg(feature = "grammars")]
mod parsing;
mod ranking;
mod words;

pub use definition::{Definition, Fault, Kind, Outline};
pub use entry::{Entry, Symbol};
#[cfg(feature = "grammars")]
pub use parsing::Reader;
pub use ranking::{Hit, Query};
pub use words::{Lexicon, Term, is_cjk};

/// Stands in for the parser, in a build that had no clang. There is no value of it.
#[cfg(not(feature = "grammars"))]
pub enum Reader {}

#[cfg(not(feature = "grammars"))]
#[expect(missing_docs, reason = "as with the grammars")]
impl Reader {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn outline(&mut self, _: &str, _: &str) -> Outline {
        match *self {}
    }

    pub fn check(&mut self, _: &str, _: &str) -> Outline {
        match *self {}
    }

    pub fn calls(&mut self, _: &str, _: &str, _: &str) -> (Outline, Vec<usize>) {
        match *self {}
    }
}
