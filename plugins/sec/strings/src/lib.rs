//! Strings, indicators and entropy in a stream of bytes.
//!
//! Each reader is fed a piece at a time, holds a bounded amount, and gives the same result wherever the pieces end.

pub mod entropy;
pub mod ioc;
mod pattern;
pub mod scan;

pub use pattern::Pattern;
