//! Passes a file that a call wrote on to the tools that asked for it with `on_write`.

use std::sync::Arc;

use serde_json::json;
use toolcrib_workspace::Effect;

use crate::frame::Frame;

/// Other sessions may have committed since the call did.
const LOOKED_AT: usize = 32;

/// Each gets the first file that is for it, and what it says becomes a note on the call's result.
pub(super) async fn follow(frame: &Arc<Frame>) {
    let (session, own) = (frame.session(), frame.top.changes.lock().clone());
    if own.is_empty() {
        return;
    }
    let tools = session.host().0.registry.fixed().flat_map(|owner| &owner.pack.manifest().tools);
    let followers: Vec<_> = tools
        .filter_map(|tool| Some((tool.name.as_str(), tool.on_write.as_ref()?)))
        .filter(|(name, on_write)| on_write.applies_in(frame.mode()) && session.tool(name).is_ok())
        .collect();
    if followers.is_empty() {
        return;
    }
    let commits = Box::pin(session.fetch_history(LOOKED_AT)).await.unwrap_or_default();
    let changes = commits.into_iter().filter(|commit| own.contains(&commit.id)).flat_map(|commit| commit.changes);
    let written: Vec<_> = changes.filter(|change| change.effect != Effect::Removed).map(|change| change.path).collect();
    for (name, on_write) in followers {
        let Some(path) = written.iter().find(|path| on_write.takes(path)) else { continue };
        let outcome = super::dispatch(frame.clone(), session.clone(), name.to_owned(), json!({ "path": path })).await;
        let note = outcome.map_or_else(|error| format!("{} {error}", on_write.failure), |output| output.text);
        frame.top.notes.lock().push(note);
    }
}
