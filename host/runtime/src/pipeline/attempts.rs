//! Clears an admitted call with the rules and the hooks, and runs it until it needs no retry.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use toolcrib_policy::{Error, ErrorKind, Lifetime, Retry};

use super::Outcome;
use crate::frame::{Frame, cancelled};
use crate::{guest, hooks, native, remote, results, rules};

/// The waits before each retry of a `transient` failure.
const BACKOFF: [Duration; 3] = [Duration::from_millis(50), Duration::from_millis(200), Duration::from_millis(800)];

pub(super) async fn carry_out(frame: &Arc<Frame>, arguments: Arc<str>) -> Outcome {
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

/// Runs the pack once. Futures are copied whole as they are made and spawned, so what is large is boxed.
async fn attempt(frame: &Arc<Frame>, arguments: Arc<str>) -> Outcome {
    if let Some(handler) = frame.tool.handler() {
        return Box::pin(native::run(handler, frame, &arguments)).await;
    }
    if remote::is_forwarded(frame, &arguments) {
        return Box::pin(remote::forward(frame, &arguments)).await;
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
    let work = Box::pin(async move {
        if !nested {
            let recovered = frame.session().recover().map(|all| all.iter().map(ToString::to_string).collect());
            frame.top.notes.lock().extend(recovered.unwrap_or_else(|error| vec![error.message]));
        }
        let mut fresh = None;
        let returned =
            guest::run(&prepared, &frame, &arguments, lease.as_mut().map_or(&mut fresh, |lease| lease.guest())).await;
        // Wiping a used instance's memory can wait until the caller has its result.
        (results::finish(&frame, returned), fresh.filter(|guest| !guest.holds_handles()))
    });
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
