//! Tools and results in MCP's shapes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock, Implementation, MetaObject, Tool, ToolAnnotations};
use toolcrib::{CallError, Output, Tier, ToolInfo, json};

pub(crate) fn implementation() -> Implementation {
    Implementation::new("toolcrib", env!("CARGO_PKG_VERSION"))
}

/// With no handshake, each result says who gave it.
pub(crate) fn signature() -> MetaObject {
    MetaObject([("io.modelcontextprotocol/serverInfo".to_owned(), json!(implementation()))].into_iter().collect())
}

pub(crate) fn sign(response: &mut CallToolResponse) {
    match response {
        CallToolResponse::Complete(result) => result.meta = Some(signature()),
        CallToolResponse::InputRequired(result) => result.meta = Some(signature()),
        _ => {}
    }
}

pub(crate) fn tool(info: ToolInfo) -> Tool {
    let mut annotations = ToolAnnotations::new().read_only(info.tier == Tier::Safe).open_world(info.open_world);
    annotations.destructive_hint = info.is_destructive();
    Tool::new(info.wire_name, info.description, info.parameters).annotate(annotations)
}

/// A failure is a result too, so that the model reads it and can try something else.
pub(crate) fn result(outcome: Result<Output, CallError>, structured: bool) -> CallToolResult {
    let (mut result, data) = match outcome {
        Ok(Output { text, data, images, .. }) => {
            // Model APIs reject an empty text block.
            let text = match text {
                text if !text.trim().is_empty() => Some(text),
                _ => images.is_empty().then(|| "(no output)".to_owned()),
            };
            let images = images
                .into_iter()
                .map(|image| ContentBlock::image(BASE64_STANDARD.encode(image.bytes), image.media_type));
            (CallToolResult::success(text.map(ContentBlock::text).into_iter().chain(images).collect()), data)
        }
        Err(error) => (CallToolResult::error(vec![ContentBlock::text(error.for_model())]), error.data),
    };
    result.structured_content = data.filter(|_| structured).and_then(|data| data.parse().ok());
    result
}
