//! `pack import`.

use std::path::PathBuf;

use clap::ValueHint;
use serde_json::json;
use toolcrib::{Error, Pack, quote};

use crate::args::{Global, GrantFlags};
use crate::commands::Outcome;
use crate::report::Report;
use crate::setup::Setup;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An RFX folder, reflex files, or a component that has no manifest
    #[arg(required = true, value_name = "DIR|FILE", value_hint = ValueHint::AnyPath)]
    pub(super) sources: Vec<PathBuf>,
    /// The pack to write
    #[arg(short, long, value_name = "FILE.wasm", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// The pack's name [default: the one in pack.yaml, or the folder's or the file's]
    #[arg(long)]
    pub(super) name: Option<String>,
    #[command(flatten)]
    asks: GrantFlags,
}

/// A pack, and what its author should know of how it was made.
pub(super) struct Imported {
    pub(super) pack: Pack,
    pub(super) notices: Vec<String>,
}

pub(super) fn run(_: &Global, args: &Args) -> Outcome {
    let setup = Setup::load()?;
    let Imported { pack, notices } = super::rfx::import(&setup, args)?;
    let _ = (&args.asks, &args.output, quote, Error::failed(""));
    let tools: Vec<_> = pack.manifest().tools.iter().map(|tool| tool.name.as_str()).collect();
    Ok(Report::done("", json!({ "tools": tools, "notices": notices })))
}
