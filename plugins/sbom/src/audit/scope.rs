//! Which of an inventory's components OSV can be asked about.

use std::collections::BTreeMap;

use toolcrib_inventory::{self as inventory, Component, Inventory, Source};
use toolcrib_osv::{Ecosystem, Package};
use toolcrib_sdk::{Error, Result};

use super::gaps::{Gaps, Kind};
use crate::AuditArgs;
use crate::load::shown;

/// Other tools' SBOMs name these as a purl's `repository_url` too.
const PUBLIC: [&str; 9] = [
    "crates.io",
    "index.crates.io",
    "registry.npmjs.org",
    "registry.npmjs.com",
    "registry.yarnpkg.com",
    "pypi.org",
    "pypi.python.org",
    "files.pythonhosted.org",
    "proxy.golang.org",
];

#[derive(Default)]
pub(super) struct Scope {
    /// Each name and version once.
    pub(super) packages: Vec<Package>,
    /// In step with `packages`.
    pub(super) listed: Vec<Listed>,
    /// Dependencies that cannot be looked up. Each has a gap.
    pub(super) unfit: usize,
    /// Those that the caller calls private.
    pub(super) private: usize,
    pub(super) notes: Vec<String>,
}

/// A package as the inventory has it.
pub(super) struct Listed {
    pub(super) version: String,
    pub(super) purl: String,
    pub(super) dev: bool,
}

impl Scope {
    pub(super) fn of(inventory: &Inventory, args: &AuditArgs, gaps: &mut Gaps) -> Result<Self> {
        for gap in &inventory.gaps {
            gaps.add(Kind::Inventory, shown(&gap.reason), Some(shown(&gap.path)));
        }
        let (mut scope, mut places) = (Self::default(), BTreeMap::new());
        scope.notes.extend(inventory.notes.iter().map(|note| shown(note)));
        for component in &inventory.components {
            if component.is_local() || inventory.root.as_ref() == Some(&component.id) {
                continue;
            }
            if args.private.iter().flatten().any(|pattern| is_named(component, pattern)) {
                scope.private += 1;
                continue;
            }
            let version = component.version.clone().unwrap_or_default();
            match public(component, args.mirrors.as_deref().unwrap_or_default()) {
                Ok(package) => {
                    let purl = component.purl.clone().unwrap_or_default();
                    let key = (package.ecosystem, package.name.clone(), version.clone());
                    let place = *places.entry(key).or_insert_with(|| scope.add(package, version, purl));
                    scope.listed[place].dev &= component.dev;
                }
                Err((kind, reason)) => {
                    scope.unfit += 1;
                    gaps.add(kind, reason, Some(label(&component.name, &version)));
                }
            }
        }
        scope.add_go(inventory, args.go.as_deref(), gaps)?;
        if scope.packages.is_empty() && scope.unfit == 0 {
            gaps.add(Kind::Inventory, "The inventory lists no public dependency", None);
        }
        Ok(scope)
    }

    pub(super) fn label(&self, package: usize) -> String {
        label(&self.packages[package].name, &self.listed[package].version)
    }

    /// It is for development only until a component says otherwise.
    fn add(&mut self, package: Package, version: String, purl: String) -> usize {
        self.packages.push(package);
        self.listed.push(Listed { version, purl, dev: true });
        self.packages.len() - 1
    }

    /// go.mod gives only the lowest release that may build it.
    fn add_go(&mut self, inventory: &Inventory, release: Option<&str>, gaps: &mut Gaps) -> Result<()> {
        let Some(release) = release else {
            let go = || inventory.components.iter().filter(|one| one.ecosystem == inventory::Ecosystem::Go);
            if go().next().is_some() && go().all(|module| module.name != "stdlib") {
                gaps.add(Kind::Version, "Go's standard library. Pass go=VERSION, from `go version`", None);
            }
            return Ok(());
        };
        for name in ["stdlib", "toolchain"] {
            let package = Package::new(Ecosystem::Go, name, release)
                .ok_or_else(|| Error::invalid(format!("go={} is no Go release, as 1.22.3 is.", shown(release))))?;
            let version = format!("v{}", package.version);
            let place = self.add(package, version.clone(), format!("pkg:golang/{name}@{version}"));
            self.listed[place].dev = name == "toolchain";
        }
        Ok(())
    }
}

/// A package from anywhere else may be private, and need not be the public one of its name.
fn public(component: &Component, mirrors: &[String]) -> Result<Package, (Kind, String)> {
    let ecosystem = ecosystem(component).map_err(|reason| (Kind::Ecosystem, reason))?;
    if component.source != Source::Registry {
        return Err((Kind::Source, "Taken from git or an archive, so not looked up by name".to_owned()));
    }
    if let Some(host) = component.registry.as_deref().map(host)
        && !PUBLIC.contains(&host.as_str())
        && !mirrors.iter().any(|mirror| self::host(mirror) == host)
    {
        let reason = format!("From {}. If that mirrors the public registry, name it in `mirrors`", shown(&host));
        return Err((Kind::Source, reason));
    }
    let version = component.version.as_deref().ok_or((Kind::Version, "No pinned version".to_owned()))?;
    Package::new(ecosystem, &component.name, version)
        .ok_or_else(|| (Kind::Version, format!("Not one exact version by {}'s rules", ecosystem.name())))
}

fn ecosystem(component: &Component) -> Result<Ecosystem, String> {
    match &component.ecosystem {
        inventory::Ecosystem::Cargo => Ok(Ecosystem::CratesIo),
        inventory::Ecosystem::Go => Ok(Ecosystem::Go),
        inventory::Ecosystem::Npm => Ok(Ecosystem::Npm),
        inventory::Ecosystem::PyPi => Ok(Ecosystem::PyPi),
        inventory::Ecosystem::Other(kind) => Err(format!("The ecosystem {} is not supported", shown(kind))),
        inventory::Ecosystem::Unknown => Err("No purl gives the ecosystem".to_owned()),
    }
}

fn is_named(component: &Component, pattern: &str) -> bool {
    let key = |name: &str| ecosystem(component).map_or_else(|_| name.to_owned(), |ecosystem| ecosystem.key(name));
    let name = key(&component.name);
    pattern.strip_suffix('*').map_or_else(|| name == key(pattern), |prefix| name.starts_with(&key(prefix)))
}

/// With its port, and without any password.
pub(super) fn host(address: &str) -> String {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    authority.rsplit('@').next().unwrap_or_default().to_ascii_lowercase()
}

fn label(name: &str, version: &str) -> String {
    format!("{} {}", shown(name), shown(version)).trim_end().to_owned()
}
