//! A pack's file, read without compiling any of it.
//!
//! The host and the market both judge a stranger's bytes, and must read them the same way.

mod disk;
mod imports;
mod outline;

pub use disk::{read_bounded, save, save_with};
pub use imports::{WIT_VERSION, check_import, has_wit};
pub use outline::{ASSET_SECTION, Outline, SIGNATURE_SECTION, add_section, section_head};
