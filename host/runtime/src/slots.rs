//! Bounds on the calls that run, wait and are parked, and on what they hold together.
//!
//! A tenant counts against its own share and against its operator's whole. Its first call needs no slot of the
//! whole, so however busy the others are, it goes on.

use std::num::NonZeroU8;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use toolcrib_policy::{Error, Limits, Size};

use crate::engine::most_instances;

pub(crate) struct Slots {
    running: Arc<Semaphore>,
    queued: Semaphore,
    parked: Arc<Semaphore>,
    open_files: Arc<Semaphore>,
    instances: Arc<Semaphore>,
    /// The bytes of memory that the guests hold, and the most that they may.
    memory: (AtomicUsize, Size),
    /// For a tenant: its operator's slots, and the one that stands in for those.
    whole: Option<(Arc<Slots>, Arc<Semaphore>)>,
}

/// Something that counts against a host's bound, and against its operator's, until this is dropped.
pub(crate) struct Counted([Option<OwnedSemaphorePermit>; 2]);

/// A top-level call's right to run. Its nested calls share it, so they never wait for one.
#[derive(Default)]
pub(crate) struct Slot(Mutex<Option<Counted>>);

/// A slot given up for a while.
pub(crate) struct Aside<'a> {
    slot: &'a Slot,
    from: Option<[Option<Arc<Semaphore>>; 2]>,
}

impl Slots {
    pub(crate) fn new(limits: &Limits) -> Self {
        Self::scaled(limits, |all| all)
    }

    /// A tenant's. `limits` are those that `whole` was made from.
    pub(crate) fn share_of(whole: &Arc<Self>, limits: &Limits, percent: NonZeroU8) -> Self {
        let share = |all: usize| (all as u128 * u128::from(percent.get().min(100))).div_ceil(100) as usize;
        let mut slots = Self::scaled(limits, share);
        slots.memory.1 = slots.memory.1.max(limits.memory);
        Self { whole: Some((whole.clone(), Arc::new(Semaphore::new(1)))), ..slots }
    }

    fn scaled(limits: &Limits, share: impl Fn(usize) -> usize) -> Self {
        let semaphore = |permits: usize| Semaphore::new(share(permits).min(Semaphore::MAX_PERMITS));
        // Guests together get half of the process's descriptors, and cannot starve the host of them.
        let descriptors = getrlimit(Resource::Nofile).current.and_then(|most| usize::try_from(most).ok());
        let memory = Some(share(limits.total_memory.bytes())).filter(|bytes| *bytes < limits.total_memory.bytes());
        Self {
            running: Arc::new(semaphore(limits.calls.get())),
            queued: semaphore(limits.queue),
            parked: Arc::new(semaphore(limits.parked)),
            open_files: Arc::new(semaphore(descriptors.unwrap_or(usize::MAX) / 2)),
            instances: Arc::new(semaphore(most_instances(limits) as usize)),
            memory: (AtomicUsize::new(0), memory.map_or(limits.total_memory, |bytes| Size(bytes as u64))),
            whole: None,
        }
    }

    /// Fills `slot`, waiting in the queue if every one is taken.
    pub(crate) async fn take(&self, slot: &Slot) -> Result<(), Error> {
        let own = self.wait_for(&self.running, &self.running).await?;
        let of_whole = match &self.whole {
            Some((whole, reserved)) => self.wait_for(reserved, &whole.running).await?,
            None => None,
        };
        *slot.0.lock() = Some(Counted([own, of_whole]));
        Ok(())
    }

    async fn wait_for(
        &self,
        one: &Arc<Semaphore>,
        other: &Arc<Semaphore>,
    ) -> Result<Option<OwnedSemaphorePermit>, Error> {
        if let Ok(permit) = one.clone().try_acquire_owned().or_else(|_| other.clone().try_acquire_owned()) {
            return Ok(Some(permit));
        }
        let _place = self.queue()?;
        tokio::select! {
            biased;
            permit = one.clone().acquire_owned() => Ok(permit.ok()),
            permit = other.clone().acquire_owned(), if !Arc::ptr_eq(one, other) => Ok(permit.ok()),
        }
    }

    pub(crate) fn queue(&self) -> Result<SemaphorePermit<'_>, Error> {
        let full = |_| {
            Error::limit("Too many calls are waiting to run (`queue` under [limits]). Try again when some have ended.")
        };
        self.queued.try_acquire().map_err(full)
    }

    pub(crate) fn park(&self) -> Result<Counted, Error> {
        let full = "Too many calls are waiting for approval (`parked` under [limits]). Let the user answer first.";
        self.count(|slots| &slots.parked, 1, full)
    }

    pub(crate) fn open_file(&self) -> Result<Counted, Error> {
        let full = "Tools hold too many open files. Close some, or raise the limit with `ulimit -n`.";
        self.count(|slots| &slots.open_files, 1, full)
    }

    pub(crate) fn instance(&self, places: u32) -> Result<Counted, Error> {
        let full = "Too many instances of packs are alive. End some sessions, or raise `calls` under [limits].";
        self.count(|slots| &slots.instances, places, full)
    }

    fn count(&self, of: impl Fn(&Self) -> &Arc<Semaphore>, count: u32, full: &str) -> Result<Counted, Error> {
        let take = |slots| of(slots).clone().try_acquire_many_owned(count).map_err(|_| Error::limit(full));
        Ok(Counted([Some(take(self)?), self.whole.as_ref().map(|(whole, _)| take(whole)).transpose()?]))
    }

    pub(crate) fn take_memory(&self, bytes: usize) -> Result<(), Error> {
        let (used, most) = &self.memory;
        let add = |used: usize| used.checked_add(bytes).filter(|total| *total <= most.bytes());
        used.fetch_update(Relaxed, Relaxed, add).map_err(|_| {
            let setting = if self.whole.is_some() { "`tenant_share` of `total_memory`" } else { "`total_memory`" };
            Error::limit(format!("all tools together wanted more than {most} of memory ({setting} under [limits])"))
        })?;
        let of_whole = self.whole.iter().try_for_each(|(whole, _)| whole.take_memory(bytes));
        of_whole.inspect_err(|_| _ = used.fetch_sub(bytes, Relaxed))
    }

    pub(crate) fn return_memory(&self, bytes: usize) {
        self.memory.0.fetch_sub(bytes, Relaxed);
        self.whole.iter().for_each(|(whole, _)| whole.return_memory(bytes));
    }
}

impl Slot {
    pub(crate) fn step_aside(&self) -> Aside<'_> {
        let source = |permit: Option<OwnedSemaphorePermit>| permit.map(|permit| permit.semaphore().clone());
        Aside { slot: self, from: self.0.lock().take().map(|Counted(permits)| permits.map(source)) }
    }
}

/// A call that comes back takes a slot if one is free, and goes on without if not. It may hold an
/// instance that every running call is waiting for, so making it wait could deadlock.
impl Drop for Aside<'_> {
    fn drop(&mut self) {
        if let Some(from) = self.from.take() {
            *self.slot.0.lock() = Some(Counted(from.map(|running| running?.try_acquire_owned().ok())));
        }
    }
}
