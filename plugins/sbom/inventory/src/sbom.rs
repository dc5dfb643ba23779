//! SBOM documents: what reading and writing the two formats share.

mod cyclonedx;
mod licence;
mod spdx;
mod tag_value;
mod xml;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::model::is_exact;
use crate::tree::{self, entries, string};
use crate::{Component, Details, Ecosystem, Gap, Hash, Inventory, Purl, Source};

/// A form to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// CycloneDX 1.5 JSON.
    CycloneDx15,
    /// CycloneDX 1.6 JSON.
    CycloneDx16,
    /// SPDX 2.3 JSON.
    Spdx23,
}

/// What was left behind, and how many times.
pub type Lost = BTreeMap<String, usize>;

/// An SBOM that was read.
#[derive(Debug, Default)]
pub struct Document {
    /// What it lists.
    pub inventory: Inventory,
    /// Its format and version, in words.
    pub format: String,
    /// Whether it is SPDX, and not CycloneDX.
    pub is_spdx: bool,
    /// When it says that it was made.
    pub created: Option<String>,
    /// What it holds that an inventory does not.
    pub lost: Lost,
}

const TOOL: &str = "toolcrib";
const TOOL_VERSION: &str = env!("CARGO_PKG_VERSION");

// The names of properties, for what neither format has a field for.
const GAP: &str = "toolcrib:gap";
const NOTE: &str = "toolcrib:note";
const LOCAL: &str = "toolcrib:local";
const FOUND_IN: &str = "toolcrib:found-in";
const DEV: &str = "toolcrib:dev";

impl Format {
    /// In words.
    pub fn name(self) -> &'static str {
        match self {
            Self::CycloneDx15 => "CycloneDX 1.5",
            Self::CycloneDx16 => "CycloneDX 1.6",
            Self::Spdx23 => "SPDX 2.3",
        }
    }
}

/// Reads CycloneDX as JSON or XML, or SPDX 2 as JSON or tag-value.
pub fn read(path: &str, text: &str) -> Result<Document, Gap> {
    let mut document = parse(text.trim_start()).map_err(|reason| Gap::new(path, reason))?;
    let inventory = &mut document.inventory;
    inventory.components.sort_by(|one, other| one.id.cmp(&other.id));
    inventory.gaps.iter_mut().filter(|gap| gap.path.is_empty()).for_each(|gap| path.clone_into(&mut gap.path));
    inventory.files.push(path.to_owned());
    Ok(document)
}

/// Whether the text is SPDX tag-value, which is often saved as `.txt`.
pub fn is_tag_value(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("SPDXVersion:"))
}

fn parse(text: &str) -> Result<Document, String> {
    let top = match text.chars().next() {
        Some('{') => tree::json(text)?,
        Some('<') => xml::to_json(text)?,
        _ if is_tag_value(text) => tag_value::to_json(text)?,
        _ => Value::Null,
    };
    // As GitHub's API and in-toto's attestations wrap one.
    let top = ["sbom", "predicate"].iter().find_map(|key| top.get(key)).unwrap_or(&top);
    if top["bomFormat"] == "CycloneDX" {
        cyclonedx::read(top)
    } else if string(&top["spdxVersion"]).starts_with("SPDX-2.") {
        spdx::read(top)
    } else if string(&top["@context"]).contains("spdx") {
        Err("It is SPDX 3, which is not read. Have its maker write SPDX 2.3 or CycloneDX.".to_owned())
    } else {
        Err("It is no SBOM that is read: CycloneDX as JSON or XML, or SPDX 2 as JSON or tag-value.".to_owned())
    }
}

/// The document, and what it has no room for. The same inventory and time give the same bytes.
pub fn write(inventory: &Inventory, format: Format, created: &str) -> (String, Lost) {
    let mut lost = Lost::new();
    let (mut top, key, prefix) = match format {
        Format::Spdx23 => {
            (spdx::write(inventory, created, &mut lost), "documentNamespace", "https://spdx.org/spdxdocs/toolcrib-")
        }
        _ => (cyclonedx::write(inventory, format, created, &mut lost), "serialNumber", "urn:uuid:"),
    };
    top[key] = format!("{prefix}{}", uuid(&top.to_string())).into();
    (format!("{top:#}\n"), lost)
}

/// Version 4's form, which some readers insist on, with a digest for its random bits.
fn uuid(content: &str) -> String {
    let hex = blake3::hash(content.as_bytes()).to_hex();
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..30])
}

fn lose(lost: &mut Lost, what: &str, count: usize) {
    if count > 0 {
        *lost.entry(what.to_owned()).or_default() += count;
    }
}

/// Counts the fields of an object other than those `kept`.
fn lose_others(lost: &mut Lost, prefix: &str, object: &Value, kept: &str) {
    for (key, value) in entries(object).filter(|(key, _)| !kept.split(' ').any(|kept| kept == *key)) {
        let says_nothing = value.is_null() || matches!(value.as_str(), Some("" | "NOASSERTION"));
        lose(lost, &format!("{prefix}{key}"), value.as_array().map_or(usize::from(!says_nothing), Vec::len));
    }
}

/// An object without the fields that are null or empty lists.
fn tidy(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty()));
    }
    object
}

/// Whether both formats' validators take it for an address.
fn is_address(url: &str) -> bool {
    let Some((scheme, rest)) = url.split_once("://") else { return false };
    let host = rest.split(['/', ':']).next().unwrap_or_default();
    // Of a top-level domain, in what SPDX's validator takes for a repository.
    let longest = if scheme.contains('+') { 5 } else { 63 };
    matches!(scheme.trim_start_matches("git+"), "http" | "https" | "ssh" | "git")
        && host.rsplit_once('.').is_some_and(|(_, end)| {
            (2..=longest).contains(&end.len()) && end.bytes().all(|byte| byte.is_ascii_lowercase())
        })
        && url.chars().all(|c| c.is_ascii_graphic() && !"\"<>[\\]^`{|}".contains(c))
}

