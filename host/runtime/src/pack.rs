//! A component and its manifest, read without running or compiling any of it.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};
use toolcrib_policy::{Error, Limits, MANIFEST_SECTION, Manifest, Origin, Refusal, Rule, Use, quote};
use wasmparser::{ComponentTypeRef, Parser, Payload};

use crate::folders::read_bounded;

const INTERFACES: [&str; 7] = ["types", "workspace", "process", "http", "state", "session", "model"];
/// Language runtimes import all of these whether a program uses them or not. They are linked
/// closed: no folder is opened, and no socket can be made.
const WASI_PACKAGES: [&str; 6] = ["cli", "clocks", "filesystem", "io", "random", "sockets"];

/// A WebAssembly component with a valid manifest.
#[derive(Clone)]
pub struct Pack(Arc<Inner>);

struct Inner {
    bytes: Cow<'static, [u8]>,
    manifest: Manifest,
    origin: Origin,
    digest: OnceLock<String>,
}

/// What a component shows without being compiled.
#[derive(Default)]
struct Outline<'a> {
    manifests: Vec<&'a [u8]>,
    imports: Vec<&'a str>,
    exports: Vec<&'a str>,
}

impl Pack {
    /// Reads a pack's file.
    pub fn from_file(path: &Path, limits: &Limits) -> Result<Self, Error> {
        let named = |mut error: Error| {
            error.message = format!("{}: {}", quote(&path.to_string_lossy()), error.message);
            error
        };
        match read_bounded(path, limits.pack_file.0) {
            Ok(Some(bytes)) => Self::from_bytes(bytes, limits).map_err(named),
            Ok(None) => Err(named(too_large(limits))),
            Err(error) => Err(named(Error::invalid(format!("cannot read it: {error}.")))),
        }
    }

    /// Reads a pack from memory.
    pub fn from_bytes(bytes: Vec<u8>, limits: &Limits) -> Result<Self, Error> {
        if bytes.len() > limits.pack_file.bytes() {
            return Err(too_large(limits));
        }
        Self::new(bytes.into(), Origin::File)
    }

    pub(crate) fn new(bytes: Cow<'static, [u8]>, origin: Origin) -> Result<Self, Error> {
        let outline = Outline::of(&bytes)?;
        let manifest = match outline.manifests[..] {
            [text] => {
                Manifest::parse(text).map_err(|error| Error::invalid(format!("its manifest is wrong: {error}")))?
            }
            [] => {
                return Err(Error::invalid("this component has no manifest. Build it with the SDK, from a pack.toml."));
            }
            _ => return Err(Error::invalid("this component has several manifests, and a pack has one.")),
        };
        if origin != Origin::BuiltIn {
            check_stranger(&manifest)?;
        }
        outline.imports.iter().try_for_each(|import| check_import(import, origin))?;
        if !outline.exports.iter().any(|name| name.starts_with("toolcrib:pack/tool@1.")) {
            return Err(Error::invalid(
                "this component does not export `toolcrib:pack/tool@1`. Build it with the SDK.",
            ));
        }
        Ok(Self(Arc::new(Inner { bytes, manifest, origin, digest: OnceLock::new() })))
    }

    /// Its manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.0.manifest
    }

    /// Where it came from.
    pub fn origin(&self) -> Origin {
        self.0.origin
    }

    /// The SHA-256 of the component, in hexadecimal.
    pub fn digest(&self) -> &str {
        self.0.digest.get_or_init(|| format!("{:x}", Sha256::digest(self.bytes())))
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }
}

impl fmt::Debug for Pack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pack({} {})", self.manifest().name, self.manifest().version)
    }
}

impl<'a> Outline<'a> {
    fn of(bytes: &'a [u8]) -> Result<Self, Error> {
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
        Self::read(bytes)
            .map_err(|error| Error::invalid(format!("this component is damaged: {error}. Get or build it again.")))
    }

    fn read(bytes: &'a [u8]) -> wasmparser::Result<Self> {
        let (mut outline, mut depth) = (Self::default(), 0);
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth -= 1,
                // The Rust SDK's section ends up in the core module inside.
                Payload::CustomSection(section) if section.name() == MANIFEST_SECTION => {
                    outline.manifests.push(section.data())
                }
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

fn check_stranger(manifest: &Manifest) -> Result<(), Error> {
    if manifest.name.is_reserved() {
        return Err(Error::invalid(format!("`{}` is the name of a built-in pack. Rename this one.", manifest.name)));
    }
    if manifest.capabilities.has(Use::Admin) {
        return Err(Refusal::new(Rule::Import, "it asks for `admin`", "Only built-in packs may have that.").into());
    }
    Ok(())
}

fn check_import(import: &str, origin: Origin) -> Result<(), Refusal> {
    let (name, version) = import.split_once('@').unwrap_or((import, ""));
    let (package, interface) = name.split_once('/').unwrap_or((name, ""));
    let is_wasi = package.strip_prefix("wasi:").is_some_and(|package| WASI_PACKAGES.contains(&package));
    let remedy = match (package, interface) {
        _ if is_wasi && version.starts_with("0.2.") => return Ok(()),
        ("toolcrib:pack", _) if !version.starts_with("1.0.") => {
            "This Toolcrib has version 1.0 of that package: upgrade it."
        }
        ("toolcrib:pack", "admin") if origin != Origin::BuiltIn => "Only built-in packs may import that.",
        ("toolcrib:pack", _) if interface == "admin" || INTERFACES.contains(&interface) => return Ok(()),
        _ => "A pack may import `toolcrib:pack`, and WASI 0.2 other than HTTP. Build it without that import.",
    };
    Err(Refusal::new(Rule::Import, format!("it imports {}", quote(import)), remedy))
}

fn too_large(limits: &Limits) -> Error {
    Error::limit(format!("it is larger than the {} that a pack may be (`pack_file` under [limits]).", limits.pack_file))
}
