//! `toolcrib console`: its API by hand, and its page in Chromium.

mod answers;
mod gate;
mod packs;
mod page;
mod reach;
mod rules;
mod served;
mod sessions;
mod undo;

const REVISION: &str = "2025-11-25";
