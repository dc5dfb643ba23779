//! `toolcrib:pack/model`.

use std::time::Duration;

use serde_json::Value;
use toolcrib_policy::Error;
use wasmtime::Result;
use wasmtime::component::Resource;

use super::Fault;
use super::bindings::toolcrib::pack::model as api;
use super::held::Held;
use crate::guest::Context;
use crate::model::{self, Chat, Completion, Message, OfferedTool, ToolCall};

pub type HeldChat = Held<Draft>;
pub type HeldCompletion = Held<Completion>;

/// A chat as a pack builds it. Schemas stay text until it is sent, since parsed JSON takes many times the room.
#[derive(Default)]
pub struct Draft {
    chat: Chat,
    tools: Vec<[String; 3]>,
    schema: Option<String>,
    time: Option<Duration>,
}

const MOST_SCHEMA_BYTES: usize = 1 << 20;

impl Draft {
    fn finished(&self) -> Result<Chat, Error> {
        let schemas = self.tools.iter().map(|[.., schema]| schema).chain(&self.schema);
        if schemas.map(String::len).sum::<usize>() > MOST_SCHEMA_BYTES {
            return Err(Error::limit("A chat's schemas may be 1 MiB in all. Offer fewer tools."));
        }
        let parse = |schema: &String| {
            schema.parse::<Value>().map_err(|error| Error::invalid(format!("A chat's schema is not JSON: {error}.")))
        };
        let offer = |[name, description, schema]: &[String; 3]| {
            Ok(OfferedTool { name: name.clone(), description: description.clone(), parameters: parse(schema)? })
        };
        let tools = self.tools.iter().map(offer).collect::<Result<_, Error>>()?;
        Ok(Chat { tools, json_schema: self.schema.as_ref().map(parse).transpose()?, ..self.chat.clone() })
    }
}

fn size(calls: &[ToolCall]) -> usize {
    calls.iter().map(|call| size_of::<ToolCall>() + call.id.len() + call.name.len() + call.arguments.len()).sum()
}

impl api::Host for Context {
    fn available(&mut self) -> Result<bool> {
        Ok(model::model_for(self.frame()).is_ok())
    }

    async fn complete(&mut self, handle: Resource<HeldChat>) -> Result<Resource<HeldCompletion>, Fault> {
        let (frame, draft) = (self.frame().clone(), &self.handles.get(&handle)?.value);
        let (chat, time) = (draft.finished()?, draft.time);
        let completion = model::complete(&frame, chat, time).await?;
        let bytes = completion.text.len() + size(&completion.calls);
        self.hold(completion, bytes).map_err(Fault::Trap)
    }
}

impl api::HostChat for Context {
    fn new(&mut self) -> Result<Resource<HeldChat>> {
        self.hold(Draft::default(), 0)
    }

    fn assistant(&mut self, handle: Resource<HeldChat>, text: String, calls: Vec<api::ToolCall>) -> Result<()> {
        let calls: Vec<_> = calls.into_iter().map(|call| ToolCall::new(call.id, call.name, call.arguments)).collect();
        let bytes = text.len() + size(&calls);
        self.change(&handle, bytes, |draft| draft.chat.messages.push(Message::Assistant { text, calls }))
    }

    super::held::setters! { HeldChat, draft:
        fn system(text: String) text.len() => draft.chat.messages.push(Message::System { text });
        fn user(text: String) text.len() => draft.chat.messages.push(Message::User { text });
        fn tool_result(call_id: String, text: String) call_id.len() + text.len()
            => draft.chat.messages.push(Message::Tool { call_id, text });
        fn tool(name: String, description: String, schema: String) name.len() + description.len() + schema.len()
            => draft.tools.push([name, description, schema]);
        fn json_schema(schema: String) schema.len() => draft.schema = Some(schema);
        fn max_tokens(count: u32) 0 => draft.chat.max_tokens = Some(count);
        fn temperature(value: f32) 0 => draft.chat.temperature = Some(value);
        fn timeout(milliseconds: u64) 0 => draft.time = Some(Duration::from_millis(milliseconds));
    }

    fn drop(&mut self, handle: Resource<HeldChat>) -> Result<()> {
        self.release(handle).map(drop)
    }
}

impl api::HostCompletion for Context {
    fn text(&mut self, handle: Resource<HeldCompletion>) -> Result<String> {
        Ok(self.handles.get(&handle)?.value.text.clone())
    }

    fn calls(&mut self, handle: Resource<HeldCompletion>) -> Result<Vec<api::ToolCall>> {
        let calls = self.handles.get(&handle)?.value.calls.iter().cloned();
        Ok(calls.map(|ToolCall { id, name, arguments }| api::ToolCall { id, name, arguments }).collect())
    }

    fn cut(&mut self, handle: Resource<HeldCompletion>) -> Result<bool> {
        Ok(self.handles.get(&handle)?.value.cut)
    }

    fn tokens(&mut self, handle: Resource<HeldCompletion>) -> Result<Option<(u64, u64)>> {
        Ok(self.handles.get(&handle)?.value.tokens)
    }

    fn drop(&mut self, handle: Resource<HeldCompletion>) -> Result<()> {
        self.release(handle).map(drop)
    }
}
