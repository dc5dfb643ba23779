//! Tells hashes, URLs, domains and addresses apart. Nothing that passes can change a request's path.

use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use toolcrib_sdk::{Error, Result};
use url::{Host, Url};

use crate::report::shown;

/// What analysts put in place of punctuation, so that nobody follows a link by mistake.
const DEFANGED: [(&str, &str); 9] = [
    ("[.]", "."),
    ("(.)", "."),
    ("{.}", "."),
    ("[dot]", "."),
    ("(dot)", "."),
    ("[DOT]", "."),
    ("[://]", "://"),
    ("[:]", ":"),
    ("[/]", "/"),
];
const SCHEMES: [(&str, &str); 3] = [("hxxp", "http"), ("hxxps", "https"), ("fxp", "ftp")];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    File,
    Url,
    Domain,
    Address,
}

pub(crate) struct Indicator {
    pub(crate) kind: Kind,
    pub(crate) text: String,
}

impl Kind {
    /// What results and the web site's addresses call it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Url => "url",
            Self::Domain => "domain",
            Self::Address => "ip-address",
        }
    }
}

impl Indicator {
    pub(crate) fn parse(written: &str) -> Result<Self> {
        let text = refanged(written);
        let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(&text);
        let found = if [32, 40, 64].contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            Some((Kind::File, text.to_ascii_lowercase()))
        } else if let Ok(address) = bare.parse::<IpAddr>() {
            Some((Kind::Address, address.to_string()))
        } else if text.contains(['/', ':', '?']) {
            url(&text).map(|url| (Kind::Url, url))
        } else {
            domain(&text).map(|name| (Kind::Domain, name))
        };
        found.map(|(kind, text)| Self { kind, text }).ok_or_else(|| {
            Error::invalid(format!(
                "`{}` is not one hash (32, 40 or 64 hex digits), URL, domain or IP address. Give a file as `path`, \
                 and an id from vt.submit as `analysis`.",
                shown(written, 100)
            ))
        })
    }

    /// Its place under the API.
    pub(crate) fn path(&self) -> String {
        match self.kind {
            Kind::File => format!("files/{}", self.text),
            Kind::Url => format!("urls/{}", URL_SAFE_NO_PAD.encode(&self.text)),
            Kind::Domain => format!("domains/{}", self.text),
            Kind::Address => format!("ip_addresses/{}", self.text),
        }
    }
}

/// Base64 for a file's, and `u-HASH-TIME` for a URL's.
pub(crate) fn is_analysis_id(id: &str) -> bool {
    (1..=200).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_=".contains(&byte))
}

/// A URL to scan. With no scheme it is http.
pub(crate) fn to_scan(written: &str) -> Result<String> {
    let wrong = || Error::invalid(format!("`{}` is not a URL. Give a file as `path`.", shown(written, 100)));
    url(&refanged(written)).ok_or_else(wrong)
}

fn refanged(written: &str) -> String {
    let text = DEFANGED.iter().fold(written.trim().to_owned(), |text, (mark, plain)| text.replace(mark, plain));
    let Some((scheme, rest)) = text.split_once("://") else { return text };
    let plain = SCHEMES.iter().find(|(mark, _)| mark.eq_ignore_ascii_case(scheme));
    format!("{}://{rest}", plain.map_or(scheme, |(_, plain)| plain))
}

/// As it was written, since VirusTotal has its own idea of a canonical form.
fn url(text: &str) -> Option<String> {
    let has_scheme = text.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphabetic));
    let whole = if has_scheme { text.to_owned() } else { format!("http://{text}") };
    let parsed = Url::parse(&whole).ok()?;
    let is_host = match parsed.host()? {
        Host::Domain(name) => domain(name).is_some(),
        // The parser would take the path `2024/a.exe` for an address.
        Host::Ipv4(address) => has_scheme || text.starts_with(&address.to_string()),
        Host::Ipv6(_) => true,
    };
    let is_email_or_path = !has_scheme && (!parsed.username().is_empty() || text.starts_with(['/', '\\']));
    (is_host && !is_email_or_path && !whole.contains(char::is_whitespace) && !whole.contains(char::is_control))
        .then_some(whole)
}

/// In lower case and Punycode.
fn domain(text: &str) -> Option<String> {
    let Ok(Host::Domain(name)) = Host::parse(text.strip_suffix('.').unwrap_or(text)) else { return None };
    let is_label = |label: &str| {
        (1..=63).contains(&label.len()) && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    (name.len() <= 253 && name.contains('.') && name.split('.').all(is_label)).then_some(name)
}
