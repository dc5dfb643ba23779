//! The commit at which the gate last passed. It stands in where git has no branch to compare with.

use toolcrib_sdk::Result;
use toolcrib_sdk::state::{self, Lifetime};

use crate::config::Check;

const KEY: &str = "passed";

/// None if it passed with other checks, which say nothing about these.
pub(crate) fn last(plan: &[Check]) -> Result<Option<String>> {
    let kept = state::open(Lifetime::Workspace)?.get(KEY)?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&kept).strip_suffix(&format!(" {plan:?}")).map(str::to_owned))
}

pub(crate) fn keep(commit: &str, plan: &[Check]) -> Result<()> {
    state::open(Lifetime::Workspace)?.set(KEY, Some(format!("{commit} {plan:?}").as_bytes()))
}
