//! Servers from the config files of Claude, Cursor and VS Code.

mod entry;

use std::io::ErrorKind::NotFound;
use std::path::Path;

use heck::ToKebabCase;
use jsonc_parser::cst::CstRootNode;
use serde::Deserialize;
use toolcrib::{Error, ErrorKind, Managing, PackName, Size, Tier, Value, decode_document, did_you_mean, quote};
use toolcrib_packfile::read_bounded;

use super::changes::{Plan, Step};
use super::roster::{Roster, Servers};
use super::server::Server;

/// Claude Code keeps its history in the same file as its servers.
const LARGEST: Size = Size::mib(32);
const MOST_SERVERS: usize = 100;

/// Each client's files. Those of the workspace come first, as they do for the clients.
const FILES: [(&str, &str); 14] = [
    ("claude", ".mcp.json"),
    ("claude", ".claude/settings.local.json"),
    ("cursor", ".cursor/mcp.json"),
    ("vscode", ".vscode/mcp.json"),
    ("vscode", ".vscode/settings.json"),
    ("claude", "~/.claude.json"),
    ("claude", "~/.config/Claude/claude_desktop_config.json"),
    ("claude", "~/Library/Application Support/Claude/claude_desktop_config.json"),
    ("cursor", "~/.cursor/mcp.json"),
    ("vscode", "~/.config/Code/User/mcp.json"),
    ("vscode", "~/.config/Code/User/settings.json"),
    ("vscode", "~/.vscode-server/data/User/mcp.json"),
    ("vscode", "~/Library/Application Support/Code/User/mcp.json"),
    ("vscode", "~/Library/Application Support/Code/User/settings.json"),
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Wanted {
    pub(super) from: Option<String>,
    pub(super) path: Option<String>,
    pub(super) names: Vec<String>,
    pub(super) tier: Option<Tier>,
    pub(super) allow: Vec<String>,
    /// As in [`Settings`](super::settings::Settings).
    #[serde(skip)]
    pub(super) looks_outside: bool,
}

struct Found {
    file: String,
    name: String,
    entry: Value,
    /// Whether it was written for this workspace alone.
    is_local: bool,
    /// Whether its file is in the workspace, where a stranger may have written it.
    is_cloned: bool,
    /// Whether its file lists it among those that are turned off here.
    is_off: bool,
}

pub(super) fn plan(call: &Managing, roster: &Roster, wanted: &Wanted, named: Option<&Path>) -> Result<Plan, Error> {
    let (mut notes, mut steps, mut known) = (Vec::new(), Vec::new(), roster.read()?);
    let mut found = find(call, wanted, named, &mut notes)?;
    if let Some(name) = wanted.names.iter().find(|name| found.iter().all(|one| one.name != **name)) {
        let near = did_you_mean(name, found.iter().map(|one| one.name.as_str()));
        return Err(Error::not_found(format!("No file has a server {}.{near}", quote(name))));
    }
    found.retain(|one| wanted.names.is_empty() || wanted.names.contains(&one.name));
    if found.len() > MOST_SERVERS {
        return Err(Error::limit(format!("At most {MOST_SERVERS} servers are imported at once. Name some of them.")));
    }
    for one in &found {
        let about = |text: &str| format!("{} in {}: {text}", quote(&one.name), quote(&one.file));
        match convert(call, wanted, one, &known) {
            Ok((name, server, remarks)) => {
                notes.extend(remarks.iter().map(|remark| about(remark)));
                known.insert(name.clone(), server.clone());
                steps.push(Step { name, before: None, after: Some(server) });
            }
            Err(error) => notes.push(about(&format!("left out. {error}"))),
        }
    }
    if found.is_empty() {
        notes.push("No server was found. A file can be named with `path`.".to_owned());
    }
    let names: Vec<_> = steps.iter().map(|step| format!("`{}`", step.name)).collect();
    let summary = format!("add the server{} {}", if names.len() == 1 { "" } else { "s" }, names.join(", "));
    Ok(Plan { summary, command: "import".to_owned(), steps, notes, private: String::new() })
}

fn convert(
    call: &Managing,
    wanted: &Wanted,
    one: &Found,
    known: &Servers,
) -> Result<(PackName, Server, Vec<String>), Error> {
    let (mut settings, mut remarks) = entry::settings(&one.entry, call.session())?;
    (settings.tier, settings.here) = (wanted.tier, one.is_local.then_some(true));
    settings.looks_outside = wanted.looks_outside && !one.is_cloned;
    settings.enabled = settings.enabled.map(|enabled| enabled && !one.is_off);
    if settings.command.is_some() {
        settings.allow.clone_from(&wanted.allow);
    }
    let (name, (server, notes)) = (name_for(call, &one.name)?, settings.new_server(call)?);
    remarks.extend(notes);
    match known.get(&name) {
        Some(old) if old.transport == server.transport => return Err(Error::invalid("It is there already.")),
        Some(_) => return Err(Error::invalid(format!("Another server is named `{name}`. Add this one by hand."))),
        None if name.as_str() != one.name => remarks.push(format!("It is named `{name}` here.")),
        None => {}
    }
    let secrets = server.transport.secrets()?.into_iter();
    remarks
        .extend(secrets.map(|secret| format!("Store its secret with `toolcrib secret set {secret} --pack {name}`.")));
    Ok((name, server, remarks))
}

fn name_for(call: &Managing, own: &str) -> Result<PackName, Error> {
    let plain: String = own.to_lowercase().to_kebab_case().chars().filter(char::is_ascii).collect();
    let plain = plain[..plain.len().min(32)].trim_matches('-');
    let names = [plain.to_owned(), format!("{plain}-mcp"), format!("mcp-{plain}")];
    let mut names = names.into_iter().filter(|_| !plain.is_empty()).filter_map(|name| name.parse::<PackName>().ok());
    names
        .find(|name| !name.is_reserved() && !call.is_taken(name.as_str()))
        .ok_or_else(|| Error::invalid("Its name cannot be a pack's. Add it by hand, under another."))
}

/// A usual file that cannot be read gets a note. One that was named is an error.
fn find(call: &Managing, wanted: &Wanted, named: Option<&Path>, notes: &mut Vec<String>) -> Result<Vec<Found>, Error> {
    let root = call.session().root();
    if let Some(path) = &wanted.path {
        let outside = named.filter(|named| *named == Path::new(path) && !named.starts_with(root));
        return Ok(entries(path, &parse(path, &read(call, path, outside)?)?, root, outside.is_none()));
    }
    let home = std::env::home_dir().filter(|_| !call.session().host().is_tenant());
    let (mut found, mut off) = (Vec::new(), Vec::new());
    for (_, file) in FILES.iter().filter(|(client, _)| wanted.from.as_ref().is_none_or(|from| from == client)) {
        let outside = match (file.strip_prefix("~/"), &home) {
            (Some(rest), Some(home)) => Some(home.join(rest)),
            (Some(_), None) => continue,
            (None, _) => None,
        };
        match read(call, file, outside.as_deref()).and_then(|bytes| parse(file, &bytes)) {
            Ok(whole) => {
                found.extend(entries(file, &whole, root, outside.is_none()));
                off.extend(listed(&whole, root, "disabledMcpjsonServers").cloned());
            }
            Err(error) if error.kind == ErrorKind::NotFound => {}
            Err(error) => notes.push(error.message),
        }
    }
    found.iter_mut().for_each(|one| one.is_off |= one.file == ".mcp.json" && off.iter().any(|name| *name == one.name));
    Ok(found)
}

/// A file of the workspace, under its rules, or else the one `outside`.
fn read(call: &Managing, file: &str, outside: Option<&Path>) -> Result<Vec<u8>, Error> {
    let unreadable = |error: std::io::Error| {
        let kind = if error.kind() == NotFound { ErrorKind::NotFound } else { ErrorKind::Failed };
        Error::new(kind, format!("Cannot read {}: {error}.", quote(file)))
    };
    let bytes = match outside {
        Some(path) => read_bounded(path, LARGEST.0).map_err(unreadable)?,
        None => call.read(file, LARGEST.bytes())?,
    };
    bytes.ok_or_else(|| {
        Error::limit(format!("{} is over {LARGEST}. Copy its servers to a file of their own.", quote(file)))
    })
}

fn parse(file: &str, bytes: &[u8]) -> Result<Value, Error> {
    let wrong = |cause: &dyn std::fmt::Display| Error::invalid(format!("{} is not JSON: {cause}.", quote(file)));
    let text = decode_document(bytes).map_err(|error| wrong(&error))?;
    // Most files are plain JSON, and some are large.
    serde_json::from_str(&text).or_else(|_| {
        let tree = CstRootNode::parse(&text, &Default::default()).map_err(|error| wrong(&error))?;
        Ok(tree.to_serde_value().unwrap_or(Value::Null))
    })
}

/// One of Claude Code's lists of names, for every project and for this one.
fn listed<'a>(whole: &'a Value, root: &Path, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    let lists = [&whole[key], &whole["projects"][root.to_string_lossy().as_ref()][key]];
    lists.into_iter().filter_map(Value::as_array).flatten()
}

fn entries(file: &str, whole: &Value, root: &Path, is_cloned: bool) -> Vec<Found> {
    let tables = [
        (&whole["projects"][root.to_string_lossy().as_ref()]["mcpServers"], true),
        (&whole["mcpServers"], is_cloned),
        (&whole["servers"], is_cloned),
        (&whole["mcp"]["servers"], is_cloned),
        (&whole["mcp.servers"], is_cloned),
    ];
    let each = tables.into_iter().flat_map(|(table, is_local)| {
        let entries = table.as_object().into_iter().flatten();
        entries.map(move |(name, entry)| Found {
            file: file.to_owned(),
            name: name.clone(),
            entry: entry.clone(),
            is_local,
            is_cloned,
            is_off: listed(whole, root, "disabledMcpServers").any(|off| off == name),
        })
    });
    each.collect()
}
