//! `pack new`.

use crate::args::Global;
use crate::commands::Outcome;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(_: &Global, _: &Args) -> Outcome {
    Err(crate::report::Report::failed("unwritten"))
}
