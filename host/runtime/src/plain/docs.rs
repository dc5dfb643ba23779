//! The comments of a component's WIT, if it carries them.

use serde_json::Value;

use super::exports::short_name;

/// They end up in a model's context.
const LONGEST: usize = 1000;

/// A `package-docs` section, which is a version byte and JSON.
pub(super) struct Docs(Value);

impl Docs {
    pub(super) fn read(section: Option<&[u8]>) -> Self {
        Self(section.and_then(|bytes| serde_json::from_slice(bytes.get(1..)?).ok()).unwrap_or_default())
    }

    pub(super) fn component(&self) -> Option<String> {
        self.worlds().chain([&self.0]).find_map(|owner| text(&owner["docs"]))
    }

    pub(super) fn function(&self, interface: Option<&str>, name: &str) -> Option<String> {
        let found = match interface.map(short_name) {
            Some(interface) => {
                let owners = self.worlds().flat_map(|world| [&world["interface_exports"], &world["interfaces"]]);
                owners.chain([&self.0["interfaces"]]).map(|all| &all[interface]["funcs"][name]).collect::<Vec<_>>()
            }
            None => self.worlds().flat_map(|world| [&world["func_exports"][name], &world["funcs"][name]]).collect(),
        };
        found.into_iter().find_map(|entry| text(entry).or_else(|| text(&entry["docs"])))
    }

    fn worlds(&self) -> impl Iterator<Item = &Value> {
        self.0["worlds"].as_object().into_iter().flat_map(|worlds| worlds.values())
    }
}

fn text(value: &Value) -> Option<String> {
    let text = value.as_str()?.trim();
    (!text.is_empty()).then(|| text[..text.floor_char_boundary(LONGEST)].to_owned())
}
