//! The `toolcrib` entry in a client's list of servers.

use std::path::Path;

use serde_json::{Map, Value};

use crate::{Client, Error, Setup, merge::Merge, profile::Variables};

const NAME: &str = "toolcrib";

/// How the client is to start the server, checked to be text that it will take literally.
#[derive(Debug, Clone)]
pub(crate) struct Server {
    client: Client,
    command: String,
    root: String,
    mode: Option<String>,
    dialect: Option<String>,
    env: Vec<(String, String)>,
}

impl Server {
    /// It serves `remote` if that is given, and otherwise the set-up's root.
    pub fn new(client: Client, setup: &Setup, remote: Option<&str>) -> Result<Self, Error> {
        let server = Self {
            client,
            command: path_text(&setup.command)?,
            root: remote.map_or_else(|| path_text(&setup.root), |remote| Ok(remote.to_owned()))?,
            mode: setup.mode.clone(),
            dialect: setup.dialect.clone(),
            env: setup.env.clone(),
        };
        let expanded = [&server.command, &server.root]
            .into_iter()
            .chain(&server.mode)
            .chain(server.env.iter().map(|(_, value)| value))
            .find(|value| expands(client.profile().variables, value))
            .cloned();
        match expanded {
            Some(value) => Err(Error::Expanded { client, value }),
            None => Ok(server),
        }
    }

    /// Adds the entry or brings it up to date. Returns notes on what an existing one held: it may
    /// have come with a cloned repository, so nothing of it is carried over unmentioned.
    pub fn merge(&self, merge: &mut Merge) -> Result<Vec<String>, Error> {
        let profile = self.client.profile();
        let key = |name| [profile.servers_key, NAME, name];

        let entry = merge.map(&[profile.servers_key, NAME])?;
        if let Some(url) = ["url", "httpUrl"].into_iter().find(|&url| entry.contains_key(url)) {
            return Err(Error::RemoteEntry { file: merge.file().to_owned(), line: merge.line(&key(url)) });
        }
        let old = OldArgs::split(merge.list(&key("args"))?.unwrap_or_default());
        let env = merge.map(&key("env"))?;

        // Dropping an earlier `--mode plan` would widen what the agent may do.
        let mode = self.mode.as_ref().or(old.mode.as_ref());
        let mut args = vec!["--root".to_owned(), self.root.clone()];
        args.extend(mode.into_iter().flat_map(|mode| ["--mode".to_owned(), mode.clone()]));
        args.push("serve".to_owned());
        let dialect = self.dialect.as_ref().or(old.dialect.as_ref());
        args.extend(dialect.into_iter().flat_map(|dialect| ["--dialect".to_owned(), dialect.clone()]));
        args.extend(old.after_serve.iter().cloned());

        if profile.names_transport {
            merge.set_text(&key("type"), "stdio")?;
        }
        merge.set_text(&key("command"), &self.command)?;
        merge.set_list(&key("args"), &args)?;
        for (name, value) in &self.env {
            merge.set_text(&[profile.servers_key, NAME, "env", name], value)?;
        }
        Ok(self.notes(&entry, &env, &old))
    }

    fn notes(&self, entry: &Map<String, Value>, env: &Map<String, Value>, old: &OldArgs) -> Vec<String> {
        let mut kept = Vec::new();
        if let (None, Some(mode)) = (&self.mode, &old.mode) {
            kept.push(format!("the mode {mode:?}"));
        }
        if let (None, Some(dialect)) = (&self.dialect, &old.dialect) {
            kept.push(format!("the dialect {dialect:?}"));
        }
        if !old.after_serve.is_empty() {
            kept.push(format!("the arguments {:?}", old.after_serve));
        }
        // Names only: the values may be secrets.
        let variables: Vec<_> = env.keys().filter(|&name| self.env.iter().all(|(ours, _)| ours != name)).collect();
        if !variables.is_empty() {
            kept.push(format!("the variables {variables:?}"));
        }
        let keys: Vec<_> =
            entry.keys().filter(|key| !["type", "command", "args", "env"].contains(&key.as_str())).collect();
        if !keys.is_empty() {
            kept.push(format!("the keys {keys:?}"));
        }

        let mut notes = Vec::new();
        if !kept.is_empty() {
            notes.push(format!("The existing entry keeps {}. Remove any that you did not put there.", kept.join(", ")));
        }
        if !old.before_serve.is_empty() {
            let command = entry.get("command").and_then(Value::as_str).unwrap_or_default();
            notes.push(format!(
                "The existing entry ran {command:?} with {:?}, which are not arguments of `serve` and are left out.",
                old.before_serve
            ));
        }
        if entry.get("enabled") == Some(&false.into()) || entry.get("disabled") == Some(&true.into()) {
            notes.push("The existing entry is disabled, and stays so until you enable it.".to_owned());
        }
        notes
    }
}

/// An existing entry's arguments, less the root.
#[derive(Default)]
struct OldArgs {
    mode: Option<String>,
    dialect: Option<String>,
    /// Those of a wrapper such as `cargo run --`, which the binary would reject.
    before_serve: Vec<String>,
    after_serve: Vec<String>,
}

impl OldArgs {
    fn split(args: Vec<String>) -> Self {
        let mut old = Self::default();
        let mut serving = false;
        let mut args = args.into_iter();
        while let Some(arg) = args.next() {
            let (flag, attached) = match arg.split_once('=') {
                Some((flag, value)) => (flag, Some(value.to_owned())),
                None => (arg.as_str(), None),
            };
            match flag {
                "--root" => drop(attached.or_else(|| args.next())),
                "--mode" => old.mode = attached.or_else(|| args.next()),
                "--dialect" => old.dialect = attached.or_else(|| args.next()),
                _ if serving => old.after_serve.push(arg),
                "serve" => serving = true,
                _ => old.before_serve.push(arg),
            }
        }
        old
    }
}

fn path_text(path: &Path) -> Result<String, Error> {
    match path.to_str() {
        Some(text) if path.is_absolute() => Ok(text.to_owned()),
        _ => Err(Error::UnusablePath { path: path.to_owned() }),
    }
}

fn expands(variables: Variables, value: &str) -> bool {
    let braced = value.split_once("${").is_some_and(|(_, rest)| rest.contains('}'));
    let starts_name = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
    match variables {
        Variables::None => false,
        Variables::Braced => braced,
        Variables::BracedOrBare => braced || value.split('$').skip(1).any(starts_name),
    }
}
