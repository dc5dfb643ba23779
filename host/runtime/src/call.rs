//! A call, and what comes of it.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio_util::sync::CancellationToken;
use toolcrib_policy::{Error, ErrorKind, Rule};

use crate::{Approver, Model};

pub(crate) type ProgressSink = Arc<dyn Fn(Progress) + Send + Sync>;

/// A request to run a tool.
#[must_use]
pub struct Call {
    pub(crate) tool: String,
    pub(crate) arguments: Value,
    pub(crate) cancel: Option<CancellationToken>,
    pub(crate) progress: Option<ProgressSink>,
    pub(crate) patience: Option<Duration>,
    pub(crate) approver: Option<Arc<dyn Approver>>,
    pub(crate) model: Option<Arc<dyn Model>>,
    pub(crate) context: Option<Arc<dyn Any + Send + Sync>>,
    pub(crate) unlisted: Option<crate::registry::Tool>,
}

/// How far a tool has got, in its own words.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing.
    pub message: String,
    /// How much is done.
    pub done: u64,
    /// Out of how much, if it knows.
    pub total: Option<u64>,
}

/// A tool's result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// For the model. Past the cap it is cut, and says how to get the rest.
    pub text: String,
    /// A valid JSON document, for programs.
    pub data: Option<String>,
    /// Pictures for the model.
    pub images: Vec<Image>,
}

/// A picture whose first bytes agree with its type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// `image/png`, `image/jpeg`, `image/gif` or `image/webp`.
    pub media_type: String,
    /// The file.
    pub bytes: Vec<u8>,
}

/// Why a call gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct CallError {
    /// Its kind.
    pub kind: ErrorKind,
    /// For the model: the cause, and what to try next.
    pub message: String,
    /// The rule, if the host refused the call or the last thing that a denied tool tried.
    pub rule: Option<Rule>,
    /// A valid JSON document, for programs.
    pub data: Option<String>,
    /// False if the call was turned away for its name, its arguments or a rule, before any pack code ran.
    pub ran: bool,
    /// Whether there was no tool of the name that was called. A name in the arguments of `tools.call` does not count.
    pub is_unknown_tool: bool,
}

impl Call {
    /// A call to the tool of this full name or wire name. The arguments are an object, or a string that holds one.
    pub fn new(tool: impl Into<String>, arguments: Value) -> Self {
        let (cancel, progress, patience, approver, model, context, unlisted) = Default::default();
        Self { tool: tool.into(), arguments, cancel, progress, patience, approver, model, context, unlisted }
    }

    /// Ends the call when `token` is cancelled, whether it is queued, parked or running.
    pub fn cancel_with(mut self, token: CancellationToken) -> Self {
        self.cancel = Some(token);
        self
    }

    /// Passes the tool's progress to `sink`, which runs on the guest's thread and must not block.
    pub fn on_progress(mut self, sink: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.progress = Some(Arc::new(sink));
        self
    }

    /// Sends this call's questions to `approver`, instead of the session's.
    pub fn approver(mut self, approver: Arc<dyn Approver>) -> Self {
        self.approver = Some(approver);
        self
    }

    /// Gives this call's packs `model`, instead of the host's. They still need the grant.
    pub fn model(mut self, model: Arc<dyn Model>) -> Self {
        self.model = Some(model);
        self
    }

    /// Carries a value of yours, such as who the call is for, to each native tool that it reaches. They find it in
    /// [`NativeCall::context`](crate::NativeCall::context).
    pub fn context(mut self, value: impl Any + Send + Sync) -> Self {
        self.context = Some(Arc::new(value));
        self
    }

    /// Tells the tool how long its caller is likely to wait. The host does not enforce it.
    pub fn patience(mut self, time: Duration) -> Self {
        self.patience = Some(time);
        self
    }
}

impl Output {
    /// The same with data for programs.
    #[must_use]
    pub fn with_data(self, data: &Value) -> Self {
        Self { data: Some(data.to_string()), ..self }
    }

    /// The same with one more picture. The host refuses one whose bytes are not of its type.
    #[must_use]
    pub fn with_image(mut self, media_type: impl Into<String>, bytes: Vec<u8>) -> Self {
        self.images.push(Image { media_type: media_type.into(), bytes });
        self
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Output {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl CallError {
    /// What to give a model in place of a result: the kind, and then the message.
    pub fn for_model(&self) -> String {
        format!("{}: {self}", self.kind)
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("tool", &self.tool).finish_non_exhaustive()
    }
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        let Error { kind, message, rule, .. } = error;
        Self { kind, message, rule, data: None, ran: false, is_unknown_tool: false }
    }
}
