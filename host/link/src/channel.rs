//! Messages between this host (near) and the daemon on a machine (far): in order, and each exactly once.
//!
//! A [`Channel`] outlives the links that carry it. Each side numbers what it sends, and keeps it until the other's
//! reader has taken it. When a link drops, near dials again, both say how much they have, and the rest is sent. What is
//! kept is bounded, so a slow reader holds its writer back.
//!
//! Only the daemon that had the channel can resume it. If that is gone, the channel is [lost](Ended::Lost) and nothing
//! is sent again, because nobody knows what was acted on.

mod frames;
mod listener;
mod near;
mod place;
mod pump;
mod queues;
mod relay;
#[cfg(test)]
mod tests;

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

pub use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::DropGuard;

pub use self::listener::{Hold, Keeper, Listener};
pub use self::place::Place;
use self::queues::Shared;
pub use self::relay::relay;

/// The most bytes in one message.
pub const LARGEST_MESSAGE: usize = 64 << 20;

/// A future that a trait object can return.
pub type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Makes links to one machine's [`relay`].
pub trait Dial: Send + Sync + 'static {
    /// A new link. It may still turn out not to lead anywhere.
    fn dial(&self) -> Boxed<'_, Result<Link, DialError>>;
}

/// A stream of bytes each way, which may end at any byte.
pub struct Link {
    /// From far. A login shell's own output may come first.
    pub read: Box<dyn AsyncRead + Send + Unpin>,
    /// To far.
    pub write: Box<dyn AsyncWrite + Send + Unpin>,
    /// Awaited if the link ends before far's greeting. Otherwise it is dropped with the link, so it can own a process.
    pub why: Boxed<'static, DialError>,
}

/// Why there is no link, in words that a pack may see.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DialError {
    /// Trying again would not help, as with a changed host key.
    Refused(String),
    /// It may work later.
    Failed(String),
}

/// Why a channel carries nothing more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ended {
    /// One side closed it, or near stayed away too long.
    Closed,
    /// A dial was refused.
    Refused(String),
    /// It cannot be resumed. What was sent last may or may not have arrived.
    Lost(String),
}

/// Why a message was not taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SendError {
    /// It has this many bytes, which is more than [`LARGEST_MESSAGE`].
    TooLarge(usize),
    /// The other side has left too much unread.
    Full,
    /// The channel is over.
    Ended(Ended),
}

/// One end of a channel. Clones are the same end, and dropping the last closes it.
#[derive(Clone)]
pub struct Channel {
    shared: Arc<Shared>,
    _closes: Arc<DropGuard>,
}

#[derive(Clone, Copy)]
struct Timing {
    /// A side with nothing to say says so this often.
    heartbeat: Duration,
    /// A link that brings no byte for this long is dead.
    silence: Duration,
    /// For a dial and its greeting. A key may be waiting for a touch.
    greeting: Duration,
    /// The longest pause between dials.
    pause: Duration,
    /// How long near goes on dialling.
    redial: Duration,
    /// How long far keeps a channel that has no link. It outlasts near's silence and redialling.
    grace: Duration,
    /// How long a side that closes tries to say so.
    farewell: Duration,
    /// How long a daemon with nothing to do waits for the next channel.
    idle: Duration,
}

const TIMING: Timing = Timing {
    heartbeat: Duration::from_secs(5),
    silence: Duration::from_secs(20),
    greeting: Duration::from_secs(60),
    pause: Duration::from_secs(4),
    redial: Duration::from_secs(120),
    grace: Duration::from_secs(180),
    farewell: Duration::from_secs(2),
    idle: Duration::from_secs(300),
};

impl Channel {
    /// Opens a channel with one dial. A task on the current runtime then carries it, and dials again when it must.
    pub async fn connect(dial: impl Dial) -> Result<Self, Ended> {
        near::connect(dial, TIMING).await
    }

    fn new() -> Self {
        let shared = Arc::<Shared>::default();
        Self { _closes: Arc::new(shared.closing.clone().drop_guard()), shared }
    }

    /// Waits for room, and queues the message. If the future is dropped, nothing was queued.
    pub async fn send(&self, message: impl Into<Bytes>) -> Result<(), SendError> {
        self.shared.send(message.into()).await
    }

    /// Queues a message without waiting, from a reserve if there is no room. It is for small ones, such as a cancel.
    pub fn send_now(&self, message: impl Into<Bytes>) -> Result<(), SendError> {
        self.shared.send_now(message.into())
    }

    /// The next message. Those that arrived before the end come first. If the future is dropped, none was taken.
    pub async fn recv(&self) -> Result<Bytes, Ended> {
        self.shared.recv().await
    }

    /// Sends what is queued and tells the other side, but waits two seconds at most.
    pub async fn close(&self) {
        self.shared.closing.cancel();
        self.shared.over.cancelled().await;
    }

    /// Why it is over, if it is.
    pub fn ended(&self) -> Option<Ended> {
        self.shared.ended()
    }
}

impl fmt::Debug for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Channel").field("ended", &self.ended()).finish_non_exhaustive()
    }
}

impl fmt::Display for Ended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Closed => f.write_str("The connection to the machine was closed."),
            Self::Refused(why) | Self::Lost(why) => f.write_str(why),
        }
    }
}

impl fmt::Display for SendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge(size) => write!(
                f,
                "{size} bytes cannot go between machines at once: the most is {} MiB. Do it in smaller parts.",
                LARGEST_MESSAGE >> 20
            ),
            Self::Full => f.write_str("The other machine is not taking what is sent to it. Try again later."),
            Self::Ended(ended) => ended.fmt(f),
        }
    }
}

impl std::error::Error for Ended {}
impl std::error::Error for SendError {}
