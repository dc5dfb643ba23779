//! The sessions on other machines that stand for one of the user's.

use std::sync::Arc;

use parking_lot::Mutex;
use toolcrib_link::Link;
use toolcrib_policy::Error;

use super::line::Line;
use super::policy;
use crate::Session;
use crate::frame::Frame;
use crate::remote::messages::{Request, Update};

#[derive(Default)]
pub(crate) struct Seats(Mutex<Vec<Arc<Seat>>>);

/// Dropping it closes the session there.
pub(super) struct Seat {
    pub(super) line: Arc<Line>,
    pub(super) number: u64,
    root: String,
}

impl Seat {
    /// The session's seat in the working folder of `machine`, or with none in its own remote workspace.
    pub(super) async fn of(
        session: &Session,
        machine: Option<&str>,
        frame: Option<&Frame>,
    ) -> Result<Arc<Self>, Error> {
        let (link, root) = place(session, machine)?;
        let seats = &session.0.seats;
        if let Some(seat) = seats.find(&link, &root) {
            return Ok(seat);
        }
        let line = session.host().0.lines.reach(&link, frame).await?;
        let seat = Arc::new(Self { number: line.peer.number(), line, root });
        seat.line.peer.request::<()>(&Request::Open(policy::opening(session, seat.number, &seat.root))).await?;
        let mut held = seats.0.lock();
        held.retain(|old| old.line.machine.id != link.machine().id || old.line.leads_to(link.machine()));
        // Another call may have got there first.
        if let Some(first) = held.iter().find(|old| old.is_at(&link, &seat.root)) {
            return Ok(first.clone());
        }
        held.push(seat.clone());
        drop(held);
        // They may have changed meanwhile.
        seats.tell_modes(session);
        Ok(seat)
    }

    fn is_at(&self, link: &Link, root: &str) -> bool {
        self.line.leads_to(link.machine()) && self.root == root
    }
}

/// The registry is read each time, so that a machine which the user has removed gets no further call.
pub(super) fn place(session: &Session, machine: Option<&str>) -> Result<(Link, String), Error> {
    let machines = crate::machines::for_connecting(session)?;
    match (machine, &session.0.remote) {
        (Some(id), _) => machines.link(id).map(|link| (link.clone(), link.machine().folder().to_owned())),
        (None, Some(remote)) => Ok((machines.link(&remote.machine)?, remote.path.clone())),
        (None, None) => Err(Error::failed("This workspace is not on another machine.")),
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.line.peer.notify(&Update::Close { seat: self.number });
    }
}

impl Seats {
    fn find(&self, link: &Link, root: &str) -> Option<Arc<Seat>> {
        self.0.lock().iter().find(|seat| seat.is_at(link, root)).cloned()
    }

    /// Has each machine drop the session's instances, and end the commands that its modes no longer admit.
    pub(crate) fn tell_modes(&self, session: &Session) {
        for seat in self.0.lock().iter() {
            seat.line.peer.notify(&Update::Modes { seat: seat.number, modes: policy::names(&session.modes()) });
        }
    }

    pub(crate) fn close(&self) {
        self.0.lock().clear();
    }
}
