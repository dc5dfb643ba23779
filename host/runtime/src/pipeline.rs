//! The one path that every call takes, whoever makes it.
//!
//! name and dialect → mode and grant → arguments → rules → hooks → slot → instance → run → retry → cap and save →
//! audit

mod followers;

use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use serde_json::Value;
use toolcrib_egress::Task;
use toolcrib_policy::{Error, ErrorKind, Lifetime, Origin, Retry, Span, check_arguments};

use crate::approval::Asking;
use crate::audit::Recorder;
use crate::dialect::{Spoken, Translated};
use crate::frame::{Frame, IdleClock, Top, cancelled};
use crate::listing::{check_depth, unwrap_dispatch};
use crate::registry::Tool;
use crate::{
    AuditKind, Call, CallError, Dialect, Output, Session, guest, hooks, native, remote, repeats, results, rules,
};

/// The waits before each retry of a `transient` failure.
const BACKOFF: [Duration; 3] = [Duration::from_millis(50), Duration::from_millis(200), Duration::from_millis(800)];
const LONGEST_NAME_RECORDED: usize = 100;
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

/// One call on its way through. Dropping it records the call's end, however that came.
struct Passage {
    recorder: Recorder,
    started: Instant,
    /// The tool, if it is in no registry.
    unlisted: Option<Tool>,
    /// False for what a tool dispatches in its own session, which is in real names and is no repeat of the model's.
    is_the_models: bool,
    /// How it was put, if it is a top-level call in a session with a dialect.
    spoken: Option<Spoken>,
    frame: Option<Arc<Frame>>,
    error: Option<ErrorKind>,
    result: String,
}

impl Passage {
    fn new(session: &Session, name: &str, caller: Option<&Frame>) -> Self {
        let recorder = Recorder {
            session: session.clone(),
            call: session.host().0.calls_made.fetch_add(1, Relaxed) + 1,
            caller: caller.map(|caller| caller.recorder.call),
            name: name[..name.floor_char_boundary(LONGEST_NAME_RECORDED)].to_owned(),
            pack: None,
        };
        let (unlisted, spoken, frame, result) = Default::default();
        let (started, error) = (Instant::now(), Some(ErrorKind::Failed));
        Self { recorder, started, unlisted, is_the_models: true, spoken, frame, error, result }
    }

    async fn run(&mut self, name: String, arguments: Value, top: &Arc<Top>, caller: Option<&Arc<Frame>>) -> Outcome {
        let (mut excerpt, host) = (self.recorder.excerpt_arguments(&arguments), self.recorder.session.host().clone());
        let limits = &host.config().limits;
        let depth = check_depth(caller.map_or(0, |caller| caller.upwards().count()), limits);
        let mut unwrapped = depth.and_then(|()| unwrap_dispatch(name, arguments, limits));
        // A pack is written for the real names, whichever session runs it.
        let dialect = self.recorder.session.0.dialect.filter(|_| self.is_the_models);
        if let (Some(dialect), None, None) = (dialect, caller, &self.unlisted) {
            unwrapped = unwrapped.and_then(|(name, arguments)| self.translate(dialect, name, arguments, &mut excerpt));
        }
        if let Ok((name, _)) = &unwrapped {
            host.0.registry.preload(name).await;
        }
        let is_settled = self.recorder.session.0.is_settled.load(Relaxed);
        let admitted = unwrapped.and_then(|(name, arguments)| self.admit(&name, arguments, top, caller));
        self.recorder.started(&excerpt);
        match &admitted {
            _ if !self.is_the_models => {}
            Ok((frame, arguments)) => repeats::note(frame, arguments),
            Err(error) => repeats::note_turned_away(&self.recorder, top, &excerpt, error),
        }
        let admitted = match admitted {
            Ok((frame, arguments)) if !is_settled => self.admit_again(frame, &arguments).await,
            admitted => admitted,
        };
        let (frame, arguments) = admitted.inspect_err(|error| self.recorder.refusal(error))?;
        self.frame = Some(frame.clone());
        if !matches!(frame.tool.owner.pack.origin(), Origin::Installed | Origin::Server) {
            return carry_out(&frame, arguments).await;
        }
        // The whole chain ends with it, since the calls under it hold a part of its authority.
        let (owner, ending) = (frame.clone(), top.clone());
        let _watch = Task::spawn(async move {
            owner.tool.owner.withdrawn.cancelled().await;
            let refusal = Error::from(owner.tool.owner.withdrawal());
            owner.note_refusal(&refusal);
            let _ = ending.stopped_for.set(refusal);
            ending.cancel.cancel();
        });
        carry_out(&frame, arguments).await
    }

