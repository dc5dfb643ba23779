//! What one end of a channel holds, whichever link carries it.

use std::collections::VecDeque;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::frames::{Header, Kind};
use super::{Ended, LARGEST_MESSAGE, SendError};

/// With this much not yet taken by the other side's reader, `send` waits.
pub(super) const WINDOW: usize = 16 << 20;
/// No queue is ever heavier: the window, one message on top, and as much again as the window for `send_now`.
pub(super) const MOST_HELD: usize = 2 * WINDOW + LARGEST_MESSAGE;
/// Counted for each message, so that empty ones are bounded too.
const OVERHEAD: usize = 64;

#[derive(Default)]
pub(super) struct Shared {
    queues: Mutex<Queues>,
    /// There may be a frame to write.
    pub(super) writable: Notify,
    readable: Notify,
    room: Notify,
    /// This side wants to close.
    pub(super) closing: CancellationToken,
    pub(super) over: CancellationToken,
}

#[derive(Default)]
struct Queues {
    /// Sent or to be sent, and not known to have been taken.
    outgoing: Queue,
    /// The number of the next message to write on the present link.
    next: u64,
    incoming: Queue,
    /// The weight of what was taken since the other side was last told.
    untold: usize,
    ended: Option<Ended>,
}

#[derive(Default)]
struct Queue {
    messages: VecDeque<Bytes>,
    /// The number of the first.
    first: u64,
    weight: usize,
}

/// The other side sent what no Toolcrib would.
pub(super) struct Garbled;

/// Ends the channel when the task that carries it goes, even if that is with its runtime.
pub(super) struct Carried(pub(super) std::sync::Arc<Shared>);

impl Queue {
    fn end(&self) -> u64 {
        self.first + self.messages.len() as u64
    }

    fn fits(&self, length: usize) -> bool {
        self.weight + length + OVERHEAD <= MOST_HELD
    }

    fn push(&mut self, message: Bytes) {
        self.weight += message.len() + OVERHEAD;
        self.messages.push_back(message);
    }

    fn pop(&mut self) -> Option<Bytes> {
        let message = self.messages.pop_front()?;
        self.first += 1;
        self.weight -= message.len() + OVERHEAD;
        Some(message)
    }
}

impl Shared {
    pub(super) async fn send(&self, message: Bytes) -> Result<(), SendError> {
        loop {
            let room = self.room.notified();
            match self.queue(message.clone(), WINDOW) {
                Err(SendError::Full) => room.await,
                queued => return queued,
            }
        }
    }

    pub(super) fn send_now(&self, message: Bytes) -> Result<(), SendError> {
        self.queue(message, MOST_HELD)
    }

    fn queue(&self, message: Bytes, below: usize) -> Result<(), SendError> {
        if message.len() > LARGEST_MESSAGE {
            return Err(SendError::TooLarge(message.len()));
        }
        let mut queues = self.queues.lock();
        if let Some(ended) = queues.ended.clone().or_else(|| self.closing.is_cancelled().then_some(Ended::Closed)) {
            return Err(SendError::Ended(ended));
        }
        if queues.outgoing.weight >= below || !queues.outgoing.fits(message.len()) {
            return Err(SendError::Full);
        }
        queues.outgoing.push(message);
        self.writable.notify_one();
        Ok(())
    }

    pub(super) async fn recv(&self) -> Result<Bytes, Ended> {
        loop {
            let readable = self.readable.notified();
            match self.take() {
                Some(taken) => return taken,
                None => readable.await,
            }
        }
    }

    fn take(&self) -> Option<Result<Bytes, Ended>> {
        let mut queues = self.queues.lock();
        let Some(message) = queues.incoming.pop() else { return queues.ended.clone().map(Err) };
        queues.untold += message.len() + OVERHEAD;
        if queues.must_tell() {
            self.writable.notify_one();
        }
        Some(Ok(message))
    }

    pub(super) fn ended(&self) -> Option<Ended> {
        self.queues.lock().ended.clone()
    }

    /// The first reason stands.
    pub(super) fn end(&self, why: Ended) {
        self.queues.lock().ended.get_or_insert(why);
        self.readable.notify_waiters();
        self.room.notify_waiters();
        self.over.cancel();
    }

    /// How many messages have arrived whole.
    pub(super) fn received(&self) -> u64 {
        self.queues.lock().incoming.end()
    }

    /// Goes on, over a new link, after the messages that the other side has.
    pub(super) fn resume(&self, received: u64) -> Result<(), Garbled> {
        let mut queues = self.queues.lock();
        if !(queues.outgoing.first..=queues.next).contains(&received) {
            return Err(Garbled);
        }
        queues.next = received;
        Ok(())
    }

    /// The next frame to write, if there is anything to say or a heartbeat is due.
    pub(super) fn next_frame(&self, is_due: bool) -> Option<(Header, Bytes)> {
        let mut queues = self.queues.lock();
        let (sequence, taken) = (queues.next, queues.incoming.first);
        let index = usize::try_from(sequence - queues.outgoing.first).ok()?;
        let (kind, message) = match queues.outgoing.messages.get(index) {
            Some(message) => (Kind::Message, message.clone()),
            None if self.closing.is_cancelled() => (Kind::Close, Bytes::new()),
            None if is_due || queues.must_tell() => (Kind::Heartbeat, Bytes::new()),
            None => return None,
        };
        queues.next += u64::from(kind == Kind::Message);
        queues.untold = 0;
        Some((Header { kind, sequence, taken, length: message.len().try_into().ok()? }, message))
    }

    /// Checks a header before its message is read, lets go of what it says was taken, and returns the length.
    pub(super) fn admit(&self, header: &Header) -> Result<usize, Garbled> {
        let (mut queues, length) = (self.queues.lock(), usize::try_from(header.length).map_err(|_| Garbled)?);
        let fits = match header.kind {
            Kind::Message => length <= LARGEST_MESSAGE && queues.incoming.fits(length),
            Kind::Heartbeat | Kind::Close => length == 0,
        };
        if !fits || header.sequence != queues.incoming.end() || header.taken > queues.next {
            return Err(Garbled);
        }
        while queues.outgoing.first < header.taken && queues.outgoing.pop().is_some() {}
        self.room.notify_waiters();
        Ok(length)
    }

    pub(super) fn deliver(&self, message: Bytes) {
        self.queues.lock().incoming.push(message);
        self.readable.notify_waiters();
    }
}

impl Queues {
    /// Until then, the next message or heartbeat says it, so that a round trip is one write each way.
    fn must_tell(&self) -> bool {
        self.untold >= WINDOW / 4
    }
}

impl From<Garbled> for Ended {
    fn from(_: Garbled) -> Self {
        Self::Lost(
            "The machine sent something that is not Toolcrib's. Check that its login scripts leave nothing running that prints."
                .to_owned(),
        )
    }
}

impl Drop for Carried {
    fn drop(&mut self) {
        self.0.end(Ended::Closed);
    }
}
