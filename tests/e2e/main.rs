//! End-to-end tests: built components, the real binary and real MCP clients.
//!
//! They are one binary because each would otherwise link wasmtime again.

#![allow(clippy::disallowed_methods, reason = "tests set up files and start processes")]

mod agent;
mod approvals;
mod audit;
mod browser;
mod checks;
mod cli;
mod clients;
mod code;
mod console;
mod dialects;
mod embedding;
mod exec;
mod folders;
mod fs;
mod gateway;
mod gh;
mod git;
mod guard;
mod hooks;
mod hostile;
mod http;
mod journal;
mod languages;
mod leaks;
mod limits;
mod loading;
mod manual;
mod market;
mod mcp;
mod memory;
mod model;
mod network;
mod paths;
mod pipeline;
mod plain;
mod policy;
mod questions;
mod released;
mod remote;
mod retention;
mod rfx;
mod sandbox;
mod sbom;
mod sec;
mod secrets;
mod skill;
mod state;
mod support;
mod sys;
mod time;
mod tools;
mod trial;
mod vt;
mod wasi;
mod web;
