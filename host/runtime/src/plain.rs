//! Components that never heard of Toolcrib: each exported function is a tool, and so is a command.
//!
//! The manifest is derived from the component's types, which are read without compiling it. Which
//! export a tool stands for is derived again at each load, so the manifest has no key for that.

mod calling;
mod docs;
mod exports;
mod schema;
mod values;

use std::path::Path;

use serde_json::{Map, json};
use toolcrib_packfile::Outline;
use toolcrib_policy::{Error, Grant, Limits, PackName, Tier, Use};

use crate::Pack;
use crate::pack::with_file;
pub(crate) use calling::call;
pub(crate) use exports::Exports;

const LONGEST_NAME: usize = 24;

/// A pack made of a component that had no manifest.
#[derive(Debug)]
#[non_exhaustive]
pub struct Adopted {
    /// The component, with a manifest added.
    pub pack: Pack,
    /// A sentence on each export that could not become a tool.
    pub left_out: Vec<String>,
}

impl Pack {
    /// Gives a component a manifest. Its tools have the tier of `asks`, and it asks for just those capabilities.
    pub fn adopt(component: Vec<u8>, name: &str, asks: &Grant, limits: &Limits) -> Result<Adopted, Error> {
        let (name, outline) = (name.parse::<PackName>()?, Outline::of(&component)?);
        if !outline.manifests.is_empty() {
            return Err(Error::invalid("this is a pack already. Use it as it is."));
        }
        if outline.exports_tools() {
            return Err(Error::invalid("this component has no manifest. Build it with `toolcrib pack build`."));
        }
        let held = &asks.capabilities;
        if asks.tier == Tier::Safe && held.has(Use::Hosts) && [Use::Read, Use::Env].iter().any(|&kind| held.has(kind)) {
            return Err(Error::invalid(
                "a safe tool cannot have hosts together with files or variables, since it could send them away. \
                 Add `--tier sensitive` if you accept that.",
            ));
        }
        let exports = Exports::of(&component, &outline, &name)?;
        let tools = exports.tools.iter().map(|tool| {
            (tool.name.clone(), json!({ "description": tool.description, "tier": asks.tier, "params": tool.params }))
        });
        let manifest = json!({
            "format": 1,
            "name": name,
            "version": "0.0.0",
            "description": exports.description.clone().unwrap_or_else(|| format!("The component {name}")),
            "capabilities": held.to_table(),
            "tools": tools.collect::<Map<_, _>>(),
        });
        let text =
            toml::to_string(&manifest).map_err(|error| Error::failed(format!("it has no manifest: {error}.")))?;
        let pack = Self::assemble(component, Some(text.as_bytes()), &[], limits)?;
        Ok(Adopted { pack, left_out: exports.left_out })
    }

    /// The same for a file, whose name is the pack's unless `name` is given.
    pub fn adopt_file(path: &Path, name: Option<&str>, asks: &Grant, limits: &Limits) -> Result<Adopted, Error> {
        with_file(path, limits, |bytes| {
            Self::adopt(bytes, &name.map_or_else(|| name_for(path), Into::into), asks, limits)
        })
    }
}

/// A pack name that is as near to the file's as can be, and leaves room for its tools' names.
pub(crate) fn name_for(path: &Path) -> String {
    let file = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let words = file.split('.').next().unwrap_or_default().split(|c: char| !c.is_ascii_alphanumeric());
    let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if !name.parse::<PackName>().is_ok_and(|name| !name.is_reserved()) && name.len() <= LONGEST_NAME {
        name = format!("wasm-{name}");
    } else if name.starts_with(|c: char| c.is_ascii_digit()) {
        name.insert(0, 'c');
    }
    name.truncate(LONGEST_NAME);
    name.trim_end_matches('-').to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_file_gives_a_pack_name() {
        for (file, name) in [
            ("dir/Fetch_RS.component.wasm", "fetch-rs"),
            ("time.wasm", "wasm-time"),
            ("7zip.wasm", "wasm-7zip"),
            ("日本.wasm", "wasm"),
            ("1234567890-1234567890-1234567890.wasm", "c1234567890-1234567890-1"),
        ] {
            assert_eq!(super::name_for(file.as_ref()), name);
        }
    }
}
