//! The `toolcrib` crate as an embedder uses it.

mod listing;
mod model;
mod native;
mod sessions;
mod tenants;

use toolcrib::{NativeCall, NativePack, NativeTool, Tier};

use crate::support::{Agent, Project, json};

/// A tool that says its `text` so many `times`.
fn echo(name: &str, tier: Tier) -> NativeTool {
    let code = async |call: NativeCall| {
        let (text, times) = (&call.arguments()["text"], &call.arguments()["times"]);
        Ok(text.as_str().unwrap().repeat(times.as_u64().unwrap() as usize).into())
    };
    let properties =
        json!({ "text": { "type": "string" }, "times": { "type": "integer", "minimum": 0, "default": 1 } });
    NativeTool::new(name, "Says it", tier, code)
        .parameters(&json!({ "type": "object", "properties": properties, "required": ["text"] }))
}

fn own(tools: impl IntoIterator<Item = NativeTool>) -> NativePack {
    tools.into_iter().fold(NativePack::new("own", "The embedder's tools"), NativePack::tool)
}

impl Project {
    fn with_native(&self, tools: impl IntoIterator<Item = NativeTool>) -> Agent {
        self.agent_on(|host| host.native(own(tools)), |session| session)
    }
}
