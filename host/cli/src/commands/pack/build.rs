//! `pack build`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use serde_json::json;
use toolcrib::{Pack, quote};
use toolcrib_author::{Built, Source, save};

use super::import::Imported;
use crate::commands::Outcome;
use crate::report::{Report, warn};
use crate::setup::Setup;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder that holds pack.toml or pack.yaml
    #[arg(default_value = ".", value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// The pack to write [default: DIR/NAME.wasm]
    #[arg(short, long, value_name = "FILE.wasm", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// First replace the folder's toolcrib-sdk with this Toolcrib's
    #[arg(long)]
    update_sdk: bool,
}

pub(super) fn run(Args { folder, output, update_sdk }: &Args) -> Outcome {
    // A slip such as `-o pack.toml` would cost the author a source file.
    if let Some(output) = output.as_ref().filter(|output| output.extension().is_none_or(|end| end != "wasm")) {
        return Err(Report::usage(format!("{} must end in `.wasm`.", quote(&output.to_string_lossy()))));
    }
    let setup = Setup::load()?;
    if *update_sdk && !is_rfx(folder) {
        Source::open(folder)?.update_sdk()?;
    }
    let pack = build(&setup, folder)?;
    let (manifest, size) = (pack.manifest(), pack.bytes().len());
    let path = output.clone().unwrap_or_else(|| folder.join(format!("{}.wasm", manifest.name)));
    save(&path, pack.bytes())?;

    let path = path.strip_prefix(".").unwrap_or(&path).to_string_lossy();
    let tools: Vec<_> = manifest.tools.iter().map(|tool| tool.name.as_str()).collect();
    let text = format!("Built {} ({:.1} MB), with {}.", quote(&path), size as f64 / 1e6, tools.join(", "));
    Ok(Report::done(text, json!({ "file": path, "size": size, "digest": pack.digest(), "tools": tools })))
}

/// Builds the pack in a folder, and says on stderr what it is doing.
pub(super) fn build(setup: &Setup, folder: &Path) -> Result<Pack, Report> {
    if is_rfx(folder) {
        let Imported { pack, notices } = super::rfx::import(setup, &[folder.to_owned()], None)?;
        notices.iter().for_each(warn);
        return Ok(pack);
    }
    let limits = &setup.config.limits;
    let Built { component, manifest, assets } = Source::open(folder)?.build(limits, &|step| warn(step))?;
    Ok(Pack::assemble(component, manifest.as_deref(), &assets, limits)?)
}

fn is_rfx(folder: &Path) -> bool {
    folder.join(toolcrib_rfx::PACK_FILE).is_file() && !folder.join("pack.toml").exists()
}
