//! Servers as a model is told of them, and as a person who grants sees them.
//!
//! A model gets no variable's value, and no word of a definition that was not accepted.

use toolcrib::market::wording::{listed, section};
use toolcrib::{PackName, Tier, Use, Value, json, quote};

use super::masking::{assignment, header, target};
use super::offering::description;
use super::roster::Servers;
use super::server::{Server, Transport};

pub(super) fn servers(servers: &Servers) -> Value {
    json!({ "servers": servers.iter().map(|(name, one)| server(name, one)).collect::<Value>() })
}

pub(super) fn server(name: &PackName, server: &Server) -> Value {
    let tools = server.tools.as_ref().map(|pins| {
        let tools = pins.present().map(|(_, pin)| {
            let state = match (&pin.held, &pin.accepted) {
                (None, _) => "ready",
                (Some(_), Some(_)) => "changed",
                (Some(_), None) => "new",
            };
            let (tier, about) = (server.tier_of(&pin.name), pin.accepted.as_ref().map(description));
            json!({ "name": pin.name, "tier": tier, "state": state, "description": about })
        });
        tools.collect::<Value>()
    });
    let (transport, env, headers) = match &server.transport {
        Transport::Stdio { env, .. } => ("stdio", env.keys().collect(), Default::default()),
        Transport::Http { headers, .. } => {
            let masked = headers.iter().map(|(name, value)| (name.clone(), header(value).into()));
            ("http", Vec::new(), masked.collect::<serde_json::Map<_, _>>())
        }
    };
    json!({
        "name": name, "transport": transport, "target": target(&server.transport, false), "env": env, "headers": headers,
        "tier": server.tier, "allow": server.allow.items(), "enabled": server.enabled, "timeout": server.timeout,
        "workspace": server.workspace.as_ref().map(|root| root.to_string_lossy()), "tools": tools,
    })
}

/// What a server is and what it can do, in plain words. Only the `person` sees its variables' values,
/// and the words of its command line that merely look like keys.
pub(super) fn screen(name: &PackName, server: &Server, person: bool) -> String {
    let mut lines = match &server.transport {
        Transport::Stdio { env, folder, .. } => {
            let each = |(name, value): (&String, &String)| if person { assignment(name, value) } else { name.clone() };
            let mut lines = vec![format!("It runs in the sandbox: {}", target(&server.transport, person))];
            lines.extend(folder.iter().map(|folder| format!("It starts in {}.", quote(folder))));
            lines.extend(env.iter().map(|variable| format!("It is given the variable {}", each(variable))));
            lines.extend(confined(server));
            lines
        }
        Transport::Http { headers, .. } => {
            let mut lines = vec![format!("It is at {}", target(&server.transport, person))];
            lines.extend(headers.iter().map(|(name, value)| format!("It is sent {name}: {}", header(value))));
            lines.push("It is sent each call's arguments. No sandbox holds it to its tier.".to_owned());
            lines
        }
    };
    let mut gets = |what: &str, names: Vec<&str>| {
        let names: Vec<_> = names.into_iter().map(quote).collect();
        lines.extend((!names.is_empty()).then(|| format!("It gets {} from {what}.", listed(&names))));
    };
    gets("your stored secrets", server.transport.secrets().unwrap_or_default());
    gets("Toolcrib's environment", server.transport.variables().unwrap_or_default());
    let own: Vec<_> = server.tiers.iter().map(|(tool, tier)| format!("`{tool}` is {tier}")).collect();
    let but = if own.is_empty() { String::new() } else { format!(", but {}", listed(&own)) };
    lines.push(format!("Its tools are {}{but}.", server.tier));
    lines.push(match &server.workspace {
        _ if !server.enabled => "It is turned off.".to_owned(),
        Some(root) => format!("Only the workspace {} has them.", quote(&root.to_string_lossy())),
        None => "Every workspace has them.".to_owned(),
    });
    lines.push(format!("It has {} to answer.", server.timeout));
    lines.extend(server.description.iter().map(|text| format!("Models are told: {}", quote(text))));
    section(&format!("The server `{name}`"), &lines)
}

fn confined(server: &Server) -> Vec<String> {
    let (held, is_safe) = (&server.allow, server.tiers_in_use().all(|tier| tier == Tier::Safe));
    let items = held.items();
    let mut lines = Vec::new();
    let mut can = |kind: &str, verb: &str, rest: &str| {
        let shown = |value: &str| match value {
            "." => "the whole workspace".to_owned(),
            "*" => "any".to_owned(),
            _ => quote(value),
        };
        let things: Vec<_> = items.iter().filter_map(|item| item.strip_prefix(kind)).map(shown).collect();
        lines.extend((!things.is_empty()).then(|| format!("It can {verb} {}{rest}.", listed(&things))));
    };
    let unless = if is_safe { ", but not while its tools are safe" } else { "" };
    can("read=", "read", ", but not hidden files such as .env");
    can("write=", "create, change and delete", unless);
    can("folders=", "read, outside the workspace,", "");
    can("hosts=", "reach these hosts:", unless);
    can("env=", "see these variables:", "");
    if !held.has(Use::Read) {
        lines.push("It sees nothing of the workspace.".to_owned());
    }
    if !held.has(Use::Hosts) {
        lines.push("It has no network.".to_owned());
    } else if !is_safe && (held.has(Use::Read) || held.has(Use::Folders)) {
        lines.push("It can both read and reach a host, and so could upload what it reads.".to_owned());
    }
    lines
}
