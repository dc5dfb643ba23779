//! What a caller asks of a server, laid over what is kept of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toolcrib::{Error, Grant, Managing, Span, Tier, is_shown_to_every_command};

use super::references::{Part, parts};
use super::server::{Server, Table, Transport, address};

/// Programs that download the server that they start, and from where.
const LAUNCHERS: [(&[&str], &[&str]); 2] =
    [(&["npx", "bunx", "pnpx"], &["registry.npmjs.org"]), (&["uvx", "pipx"], &["pypi.org", "files.pythonhosted.org"])];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    pub(super) name: String,
    pub(super) command: Option<String>,
    pub(super) args: Option<Vec<String>>,
    pub(super) env: Table,
    pub(super) folder: Option<String>,
    pub(super) url: Option<String>,
    pub(super) headers: Table,
    /// Variables and headers to take away.
    pub(super) unset: Vec<String>,
    pub(super) tier: Option<Tier>,
    pub(super) tool_tiers: BTreeMap<String, Tier>,
    pub(super) allow: Vec<String>,
    pub(super) revoke: Vec<String>,
    pub(super) here: Option<bool>,
    pub(super) timeout: Option<Span>,
    pub(super) description: Option<String>,
    pub(super) enabled: Option<bool>,
    /// Held tools to accept, or `*`.
    pub(super) accept: Vec<String>,
}

impl Settings {
    /// A server that is as these say, and otherwise has the least that could let it start.
    pub(super) fn new_server(&self, call: &Managing) -> Result<Server, Error> {
        let mut server = Server::new(match (&self.command, &self.url) {
            (Some(_), None) => {
                Transport::Stdio { command: String::new(), args: vec![], env: Table::new(), folder: None }
            }
            (None, Some(url)) => Transport::Http { url: url.clone(), headers: Table::new() },
            _ => return Err(Error::invalid("A server has either a command or a URL. Give one of them.")),
        });
        let program = self.command.as_deref().and_then(|command| command.rsplit('/').next()).unwrap_or_default();
        if let Some((_, hosts)) = LAUNCHERS.iter().find(|(programs, _)| programs.contains(&program))
            && self.tier != Some(Tier::Safe)
        {
            server.tier = Tier::Sensitive;
            hosts.iter().try_for_each(|host| allow(&mut server, &format!("hosts={host}")))?;
        }
        self.apply(call, &mut server)?;
        Ok(server)
    }

    /// Returns notes on what else had to change.
    pub(super) fn apply(&self, call: &Managing, server: &mut Server) -> Result<Vec<String>, Error> {
        let notes = self.apply_to_transport(&mut server.transport)?;
        // A tenant must not learn from a preview what exists outside its workspace.
        if (self.command.is_some() || self.args.is_some()) && !call.session().host().is_tenant() {
            grant_named_paths(server, call.session().root())?;
        }
        self.allow.iter().try_for_each(|item| allow(server, item))?;
        // A sandbox cannot show a folder for writing alone.
        server.allow.read = server.allow.read.union(&server.allow.write);
        for item in &self.revoke {
            let taken = server.allow.pick(item)?;
            let left = server.allow.beyond(&taken);
            if !taken.is_empty() && left == server.allow {
                let cause = format!("{} is part of something wider", toolcrib::quote(item));
                return Err(Error::invalid(format!("{cause}. Revoke that, and then allow what is to stay.")));
            }
            server.allow = left;
        }
        server.tier = self.tier.unwrap_or(server.tier);
        for (tool, tier) in &self.tool_tiers {
            server.tools.clone().unwrap_or_default().named(tool)?;
            server.tiers.insert(tool.clone(), *tier);
        }
        server.tiers.retain(|tool, tier| *tier != server.tier || !self.tool_tiers.contains_key(tool));
        if let Some(here) = self.here {
            server.workspace = here.then(|| call.session().root().to_owned());
        }
        server.timeout = self.timeout.unwrap_or(server.timeout);
        server.enabled = self.enabled.unwrap_or(server.enabled);
        server.description = self.description.clone().or(server.description.take()).filter(|text| !text.is_empty());
        server.check().map(|()| notes)
    }

