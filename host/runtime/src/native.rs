//! Tools that are the embedder's own code.

mod call;
mod child;
mod http;
mod kept;

use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
pub use call::NativeCall;
pub(crate) use call::run;
pub use child::{Child, Command};
pub use http::{Http, HttpResponse};
pub(crate) use kept::Kept;
use serde_json::Value;
use sha2::{Digest, Sha256};
use toolcrib_policy::{
    Capabilities, Error, Grant, Manifest, Origin, PackName, Params, Refusal, Retry, Rule, Tier, ToolName, ToolSpec,
    quote,
};

use crate::{CallError, Output, Pack};

/// Tools that are code in the host's own process.
///
/// A call to one takes the same path as any other: the mode, the bounds, coercion, the rules, hooks, a slot, the
/// limit on idleness, redaction, the cap and the audit log. But the code is not in a sandbox, so its tier is your
/// word for what it does. Only what it does through its [`NativeCall`] is held to that.
///
/// ```
/// use toolcrib::{Folders, Host, NativeCall, NativePack, NativeTool, Tier, json};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let (state, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
/// # let (state, project) = (state.path(), project.path());
/// let status = NativeTool::new("status", "Where an order is", Tier::Safe, async |call: NativeCall| {
///     Ok(format!("Order {} has shipped.", call.arguments()["id"]).into())
/// });
/// let schema = json!({ "type": "object", "properties": { "id": { "type": "integer" } }, "required": ["id"] });
/// let orders = NativePack::new("orders", "The shop's orders").tool(status.parameters(&schema));
///
/// let session = Host::builder(Folders::under(state)).native(orders).build()?.session(project).open()?;
/// assert_eq!(session.call("orders_status", json!({ "id": "7" })).await?.text, "Order 7 has shipped.");
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct NativePack {
    name: String,
    description: String,
    keywords: Vec<String>,
    identity: Vec<u8>,
    tools: Vec<NativeTool>,
}

/// One tool of a [`NativePack`].
#[derive(Clone)]
#[must_use]
pub struct NativeTool {
    name: String,
    description: String,
    tier: Tier,
    params: Params,
    capabilities: Capabilities,
    output_cap: Option<NonZeroUsize>,
    retry: Retry,
    polling: bool,
    code: Implemented,
}

#[derive(Clone)]
pub(crate) struct Implemented {
    pub(crate) handler: Arc<dyn NativeHandler>,
    withheld: Option<Refusal>,
    workspace: Option<PathBuf>,
}

/// A native tool's code. An async closure that takes a [`NativeCall`] is one.
#[async_trait]
pub trait NativeHandler: Send + Sync {
    /// Runs on the tokio runtime, and must not block it. The future is dropped if the call is cancelled. A panic
    /// fails this call alone.
    async fn call(&self, call: NativeCall) -> Result<Output, CallError>;
}

#[async_trait]
impl<F, R> NativeHandler for F
where
    F: Fn(NativeCall) -> R + Send + Sync,
    R: Future<Output = Result<Output, CallError>> + Send,
{
    async fn call(&self, call: NativeCall) -> Result<Output, CallError> {
        self(call).await
    }
}

impl NativePack {
    /// A pack with no tools yet. Names are checked when the host is built.
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> Self {
        let (keywords, identity, tools) = Default::default();
        Self { name: name.into(), description: description.into(), keywords, identity, tools }
    }

    /// Words in a user's message that [preload](crate::Session::preload) it.
    pub fn keywords(mut self, keywords: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.keywords.extend(keywords.into_iter().map(Into::into));
        self
    }

    /// What tells it from another pack of its name, such as a version. Its digest is of these two, so a standing
    /// approval ends when this changes.
    pub fn identity(self, identity: impl Into<Vec<u8>>) -> Self {
        Self { identity: identity.into(), ..self }
    }

    /// Adds a tool.
    pub fn tool(mut self, tool: NativeTool) -> Self {
        self.tools.push(tool);
        self
    }

    /// The same, with every tool answered by this.
    pub(crate) fn withheld(&self, refusal: &Refusal) -> Self {
        Self { tools: self.tools.iter().map(|tool| tool.clone().withheld(refusal.clone())).collect(), ..self.clone() }
    }

