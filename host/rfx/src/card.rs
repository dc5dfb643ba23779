//! A reflex's `card`.

use toolcrib_policy::{Capabilities, Scope, did_you_mean, plain_host, quote};
use toolcrib_rfx_plan::{APPROVED, Text};

use crate::node::{Node, Remark, Result, Table};

const KEYS: [&str; 4] = ["fs", "network", "env", "subprocess"];

pub(crate) struct Card {
    /// Its files to read, its hosts and its variables.
    pub(crate) allows: Capabilities,
    /// None if it does not say.
    pub(crate) subprocess: Option<bool>,
}

pub(crate) fn read(node: Option<&Node>, remarks: &mut Vec<Remark>) -> Result<Card> {
    let table = node.map_or(Ok(Table::default()), |node| node.table("`card`", &KEYS))?;
    let mut allows = Capabilities::default();
    if table.each("fs").is_empty() {
        allows.read = Scope::everything();
    }
    for item in but_none(table, "fs")? {
        match item.text("`fs`")? {
            "workspace" => allows.read = Scope::everything(),
            path => allows.folders.add(path).map_err(|_| {
                let near = did_you_mean(path, ["workspace", "none"]);
                item.remark(format!("`fs` takes workspace, none or absolute paths, not {}.{near}", quote(path)))
            })?,
        }
    }
    for item in but_none(table, "network")? {
        let text = item.text("`network`")?.to_ascii_lowercase();
        let wrong = || item.remark(format!("`network` takes none, any, `host` or `host:port`, not {}", quote(&text)));
        let host = match without_port(&text) {
            _ if text == "any" => "*".to_owned(),
            // `network: true` would otherwise name a host, and an address would allow more than it says.
            "true" | "false" | "yes" | "no" | "all" => return Err(wrong()),
            _ if text.contains('/') => return Err(wrong()),
            _ => plain_host(&text).ok_or_else(wrong)?,
        };
        allows.hosts.add(&host).map_err(|_| wrong())?;
    }
    for item in table.each("env") {
        let name = item.text("`env`")?;
        if name == APPROVED {
            remarks.push(item.remark(format!("{APPROVED} is left out of `env`, since only an approval sets it")));
        } else if !is_variable(name) || allows.env.add(name).is_err() {
            return Err(item.remark(format!("`env` takes the names of variables, not {}", quote(name))));
        }
    }
    Ok(Card { allows, subprocess: table.get("subprocess").map(|node| node.flag("`subprocess`")).transpose()? })
}

impl Card {
    /// What its commands need set. Their own loopback is the sandbox's, so a card that names the
    /// user's has them go through the proxy for that too.
    pub(crate) fn variables(&self) -> Vec<(String, Text)> {
        let is_loopback = |host: &String| ["localhost", "127.0.0.1", "[::1]"].contains(&without_port(host));
        let names = ["NO_PROXY", "no_proxy"].into_iter().filter(|_| self.allows.hosts.iter().any(is_loopback));
        names.map(|name| (name.to_owned(), Text::new())).collect()
    }
}

pub(crate) fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn but_none<'a>(table: Table<'a>, key: &str) -> Result<&'a [Node]> {
    let items = table.each(key);
    match items.iter().find(|item| item.text(key).is_ok_and(|text| text == "none")) {
        Some(none) if items.len() > 1 => Err(none.remark(format!("`{key}` has none together with more: keep one"))),
        Some(_) => Ok(&[]),
        None => Ok(items),
    }
}

fn without_port(text: &str) -> &str {
    text.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(text, |(host, _)| host)
}
