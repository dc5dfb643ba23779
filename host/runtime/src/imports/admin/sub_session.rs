//! `toolcrib:pack/admin`: sub-sessions.

use serde_json::Value;
use toolcrib_policy::AdminArea;
use wasmtime::component::Resource;

use super::{Fault, api, wit};
use crate::guest::Context;
use crate::session::SubAgent;

impl api::HostSubSession for Context {
    fn mode(&mut self, handle: Resource<SubAgent>, mode: String) -> Result<(), Fault> {
        Ok(self.handles.get_mut(&handle)?.narrow_mode(&mode)?)
    }

    fn only_tools(&mut self, handle: Resource<SubAgent>, patterns: Vec<String>) -> Result<(), Fault> {
        Ok(self.handles.get_mut(&handle)?.narrow_tools(&patterns)?)
    }

    fn tools(&mut self, handle: Resource<SubAgent>) -> Result<Vec<api::ToolInfo>, Fault> {
        Ok(self.handles.get(&handle)?.tools().into_iter().map(Into::into).collect())
    }

    async fn call(
        &mut self,
        handle: Resource<SubAgent>,
        tool: String,
        arguments: String,
    ) -> Result<wit::Output, Fault> {
        self.admin(AdminArea::Dispatch)?;
        let (frame, arguments) = (self.frame().clone(), self.as_arguments(arguments)?);
        let agent = self.handles.get(&handle)?;
        Ok(agent.call(frame, tool, arguments).await.map_err(Fault::Callee)?.into())
    }

    fn drop(&mut self, handle: Resource<SubAgent>) -> wasmtime::Result<()> {
        Ok(self.handles.delete(handle).map(drop)?)
    }
}

impl Context {
    /// What is not JSON goes on as text, for the pipeline to turn away and record. Nothing at all is no arguments.
    pub(super) fn as_arguments(&self, text: String) -> Result<Value, Fault> {
        self.frame().check_argument_text(&text)?;
        Ok(if text.trim().is_empty() { Value::Null } else { text.parse().unwrap_or(Value::String(text)) })
    }
}
