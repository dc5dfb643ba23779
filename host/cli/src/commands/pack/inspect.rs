//! `pack inspect`.

pub(super) mod foreign;
pub(crate) mod wording;

use std::path::PathBuf;

use clap::ValueHint;
use serde_json::{Value, json};
use toolcrib::{Grant, Pack, Size, Tier, ToolSpec, quote};

use crate::args::Global;
use crate::commands::Outcome;
use crate::report::Report;
use crate::setup::Setup;
use foreign::{barred, named};

/// Narrower than a terminal, which would otherwise wrap a line and so start one without its bar.
const WIDTH: usize = 72;
const DESCRIPTION_LINES: usize = 6;
const MOST_ASSETS: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The pack
    #[arg(value_name = "FILE.wasm", value_hint = ValueHint::FilePath)]
    file: PathBuf,
}

pub(super) fn run(_: &Global, Args { file }: &Args) -> Outcome {
    if file.is_dir() {
        let folder = quote(&file.to_string_lossy());
        return Err(Report::usage(format!(
            "{folder} is a folder. Name the file that `toolcrib pack build` makes of it."
        )));
    }
    let pack = Pack::from_any_file(file, &Grant::new(Tier::Safe), &Setup::load()?.config.limits)?;
    Ok(Report::done(text(&pack), json(&pack)))
}

/// The host's own words come last, where no amount of a stranger's can push them off the screen.
fn text(pack: &Pack) -> String {
    let manifest = pack.manifest();
    let about = |description: &str, indent| barred(description, indent, WIDTH, DESCRIPTION_LINES);
    let (name, version) = (named(manifest.name.as_str()), named(&manifest.version.to_string()));
    let head = format!("Pack {name}, version {version}, {}\nsha256:{}\n", size(pack.bytes().len()), pack.digest());

    let tool = |tool: &ToolSpec| {
        format!("  {} is {}\n{}", named(tool.name.tool()), wording::tool(tool), about(&tool.description, "    "))
    };
    let settings = manifest.settings.iter().map(|(name, param)| {
        let need = match &param.default {
            Some(default) => format!("is {} unless you set it", named(&default.to_string())),
            None if manifest.needed_settings().any(|(needed, _)| needed == name) => "must be set".to_owned(),
            None => "may be set".to_owned(),
        };
        format!("  {} {need}\n{}", named(name), about(param.description.as_deref().unwrap_or_default(), "    "))
    });
    let mut assets: String =
        assets(pack).take(MOST_ASSETS).map(|(name, bytes)| format!("  {}, {}\n", named(name), size(bytes))).collect();
    assets.extend(pack.assets().count().checked_sub(MOST_ASSETS + 1).map(|more| format!("  and {} more\n", more + 1)));
    let sentences = |sentences: Vec<String>| sentences.iter().map(|sentence| format!("  {sentence}\n")).collect();

    let sections = [
        ("Tools", manifest.tools.iter().map(tool).collect()),
        ("Settings", settings.collect()),
        ("Files that it carries", assets),
        ("If you grant all that it asks for", sentences(wording::abilities(pack))),
        ("Warnings", sentences(wording::warnings(manifest))),
    ];
    let sections = sections.iter().filter(|(_, lines)| !lines.is_empty());
    sections
        .fold(head + &about(&manifest.description, "  "), |text, (title, lines)| format!("{text}\n{title}:\n{lines}"))
}

fn json(pack: &Pack) -> Value {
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
        "abilities": wording::abilities(pack),
        "warnings": wording::warnings(manifest),
    })
}

fn assets(pack: &Pack) -> impl Iterator<Item = (&str, usize)> {
    pack.assets().map(|name| (name, pack.asset(name).map_or(0, <[u8]>::len)))
}

fn size(bytes: usize) -> String {
    match bytes {
        ..1024 => format!("{bytes} bytes"),
        1024..0x10_0000 => format!("{} KiB", bytes.div_ceil(1024)),
        _ => format!("{:.1} MiB", bytes as f64 / Size::mib(1).0 as f64),
    }
}
