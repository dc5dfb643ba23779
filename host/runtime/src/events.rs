//! The audit events as a stream.

use std::sync::OnceLock;

use tokio::sync::broadcast::{self, error::RecvError};

use crate::{AuditEvent, Host, Session};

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
    session: Option<String>,
    missed: u64,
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
        Events { session: Some(self.id().to_owned()), ..self.host().events() }
    }
}

impl Events {
    /// Waits for the next event. There is none once the host and all its sessions are dropped.
    pub async fn next(&mut self) -> Option<AuditEvent> {
        loop {
            match self.receiver.recv().await {
                Ok(event) if self.session.as_ref().is_none_or(|id| *id == event.session) => return Some(event),
                Ok(_) => {}
                Err(RecvError::Lagged(count)) => self.missed += count,
                Err(RecvError::Closed) => return None,
            }
        }
    }

    /// How many of the host's events it has missed so far.
    pub fn missed(&self) -> u64 {
        self.missed
    }
}
