//! `pack sign`.

use std::path::PathBuf;

use clap::ValueHint;
use serde_json::json;
use toolcrib::market::Parcel;
use toolcrib::quote;

use crate::commands::{Outcome, key};
use crate::report::Report;
use crate::setup::Setup;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The packs, each of which gains the signature in place of any other
    #[arg(required = true, value_name = "FILE.wasm", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// Your secret key
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    key: PathBuf,
}

pub(super) fn run(Args { files, key }: &Args) -> Outcome {
    let (limits, key) = (Setup::load()?.config.limits, key::read(key)?);
    let (mut text, mut packs) = (String::new(), Vec::new());
    for file in files {
        let signed = Parcel::read(file, &limits)?.signed(&key)?;
        toolcrib_author::save(file, &signed.bytes)?;
        let (file, manifest) = (file.to_string_lossy(), &signed.manifest);
        text += &format!("Signed {signed} in {}.\n", quote(&file));
        packs
            .push(json!({ "file": file, "name": manifest.name, "version": manifest.version, "digest": signed.digest }));
    }
    Ok(Report::done(text, json!({ "key": key.signer().key, "packs": packs })))
}
