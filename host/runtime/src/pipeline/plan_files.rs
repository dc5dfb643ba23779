//! Passes a plan file that was written in discussion mode on to `agent.plan`.

use std::sync::Arc;

use serde_json::json;
use toolcrib_policy::{Mode, RelPath};
use toolcrib_workspace::Effect;

use crate::frame::Frame;

const TOOL: &str = "agent.plan";
/// Other sessions may have committed since the call did.
const LOOKED_AT: usize = 32;

/// Adds a note on how it went to the call's result.
pub(super) async fn commit(frame: &Arc<Frame>) {
    let (session, own) = (frame.session(), frame.top.changes.lock().clone());
    if own.is_empty() {
        return;
    }
    let base = session.host().config().modes.get(frame.mode().name()).and_then(|own| own.based_on.as_ref());
    if base.map_or(frame.mode().name(), Mode::name) != "discussion" || session.tool(TOOL).is_err() {
        return;
    }
    let commits = session.fetch_history(LOOKED_AT).await.unwrap_or_default();
    let commits = commits.into_iter().filter(|commit| own.contains(&commit.id));
    let mut changes = commits.flat_map(|commit| commit.changes);
    let Some(file) = changes.find(|change| change.effect != Effect::Removed && is_plan(&change.path)) else { return };
    let note =
        match super::dispatch(frame.clone(), session.clone(), TOOL.to_owned(), json!({ "path": file.path })).await {
            Ok(output) => output.text,
            Err(error) => format!("The file was written, but not committed as the plan. {error}"),
        };
    frame.top.notes.lock().push(note);
}

/// Markdown with the word `plan` in its name, or in a folder called `plans`.
fn is_plan(path: &RelPath) -> bool {
    let name = path.name().to_lowercase();
    let Some(stem) = name.strip_suffix(".md") else { return false };
    stem.split(|c: char| !c.is_alphanumeric()).any(|word| word == "plan")
        || path.parent().is_some_and(|folder| folder.name().eq_ignore_ascii_case("plans"))
}
