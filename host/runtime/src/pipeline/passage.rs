//! Admits a call, and records its start and its end.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use serde_json::Value;
use toolcrib_egress::Task;
use toolcrib_policy::{Error, ErrorKind, Origin, check_arguments};

use super::Outcome;
use super::attempts::carry_out;
use crate::audit::Recorder;
use crate::dialect::{Spoken, Translated};
use crate::frame::{Frame, Top};
use crate::listing::{check_depth, unwrap_dispatch};
use crate::registry::Tool;
use crate::{AuditKind, Dialect, Session, remote, repeats, results, rules};

const LONGEST_NAME_RECORDED: usize = 100;

/// One call on its way through. Dropping it records the call's end, however that came.
pub(super) struct Passage {
    pub(super) recorder: Recorder,
    started: Instant,
    /// The tool, if it is in no registry.
    pub(super) unlisted: Option<Tool>,
    /// False for what a tool dispatches in its own session, which is in real names and is no repeat of the model's.
    pub(super) is_the_models: bool,
    /// How it was put, if it is a top-level call in a session with a dialect.
    pub(super) spoken: Option<Spoken>,
    pub(super) frame: Option<Arc<Frame>>,
    is_unknown_tool: bool,
    error: Option<ErrorKind>,
    result: String,
}

impl Passage {
    pub(super) fn new(session: &Session, name: &str, caller: Option<&Frame>) -> Self {
        let recorder = Recorder {
            session: session.clone(),
            call: session.host().0.calls_made.fetch_add(1, Relaxed) + 1,
            caller: caller.map(|caller| caller.recorder.call),
            name: name[..name.floor_char_boundary(LONGEST_NAME_RECORDED)].to_owned(),
            pack: None,
        };
        let (unlisted, spoken, frame, is_unknown_tool, result) = Default::default();
        let (started, error) = (Instant::now(), Some(ErrorKind::Failed));
        Self { recorder, started, unlisted, is_the_models: true, spoken, frame, is_unknown_tool, error, result }
    }

    pub(super) async fn run(
        &mut self,
        name: String,
        arguments: Value,
        top: &Arc<Top>,
        caller: Option<&Arc<Frame>>,
    ) -> Outcome {
        let (mut excerpt, host) = (self.recorder.excerpt_arguments(&arguments), self.recorder.session.host().clone());
        let limits = &host.config().limits;
        let depth = check_depth(caller.map_or(0, |caller| caller.upwards().count()), limits);
        let mut unwrapped = depth.and_then(|()| unwrap_dispatch(name.clone(), arguments, limits));
        let is_direct = unwrapped.as_ref().is_ok_and(|(inner, _)| *inner == name);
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
        // Up to here only the name has been looked for.
        self.is_unknown_tool = is_direct && admitted.as_ref().is_err_and(|error| error.kind == ErrorKind::NotFound);
        self.recorder.started(&excerpt);
        match &admitted {
            _ if !self.is_the_models => {}
            Ok((frame, arguments)) => repeats::note(frame, arguments),
            Err(error) => repeats::note_turned_away(&self.recorder, top, &excerpt, error),
        }
        let admitted = match admitted {
            Ok((frame, arguments)) if !is_settled => Box::pin(self.admit_again(frame, &arguments)).await,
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
            end_as_withdrawn(&owner, &ending);
        });
        let outcome = carry_out(&frame, arguments).await;
        // Removing a pack deletes what it kept, and its call can fail on that before the host has noticed.
        if outcome.is_err() && frame.tool.owner.pack.origin() == Origin::Installed {
            drop(host.0.registry.entry(frame.name().pack()));
            if frame.tool.owner.withdrawn.is_cancelled() {
                end_as_withdrawn(&frame, top);
            }
        }
        outcome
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

    pub(super) fn end(mut self, mut outcome: Outcome) -> Outcome {
        if let Err(error) = &mut outcome {
            (error.ran, error.is_unknown_tool) = (self.attempts() > 0, self.is_unknown_tool);
        }
        self.error = outcome.as_ref().err().map(|error| error.kind);
        self.result = self.recorder.excerpt_result(results::seal(&self.recorder.session, &mut outcome));
        outcome
    }

    fn attempts(&self) -> u32 {
        self.frame.as_ref().map_or(0, |frame| frame.tally.attempts.load(Relaxed))
    }
}

fn end_as_withdrawn(frame: &Frame, top: &Top) {
    let refusal = Error::from(frame.tool.owner.withdrawal());
    if top.stopped_for.set(refusal.clone()).is_ok() {
        frame.note_refusal(&refusal);
    }
    top.cancel.cancel();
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
