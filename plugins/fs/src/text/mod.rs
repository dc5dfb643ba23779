//! Files as text: encodings, lines, pages, and changing text without changing other bytes.

pub(crate) mod ending;
pub(crate) mod excerpt;
pub(crate) mod page;

use toolcrib_kit::guess;
pub(crate) use toolcrib_kit::{align, codec, document, lines};
