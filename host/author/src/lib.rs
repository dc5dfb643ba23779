//! Scaffolds and builds packs.
