//! `config`.

use serde_json::json;
use toolcrib::Folders;

use super::Outcome;
use crate::args::Global;
use crate::report::Report;
use crate::setup::Setup;

pub(super) fn config(global: &Global) -> Outcome {
    let setup = Setup::for_workspace(global)?;
    // Some mistakes show only against the packs.
    setup.host().build()?;
    let Setup { folders, mut config, .. } = setup;
    config.mode = global.mode(&config)?;
    let file = folders.config_file();
    let absent = if file.exists() { "" } else { " (absent, so these are the defaults)" };
    let own = global.root().ok().map(|root| root.join(".toolcrib/config.toml")).filter(|own| own.exists());
    let over = own.as_ref().map(|own| format!("# With the workspace's: {own:?}\n")).unwrap_or_default();
    let Folders { data, cache, .. } = &folders;
    let text = format!("# Config: {file:?}{absent}\n{over}# Data: {data:?}\n# Cache: {cache:?}\n\n{config}");
    let [file, data, cache] = [&file, data, cache].map(|path| path.to_string_lossy());
    Ok(Report::done(text, json!({ "file": file, "data": data, "cache": cache, "config": config })))
}
