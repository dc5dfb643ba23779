//! The order of versions.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scheme {
    Semver,
    Pep440,
}

/// Only versions of one scheme are compared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Version {
    /// `introduced: "0"`, which is below prereleases of 0.0.0 too, as Go's pseudo-versions are.
    Lowest,
    Semver(semver::Version),
    Pep440(pep440_rs::Version),
}

impl Scheme {
    pub(crate) fn exact(self, text: &str) -> Option<Version> {
        Some(match self {
            // Build metadata, such as Go's +incompatible, has no part in the order.
            Self::Semver => {
                Version::Semver(semver::Version { build: semver::BuildMetadata::EMPTY, ..text.parse().ok()? })
            }
            Self::Pep440 => Version::Pep440(text.parse().ok()?),
        })
    }

    /// Also reads what records hold in place of SemVer, where it has one meaning: `v1.2.3`, `1.2`, `19.03.9`.
    pub(crate) fn loose(self, text: &str) -> Option<Version> {
        if let exact @ Some(_) = self.exact(text) {
            return exact;
        }
        let text = text.strip_prefix('v').unwrap_or(text);
        let (release, rest) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
        let numbers: Vec<u64> = release.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let (major, minor, patch) = match (self, &numbers[..], rest) {
            (Self::Semver, &[major], "") => (major, 0, 0),
            (Self::Semver, &[major, minor], _) => (major, minor, 0),
            (Self::Semver, &[major, minor, patch], _) => (major, minor, patch),
            _ => return None,
        };
        self.exact(&format!("{major}.{minor}.{patch}{rest}"))
    }
}
