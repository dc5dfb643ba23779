//! The model that packs may use.

mod endpoint;
mod wire;

use std::time::{Duration, Instant};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolcrib_policy::{Error, Span};

pub(crate) use self::endpoint::Endpoint;
use crate::AuditKind;
use crate::frame::Frame;

pub(crate) const HOW_TO_SET: &str = "The user can set one under [model] in Toolcrib's config.";
const USUAL_TIME: Duration = Duration::from_secs(300);
const LONGEST_TIME: Duration = Duration::from_secs(3600);

/// A language model, for the packs that were granted `model`. They never see its key. One that is given to a host
/// takes the place of the config's `[model]`.
///
/// ```
/// use toolcrib::{Chat, Completion, Error, Message, Model, async_trait};
///
/// struct Parrot;
///
/// #[async_trait]
/// impl Model for Parrot {
///     async fn complete(&self, chat: &Chat) -> Result<Completion, Error> {
///         match chat.messages.last() {
///             Some(Message::User { text, .. }) => Ok(Completion::new(text)),
///             _ => Err(Error::invalid("The last message must be a user's.")),
///         }
///     }
/// }
/// ```
#[async_trait]
pub trait Model: Send + Sync {
    /// Answers without blocking the thread. The future is dropped if the call is cancelled or its time runs out.
    async fn complete(&self, chat: &Chat) -> Result<Completion, Error>;
}

/// What a pack asks of the model. The secrets that its session knows are redacted from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Chat {
    /// The conversation, oldest first.
    pub messages: Vec<Message>,
    /// The tools that the model may ask for.
    pub tools: Vec<OfferedTool>,
    /// A JSON Schema that the answer should fit.
    pub json_schema: Option<Value>,
    /// The most tokens to write.
    pub max_tokens: Option<u32>,
    /// How freely to choose them.
    pub temperature: Option<f32>,
}

/// One turn of a [`Chat`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each field is what its name says")]
pub enum Message {
    /// Instructions.
    #[non_exhaustive]
    System { text: String },
    /// What the model is to answer.
    #[non_exhaustive]
    User { text: String },
    /// What it said before, and the tools that it asked for.
    #[non_exhaustive]
    Assistant { text: String, calls: Vec<ToolCall> },
    /// The result of one of those.
    #[non_exhaustive]
    Tool { call_id: String, text: String },
}

/// A tool that a [`Chat`] offers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OfferedTool {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: String,
    /// A JSON Schema of its arguments.
    pub parameters: Value,
}

/// A call that the model asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// What its result will be given under.
    pub id: String,
    /// The tool.
    pub name: String,
    /// JSON, as the model wrote it.
    pub arguments: String,
}

/// The model's answer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Completion {
    /// What it said.
    pub text: String,
    /// The tools that it asks for.
    pub calls: Vec<ToolCall>,
    /// Whether it stopped at the limit on tokens.
    pub cut: bool,
    /// Tokens in and out, if known.
    pub tokens: Option<(u64, u64)>,
}

impl ToolCall {
    /// A call of the tool `name`.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self { id: id.into(), name: name.into(), arguments: arguments.into() }
    }
}

impl Completion {
    /// An answer that is only text. Set the other fields as they apply.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// The call's own model or the host's, if the call may use it.
pub(crate) fn model_for(frame: &Frame) -> Result<&dyn Model, Error> {
    frame.authority.check_model()?;
    frame
        .top
        .model
        .as_deref()
        .or(frame.session().host().0.model.as_deref())
        .ok_or_else(|| Error::failed(format!("{} needs a model, and this host has none. {HOW_TO_SET}", frame.name())))
}

pub(crate) async fn complete(frame: &Frame, mut chat: Chat, time: Option<Duration>) -> Result<Completion, Error> {
    frame.check_not_ended()?;
    let (model, redactor) = (model_for(frame)?, &frame.session().0.redactor);
    for message in &mut chat.messages {
        let (Message::System { text } | Message::User { text } | Message::Tool { text, .. }) = message else {
            if let Message::Assistant { text, calls } = message {
                calls.iter_mut().map(|call| &mut call.arguments).chain([text]).for_each(|text| redactor.redact(text));
            }
            continue;
        };
        redactor.redact(text);
    }
    let (time, started) = (time.unwrap_or(USUAL_TIME).min(LONGEST_TIME), Instant::now());
    let _paused = frame.top.idle.pause();
    let late = |_| Error::timeout(format!("The model did not answer in {}.", Span(time)));
    let completion = tokio::time::timeout(time, model.complete(&chat)).await.map_err(late)??;
    frame.recorder.record(|| AuditKind::Completed { tokens: completion.tokens, duration: started.elapsed() });
    Ok(completion)
}
