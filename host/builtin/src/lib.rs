//! The built-in packs, built from plugins/ and embedded as components.
