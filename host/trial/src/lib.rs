//! Tries a pack: on its author's cases, on arguments made from its schemas, and with each capability withdrawn.
//!
//! The pack may be a stranger's, and so may its cases. Every call gets a scratch workspace, and stand-ins
//! for the network, secrets and variables. All of that is done through the embedding API, so a pack is
//! tested by the very pipeline that will run it.

mod contracts;
mod disk;
mod fuzz;
mod generate;
mod recording;
mod report;
mod rig;
mod suite;
mod tiers;
mod trial;
mod usage;

pub use recording::Live;
pub use report::{CaseReport, Entry, Failure, Findings, GeneratedReport, Recorded, Report, TooHigh, Unasked, Wildcard};
pub use suite::{Generate, Suite};
pub use trial::{Bench, Trial};