    fn apply_to_transport(&self, transport: &mut Transport) -> Result<Vec<String>, Error> {
        let for_stdio = self.command.is_some() || self.args.is_some() || self.folder.is_some() || !self.env.is_empty();
        let mut notes = Vec::new();
        let (table, given) = match transport {
            Transport::Stdio { command, args, env, folder } if self.url.is_none() && self.headers.is_empty() => {
                *command = self.command.clone().unwrap_or_else(|| command.clone());
                *args = self.args.clone().unwrap_or_else(|| args.clone());
                *folder = self.folder.clone().or(folder.take()).filter(|folder| folder != ".");
                (env, &self.env)
            }
            Transport::Http { url, headers } if !for_stdio => {
                let new = self.url.clone().unwrap_or_else(|| url.clone());
                if address(&new)?.origin() != address(url)?.origin() && !std::mem::take(headers).is_empty() {
                    notes.push("Its headers were for its old host, and are removed.".to_owned());
                }
                *url = new;
                headers.retain(|name, _| self.headers.keys().all(|given| !given.eq_ignore_ascii_case(name)));
                (headers, &self.headers)
            }
            _ => {
                return Err(Error::invalid(
                    "A command goes with args, env and folder, and a URL with headers. \
                     To turn one kind of server into the other, remove it and add it again.",
                ));
            }
        };
        if let Some(name) = self.unset.iter().find(|name| table.remove(*name).is_none()) {
            return Err(Error::invalid(format!("The server has no variable or header {}.", toolcrib::quote(name))));
        }
        table.extend(given.clone());
        Ok(notes)
    }
}

fn allow(server: &mut Server, item: &str) -> Result<(), Error> {
    let mut grant = Grant::new(server.tier);
    grant.allow(item)?;
    server.allow = server.allow.union(&grant.capabilities);
    Ok(())
}

/// Lets a server read what its command line names, since it could not start without its own code. One whose code
/// lies in the workspace is tied to it: in another, that path would be a stranger's file.
fn grant_named_paths(server: &mut Server, root: &Path) -> Result<(), Error> {
    let Transport::Stdio { command, args, folder, .. } = server.transport.clone() else { return Ok(()) };
    let start = root.join(folder.as_deref().unwrap_or_default());
    let words = [&command].into_iter().filter(|command| command.contains('/')).chain(&args);
    let named = words.filter_map(|word| path_in(word, root)).map(|path| start.join(path));
    for written in named.chain(folder.is_some().then(|| start.clone())) {
        let Ok(real) = written.canonicalize() else { continue };
        // A virtual environment's program is a link to the system's.
        let beside = written.parent().and_then(|folder| folder.canonicalize().ok()).zip(written.file_name());
        for path in beside.map(|(folder, name)| folder.join(name)).into_iter().chain([real]) {
            match path.strip_prefix(root) {
                Ok(inside) if path.is_dir() && folder.is_none() => {
                    allow(server, &format!("read={}", Path::new(".").join(inside).display()))?;
                }
                Ok(_) => {
                    allow(server, "read=.")?;
                    server.workspace = Some(root.to_owned());
                }
                Err(_) if is_shown_to_every_command(&path) || root.starts_with(&path) => {}
                Err(_) => {
                    let package = package_of(&path, root);
                    for folder in [package.to_owned()].into_iter().chain(python_of(package)) {
                        allow(server, &format!("folders={}", folder.display()))?;
                    }
                }
            }
        }
    }
    Ok(())
}

/// A word as a path, unless it depends on a variable or a secret.
fn path_in(word: &str, root: &Path) -> Option<PathBuf> {
    let text = |part| match part {
        Part::Text(text) => Some(text),
        Part::Workspace => root.to_str(),
        _ => None,
    };
    let path: String = parts(word).ok()?.into_iter().map(text).collect::<Option<_>>()?;
    (!path.is_empty() && !path.contains(['*', '?'])).then(|| path.into())
}

/// What a program's file needs beside it: its `node_modules`, its virtual environment or its project.
fn package_of<'a>(path: &'a Path, root: &Path) -> &'a Path {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let is_narrow = |folder: &&Path| ![Some(root), home.as_deref()].iter().flatten().any(|own| own.starts_with(folder));
    let above = || path.ancestors().skip(1).filter(|_| !path.is_dir()).filter(is_narrow);
    let is_project =
        |folder: &&Path| ["pyvenv.cfg", "package.json", "pyproject.toml"].iter().any(|mark| folder.join(mark).exists());
    let modules = above().filter(|folder| folder.ends_with("node_modules")).last();
    modules.or_else(|| above().take(3).find(is_project)).unwrap_or(path)
}

/// The Python that a virtual environment was made from, unless every command sees it anyway.
fn python_of(package: &Path) -> Option<PathBuf> {
    let program = package.join("bin/python").canonicalize().ok().filter(|_| package.join("pyvenv.cfg").exists())?;
    Some(program.ancestors().nth(2)?.to_owned()).filter(|_| !is_shown_to_every_command(&program))
}
