//! Using the model.

use toolcrib_sdk::Result;
use toolcrib_sdk::model::{self, Chat, ToolCall};

/// Sends a chat with every kind of message, which ends with the user's `text`, and shows all of the answer.
pub(crate) fn complete(text: &str) -> Result<String> {
    let chat = Chat::new();
    chat.system("Be brief.");
    chat.assistant("", &[ToolCall { id: "1".into(), name: "clock".into(), arguments: "{}".into() }]);
    chat.tool_result("1", "noon");
    chat.user(text);
    chat.tool("clock", "Tells the time", r#"{"type": "object"}"#);
    chat.max_tokens(50);
    let answer = model::complete(&chat)?;
    let calls: Vec<_> = answer.calls().into_iter().map(|call| call.name).collect();
    Ok(format!("{} {calls:?} {} {:?}", answer.text(), answer.cut(), answer.tokens()))
}
