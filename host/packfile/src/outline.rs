//! A component's sections.

use std::collections::BTreeMap;
use std::ops::Range;

use semver::Version;
use toolcrib_policy::{Error, MANIFEST_SECTION, Manifest, Origin, Refusal, Rule};
use wasmparser::{BinaryReader, Chunk, ComponentTypeRef, Parser, Payload};

/// An asset's section has this name, followed by its own.
pub const ASSET_SECTION: &str = "toolcrib-asset:";
/// The last section of a signed pack.
pub const SIGNATURE_SECTION: &str = "toolcrib-signature";
/// Where `wasm-tools` keeps a WIT package's comments.
const DOCS_SECTION: &str = "package-docs";

/// What a component shows without being compiled.
#[derive(Default)]
#[non_exhaustive]
pub struct Outline<'a> {
    /// The bytes of each `pack.toml` in it.
    pub manifests: Vec<&'a [u8]>,
    /// The names of what it imports.
    pub imports: Vec<&'a str>,
    /// The names of what it exports.
    pub exports: Vec<&'a str>,
    /// Where each asset lies.
    pub assets: BTreeMap<String, Range<usize>>,
    /// Its WIT package's comments.
    pub docs: Option<&'a [u8]>,
    /// How many signature sections it has, valid or not.
    pub signatures: usize,
}

impl<'a> Outline<'a> {
    /// Reads a component. An error's message goes on from the file's name.
    pub fn of(bytes: &'a [u8]) -> Result<Self, Error> {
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

    /// The error for a component that cannot be parsed.
    pub fn damaged(error: &wasmparser::BinaryReaderError) -> Error {
        Error::invalid(format!("this component is damaged: {error}. Get or build it again."))
    }

    /// Its one manifest. Unless it is built in, that may claim nothing that is kept for built-in packs.
    pub fn manifest(&self, origin: Origin) -> Result<Manifest, Error> {
        let manifest = match self.manifests[..] {
            [text] => {
                Manifest::parse(text).map_err(|error| Error::invalid(format!("its manifest is wrong: {error}")))?
            }
            [] => {
                return Err(Error::invalid(
                    "this component has no manifest. Build it with `toolcrib pack build`, or use `toolcrib pack import`.",
                ));
            }
            _ => return Err(Error::invalid("this component has several manifests, and a pack has one.")),
        };
        if origin != Origin::BuiltIn && manifest.name.is_reserved() {
            let name = manifest.name;
            return Err(Error::invalid(format!("`{name}` is the name of a built-in pack. Rename this one.")));
        }
        if let Some(key) = manifest.privilege().filter(|_| origin != Origin::BuiltIn) {
            return Err(Refusal::new(
                Rule::Import,
                format!("it asks for `{key}`"),
                "Only built-in packs may have that.",
            )
            .into());
        }
        Ok(manifest)
    }

    /// The latest version of `toolcrib:pack` that it names, if it names any.
    pub fn wit_version(&self) -> Option<Version> {
        let own = self.imports.iter().chain(&self.exports).filter(|name| name.starts_with("toolcrib:pack/"));
        own.filter_map(|name| name.split_once('@')?.1.parse().ok()).max()
    }

    /// Whether it was written for Toolcrib.
    pub fn exports_tools(&self) -> bool {
        self.exports.iter().any(|name| name.starts_with("toolcrib:pack/tool@1."))
    }

    fn read(bytes: &'a [u8]) -> wasmparser::Result<Self> {
        let (mut outline, mut parser, mut outer, mut rest) = (Self::default(), Parser::new(0), Vec::new(), bytes);
        while let Chunk::Parsed { consumed, payload } = parser.parse(rest, true)? {
            rest = &rest[consumed..];
            match payload {
                Payload::ModuleSection { parser: inner, unchecked_range: place }
                | Payload::ComponentSection { parser: inner, unchecked_range: place } => {
                    // The parser takes a file that was cut between two sections of an inner module for whole.
                    BinaryReader::new(rest, place.start).read_bytes(place.len())?;
                    outer.push(std::mem::replace(&mut parser, inner));
                }
                Payload::End(_) => match outer.pop() {
                    Some(around) => parser = around,
                    None => break,
                },
                // Stepping through the functions would page in every built-in pack at each start.
                Payload::CodeSectionStart { size, .. } if size as usize <= rest.len() => {
                    parser.skip_section();
                    rest = &rest[size as usize..];
                }
                // At any depth: the Rust SDK's manifest ends up in the core module inside.
                Payload::CustomSection(section) => match section.name() {
                    MANIFEST_SECTION => outline.manifests.push(section.data()),
                    SIGNATURE_SECTION => outline.signatures += 1,
                    DOCS_SECTION => outline.docs = Some(section.data()),
                    name => {
                        let start = section.data().as_ptr().addr() - bytes.as_ptr().addr();
                        let place = start..start + section.data().len();
                        outline.assets.extend(name.strip_prefix(ASSET_SECTION).map(|name| (name.to_owned(), place)));
                    }
                },
                Payload::ComponentImportSection(imports) if outer.is_empty() => {
                    for import in imports {
                        let import = import?;
                        if !matches!(import.ty, ComponentTypeRef::Type(_)) {
                            outline.imports.push(import.name.name);
                        }
                    }
                }
                Payload::ComponentExportSection(exports) if outer.is_empty() => {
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
pub fn add_section(component: &mut Vec<u8>, name: &str, data: &[u8]) {
    component.extend(section_head(name, data.len()));
    component.extend_from_slice(data);
}

/// What comes before the `size` bytes of a custom section's data.
pub fn section_head(name: &str, size: usize) -> Vec<u8> {
    let name = [&length(name.len())[..], name.as_bytes()].concat();
    [&[0][..], &length(name.len() + size), &name].concat()
}

/// LEB128, at the full five bytes.
fn length(count: usize) -> [u8; 5] {
    std::array::from_fn(|group| (count >> (7 * group)) as u8 & 0x7f | if group < 4 { 0x80 } else { 0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_ends_inside_an_inner_module_is_damaged() {
        const COMPONENT: &[u8] = b"\0asm\x0d\0\x01\0";
        for (id, header) in [(1, &b"\0asm\x01\0\0\0"[..]), (4, COMPONENT)] {
            let mut inner = header.to_vec();
            add_section(&mut inner, "more", b"x");
            let whole = [COMPONENT, &[id], &length(inner.len()), &inner].concat();
            assert!(Outline::of(&whole).is_ok());
            let cut = &whole[..whole.len() - (inner.len() - header.len())];
            assert!(Outline::of(cut).is_err_and(|error| error.message.contains("damaged")), "{id}");
        }
    }
}
