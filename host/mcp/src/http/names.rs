//! The `Host` and `Origin` checks, which keep web pages from using a browser to reach the server.

use std::net::IpAddr;

use http::header::{HOST, ORIGIN};
use http::uri::Authority;
use http::{HeaderMap, HeaderName, HeaderValue};
use toolcrib::{Error, quote};
use url::{Host, Url};

use super::refusal::Refusal;

pub(super) struct Names {
    hosts: Vec<Host>,
    /// As a browser writes them.
    origins: Vec<String>,
}

impl Names {
    pub(super) fn new(hosts: &[String], origins: &[String]) -> Result<Self, Error> {
        let wrong = |key: &str, given: &str, wanted: &str| {
            Error::invalid(format!("`{key}` under [http] has {}. Give {wanted}, with no `*`.", quote(given)))
        };
        let host = |name: &String| {
            let host = Host::parse(name).ok().filter(|_| !name.contains('*'));
            host.ok_or_else(|| wrong("hosts", name, "a name alone, such as `tools.example.com`"))
        };
        let origin = |given: &String| {
            let is_bare =
                |url: &Url| url.has_host() && ["", "/"].contains(&url.path()) && !given.contains(['*', '?', '#', '@']);
            let url = Url::parse(given).ok().filter(is_bare);
            let url =
                url.ok_or_else(|| wrong("origins", given, "a scheme and a name, such as `https://app.example.com`"))?;
            Ok(url.as_str().trim_end_matches('/').to_owned())
        };
        Ok(Self {
            hosts: hosts.iter().map(host).collect::<Result<_, _>>()?,
            origins: origins.iter().map(origin).collect::<Result<_, Error>>()?,
        })
    }

    /// Returns the request's origin, if it has one. `local` is the address that the client reached.
    pub(super) fn check(&self, headers: &HeaderMap, local: Option<IpAddr>) -> Result<Option<HeaderValue>, Refusal> {
        let host = only(headers, HOST).filter(|host| self.goes_by(host, local)).ok_or(Refusal::Host)?;
        if !headers.contains_key(ORIGIN) {
            return Ok(None);
        }
        let is_own = |origin: &str| origin.strip_prefix("http://").is_some_and(|rest| rest.eq_ignore_ascii_case(host));
        let is_allowed = |origin: &&str| is_own(origin) || self.origins.iter().any(|known| known == origin);
        only(headers, ORIGIN).filter(is_allowed).map(|_| headers.get(ORIGIN).cloned()).ok_or(Refusal::Origin)
    }

    fn goes_by(&self, authority: &str, local: Option<IpAddr>) -> bool {
        let authority = authority.parse::<Authority>().ok().filter(|_| !authority.contains('@'));
        let Some(host) = authority.and_then(|authority| Host::parse(authority.host()).ok()) else { return false };
        let is_own = |address: IpAddr| address.is_loopback() || address.is_unspecified() || Some(address) == local;
        self.hosts.contains(&host)
            || match host {
                Host::Domain(name) => name == "localhost",
                Host::Ipv4(address) => is_own(address.into()),
                Host::Ipv6(address) => is_own(address.into()),
            }
    }
}

/// A header that is there exactly once. Of two, a proxy might have gone by the other.
pub(super) fn only(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).into_iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}
