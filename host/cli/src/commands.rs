//! One module for each command.

pub(crate) mod approve;
mod call;
mod connect;
pub(crate) mod console;
mod doctor;
mod explain;
pub(crate) mod grant;
pub(crate) mod install;
pub(crate) mod installed;
pub(crate) mod key;
pub(crate) mod machine;
pub(crate) mod market;
pub(crate) mod mcp;
pub(crate) mod pack;
pub(crate) mod search;
pub(crate) mod secret;
mod serve;
pub(crate) mod sync;
pub(crate) mod token;
mod tools;
pub(crate) mod trace;
pub(crate) mod trust;
mod undo;

use clap::CommandFactory;
use serde_json::json;
use toolcrib::Folders;

use crate::args::{Cli, Command, Global};
use crate::report::Report;
use crate::setup::Setup;

/// An `Err` is a report too: one that came early.
type Outcome = Result<Report, Report>;

pub(crate) fn run(global: &Global, command: Command) -> Outcome {
    if global.tenant.is_some() && matches!(command, Command::Connect(_) | Command::Pack(_) | Command::Key(_)) {
        return Err(Report::usage("`connect`, `pack` and `key` keep nothing for a tenant. Leave out --tenant."));
    }
    match command {
        Command::Serve(serve) => serve::serve(global, &serve),
        Command::Token(command) => token::run(global, &command),
        Command::Connect(connect) => connect::connect(global, &connect),
        Command::Call(call) => call::call(global, &call),
        Command::Run(run) => call::run(global, &run),
        Command::Tools { tool } => tools::tools(global, tool.as_deref()),
        Command::Undo { list: true, .. } => undo::list(global),
        Command::Undo { id, .. } => undo::undo(global, id),
        Command::Explain(explain) => explain::explain(global, &explain),
        Command::Approve(args) => approve::approve(global, &args),
        Command::Trust(args) => trust::trust(global, &args),
        Command::Trace(args) => trace::trace(global, &args),
        Command::Console(args) => console::console(global, &args),
        Command::Pack(command) => pack::run(global, &command),
        Command::Key(command) => key::run(&command),
        Command::Market(command) => market::run(global, &command),
        Command::Search(args) => search::search(global, &args),
        Command::Install(args) => install::install(global, &args),
        Command::Update(args) => install::update(global, &args),
        Command::Rollback(args) => install::rollback(global, &args),
        Command::Remove(args) => installed::remove(global, &args),
        Command::Packs(args) => installed::packs(global, &args),
        Command::Grant(args) => grant::grant(global, &args),
        Command::Revoke(args) => grant::revoke(global, &args),
        Command::Lock(args) => sync::lock(global, &args),
        Command::Sync(args) => sync::sync(global, &args),
        Command::Mcp(command) => mcp::run(global, command),
        Command::Machine(command) => machine::run(global, command),
        Command::Secret(command) => secret::run(global, &command),
        Command::Config => config(global),
        Command::Doctor => Ok(doctor::doctor(global)),
        Command::Completions { shell } => Ok(completions(shell)),
    }
}

fn config(global: &Global) -> Outcome {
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

fn completions(shell: clap_complete::Shell) -> Report {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "toolcrib", &mut script);
    let script = String::from_utf8_lossy(&script);
    Report::done(script.clone(), json!({ "script": script }))
}
