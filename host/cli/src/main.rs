//! The `toolcrib` command: a thin layer over the public API.

mod args;
mod commands;
mod consent;
mod granting;
mod log;
mod progress;
mod report;
mod setup;
mod shop;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::args::Cli;
use crate::report::Report;

fn main() -> ExitCode {
    log::start();
    match Cli::try_parse() {
        Ok(Cli { global, command }) => {
            // A server's stdout belongs to the protocol, even when it fails to start.
            let json = global.json && !matches!(command, args::Command::Serve(_) | args::Command::Console(_));
            commands::run(&global, command).unwrap_or_else(|failure| failure).print(json)
        }
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            Report::usage(error.render().to_string().trim_start_matches("error: ").trim_end()).print(true)
        }
        Err(error) => error.exit(),
    }
}
