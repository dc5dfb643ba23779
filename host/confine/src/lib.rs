//! The only code that starts a process.
//!
//! A [`Sandbox`] is a [`Layout`] of what may be seen, made real at the best level that the system
//! allows, which [`support`] finds by trying.
//!
//! - **Full.** The sandbox is a user, a network and a mount namespace, kept alive by their handles.
//!   Each command gets a copy of the mounts with its [`Cover`]s on top, and a PID namespace whose
//!   first process is ours: when that ends, or loses its line to the host, the kernel ends all the
//!   rest. The command itself has no capabilities, and is under Landlock and seccomp.
//! - **Reduced.** Landlock and seccomp alone. They hold the root's edge and deny sockets, but cannot
//!   hide or protect a path inside the root, stop a `chmod` outside it, or end a double fork.
//! - **None.** An ordinary process group.
//!
//! There is no helper program: the host forks. This crate decides nothing; it is told what to show.

#![allow(clippy::disallowed_methods, reason = "this is the crate that owns processes")]

mod channel;
mod child;
mod layout;
#[cfg(target_os = "linux")]
mod linux;
mod network;
mod plain;
mod sandbox;
mod support;
mod system;
mod trusted;

pub use child::{Child, Ended, Exit};
pub use layout::{Cover, Launch, Layout, Shown};
pub use network::Network;
pub use sandbox::Sandbox;
pub use support::{Support, support};
pub use system::{inherited_environment, is_shown_to_every_command};
pub use trusted::{Trusted, TrustedChild};
