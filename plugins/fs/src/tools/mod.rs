//! The tools, and all else that calls the host.

mod commit;
pub(crate) mod edit;
pub(crate) mod glob;
pub(crate) mod grep;
pub(crate) mod list;
mod missing;
pub(crate) mod patch;
pub(crate) mod read;
mod report;
mod stage;
pub(crate) mod undo;
pub(crate) mod write;

/// Whether a path names a saved result rather than a file.
fn is_output(path: &str) -> bool {
    path.starts_with("output:")
}

/// A count as the host takes it.
fn narrow(count: u64) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}
