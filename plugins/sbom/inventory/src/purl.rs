//! Package URLs.

use std::collections::BTreeMap;
use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::{Component, Ecosystem, Source};

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b'~').remove(b':');

/// A package URL's parts, decoded. Letter case is kept, since Go's and npm's names depend on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Purl {
    /// Its type, in lower case.
    pub kind: String,
    /// Empty if it has none.
    pub namespace: String,
    /// The last part of the package's name.
    pub name: String,
    /// What follows `@`.
    pub version: Option<String>,
    /// What follows `?`.
    pub qualifiers: BTreeMap<String, String>,
}

impl Purl {
    /// None if it is no purl. A subpath is left out.
    pub fn parse(text: &str) -> Option<Self> {
        let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let rest = text.strip_prefix("pkg:")?.split('#').next()?;
        let (rest, qualifiers) = rest.split_once('?').unwrap_or((rest, ""));
        let (kind, rest) = rest.trim_matches('/').split_once('/')?;
        // Many tools leave the @ of an npm scope as it is.
        let versioned = rest.rsplit_once('@').filter(|(name, _)| !name.is_empty());
        let (rest, version) = versioned.unwrap_or((rest, ""));
        let (namespace, name) = rest.rsplit_once('/').unwrap_or(("", rest));
        let qualifiers = qualifiers.split('&').filter_map(|pair| pair.split_once('='));
        let is_valid = !name.is_empty() && !text.contains(char::is_whitespace);
        is_valid.then(|| Self {
            kind: kind.to_ascii_lowercase(),
            namespace: decoded(namespace),
            name: decoded(name),
            version: (!version.is_empty()).then(|| decoded(version)),
            qualifiers: qualifiers.map(|(key, value)| (key.to_ascii_lowercase(), decoded(value))).collect(),
        })
    }

    pub(crate) fn of(component: &Component) -> Self {
        let (namespace, name) = component.name.rsplit_once('/').unwrap_or(("", &component.name));
        let qualifier = match &component.source {
            Source::Git(url) => Some(("vcs_url", url)),
            Source::Url(url) => Some(("download_url", url)),
            Source::Registry => component.registry.as_ref().map(|url| ("repository_url", url)),
            Source::Path(_) => None,
        };
        Self {
            kind: component.ecosystem.kind().to_owned(),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            version: component.version.clone(),
            qualifiers: qualifier.map(|(key, url)| (key.to_owned(), url.clone())).into_iter().collect(),
        }
    }

    /// The package's name, as [`Component::name`] has it.
    pub fn package(&self) -> String {
        match self.kind.as_str() {
            // Their namespace is a vendor.
            kind if self.namespace.is_empty() || matches!(kind, "deb" | "rpm" | "apk" | "alpm") => {
                Ecosystem::of(kind).normalise(&self.name)
            }
            "maven" => format!("{}:{}", self.namespace, self.name),
            _ => format!("{}/{}", self.namespace, self.name),
        }
    }
}

impl fmt::Display for Purl {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "pkg:{}", self.kind)?;
        for part in self.namespace.split('/').filter(|part| !part.is_empty()).chain([self.name.as_str()]) {
            write!(out, "/{}", utf8_percent_encode(part, ENCODED))?;
        }
        if let Some(version) = &self.version {
            write!(out, "@{}", utf8_percent_encode(version, ENCODED))?;
        }
        for (at, (key, value)) in self.qualifiers.iter().enumerate() {
            write!(out, "{}{key}={}", if at == 0 { '?' } else { '&' }, utf8_percent_encode(value, ENCODED))?;
        }
        Ok(())
    }
}
