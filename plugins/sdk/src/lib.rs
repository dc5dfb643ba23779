//! Write a Toolcrib pack in Rust.
