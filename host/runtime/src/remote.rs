//! Workspaces on other machines.
//!
//! *Near* is the user's host, and keeps the whole pipeline. Where an instance would run, a tool that uses files or
//! programs is sent to *far*, a daemon on the machine, which runs it beside its files under the policy that came with
//! it. Whatever needs a person, a secret or another tool comes back to near as a [need](messages::Need).
//!
//! Far trusts near, which logged in as its user. Near does not trust far: it meets a need only while the call that has
//! it is in flight, and by the same checks as if the pack had asked for it here.

mod far;
mod messages;
mod near;
mod peer;

use std::path::Path;

pub(crate) use far::{FarBody, Upstream};
pub use far::{serve_far, serve_far_described};
pub(crate) use messages::{Blob, Lookup, Outgoing, Piece};
pub(crate) use near::{Lines, Remote, Seats, errand, forward, is_forwarded, request, settle};

/// The machine and the path in a root of the form `ID:PATH`, as [`Session::root`](crate::Session::root) gives for a
/// remote workspace. An absolute path is never one.
///
/// ```
/// assert_eq!(toolcrib::split_root("lab:/srv/a:b".as_ref()), Some(("lab", "/srv/a:b")));
/// assert_eq!(toolcrib::split_root("./lab:notes".as_ref()), None);
/// ```
pub fn split_root(root: &Path) -> Option<(&str, &str)> {
    root.to_str()?.split_once(':').filter(|(machine, _)| !machine.is_empty() && !machine.contains('/'))
}