    /// Puts a call, and what is recorded of it, into real names.
    fn translate(
        &mut self,
        dialect: Dialect,
        name: String,
        arguments: Value,
        excerpt: &mut Value,
    ) -> Result<(String, Value), Error> {
        let session = &self.recorder.session;
        let Translated { tool, arguments, spoken } = session.translate(dialect, name, arguments);
        let spoken = self.spoken.insert(spoken);
        if !spoken.is_alias() {
            return Ok((tool, arguments?));
        }
        self.recorder.name.clone_from(&tool);
        let mut arguments = arguments?;
        spoken.resume(session, &mut arguments);
        *excerpt = self.recorder.excerpt_arguments(&arguments);
        Ok((tool, arguments))
    }

    /// Everything that can be decided without asking anyone or running anything.
    fn admit(
        &mut self,
        name: &str,
        arguments: Value,
        top: &Arc<Top>,
        caller: Option<&Arc<Frame>>,
    ) -> Result<(Arc<Frame>, Arc<str>), Error> {
        let session = self.recorder.session.clone();
        let limits = &session.host().config().limits;
        let found = self.unlisted.clone().map_or_else(|| session.host().0.registry.find(name), |tool| Ok(Some(tool)));
        let tool = found?.ok_or_else(|| session.unknown_tool(name))?;
        let (spec, pack) = (tool.spec(), &tool.owner.pack);
        (self.recorder.name, self.recorder.pack) = (spec.name.to_string(), Some(pack.clone()));
        let modes = session.modes();
        let authority = rules::authority(&session, &tool, &modes, caller.map(|caller| &caller.authority))?;
        let checked = check_arguments(spec.name.as_str(), &spec.params, arguments, limits);
        let arguments = checked.map_err(|error| match &mut self.spoken {
            Some(spoken) => spoken.complaint(&session, &tool, error),
            None => error,
        })?;

        let (recorder, caller, top) = (self.recorder.clone(), caller.cloned(), top.clone());
        let (approved, tally) = Default::default();
        Ok((Arc::new(Frame { recorder, tool, modes, authority, caller, top, approved, tally }), arguments.into()))
    }

    /// A remote workspace's own config is known only once a call has connected, and it holds for that call too.
    async fn admit_again(&mut self, frame: Arc<Frame>, arguments: &str) -> Result<(Arc<Frame>, Arc<str>), Error> {
        remote::settle(frame.session(), Some(&frame)).await?;
        self.admit(frame.name().as_str(), arguments.parse().unwrap_or_default(), &frame.top, frame.caller.as_ref())
    }

    fn end(mut self, mut outcome: Outcome) -> Outcome {
        if let Err(error) = &mut outcome {
            error.ran = self.attempts() > 0;
        }
        self.error = outcome.as_ref().err().map(|error| error.kind);
        self.result = self.recorder.excerpt_result(results::seal(&self.recorder.session, &mut outcome));
        outcome
    }

    fn attempts(&self) -> u32 {
        self.frame.as_ref().map_or(0, |frame| frame.tally.attempts.load(Relaxed))
    }
}

