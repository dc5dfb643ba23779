//! The clock behind `idle` under `[limits]`.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use toolcrib_policy::{Error, Span};

/// Measures the time since a call last made progress.
pub(crate) struct IdleClock {
    limit: Span,
    since: Mutex<Option<Instant>>,
    /// The waits under way, for a person or for a child. They may overlap.
    pauses: AtomicU32,
}

pub(crate) struct Paused<'a>(&'a IdleClock);

impl IdleClock {
    pub(crate) fn new(limit: Span) -> Self {
        Self { limit, since: Mutex::new(None), pauses: AtomicU32::new(0) }
    }

    pub(crate) fn restart(&self) {
        *self.since.lock() = Some(Instant::now());
    }

    pub(crate) fn pause(&self) -> Paused<'_> {
        self.pauses.fetch_add(1, Relaxed);
        Paused(self)
    }

    /// The time left, at the least.
    pub(crate) fn check(&self) -> Result<Duration, Error> {
        let since = self.since.lock().filter(|_| self.pauses.load(Relaxed) == 0);
        let idle = since.map_or(Duration::ZERO, |since| since.elapsed());
        self.limit.0.checked_sub(idle).ok_or_else(|| {
            Error::timeout(format!(
                "The call made no progress for {}, and was stopped (`idle` under [limits]).",
                self.limit
            ))
        })
    }

    pub(crate) async fn expired(&self) -> Error {
        loop {
            match self.check() {
                Ok(left) => tokio::time::sleep(left).await,
                Err(error) => return error,
            }
        }
    }
}

impl Drop for Paused<'_> {
    fn drop(&mut self) {
        self.0.restart();
        self.0.pauses.fetch_sub(1, Relaxed);
    }
}