    /// As the registry has it, granted all that its tools use.
    pub(crate) fn granted(&self, origin: Origin) -> Result<(Pack, Grant), Error> {
        let sentence = |error: Error| Error::invalid(error.message + ".");
        let name: PackName = self.name.parse().map_err(sentence)?;
        if name.is_reserved() {
            return Err(Error::invalid(format!("`{name}` is a built-in pack's name. Choose another.")));
        }
        let mut specs = Vec::<ToolSpec>::new();
        for tool in &self.tools {
            let full = ToolName::new(&name, &tool.name).map_err(sentence)?;
            if specs.iter().any(|spec| spec.name == full) {
                return Err(Error::invalid(format!("Two tools are named {}. Rename one.", quote(full.as_str()))));
            }
            let mut spec = ToolSpec::new(full, tool.description.clone(), tool.tier);
            (spec.params, spec.capabilities) = (tool.params.clone(), tool.capabilities.clone());
            (spec.output_cap, spec.retry, spec.polling) = (tool.output_cap, tool.retry, tool.polling);
            specs.push(spec);
        }
        let digest = Sha256::new_with_prefix(name.as_str()).chain_update([0]).chain_update(&self.identity).finalize();
        let mut manifest = Manifest::of_tools(name, self.description.clone(), specs);
        manifest.keywords.clone_from(&self.keywords);
        let grant = Grant::as_requested(&manifest, manifest.highest_tier());
        let code = self.tools.iter().map(|tool| tool.code.clone()).collect();
        Ok((Pack::of_native(manifest, code, origin, format!("{digest:x}")), grant))
    }
}

impl NativeTool {
    /// A tool with no parameters and no capabilities.
    pub fn new<F, R>(name: impl Into<String>, description: impl Into<String>, tier: Tier, code: F) -> Self
    where
        F: Fn(NativeCall) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Output, CallError>> + Send,
    {
        Self::with_handler(name, description, tier, Arc::new(code))
    }

    /// The same, for code that is not a closure.
    pub fn with_handler(
        name: impl Into<String>,
        description: impl Into<String>,
        tier: Tier,
        handler: Arc<dyn NativeHandler>,
    ) -> Self {
        let (name, description, code) =
            (name.into(), description.into(), Implemented { handler, withheld: None, workspace: None });
        let (params, capabilities, output_cap, retry, polling) = Default::default();
        Self { name, description, tier, params, capabilities, output_cap, retry, polling, code }
    }

    /// Takes arguments that fit this JSON Schema, as far as [`Params::from_schema`] reads it.
    pub fn parameters(self, schema: &Value) -> Self {
        Self { params: Params::from_schema(schema), ..self }
    }

    /// The same, but it fills in no default: for a tool that passes its arguments on to whoever wrote the schema.
    pub fn forwarded_parameters(self, schema: &Value) -> Self {
        Self { params: Params::from_forwarded_schema(schema), ..self }
    }

    /// Gives its [`NativeCall`] one capability, written as for [`Grant::allow`]. To read files through `fs.read` it
    /// needs `tools=fs.read` and `read=.`, since a callee holds nothing that its caller does not.
    pub fn allow(self, capability: &str) -> Result<Self, Error> {
        let mut grant = Grant::new(self.tier);
        grant.allow(capability)?;
        Ok(self.capabilities(&grant.capabilities))
    }

    /// Gives it all of these.
    pub fn capabilities(self, capabilities: &Capabilities) -> Self {
        Self { capabilities: self.capabilities.union(capabilities), ..self }
    }

    /// Cuts its text at fewer characters than the host does.
    pub fn output_cap(self, characters: NonZeroUsize) -> Self {
        Self { output_cap: Some(characters), ..self }
    }

    /// Runs it again, with backoff, when it fails as `transient`. Say so only if it has then had no effect.
    pub fn retry_transient(self) -> Self {
        Self { retry: Retry::Transient, ..self }
    }

    /// Says that it is meant to be called again with the same arguments.
    pub fn polling(self) -> Self {
        Self { polling: true, ..self }
    }

    /// Keeps it off every list, and answers a call to it with this.
    pub fn withheld(mut self, refusal: Refusal) -> Self {
        self.code.withheld = Some(refusal);
        self
    }

    /// Gives it only to sessions whose root has this real path.
    pub fn only_in(mut self, workspace: impl Into<PathBuf>) -> Self {
        self.code.workspace = Some(workspace.into());
        self
    }
}

impl Implemented {
    /// Refuses the tool `name` to a session with this root, if it is withheld there.
    pub(crate) fn check_offered(&self, name: &ToolName, root: &Path) -> Result<(), Refusal> {
        if let Some(own) = self.workspace.as_ref().filter(|own| *own != root) {
            let cause = format!("{name} is only for the workspace {}", quote(&own.to_string_lossy()));
            return Err(Refusal::new(Rule::Grant, cause, "The user can add it for this one, under another name."));
        }
        self.withheld.clone().map_or(Ok(()), Err)
    }
}

impl fmt::Debug for NativeTool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NativeTool").field("name", &self.name).field("tier", &self.tier).finish_non_exhaustive()
    }
}
