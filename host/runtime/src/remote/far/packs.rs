//! The packs on a machine: those in its binary, and those that were copied there, by digest.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;
use toolcrib_packfile::{read_bounded, save};
use toolcrib_policy::{Error, Manifest, PackName, ToolName, ToolSpec, quote};
use toolcrib_workspace::create_private_folder;

use crate::registry::{Registered, Tool};
use crate::remote::messages::Step;
use crate::{Pack, records};

const MOST_KEPT: usize = 64;
/// Near has held it to the user's own limit.
const LARGEST: u64 = u32::MAX as u64;

pub(super) struct Packs {
    built_in: Vec<Pack>,
    folder: PathBuf,
}

/// The packs of one near host, by its serial numbers.
pub(super) struct Known {
    packs: Arc<Packs>,
    registered: HashMap<u64, Arc<Registered>>,
    withdrawn: HashMap<u64, CancellationToken>,
    uploads: HashMap<u64, Vec<u8>>,
}

impl Packs {
    pub(super) fn new(built_in: Vec<Pack>, folder: PathBuf) -> Self {
        Self { built_in, folder }
    }

    /// A file that no longer has its digest counts as absent.
    fn find(&self, name: &PackName, Step { digest, origin, .. }: &Step) -> Result<Option<Pack>, Error> {
        let is_it = |pack: &&Pack| pack.manifest().name == *name && pack.origin() == *origin && pack.digest() == digest;
        if let Some(pack) = self.built_in.iter().find(is_it) {
            return Ok(Some(pack.clone()));
        }
        let bytes = read_bounded(&self.file(digest), LARGEST).ok().flatten().filter(|bytes| has_digest(bytes, digest));
        bytes.map(|bytes| Pack::new(bytes.into(), *origin)).transpose()
    }

    fn keep(&self, digest: &str, bytes: &[u8]) -> Result<(), Error> {
        if !has_digest(bytes, digest) {
            return Err(Error::failed("The pack's file was damaged on its way to the machine. Try again."));
        }
        let mut files = records::list(&self.folder, "wasm");
        files.sort_by_cached_key(|file| std::cmp::Reverse(file.metadata().and_then(|found| found.modified()).ok()));
        files.iter().skip(MOST_KEPT - 1).try_for_each(|file| records::remove(file).map(drop))?;
        create_private_folder(&self.folder).and_then(|()| save(&self.file(digest), bytes)).map_err(|error| {
            Error::failed(format!("The machine cannot keep the pack's file: {error}. Make room in its home."))
        })
    }

    fn file(&self, digest: &str) -> PathBuf {
        self.folder.join(format!("{digest}.wasm"))
    }
}

fn has_digest(bytes: &[u8], digest: &str) -> bool {
    format!("{:x}", Sha256::digest(bytes)) == digest
}

impl Known {
    pub(super) fn new(packs: Arc<Packs>) -> Self {
        let (registered, withdrawn, uploads) = Default::default();
        Self { packs, registered, withdrawn, uploads }
    }

    pub(super) fn receive(&mut self, upload: u64, digest: &str, part: Vec<u8>) -> Result<(), Error> {
        if part.is_empty() {
            return self.packs.keep(digest, &self.uploads.remove(&upload).unwrap_or_default());
        }
        self.uploads.entry(upload).or_default().extend(part);
        Ok(())
    }

    pub(super) fn withdraw(&mut self, serial: u64) {
        self.registered.remove(&serial);
        self.withdrawn.remove(&serial).inspect(|token| token.cancel());
    }

    /// The step's tool with its code, if the machine has that.
    pub(super) fn runnable(&mut self, step: &Step) -> Result<Option<Tool>, Error> {
        let (pack, tool) = names(step)?;
        if !self.registered.contains_key(&step.serial) {
            let Some(pack) = self.packs.find(&pack, step)? else { return Ok(None) };
            let settings = serde_json::from_str(&step.settings).unwrap_or_default();
            let owner = self.register(pack.with_settings(settings)?, step);
            self.registered.insert(step.serial, owner);
        }
        self.registered[&step.serial].clone().tool(tool).ok_or_else(|| no_tool(step)).map(Some)
    }

    /// The step's tool as far as its authority goes, for one that runs elsewhere.
    pub(super) fn described(&mut self, step: &Step) -> Result<Tool, Error> {
        let (pack, tool) = names(step)?;
        let mut spec = ToolSpec::new(ToolName::new(&pack, tool)?, String::new(), step.tier);
        spec.capabilities.clone_from(&step.asked);
        let mut manifest = Manifest::of_tools(pack, String::new(), vec![spec]);
        manifest.optional_tools.clone_from(&step.optional_tools);
        let pack = Pack::of_native(manifest, Vec::new(), step.origin, step.digest.clone());
        self.register(pack, step).tool(tool).ok_or_else(|| no_tool(step))
    }

    fn register(&mut self, pack: Pack, step: &Step) -> Arc<Registered> {
        let withdrawn = self.withdrawn.entry(step.serial).or_default().clone();
        Registered::new(pack, step.grant.clone(), step.keeper.clone(), withdrawn)
    }
}

fn names(step: &Step) -> Result<(PackName, &str), Error> {
    let (pack, tool) = ToolName::split(&step.tool).ok_or_else(|| no_tool(step))?;
    Ok((pack.parse()?, tool))
}

fn no_tool(step: &Step) -> Error {
    Error::not_found(format!("The machine has no tool {}.", quote(&step.tool)))
}
