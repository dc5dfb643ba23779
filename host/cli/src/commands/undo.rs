//! `undo`.

mod gist;

use serde_json::json;
use toolcrib::{Error, Recorded, Summary};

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
    let session = global.session(&host)?.open()?;
    let (changes, rows) = block_on_host(&host, async {
        let (changes, mut rows) = (session.fetch_history(CHANGES_LISTED).await?, String::new());
        // Only the text needs the diffs. A change whose diff cannot be had is still listed.
        if !global.json {
            for change in &changes {
                rows += &row(change, session.fetch_recorded(change.id).await.ok().as_ref());
            }
        }
        Ok::<_, Error>((changes, rows))
    })??;
    let text = if changes.is_empty() { format!("No changes yet.{}", global.project_above()) } else { rows };
    Ok(Report::done(text, json!({ "changes": changes })))
}

fn row(change: &Summary, recorded: Option<&Recorded>) -> String {
    let time = date(change.time);
    let mut paths: Vec<_> = change.changes.iter().take(PATHS_NAMED).map(|change| change.path.quoted()).collect();
    paths.extend((change.changes.len() > PATHS_NAMED).then(|| format!("{} more", change.changes.len() - PATHS_NAMED)));
    let undid = change.reverts.map(|id| format!(" of {id}")).unwrap_or_default();
    let gist = recorded.and_then(|recorded| gist::of(&recorded.diff)).map(|gist| format!("  {gist}"));
    let undone = recorded.and_then(|recorded| recorded.undone_by).map(|id| format!("  (undone by {id})"));
    let more: String = gist.into_iter().chain(undone).collect();
    format!("{:>4}  {time}  {}{undid}  {}{more}\n", change.id, change.tool, paths.join(", "))
}
