//! What is kept of one server.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use toolcrib::{Capabilities, Error, Grant, PackName, Span, Tier, Use, json, quote};
use url::{Host, Url};

use super::pins::Pins;
use super::references;

pub(super) type Table = BTreeMap<String, String>;

const LONGEST_DESCRIPTION: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Server {
    pub(super) transport: Transport,
    pub(super) tier: Tier,
    /// Tools with a tier of their own, by their names here.
    pub(super) tiers: BTreeMap<String, Tier>,
    pub(super) allow: Capabilities,
    pub(super) enabled: bool,
    /// The one workspace that has its tools.
    pub(super) workspace: Option<PathBuf>,
    /// How long it may be silent when it owes an answer.
    pub(super) timeout: Span,
    pub(super) description: Option<String>,
    /// None until it has first listed them.
    pub(super) tools: Option<Pins>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
pub(super) enum Transport {
    Stdio { command: String, args: Vec<String>, env: Table, folder: Option<String> },
    Http { url: String, headers: Table },
}

pub(super) fn name(text: &str) -> Result<PackName, Error> {
    text.parse().map_err(|error: Error| Error::invalid(error.message.replace("pack name", "server's name") + "."))
}

impl Server {
    /// With the least grant that its kind can have. Nothing confines a remote server, so each call to one asks.
    pub(super) fn new(transport: Transport) -> Self {
        let tier = if matches!(transport, Transport::Http { .. }) { Tier::Dangerous } else { Tier::Safe };
        let (tiers, allow, workspace, description, tools) = Default::default();
        Self { transport, tier, tiers, allow, enabled: true, workspace, timeout: Span::seconds(60), description, tools }
    }

    pub(super) fn tier_of(&self, tool: &str) -> Tier {
        self.tiers.get(tool).copied().unwrap_or(self.tier)
    }

    pub(super) fn tiers_in_use(&self) -> impl Iterator<Item = Tier> {
        self.tiers.values().copied().chain([self.tier])
    }

    /// All that decides what runs, and with what. A change to it ends what is running.
    pub(super) fn identity(&self) -> String {
        json!([self.transport, self.tier, self.tiers, self.allow, self.workspace, self.timeout]).to_string()
    }

    /// Its grant, and what the gateway needs to reach it.
    pub(super) fn capabilities(&self) -> Result<Capabilities, Error> {
        let mut grant = Grant::new(self.tier);
        grant.capabilities = self.allow.clone();
        grant.allow(&match &self.transport {
            // The sandbox is the boundary: a server may start what it likes in there.
            Transport::Stdio { .. } => "programs=*".to_owned(),
            Transport::Http { url, .. } => format!("hosts={}", endpoint(&address(url)?)),
        })?;
        for variable in self.transport.variables()? {
            grant.allow(&format!("env={variable}"))?;
        }
        Ok(grant.capabilities)
    }

    /// Refuses what could not work, or would not do what it seems to.
    pub(super) fn check(&self) -> Result<(), Error> {
        let held = self.capabilities()?;
        if self.description.as_ref().is_some_and(|text| text.len() > LONGEST_DESCRIPTION || text.contains('\n')) {
            return Err(Error::invalid(format!("A description is one line of at most {LONGEST_DESCRIPTION} bytes.")));
        }
        match &self.transport {
            Transport::Stdio { command, args, env, .. } => {
                check_command(command, args, env)?;
                let usable = self.allow.share(&[Use::Read, Use::Write, Use::Folders, Use::Hosts, Use::Env]);
                if usable != self.allow || usable.memory.is_some() || usable.cpu.is_some() {
                    return Err(Error::invalid("A server can be allowed only read, write, folders, hosts and env."));
                }
            }
            Transport::Http { url, headers } => {
                check_remote(&address(url)?, headers)?;
                if !self.allow.is_empty() {
                    return Err(Error::invalid("A server at a URL gets nothing of this machine. Leave out `allow`."));
                }
                if held.has(Use::Env) && self.tiers_in_use().any(|tier| tier == Tier::Safe) {
                    return Err(Error::invalid(
                        "A safe tool cannot send a variable to a host. Write ${secret:NAME}, or use a higher tier.",
                    ));
                }
            }
        }
        Ok(())
    }
}

impl Transport {
    /// Each text that may hold references.
    pub(super) fn texts(&self) -> Vec<&String> {
        match self {
            Self::Stdio { command, args, env, .. } => [command].into_iter().chain(args).chain(env.values()).collect(),
            Self::Http { url, headers } => [url].into_iter().chain(headers.values()).collect(),
        }
    }

    /// The host's variables that it refers to.
    pub(super) fn variables(&self) -> Result<Vec<&str>, Error> {
        self.referred(references::Part::variable)
    }

    /// The secrets that it refers to.
    pub(super) fn secrets(&self) -> Result<Vec<&str>, Error> {
        self.referred(references::Part::secret)
    }

    fn referred<'a>(&'a self, name: fn(references::Part<'a>) -> Option<&'a str>) -> Result<Vec<&'a str>, Error> {
        let parts = self.texts().into_iter().map(|text| references::parts(text)).collect::<Result<Vec<_>, _>>()?;
        let mut names: Vec<_> = parts.into_iter().flatten().filter_map(name).collect();
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }
}

/// A server's address. Its host is the user's decision, so no reference may stand there.
pub(super) fn address(url: &str) -> Result<Url, Error> {
    let wrong = |cause: &str| Error::invalid(format!("{} {cause}.", quote(&super::masking::masked(url))));
    let authority = url.split('/').nth(2).and_then(|rest| rest.split('?').next()).unwrap_or(url);
    if authority.contains("${") {
        return Err(wrong("has a reference in its host. Write the host out"));
    }
    let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host());
    let parsed = parsed.ok_or_else(|| wrong("is not an address. Write it like https://example.com/mcp"))?;
    if !parsed.username().is_empty() || parsed.password().is_some() {
        return Err(wrong("has a name or a password in it. Send them in an Authorization header"));
    }
    Ok(parsed)
}

/// `host:port`.
pub(super) fn endpoint(url: &Url) -> String {
    format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default())
}

fn check_command(command: &str, args: &[String], env: &Table) -> Result<(), Error> {
    if command.trim().is_empty() || args.iter().chain(env.values()).any(|text| text.contains('\0')) {
        return Err(Error::invalid("A server's command cannot be empty, and no part of it can hold a NUL."));
    }
    match env.keys().find(|name| name.is_empty() || name.contains(|c: char| c == '=' || c.is_control())) {
        Some(name) => Err(Error::invalid(format!("{} cannot be a variable's name.", quote(name)))),
        None => Ok(()),
    }
}

fn check_remote(url: &Url, headers: &Table) -> Result<(), Error> {
    for (name, value) in headers {
        if http::HeaderName::try_from(name).is_err() || value.contains(char::is_control) {
            return Err(Error::invalid(format!("{} cannot be sent: a header is a name and one line.", quote(name))));
        }
    }
    let is_local = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    };
    let has_credentials = !headers.is_empty() || url.query().is_some() || url.path().contains("$%7B");
    if url.scheme() == "http" && !is_local && has_credentials {
        return Err(Error::invalid(
            "Headers, a query or a secret would cross the network in the clear. Use https, or leave them out.",
        ));
    }
    Ok(())
}
