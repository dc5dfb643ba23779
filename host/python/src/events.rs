//! A stream of events. Waiting for one and taking it are two steps, so a wait that is cancelled loses none.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use pyo3::prelude::*;
use tokio::task::coop::unconstrained;
use toolcrib::{AuditEvent, CancellationToken};

use crate::failure::{Result, to_json};
use crate::jobs::Job;
use crate::mailbox::Address;
use crate::process::Owned;

#[pyclass(frozen, module = "toolcrib._native")]
pub(crate) struct Events(Owned<Arc<Stream>>);

struct Stream {
    source: tokio::sync::Mutex<toolcrib::Events>,
    arrived: Mutex<VecDeque<AuditEvent>>,
    missed: AtomicU64,
    closed: CancellationToken,
}

impl Events {
    pub(crate) fn new(source: toolcrib::Events) -> Self {
        let (arrived, missed, closed) = Default::default();
        Self(Owned::new(Arc::new(Stream { source: source.into(), arrived, missed, closed })))
    }
}

#[pymethods]
impl Events {
    /// The job's text is empty if the stream has ended.
    fn wait(&self, to: Address) -> Result<Job> {
        let stream = self.0.get("stream")?;
        Ok(Job::start(to, async move {
            let mut source = stream.source.lock().await;
            // What happened before the close is still read. Tokio's budget could make it look as if nothing had.
            let event = tokio::select! {
                biased;
                event = unconstrained(source.next()) => event,
                () = stream.closed.cancelled() => None,
            };
            stream.missed.store(source.missed(), Relaxed);
            let Some(event) = event else { return Ok("".into()) };
            stream.arrived.lock().push_back(event);
            Ok("more".into())
        })?)
    }

    fn take(&self) -> Result<Option<String>> {
        let event = self.0.get("stream")?.arrived.lock().pop_front();
        Ok(event.as_ref().map(to_json).transpose()?)
    }

    fn missed(&self) -> Result<u64> {
        Ok(self.0.get("stream")?.missed.load(Relaxed))
    }

    fn close(&self) {
        self.0.get("stream").iter().for_each(|stream| stream.closed.cancel());
    }
}
