//! Set-up of agent clients to use Toolcrib over MCP.
//!
//! [`plan`] works out what a [`Client`] needs in its config, and [`Plan::write`] merges that into
//! the files. The server is bound to one workspace, so only the client's project-level files are
//! used: this crate reads no environment variable and touches nothing outside [`Setup::root`].
//!
//! The files belong to the user. They are edited as syntax trees rather than regenerated, and all
//! of them are computed before the first is replaced.
//!
//! ```
//! use toolcrib_connect::{Outcome, Setup, plan};
//!
//! let workspace = tempfile::tempdir()?;
//! let setup = Setup {
//!     command: std::env::current_exe()?,
//!     root: workspace.path().to_owned(),
//!     ..Setup::default()
//! };
//! let written = plan("claude".parse()?, &setup)?.write()?;
//! assert_eq!(written.files[0].path, workspace.path().join(".mcp.json"));
//! assert_eq!(written.files[0].outcome, Outcome::Created);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod disk;
mod document;
mod encoding;
mod error;
mod exclusive;
mod merge;
mod plan;
mod profile;
mod report;
mod server;
#[cfg(test)]
mod tests;

pub use client::Client;
pub use document::TomlLists;
pub use error::Error;
pub use plan::{Plan, PlannedFile, Setup, plan, plan_remote};
pub use report::{Outcome, Written, WrittenFile};
