//! SBOM documents: what reading and writing the two formats share.

mod cyclonedx;
mod licence;
mod properties;
mod reading;
mod spdx;
mod tag_value;
mod xml;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::tree::{self, entries, string};
use crate::{Component, Gap, Inventory, Purl};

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

impl Component {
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
