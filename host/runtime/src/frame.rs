//! A call that has been admitted, and what it shares with the calls above it.

mod idle;

use std::any::Any;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use toolcrib_policy::{
    Authority, Error, Limits, Mode, Origin, Refusal, Rule, SandboxSpec, Tier, ToolName, escape_controls,
};
use toolcrib_workspace::{Author, ChangeId, View};

pub(crate) use self::idle::IdleClock;
use crate::audit::Recorder;
use crate::call::ProgressSink;
use crate::registry::Tool;
use crate::slots::Slot;
use crate::{Model, Progress, Session};

/// A pack that is refused in a loop must not fill the audit log. The count is for each rule, so that
/// one kind of attempt cannot be hidden behind a flood of another.
const MOST_REFUSALS_RECORDED: u32 = 32;
const LONGEST_PROGRESS: usize = 500;

pub(crate) struct Frame {
    pub(crate) recorder: Recorder,
    pub(crate) tool: Tool,
    /// Its session's, then those of the sessions above that.
    pub(crate) modes: Vec<Mode>,
    pub(crate) authority: Authority,
    pub(crate) caller: Option<Arc<Frame>>,
    pub(crate) top: Arc<Top>,
    pub(crate) approved: AtomicBool,
    pub(crate) tally: Tally,
}

/// What a call has done so far.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) attempts: AtomicU32,
    pub(crate) had_effect: AtomicBool,
    /// Whether it runs at the other end of a link to a machine.
    pub(crate) is_elsewhere: AtomicBool,
    pub(crate) last_rule: Mutex<Option<Rule>>,
    pub(crate) refusals: Mutex<HashMap<Rule, u32>>,
    /// Of the jobs that it was told of, by id, where they have any.
    pub(crate) job_marks: Mutex<HashMap<String, Vec<&'static str>>>,
}

/// What a top-level call shares with all that it calls.
pub(crate) struct Top {
    pub(crate) id: u64,
    pub(crate) cancel: CancellationToken,
    /// A dispatched call runs in its dispatcher's. If it waited for one, dispatchers could hold them all.
    pub(crate) slot: Arc<Slot>,
    /// The call that dispatched it, and is waiting for it.
    pub(crate) dispatcher: Option<Arc<Frame>>,
    pub(crate) idle: IdleClock,
    pub(crate) progress: Option<ProgressSink>,
    pub(crate) patience: Option<Duration>,
    pub(crate) model: Option<Arc<dyn Model>>,
    pub(crate) context: Option<Arc<dyn Any + Send + Sync>>,
    pub(crate) asking: crate::approval::Asking,
    /// Its dispatcher's too, or a sub-agent could ask in call after call until the person gave in.
    pub(crate) declined: Arc<AtomicBool>,
    /// The commits made so far.
    pub(crate) changes: Mutex<Vec<ChangeId>>,
    /// What the host has to add to the result.
    pub(crate) notes: Mutex<Vec<String>>,
    /// Why the host cancelled it, if the host did.
    pub(crate) stopped_for: OnceLock<Error>,
}

impl Frame {
    pub(crate) fn session(&self) -> &Session {
        &self.recorder.session
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.session().host().config().limits
    }

    pub(crate) fn name(&self) -> &ToolName {
        &self.tool.spec().name
    }

    pub(crate) fn mode(&self) -> &Mode {
        &self.modes[0]
    }

    /// Whether this tier alone is a reason to ask.
    pub(crate) fn asks_for(&self, tier: Tier) -> bool {
        self.modes.iter().any(|mode| mode.asks_for(tier))
    }

