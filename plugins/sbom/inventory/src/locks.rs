//! What the readers of locks share: the graph that they fill, and the checks that it is whole.

pub(crate) mod cargo;
pub(crate) mod go;
pub(crate) mod npm;
pub(crate) mod pnpm;
pub(crate) mod poetry;
pub(crate) mod requirements;
pub(crate) mod uv;

use std::collections::{BTreeMap, BTreeSet};

use crate::manifest::Manifest;
use crate::model::is_exact;
use crate::{Component, Ecosystem, Files, Gap, Hash, Purl, Source, paths};

/// Fills the lock from its text, or says why it cannot.
pub(crate) type Reader = fn(&mut Lock, &str, Files) -> Result<(), String>;

const PUBLIC: [&str; 6] = [
    "github.com/rust-lang/crates.io-index",
    "index.crates.io",
    "registry.npmjs.org",
    "registry.yarnpkg.com",
    "pypi.org/simple",
    "pypi.python.org/simple",
];

const PACKED: [&str; 7] = [".whl", ".zip", ".tgz", ".tar", ".tar.gz", ".tar.bz2", ".tar.xz"];

/// One lock's packages, known by their places in `nodes`.
#[derive(Default)]
pub(crate) struct Lock {
    pub(crate) path: String,
    pub(crate) ecosystem: Ecosystem,
    pub(crate) nodes: Vec<Component>,
    edges: Vec<Vec<usize>>,
    /// The package in the lock's own folder.
    pub(crate) root: Option<usize>,
    /// What else the project holds directly, such as the members of a workspace.
    pub(crate) tops: Vec<usize>,
    /// It does not say what its packages need.
    pub(crate) is_flat: bool,
    /// Names that it refers to, and has no entry for.
    missing: BTreeSet<String>,
    pub(crate) gaps: Vec<Gap>,
}

pub(crate) fn read(files: Files, path: &str, reader: Reader) -> Result<Lock, Gap> {
    let mut lock = Lock { path: path.to_owned(), ..Lock::default() };
    let text = files(path).and_then(|text| text.ok_or_else(|| "It is not there.".to_owned()));
    let done = text.and_then(|text| reader(&mut lock, &text, files)).and_then(|()| lock.finish());
    done.map(|()| lock).map_err(|reason| Gap::new(path, reason))
}

impl Lock {
    pub(crate) fn folder(&self) -> &str {
        paths::folder(&self.path)
    }

    fn add(&mut self, name: &str, version: Option<&str>, source: Source) -> usize {
        self.nodes.push(Component {
            ecosystem: self.ecosystem.clone(),
            name: self.ecosystem.normalise(name),
            version: version.map(str::to_owned),
            source,
            ..Component::default()
        });
        self.edges.push(Vec::new());
        self.nodes.len() - 1
    }

    /// A folder of the project, named after it if its manifest gives no name.
    fn add_local(&mut self, relative: &str, manifest: &Manifest) -> usize {
        let folder = paths::join(self.folder(), relative);
        let fallback = Some(paths::name(&folder)).filter(|name| !name.trim().is_empty()).unwrap_or("project");
        let name = manifest.name.as_deref().unwrap_or(fallback);
        let node = self.add(name, manifest.version.as_deref(), self.local(relative));
        self.nodes[node].licence.clone_from(&manifest.licence);
        node
    }

    /// A folder is the project's own code. An archive beside it is a release, as likely as not someone else's.
    fn local(&self, relative: &str) -> Source {
        let relative = relative.strip_prefix("file://").or(relative.strip_prefix("file:")).unwrap_or(relative);
        let path = paths::join(self.folder(), relative);
        let is_packed = PACKED.iter().any(|end| relative.ends_with(end));
        if is_packed { Source::Url(format!("file:{path}")) } else { Source::Path(path) }
    }

    fn need(&mut self, from: usize, to: Option<usize>, name: &str, must_be_there: bool) {
        match to {
            Some(to) => self.edges[from].push(to),
            None if must_be_there => drop(self.missing.insert(name.to_owned())),
            None => {}
        }
    }

    fn set_registry(&mut self, node: usize, url: &str) {
        let url = without_secrets(url.trim_end_matches('/'));
        let is_own = url.split_once("://").is_some_and(|(scheme, rest)| scheme != "file" && !PUBLIC.contains(&rest));
        self.nodes[node].registry = is_own.then(|| without_tokens(&url));
    }

    fn add_hash(&mut self, node: usize, hash: Option<Hash>) {
        match hash {
            Some(hash) => drop(self.nodes[node].hashes.insert(hash)),
            None => self.gap(format!("A hash of {} cannot be read.", self.nodes[node].name)),
        }
    }

    /// As Python's tools write them: `sha256:HEX`.
    fn add_labelled_hash(&mut self, node: usize, hash: &str) {
        self.add_hash(node, hash.split_once([':', '=']).and_then(|(algorithm, hex)| Hash::from_hex(algorithm, hex)));
    }

