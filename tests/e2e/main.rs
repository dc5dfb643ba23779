//! End-to-end tests: built components, the real binary and real MCP clients.
//!
//! They are one binary because each would otherwise link wasmtime again.

#![allow(clippy::disallowed_methods, reason = "tests set up files and start processes")]

mod fs;
mod support;
