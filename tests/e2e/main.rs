//! End-to-end tests: built components, the real binary and real MCP clients.
//!
//! They are one binary because each would otherwise link wasmtime again.

#![allow(clippy::disallowed_methods, reason = "tests set up files and start processes")]

mod approvals;
mod cli;
mod clients;
mod fs;
mod hostile;
mod journal;
mod limits;
mod loading;
mod mcp;
mod paths;
mod pipeline;
mod support;
mod tools;
