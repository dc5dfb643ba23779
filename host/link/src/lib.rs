//! The user's other machines: their registry, and a channel to each over OpenSSH.
//!
//! [`Machines`] is `machines.toml`. A [`Link`] reaches one of them through the system's `ssh`, under the user's own
//! config: it [connects](Link::connect) to a copy of Toolcrib there, or [runs](Link::run) a plain command.
//!
//! Packs know a machine by its id alone. So nothing that `ssh` prints is passed on: a [`Failure`] is worded here, and
//! keeps the original apart, for a person.

#![allow(clippy::disallowed_methods, reason = "Toolcrib's own files and sockets, not the workspace's")]

mod adding;
mod address;
mod binary;
pub mod channel;
mod deploy;
mod dial;
mod failure;
mod host_key;
mod link;
mod machine;
mod plain;
mod probe;
mod registry;
mod script;
mod ssh;

pub use address::Destination;
pub use deploy::FAR_FOLDER;
pub use dial::Dialer;
pub use failure::Failure;
pub use host_key::HostKey;
pub use link::{Consent, Link};
pub use machine::{Entry, Machine};
pub use plain::{Plain, PlainEnd};
pub use probe::Facts;
pub use registry::Machines;
pub use script::word as shell_word;
