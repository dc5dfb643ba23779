//! Instances that live as long as their session: one for each pack and authority.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;
use tokio_util::sync::CancellationToken;
use toolcrib_policy::{Authority, Error};

use crate::frame::Frame;
use crate::guest::Guest;
use crate::network::chain;
use crate::standing::Holder;

/// The serial number of a registered pack, and an authority. One that visits the session's sites keeps their cookies
/// and the approvals that it was started with, so it is also kept apart by the packs that drive it.
type Key = (u64, Authority, Option<Holder>);

#[derive(Default)]
pub(crate) struct Instances(Mutex<Table>);

#[derive(Default)]
struct Table {
    /// Least recently used first.
    seats: Vec<(Key, Arc<Seat>)>,
    /// What each top-level call, or the innermost call under it, is waiting for.
    waiting: HashMap<u64, Arc<Seat>>,
}

#[derive(Default)]
struct Seat {
    guest: Arc<tokio::sync::Mutex<Option<Guest>>>,
    /// The top-level call that is using it.
    holder: Mutex<Option<u64>>,
    withdrawn: CancellationToken,
}

/// The sole use of one instance.
pub(crate) struct Lease {
    seat: Arc<Seat>,
    guest: OwnedMutexGuard<Option<Guest>>,
}

/// Takes a call off the waiting list, even if it is cancelled there.
struct Waiting<'a>(&'a Mutex<Table>, u64);

impl Instances {
    /// Waits for the call's turn with its instance, unless that turn could never come.
    pub(crate) async fn lease(&self, frame: &Frame) -> Result<Lease, Error> {
        let top = frame.top.id;
        let seat = self.0.lock().line_up(frame)?;
        let waiting = Waiting(&self.0, top);
        let guest = match seat.guest.clone().try_lock_owned() {
            Ok(guest) => guest,
            Err(_) => {
                let _place = frame.session().host().0.slots.queue()?;
                // A nested call has a thread, and keeps the slot that accounts for it.
                let _aside = frame.caller.is_none().then(|| frame.top.slot.step_aside());
                let _paused = frame.top.idle.pause();
                seat.guest.clone().lock_owned().await
            }
        };
        drop(waiting);
        *seat.holder.lock() = Some(top);
        Ok(Lease { seat, guest })
    }

    /// Drops every instance, each as soon as no call is using it.
    pub(crate) fn clear(&self) {
        self.0.lock().seats.clear();
    }

    pub(crate) fn drop_withdrawn(&self) {
        self.0.lock().seats.retain(|(_, seat)| !seat.withdrawn.is_cancelled());
    }
}

impl Table {
    fn line_up(&mut self, frame: &Frame) -> Result<Arc<Seat>, Error> {
        let key = (frame.tool.owner.serial, frame.authority.clone(), frame.sandbox().sites.then(|| chain(frame)));
        let seat = match self.seats.iter().position(|(known, _)| *known == key) {
            Some(index) => self.seats.remove(index).1,
            None => {
                self.make_room(frame.limits().instances.get())?;
                Arc::new(Seat { withdrawn: frame.tool.owner.withdrawn.clone(), ..Seat::default() })
            }
        };
        self.seats.push((key, seat.clone()));

        // Follow who holds it, what they wait for, who holds that, and so on.
        let holder = |seat: &Seat| *seat.holder.lock();
        let holders = std::iter::successors(holder(&seat), |top| holder(self.waiting.get(top)?));
        if holders.take(self.waiting.len() + 1).any(|top| top == frame.top.id) {
            return Err(Error::conflict(format!(
                "{} cannot run now: its pack has one instance, which is busy with a call that is waiting for this one.",
                frame.name()
            )));
        }
        self.waiting.insert(frame.top.id, seat.clone());
        Ok(seat)
    }

    fn make_room(&mut self, most: usize) -> Result<(), Error> {
        if self.seats.len() >= most {
            let unused = self.seats.iter().position(|(_, seat)| Arc::strong_count(seat) == 1).ok_or_else(|| {
                Error::limit(format!("All {most} of this session's instances are in use (`instances` under [limits])."))
            })?;
            self.seats.remove(unused);
        }
        Ok(())
    }
}

impl Lease {
    /// Empty until the first call, and after one that trapped or was cancelled.
    pub(crate) fn guest(&mut self) -> &mut Option<Guest> {
        &mut self.guest
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        *self.seat.holder.lock() = None;
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.lock().waiting.remove(&self.1);
    }
}
