//! Waits on a job for no longer than the caller will, and tells the caller that it is waiting.

use std::time::{Duration, Instant};

use toolcrib_sdk::process::{self, Job};
use toolcrib_sdk::{Error, Result, session};

pub(crate) const LONGEST: Duration = Duration::from_secs(1200);
const BETWEEN_REPORTS: Duration = Duration::from_secs(2);

/// A parameter in seconds, of at most [`LONGEST`].
pub(crate) fn seconds(name: &str, value: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(value.min(LONGEST.as_secs_f64()))
        .map_err(|_| Error::invalid(format!("`{name}` is a number of seconds, and cannot be {value}.")))
}

pub(crate) fn milliseconds(time: Duration) -> u64 {
    u64::try_from(time.as_micros().div_ceil(1000)).unwrap_or(u64::MAX)
}

pub(crate) struct Waiting {
    began: Instant,
    limit: Duration,
    reported: Duration,
}

impl Waiting {
    pub(crate) fn at_most(limit: Duration) -> Self {
        let patience = session::patience().map_or(Duration::MAX, Duration::from_millis);
        Self { began: Instant::now(), limit: limit.min(patience), reported: Duration::ZERO }
    }

    pub(crate) fn limit(&self) -> Duration {
        self.limit
    }

    pub(crate) fn is_over(&self) -> bool {
        self.began.elapsed() >= self.limit
    }

    /// The job once it has ended, its log has grown past `size`, or at most `step` has passed.
    pub(crate) fn step(&mut self, id: &str, size: Option<u64>, step: Duration) -> Result<Job> {
        let left = self.limit.saturating_sub(self.began.elapsed());
        let job = process::wait_job(id, size, milliseconds(step.min(left).min(BETWEEN_REPORTS)))?;
        let waited = self.began.elapsed();
        if job.exit.is_none() && waited >= self.reported + BETWEEN_REPORTS {
            self.reported = waited;
            let message = format!("Running for {} s, with {} bytes of output", waited.as_secs(), job.log_size);
            session::progress(&message, waited.as_secs(), None);
        }
        Ok(job)
    }

    /// The job once it has ended, or the wait is over.
    pub(crate) fn for_the_end(&mut self, mut job: Job) -> Result<Job> {
        while job.exit.is_none() && !self.is_over() {
            job = self.step(&job.id, None, Duration::MAX)?;
        }
        Ok(job)
    }
}
