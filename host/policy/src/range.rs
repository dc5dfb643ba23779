//! Ranges of versions.

use std::fmt;
use std::str::FromStr;

use semver::{Prerelease, Version, VersionReq};
use serde::{Deserialize, Serialize};

use crate::{Error, quote};

const LONGEST: usize = 200;

/// The versions that will do: `^1.2`, `~1.2.3`, `>=1.2 <3`, `1.2` for any 1.2.x, `1.2.3` for just that, or `*`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct VersionRange(VersionReq);

impl VersionRange {
    /// Whether it is `*`.
    pub fn is_any(&self) -> bool {
        self.0.comparators.is_empty()
    }

    /// Whether it has this version. It has a pre-release only if it names one of the same release.
    pub fn admits(&self, version: &Version) -> bool {
        self.0.matches(version)
    }

    /// The same, but it also has the pre-releases of each release that it has.
    pub fn admits_early(&self, version: &Version) -> bool {
        self.admits(version) || self.admits(&Version { pre: Prerelease::EMPTY, ..version.clone() })
    }
}

impl FromStr for VersionRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (mut bounds, mut operator) = (Vec::new(), String::new());
        for word in text.split([',', ' ']).filter(|word| !word.is_empty()) {
            let version = word.trim_start_matches(['<', '>', '=', '^', '~']);
            operator += &word[..word.len() - version.len()];
            let version = version.strip_prefix('v').unwrap_or(version);
            if !version.is_empty() {
                let is_bare = operator.is_empty() && version.starts_with(|c: char| c.is_ascii_digit());
                bounds.push(format!("{}{}{version}", if is_bare { "=" } else { "" }, std::mem::take(&mut operator)));
            }
        }
        let written = if text == "latest" { "*".to_owned() } else { bounds.join(", ") + &operator };
        written.parse().ok().filter(|_| text.len() <= LONGEST).map(Self).ok_or_else(|| {
            Error::invalid(format!("{} is not a range of versions, such as `^1.2`, `>=1 <3` or `1.2.3`", quote(text)))
        })
    }
}

impl TryFrom<String> for VersionRange {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<VersionRange> for String {
    fn from(range: VersionRange) -> Self {
        range.to_string()
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_as_people_type_them() {
        let all = ["1.1.0", "1.2.0", "1.2.5", "1.3.0-rc.1", "1.3.0", "2.0.0"];
        for (text, expected) in [
            ("1.2.0", "1.2.0"),
            ("v1.2", "1.2.0 1.2.5"),
            ("1.2.x", "1.2.0 1.2.5"),
            ("^1.2", "1.2.0 1.2.5 1.3.0"),
            ("~1.2.1", "1.2.5"),
            (">= 1.2.5 <2", "1.2.5 1.3.0"),
            (">=1.3.0-rc, <2", "1.3.0-rc.1 1.3.0"),
            ("latest", "1.1.0 1.2.0 1.2.5 1.3.0 2.0.0"),
        ] {
            let range: VersionRange = text.parse().unwrap();
            let admitted: Vec<_> = all.into_iter().filter(|version| range.admits(&version.parse().unwrap())).collect();
            assert_eq!(admitted.join(" "), expected, "{text}");
            assert_eq!(range.to_string().parse(), Ok(range));
        }
        for wrong in ["", "one", "1 || 2", "1.2 >", "../1"] {
            assert!(wrong.parse::<VersionRange>().is_err(), "{wrong}");
        }
    }
}
