//! What near asks of a machine's jobs, and the daemon's side of it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::watch;
use toolcrib_policy::Error;

use super::{Facts, Handle, LONGEST_WAIT, Request, Unclaimed, kept, list_jobs, start_job};
use crate::frame::Frame;
use crate::guarding::Line;
use crate::remote::Blob;

/// Of one read of a log.
pub(super) const LARGEST_READ: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
pub(super) enum Errand {
    /// It lasts until its ticket is released, as near's call does. So the job can ask through it, and ends if it is
    /// cancelled. The answer is whether the job is still listed.
    Start {
        ticket: String,
        order: Order,
    },
    /// Waits for the job of that ticket.
    Started {
        ticket: String,
    },
    Release {
        ticket: String,
    },
    /// The answer is the jobs, and whether any are kept.
    List,
    /// The answer is [`Acted`].
    On {
        id: String,
        action: Action,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Action {
    Wait { log_size: Option<u64>, most: Duration },
    Read { offset: u64, most: usize },
    Listens { port: u16 },
    Kill,
    Forget,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Acted<T> {
    /// Near words this itself: the machine's ids mean nothing there.
    NoSuchJob,
    /// Bare, as every build that `TOOLCRIB_BINARY` may name sends and reads it.
    #[serde(untagged)]
    Done(T),
}

/// The part of a [`Request`] that a job on another machine can have.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    shell: Option<String>,
    words: Vec<String>,
    folder: String,
    env: Vec<(String, String)>,
    path_first: Vec<String>,
    stdin: Option<Blob>,
    timeout: Option<Duration>,
    read_only: bool,
    publish: Vec<u16>,
    unconfined: bool,
    foreground: bool,
}

/// The jobs whose `Start` is still waiting.
#[derive(Default)]
pub(super) struct Tickets(watch::Sender<HashMap<String, Facts>>);

/// Withdraws a ticket however its errand ends.
struct Issued<'a>(&'a Tickets, &'a str);

impl Drop for Issued<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|tickets| drop(tickets.remove(self.1)));
    }
}

pub(crate) async fn run_errand(frame: &Arc<Frame>, errand: Value) -> Result<Value, Error> {
    let (processes, errand) = (&frame.session().0.processes, serde_json::from_value(errand).map_err(garbled)?);
    let tickets = &processes.tickets;
    match errand {
        Errand::Start { ticket, order } => {
            let mut unclaimed = Unclaimed::default();
            let job = start_job(frame, order.into_request(), &mut unclaimed).await?;
            let _issued = Issued(tickets, &ticket);
            tickets.0.send_modify(|tickets| drop(tickets.insert(ticket.clone(), job.clone())));
            let _ = tickets.0.subscribe().wait_for(|tickets| !tickets.contains_key(&ticket)).await;
            unclaimed.claim(frame).await;
            Ok(json!(processes.jobs.has(&job.id)))
        }
        Errand::Started { ticket } => {
            let mut tickets = tickets.0.subscribe();
            let issued = tickets.wait_for(|tickets| tickets.contains_key(&ticket)).await.map_err(garbled)?;
            Ok(json!(issued.get(&ticket)))
        }
        Errand::Release { ticket } => {
            drop(Issued(tickets, &ticket));
            Ok(Value::Null)
        }
        Errand::List => Ok(json!((list_jobs(frame).await?, kept::any(frame)))),
        Errand::On { id, action } => Ok(json!(match Handle::look_for(frame, &id)? {
            Some(job) => Acted::Done(act(frame, &job, action).await?),
            None => Acted::NoSuchJob,
        })),
    }
}

async fn act(frame: &Arc<Frame>, job: &Handle, action: Action) -> Result<Value, Error> {
    Ok(match action {
        Action::Wait { log_size, most } => json!(job.wait(frame, log_size, most.min(LONGEST_WAIT)).await?),
        Action::Read { offset, most } => {
            // Near does not know this machine's secrets, so it cannot redact them.
            let (redactor, most) = (&frame.session().0.redactor, most.min(LARGEST_READ));
            let before = usize::try_from(offset).unwrap_or(usize::MAX).min(redactor.reach());
            let mut bytes = job.read(frame, offset - before as u64, before + most + redactor.reach()).await?;
            redactor.blank(&mut bytes);
            bytes.truncate(before + most);
            json!(Blob(bytes.get(before..).unwrap_or_default().to_vec()))
        }
        Action::Listens { port } => json!(job.listens(frame, port).await?),
        Action::Kill => json!(job.kill(frame).await?),
        Action::Forget => job.forget(frame).await.map(|()| Value::Null)?,
    })
}

pub(super) fn garbled(cause: impl std::fmt::Display) -> Error {
    let cause = toolcrib_policy::quote(&cause.to_string());
    Error::failed(format!("A message between the machines makes no sense: {cause}."))
}

impl Order {
    pub(super) fn of(request: Request) -> Self {
        let Request { line, folder, env, path_first, timeout, read_only, publish, unconfined, foreground, .. } =
            request;
        let (shell, words) = match line {
            Line::Shell(text) => (Some(text), Vec::new()),
            Line::Words(words) => (None, words),
        };
        let stdin = request.stdin.map(Blob);
        Self { shell, words, folder, env, path_first, stdin, timeout, read_only, publish, unconfined, foreground }
    }

    fn into_request(self) -> Request {
        let Self { shell, words, folder, env, path_first, stdin, timeout, read_only, publish, unconfined, foreground } =
            self;
        let stdin = stdin.map(|Blob(bytes)| bytes);
        let plain = Request::new(shell.map_or(Line::Words(words), Line::Shell));
        Request { folder, env, path_first, stdin, timeout, read_only, publish, unconfined, foreground, ..plain }
    }
}
