//! A component and its manifest, read without running or compiling any of it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use toolcrib_packfile::{ASSET_SECTION, Outline, add_section, check_import, read_bounded};
use toolcrib_policy::{
    Error, Grant, Limits, MANIFEST_SECTION, Manifest, Origin, Refusal, ToolSpec, did_you_mean, quote,
};

use crate::native::Implemented;
use crate::plain::{self, Exports};

/// A WebAssembly component with a valid manifest.
#[derive(Clone)]
pub struct Pack {
    file: Arc<File>,
    manifest: Arc<Manifest>,
    /// A JSON object, once they are given.
    settings: Option<Arc<str>>,
}

struct File {
    bytes: Cow<'static, [u8]>,
    /// Before any setting is filled in.
    manifest: Arc<Manifest>,
    origin: Origin,
    digest: OnceLock<String>,
    /// Read when first needed, if the pack came described.
    contents: OnceLock<Contents>,
    /// What its tools are, if it does not export `toolcrib:pack/tool`.
    plain: Option<Exports>,
    /// The code of each of its tools, if it is no component.
    native: Option<Vec<Implemented>>,
}

#[derive(Default)]
struct Contents {
    imports: Vec<String>,
    assets: BTreeMap<String, Range<usize>>,
}

impl From<Outline<'_>> for Contents {
    fn from(outline: Outline<'_>) -> Self {
        Self { imports: outline.imports.iter().map(ToString::to_string).collect(), assets: outline.assets }
    }
}

impl Pack {
    /// Reads a pack's file.
    pub fn from_file(path: &Path, limits: &Limits) -> Result<Self, Error> {
        with_file(path, limits, |bytes| Self::from_bytes(bytes, limits))
    }

    /// The same, but a component with no manifest is adopted under its file's name: see [`Self::adopt`].
    pub fn from_any_file(path: &Path, asks: &Grant, limits: &Limits) -> Result<Self, Error> {
        with_file(path, limits, |bytes| match Outline::of(&bytes)?.manifests.is_empty() {
            true => Self::adopt(bytes, &plain::name_for(path), asks, limits).map(|adopted| adopted.pack),
            false => Self::from_bytes(bytes, limits),
        })
    }

    /// Reads a pack from memory.
    pub fn from_bytes(bytes: Vec<u8>, limits: &Limits) -> Result<Self, Error> {
        if bytes.len() > limits.pack_file.bytes() {
            return Err(too_large(limits));
        }
        Self::new(bytes.into(), Origin::File)
    }

    /// Makes a pack of a component, the bytes of a `pack.toml` unless it has its own, and read-only files.
    pub fn assemble(
        mut component: Vec<u8>,
        manifest: Option<&[u8]>,
        assets: &[(String, Vec<u8>)],
        limits: &Limits,
    ) -> Result<Self, Error> {
        let added = assets.iter().map(|(name, bytes)| name.len() + bytes.len()).sum::<usize>();
        if component.len() + added > limits.pack_file.bytes() {
            return Err(too_large(limits));
        }
        manifest.into_iter().for_each(|manifest| add_section(&mut component, MANIFEST_SECTION, manifest));
        assets.iter().for_each(|(name, bytes)| add_section(&mut component, &format!("{ASSET_SECTION}{name}"), bytes));
        Self::from_bytes(component, limits)
    }

    /// A pack from the store, which has just checked its digest.
    pub(crate) fn installed(bytes: Vec<u8>, digest: String) -> Result<Self, Error> {
        Self::new(bytes.into(), Origin::Installed).inspect(|pack| drop(pack.file.digest.set(digest)))
    }

    pub(crate) fn new(bytes: Cow<'static, [u8]>, origin: Origin) -> Result<Self, Error> {
        let outline = Outline::of(&bytes)?;
        let manifest = outline.manifest(origin)?;
        outline.imports.iter().try_for_each(|import| check_import(import, origin))?;
        let plain =
            (!outline.exports_tools()).then(|| Exports::for_manifest(&bytes, &outline, &manifest)).transpose()?;
        let (manifest, digest, contents) = (Arc::new(manifest), OnceLock::new(), Contents::from(outline).into());
        Ok(Self::of(File { bytes, manifest, origin, digest, contents, plain, native: None }))
    }

    /// A built-in pack, of which no byte is read until it has to be compiled or gives an asset.
    pub(crate) fn described(component: &'static [u8], manifest: &[u8], digest: &str) -> Result<Self, Error> {
        let wrong = |error| Error::invalid(format!("A built-in pack's manifest is wrong: {error}"));
        let (manifest, digest) = (Arc::new(Manifest::parse(manifest).map_err(wrong)?), digest.to_owned().into());
        let (bytes, (contents, plain, native)) = (component.into(), Default::default());
        Ok(Self::of(File { bytes, manifest, origin: Origin::BuiltIn, digest, contents, plain, native }))
    }

