//! A host and a port, in one spelling.

use std::fmt;
use std::net::IpAddr;

use toolcrib_policy::{Error, Refusal, Rule, quote};
use url::Url;

const LONGEST_NAME: usize = 253;

/// Where a connection goes. Letter case, a final dot, Unicode names, IPv4-mapped addresses and
/// numeric spellings such as `0x7f.1` are all gone, so rules can compare it as it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub(crate) host: Host,
    pub(crate) port: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Host {
    Name(String),
    Address(IpAddr),
}

impl Target {
    /// Reads `host:port`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        match split_port(text) {
            Some((host, Some(port))) => Host::parse(host).map(|host| Self { host, port }),
            _ => None,
        }
        .ok_or_else(|| Error::invalid(format!("{} is not a host and a port, such as `example.com:443`.", quote(text))))
    }

    /// Where `url` leads. Any scheme but http and https is refused.
    pub fn of(url: &Url) -> Result<Self, Error> {
        if !matches!(url.scheme(), "http" | "https") {
            let cause = format!("The scheme {} cannot be reached", quote(url.scheme()));
            return Err(Refusal::new(Rule::Network, cause, "Use an http or https address.").into());
        }
        Self::parse(&format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(0)))
    }

    /// The host alone. An IPv6 address has its brackets.
    pub fn host(&self) -> String {
        self.host.to_string()
    }

    /// The port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Whether it is one of the ways in which a server on this machine writes its own address.
    pub fn is_this_machine(&self) -> bool {
        let usual = ["127.0.0.1", "[::1]", "0.0.0.0", "[::]"];
        self.host.is_localhost() || usual.iter().any(|address| self.is_named_by(address))
    }

    /// Whether `text` is just this host, or this host and port, in any spelling.
    pub fn is_named_by(&self, text: &str) -> bool {
        split_port(text).is_some_and(|(host, port)| {
            Host::parse(host).as_ref() == Some(&self.host) && port.is_none_or(|port| port == self.port)
        })
    }
}

impl Host {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        if let Ok(address) = text.parse::<IpAddr>() {
            return Some(Self::Address(address.to_canonical()));
        }
        match url::Host::parse(text).ok()? {
            url::Host::Ipv4(address) => Some(Self::Address(address.into())),
            url::Host::Ipv6(address) => Some(Self::Address(address.to_canonical())),
            url::Host::Domain(name) => {
                let name = name.strip_suffix('.').unwrap_or(&name);
                let plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
                let valid = name.split('.').all(|label| !label.is_empty() && label.bytes().all(plain));
                (valid && name.len() <= LONGEST_NAME).then(|| Self::Name(name.to_owned()))
            }
        }
    }

    /// Whether it is `localhost` or a name under it, which mean this machine whatever DNS says.
    pub(crate) fn is_localhost(&self) -> bool {
        matches!(self, Self::Name(name) if name.rsplit('.').next() == Some("localhost"))
    }

    pub(crate) fn is_loopback(&self) -> bool {
        self.is_localhost() || matches!(self, Self::Address(address) if address.is_loopback())
    }
}

/// Splits off a port if there is one. None if it is not a port.
pub(crate) fn split_port(text: &str) -> Option<(&str, Option<u16>)> {
    match text.rsplit_once(':') {
        Some((host, port)) if host.ends_with(']') || !host.contains(':') && !host.starts_with('[') => {
            let digits = port.bytes().all(|byte| byte.is_ascii_digit());
            port.parse().ok().filter(|&port| digits && port != 0).map(|port| (host, Some(port)))
        }
        _ => Some((text, None)),
    }
}

/// Undoes `%XX` escapes, in a URL's user name, password or path.
pub(crate) fn unescape(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Address(IpAddr::V4(address)) => write!(f, "{address}"),
            Self::Address(IpAddr::V6(address)) => write!(f, "[{address}]"),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_host_comes_to_one() {
        for (written, plain) in [
            ("Example.COM.:443", "example.com:443"),
            ("bücher.example:80", "xn--bcher-kva.example:80"),
            ("2130706433:80", "127.0.0.1:80"),
            ("0x7f.1:80", "127.0.0.1:80"),
            ("0177.0.0.01.:80", "127.0.0.1:80"),
            ("１２７。0。0。1:80", "127.0.0.1:80"),
            ("%31%32%37.1:80", "127.0.0.1:80"),
            ("[::FFFF:7f00:1]:80", "127.0.0.1:80"),
            ("[0:0::1]:80", "[::1]:80"),
        ] {
            assert_eq!(Target::parse(written).unwrap().to_string(), plain);
        }
    }

    #[test]
    fn what_is_not_a_host_and_port_is_an_error() {
        for text in ["", "a", "a:", "a:0", "a:+1", "a:65536", ":1", "*.a:1", "a b:1", "u@a:1", "127.0.0.1..:1", "::1"] {
            assert!(Target::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn only_http_and_https_are_reached() {
        assert_eq!(Target::of(&"https://a.test/b".parse().unwrap()).unwrap().to_string(), "a.test:443");
        for url in ["file:///notes", "ftp://a.test/", "gopher://a.test:70/", "ws://a.test/", "data:,a"] {
            assert_eq!(Target::of(&url.parse().unwrap()).unwrap_err().rule, Some(Rule::Network), "{url}");
        }
    }

    #[test]
    fn escapes_are_undone_and_the_rest_is_kept() {
        assert_eq!(unescape("p%40ss+a=b&c%"), "p@ss+a=b&c%");
    }
}
