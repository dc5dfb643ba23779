//! `pack inspect`.

use std::path::PathBuf;

use clap::ValueHint;
use serde_json::{Value, json};
use toolcrib::market::wording::{self, described, named, section, size};
use toolcrib::market::{Parcel, Signer};
use toolcrib::{Error, Grant, Pack, Tier, ToolSpec, quote};

use crate::commands::Outcome;
use crate::report::Report;
use crate::setup::Setup;

const MOST_ASSETS: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The pack
    #[arg(value_name = "FILE.wasm", value_hint = ValueHint::FilePath)]
    file: PathBuf,
}

pub(super) fn run(Args { file }: &Args) -> Outcome {
    if file.is_dir() {
        let folder = quote(&file.to_string_lossy());
        return Err(Report::usage(format!(
            "{folder} is a folder. Name the file that `toolcrib pack build` makes of it."
        )));
    }
    let pack = Pack::from_any_file(file, &Grant::new(Tier::Safe), &Setup::load()?.config.limits)?;
    let signer = Parcel::signer_of(pack.bytes());
    Ok(Report::done(text(&pack, &signer), json(&pack, &signer)))
}

/// The host's own words come last, where no amount of a stranger's can push them off the screen.
fn text(pack: &Pack, signer: &Result<Option<Signer>, Error>) -> String {
    let manifest = pack.manifest();
    let (name, version) = (named(manifest.name.as_str()), named(&manifest.version.to_string()));
    let head =
        format!("Pack {name}, version {version}, {}\nsha256:{}\n", size(pack.bytes().len() as u64), pack.digest());

    let settings = manifest.settings.iter().map(|(name, param)| {
        let need = match &param.default {
            Some(default) => format!("is {} unless you set it", named(&default.to_string())),
            None if manifest.needed_settings().any(|(needed, _)| needed == name) => "must be set".to_owned(),
            None => "may be set".to_owned(),
        };
        format!("  {} {need}\n{}", named(name), described(param.description.as_deref().unwrap_or_default(), "    "))
    });
    let mut assets: String = assets(pack)
        .take(MOST_ASSETS)
        .map(|(name, bytes)| format!("  {}, {}\n", named(name), size(bytes as u64)))
        .collect();
    assets.extend(pack.assets().count().checked_sub(MOST_ASSETS + 1).map(|more| format!("  and {} more\n", more + 1)));
    let needs: Vec<_> = manifest.dependencies.iter().map(|(name, range)| format!("{name} {range}")).collect();
    let signature = match signer {
        Ok(Some(signer)) => format!("By the key {signer}."),
        Ok(None) => "None.".to_owned(),
        Err(_) => "BROKEN: the file was changed after it was signed.".to_owned(),
    };

    let sections = [
        ("Tools", manifest.tools.iter().map(wording::tool).collect()),
        ("Settings", settings.collect()),
        ("Files that it carries", assets),
    ];
    let sections = sections.iter().filter(|(_, lines)| !lines.is_empty());
    let head = head + &described(&manifest.description, "  ");
    sections.fold(head, |text, (title, lines)| format!("{text}\n{title}:\n{lines}"))
        + &section("Packs that it needs", &needs)
        + &section("Signature", &[signature])
        + &section("If you grant all that it asks for", &abilities(pack))
        + &section("Warnings", &wording::warnings(manifest))
}

fn abilities(pack: &Pack) -> Vec<String> {
    let plain = pack
        .is_plain()
        .then(|| "It was not written for Toolcrib: its tools are what the component exports.".to_owned());
    wording::abilities(pack.manifest()).into_iter().chain(plain).collect()
}

fn json(pack: &Pack, signer: &Result<Option<Signer>, Error>) -> Value {
    let manifest = pack.manifest();
    let tools = manifest.tools.iter().map(|ToolSpec { name, tier, description, capabilities, params, .. }| {
        json!({ "name": name, "tier": tier, "description": description, "capabilities": capabilities, "parameters": params.schema() })
    });
    json!({
        "name": manifest.name,
        "version": manifest.version,
        "description": manifest.description,
        "digest": pack.digest(),
        "size": pack.bytes().len(),
        "tools": tools.collect::<Value>(),
        "settings": manifest.settings.schema(),
        "capabilities": manifest.capabilities,
        "assets": assets(pack).map(|(name, size)| json!({ "name": name, "size": size })).collect::<Value>(),
        "imports": pack.imports().collect::<Value>(),
        "dependencies": manifest.dependencies,
        "publisher": signer.as_ref().ok().and_then(|signer| Some(signer.as_ref()?.key)),
        "signature_broken": signer.is_err(),
        "abilities": abilities(pack),
        "warnings": wording::warnings(manifest),
    })
}

fn assets(pack: &Pack) -> impl Iterator<Item = (&str, usize)> {
    pack.assets().map(|name| (name, pack.asset(name).map_or(0, <[u8]>::len)))
}
