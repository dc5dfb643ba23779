//! Files as text: encodings, lines, pages, and changing text without changing other bytes.

pub(crate) mod align;
pub(crate) mod document;
pub(crate) mod ending;
pub(crate) mod excerpt;
pub(crate) mod lines;
pub(crate) mod page;

pub(crate) use toolcrib_kit::codec;
use toolcrib_kit::guess;
