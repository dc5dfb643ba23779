//! The kinds of indicator, and what finds each.

use super::{hosts, registry, url};

/// A kind of indicator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An IPv4 or IPv6 address.
    Ip,
    /// A name under a real top-level domain.
    Domain,
    /// A URL.
    Url,
    /// A mail address.
    Email,
    /// An MD5, SHA-1, SHA-256 or SHA-512 digest in hex.
    Hash,
    /// A CVE's id.
    Cve,
    /// A key in the Windows registry.
    Registry,
}

impl Kind {
    /// In the order in which they are listed.
    pub const ALL: [Self; 7] = [Self::Ip, Self::Domain, Self::Url, Self::Email, Self::Hash, Self::Cve, Self::Registry];

    /// As in `ip`.
    pub fn name(self) -> &'static str {
        ["ip", "domain", "url", "email", "hash", "cve", "registry"][self as usize]
    }
}

/// A pattern's match. A judge may move its ends, and the search goes on from `end`.
pub struct Candidate<'a> {
    pub text: &'a [u8],
    pub start: usize,
    pub end: usize,
    pub is_text: bool,
}

impl<'a> Candidate<'a> {
    pub fn bytes(&self) -> &'a [u8] {
        &self.text[self.start..self.end]
    }

    pub fn before(&self) -> &'a [u8] {
        &self.text[..self.start]
    }

    pub fn after(&self) -> &'a [u8] {
        &self.text[self.end..]
    }

    /// Drops the tail of an escape that stands before it, as in `\nevil.com` and `%2Fevil.com`.
    pub fn skip_escape(&mut self) {
        self.start += match (self.before(), self.bytes()) {
            ([.., b'\\', b'\\'], _) => 0,
            ([.., b'\\'], [b'n' | b'r' | b't', _, ..]) if self.is_text => 1,
            ([.., b'%'], [b'0'..=b'7', low, _, ..]) if low.is_ascii_hexdigit() => 2,
            _ => 0,
        };
    }
}

/// An indicator in its usual spelling.
pub struct Verdict {
    pub value: String,
    /// It has the shape, but is more likely a file's name, code, a version or chance.
    pub is_doubtful: bool,
}

pub type Judge = fn(&mut Candidate) -> Option<Verdict>;

/// Each pattern takes a whole word, so that no part of a longer one passes for an indicator.
pub fn finders() -> [(Kind, String, Judge); 8] {
    // Latin, Greek and Cyrillic letters count, or a look-alike name would be reported as its ASCII tail.
    let label = r"(?:[\w-]|[\xC3-\xD4][\x80-\xBF])+";
    let name = format!(r"{label}(?:[.\x01]{label})+");
    [
        (Kind::Ip, r"\w+(?:[.\x01]\w+){3,}".into(), hosts::ipv4),
        (Kind::Ip, r"[[:xdigit:]]*:[[:xdigit:]]*:[[:xdigit:]:.\x01]*".into(), hosts::ipv6),
        (Kind::Domain, name.clone(), hosts::domain),
        (Kind::Url, url::START.into(), url::judge),
        (Kind::Email, format!(r"{label}(?:[.\x01+]{label})*@{name}"), hosts::email),
        (Kind::Hash, "[[:alnum:]]{32,}".into(), hash),
        (Kind::Cve, r"(?i)cve[-_](?:19|20)\d\d[-_]\d{4,}".into(), cve),
        (Kind::Registry, registry::START.into(), registry::judge),
    ]
}

fn hash(found: &mut Candidate) -> Option<Verdict> {
    found.skip_escape();
    let digits = found.bytes();
    if !matches!(digits.len(), 32 | 40 | 64 | 128) || !digits.iter().all(u8::is_ascii_hexdigit) {
        return None;
    }
    let value = String::from_utf8_lossy(digits).to_ascii_lowercase();
    let variety = ('0'..='9').chain('a'..='f').filter(|&digit| value.contains(digit)).count();
    let is_number = digits.iter().all(u8::is_ascii_digit);
    Some(Verdict { is_doubtful: variety < 7 || is_number || value.contains("0123456789"), value })
}

fn cve(found: &mut Candidate) -> Option<Verdict> {
    let value = String::from_utf8_lossy(found.bytes()).to_ascii_uppercase().replace('_', "-");
    (value.len() <= "CVE-2000-".len() + 19).then_some(Verdict { value, is_doubtful: false })
}
