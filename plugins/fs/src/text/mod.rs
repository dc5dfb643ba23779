//! Files as text: encodings, lines, pages, and changing text without changing other bytes.

pub(crate) mod align;
pub(crate) mod codec;
pub(crate) mod document;
pub(crate) mod ending;
pub(crate) mod excerpt;
mod guess;
pub(crate) mod lines;
pub(crate) mod page;
