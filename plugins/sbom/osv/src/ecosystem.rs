//! How each ecosystem spells its names and versions.

use crate::version::{Scheme, Version};

/// An ecosystem whose versions can be put in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ecosystem {
    /// Rust crates.
    CratesIo,
    /// Go modules, and the packages `stdlib` and `toolchain`.
    Go,
    /// JavaScript packages.
    Npm,
    /// Python distributions.
    PyPi,
}

/// A public package at one version.
#[derive(Clone, Debug)]
pub struct Package {
    /// Whose name it is.
    pub ecosystem: Ecosystem,
    /// As OSV spells it.
    pub name: String,
    /// As OSV spells it.
    pub version: String,
    pub(crate) parsed: Version,
}

impl Ecosystem {
    /// OSV's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::CratesIo => "crates.io",
            Self::Go => "Go",
            Self::Npm => "npm",
            Self::PyPi => "PyPI",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        [Self::CratesIo, Self::Go, Self::Npm, Self::PyPi].into_iter().find(|one| one.name().eq_ignore_ascii_case(name))
    }

    /// What all the spellings of a name share.
    pub fn key(self, name: &str) -> String {
        match self {
            Self::CratesIo => name.to_ascii_lowercase().replace('_', "-"),
            // Go's paths keep their case, but the purls of many SBOMs do not.
            Self::Go => name.to_ascii_lowercase(),
            Self::Npm => name.to_owned(),
            Self::PyPi => {
                let mut letters: Vec<char> = name.to_ascii_lowercase().replace(['_', '.'], "-").chars().collect();
                letters.dedup_by(|next, last| (*last, *next) == ('-', '-'));
                letters.into_iter().collect()
            }
        }
    }

    pub(crate) fn scheme(self) -> Scheme {
        if self == Self::PyPi { Scheme::Pep440 } else { Scheme::Semver }
    }
}

impl Package {
    /// None unless `version` is one exact version by the ecosystem's rules.
    pub fn new(ecosystem: Ecosystem, name: &str, version: &str) -> Option<Self> {
        let version = match ecosystem {
            Ecosystem::Go if matches!(name, "stdlib" | "toolchain") => go_release(version),
            // A local build such as 2.0.0+cpu has the flaws of its release, and PyPI knows only that.
            Ecosystem::PyPi => version.parse::<pep440_rs::Version>().ok()?.without_local().to_string(),
            _ => version.strip_prefix('v').unwrap_or(version).to_owned(),
        };
        let name = if ecosystem == Ecosystem::PyPi { ecosystem.key(name) } else { name.to_owned() };
        Some(Self { ecosystem, name, parsed: ecosystem.scheme().exact(&version)?, version })
    }
}

/// `go1.20` is 1.20.0, and `go1.21rc2` is 1.21.0-rc.2.
fn go_release(name: &str) -> String {
    let name = name.trim_start_matches("go").trim_start_matches('v');
    let (release, rest) = name.split_at(name.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(name.len()));
    let patch = if release.matches('.').count() == 1 { ".0" } else { "" };
    let early = ["beta", "rc"].into_iter().find_map(|kind| Some(format!("-{kind}.{}", rest.strip_prefix(kind)?)));
    format!("{release}{patch}{}", early.as_deref().unwrap_or(rest))
}
