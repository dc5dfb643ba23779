//! `toolcrib._native`, the Rust half of the Python package. The API that users see is in `python/toolcrib`.
//!
//! **No thread of Rust's ever enters Python.** A call runs on a tokio runtime and posts its result, its progress and
//! its requests for callbacks to a [`mailbox`], which a Python thread or event loop reads. So nothing here waits for
//! the GIL, a callback runs where its caller would expect, and the interpreter can end at any moment.
//!
//! **No Python code runs under a frame of Rust's.** An exiting interpreter ends a daemon thread by unwinding it from
//! wherever it next wants the GIL, and that would crash the process. So only plain values cross: paths are strings.

// A test binary would need libpython, and `--all-targets` asks for one.
#![cfg(not(test))]

mod callbacks;
mod events;
mod failure;
mod host;
mod jobs;
mod mailbox;
mod packs;
mod process;
mod request;
mod secrets;
mod session;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        events::Events,
        host::{Host, user_folders},
        jobs::{CancelToken, Job},
        mailbox::Mailbox,
        process::shut_down,
        request::Request,
        session::Session,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
