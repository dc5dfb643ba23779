//! The tools pack: find tools and page saved output.
