//! `pack new`.

use std::path::PathBuf;

use clap::{ValueEnum, ValueHint};
use serde_json::json;
use toolcrib::quote;
use toolcrib_author::{Language, Scaffold, name_for};

use crate::commands::Outcome;
use crate::report::Report;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A new or empty folder
    #[arg(default_value = ".", value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// The language to write it in
    #[arg(long)]
    lang: Lang,
    /// The pack's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Lang {
    Rust,
    Python,
    #[value(alias = "javascript")]
    Js,
    Rfx,
}

pub(super) fn run(Args { folder, lang, name }: &Args) -> Outcome {
    let name = name_for(folder, name.as_deref())?;
    let scaffold = match lang {
        Lang::Rust => Scaffold::new(Language::Rust, &name),
        Lang::Python => Scaffold::new(Language::Python, &name),
        Lang::Js => Scaffold::new(Language::JavaScript, &name),
        Lang::Rfx => Scaffold::from_template(toolcrib_rfx::SCAFFOLD, &name),
    };
    scaffold.write(folder)?;
    let (folder, files) = (folder.to_string_lossy(), scaffold.own_files());
    let text = format!(
        "Started the pack `{name}` in {}: {}.\nThere, run `toolcrib pack build`, and then `toolcrib pack test`.",
        quote(&folder),
        files.join(", ")
    );
    Ok(Report::done(text, json!({ "name": name.as_str(), "folder": folder, "files": files })))
}
