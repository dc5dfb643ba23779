//! Write a Toolcrib pack in Rust.
//!
//! A pack is a `cdylib` crate built for `wasm32-wasip2`, with a `pack.toml` beside its
//! `Cargo.toml`. [`pack!`] reads that file and generates an argument type for each tool, a `Tools`
//! trait with a function for each, and the component's export. The host has coerced and validated
//! the arguments before a function runs.
//!
//! ```toml
//! format = 1
//! name = "count"
//! version = "1.0.0"
//! description = "Count lines"
//!
//! [capabilities]
//! read = ["."]
//!
//! [tools.lines]
//! description = "Count the lines of a file"
//! tier = "safe"
//! params.path = { type = "string", required = true }
//! ```
//!
//! ```ignore
//! use toolcrib_sdk::{Output, Result, workspace};
//!
//! toolcrib_sdk::pack!(Count);
//!
//! struct Count;
//!
//! impl Tools for Count {
//!     fn lines(args: LinesArgs) -> Result<Output> {
//!         let file = workspace::read(&args.path)?;
//!         let lines = file.bytes.iter().filter(|&&byte| byte == b'\n').count();
//!         Ok(format!("{lines} lines").into())
//!     }
//! }
//! ```
//!
//! The modules are the host's imports. Using one grants nothing: each function answers
//! [`ErrorKind::Denied`] unless the running call holds what it needs.

mod results;

pub use bindings::toolcrib::pack::types::{Error, ErrorKind, Image, Output};
pub use results::Result;
pub use serde_json::{self, Value, json};
pub use toolcrib_sdk_macros::pack;

#[allow(missing_docs, unsafe_code, clippy::undocumented_unsafe_blocks, reason = "generated")]
mod bindings {
    // A component imports only the interfaces that it calls, so this world suits every pack.
    wit_bindgen::generate!({
        path: "../../wit/1.0.0",
        world: "builtin",
        pub_export_macro: true,
        default_bindings_module: "::toolcrib_sdk::__private",
    });
}

pub use bindings::toolcrib::pack::{admin, http, model, process, session, state, workspace};

/// What the code that [`pack!`] generates refers to.
#[doc(hidden)]
pub mod __private {
    pub use serde;

    pub use crate::bindings::{export, exports};

    pub fn arguments<T: serde::de::DeserializeOwned>(json: String) -> crate::Result<T> {
        serde_json::from_str(&json)
            .map_err(|error| crate::Error::invalid(format!("The arguments do not fit: {error}.")))
    }
}