    fn of(file: File) -> Self {
        Self { manifest: file.manifest.clone(), file: Arc::new(file), settings: None }
    }

    fn contents(&self) -> &Contents {
        // If a described component is damaged, compiling it says so.
        self.file.contents.get_or_init(|| Outline::of(self.bytes()).map(Contents::from).unwrap_or_default())
    }

    pub(crate) fn of_native(manifest: Manifest, tools: Vec<Implemented>, origin: Origin, digest: String) -> Self {
        let (manifest, (bytes, contents, plain)) = (Arc::new(manifest), Default::default());
        let (digest, native) = (digest.into(), Some(tools));
        Self::of(File { bytes, manifest, origin, digest, contents, plain, native })
    }

    /// This pack with its user's settings, which its manifest's hosts and secrets then name. Grant it
    /// afterwards, so that the grant names them too.
    pub fn with_settings(&self, values: Map<String, Value>) -> Result<Self, Error> {
        let (manifest, settings) = self.file.manifest.with_settings(values)?;
        Ok(Self { file: self.file.clone(), manifest: Arc::new(manifest), settings: Some(settings.into()) })
    }

    pub(crate) fn with_default_settings(self) -> Result<Self, Error> {
        if self.settings.is_some() { Ok(self) } else { self.with_settings(Map::new()) }
    }

    /// Its manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Where it came from.
    pub fn origin(&self) -> Origin {
        self.file.origin
    }

    /// The SHA-256 of the component, in hexadecimal. A native pack has one of what identifies it.
    pub fn digest(&self) -> &str {
        self.file.digest.get_or_init(|| format!("{:x}", Sha256::digest(self.bytes())))
    }

    /// The component, as a file would hold it. A native pack has none.
    pub fn bytes(&self) -> &[u8] {
        &self.file.bytes
    }

    /// The names of the interfaces that it imports.
    pub fn imports(&self) -> impl Iterator<Item = &str> {
        self.contents().imports.iter().map(String::as_str)
    }

    /// The names of the read-only files that it carries, in order.
    pub fn assets(&self) -> impl Iterator<Item = &str> {
        self.contents().assets.keys().map(String::as_str)
    }

    /// One of those files.
    pub fn asset(&self, name: &str) -> Option<&[u8]> {
        self.contents().assets.get(name).map(|place| &self.bytes()[place.clone()])
    }

    pub(crate) fn copy_of_asset(&self, name: &str) -> Result<Vec<u8>, Error> {
        let missing = || format!("The pack has no asset {}.{}", quote(name), did_you_mean(name, self.assets()));
        Ok(self.asset(name).ok_or_else(|| Error::not_found(missing()))?.to_vec())
    }

    /// Whether its settings have the values that this tool of it is of no use without.
    pub fn is_set_up(&self, tool: &ToolSpec) -> bool {
        tool.is_set_up(&self.settings().parse().unwrap_or_default())
    }

    /// Whether its tools are the exports of a component that was not written for Toolcrib.
    pub fn is_plain(&self) -> bool {
        self.file.plain.is_some()
    }

    pub(crate) fn plain(&self) -> Option<&Exports> {
        self.file.plain.as_ref()
    }

    pub(crate) fn native(&self) -> Option<&[Implemented]> {
        self.file.native.as_deref()
    }

    /// Refuses a native tool that is withheld from a session with this root.
    pub(crate) fn check_offered(&self, spec: &ToolSpec, root: &Path) -> Result<(), Refusal> {
        let mut tools = self.native().unwrap_or_default().iter().zip(&self.manifest.tools);
        tools.find(|(_, own)| own.name == spec.name).map_or(Ok(()), |(tool, _)| tool.check_offered(&spec.name, root))
    }

    pub(crate) fn settings(&self) -> &str {
        self.settings.as_deref().unwrap_or("{}")
    }
}

impl fmt::Debug for Pack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pack({} {})", self.manifest().name, self.manifest().version)
    }
}

/// Reads a component's file, and names it in any error.
pub(crate) fn with_file<T>(
    path: &Path,
    limits: &Limits,
    read: impl FnOnce(Vec<u8>) -> Result<T, Error>,
) -> Result<T, Error> {
    let outcome = match read_bounded(path, limits.pack_file.0) {
        Ok(Some(bytes)) => read(bytes),
        Ok(None) => Err(too_large(limits)),
        Err(error) => Err(Error::invalid(format!("cannot read it: {error}."))),
    };
    outcome.map_err(|mut error| {
        error.message = format!("{}: {}", quote(&path.to_string_lossy()), error.message);
        error
    })
}

fn too_large(limits: &Limits) -> Error {
    Error::limit(format!("it is larger than the {} that a pack may be (`pack_file` under [limits]).", limits.pack_file))
}
