//! `key`, and reading a key for the commands that sign.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use serde_json::json;
use toolcrib::market::Key;
use toolcrib::{Error, Folders, quote};

use super::Outcome;
use crate::report::{Report, warn};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a key: FILE is the secret half, and FILE.pub the one to hand out
    New(New),
    /// Make a key that takes an old one's place, wherever that is pinned
    Rotate {
        /// The old secret key
        #[arg(value_name = "OLD", value_hint = ValueHint::FilePath)]
        old: PathBuf,
        #[command(flatten)]
        new: New,
    },
}

#[derive(clap::Args)]
pub(crate) struct New {
    /// The file to write
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// What to call its holder where the key is shown
    #[arg(long)]
    name: Option<String>,
}

pub(super) fn run(command: &Command) -> Outcome {
    let (old, New { file, name }) = match command {
        Command::New(new) => (None, new),
        Command::Rotate { old, new } => (Some(read(old)?), new),
    };
    let key = Key::generate(name.as_deref(), old.as_ref())?;
    let public = key.save(file)?;
    hide(file);
    let [file, public] = [file, &public].map(|path| path.to_string_lossy());
    let then =
        if old.is_some() { "\nSign with it from now on. Whoever sees it stops trusting the old key." } else { "" };
    let text = format!(
        "Wrote the secret key {}. Keep it private, and out of version control.\nIts public half is in {}: {}{then}",
        quote(&file),
        quote(&public),
        key.signer().key
    );
    Ok(Report::done(text, json!({ "file": file, "public_file": public, "key": key.signer().key })))
}

pub(super) fn read(file: &Path) -> Result<Key, Error> {
    Key::read(file).inspect(|_| hide(file))
}

fn hide(file: &Path) {
    if let Err(error) = Folders::from_env().and_then(|folders| folders.hide_key(file)) {
        warn(format_args!("the key is not hidden from tools, so keep it out of any workspace. {error}"));
    }
}