    /// This call, then each above it.
    pub(crate) fn upwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |frame| frame.caller.as_deref())
    }

    /// Whether this call and every call above it are of built-in packs. Only those get what no manifest can ask for.
    pub(crate) fn is_all_built_in(&self) -> bool {
        self.upwards().all(|frame| frame.tool.owner.pack.origin() == Origin::BuiltIn)
    }

    /// Whether its caller can do without it.
    pub(crate) fn is_optional(&self) -> bool {
        let mut optional = self.caller.iter().flat_map(|caller| &caller.tool.owner.pack.manifest().optional_tools);
        optional.any(|name| name == self.name().as_str())
    }

    pub(crate) fn sandbox(&self) -> SandboxSpec {
        self.tool.owner.pack.manifest().sandbox
    }

    /// Refuses to do `what` below this tier.
    pub(crate) fn check_tier(&self, needed: Tier, what: &str) -> Result<(), Refusal> {
        if self.authority.tier() >= needed {
            return Ok(());
        }
        let cause = format!("{} is {}, and may not {what}", self.name(), self.authority.tier());
        Err(Refusal::new(Rule::Tier, cause, format!("A {needed} tool can.")))
    }

    /// A nested call runs in its caller's slot, and a dispatched one in its dispatcher's.
    pub(crate) fn needs_a_slot(&self) -> bool {
        self.caller.is_none() && self.top.dispatcher.is_none()
    }

    /// The call that dispatched this one's top-level call, then the one that dispatched that.
    pub(crate) fn dispatchers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(self.top.dispatcher.as_deref(), |frame| frame.top.dispatcher.as_deref())
    }

    /// As a person is shown it, from the call that their agent made.
    pub(crate) fn chain(&self) -> Vec<ToolName> {
        let frames = [self].into_iter().chain(self.dispatchers()).flat_map(Self::upwards);
        let mut chain: Vec<_> = frames.map(|frame| frame.name().clone()).collect();
        chain.reverse();
        chain
    }

    pub(crate) fn output_cap(&self) -> usize {
        let most = self.limits().result_chars;
        self.tool.spec().output_cap.map_or(most, |cap| cap.min(most)).get()
    }

    /// Checked before the pipeline does, since parsed JSON takes many times the room of its text.
    pub(crate) fn check_argument_text(&self, text: &str) -> Result<(), Error> {
        let most = self.limits().arguments;
        if text.len() > most.bytes() {
            return Err(Error::limit(format!("Arguments may be {most} at most (`arguments` under [limits]).")));
        }
        Ok(())
    }

    /// The arguments of a call that this one makes.
    pub(crate) fn parse_arguments(&self, text: &str) -> Result<serde_json::Value, Error> {
        self.check_argument_text(text)?;
        text.parse().map_err(|error| Error::invalid(format!("The arguments are not JSON: {error}.")))
    }

    /// Works on the files as this call may see them.
    pub(crate) fn files<T>(&self, work: impl FnOnce(View<'_>) -> T) -> T {
        work(self.workspace().view(&self.authority, &|| self.has_ended() || self.top.idle.check().is_err()))
    }

    /// Closing a session ends its commands at once, and its calls only when their tasks next run. A tool that saw its
    /// command end in between must not take that for a reason to go on.
    pub(crate) fn has_ended(&self) -> bool {
        self.top.cancel.is_cancelled() || self.session().0.closed.is_cancelled()
    }

    pub(crate) fn check_not_ended(&self) -> Result<(), Error> {
        if self.has_ended() { Err(cancelled()) } else { Ok(()) }
    }

    pub(crate) fn author(&self) -> Author<'_> {
        Author {
            session: self.session().id(),
            call: self.top.id,
            tool: self.name().as_str(),
            reads: self.session().0.reads.as_ref(),
        }
    }

    pub(crate) fn report_progress(&self, mut message: String, done: u64, total: Option<u64>) {
        self.top.idle.restart();
        if let Some(sink) = &self.top.progress {
            self.session().0.redactor.redact(&mut message);
            let message = escape_controls(&message[..message.floor_char_boundary(LONGEST_PROGRESS)]).into_owned();
            sink(Progress { message, done, total });
        }
    }

    /// From now on neither this call nor any above it may be run again.
    pub(crate) fn note_effect(&self) {
        self.upwards().for_each(|frame| frame.tally.had_effect.store(true, Relaxed));
    }

    /// Records the error if it is a refusal.
    pub(crate) fn note_refusal(&self, error: &Error) {
        if let Some(rule) = error.rule {
            *self.tally.last_rule.lock() = error.rule;
            let count = *self
                .tally
                .refusals
                .lock()
                .entry(rule)
                .and_modify(|count| *count = count.saturating_add(1))
                .or_insert(1);
            if count <= MOST_REFUSALS_RECORDED {
                self.recorder.refusal(error);
            }
        }
    }
}

pub(crate) fn cancelled() -> Error {
    Error::failed("The call was cancelled.")
}
