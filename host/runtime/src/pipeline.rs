//! The one path that every call takes, whoever makes it.
//!
//! name and dialect → mode and grant → arguments → rules → hooks → slot → instance → run → retry → cap and save →
//! audit

mod attempts;
mod followers;
mod passage;

use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use toolcrib_policy::{Error, Span};

pub(crate) use self::attempts::run_instance;
use self::passage::Passage;
use crate::approval::Asking;
use crate::frame::{Frame, IdleClock, Top, cancelled};
use crate::listing::check_depth;
use crate::{Call, CallError, Output, Session, results};

/// The longest that a sub-agent's call may go without progress, however high `idle` is.
const SUB_AGENT_IDLE: Duration = Duration::from_secs(15 * 60);

type Outcome = Result<Output, CallError>;

pub(crate) async fn call_top_level(session: &Session, call: Call) -> Outcome {
    call_from(None, session, call).await
}

/// A top-level call that `frame` makes and waits for, in its own session or in a sub-session. It has that session's
/// authority instead of the frame's, and all that the frame's own caller brought.
pub(crate) fn dispatch(
    frame: Arc<Frame>,
    session: Session,
    tool: String,
    arguments: Value,
) -> Pin<Box<dyn Future<Output = Outcome> + Send>> {
    Box::pin(async move {
        if let Some(near) = frame.upstream() {
            return near.dispatch(&frame, tool, &arguments).await;
        }
        check_depth(frame.dispatchers().count() + 1, frame.limits())?;
        let (top, mut call) = (&frame.top, Call::new(tool, arguments).cancel_with(frame.top.cancel.clone()));
        (call.progress, call.model, call.context) = (top.progress.clone(), top.model.clone(), top.context.clone());
        // It has a clock of its own.
        let _paused = top.idle.pause();
        frame.note_effect();
        call_from(Some(&frame), &session, call).await
    })
}

async fn call_from(dispatcher: Option<&Arc<Frame>>, session: &Session, call: Call) -> Outcome {
    let Call { tool, arguments, cancel, progress, patience, approver, model, context, unlisted } = call;
    let mut passage = Passage::new(session, &tool, None);
    passage.unlisted = unlisted;
    passage.is_the_models = dispatcher.is_none_or(|frame| frame.session().id() != session.id());
    let mut idle = session.host().config().limits.idle;
    if dispatcher.is_some() && passage.is_the_models {
        idle = Span(idle.0.min(SUB_AGENT_IDLE));
    }
    let top = Arc::new(Top {
        id: passage.recorder.call,
        cancel: cancel.map(|token| token.child_token()).unwrap_or_default(),
        slot: dispatcher.map(|frame| frame.top.slot.clone()).unwrap_or_default(),
        dispatcher: dispatcher.cloned(),
        idle: IdleClock::new(idle),
        progress,
        patience,
        model,
        context,
        asking: dispatcher.map_or_else(|| Asking::new(approver), |frame| frame.top.asking.clone()),
        declined: dispatcher.map(|frame| frame.top.declined.clone()).unwrap_or_default(),
        changes: Default::default(),
        notes: Default::default(),
        stopped_for: Default::default(),
    });
    // The guest has a thread of its own, which would not notice this future being dropped.
    let _cancel_on_drop = top.cancel.clone().drop_guard();
    let mut outcome = tokio::select! {
        biased;
        () = top.cancel.cancelled() => Err(cancelled().into()),
        () = session.0.closed.cancelled() => Err(Error::failed("The session was closed.").into()),
        outcome = passage.run(tool, arguments, &top, None) => outcome,
    };
    if let (Ok(_), Some(frame)) = (&outcome, &passage.frame) {
        followers::follow(frame).await;
    }
    if let Some(frame) = dispatcher {
        frame.top.changes.lock().extend(top.changes.lock().iter());
    }
    if let Some(spoken) = &passage.spoken {
        spoken.answer(passage.frame.as_deref(), &mut outcome);
    }
    if let (Err(_), Some(why)) = (&outcome, top.stopped_for.get()) {
        outcome = Err(why.clone().into());
    }
    // Otherwise the model would take the failure to mean that nothing happened, and do it again.
    if let (Err(error), [.., last]) = (&mut outcome, &top.changes.lock()[..]) {
        error.message += &format!("\n[It had already changed files, last in change {last}.]");
    }
    for note in top.notes.lock().drain(..) {
        *results::text_of(&mut outcome) += &format!("\n[{note}]");
    }
    passage.end(outcome)
}

/// Boxed, since a guest's import calls back into the pipeline that runs it.
pub(crate) fn call_nested(
    caller: Arc<Frame>,
    tool: String,
    arguments: Value,
) -> Pin<Box<dyn Future<Output = Outcome> + Send>> {
    Box::pin(async move {
        if let Some(near) = caller.upstream() {
            return near.call(&caller, tool, &arguments).await;
        }
        let mut passage = Passage::new(caller.session(), &tool, Some(&caller));
        let outcome = passage.run(tool, arguments, &caller.top, Some(&caller)).await;
        caller.top.idle.restart();
        passage.end(outcome)
    })
}
