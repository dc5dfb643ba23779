//! `undo`.

use serde_json::json;
use toolcrib::Summary;

use super::{Outcome, call};
use crate::args::Global;
use crate::report::{Report, date};
use crate::setup::{Setup, block_on_host};

const CHANGES_LISTED: usize = 30;
const PATHS_NAMED: usize = 3;

/// This is the tool `fs.undo`, under the same rules as any call.
pub(super) fn undo(global: &Global, id: Option<String>) -> Outcome {
    call::once(global, &Setup::for_workspace(global)?.host().build()?, "fs.undo", json!({ "id": id }))
}

pub(super) fn list(global: &Global) -> Outcome {
    let host = Setup::for_workspace(global)?.host().build()?;
    let changes = block_on_host(&host, global.session(&host)?.open()?.fetch_history(CHANGES_LISTED))??;
    let text = if changes.is_empty() {
        format!("No changes yet.{}", global.project_above())
    } else {
        changes.iter().map(line).collect()
    };
    Ok(Report::done(text, json!({ "changes": changes })))
}

fn line(change: &Summary) -> String {
    let time = date(change.time);
    let mut paths: Vec<_> = change.changes.iter().take(PATHS_NAMED).map(|change| change.path.quoted()).collect();
    paths.extend((change.changes.len() > PATHS_NAMED).then(|| format!("{} more", change.changes.len() - PATHS_NAMED)));
    let undid = change.reverts.map(|id| format!(" of {id}")).unwrap_or_default();
    format!("{:>4}  {time}  {}{undid}  {}\n", change.id, change.tool, paths.join(", "))
}
