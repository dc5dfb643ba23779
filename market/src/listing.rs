//! What an index says of one pack.

use std::collections::BTreeMap;

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolcrib_packfile::{WIT_VERSION, has_wit};
use toolcrib_policy::{Manifest, PackName, Tier, VersionRange, quote};

use crate::{Digest, PublicKey, Signer};

// Every user downloads every listing, so each holds only the start of what a manifest may say.
const LONGEST_DESCRIPTION: usize = 500;
const LONGEST_KEYWORD: usize = 50;
const MOST_KEYWORDS: usize = 20;
const MOST_TOOLS: usize = 100;

/// A pack, and its versions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Listing {
    /// Its name. This must stay the first key, which is how a listing is found unparsed.
    pub name: PackName,
    /// The version that the description, the tools and the capabilities are from.
    pub version: Version,
    /// Whether every version is yanked or revoked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub withdrawn: bool,
    /// What it is for.
    pub description: String,
    /// Words that suggest it.
    pub keywords: Vec<String>,
    /// Who may publish its next version.
    pub publisher: Signer,
    /// Its tools.
    pub tools: Vec<ToolListing>,
    /// What it asks for, as in a manifest. It is left as JSON, since a later Toolcrib may know more kinds.
    pub capabilities: Value,
    /// Its versions, newest first.
    pub releases: Vec<Release>,
}

/// One tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolListing {
    /// Its name, without its pack's.
    pub name: String,
    /// Its tier.
    pub tier: Tier,
    /// What it does.
    pub description: String,
}

/// One version of a pack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Release {
    /// The version.
    pub version: Version,
    /// Its file's digest.
    pub digest: Digest,
    /// Its file's length in bytes.
    pub size: u64,
    /// The key that signed it.
    pub publisher: PublicKey,
    /// The highest tier of its tools.
    pub tier: Tier,
    /// The version of `toolcrib:pack` that it needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wit: Option<Version>,
    /// The packs that it needs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dependencies: BTreeMap<PackName, VersionRange>,
    /// When it was published, in RFC 3339's form.
    pub published: String,
    /// Why it is no longer offered. Where it is installed or locked, it goes on working.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub yanked: Option<String>,
    /// Why it must not run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revoked: Option<String>,
}

impl Listing {
    pub(crate) fn new(name: PackName, version: Version, publisher: Signer) -> Self {
        let (withdrawn, description, keywords, tools, capabilities, releases) = Default::default();
        Self { name, version, withdrawn, description, keywords, publisher, tools, capabilities, releases }
    }

    /// This version, whatever its build metadata.
    pub fn release(&self, version: &Version) -> Option<&Release> {
        self.releases.iter().find(|release| release.version.cmp_precedence(version).is_eq())
    }

    /// The version to describe: the newest that is offered, and not a pre-release if there is one.
    pub(crate) fn foremost(&self) -> Option<&Release> {
        self.releases.iter().min_by_key(|release| (!release.is_offered(), !release.version.pre.is_empty()))
    }

    pub(crate) fn describe(&mut self, manifest: &Manifest) {
        let start = |text: &str, most| text.chars().take(most).collect::<String>();
        let tools = manifest.tools.iter().take(MOST_TOOLS).map(|tool| ToolListing {
            name: tool.name.tool().to_owned(),
            tier: tool.tier,
            description: start(&tool.description, LONGEST_DESCRIPTION),
        });
        self.version = manifest.version.clone();
        self.description = start(&manifest.description, LONGEST_DESCRIPTION);
        self.keywords = manifest.keywords.iter().take(MOST_KEYWORDS).map(|word| start(word, LONGEST_KEYWORD)).collect();
        (self.tools, self.capabilities) = (tools.collect(), manifest.capabilities.to_table());
    }
}

impl Release {
    /// Whether it is neither yanked nor revoked.
    pub fn is_offered(&self) -> bool {
        self.yanked.is_none() && self.revoked.is_none()
    }

    /// Why it cannot run here, to follow its version.
    pub(crate) fn unfit(&self) -> Option<String> {
        self.revoked.as_deref().map(|reason| withdrawn("revoked", reason)).or_else(|| unfit_wit(self.wit.as_ref()))
    }

    /// Why it is not to be newly chosen, to follow its version.
    pub fn bar(&self) -> Option<String> {
        self.unfit().or_else(|| self.yanked.as_deref().map(|reason| withdrawn("yanked", reason)))
    }
}

pub(crate) fn unfit_wit(wit: Option<&Version>) -> Option<String> {
    let wit = wit.filter(|wit| !has_wit(wit))?;
    Some(format!("needs toolcrib:pack {wit}, and this Toolcrib has {WIT_VERSION}"))
}

/// As in "is revoked: `it leaks`".
pub(crate) fn withdrawn(how: &str, reason: &str) -> String {
    if reason.is_empty() { format!("is {how}") } else { format!("is {how}: {}", quote(reason)) }
}
