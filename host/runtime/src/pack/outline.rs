//! A component's sections.

use std::collections::BTreeMap;
use std::ops::Range;

use toolcrib_policy::{Error, MANIFEST_SECTION};
use wasmparser::{ComponentTypeRef, Parser, Payload};

/// An asset's section has this name, followed by its own.
pub(super) const ASSET_SECTION: &str = "toolcrib-asset:";
/// Where `wasm-tools` keeps a WIT package's comments.
const DOCS_SECTION: &str = "package-docs";

/// What a component shows without being compiled.
#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub(crate) manifests: Vec<&'a [u8]>,
    pub(super) imports: Vec<&'a str>,
    pub(crate) exports: Vec<&'a str>,
    pub(super) assets: BTreeMap<String, Range<usize>>,
    pub(crate) docs: Option<&'a [u8]>,
}

impl<'a> Outline<'a> {
    pub(crate) fn of(bytes: &'a [u8]) -> Result<Self, Error> {
        if Parser::is_core_wasm(bytes) {
            return Err(Error::invalid(
                "this is a core WebAssembly module, not a component. Build it for wasm32-wasip2.",
            ));
        }
        if !Parser::is_component(bytes) {
            return Err(Error::invalid(
                "this is not a WebAssembly component. A pack is a .wasm file built with the SDK.",
            ));
        }
        Self::read(bytes).map_err(|error| Self::damaged(&error))
    }

    pub(crate) fn damaged(error: &wasmparser::BinaryReaderError) -> Error {
        Error::invalid(format!("this component is damaged: {error}. Get or build it again."))
    }

    pub(crate) fn exports_tools(&self) -> bool {
        self.exports.iter().any(|name| name.starts_with("toolcrib:pack/tool@1."))
    }

    fn read(bytes: &'a [u8]) -> wasmparser::Result<Self> {
        let (mut outline, mut depth) = (Self::default(), 0);
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth -= 1,
                // At any depth: the Rust SDK's manifest ends up in the core module inside.
                Payload::CustomSection(section) => match section.name() {
                    MANIFEST_SECTION => outline.manifests.push(section.data()),
                    DOCS_SECTION => outline.docs = Some(section.data()),
                    name => {
                        let start = section.data().as_ptr().addr() - bytes.as_ptr().addr();
                        let place = start..start + section.data().len();
                        outline.assets.extend(name.strip_prefix(ASSET_SECTION).map(|name| (name.to_owned(), place)));
                    }
                },
                Payload::ComponentImportSection(imports) if depth == 1 => {
                    for import in imports {
                        let import = import?;
                        if !matches!(import.ty, ComponentTypeRef::Type(_)) {
                            outline.imports.push(import.name.name);
                        }
                    }
                }
                Payload::ComponentExportSection(exports) if depth == 1 => {
                    for export in exports {
                        outline.exports.push(export?.name.name);
                    }
                }
                _ => {}
            }
        }
        Ok(outline)
    }
}

/// Appends a custom section.
pub(super) fn add_section(component: &mut Vec<u8>, name: &str, data: &[u8]) {
    let name = [&length(name.len())[..], name.as_bytes()].concat();
    component.push(0);
    component.extend([&length(name.len() + data.len())[..], &name, data].into_iter().flatten());
}

/// LEB128, at the full five bytes.
fn length(count: usize) -> [u8; 5] {
    std::array::from_fn(|group| (count >> (7 * group)) as u8 & 0x7f | if group < 4 { 0x80 } else { 0 })
}
