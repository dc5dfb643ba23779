//! What a request carries.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Frame, SizeHint};
use tokio::task::JoinHandle;
use toolcrib_policy::Error;

const PIECE: u64 = 64 << 10;

pub(crate) type Streamed = UnsyncBoxBody<Bytes, io::Error>;

/// Bytes that are read only as they are sent, such as a file's.
pub trait Source: Send + Sync {
    /// How many there are.
    fn size(&self) -> u64;
    /// Up to `length` of them. It may block.
    fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error>;
}

/// A request's body, in parts. A clone shares them, so it can be sent again after a redirect.
#[derive(Clone, Default)]
pub struct Body(VecDeque<Part>);

#[derive(Clone)]
enum Part {
    Bytes(Bytes),
    Source(Arc<dyn Source>),
}

struct Sending {
    parts: VecDeque<Part>,
    /// How much of the first part has gone, if it is a source.
    offset: u64,
    left: u64,
    reading: Option<JoinHandle<Result<Vec<u8>, Error>>>,
}

impl Body {
    /// Adds bytes.
    pub fn push(&mut self, bytes: Vec<u8>) {
        if !bytes.is_empty() {
            self.0.push_back(Part::Bytes(bytes.into()));
        }
    }

    /// Adds a source.
    pub fn push_source(&mut self, source: Arc<dyn Source>) {
        if source.size() > 0 {
            self.0.push_back(Part::Source(source));
        }
    }

    /// Its length in bytes.
    pub fn size(&self) -> u64 {
        let size = |part: &Part| match part {
            Part::Bytes(bytes) => bytes.len() as u64,
            Part::Source(source) => source.size(),
        };
        self.0.iter().map(size).fold(0, u64::saturating_add)
    }

    /// Its first bytes, `most` at most. It may block.
    pub fn start(&self, most: usize) -> Result<Vec<u8>, Error> {
        let mut start = Vec::new();
        for part in &self.0 {
            match (most.saturating_sub(start.len()), part) {
                (0, _) => break,
                (room, Part::Bytes(bytes)) => start.extend(&bytes[..room.min(bytes.len())]),
                (room, Part::Source(source)) => start.extend(source.read(0, room)?),
            }
        }
        Ok(start)
    }

    pub(crate) fn stream(&self) -> Streamed {
        Sending { parts: self.0.clone(), offset: 0, left: self.size(), reading: None }.boxed_unsync()
    }
}

impl hyper::body::Body for Sending {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let this = self.get_mut();
        let (bytes, is_last) = match this.parts.front() {
            None => return Poll::Ready(None),
            Some(Part::Bytes(bytes)) => (bytes.clone(), true),
            Some(Part::Source(source)) => {
                let (source, offset, size) = (source.clone(), this.offset, source.size());
                let read = move || source.read(offset, PIECE.min(size - offset) as usize);
                let reading = this.reading.get_or_insert_with(|| tokio::task::spawn_blocking(read));
                let piece = ready!(Pin::new(reading).poll(cx));
                this.reading = None;
                let piece = piece?.map_err(io::Error::other)?;
                if piece.is_empty() {
                    return Poll::Ready(Some(Err(io::Error::other("a file shrank while it was being sent"))));
                }
                this.offset += piece.len() as u64;
                (piece.into(), this.offset >= size)
            }
        };
        if is_last {
            this.parts.pop_front();
            this.offset = 0;
        }
        this.left = this.left.saturating_sub(bytes.len() as u64);
        Poll::Ready(Some(Ok(Frame::data(bytes))))
    }

    fn is_end_stream(&self) -> bool {
        self.parts.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.left)
    }
}

pub(crate) fn whole(bytes: impl Into<Bytes>) -> Streamed {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync()
}

pub(crate) fn relayed(body: impl hyper::body::Body<Data = Bytes, Error = hyper::Error> + Send + 'static) -> Streamed {
    body.map_err(io::Error::other).boxed_unsync()
}
