//! `pack test`.

mod text;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueHint;
use serde_json::json;
use toolcrib::{Error, Folders, Grant, Limits, Pack, SecretStore, Tier, quote};
use toolcrib_trial::{Bench, Live, Suite, Trial};

use crate::args::Global;
use crate::commands::Outcome;
use crate::report::{Report, Status, warn};
use crate::setup::{Setup, block_on};
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A pack's folder, which is built first, or a built pack
    #[arg(default_value = ".", value_name = "DIR|FILE.wasm", value_hint = ValueHint::AnyPath)]
    pack: PathBuf,
    /// The cases [default: cases.toml in the folder, or beside the file]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    cases: Option<PathBuf>,
    /// Run only the cases with this in their name, and nothing generated; may be repeated
    #[arg(long = "case", value_name = "TEXT")]
    picked: Vec<String>,
    /// One of the pack's settings, over the one in the cases; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<String>,
    /// The seed of the generated arguments [default: the cases', or 1]
    #[arg(long)]
    seed: Option<u64>,
    /// The most generated calls for each tool [default: the cases', or 100]
    #[arg(long)]
    count: Option<u16>,
    /// Make the cases' requests for real, with your secrets, and save the replies
    #[arg(long)]
    record: bool,
    /// Lend an extra folder that the pack asks for; may be repeated
    #[arg(long, value_name = "folders=PATH")]
    allow: Vec<String>,
    /// Also fail on an unused or unasked capability, or a tier that is too high
    #[arg(long)]
    strict: bool,
}

pub(super) fn run(global: &Global, args: &Args) -> Outcome {
    let setup = Setup::load()?;
    // A mistake in the cases should show before a long build, not after it.
    let suite = args.suite()?;
    let pack = if args.pack.is_dir() {
        super::build::build(&setup, &args.pack)?
    } else {
        Pack::from_any_file(&args.pack, &Grant::new(Tier::Safe), &setup.config.limits)?
    };
    let (name, version) = (pack.manifest().name.clone(), pack.manifest().version.to_string());
    let Setup { folders, config, .. } = setup;
    let (cache, limits) = (folders.cache.clone(), config.limits.clone());
    let bench = Bench { built_in: &[], cache, limits, confinement: config.confinement };
    let needed = dependencies(&pack, &folders, &config.limits)?;
    let mut trial = Trial::new(bench, pack, suite)?;
    trial.built_in_described(toolcrib_builtin::DESCRIBED);
    needed.into_iter().for_each(|pack| trial.lend_pack(pack));
    for allow in &args.allow {
        let folder = allow.strip_prefix("folders=").ok_or_else(|| {
            Error::invalid(format!("{} is not folders=PATH. A test grants all else that is asked for.", quote(allow)))
        })?;
        trial.lend_folder(folder)?;
    }

    if std::io::stderr().is_terminal() {
        warn("Trying the pack. A large one takes a while to compile the first time");
    }
    let (recorded, report) = block_on(async {
        let mut recorded = None;
        if args.record {
            let (secrets, approver) = (Arc::new(SecretStore::new(&folders)), terminal::approver(global.yes));
            recorded = Some(trial.record(Live { config, secrets, approver }).await?);
        }
        Ok::<_, Error>((recorded, trial.run(args.picked.is_empty()).await?))
    })??;

    let all_recorded = recorded.iter().flatten().all(|case| case.failure.is_none());
    let passed = all_recorded && report.passed() && (!args.strict || report.capabilities.is_exact());
    let mut text =
        recorded.as_ref().map(|cases| text::recorded(cases, &trial.suite().recordings_file())).unwrap_or_default();
    text += &text::report(&report, passed);
    let mut json = json!({ "pack": name, "version": version, "recorded": recorded });
    if let (Some(json), serde_json::Value::Object(found)) = (json.as_object_mut(), json!(report)) {
        json.extend(found);
    }
    Ok(Report::new(if passed { Status::Done } else { Status::Failed }, text, json))
}

/// The installed packs that this one needs, at any remove.
fn dependencies(pack: &Pack, folders: &Folders, limits: &Limits) -> Result<Vec<Pack>, Error> {
    let (store, mut found) = (folders.store(), Vec::<Pack>::new());
    let mut waiting = Vec::from_iter(pack.manifest().dependencies.clone());
    while let Some((name, range)) = waiting.pop() {
        if found.iter().chain([pack]).any(|known| known.manifest().name == name) {
            continue;
        }
        let installed = store.read()?.packs.remove(&name).filter(|pack| range.admits_early(&pack.current.version));
        let installed = installed.ok_or_else(|| {
            Error::invalid(format!("The pack needs {name} {range}. Run `toolcrib install '{name}@{range}'` first."))
        })?;
        installed.current.check_not_revoked(&name)?;
        found
            .push(Pack::from_bytes(store.pack(&name, &installed.current)?, limits)?.with_settings(installed.settings)?);
        waiting.extend(installed.current.dependencies);
    }
    Ok(found)
}

impl Args {
    /// The cases, as the flags change them.
    fn suite(&self) -> Result<Suite, Error> {
        let folder = if self.pack.is_dir() { &self.pack } else { self.pack.parent().unwrap_or(Path::new(".")) };
        let usual = folder.strip_prefix(".").unwrap_or(folder).join("cases.toml");
        let mut suite = match &self.cases {
            Some(file) => Suite::read(file)?,
            None if usual.symlink_metadata().is_ok() || self.record => Suite::read(&usual)?,
            None => Suite::default(),
        };
        if !self.picked.is_empty() {
            suite.pick(&self.picked)?;
        }
        for pair in &self.settings {
            let (key, value) = pair
                .split_once('=')
                .ok_or_else(|| Error::invalid(format!("--set takes KEY=VALUE, not {}.", quote(pair))))?;
            suite.settings.insert(key.to_owned(), value.into());
        }
        suite.generate.seed = self.seed.unwrap_or(suite.generate.seed);
        suite.generate.count = self.count.unwrap_or(suite.generate.count);
        Ok(suite)
    }
}
