//! Chats as OpenAI's chat completions have them.

use serde_json::{Value, json};

use super::{Chat, Completion, Message, OfferedTool, ToolCall};

pub(super) fn request(model: &str, chat: &Chat) -> Value {
    let tool = |OfferedTool { name, description, parameters }: &OfferedTool| json!({ "type": "function", "function": { "name": name, "description": description, "parameters": parameters } });
    let format = |schema| json!({ "type": "json_schema", "json_schema": { "name": "answer", "schema": schema } });
    let mut body = json!({
        "model": model,
        "messages": chat.messages.iter().map(message).collect::<Value>(),
        "tools": (!chat.tools.is_empty()).then(|| chat.tools.iter().map(tool).collect::<Value>()),
        "response_format": chat.json_schema.as_ref().map(format),
        "max_tokens": chat.max_tokens,
        "temperature": chat.temperature,
    });
    body.as_object_mut().into_iter().for_each(|body| body.retain(|_, value| !value.is_null()));
    body
}

fn message(message: &Message) -> Value {
    let call = |ToolCall { id, name, arguments }: &ToolCall| json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments } });
    match message {
        Message::System { text } => json!({ "role": "system", "content": text }),
        Message::User { text } => json!({ "role": "user", "content": text }),
        Message::Assistant { text, calls } if calls.is_empty() => json!({ "role": "assistant", "content": text }),
        Message::Assistant { text, calls } => {
            json!({ "role": "assistant", "content": text, "tool_calls": calls.iter().map(call).collect::<Value>() })
        }
        Message::Tool { call_id, text } => json!({ "role": "tool", "tool_call_id": call_id, "content": text }),
    }
}

/// Takes out, or renames, the option that a refusal names: servers differ in which they have. False if it names none.
pub(super) fn give_way(body: &mut Value, refusal: &str) -> bool {
    let Some(body) = body.as_object_mut() else { return false };
    let options = [
        ("max_tokens", "max_completion_tokens"),
        ("temperature", "temperature"),
        ("response_format", "response_format"),
        ("response_format", "json_schema"),
    ];
    let Some((option, named)) =
        options.into_iter().find(|(option, named)| body.contains_key(*option) && refusal.contains(named))
    else {
        return false;
    };
    let value = body.shift_remove(option);
    body.extend(value.filter(|_| option == "max_tokens").map(|value| (named.to_owned(), value)));
    true
}

/// None if it is not a completion.
pub(super) fn completion(answer: &Value) -> Option<Completion> {
    let choice = &answer["choices"][0];
    let message = choice.get("message").filter(|message| message.is_object())?;
    let text = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().or(message["refusal"].as_str()).unwrap_or_default().to_owned(),
    };
    // A server with no parser for its model's reasoning leaves that at the start.
    let thought = text.trim_start().strip_prefix("<think>").map(|rest| rest.split_once("</think>").unwrap_or_default());
    let text = thought.map_or(&text[..], |(_, said)| said.trim_start()).to_owned();
    let call = |(at, call): (usize, &Value)| {
        let arguments = &call["function"]["arguments"];
        Some(ToolCall {
            id: call["id"].as_str().map_or_else(|| format!("call_{at}"), str::to_owned),
            name: call["function"]["name"].as_str()?.to_owned(),
            arguments: arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned),
        })
    };
    let calls = message["tool_calls"].as_array().into_iter().flatten().enumerate().map(call).collect::<Option<_>>()?;
    let tokens = answer["usage"]["prompt_tokens"].as_u64().zip(answer["usage"]["completion_tokens"].as_u64());
    Some(Completion { text, calls, cut: choice["finish_reason"] == "length", tokens })
}

/// What an answer that is no completion says.
pub(super) fn complaint(answer: &[u8]) -> String {
    let parsed: Value = serde_json::from_slice(answer).unwrap_or_default();
    let said = [&parsed["error"]["message"], &parsed["error"], &parsed["message"]].into_iter().find_map(Value::as_str);
    said.map_or_else(|| String::from_utf8_lossy(answer).into_owned(), str::to_owned)
}
