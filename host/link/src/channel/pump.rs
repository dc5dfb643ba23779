//! Carries a channel over one link, for as long as that lasts.

use std::io;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufWriter};
use tokio::time::{sleep, timeout};

use super::frames::{Header, Kind};
use super::queues::{Garbled, Shared};
use super::{Ended, Timing};

/// Of a link's buffers, and what a pipe holds.
pub(super) const BUFFER: usize = 64 << 10;

/// Goes on after the `received` messages that the other side has. Returns none if only the link is over.
pub(super) async fn pump(
    shared: &Shared,
    received: u64,
    read: impl AsyncRead + Unpin,
    write: impl AsyncWrite + Unpin,
    timing: Timing,
) -> Option<Ended> {
    if let Err(garbled) = shared.resume(received) {
        return Some(garbled.into());
    }
    let mut write = BufWriter::with_capacity(BUFFER, write);
    let mut reading = std::pin::pin!(read_frames(shared, read, timing));
    let has_closed = tokio::select! {
        ended = &mut reading => return ended,
        written = write_frames(shared, &mut write, timing) => written.is_ok(),
    };
    // The other side hangs up once it has read a close. After a failed write, its own close may still be unread.
    let ended = timeout(timing.farewell, reading).await.ok().flatten();
    ended.or(has_closed.then_some(Ended::Closed))
}

/// Returns when this side has wanted to close for too long.
pub(super) async fn farewell(shared: &Shared, timing: Timing) -> Ended {
    shared.closing.cancelled().await;
    sleep(timing.farewell).await;
    Ended::Closed
}

/// Returns once it has written a close.
async fn write_frames(shared: &Shared, link: &mut (impl AsyncWrite + Unpin), timing: Timing) -> io::Result<()> {
    // What the last link said of the messages taken may not have arrived.
    let mut is_due = true;
    loop {
        while let Some((header, message)) = shared.next_frame(std::mem::take(&mut is_due)) {
            link.write_all(&header.encode()).await?;
            link.write_all(&message).await?;
            if header.kind == Kind::Close {
                return link.flush().await;
            }
        }
        link.flush().await?;
        tokio::select! {
            () = shared.writable.notified() => {}
            () = shared.closing.cancelled() => {}
            () = sleep(timing.heartbeat) => is_due = true,
        }
    }
}

/// Never waits for the channel's reader, or a slow one would pass for a dead link.
async fn read_frames(shared: &Shared, mut link: impl AsyncRead + Unpin, timing: Timing) -> Option<Ended> {
    loop {
        let header = Header::decode(&read_exactly(&mut link, Header::SIZE, timing).await?).ok_or(Garbled);
        match header.and_then(|header| Ok((header.kind, shared.admit(&header)?))) {
            Ok((Kind::Message, length)) => shared.deliver(read_exactly(&mut link, length, timing).await?.into()),
            Ok((Kind::Heartbeat, _)) => {}
            Ok((Kind::Close, _)) => return Some(Ended::Closed),
            Err(garbled) => return Some(garbled.into()),
        }
    }
}

/// A large message may take any time, as long as bytes keep coming.
async fn read_exactly(link: &mut (impl AsyncRead + Unpin), length: usize, timing: Timing) -> Option<Vec<u8>> {
    let (mut bytes, mut filled) = (vec![0; length], 0);
    while filled < length {
        filled += timeout(timing.silence, link.read(&mut bytes[filled..])).await.ok()?.ok().filter(|read| *read > 0)?;
    }
    Some(bytes)
}
