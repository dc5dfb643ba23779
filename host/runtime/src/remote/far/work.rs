//! Makes a call's frame again from its parts, and does what near asked with it.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use toolcrib_policy::{Bounds, Capabilities, Error};

use super::packs::Known;
use super::upstream::NearModel;
use crate::approval::Asking;
use crate::audit::Recorder;
use crate::frame::{Frame, IdleClock, Tally, Top};
use crate::remote::messages::{Deed, Done, Judged, Outcome, Work};
use crate::remote::peer::Reply;
use crate::session::requests;
use crate::{Model, Session, network, pipeline, processes, rules, standing};

/// The work for the request `id`, or none if the machine lacks the pack. Dropping it cancels the call.
pub(super) fn begin(
    session: &Session,
    packs: &mut Known,
    id: u64,
    work: Work,
) -> Result<Option<impl Future<Output = Reply> + use<>>, Error> {
    let (modes, top) = (super::modes(session, &work.modes)?, top(session, id, &work));
    let bounds = work.bounded.as_ref().map(bounds).transpose()?.unwrap_or_default();
    let mut caller = None::<Arc<Frame>>;
    for (step, place) in work.chain.iter().zip(1..) {
        let is_last = place == work.chain.len();
        let runs_here = is_last && matches!(work.deed, Deed::Run(_));
        // Only its own manifest says which argument is a command.
        let needs_its_pack = runs_here || matches!(work.deed, Deed::Explain(_));
        let tool = match if needs_its_pack { packs.runnable(step)? } else { None } {
            Some(tool) => tool,
            None if runs_here => return Ok(None),
            None => packs.described(step)?,
        };
        let authority = rules::authority(session, &tool, &modes, caller.as_ref().map(|caller| &caller.authority))?;
        let authority = if is_last { authority.within(&bounds)? } else { authority };
        let pack = Some(tool.owner.pack.clone());
        caller = Some(Arc::new(Frame {
            recorder: Recorder { session: session.clone(), call: id, caller: None, name: step.tool.clone(), pack },
            tool,
            modes: modes.clone(),
            authority,
            caller,
            top: top.clone(),
            approved: work.is_approved.into(),
            tally: Tally { is_elsewhere: (!runs_here).into(), ..Tally::default() },
        }));
    }
    let frame = caller.ok_or_else(|| Error::invalid("A call came without its tool."))?;
    session.add_requested_hosts(&work.hosts)?;
    if let Some(subjects) = work.standing {
        standing::replace(session, &network::chain(&frame), subjects);
    }
    let cancel_on_drop = top.cancel.clone().drop_guard();
    Ok(Some(async move {
        let _cancel_on_drop = cancel_on_drop;
        frame.session().with_upkeep(pin!(carry_out(&frame, work.deed))).await
    }))
}

/// The reply to a call whose pack the machine lacks.
pub(super) fn lacking() -> Reply {
    Reply::with(Done { value: Ok(None::<Outcome>), had_effect: false, notes: Vec::new() })
}

async fn carry_out(frame: &Arc<Frame>, deed: Deed) -> Reply {
    match deed {
        Deed::Run(arguments) => {
            let mut outcome = pipeline::run_instance(frame, arguments.into()).await;
            if let Err(error) = &mut outcome {
                error.ran = frame.tally.attempts.load(Relaxed) > 0;
            }
            crate::results::seal(frame.session(), &mut outcome);
            done(frame, Ok(Some(Outcome::from(outcome))))
        }
        Deed::Request { kind, value, reason } => done(frame, requests::request(frame, &kind, &value, &reason).await),
        Deed::Errand(errand) => done(frame, processes::run_errand(frame, errand).await),
        Deed::Explain(arguments) => {
            let (checks, notes) = frame.session().judge(&frame.tool, &frame.authority, &arguments);
            let checks = checks.into_iter().map(|check| (check.rule, check.decision, check.message));
            done::<Judged>(frame, Ok((checks.collect(), notes)))
        }
    }
}

fn done<T: Serialize>(frame: &Frame, value: Result<T, Error>) -> Reply {
    let mut notes = std::mem::take(&mut *frame.top.notes.lock());
    notes.iter_mut().for_each(|note| frame.session().0.redactor.redact(note));
    Reply::with(Done { value: value.map_err(Into::into), had_effect: frame.tally.had_effect.load(Relaxed), notes })
}

/// Near has given the call its slot, and puts its questions to the user.
fn top(session: &Session, id: u64, work: &Work) -> Arc<Top> {
    let upstream = session.0.upstream.clone();
    let model = upstream.clone().filter(|_| work.has_model).map(|near| Arc::new(NearModel(near, id)) as Arc<dyn Model>);
    Arc::new(Top {
        id: work.top,
        cancel: session.0.closed.child_token(),
        slot: Default::default(),
        dispatcher: None,
        idle: IdleClock::new(session.host().config().limits.idle),
        progress: upstream.map(|near| near.progress_sink(id)),
        patience: work.patience,
        model,
        context: None,
        asking: Asking::new(None),
        declined: Default::default(),
        changes: Default::default(),
        notes: Default::default(),
        stopped_for: Default::default(),
    })
}

/// Bounds that leave a call what near's left it.
fn bounds(left: &Capabilities) -> Result<Bounds, Error> {
    let [read, write] = [&left.read, &left.write].map(|scope| Vec::from_iter(scope.iter().map(ToString::to_string)));
    Bounds::default().read(read)?.write(write)?.programs(left.programs.iter())?.hosts(left.hosts.iter())
}
