//! `mcp`.

use super::Outcome;
use crate::args::Global;

#[derive(clap::Subcommand)]
pub(crate) enum Command {}

pub(super) fn run(_: &Global, command: Command) -> Outcome {
    match command {}
}
