//! `secret`.

use std::io::{self, IsTerminal, Read};

use serde_json::json;
use toolcrib::{Error, SecretKey, SecretStore, decode_document, did_you_mean, quote};

use super::Outcome;
use crate::args::Global;
use crate::report::Report;
use crate::terminal;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Store a secret, read from stdin; for basic auth, USER:PASSWORD
    Set {
        #[command(flatten)]
        key: Key,
        /// Take the value from this environment variable instead
        #[arg(long, value_name = "VARIABLE")]
        env: Option<String>,
        // Taken so that the refusal can say why, and so that no error repeats it.
        #[arg(hide = true)]
        value: Vec<String>,
    },
    /// List the secrets, without their values
    List,
    /// Forget a secret
    Remove(Key),
}

#[derive(clap::Args)]
pub(crate) struct Key {
    /// The name that a pack's manifest asks for
    name: String,
    /// The only host that may receive it [default: you are asked about each]
    #[arg(long)]
    host: Option<String>,
    /// The only pack that may have it sent
    #[arg(long)]
    pack: Option<String>,
}

pub(super) fn run(global: &Global, command: &Command) -> Outcome {
    let store = SecretStore::new(&global.folders()?);
    match command {
        Command::Set { value, .. } if !value.is_empty() => Err(Report::usage(
            "A secret's value does not go on the command line, where other users and your shell's history see it. \
             Type or pipe it in, or use --env.",
        )),
        Command::Set { key, env, .. } => {
            let key = key.checked()?;
            store.set(&key, &env.as_deref().map_or_else(|| from_stdin(&key.name), from_variable)?)?;
            let unbound = if key.host.is_some() { "" } else { " You will be asked before it is sent to a host." };
            Ok(Report::done(format!("Stored {key}.{unbound}"), json!({ "secret": key })))
        }
        Command::List => {
            let keys = store.list();
            let text = if keys.is_empty() { "No secrets.".to_owned() } else { lines(&keys) };
            Ok(Report::done(text, json!({ "secrets": keys })))
        }
        Command::Remove(key) => {
            let key = named(&store.list(), &key.checked()?)?;
            store.remove(&key)?;
            Ok(Report::done(format!("Removed {key}."), json!({ "secret": key })))
        }
    }
}

impl Key {
    fn checked(&self) -> Result<SecretKey, Error> {
        SecretKey::new(&self.name, self.host.as_deref(), self.pack.as_deref())
    }
}

/// The stored key that is `given`, or else the only one that it is a part of.
fn named(stored: &[SecretKey], given: &SecretKey) -> Result<SecretKey, Error> {
    let fits = |key: &&SecretKey| {
        key.name == given.name
            && (given.host.is_none() || key.host == given.host)
            && (given.pack.is_none() || key.pack == given.pack)
    };
    match &stored.iter().filter(fits).cloned().collect::<Vec<_>>()[..] {
        [only] => Ok(only.clone()),
        several if several.contains(given) => Ok(given.clone()),
        [] => {
            let near = did_you_mean(
                &given.name,
                stored.iter().map(|key| key.name.as_str()).filter(|name| *name != given.name),
            );
            Err(Error::not_found(format!("There is no secret {given}.{near} `toolcrib secret list` shows them.")))
        }
        several => Err(Error::invalid(format!("Several secrets have that name. Give one of:\n{}", lines(several)))),
    }
}

fn lines(keys: &[SecretKey]) -> String {
    keys.iter().map(|key| format!("{key}\n")).collect()
}

pub(super) fn from_variable(name: &str) -> Result<String, Error> {
    std::env::var(name)
        .map_err(|_| Error::invalid(format!("The variable {} is not set. Export it first.", quote(name))))
}

pub(super) fn from_stdin(name: &str) -> Result<String, Error> {
    let unreadable = |error: io::Error| Error::invalid(format!("Cannot read stdin: {error}."));
    if io::stdin().is_terminal() {
        return terminal::unseen_line(&format!("{name} (not shown): ")).map_err(unreadable);
    }
    // Room for UTF-16, and for one more byte than the store takes.
    let mut bytes = Vec::new();
    io::stdin().take(4 * SecretStore::LONGEST as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    decode_document(&bytes).map(Into::into).map_err(|error| Error::invalid(format!("stdin, {error}.")))
}
