//! Turns RFX definitions into a pack.
