//! One module for each command.

pub(crate) mod approve;
mod call;
mod completions;
mod config;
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

use crate::args::{Command, Global};
use crate::report::Report;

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
        Command::Config => config::config(global),
        Command::Doctor => Ok(doctor::doctor(global)),
        Command::Completions { shell } => Ok(completions::completions(shell)),
    }
}
