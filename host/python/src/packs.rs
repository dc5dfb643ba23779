//! The packs that an embedder adds: files with their grants, and Python functions.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use pyo3::prelude::*;
use toolcrib::{Error, Grant, Limits, NativePack, NativeTool, Pack};

use crate::callbacks::run_tool;
use crate::failure::{from_json, from_name};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct PackFile {
    path: PathBuf,
    tier: String,
    allow: Vec<String>,
    settings: String,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct PythonPack {
    name: String,
    description: String,
    keywords: Vec<String>,
    version: String,
    tools: Vec<PythonTool>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct PythonTool {
    name: String,
    description: String,
    tier: String,
    parameters: String,
    allow: Vec<String>,
    output_cap: Option<NonZeroUsize>,
    retry_transient: bool,
    polling: bool,
}

impl PackFile {
    /// `allow` is read as the command line reads `--allow`.
    pub(crate) fn load(&self, limits: &Limits) -> Result<(Pack, Grant), Error> {
        fn secret(allow: &str) -> Option<&str> {
            allow.strip_prefix("secrets=").or_else(|| allow.strip_prefix("secret="))
        }
        let tier = from_name("the tier", &self.tier)?;
        let spelled_out = |mut grant: Grant| {
            let mut plain = self.allow.iter().filter(|allow| *allow != "all" && secret(allow).is_none());
            plain.try_for_each(|allow| grant.allow(allow)).map(|()| grant)
        };
        let pack = Pack::from_any_file(&self.path, &spelled_out(Grant::new(tier))?, limits)?;
        let pack = pack.with_settings(from_json("the settings", &self.settings)?)?;
        let all = self.allow.iter().any(|allow| allow == "all");
        let mut grant = spelled_out(if all { Grant::as_requested(pack.manifest(), tier) } else { Grant::new(tier) })?;
        let mut secrets = self.allow.iter().filter_map(|allow| secret(allow));
        secrets.try_for_each(|name| grant.allow_secret(pack.manifest(), name))?;
        Ok((pack, grant))
    }
}

impl PythonPack {
    pub(crate) fn native(self) -> Result<NativePack, Error> {
        let pack = NativePack::new(self.name, self.description).keywords(self.keywords).identity(self.version);
        self.tools.into_iter().try_fold(pack, |pack, tool| Ok(pack.tool(tool.native()?)))
    }
}

impl PythonTool {
    fn native(self) -> Result<NativeTool, Error> {
        let tool = NativeTool::new(self.name, self.description, from_name("the tier", &self.tier)?, run_tool);
        let tool = tool.parameters(&from_json("the parameters", &self.parameters)?);
        let tool = self.output_cap.into_iter().fold(tool, NativeTool::output_cap);
        let tool = if self.retry_transient { tool.retry_transient() } else { tool };
        let tool = if self.polling { tool.polling() } else { tool };
        self.allow.iter().try_fold(tool, |tool, capability| tool.allow(capability))
    }
}