    fn gap(&mut self, reason: impl Into<String>) {
        self.gaps.push(Gap::new(&self.path, reason));
    }

    fn by_name(&self) -> BTreeMap<String, Vec<usize>> {
        let mut named = BTreeMap::<_, Vec<_>>::new();
        self.nodes.iter().enumerate().for_each(|(at, node)| named.entry(node.name.clone()).or_default().push(at));
        named
    }

    /// For each node, whether one of `starts` leads to it.
    fn reached(&self, mut starts: Vec<usize>) -> Vec<bool> {
        let mut reached = vec![false; self.nodes.len()];
        while let Some(node) = starts.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                starts.extend(&self.edges[node]);
            }
        }
        reached
    }

    /// A lock that was cut short has packages whose users are gone.
    fn expect_no_strays(&mut self, starts: Vec<usize>) {
        let strays = self.nodes.iter().zip(self.reached(starts)).filter(|(_, is_reached)| !is_reached);
        let strays: BTreeSet<_> = strays.map(|(node, _)| node.name.clone()).collect();
        if !strays.is_empty() {
            self.gap(format!("It may be damaged: nothing in it needs {}.", some_of(&strays)));
        }
    }

    fn finish(&mut self) -> Result<(), String> {
        let mut unpinned = BTreeSet::new();
        for node in &mut self.nodes {
            let is_name = |c: char| c.is_ascii_alphanumeric() || "@/._-~+!*'()".contains(c);
            let is_sound = node.name.chars().all(is_name) && node.version.as_deref().is_none_or(is_exact);
            if node.name.trim().is_empty() || !(is_sound || node.is_local()) {
                return Err(format!("It is damaged: {:?} has no valid name and version.", node.name));
            }
            let purl = Purl::of(node).to_string();
            node.id = match &node.source {
                // Two projects may each have a package of their own by one name.
                Source::Path(place) if place.is_empty() => format!("{purl} in {}", self.path),
                Source::Path(place) => format!("{purl} in {place}"),
                _ => purl.clone(),
            };
            node.purl = Some(purl);
            node.found_in.insert(self.path.clone());
            if node.version.is_none() && !node.is_local() {
                unpinned.insert(node.name.clone());
            }
        }
        for (from, edges) in self.edges.iter().enumerate().filter(|(at, _)| !self.is_flat || self.root == Some(*at)) {
            let ids = edges.iter().map(|&to| &self.nodes[to].id).filter(|id| **id != self.nodes[from].id);
            self.nodes[from].dependencies = Some(ids.cloned().collect());
        }
        if !self.missing.is_empty() {
            self.gap(format!("It is incomplete: it needs {}, and has no such entry.", some_of(&self.missing)));
        }
        if !unpinned.is_empty() {
            self.gap(format!("It gives no exact version of {}.", some_of(&unpinned)));
        }
        Ok(())
    }
}

pub(crate) fn some_of(names: &BTreeSet<String>) -> String {
    const MOST: usize = 5;
    let some = names.iter().take(MOST).map(String::as_str).collect::<Vec<_>>().join(", ");
    if names.len() > MOST { format!("{some} and {} more", names.len() - MOST) } else { some }
}

/// An SBOM is made to be handed on, and an address may hold a password or a signed query.
fn without_secrets(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    format!("{scheme}://{}{path}", authority.rsplit('@').next().unwrap_or_default())
}

/// Gemfury and Cloudsmith put the token in a registry's path. Only its shape tells it from a name.
fn without_tokens(url: &str) -> String {
    const SHORTEST: usize = 16;
    let is_token = |part: &str| {
        let is_mixed = part.contains(char::is_uppercase) && part.contains(char::is_lowercase);
        let is_unbroken = part.chars().all(char::is_alphanumeric) && part.contains(char::is_numeric);
        part.len() >= SHORTEST && (is_mixed || is_unbroken)
    };
    // The first three parts are the scheme, nothing and the host.
    let parts = url.split('/').enumerate().map(|(at, part)| if at > 2 && is_token(part) { "REDACTED" } else { part });
    parts.collect::<Vec<_>>().join("/")
}

fn archive(url: &str) -> Source {
    Source::Url(without_secrets(url))
}

/// From `URL#REVISION`, or pip's `URL@REVISION`.
fn repository(url: &str) -> Source {
    let revision = url.split_once('#').map(|(_, revision)| revision).filter(|revision| !revision.contains('='));
    let revision = revision.filter(|revision| !revision.is_empty()).map(|revision| format!("@{revision}"));
    let has_system = url.split(':').next().is_some_and(|scheme| scheme.contains('+'));
    Source::Git(format!(
        "{}{}{}",
        if has_system { "" } else { "git+" },
        without_secrets(url),
        revision.unwrap_or_default()
    ))
}