impl Drop for Passage {
    fn drop(&mut self) {
        self.recorder.record(|| AuditKind::Ended {
            error: self.error,
            attempts: self.attempts(),
            refusals: self
                .frame
                .as_ref()
                .map_or(0, |frame| frame.tally.refusals.lock().values().copied().map(u64::from).sum()),
            duration: self.started.elapsed(),
            result: self.result.clone(),
        });
    }
}

/// Everything after a call's admission.
async fn carry_out(frame: &Arc<Frame>, arguments: Arc<str>) -> Outcome {
    let cleared = async {
        rules::check(frame, &arguments).await?;
        hooks::before(frame, arguments).await
    };
    let arguments = cleared.await.inspect_err(|error| frame.note_refusal(error))?;
    if frame.needs_a_slot() {
        frame.session().host().0.slots.take(&frame.top.slot).await?;
    }
    let mut waits = BACKOFF.iter().filter(|_| frame.tool.spec().retry == Retry::Transient);
    loop {
        let mut outcome = attempt(frame, arguments.clone()).await;
        let transient = outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Transient);
        match waits.next() {
            Some(&wait) if transient && !frame.tally.had_effect.load(Relaxed) => tokio::time::sleep(wait).await,
            _ => {
                hooks::after(frame, &arguments, &mut outcome).await;
                return outcome;
            }
        }
    }
}

/// Runs the pack once.
async fn attempt(frame: &Arc<Frame>, arguments: Arc<str>) -> Outcome {
    if let Some(handler) = frame.tool.handler() {
        return native::run(handler, frame, &arguments).await;
    }
    if remote::is_forwarded(frame, &arguments) {
        return remote::forward(frame, &arguments).await;
    }
    run_instance(frame, arguments).await
}

/// Runs it here.
pub(crate) async fn run_instance(frame: &Arc<Frame>, arguments: Arc<str>) -> Outcome {
    let (session, owner) = (frame.session(), &frame.tool.owner);
    if frame.is_optional() {
        owner.check_compiled(&session.host().0.engine)?;
    }
    let prepared = owner.prepared(&session.host().0.engine).await?.clone();
    let mut lease = match owner.pack.manifest().lifetime {
        Lifetime::Call => None,
        Lifetime::Session => Some(session.0.instances.lease(frame).await?),
    };
    frame.top.idle.restart();
    frame.tally.attempts.fetch_add(1, Relaxed);

    let frame = frame.clone();
    let top = frame.top.clone();
    // A native tool has no thread to lend, and neither has one on another machine.
    let has_thread = |caller: &Arc<Frame>| !caller.tally.is_elsewhere.load(Relaxed) && caller.tool.handler().is_none();
    let nested = frame.caller.as_ref().is_some_and(has_thread);
    let work = async move {
        if !nested {
            let recovered = frame.session().recover().map(|all| all.iter().map(ToString::to_string).collect());
            frame.top.notes.lock().extend(recovered.unwrap_or_else(|error| vec![error.message]));
        }
        let mut fresh = None;
        let returned =
            guest::run(&prepared, &frame, &arguments, lease.as_mut().map_or(&mut fresh, |lease| lease.guest())).await;
        // Wiping a used instance's memory can wait until the caller has its result.
        (results::finish(&frame, returned), fresh.filter(|guest| !guest.holds_handles()))
    };
    if nested {
        // Its caller's thread is waiting for it anyway.
        return work.await.0;
    }

    // The guest is a future, so that it can be dropped wherever it waits. It has a thread to
    // itself, so that its imports can use files directly and its processor time can be measured.
    let (runtime, (done, outcome)) = (tokio::runtime::Handle::current(), tokio::sync::oneshot::channel());
    tokio::task::spawn_blocking(move || {
        let (outcome, _used) = runtime.block_on(async move {
            tokio::select! {
                biased;
                () = top.cancel.cancelled() => (Err(cancelled().into()), None),
                ended = work => ended,
                error = top.idle.expired() => (Err(error.into()), None),
            }
        });
        drop(done.send(outcome));
    });
    outcome.await.unwrap_or_else(|_| Err(Error::failed("The host failed while running the tool.").into()))
}
