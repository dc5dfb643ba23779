//! YARA rules, compiled and matched by boreal. No I/O: the caller hands over each file.
//!
//! A [`Source`] is one namespace's text with its includes, [`Rules`] is several of them compiled, and a [`Scan`] is
//! what they found in some bytes, with what they could not decide.

mod compile;
mod scan;
mod source;
mod unfixed;

pub use compile::Rules;
pub use scan::{Hit, Matched, Meta, Place, Scan};
pub use source::{File, Problem, REACH, Source};
