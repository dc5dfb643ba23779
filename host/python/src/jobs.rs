//! Work on the runtime that Python waits for.

use pyo3::prelude::*;
use tokio::task::AbortHandle;
use toolcrib::{CallError, CancellationToken, Error, Output};

use crate::mailbox::{Address, Message};
use crate::process::{Owned, check_not_forked, spawn};

pub(crate) type Outcome = Result<Output, CallError>;

/// Dropping it ends the work.
#[pyclass(frozen, module = "toolcrib._native")]
pub(crate) struct Job(Owned<Abort>);

struct Abort(AbortHandle);

/// Posts a result however the task ends, so that nobody waits for ever.
struct Report(Address, Option<Outcome>);

/// Ends the calls that were given it, from any thread.
#[pyclass(frozen, module = "toolcrib._native")]
pub(crate) struct CancelToken(pub(crate) CancellationToken);

impl Job {
    pub(crate) fn start(to: Address, work: impl Future<Output = Outcome> + Send + 'static) -> Result<Self, Error> {
        let mut report = Report(to, None);
        let task = spawn(async move {
            report.1 = Some(work.await);
            drop(report);
        })?;
        Ok(Self(Owned::new(Abort(task))))
    }
}

#[pymethods]
impl Job {
    fn abort(&self) {
        drop(self.0.take());
    }
}

impl Drop for Abort {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        let stopped = || Err(Error::failed("The call was stopped before it had a result.").into());
        self.0.post(Message::Done(self.1.take().unwrap_or_else(stopped)));
    }
}

#[pymethods]
impl CancelToken {
    #[new]
    fn new() -> Self {
        Self(CancellationToken::new())
    }

    fn cancel(&self) {
        if check_not_forked().is_ok() {
            self.0.cancel();
        }
    }

    #[getter]
    fn cancelled(&self) -> bool {
        check_not_forked().is_err() || self.0.is_cancelled()
    }
}
