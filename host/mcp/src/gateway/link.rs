//! A session's way to one server: when to connect, list, wait, try again and give up.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::ServerResult;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use toolcrib::{Error, ErrorKind, NativeCall, Span, escape_controls};

use super::pins::Listing;
use super::server::Server;
use super::wire::{Failure, Wire};

/// The waits between tries to connect and list. A call that may have had its effect is never sent twice.
const BACKOFF: [Duration; 3] = [Duration::from_millis(200), Duration::from_millis(600), Duration::from_millis(1800)];
/// How long a server that could not be reached is left alone. Each failure in a row doubles it, up to the second.
const REST: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(60));
/// How long a listing is believed, when the server does not say that it has changed.
const FRESH: Duration = Duration::from_secs(60);
/// How long a running server gets to list its tools again, before it is taken for hung and replaced.
const PULSE: Duration = Duration::from_secs(5);
/// Progress keeps a call alive, but not for ever.
const LONGEST_CALL: Span = Span::seconds(3600);
const MOST_ROUNDS: usize = 100;
const BETWEEN_ROUNDS: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Link {
    /// Locked while connecting or listing, so that calls which come together start one server.
    state: tokio::sync::Mutex<State>,
}

#[derive(Default)]
enum State {
    #[default]
    Idle,
    Open(Open),
    Resting {
        error: Error,
        until: Instant,
        rest: Duration,
    },
}

/// A connection, and the tools that were last listed on it.
#[derive(Clone)]
pub(super) struct Open {
    pub(super) wire: Arc<Wire>,
    pub(super) listing: Arc<Listing>,
    /// None once there is reason to doubt the listing, or the server.
    fresh_until: Arc<Mutex<Option<Instant>>>,
}

impl Link {
    /// A connection with a current listing, and whether that listing is new.
    pub(super) async fn open(&self, call: &NativeCall, server: &Server) -> Result<(Open, bool), Error> {
        let mut state = self.state.lock().await;
        let rested = match &mut *state {
            State::Open(open) if !open.wire.is_closed() => {
                if open.is_fresh() {
                    return Ok((open.clone(), false));
                }
                if let Ok(Ok(listing)) = timeout(PULSE.min(server.timeout.0), open.wire.list()).await {
                    open.listing = Arc::new(listing);
                    *open.fresh_until.lock() = Some(Instant::now() + FRESH);
                    return Ok((open.clone(), true));
                }
                None
            }
            State::Resting { error, until, .. } if Instant::now() < *until => {
                let left = (*until - Instant::now()).as_secs() + 1;
                return Err(Error::new(error.kind, format!("{error}\nIt is not tried again for {left} s.")));
            }
            State::Resting { rest, .. } => Some(*rest),
            _ => None,
        };
        *state = State::Idle;
        let opened = connect(call, server).await;
        *state = match &opened {
            Ok(open) => State::Open(open.clone()),
            Err(error) if matches!(error.kind, ErrorKind::Transient | ErrorKind::Timeout) => {
                let rest = rested.map_or(REST.0, |before| (before * 2).min(REST.1));
                State::Resting { error: error.clone(), until: Instant::now() + rest, rest }
            }
            Err(_) => State::Idle,
        };
        opened.map(|open| (open, true))
    }
}

async fn connect(call: &NativeCall, server: &Server) -> Result<Open, Error> {
    let (deadline, mut waits) = (Instant::now() + server.timeout.0, BACKOFF.into_iter());
    loop {
        let mut heard = None;
        let attempt = async {
            let wire = Wire::open(call, &server.transport, &mut heard).await?;
            let mut listed = wire.list().await;
            // A server that is up may not be ready. One that is gone is started again.
            while listed.as_ref().map_or_else(|error| error.kind == ErrorKind::Failed, Listing::is_empty)
                && let Some(wait) = waits.next().filter(|wait| Instant::now() + *wait < deadline)
            {
                sleep(wait).await;
                listed = wire.list().await;
            }
            let fresh_until = Arc::new(Mutex::new(Some(Instant::now() + FRESH)));
            Ok::<_, Error>(Open { listing: Arc::new(listed?), wire: Arc::new(wire), fresh_until })
        };
        let error = match timeout_at(deadline, attempt).await {
            Ok(Ok(open)) => return Ok(open),
            Ok(Err(error)) => error,
            Err(_) => {
                let mut error = silent(call, "It did not list its tools within", server.timeout);
                heard.iter().for_each(|said| said.add_to(&mut error));
                return Err(error);
            }
        };
        match waits.next() {
            Some(wait) if error.kind == ErrorKind::Transient && Instant::now() + wait < deadline => sleep(wait).await,
            _ => return Err(error),
        }
    }
}

impl Open {
    /// Has it listed again before its next use.
    pub(super) fn doubt(&self) {
        *self.fresh_until.lock() = None;
    }

    fn is_fresh(&self) -> bool {
        let mut until = self.fresh_until.lock();
        if self.wire.take_change() {
            *until = None;
        }
        until.is_some_and(|until| Instant::now() < until)
    }

    /// Calls the tool that the server knows as `tool`, and passes its progress on.
    pub(super) async fn call(&self, call: &NativeCall, tool: &str, patience: Span) -> Result<ServerResult, Failure> {
        let unanswered = || Failure::from(silent(call, "It was silent for", patience));
        let round = |state| async move {
            let sent = timeout(patience.0, self.wire.send(tool, call.arguments(), state)).await;
            let (mut reports, answer) = sent.map_err(|_| unanswered())??;
            let mut answer = std::pin::pin!(answer);
            loop {
                tokio::select! {
                    biased;
                    answer = &mut answer => return answer,
                    () = sleep(patience.0) => return Err(unanswered()),
                    Ok(()) = reports.changed() => {}
                }
                if let Some(report) = &*reports.borrow_and_update() {
                    let message = escape_controls(report.message.as_deref().unwrap_or_default());
                    call.progress(&message, report.progress as u64, report.total.map(|total| total as u64));
                }
            }
        };
        let exchange = async {
            let mut answer = round(None).await?;
            // A state with no question is how a server has the same call made again, to go on with it.
            for _ in 0..MOST_ROUNDS {
                let ServerResult::InputRequiredResult(more) = &answer else { break };
                if more.input_requests.iter().any(|requests| !requests.is_empty()) || more.request_state.is_none() {
                    break;
                }
                sleep(BETWEEN_ROUNDS).await;
                answer = round(more.request_state.clone()).await?;
            }
            Ok(answer)
        };
        let longest = LONGEST_CALL.max(patience);
        let answer = timeout(longest.0, exchange).await;
        let answer = answer.unwrap_or_else(|_| Err(silent(call, "It did not finish within", longest).into()));
        if let Err(Failure::Stale(_) | Failure::Other(Error { kind: ErrorKind::Transient | ErrorKind::Timeout, .. })) =
            answer
        {
            self.doubt();
        }
        answer
    }
}

fn silent(call: &NativeCall, what: &str, time: Span) -> Error {
    let remedy =
        format!("If it needs longer, the user can run `toolcrib mcp update {} --timeout`.", call.tool().pack());
    Error::new(ErrorKind::Timeout, format!("{what} {time}. {remedy}"))
}
