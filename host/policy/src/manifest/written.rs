//! Reads a `pack.toml`, and finds the keys in it that do not fit together.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use indexmap::IndexMap;
use semver::Version;
use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;

use super::{Lifetime, Manifest, NeededProgram, OnWrite, Retry, SandboxSpec, ToolSpec};
use crate::document::{FormatOne, parse};
use crate::{
    Capabilities, DocumentError, Mode, PackName, Params, Tier, ToolName, Use, VersionRange, decode_document,
    did_you_mean, quote,
};

/// A manifest is read before its pack is trusted, and its descriptions end up in a model's context.
const LARGEST_MANIFEST: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "format")]
    _format: FormatOne,
    name: PackName,
    version: Version,
    description: String,
    #[serde(default)]
    keywords: Vec<String>,
    #[serde(default)]
    lifetime: Lifetime,
    #[serde(default)]
    settings: Params,
    #[serde(default)]
    capabilities: Capabilities,
    #[serde(default)]
    dependencies: BTreeMap<PackName, VersionRange>,
    #[serde(default)]
    optional_tools: Vec<String>,
    #[serde(default)]
    drop_blanks: bool,
    #[serde(default)]
    store_is_cache: bool,
    #[serde(default)]
    sandbox: SandboxSpec,
    #[serde(default)]
    needs: BTreeMap<String, NeededProgram>,
    tools: IndexMap<Spanned<String>, WrittenTool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenTool {
    description: String,
    tier: Tier,
    uses: Option<Vec<Use>>,
    capabilities: Option<Capabilities>,
    modes: Option<Vec<Mode>>,
    output_cap: Option<NonZeroUsize>,
    #[serde(default)]
    retry: Retry,
    #[serde(default)]
    polling: bool,
    #[serde(default)]
    needs_model: bool,
    #[serde(default)]
    needs_settings: BTreeMap<String, Vec<Value>>,
    #[serde(default)]
    all_machines: bool,
    on_write: Option<OnWrite>,
    #[serde(default)]
    params: Params,
}

impl Manifest {
    /// Reads the bytes of a `pack.toml`.
    pub fn parse(bytes: &[u8]) -> Result<Self, DocumentError> {
        if bytes.len() > LARGEST_MANIFEST {
            return Err(DocumentError::new("a manifest may be 1 MiB at most: split the pack"));
        }
        let text = decode_document(bytes)?;
        let mut pack: Written = parse(&text)?;
        pack.check().map_err(|(words, why)| DocumentError::at(&text, text.find(&words).unwrap_or(0), why))?;
        if pack.tools.is_empty() {
            return Err(DocumentError::new("a pack needs at least one [tools.NAME] table"));
        }
        let tools = std::mem::take(&mut pack.tools).into_iter().map(|(key, tool)| {
            let placed = |why| DocumentError::at(&text, key.span().start, format!("[tools.{key}]: {why}"));
            tool.resolve(&pack, key.get_ref()).map_err(placed)
        });
        Ok(Self {
            tools: tools.collect::<Result<_, _>>()?,
            name: pack.name,
            version: pack.version,
            description: pack.description,
            keywords: pack.keywords,
            lifetime: pack.lifetime,
            settings: pack.settings,
            capabilities: pack.capabilities,
            dependencies: pack.dependencies,
            optional_tools: pack.optional_tools,
            store_is_cache: pack.store_is_cache,
            sandbox: pack.sandbox,
            needs: pack.needs,
        })
    }
}

impl Written {
    /// A mistake comes with words that find its place.
    fn check(&self) -> Result<(), (String, String)> {
        self.settings.check().map_err(|why| ("[settings".to_owned(), format!("[settings]: {why}")))?;
        let sized = self.capabilities.check_size(self.tools.len());
        sized.map_err(|why| ("[capabilities".to_owned(), format!("[capabilities]: {why}")))?;
        crate::settings::check(&self.settings, &self.capabilities)?;
        if let Some(needed) = self.dependencies.keys().find(|needed| needed.is_reserved() || **needed == self.name) {
            let why = format!("[dependencies]: leave out `{needed}`, which is built in or is this pack itself");
            return Err(("[dependencies".to_owned(), why));
        }
        if let Some(tool) = self.optional_tools.iter().find(|tool| !self.capabilities.tools.contains(tool)) {
            let why = format!("`optional_tools` names {}, which `tools` under [capabilities] does not", quote(tool));
            return Err(("optional_tools".to_owned(), why));
        }
        Ok(())
    }
}

impl WrittenTool {
    fn resolve(mut self, pack: &Written, name: &str) -> Result<ToolSpec, String> {
        let name = ToolName::new(&pack.name, name).map_err(|error| error.message)?;
        self.params.check()?;
        self.params.drops_blanks = pack.drop_blanks;
        let capabilities = self.share(&pack.capabilities)?;
        if self.needs_model && !capabilities.model {
            return Err("`needs_model` is set, but the tool does not use `model`".to_owned());
        }
        if let Some(setting) = self.needs_settings.keys().find(|setting| pack.settings.get(setting).is_none()) {
            let near = did_you_mean(setting, pack.settings.iter().map(|(name, _)| name));
            return Err(format!("`needs_settings` names {}, which is not under [settings].{near}", quote(setting)));
        }
        self.on_write.iter().try_for_each(OnWrite::check)?;
        if self.on_write.is_some() && self.params.get("path").is_none() {
            return Err("`on_write` needs a parameter `path`".to_owned());
        }
        Ok(ToolSpec {
            name,
            description: self.description,
            tier: self.tier,
            capabilities,
            modes: self.modes,
            output_cap: self.output_cap,
            retry: self.retry,
            polling: self.polling,
            needs_model: self.needs_model,
            needs_settings: self.needs_settings,
            all_machines: self.all_machines,
            on_write: self.on_write,
            params: self.params,
        })
    }

    /// Its part of what the pack asks for.
    fn share(&self, asked: &Capabilities) -> Result<Capabilities, String> {
        if let Some(kind) = self.uses.iter().flatten().find(|&&kind| !asked.has(kind)) {
            return Err(format!("`uses` names `{kind}`, which [capabilities] does not ask for"));
        }
        let mut share = self.uses.as_ref().map_or_else(|| asked.clone(), |uses| asked.share(uses));
        if let Some(own) = &self.capabilities {
            own.check_size(1).map_err(|why| format!("`capabilities`: {why}"))?;
            share = Capabilities { memory: asked.memory, cpu: asked.cpu, ..share.intersect(own) };
        }
        if self.tier == Tier::Safe && share.can_upload() {
            return Err("a safe tool cannot have hosts together with files, programs, environment or other tools: \
                        say which it needs with `uses`, or make it sensitive"
                .to_owned());
        }
        Ok(share)
    }
}
