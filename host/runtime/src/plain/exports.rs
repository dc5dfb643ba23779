//! Which of a component's exports become tools, and under what names.

use std::collections::HashMap;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toolcrib_packfile::Outline;
use toolcrib_policy::{Error, Manifest, PackName, ToolName, quote};
use wasmparser::component_types::{ComponentEntityType, ComponentFuncTypeId};
use wasmparser::types::Types;
use wasmparser::{Parser, ValidPayload, Validator, WasmFeatures};

use super::docs::Docs;
use super::schema::Schema;

const COMMAND: &str = "wasi:cli/run@0.2.";
const MOST_FUNCTIONS: usize = 1000;
const DIGEST_LENGTH: usize = 6;

pub(crate) struct Exports {
    pub(super) description: Option<String>,
    pub(super) tools: Vec<Export>,
    pub(super) left_out: Vec<String>,
}

/// One function.
pub(super) struct Export {
    pub(super) name: String,
    pub(super) interface: Option<String>,
    pub(super) function: String,
    pub(super) description: String,
    /// As `pack.toml` has them.
    pub(super) params: Value,
}

impl Exports {
    pub(super) fn of(bytes: &[u8], outline: &Outline<'_>, pack: &PackName) -> Result<Self, Error> {
        let (types, docs) = (types_of(bytes).map_err(|error| Outline::damaged(&error))?, Docs::read(outline.docs));
        let functions = functions(&types, outline);
        if functions.len() > MOST_FUNCTIONS {
            return Err(Error::limit(format!("it exports more than {MOST_FUNCTIONS} functions.")));
        }
        let (mut tools, mut left_out, mut schema) = (Vec::new(), Vec::new(), Schema::new(&types));
        for (interface, function, id) in functions {
            let (owner, function) = (interface.map(str::to_owned), function.to_owned());
            let mut export = Export {
                name: String::new(),
                interface: owner,
                function,
                description: String::new(),
                params: Value::Null,
            };
            let described = match export.is_command() {
                true => Ok((command_params(), "Run the command, and return what it prints".to_owned())),
                false if export.function.starts_with('[') => Err("it belongs to a resource"),
                false => schema.function(&export.function, id),
            };
            match described {
                Ok((params, signature)) => {
                    export.description = docs.function(interface, &export.function).unwrap_or(signature);
                    tools.push(Export { params, ..export });
                }
                Err(why) => left_out.push(format!("{} is no tool: {why}.", quote(&export.function))),
            }
        }
        if tools.is_empty() {
            let why = left_out.first().map(|why| format!(" {why}")).unwrap_or_default();
            return Err(Error::invalid(format!(
                "this component does not export `toolcrib:pack/tool@1`, a command, or a function that could be a tool.{why}"
            )));
        }
        name_tools(&mut tools, pack);
        Ok(Self { description: docs.component(), tools, left_out })
    }

    /// The exports, which must have each tool that `manifest` lists.
    pub(crate) fn for_manifest(bytes: &[u8], outline: &Outline<'_>, manifest: &Manifest) -> Result<Self, Error> {
        let exports = Self::of(bytes, outline, &manifest.name)?;
        match manifest.tools.iter().find(|tool| exports.find(tool.name.tool()).is_none()) {
            Some(tool) => Err(Error::invalid(format!(
                "this component does not export `toolcrib:pack/tool@1`, nor a function for {}. Build it with the SDK.",
                tool.name
            ))),
            None => Ok(exports),
        }
    }

    pub(super) fn find(&self, tool: &str) -> Option<&Export> {
        self.tools.iter().find(|export| export.name == tool)
    }
}

impl Export {
    pub(super) fn is_command(&self) -> bool {
        self.function == "run" && self.interface.as_ref().is_some_and(|name| name.starts_with(COMMAND))
    }
}

/// `c` of `a:b/c@1.0.0`.
pub(super) fn short_name(interface: &str) -> &str {
    let name = interface.split('@').next().unwrap_or(interface);
    name.rsplit(['/', ':']).next().unwrap_or(name)
}

/// Function bodies are left for the compiler to check.
fn types_of(bytes: &[u8]) -> wasmparser::Result<Types> {
    let (mut validator, mut last) = (Validator::new_with_features(WasmFeatures::all()), None);
    for payload in Parser::new(0).parse_all(bytes) {
        if let ValidPayload::End(types) = validator.payload(&payload?)? {
            last = Some(types);
        }
    }
    Ok(last.expect("a component that parses has an end"))
}

fn functions<'a>(types: &'a Types, outline: &Outline<'a>) -> Vec<(Option<&'a str>, &'a str, ComponentFuncTypeId)> {
    let mut found = Vec::new();
    // WASI's other exports are called by a host of another kind, such as a web server.
    for &name in outline.exports.iter().filter(|name| !name.starts_with("wasi:") || name.starts_with(COMMAND)) {
        match types.component_item_for_export(name).map(|item| item.ty) {
            Some(ComponentEntityType::Func(id)) => found.push((None, name, id)),
            Some(ComponentEntityType::Instance(id)) if found.len() <= MOST_FUNCTIONS => {
                found.extend(types[id].exports.iter().filter_map(|(function, item)| match item.ty {
                    ComponentEntityType::Func(id) => Some((Some(name), function.as_str(), id)),
                    _ => None,
                }));
            }
            _ => {}
        }
    }
    found
}

/// A function's own name; with its interface's if two share one; with a digest if that is too long or still shared.
fn name_tools(tools: &mut [Export], pack: &PackName) {
    fn counts(tools: &[Export]) -> HashMap<String, usize> {
        let mut counts = HashMap::new();
        tools.iter().for_each(|tool| *counts.entry(tool.name.clone()).or_default() += 1);
        counts
    }
    tools.iter_mut().for_each(|tool| tool.name = tool.function.to_ascii_lowercase());
    let shared = counts(tools);
    for tool in tools.iter_mut().filter(|tool| shared[&tool.name] > 1) {
        if let Some(interface) = &tool.interface {
            tool.name = format!("{}-{}", short_name(interface).to_ascii_lowercase(), tool.name);
        }
    }
    let shared = counts(tools);
    for tool in tools.iter_mut().filter(|tool| shared[&tool.name] > 1 || ToolName::new(pack, &tool.name).is_err()) {
        let digest = format!("{:x}", Sha256::digest(format!("{:?}{}", tool.interface, tool.function)));
        if let Ok(name) = ToolName::shortened(pack, &tool.name, &digest[..DIGEST_LENGTH]) {
            tool.name = name.tool().to_owned();
        }
    }
}

fn command_params() -> Value {
    json!({
        "args": { "type": "array", "items": { "type": "string" }, "default": [], "description": "Its arguments" },
        "stdin": { "type": "string", "default": "", "description": "Its input" },
    })
}
