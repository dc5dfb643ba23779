//! How often the gate has blocked in a row. Each stop hook is a new process, so the workspace keeps the count.

use toolcrib_sdk::Result;
use toolcrib_sdk::state::{self, Lifetime};

/// An agent that cannot fix a check must still be able to stop.
pub(crate) const MOST_BLOCKS: u8 = 3;
const KEY: &str = "blocks";

/// Records a run, and returns which in a row it is of those that failed. Letting go starts the count again.
pub(crate) fn count(fails: bool) -> Result<u8> {
    let store = state::open(Lifetime::Workspace)?;
    loop {
        let before = store.get(KEY)?;
        let so_far = before.as_ref().and_then(|bytes| bytes.first().copied()).unwrap_or(0);
        let now = if fails { so_far.saturating_add(1) } else { 0 };
        let kept = [now];
        if store.swap(KEY, before.as_deref(), (1..=MOST_BLOCKS).contains(&now).then_some(&kept[..]))? {
            return Ok(now);
        }
    }
}
