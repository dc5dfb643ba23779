//! One run of a native tool.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::Value;
use tokio::sync::oneshot;
use toolcrib_egress::Task;
use toolcrib_policy::{Error, Tier, ToolName, quote};

use super::NativeHandler;
use crate::frame::{Frame, cancelled};
use crate::imports::wit;
use crate::{CallError, Output, Session, pipeline, processes, results};

/// What a native tool is called with. Whatever it does through this is held to the call's authority, and fails
/// once the call has ended.
#[derive(Clone)]
pub struct NativeCall {
    pub(super) frame: Arc<Frame>,
    arguments: Arc<Value>,
}

impl NativeCall {
    /// The tool that was called.
    pub fn tool(&self) -> &ToolName {
        self.frame.name()
    }

    /// Its tier.
    pub fn tier(&self) -> Tier {
        self.frame.authority.tier()
    }

    /// An object, coerced and checked by the tool's schema, with defaults filled in.
    pub fn arguments(&self) -> &Value {
        &self.arguments
    }

    /// The session that it runs in. A call made on that is a top-level one, with the session's whole authority.
    pub fn session(&self) -> &Session {
        self.frame.session()
    }

    /// What the top-level call was given by [`Call::context`](crate::Call::context), if it is of this type.
    pub fn context<T: Any>(&self) -> Option<&T> {
        self.frame.top.context.as_deref()?.downcast_ref()
    }

    /// Whether a person approved this call.
    pub fn is_approved(&self) -> bool {
        self.frame.approved.load(Relaxed)
    }

    /// Whether the call was cancelled or has ended. This is for work on another thread, which is not dropped with it.
    pub fn is_cancelled(&self) -> bool {
        self.frame.has_ended()
    }

    /// Tells the caller how far the work is, and restarts the no-progress clock.
    pub fn progress(&self, message: &str, done: u64, total: Option<u64>) {
        self.frame.report_progress(message.to_owned(), done, total);
    }

    /// Calls another tool, which holds nothing that this call does not.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Output, CallError> {
        let nested = pipeline::call_nested(self.frame.clone(), tool.to_owned(), arguments);
        tokio::select! {
            biased;
            () = self.frame.top.cancel.cancelled() => Err(cancelled().into()),
            outcome = nested => outcome,
        }
    }

    /// Asks the user, who is told which pack asks. The answer is one of `options` or their own words, and grants
    /// nothing.
    pub async fn ask(&self, question: &str, options: &[String]) -> Result<String, Error> {
        self.frame.inquire(question, options).await
    }

    /// Waits for something outside the host, with the call's slot given up and its no-progress clock stopped.
    /// So calls to a service that hangs hold up no other. Bound their number and their time yourself.
    pub async fn wait_aside<T>(&self, wait: impl Future<Output = T>) -> T {
        let top = &self.frame.top;
        // A nested call has a thread, and keeps the slot that accounts for it.
        let (_aside, _paused) = (self.frame.caller.is_none().then(|| top.slot.step_aside()), top.idle.pause());
        wait.await
    }

    /// The one value of this type that the session keeps for this pack and this authority, such as a connection.
    /// It is dropped when the mode changes, the pack is withdrawn or the session ends.
    pub fn kept<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.session().0.kept.get(&self.frame)
    }

    /// A variable of the host's that the call was granted.
    pub fn variable(&self, name: &str) -> Result<Option<String>, Error> {
        processes::variable(&self.frame, name)
    }

    /// A secret that is kept for this pack, or for any, and for `host`, or for any. It is redacted from now on.
    pub fn secret(&self, name: &str, host: Option<&str>) -> Result<String, Error> {
        let (session, pack) = (self.session(), self.tool().pack());
        let found = session.host().0.secrets.as_ref().map(|source| source.find(pack, name, host.unwrap_or_default()));
        let found = found.transpose()?.flatten().ok_or_else(|| {
            Error::failed(format!(
                "{} needs the secret {}, which is not set. The user can run `toolcrib secret set {name} --pack {pack}`.",
                self.tool(),
                quote(name)
            ))
        })?;
        session.redact(&found.value);
        Ok(found.value)
    }
}

impl fmt::Debug for NativeCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NativeCall").field("tool", self.tool()).finish_non_exhaustive()
    }
}

/// Runs the tool once, on a task of its own: a panic stays there, and it never has a guest's thread.
pub(crate) async fn run(
    handler: &Arc<dyn NativeHandler>,
    frame: &Arc<Frame>,
    arguments: &str,
) -> Result<Output, CallError> {
    frame.top.idle.restart();
    frame.tally.attempts.fetch_add(1, Relaxed);
    let call = NativeCall { frame: frame.clone(), arguments: Arc::new(arguments.parse().unwrap_or_default()) };
    let (handler, (done, outcome)) = (handler.clone(), oneshot::channel());
    let _running = Task::spawn(async move { drop(done.send(handler.call(call).await)) });
    let outcome = tokio::select! {
        biased;
        outcome = outcome => outcome.map_err(|_| Error::failed(format!("{} crashed.", frame.name())))?,
        error = frame.top.idle.expired() => return Err(error.into()),
    };
    let returned = outcome.map(Into::into).map_err(|CallError { kind, message, rule, data, .. }| {
        let mut error = Error::new(kind, message);
        error.rule = rule;
        frame.note_refusal(&error);
        wit::Error { kind: kind.into(), message: error.message, data }
    });
    results::finish(frame, Ok(returned))
}
