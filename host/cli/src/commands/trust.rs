//! `trust`.

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn trust(_: &crate::args::Global, _: &Args) -> super::Outcome {
    Err(crate::report::Report::failed("not built"))
}
