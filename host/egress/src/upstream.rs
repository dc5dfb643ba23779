//! The user's own proxy, and what goes around it.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use toolcrib_policy::Error;
use url::Url;

use crate::address::is_within;
use crate::target::{Host, Target, split_port, unescape};

pub(crate) struct Upstreams {
    /// A variable that cannot be used fails only the connections that need it. It may be meant for
    /// other programs, and must not keep the host from starting.
    http: Option<Result<Upstream, Error>>,
    https: Option<Result<Upstream, Error>>,
    exceptions: String,
}

#[derive(Clone)]
pub(crate) struct Upstream {
    pub(crate) target: Target,
    pub(crate) secure: bool,
    pub(crate) authorization: Option<HeaderValue>,
}

impl Upstreams {
    pub(crate) fn new(configured: Option<&str>, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self, Error> {
        let first = |names: &[&'static str]| {
            names.iter().find_map(|&name| Some((name, variable(name).filter(|value| !value.is_empty())?)))
        };
        let configured = configured.map(|text| Upstream::parse(text, "`proxy` under [network]")).transpose()?;
        let choose = |lower, upper| {
            let found = || first(&[lower, upper, "all_proxy", "ALL_PROXY"]);
            configured.clone().map(Ok).or_else(|| found().map(|(name, text)| Upstream::parse(&text, name)))
        };
        Ok(Self {
            http: choose("http_proxy", "HTTP_PROXY"),
            https: choose("https_proxy", "HTTPS_PROXY"),
            exceptions: first(&["no_proxy", "NO_PROXY"]).map(|(_, list)| list).unwrap_or_default(),
        })
    }

    /// The proxy for a plain request, or with `tunnel` for TLS and whatever else a child tunnels.
    pub(crate) fn route(&self, target: &Target, tunnel: bool) -> Result<Option<&Upstream>, Error> {
        // The proxy's loopback is another machine's.
        if target.host.is_loopback() || self.exceptions.split([',', ' ']).any(|entry| excepts(entry, target)) {
            return Ok(None);
        }
        if tunnel { &self.https } else { &self.http }.as_ref().map(Result::as_ref).transpose().map_err(Clone::clone)
    }
}

impl Upstream {
    /// The error leaves `text` out, since it may hold a password.
    fn parse(text: &str, source: &str) -> Result<Self, Error> {
        let wrong = || {
            Error::invalid(format!(
                "{source} is not an HTTP proxy's address. Write `http://host:port` or `https://host:port`, with \
                 `user:password@` before the host if it needs them."
            ))
        };
        let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("http://{text}")) };
        let url = url.ok().filter(|url| url.path() == "/").ok_or_else(wrong)?;
        let authorization = (!url.username().is_empty())
            .then(|| basic(&unescape(url.username()), &unescape(url.password().unwrap_or_default())));
        Ok(Self { target: Target::of(&url).map_err(|_| wrong())?, secure: url.scheme() == "https", authorization })
    }
}

pub(crate) fn basic(user: &str, password: &str) -> HeaderValue {
    let text = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
    let mut value = HeaderValue::try_from(text).expect("base64 is valid in a header");
    value.set_sensitive(true);
    value
}

/// Whether one entry of `NO_PROXY` covers `target`: `*`, a domain and all under it, an address or a block.
fn excepts(entry: &str, target: &Target) -> bool {
    if let Some((start, bits)) = entry.split_once('/') {
        let (Host::Address(address), Ok(start), Ok(bits)) = (&target.host, start.parse(), bits.parse()) else {
            return false;
        };
        return is_within(*address, start, bits);
    }
    let Some((host, port)) = split_port(entry) else { return false };
    port.is_none_or(|port| port == target.port)
        && match (Host::parse(host.trim_start_matches(['*', '.'])), &target.host) {
            (Some(Host::Name(domain)), Host::Name(name)) => *name == domain || name.ends_with(&format!(".{domain}")),
            (Some(host), other) => host == *other,
            (None, _) => host == "*",
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(configured: Option<&str>, variables: &[(&str, &str)], to: &str, tunnel: bool) -> Result<String, Error> {
        let variable = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        let upstreams = Upstreams::new(configured, &variable)?;
        let upstream = upstreams.route(&Target::parse(to).unwrap(), tunnel)?;
        Ok(upstream.map_or("direct".to_owned(), |upstream| upstream.target.to_string()))
    }

    #[test]
    fn the_config_comes_before_the_variables() {
        let variables = [("HTTPS_PROXY", "http://secure.test:1"), ("http_proxy", "plain.test:2")];
        assert_eq!(route(None, &variables, "a.test:443", true).unwrap(), "secure.test:1");
        assert_eq!(route(None, &variables, "a.test:80", false).unwrap(), "plain.test:2");
        assert_eq!(route(Some("https://mine.test"), &variables, "a.test:80", false).unwrap(), "mine.test:443");
        assert_eq!(route(None, &[("HTTPS_PROXY", "")], "a.test:443", true).unwrap(), "direct");
    }

    #[test]
    fn no_proxy_and_loopback_go_direct() {
        let variables = [("NO_PROXY", ".corp.test, b.test:8080,10.0.0.0/8,11.0.0.1,")];
        let direct = |to| route(Some("p.test:1"), &variables, to, true).unwrap() == "direct";
        let around = ["corp.test:1", "x.corp.test:1", "b.test:8080", "10.2.3.4:1", "11.0.0.1:1", "localhost:1"];
        assert_eq!(around.map(direct), [true; 6]);
        assert_eq!(["notcorp.test:1", "b.test:80", "11.0.0.2:1"].map(direct), [false; 3]);
        assert_eq!(route(Some("p.test:1"), &[("no_proxy", "*")], "a.test:1", true).unwrap(), "direct");
    }

    #[test]
    fn a_proxy_that_cannot_be_used_is_an_error_that_keeps_its_password() {
        let variables = [("ALL_PROXY", "socks5://me:hunter2@p.test:1")];
        let message = route(None, &variables, "a.test:443", true).unwrap_err().message;
        assert!(message.starts_with("ALL_PROXY is not") && !message.contains("hunter2"), "{message}");
        assert_eq!(route(None, &variables, "localhost:1", true).unwrap(), "direct");
    }
}
