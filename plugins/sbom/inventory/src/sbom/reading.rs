//! Builds a document from what either format states.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Document, is_address, lose};
use crate::model::is_exact;
use crate::tree::string;
use crate::{Component, Details, Ecosystem, Hash, Purl, Source};

impl Document {
    /// A component as the document states it, known by its purl where it has one.
    pub(super) fn component(&mut self, mut details: Details, purl: Option<String>) -> Result<Component, String> {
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

    pub(super) fn add_hash(&mut self, component: &mut Component, algorithm: &Value, hex: &Value) {
        match Hash::from_hex(string(algorithm), string(hex)) {
            Some(hash) => drop(component.hashes.insert(hash)),
            None => lose(&mut self.lost, "hashes that are invalid or of another algorithm", 1),
        }
    }

    /// Adds edges between components. Call it once they are all there.
    pub(super) fn link(&mut self, edges: &[(&str, Option<&str>)]) {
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
    pub(super) fn settle_ids(&mut self) {
        let mut taken = BTreeSet::new();
        for (at, component) in self.inventory.components.iter_mut().enumerate() {
            while component.id.is_empty() || !taken.insert(component.id.clone()) {
                component.id = format!("{}{}-{at}", component.id, component.name);
            }
        }
    }
}
