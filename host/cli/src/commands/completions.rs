//! `completions`.

use clap::CommandFactory;
use serde_json::json;

use crate::args::Cli;
use crate::report::Report;

pub(super) fn completions(shell: clap_complete::Shell) -> Report {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "toolcrib", &mut script);
    let script = String::from_utf8_lossy(&script);
    Report::done(script.clone(), json!({ "script": script }))
}
