//! Calls that wait between two requests for a person's answer.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::{InputResponses, RequestStateCodec, SealOptions};
use toolcrib::Limits;

use crate::running::{Asked, Identity, Question, Reports, Running};
use crate::{ServeError, asking};

/// How long after its question has expired a call's result is kept, for a client that comes back.
const KEPT_AFTER: Duration = Duration::from_secs(600);

pub(crate) struct Parked {
    /// Oldest first.
    calls: Mutex<Vec<Entry>>,
    /// Its key is this process's alone, as the calls are.
    seal: RequestStateCodec,
    most: usize,
    kept: Duration,
}

struct Entry {
    running: Running,
    asked: Asked,
    /// Whether the answer comes through the inbox, and not from the client.
    posted: bool,
    since: Instant,
}

/// What a request without a state finds.
pub(crate) enum Repeat {
    /// No call like it is parked.
    New,
    /// One is, and this question of its has no answer yet.
    Unanswered(Question, Reports),
    Resumed(Running),
}

impl Parked {
    pub(crate) fn new(limits: &Limits) -> Result<Self, ServeError> {
        let mut key = [0; RequestStateCodec::MIN_KEY_LENGTH];
        getrandom::fill(&mut key).map_err(|error| ServeError(error.to_string()))?;
        let seal = RequestStateCodec::try_new(key).map_err(|error| ServeError(error.to_string()))?;
        Ok(Self { calls: Mutex::default(), seal, most: limits.parked, kept: limits.approval_time.0 + KEPT_AFTER })
    }

    /// Keeps a call for the client to answer, and returns the state that resumes it.
    pub(crate) fn keep_sealed(&self, running: Running, asked: Asked) -> String {
        let bound_to = running.identity.to_bytes();
        let state = self.seal.seal_with(asked.question.id().as_bytes(), &SealOptions::new().associated_data(&bound_to));
        self.keep(running, asked, false);
        state
    }

    /// Keeps a call whose question is in the inbox.
    pub(crate) fn keep_posted(&self, running: Running, asked: Asked) {
        self.keep(running, asked, true);
    }

    /// Gives the answer in `responses` to the call that `state` stands for. That uses the state up.
    /// If they have none, the question comes back too, to be asked again.
    pub(crate) fn resume(
        &self,
        state: &str,
        identity: &Identity,
        responses: Option<InputResponses>,
    ) -> Result<(Running, Option<Asked>), ErrorData> {
        let refuse = |why| ErrorData::invalid_params(format!("This requestState {why}. Make the call afresh."), None);
        let id = self.seal.open_with(state, &identity.to_bytes());
        let id = id.map_err(|_| refuse("was not given for this session, tool and arguments"))?;
        let mut calls = self.current();
        let place = calls.iter().position(|entry| entry.asked.question.id().as_bytes() == id);
        let Entry { running, asked, .. } = calls.remove(place.ok_or_else(|| refuse("is used up, or has expired"))?);
        let Some(said) = asking::given(&asked.question, responses) else {
            return Ok((running, Some(asked).filter(Asked::is_open)));
        };
        asked.answer(said);
        Ok((running, None))
    }

    /// Looks for the same call among those whose questions are in the inbox.
    pub(crate) fn repeat(&self, identity: &Identity) -> Repeat {
        let mut calls = self.current();
        let same = |entry: &Entry| entry.posted && *entry.running.identity == *identity;
        let can_go_on = |entry: &Entry| entry.asked.posted_answer().is_some() || !entry.asked.is_open();
        if let Some(place) = calls.iter().position(|entry| same(entry) && can_go_on(entry)) {
            let Entry { running, asked, .. } = calls.remove(place);
            if let Some(said) = asked.posted_answer() {
                asked.answer(said);
            }
            return Repeat::Resumed(running);
        }
        calls.iter().find(|entry| same(entry)).map_or(Repeat::New, |entry| {
            Repeat::Unanswered(entry.asked.question.clone(), entry.running.reports.clone())
        })
    }

    /// The host bounds the calls whose questions are open. Those that went on without an answer
    /// make room here.
    fn keep(&self, running: Running, asked: Asked, posted: bool) {
        let mut calls = self.current();
        if calls.len() >= self.most {
            let ended = calls.iter().position(|entry| entry.running.has_ended());
            if let Some(place) = ended.or_else(|| calls.iter().position(|entry| !entry.asked.is_open())) {
                calls.remove(place);
            }
        }
        calls.push(Entry { running, asked, posted, since: Instant::now() });
    }

    fn current(&self) -> parking_lot::MutexGuard<'_, Vec<Entry>> {
        let mut calls = self.calls.lock();
        calls.retain(|entry| entry.since.elapsed() < self.kept);
        calls
    }
}
