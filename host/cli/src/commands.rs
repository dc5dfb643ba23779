//! One module for each command.

pub(crate) mod approve;
mod call;
mod connect;
mod doctor;
mod explain;
mod serve;
mod tools;
pub(crate) mod trace;
pub(crate) mod trust;
mod undo;

use clap::CommandFactory;
use serde_json::json;

use crate::args::{Cli, Command, Global};
use crate::report::Report;
use crate::setup::Setup;

/// An `Err` is a report too: one that came early.
type Outcome = Result<Report, Report>;

pub(crate) fn run(global: &Global, command: Command) -> Outcome {
    match command {
        Command::Serve(serve) => serve::serve(global, &serve),
        Command::Connect(connect) => connect::connect(global, &connect),
        Command::Call(call) => call::call(global, &call),
        Command::Run(run) => call::run(global, &run),
        Command::Tools { tool } => tools::tools(global, tool.as_deref()),
        Command::Undo { list: true, .. } => undo::list(global),
        Command::Undo { id, .. } => undo::undo(global, id),
        Command::Explain(call) => explain::explain(global, &call),
        Command::Approve(args) => approve::approve(global, &args),
        Command::Trust(args) => trust::trust(global, &args),
        Command::Trace(args) => trace::trace(global, &args),
        Command::Config => config(global),
        Command::Doctor => Ok(doctor::doctor(global)),
        Command::Completions { shell } => Ok(completions(shell)),
    }
}

fn config(global: &Global) -> Outcome {
    let setup = Setup::load()?;
    // Some mistakes show only against the packs.
    setup.host().build()?;
    let Setup { folders, mut config } = setup;
    config.mode = global.mode.clone().unwrap_or(config.mode);
    let file = folders.config_file();
    let absent = if file.exists() { "" } else { " (absent, so these are the defaults)" };
    let text =
        format!("# Config: {file:?}{absent}\n# Data: {:?}\n# Cache: {:?}\n\n{config}", folders.data, folders.cache);
    let [file, data, cache] = [&file, &folders.data, &folders.cache].map(|path| path.to_string_lossy());
    Ok(Report::done(text, json!({ "file": file, "data": data, "cache": cache, "config": config })))
}

fn completions(shell: clap_complete::Shell) -> Report {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "toolcrib", &mut script);
    let script = String::from_utf8_lossy(&script);
    Report::done(script.clone(), json!({ "script": script }))
}
