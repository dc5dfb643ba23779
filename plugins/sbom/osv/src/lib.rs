//! OSV's records, the versions that they affect, and what OpenVEX documents say of them. No I/O.
//!
//! A question here has three answers: yes, no, and that the record does not tell. Nothing that could not be read or
//! compared is taken for a no.

mod ecosystem;
mod finding;
mod matcher;
mod range;
mod record;
mod severity;
mod version;
pub mod vex;

pub use ecosystem::{Ecosystem, Package};
pub use finding::Finding;
pub use matcher::{Doubt, MOST_MATCHES, Matcher, Matches};
pub use record::Record;
pub use severity::{Level, Severity};
