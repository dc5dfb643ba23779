//! Bounds on the calls that run, wait and are parked, and on what they hold together.

use std::sync::Arc;

use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use toolcrib_policy::{Error, Limits};

pub(crate) struct Slots {
    running: Arc<Semaphore>,
    queued: Semaphore,
    parked: Semaphore,
    open_files: Arc<Semaphore>,
}

/// A top-level call's right to run. Its nested calls share it, so they never wait for one.
#[derive(Default)]
pub(crate) struct Slot(Mutex<Option<OwnedSemaphorePermit>>);

/// A slot given up for a while.
pub(crate) struct Aside<'a> {
    slot: &'a Slot,
    from: Option<Arc<Semaphore>>,
}

impl Slots {
    pub(crate) fn new(limits: &Limits) -> Self {
        let semaphore = |permits: usize| Semaphore::new(permits.min(Semaphore::MAX_PERMITS));
        // Guests together get half of the process's descriptors, and cannot starve the host of them.
        let descriptors = getrlimit(Resource::Nofile).current.and_then(|most| usize::try_from(most).ok());
        Self {
            running: Arc::new(semaphore(limits.calls.get())),
            queued: semaphore(limits.queue),
            parked: semaphore(limits.parked),
            open_files: Arc::new(semaphore(descriptors.unwrap_or(usize::MAX) / 2)),
        }
    }

    /// Fills `slot`, waiting in the queue if every one is taken.
    pub(crate) async fn take(&self, slot: &Slot) -> Result<(), Error> {
        let permit = match self.running.clone().try_acquire_owned() {
            Ok(permit) => Some(permit),
            Err(_) => {
                let _place = self.queue()?;
                self.running.clone().acquire_owned().await.ok()
            }
        };
        *slot.0.lock() = permit;
        Ok(())
    }

    pub(crate) fn queue(&self) -> Result<SemaphorePermit<'_>, Error> {
        let full = |_| {
            Error::limit("Too many calls are waiting to run (`queue` under [limits]). Try again when some have ended.")
        };
        self.queued.try_acquire().map_err(full)
    }

    pub(crate) fn park(&self) -> Result<SemaphorePermit<'_>, Error> {
        let full = |_| {
            Error::limit(
                "Too many calls are waiting for approval (`parked` under [limits]). Let the user answer first.",
            )
        };
        self.parked.try_acquire().map_err(full)
    }

    pub(crate) fn open_file(&self) -> Result<OwnedSemaphorePermit, Error> {
        let full = |_| Error::limit("Tools hold too many open files. Close some, or raise the limit with `ulimit -n`.");
        self.open_files.clone().try_acquire_owned().map_err(full)
    }
}

impl Slot {
    pub(crate) fn step_aside(&self) -> Aside<'_> {
        Aside { slot: self, from: self.0.lock().take().map(|permit| permit.semaphore().clone()) }
    }
}

/// A call that comes back takes a slot if one is free, and goes on without if not. It may hold an
/// instance that every running call is waiting for, so making it wait could deadlock.
impl Drop for Aside<'_> {
    fn drop(&mut self) {
        *self.slot.0.lock() = self.from.take().and_then(|running| running.try_acquire_owned().ok());
    }
}
