//! What a caller asks of a server, laid over what is kept of it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use toolcrib::{Error, Managing, Span, Tier, Use};

use super::command_line::{Needs, allow, refuse_containers, registries};
use super::server::{Server, Table, Transport, address};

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
    /// Whether the folders outside the workspace that its command line names are filled in.
    #[serde(skip)]
    pub(super) looks_outside: bool,
}

impl Settings {
    /// A server that is as these say, and otherwise has the least that could let it start. With notes.
    pub(super) fn new_server(&self, call: &Managing) -> Result<(Server, Vec<String>), Error> {
        let mut server = Server::new(match (&self.command, &self.url) {
            (Some(_), None) => {
                Transport::Stdio { command: String::new(), args: vec![], env: Table::new(), folder: None }
            }
            (None, Some(url)) => Transport::Http { url: url.clone(), headers: Table::new() },
            _ => return Err(Error::invalid("A server has either a command or a URL. Give one of them.")),
        });
        if !registries(self.command.as_deref().unwrap_or_default(), self.args.as_deref().unwrap_or_default()).is_empty()
        {
            server.tier = Tier::Sensitive;
        }
        let notes = self.apply(call, &mut server)?;
        Ok((server, notes))
    }

    /// Returns notes on what else had to change, and on what may not work.
    pub(super) fn apply(&self, call: &Managing, server: &mut Server) -> Result<Vec<String>, Error> {
        let old = server.transport.clone();
        let mut notes = self.apply_to_transport(&mut server.transport)?;
        if let Some(tier) = self.tier {
            server.tier = tier;
            server.tiers.clear();
        }
        if server.transport != old && (self.command.is_some() || self.args.is_some() || self.folder.is_some()) {
            notes.extend(self.fill_grant(call, server, &old)?);
        }
        let before = server.allow.clone();
        self.allow.iter().try_for_each(|item| allow(&mut server.allow, item))?;
        server
            .allow
            .beyond(&before)
            .folders
            .iter()
            .try_for_each(|folder| call.check_folder(Path::new(folder.as_str())))?;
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
        server.allow.write = server.allow.write.intersect(&server.allow.read);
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

    /// Gives it what its command line needs, in place of the outside folders and registries that the `old` one did.
    fn fill_grant(&self, call: &Managing, server: &mut Server, old: &Transport) -> Result<Vec<String>, Error> {
        let (Transport::Stdio { command, args, .. }, Transport::Stdio { command: was, args: were, .. }) =
            (&server.transport, old)
        else {
            return Ok(Vec::new());
        };
        refuse_containers(command)?;
        let mut stale = Needs::of(call, old, self.looks_outside)?.allow.share(&[Use::Folders]);
        registries(was, were).iter().try_for_each(|host| allow(&mut stale, &format!("hosts={host}")))?;
        let Needs { allow: mut needed, is_tied, mut notes } = Needs::of(call, &server.transport, self.looks_outside)?;
        match registries(command, args) {
            [_, ..] if server.tier == Tier::Safe => {
                notes.push("Safe, it has no network, so it starts only if it has nothing to download.".to_owned());
            }
            hosts => hosts.iter().try_for_each(|host| allow(&mut needed, &format!("hosts={host}")))?,
        }
        server.allow = server.allow.beyond(&stale).union(&needed);
        if is_tied {
            server.workspace = Some(call.session().root().to_owned());
        }
        Ok(notes)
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
