//! Bodies: a request's, read within its bounds, and an answer's.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::{Bytes, BytesMut};
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};
use http_body::{Body, Frame, SizeHint};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use tokio_util::sync::WaitForCancellationFutureOwned;
use toolcrib::{CancellationToken, Size};

use super::refusal::Refusal;
use super::shares::{Room, Share};

/// About what a JSON value or key takes in memory once it is parsed, though two bytes can send one.
const VALUE: usize = 128;

pub(super) type Answer = Response<BoxBody<Bytes, Infallible>>;

/// An answer's body, with what counts for as long as it lasts.
struct Holding<T> {
    body: BoxBody<Bytes, Infallible>,
    cut: Option<Pin<Box<WaitForCancellationFutureOwned>>>,
    _held: T,
}

/// Counts the values and keys of JSON that arrives in pieces, near enough, without parsing it.
#[derive(Default)]
enum Scan {
    #[default]
    Outside,
    InString,
    AfterBackslash,
}

impl Scan {
    fn count(&mut self, piece: &[u8]) -> usize {
        let mut count = 0;
        for byte in piece {
            match (&*self, byte) {
                (Self::Outside, b'[' | b'{' | b',' | b':') => count += 1,
                (Self::Outside, b'"') | (Self::AfterBackslash, _) => *self = Self::InString,
                (Self::InString, b'"') => *self = Self::Outside,
                (Self::InString, b'\\') => *self = Self::AfterBackslash,
                _ => {}
            }
        }
        count
    }
}

/// A declared length that is too great is refused before any of the body is read.
pub(super) async fn read(mut body: Incoming, most: Size, share: &Share) -> Result<(Bytes, Room), Refusal> {
    if body.size_hint().lower() > most.0 {
        return Err(Refusal::TooLarge(most));
    }
    let (mut bytes, mut room, mut scan) = (BytesMut::new(), Room::default(), Scan::default());
    while let Some(frame) = body.frame().await {
        let data = frame.map_err(|_| Refusal::BrokenBody)?.into_data().unwrap_or_default();
        if data.len() > most.bytes() - bytes.len() {
            return Err(Refusal::TooLarge(most));
        }
        share.make_room(&mut room, data.len() + scan.count(&data) * VALUE)?;
        bytes.extend_from_slice(&data);
    }
    Ok((bytes.freeze(), room))
}

pub(super) fn text(status: StatusCode, text: impl Into<Bytes>) -> Answer {
    let mut answer = Response::new(Full::new(text.into()).boxed());
    *answer.status_mut() = status;
    answer.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    answer
}

/// Keeps `held` until the answer has ended, and ends it early at `cut`.
pub(super) fn holding(
    answer: Answer,
    held: impl Send + Sync + Unpin + 'static,
    cut: Option<CancellationToken>,
) -> Answer {
    answer.map(|body| Holding { body, cut: cut.map(|cut| Box::pin(cut.cancelled_owned())), _held: held }.boxed())
}

impl<T: Unpin> Body for Holding<T> {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        match Pin::new(&mut self.body).poll_frame(context) {
            Poll::Pending => self.cut.as_mut().map_or(Poll::Pending, |cut| cut.as_mut().poll(context).map(|()| None)),
            ready => ready,
        }
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
