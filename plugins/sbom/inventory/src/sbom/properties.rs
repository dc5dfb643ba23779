//! Toolcrib's own properties, for what neither format has a field for.

use crate::{Component, Gap, Inventory, Source};

const GAP: &str = "toolcrib:gap";
const NOTE: &str = "toolcrib:note";
const LOCAL: &str = "toolcrib:local";
const FOUND_IN: &str = "toolcrib:found-in";
pub(super) const DEV: &str = "toolcrib:dev";

impl Inventory {
    pub(super) fn properties(&self) -> Vec<(&'static str, String)> {
        let gaps = self.gaps.iter().map(|gap| (GAP, format!("{}: {}", gap.path, gap.reason)));
        gaps.chain(self.notes.iter().map(|note| (NOTE, note.clone()))).collect()
    }

    /// Whether the property was one of its own.
    pub(super) fn take_property(&mut self, name: &str, value: &str) -> bool {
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
    pub(super) fn properties(&self) -> Vec<(&'static str, String)> {
        let mut properties: Vec<_> = self.found_in.iter().map(|path| (FOUND_IN, path.clone())).collect();
        properties.extend(self.is_local().then(|| (LOCAL, "true".to_owned())));
        properties
    }

    /// Whether the property was one that it has a field for.
    pub(super) fn take_property(&mut self, name: &str, value: &str) -> bool {
        match name {
            FOUND_IN => drop(self.found_in.insert(value.to_owned())),
            LOCAL => self.source = Source::Path(String::new()),
            DEV | "cdx:npm:package:development" => self.dev = value == "true",
            _ => return false,
        }
        true
    }
}
