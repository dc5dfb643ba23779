//! `pack import`.

use std::path::PathBuf;

use clap::ValueHint;
use serde_json::json;
use toolcrib::{Adopted, Error, Pack, Tier, quote};

use crate::commands::Outcome;
use crate::report::Report;
use crate::setup::Setup;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An RFX folder, reflex files, or a component that has no manifest
    #[arg(required = true, value_name = "DIR|FILE", value_hint = ValueHint::AnyPath)]
    sources: Vec<PathBuf>,
    /// The pack to write
    #[arg(short, long, value_name = "FILE.wasm", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// The pack's name [default: the one in pack.yaml, or the folder's or the file's]
    #[arg(long)]
    name: Option<String>,
    /// For a component: its tools' tier [default: safe]
    #[arg(long)]
    tier: Option<Tier>,
    /// For a component: a capability that it asks for, such as read=src; may be repeated
    #[arg(long, value_name = "KIND=VALUE")]
    allow: Vec<String>,
}

/// A pack, and what its author should know of how it was made.
pub(super) struct Imported {
    pub(super) pack: Pack,
    pub(super) notices: Vec<String>,
}

pub(super) fn run(args: &Args) -> Outcome {
    let output = args.output.canonicalize().ok();
    let is_named = args.sources.iter().any(|source| output.is_some() && source.canonicalize().ok() == output);
    if is_named || output.as_deref().is_some_and(super::rfx::is_source) {
        return Err(Report::usage("The pack would overwrite its source. Give -o another name."));
    }
    let Imported { pack, notices } = import(&Setup::load()?, args)?;
    toolcrib_author::save(&args.output, pack.bytes())?;

    let (manifest, file) = (pack.manifest(), args.output.to_string_lossy());
    let tools = manifest.tools.iter().map(|tool| format!("  {} ({})\n", tool.name, tool.tier));
    let lines: String = tools.chain(notices.iter().map(|notice| format!("{notice}\n"))).collect();
    let names: Vec<_> = manifest.tools.iter().map(|tool| &tool.name).collect();
    Ok(Report::done(
        format!("Wrote {}, with:\n{lines}", quote(&file)),
        json!({ "file": file, "name": manifest.name, "digest": pack.digest(), "tools": names, "notices": notices }),
    ))
}

fn import(setup: &Setup, args: &Args) -> Result<Imported, Error> {
    match &args.sources[..] {
        [file] if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wasm")) => {
            let mut grant = toolcrib::Grant::new(args.tier.unwrap_or(Tier::Safe));
            args.allow.iter().try_for_each(|allow| grant.allow(allow))?;
            let Adopted { pack, left_out, .. } =
                Pack::adopt_file(file, args.name.as_deref(), &grant, &setup.config.limits)?;
            Ok(Imported { pack, notices: left_out })
        }
        _ if args.tier.is_some() || !args.allow.is_empty() => {
            Err(Error::invalid("--tier and --allow are for a component. A reflex has its `risk` and its `card`."))
        }
        _ => super::rfx::import(setup, &args.sources, args.name.clone()),
    }
}
