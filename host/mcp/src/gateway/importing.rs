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
const FILES: [(&str, &str); 13] = [
    ("claude", ".mcp.json"),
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
    from: Option<String>,
    path: Option<String>,
    names: Vec<String>,
    tier: Option<Tier>,
    allow: Vec<String>,
}

struct Found {
    file: String,
    name: String,
    entry: Value,
    /// Whether it was written for this workspace alone.
    is_local: bool,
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
    if settings.command.is_some() {
        settings.allow.clone_from(&wanted.allow);
    }
    let (name, server) = (name_for(call, &one.name)?, settings.new_server(call)?);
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
        return entries(path, &read(call, path, outside)?, root, outside.is_none());
    }
    let home = std::env::home_dir().filter(|_| !call.session().host().is_tenant());
    let mut found = Vec::new();
    for (_, file) in FILES.iter().filter(|(client, _)| wanted.from.as_ref().is_none_or(|from| from == client)) {
        let outside = match (file.strip_prefix("~/"), &home) {
            (Some(rest), Some(home)) => Some(home.join(rest)),
            (Some(_), None) => continue,
            (None, _) => None,
        };
        match read(call, file, outside.as_deref()).and_then(|bytes| entries(file, &bytes, root, outside.is_none())) {
            Ok(more) => found.extend(more),
            Err(error) if error.kind == ErrorKind::NotFound => {}
            Err(error) => notes.push(error.message),
        }
    }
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

fn entries(file: &str, bytes: &[u8], root: &Path, is_local: bool) -> Result<Vec<Found>, Error> {
    let wrong = |cause: &dyn std::fmt::Display| Error::invalid(format!("{} is not JSON: {cause}.", quote(file)));
    let text = decode_document(bytes).map_err(|error| wrong(&error))?;
    // Most files are plain JSON, and some are large.
    let whole = match serde_json::from_str(&text) {
        Ok(whole) => whole,
        Err(_) => {
            let tree = CstRootNode::parse(&text, &Default::default()).map_err(|error| wrong(&error))?;
            tree.to_serde_value().unwrap_or(Value::Null)
        }
    };
    let tables = [
        (&whole["projects"][root.to_string_lossy().as_ref()]["mcpServers"], true),
        (&whole["mcpServers"], is_local),
        (&whole["servers"], is_local),
        (&whole["mcp"]["servers"], is_local),
        (&whole["mcp.servers"], is_local),
    ];
    let each = tables.into_iter().flat_map(|(table, is_local)| {
        let entries = table.as_object().into_iter().flatten();
        entries.map(move |(name, entry)| Found {
            file: file.to_owned(),
            name: name.clone(),
            entry: entry.clone(),
            is_local,
        })
    });
    Ok(each.collect())
}
