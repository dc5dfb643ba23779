//! `machine`.

use std::num::NonZeroU16;
use std::path::PathBuf;

use clap::ValueHint;
use serde_json::{Value, json};
use toolcrib::link::{Consent, Entry, Facts, Failure, Machine, Machines};
use toolcrib::{Error, Refusal, Rule};

use super::Outcome;
use crate::args::Global;
use crate::report::{Report, warn};
use crate::setup::block_on;
use crate::terminal;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Log in to a machine, see what it has, copy Toolcrib there, and save it
    Add(Add),
    /// List the machines
    List,
    /// Log in to a machine again, and bring its facts and its copy of Toolcrib up to date
    Check {
        /// The machine
        id: String,
    },
    /// Forget a machine. Nothing on it is touched
    Remove {
        /// The machine
        id: String,
    },
    /// What another machine's probe asks of its copy
    #[command(hide = true)]
    Facts,
}

#[derive(clap::Args)]
pub(crate) struct Add {
    /// What tools and --root call it
    id: String,
    /// An alias of your ssh config, HOST or USER@HOST
    destination: String,
    /// Its port [default: that of your ssh config]
    #[arg(long)]
    port: Option<NonZeroU16>,
    /// The private key to offer [default: those of your ssh config and agent]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    identity: Option<PathBuf>,
    /// Read this ssh config instead of your own
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    ssh_config: Option<PathBuf>,
    /// Pin its host key, which must have this fingerprint
    #[arg(long, value_name = "SHA256:…")]
    fingerprint: Option<String>,
    /// What it is for, in a line that models see
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Where `machine=ID` commands work: an absolute path there, or one from the home [default: toolcrib-work]
    #[arg(long, value_name = "PATH")]
    folder: Option<String>,
    /// Copy nothing there: commands are unconfined, and each asks
    #[arg(long)]
    plain: bool,
}

pub(super) fn run(global: &Global, command: Command) -> Outcome {
    let open = || Ok::<_, Error>(global.root().into_iter().fold(global.folders()?.machines(), Machines::outside));
    let approve = |consent| agree(global, consent);
    match command {
        Command::Facts => Ok(Report::done(Facts::of_this_program(), json!({}))),
        Command::List => {
            let machines = open()?.list().map_err(|failure| Report::usage(failure.raw))?;
            let text = match machines.is_empty() {
                true => "There are no machines. `toolcrib machine add ID DESTINATION` adds one.".to_owned(),
                false => machines.iter().map(text).collect(),
            };
            Ok(Report::done(text, json!({ "machines": machines.iter().map(data).collect::<Value>() })))
        }
        Command::Add(add) => {
            let added = block_on(open()?.add(add.machine()?, add.fingerprint.as_deref(), approve))?;
            let added = added.map_err(Failure::in_full)?;
            Ok(Report::done(format!("Added {}", text(&added)), json!({ "machine": data(&added) })))
        }
        Command::Check { id } => {
            let checked = block_on(open()?.link(&id)?.check(approve))?.map_err(Failure::in_full)?;
            Ok(Report::done(text(&checked), json!({ "machine": data(&checked) })))
        }
        Command::Remove { id } => {
            open()?.remove(&id).map_err(Failure::in_full)?;
            global.folders()?.forget_machine(&id)?;
            Ok(Report::done(format!("Removed {id}. Its files and jobs stay on the machine."), json!({ "id": id })))
        }
    }
}

impl Add {
    fn machine(&self) -> Result<Machine, Error> {
        let file = |path: &PathBuf| {
            let found = path.metadata().and_then(|_| std::path::absolute(path));
            found.map_err(|error| Error::invalid(format!("Cannot use {}: {error}.", path.display())))
        };
        let mut entry = Entry::new(self.destination.clone().try_into()?);
        entry.identity = self.identity.as_ref().map(file).transpose()?;
        entry.ssh_config = self.ssh_config.as_ref().map(file).transpose()?;
        (entry.port, entry.plain) = (self.port, self.plain);
        (entry.description, entry.folder) = (self.description.clone(), self.folder.clone());
        Machine::new(&self.id, entry)
    }
}

async fn agree(global: &Global, Consent { what, detail, .. }: Consent) -> Result<(), Error> {
    let refuse = |rule, cause: &str, remedy| Err(Refusal::new(rule, format!("{cause} {what}"), remedy).into());
    if global.yes {
        warn(format_args!("Agreed by --yes to {what}.\n{detail}"));
        return Ok(());
    }
    if !terminal::is_present() {
        return refuse(Rule::Grant, "Toolcrib needs your consent to", "Run this at a terminal, or agree with `--yes`.");
    }
    let question = format!("{detail}\nToolcrib is about to {what}.\nAllow it? [y/N] ");
    match terminal::on_a_thread(move || terminal::reply(&question)).await.as_deref() {
        Some("y" | "yes") => Ok(()),
        _ => refuse(Rule::Approval, "You declined to", "Nothing was saved."),
    }
}

fn text(machine: &Machine) -> String {
    let pinned = machine.entry().host_key.as_ref().map(|key| format!(", host key {}", key.fingerprint()));
    format!(
        "{}\n  at {}, in {}{}\n",
        machine.summary(),
        machine.address(),
        machine.folder(),
        pinned.unwrap_or_default()
    )
}

fn data(machine: &Machine) -> Value {
    let (mut data, entry) = (machine.view(), machine.entry());
    (data["destination"], data["port"]) = (json!(entry.destination), json!(entry.port));
    (data["folder"], data["fingerprint"]) =
        (json!(machine.folder()), json!(entry.host_key.as_ref().map(|key| key.fingerprint())));
    data
}
