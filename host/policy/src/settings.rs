//! A pack's settings, and the hosts that depend on them.
//!
//! `{site}` in a manifest's `hosts` or `secrets` stands for the setting `site`. It is filled in
//! before anything is granted, so a grant names real hosts, and a changed setting cannot move it.

use std::net::Ipv6Addr;
use std::num::NonZeroU16;

use serde_json::{Map, Value};

use crate::{
    Capabilities, Error, Limits, Manifest, NameSet, Param, ParamType, Params, Secret, SecretScheme, check_arguments,
    did_you_mean, quote,
};

const LONGEST_SECRET_NAME: usize = 64;
/// A secret in one of these would change where a request goes, or be acted on in between.
const NO_SECRET_IN: [&str; 8] =
    ["accept-encoding", "connection", "content-length", "host", "range", "te", "transfer-encoding", "upgrade"];

impl Manifest {
    /// The settings that have no default, and that the pack cannot do without.
    pub fn needed_settings(&self) -> impl Iterator<Item = (&str, &Param)> {
        let is_needed = |name, param: &Param| param.required || (param.default.is_none() && self.is_in_a_host(name));
        self.settings.iter().filter(move |(name, param)| is_needed(name, param))
    }

    /// This manifest with its settings filled in, and their values as a JSON object.
    pub fn with_settings(&self, mut given: Map<String, Value>) -> Result<(Self, String), Error> {
        let pack = &self.name;
        if let Some(unknown) = given.keys().find(|key| self.settings.get(key).is_none()) {
            let near = did_you_mean(unknown, self.settings.iter().map(|(name, _)| name));
            return Err(Error::invalid(format!("The pack `{pack}` has no setting {}.{near}", quote(unknown))));
        }
        if let Some((name, _)) = self.needed_settings().find(|(name, _)| given.get(*name).is_none_or(Value::is_null)) {
            return Err(Error::invalid(format!(
                "The pack `{pack}` needs its setting `{name}`. Give it with `--set {name}=VALUE`."
            )));
        }
        let mut hosts = Vec::new();
        for (name, param) in self.settings.iter().filter(|(name, _)| self.is_in_a_host(name)) {
            let value = given.get(name).filter(|value| !value.is_null()).or(param.default.as_ref());
            let host = value.and_then(Value::as_str).and_then(plain_host).ok_or_else(|| {
                Error::invalid(format!(
                    "The setting `{name}` of `{pack}` must be a host, such as `example.com` or `example.com:8443`, not {}.",
                    quote(&value.map(Value::to_string).unwrap_or_default())
                ))
            })?;
            given.insert(name.to_owned(), host.clone().into());
            hosts.push((format!("{{{name}}}"), host));
        }
        let whose = format!("The settings of `{pack}`");
        let values = check_arguments(&whose, &self.settings, given.into(), &Limits::default())?;

        let mut bound = self.clone();
        let each = bound.tools.iter_mut().map(|tool| &mut tool.capabilities).chain([&mut bound.capabilities]);
        each.into_iter().try_for_each(|capabilities| fill(capabilities, &hosts))?;
        Ok((bound, values))
    }

    fn is_in_a_host(&self, setting: &str) -> bool {
        hosts_of(&self.capabilities).any(|host| placeholders(host).any(|name| name == setting))
    }
}

/// A host and perhaps a port, in lower case, from what a person typed or pasted.
pub fn plain_host(text: &str) -> Option<String> {
    let text = text.trim().to_ascii_lowercase();
    let host = ["https://", "http://"].iter().find_map(|scheme| text.strip_prefix(scheme)).unwrap_or(&text);
    let host = host.trim_end_matches(['/', '.']);
    let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unzip();
    let is_label =
        |label: &str| !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let is_host = match name.unwrap_or(host).strip_prefix('[') {
        Some(address) => address.strip_suffix(']').is_some_and(|address| address.parse::<Ipv6Addr>().is_ok()),
        None => name.unwrap_or(host).split('.').all(is_label),
    };
    let is_port = |port: &str| port.parse::<NonZeroU16>().is_ok_and(|number| number.to_string() == port);
    (is_host && port.is_none_or(is_port)).then(|| host.to_owned())
}

/// Whether a secret may have this name.
pub fn is_secret_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    (1..=LONGEST_SECRET_NAME).contains(&name.len()) && name.chars().all(is_plain)
}

/// Finds a mistake in a manifest's hosts or secrets. Gives some words from its line, and the cause.
pub(crate) fn check(settings: &Params, asked: &Capabilities) -> Result<(), (String, String)> {
    for name in hosts_of(asked).flat_map(placeholders) {
        if settings.get(name).is_none_or(|param| param.kind != ParamType::String) {
            let (written, near) = (format!("{{{name}}}"), did_you_mean(name, settings.iter().map(|(name, _)| name)));
            return Err((written.clone(), format!("{} names no string under [settings].{near}", quote(&written))));
        }
    }
    for Secret { name, host, scheme } in &asked.secrets {
        let bare = placeholders(host).fold(host.clone(), |host, name| host.replace(&format!("{{{name}}}"), "1"));
        let bare = bare.to_ascii_lowercase();
        let without_port = host.rsplit_once(':').map_or(host.as_str(), |(host, _)| host);
        let why = match scheme {
            _ if !is_secret_name(name) => "needs a name of letters, digits, `_` and `-`".to_owned(),
            _ if plain_host(&bare).as_ref() != Some(&bare) => "must name one host, such as `example.com`".to_owned(),
            _ if !asked.hosts.contains(host) && !asked.hosts.contains(without_port) => {
                format!("is for {}, which `hosts` does not ask for", quote(host))
            }
            SecretScheme::Header(header)
                if !is_secret_name(header) || NO_SECRET_IN.contains(&header.to_ascii_lowercase().as_str()) =>
            {
                format!("cannot go in the header {}", quote(header))
            }
            _ => continue,
        };
        return Err((format!("\"{name}\""), format!("the secret {} {why}", quote(name))));
    }
    Ok(())
}

fn hosts_of(asked: &Capabilities) -> impl Iterator<Item = &str> {
    asked.hosts.iter().chain(asked.secrets.iter().map(|secret| &secret.host)).map(String::as_str)
}

fn placeholders(host: &str) -> impl Iterator<Item = &str> {
    host.split('{').skip(1).map(|rest| rest.split('}').next().unwrap_or(rest))
}

fn fill(capabilities: &mut Capabilities, values: &[(String, String)]) -> Result<(), Error> {
    let filled = |host: &String| values.iter().fold(host.clone(), |host, (name, value)| host.replace(name, value));
    let mut hosts = NameSet::default();
    capabilities.hosts.iter().try_for_each(|host| hosts.add(&filled(host)))?;
    let secrets = capabilities.secrets.iter().map(|secret| Secret { host: filled(&secret.host), ..secret.clone() });
    (capabilities.hosts, capabilities.secrets) = (hosts, secrets.collect());
    Ok(())
}
