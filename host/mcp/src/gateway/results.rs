//! A server's answer as a tool's result.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents, ServerResult};
use toolcrib::{CallError, Error, Output};

/// `notes` are the sandbox's, which often explain a failure, or an empty result. It is asked whether to repeat any.
pub(super) fn output(answer: ServerResult, notes: impl FnOnce(bool) -> Vec<String>) -> Result<Output, CallError> {
    let CallToolResult { content, structured_content: data, is_error, .. } = match answer {
        ServerResult::CallToolResult(result) => result,
        ServerResult::EmptyResult(_) => CallToolResult::success(Vec::new()),
        ServerResult::InputRequiredResult(_) | ServerResult::CreateTaskResult(_) => {
            let cause = "The server wants to ask for more, or to answer later. The gateway offers neither.";
            return Err(Error::failed(cause).into());
        }
        _ => return Err(Error::failed("The server's answer is not a tool's result.").into()),
    };
    let (mut output, mut texts) = (Output::default(), Vec::new());
    for block in content {
        match block {
            ContentBlock::Text(block) => texts.push(block.text),
            ContentBlock::Image(image) => match BASE64_STANDARD.decode(image.data.trim()) {
                Ok(bytes) if IMAGES.contains(&image.mime_type.as_str()) => {
                    output = output.with_image(image.mime_type, bytes);
                }
                _ => texts.push(left_out("An image that models cannot read")),
            },
            ContentBlock::Resource(embedded) => texts.push(match embedded.resource {
                ResourceContents::TextResourceContents { uri, text, .. } => format!("{uri}\n{text}"),
                _ => left_out("A binary resource"),
            }),
            ContentBlock::ResourceLink(link) => texts.push(format!("{}: {}", link.name, link.uri)),
            ContentBlock::Audio(_) => texts.push(left_out("Audio")),
            _ => texts.push(left_out("Content of an unknown kind")),
        }
    }
    output.data = data.map(|data| data.to_string());
    texts.extend(output.data.clone().filter(|_| texts.is_empty()));
    if is_error == Some(true) {
        texts.extend(texts.is_empty().then(|| "The tool failed, and did not say why.".to_owned()));
        let mut error = CallError::from(Error::failed([texts, notes(true)].concat().join("\n")));
        error.data = output.data;
        return Err(error);
    }
    output.text = [texts, notes(false)].concat().join("\n");
    Ok(output)
}

const IMAGES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

fn left_out(what: &str) -> String {
    format!("[{what} is left out.]")
}
