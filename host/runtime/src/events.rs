//! The audit events as a stream.

use std::sync::OnceLock;

use tokio::sync::broadcast::{self, error::RecvError};
use tokio_util::sync::CancellationToken;

use crate::{AuditEvent, AuditKind, Host, Session};

const KEPT: usize = 4096;

/// Made when the first stream is.
#[derive(Default)]
pub(crate) struct Broadcast(OnceLock<broadcast::Sender<AuditEvent>>);

/// What happens from now on, in order, for showing to a person.
///
/// Calls never wait for its reader, and one that is 4,096 events behind misses the oldest. For a record with no gap,
/// use an [`AuditSink`](crate::AuditSink).
///
/// ```
/// use toolcrib::{AuditKind, Folders, Host, json};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let (state, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
/// # let session = Host::builder(Folders::under(state.path())).build()?.session(project.path()).open()?;
/// let mut events = session.events();
/// let _ = session.call("no.such-tool", json!({})).await;
/// assert!(matches!(events.next().await.unwrap().kind, AuditKind::Started { .. }));
/// assert!(matches!(events.next().await.unwrap().kind, AuditKind::Ended { error: Some(_), .. }));
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Events {
    receiver: broadcast::Receiver<AuditEvent>,
    session: Option<Followed>,
    missed: u64,
}

#[derive(Debug)]
struct Followed {
    id: String,
    closed: CancellationToken,
    dropped: CancellationToken,
    /// The calls that were seen to start, and not yet to end.
    under_way: usize,
}

impl Broadcast {
    /// Unless nobody listens.
    pub(crate) fn sender(&self) -> Option<&broadcast::Sender<AuditEvent>> {
        self.0.get().filter(|sender| sender.receiver_count() > 0)
    }
}

impl Host {
    /// The events of all its sessions. A tenant's are its own.
    pub fn events(&self) -> Events {
        Events {
            receiver: self.0.events.0.get_or_init(|| broadcast::Sender::new(KEPT)).subscribe(),
            session: None,
            missed: 0,
        }
    }
}

impl Session {
    /// The events of this session alone.
    pub fn events(&self) -> Events {
        let (id, closed, dropped) = (self.id().to_owned(), self.0.closed.clone(), self.0.dropped.0.clone());
        Events { session: Some(Followed { id, closed, dropped, under_way: 0 }), ..self.host().events() }
    }
}

impl Events {
    /// Waits for the next event. A host has none once it and all its sessions are dropped, and a session none once it
    /// is dropped, or is closed and its calls have ended.
    pub async fn next(&mut self) -> Option<AuditEvent> {
        loop {
            let received = match &self.session {
                None => self.receiver.recv().await,
                Some(session) => tokio::select! {
                    biased;
                    received = tokio::task::unconstrained(self.receiver.recv()) => received,
                    () = session.dropped.cancelled() => return None,
                    () = session.closed.cancelled(), if session.under_way == 0 => return None,
                },
            };
            match (received, &mut self.session) {
                (Ok(event), None) => return Some(event),
                (Ok(event), Some(session)) if session.id == event.session => {
                    match event.kind {
                        AuditKind::Started { .. } => session.under_way += 1,
                        AuditKind::Ended { .. } => session.under_way = session.under_way.saturating_sub(1),
                        _ => {}
                    }
                    return Some(event);
                }
                (Ok(_), Some(_)) => {}
                (Err(RecvError::Lagged(count)), session) => {
                    session.iter_mut().for_each(|session| session.under_way = 0);
                    self.missed += count;
                }
                (Err(RecvError::Closed), _) => return None,
            }
        }
    }

    /// How many of the host's events it has missed so far.
    pub fn missed(&self) -> u64 {
        self.missed
    }
}