impl Document {
    /// A component as the document states it, known by its purl where it has one.
    fn component(&mut self, mut details: Details, purl: Option<String>) -> Result<Component, String> {
        let name = details.name.clone().ok_or("It is damaged: a component has no name.")?;
        let mut component = Component { name, version: details.version.clone(), ..Component::default() };
        match purl.as_deref().map(Purl::parse) {
            Some(Some(mut parsed)) => {
                (component.ecosystem, component.name) = (Ecosystem::of(&parsed.kind), parsed.package());
                // Some tools put a Go purl in lower case, which makes it another module's.
                let is_lowered =
                    |name: &&String| component.ecosystem == Ecosystem::Go && name.to_lowercase() == component.name;
                if let Some(name) = details.name.as_ref().filter(is_lowered) {
                    component.name.clone_from(name);
                }
                component.version = parsed.version.or(component.version);
                component.registry = parsed.qualifiers.remove("repository_url");
                let repository = parsed.qualifiers.remove("vcs_url").map(Source::Git);
                component.source =
                    repository.or(parsed.qualifiers.remove("download_url").map(Source::Url)).unwrap_or_default();
                component.purl = purl;
            }
            Some(None) => lose(&mut self.lost, "invalid purls", 1),
            None => {}
        }
        if !matches!(component.ecosystem, Ecosystem::Other(_) | Ecosystem::Unknown) {
            // Some tools give a manifest's range.
            component.version.take_if(|version| !is_exact(version));
        }
        if let Some(version) = component.version.as_mut().filter(|version| !version.starts_with('v'))
            && component.ecosystem == Ecosystem::Go
        {
            version.insert(0, 'v');
        }
        lose(&mut self.lost, "invalid addresses", details.homepage.take_if(|url| !is_address(url)).iter().count());
        Ok(Component { details, ..component })
    }

    fn add_hash(&mut self, component: &mut Component, algorithm: &Value, hex: &Value) {
        match Hash::from_hex(string(algorithm), string(hex)) {
            Some(hash) => drop(component.hashes.insert(hash)),
            None => lose(&mut self.lost, "hashes that are invalid or of another algorithm", 1),
        }
    }

    /// Adds edges between components. Call it once they are all there.
    fn link(&mut self, edges: &[(&str, Option<&str>)]) {
        let components = &mut self.inventory.components;
        let places: BTreeMap<_, _> = components.iter().enumerate().map(|(at, one)| (one.id.clone(), at)).collect();
        for &(from, to) in edges {
            match places.get(from).filter(|_| to.is_none_or(|to| places.contains_key(to))) {
                Some(&at) => components[at].dependencies.get_or_insert_default().extend(to.map(str::to_owned)),
                None => lose(&mut self.lost, "dependencies on what is no component", to.iter().count()),
            }
        }
    }

    /// Gives each component an id of its own. References go to the first that had it.
    fn settle_ids(&mut self) {
        let mut taken = BTreeSet::new();
        for (at, component) in self.inventory.components.iter_mut().enumerate() {
            while component.id.is_empty() || !taken.insert(component.id.clone()) {
                component.id = format!("{}{}-{at}", component.id, component.name);
            }
        }
    }
}

impl Inventory {
    fn properties(&self) -> Vec<(&'static str, String)> {
        let gaps = self.gaps.iter().map(|gap| (GAP, format!("{}: {}", gap.path, gap.reason)));
        gaps.chain(self.notes.iter().map(|note| (NOTE, note.clone()))).collect()
    }

    /// Whether the property was one of its own.
    fn take_property(&mut self, name: &str, value: &str) -> bool {
        match name {
            GAP => {
                let (path, reason) = value.split_once(": ").unwrap_or(("", value));
                self.gaps.push(Gap::new(path, reason));
            }
            NOTE => self.notes.push(value.to_owned()),
            _ => return false,
        }
        true
    }
}

impl Component {
    fn properties(&self) -> Vec<(&'static str, String)> {
        let mut properties: Vec<_> = self.found_in.iter().map(|path| (FOUND_IN, path.clone())).collect();
        properties.extend(self.is_local().then(|| (LOCAL, "true".to_owned())));
        properties
    }

    /// Whether the property was one that it has a field for.
    fn take_property(&mut self, name: &str, value: &str) -> bool {
        match name {
            FOUND_IN => drop(self.found_in.insert(value.to_owned())),
            LOCAL => self.source = Source::Path(String::new()),
            DEV | "cdx:npm:package:development" => self.dev = value == "true",
            _ => return false,
        }
        true
    }

    /// Names the whole project anew.
    pub fn rename(&mut self, name: Option<String>, version: Option<String>) {
        if name.is_some() || version.is_some() {
            self.name = name.unwrap_or(std::mem::take(&mut self.name));
            self.version = version.or(self.version.take());
            (self.details.name, self.details.group, self.details.version) = (None, None, None);
            self.purl = self.purl.as_ref().map(|_| Purl::of(self).to_string());
        }
    }

    fn stated_name(&self) -> &str {
        self.details.name.as_deref().unwrap_or(&self.name)
    }

    fn stated_version(&self) -> Option<&str> {
        self.details.version.as_deref().or(self.version.as_deref())
    }
}
