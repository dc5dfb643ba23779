//! The entries of `allow` and `deny`.

use crate::address::carried;
use crate::target::{Host, Target, split_port};

/// `host`, `*.domain` or `*`, each with or without `:port`.
#[derive(Debug)]
pub(crate) struct Pattern {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Debug)]
enum Hosts {
    One(Host),
    /// The names that end in this, which starts with its dot.
    Under(String),
    All,
}

impl Pattern {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (host, port) = split_port(text)?;
        let hosts = match host.strip_prefix("*.") {
            Some(domain) => match Host::parse(domain)? {
                Host::Name(domain) => Hosts::Under(format!(".{domain}")),
                Host::Address(_) => return None,
            },
            None if host == "*" => Hosts::All,
            None => Hosts::One(Host::parse(host)?),
        };
        Some(Self { hosts, port })
    }

    pub(crate) fn matches(&self, target: &Target) -> bool {
        self.port.is_none_or(|port| port == target.port)
            && match (&self.hosts, &target.host) {
                (Hosts::One(Host::Address(a)), Host::Address(b)) => carried(*a) == carried(*b),
                (Hosts::One(host), other) => host == other,
                (Hosts::Under(domain), Host::Name(name)) => name.ends_with(domain),
                (Hosts::Under(_), Host::Address(_)) => false,
                (Hosts::All, _) => true,
            }
    }

    /// Whether it matches without a wildcard.
    pub(crate) fn names(&self, target: &Target) -> bool {
        matches!(&self.hosts, Hosts::One(host) if *host == target.host) && self.matches(target)
    }
}
