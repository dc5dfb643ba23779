//! The `vt` pack, against a stand-in for VirusTotal.

mod approvals;
mod failures;
mod lookups;
mod submissions;
pub(crate) mod virustotal;
