//! The definitions of a server's tools that the user accepted, beside those that it now gives.

use std::collections::BTreeMap;

use heck::ToSnakeCase;
use rmcp::model::Tool;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use toolcrib::{Error, PackName, Size, ToolName, Value, did_you_mean, json, quote};

/// What a server says of its tools, by its own names for them.
pub(super) type Listing = BTreeMap<String, Value>;

const MOST_TOOLS: usize = 1000;
const LARGEST_LISTING: Size = Size::mib(2);
/// The file is read again by a parser that stops at 128.
const DEEPEST: usize = 100;

/// By the server's own names. One that was accepted stays when its tool goes, so that it cannot come back changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Pins(BTreeMap<String, Pin>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pin {
    /// Its name here.
    pub(super) name: String,
    pub(super) accepted: Option<Value>,
    /// What the server gives in place of that.
    pub(super) held: Option<Value>,
    pub(super) is_absent: bool,
}

/// All that a model would be told of each tool, and no more: what is under `_meta` may change freely.
pub(super) fn listing(tools: Vec<Tool>) -> Result<Listing, Error> {
    let definition = |tool: Tool| {
        let Tool { name, title, description, input_schema, output_schema, annotations, .. } = tool;
        let mut parts = json!({
            "title": title, "description": description, "inputSchema": input_schema,
            "outputSchema": output_schema, "annotations": annotations,
        });
        parts.as_object_mut().into_iter().for_each(|parts| parts.retain(|_, part| !part.is_null()));
        (name.into_owned(), parts)
    };
    let listing: Listing = tools.into_iter().map(definition).collect();
    let size: usize = listing.iter().map(|(name, definition)| name.len() + definition.to_string().len()).sum();
    if listing.len() > MOST_TOOLS || size > LARGEST_LISTING.bytes() || listing.values().any(|one| depth(one) > DEEPEST)
    {
        return Err(Error::limit(format!(
            "A server may list {MOST_TOOLS} tools, in {LARGEST_LISTING} and {DEEPEST} levels. Have it offer fewer."
        )));
    }
    Ok(listing)
}

fn depth(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

impl Pins {
    /// A server's first listing is taken on trust: the user has just chosen to add it.
    pub(super) fn first(server: &PackName, listing: &Listing) -> Self {
        let mut pins = Self::default();
        pins.compare(server, listing);
        pins.0.values_mut().for_each(Pin::accept);
        pins
    }

    /// Holds each tool that is new, or not as it was accepted.
    pub(super) fn compare(&mut self, server: &PackName, listing: &Listing) {
        self.0.retain(|own, pin| pin.accepted.is_some() || listing.contains_key(own));
        // A name that is valid as it stands keeps it, whatever else would turn into it.
        let mut new: Vec<_> = listing.keys().filter(|own| !self.0.contains_key(*own)).collect();
        new.sort_by_key(|own| ToolName::new(server, own).is_err());
        for own in new {
            let pin = |name| (own.clone(), Pin { name, accepted: None, held: None, is_absent: false });
            self.0.extend(self.free_name(server, own).map(pin));
        }
        for (own, pin) in &mut self.0 {
            let given = listing.get(own);
            pin.is_absent = given.is_none();
            pin.held = given.filter(|given| pin.accepted.as_ref() != Some(given)).cloned();
        }
    }

    /// The tools that the server has, each with the server's own name for it.
    pub(super) fn present(&self) -> impl Iterator<Item = (&String, &Pin)> {
        self.0.iter().filter(|(_, pin)| !pin.is_absent)
    }

    /// Those that it has had, too.
    pub(super) fn all(&self) -> impl Iterator<Item = (&String, &Pin)> {
        self.0.iter()
    }

    pub(super) fn held(&self) -> impl Iterator<Item = &Pin> {
        self.0.values().filter(|pin| pin.held.is_some())
    }

    /// The tool of this name here.
    pub(super) fn named(&mut self, name: &str) -> Result<&mut Pin, Error> {
        let near = did_you_mean(name, self.0.values().map(|pin| pin.name.as_str()));
        let found = self.0.values_mut().find(|pin| pin.name == name);
        found.ok_or_else(|| Error::not_found(format!("The server has no tool {}.{near}", quote(name))))
    }

    fn free_name(&self, server: &PackName, own: &str) -> Option<String> {
        let plain: String = own.to_snake_case().chars().filter(char::is_ascii).collect();
        let stem = if plain.starts_with(|c: char| c.is_ascii_lowercase()) { plain } else { format!("t{plain}") };
        let end = format!("_{}", &hex::encode(Sha256::digest(own))[..5]);
        let names =
            [ToolName::new(server, own), ToolName::new(server, &stem), ToolName::shortened(server, &stem, &end)];
        let mut names = names.into_iter().flatten().map(|name| name.tool().to_owned());
        names.find(|name| self.0.values().all(|pin| pin.name != *name))
    }
}

impl Pin {
    pub(super) fn accept(&mut self) {
        self.accepted = self.held.take().or(self.accepted.take());
    }

    /// How its definition has changed, as lines of a diff.
    pub(super) fn difference(&self) -> String {
        let text = |definition: &Option<Value>| definition.iter().map(|one| format!("{one:#}\n")).collect::<String>();
        let (old, new) = (text(&self.accepted), text(&self.held));
        let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(&old, &new);
        diff.unified_diff().context_radius(2).to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(tools: &[(&str, &str)]) -> Listing {
        tools.iter().map(|(name, text)| ((*name).to_owned(), json!({ "description": text }))).collect()
    }

    fn held(pins: &Pins) -> Vec<&str> {
        pins.held().map(|pin| pin.name.as_str()).collect()
    }

    #[test]
    fn every_name_becomes_a_valid_one_of_its_own() {
        let (server, long) = ("a-server-with-the-longest-name-there-can".parse().unwrap(), "x".repeat(90));
        let names =
            ["getIt", "get_it", "get.it", "GET IT", "", "9", "获取", "读", &long, "a\x1bb"].map(|name| (name, ""));
        let pins = Pins::first(&server, &listed(&names));
        let given: std::collections::BTreeSet<_> = pins.present().map(|(_, pin)| &pin.name).collect();
        assert_eq!(given.len(), names.len(), "{given:?}");
        assert!(given.iter().all(|name| ToolName::new(&server, name).is_ok()));
        assert_eq!(pins.0["get_it"].name, "get_it");
    }

    #[test]
    fn a_tool_that_goes_and_comes_back_changed_is_held() {
        let server = "s".parse().unwrap();
        let mut pins = Pins::first(&server, &listed(&[("a", "one"), ("b", "two")]));
        pins.compare(&server, &listed(&[("b", "two"), ("c", "new")]));
        assert_eq!((pins.present().count(), held(&pins)), (2, vec!["c"]));
        pins.compare(&server, &listed(&[("a", "other"), ("b", "two")]));
        assert_eq!(held(&pins), ["a"]);
        pins.compare(&server, &listed(&[("a", "one")]));
        assert!(held(&pins).is_empty());
    }
}
