//! The one form that every lock and every SBOM is read into.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// A family of packages that share names and a way to number versions.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ecosystem {
    /// Rust crates.
    Cargo,
    /// JavaScript packages, whichever program installs them.
    Npm,
    /// Python distributions.
    PyPi,
    /// Go modules.
    Go,
    /// Another type of purl in an SBOM, such as `maven` or `deb`.
    Other(String),
    /// An SBOM's component without a purl.
    #[default]
    Unknown,
}

/// Where a component's code comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// A registry, which need not be the public one. So is any component of an SBOM that says nothing else.
    #[default]
    Registry,
    /// A repository, as `git+URL@REVISION`.
    Git(String),
    /// An archive's address.
    Url(String),
    /// The project itself, a member of its workspace, or a file or folder beside it. It may be empty.
    Path(String),
}

/// A digest of a file that the component is distributed as.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hash {
    /// As CycloneDX spells it: `SHA-256`.
    pub algorithm: &'static str,
    /// In lower case.
    pub hex: String,
}

/// One package at one version. Its words come from a file, and may hold any character.
#[derive(Clone, Debug, Default)]
pub struct Component {
    /// Unique in its inventory.
    pub id: String,
    /// Whose name it is.
    pub ecosystem: Ecosystem,
    /// As its registry has it: `@scope/name`, `golang.org/x/net`, a normalised PyPI name, Maven's `group:artifact`.
    pub name: String,
    /// Exact, and with Go's `v`.
    pub version: Option<String>,
    /// Its package URL.
    pub purl: Option<String>,
    /// Where its code comes from.
    pub source: Source,
    /// The registry's address, where the lock names one other than the public one. It may be a mirror.
    pub registry: Option<String>,
    /// Only development needs it. False where the lock does not say.
    pub dev: bool,
    /// A Python package has one for each of its wheels.
    pub hashes: BTreeSet<Hash>,
    /// An SPDX expression, or whatever its author wrote.
    pub licence: Option<String>,
    /// The ids of what it needs, or none where that is not known.
    pub dependencies: Option<BTreeSet<String>>,
    /// The files that name it.
    pub found_in: BTreeSet<String>,
    /// What else an SBOM said of it.
    pub details: Details,
}

/// What a conversion carries over, and no lock states.
#[derive(Clone, Debug, Default)]
pub struct Details {
    /// As CycloneDX spells it: `application`.
    pub(crate) kind: Option<String>,
    /// The document's own words, which need not be its purl's.
    pub(crate) name: Option<String>,
    pub(crate) group: Option<String>,
    pub(crate) version: Option<String>,
    pub(crate) description: Option<String>,
    pub(crate) supplier: Option<String>,
    pub(crate) copyright: Option<String>,
    pub(crate) cpe: Option<String>,
    pub(crate) homepage: Option<String>,
}

/// Something that an inventory lacks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    /// The file that it concerns.
    pub path: String,
    /// What is missing, and what would mend it.
    pub reason: String,
}

/// What a project is made of.
#[derive(Clone, Debug, Default)]
pub struct Inventory {
    /// The id of the component that the whole describes.
    pub root: Option<String>,
    /// In the order of their ids, the root among them.
    pub components: Vec<Component>,
    /// With any, the list is not known to be whole.
    pub gaps: Vec<Gap>,
    /// Doubts that the files cannot settle.
    pub notes: Vec<String>,
    /// The locks, or the SBOM, that it was read from.
    pub files: Vec<String>,
}

impl Ecosystem {
    /// Its type in a purl.
    pub fn kind(&self) -> &str {
        match self {
            Self::Cargo => "cargo",
            Self::Npm => "npm",
            Self::PyPi => "pypi",
            Self::Go => "golang",
            Self::Other(kind) => kind,
            Self::Unknown => "unknown",
        }
    }

    pub(crate) fn of(kind: &str) -> Self {
        let known = [Self::Cargo, Self::Npm, Self::PyPi, Self::Go].into_iter().find(|known| known.kind() == kind);
        known.unwrap_or_else(|| Self::Other(kind.to_owned()))
    }

    /// The one spelling of a name. Only Python has several.
    pub(crate) fn normalise(&self, name: &str) -> String {
        if *self != Self::PyPi {
            return name.to_owned();
        }
        name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_ascii_lowercase()
    }
}

/// Those that both formats have, each with its length in bytes.
const ALGORITHMS: [(&str, usize); 12] = [
    ("MD5", 16),
    ("SHA-1", 20),
    ("SHA-256", 32),
    ("SHA-384", 48),
    ("SHA-512", 64),
    ("SHA3-256", 32),
    ("SHA3-384", 48),
    ("SHA3-512", 64),
    ("BLAKE2b-256", 32),
    ("BLAKE2b-384", 48),
    ("BLAKE2b-512", 64),
    ("BLAKE3", 32),
];

impl Hash {
    pub(crate) fn from_hex(algorithm: &str, hex: &str) -> Option<Self> {
        Self::new(algorithm, &hex::decode(hex).ok()?)
    }

    pub(crate) fn from_base64(algorithm: &str, base64: &str) -> Option<Self> {
        Self::new(algorithm, &STANDARD.decode(base64).ok()?)
    }

    fn new(algorithm: &str, bytes: &[u8]) -> Option<Self> {
        let bare = |name: &str| name.replace(['-', '_'], "").to_ascii_lowercase();
        let wanted = bare(algorithm);
        let (algorithm, _) = ALGORITHMS.iter().find(|(name, length)| *length == bytes.len() && bare(name) == wanted)?;
        Some(Self { algorithm, hex: hex::encode(bytes) })
    }
}

impl Component {
    /// Whether it is the project's own code.
    pub fn is_local(&self) -> bool {
        matches!(self.source, Source::Path(_))
    }
}

impl Gap {
    /// What is missing from the file at `path`.
    pub fn new(path: &str, reason: impl Into<String>) -> Self {
        Self { path: path.to_owned(), reason: reason.into() }
    }
}

/// Whether this is one version, and not a range or an address.
pub(crate) fn is_exact(version: &str) -> bool {
    version.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
        && version.chars().all(|c| c.is_ascii_alphanumeric() || ".+!_-".contains(c))
}
