//! `wasi:http`: outgoing requests, sent as those of `toolcrib:pack/http` are.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream;
use http_body::Frame as Piece;
use http_body_util::{BodyExt, StreamBody};
use tokio_util::sync::{CancellationToken, DropGuard};
use toolcrib_policy::{Error, ErrorKind, Span};
use wasmtime_wasi_http::{
    Error as Code, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
};

use super::{Attempt, Untold};
use crate::frame::{Frame, cancelled};
use crate::guest::{Buffers, Charge, Context};
use crate::network::{Draft, Fetched};

/// The most of a body that waits in a stream, in either direction.
const PIECE: usize = 64 << 10;

type Pending<T> = Box<dyn Future<Output = Result<T, Code>> + Send>;

pub(super) struct Outgoing {
    settings: WasiHttpCtx,
    sender: Sender,
}

#[derive(Clone)]
struct Sender {
    /// The running call, and its end.
    call: Option<(Arc<Frame>, CancellationToken)>,
    buffers: Buffers,
    untold: Untold,
}

impl Outgoing {
    pub(super) fn new(buffers: &Buffers, untold: &Untold) -> Self {
        let sender = Sender { call: None, buffers: buffers.clone(), untold: untold.clone() };
        Self { settings: WasiHttpCtx::new(), sender }
    }

    pub(super) fn begin(&mut self, frame: &Arc<Frame>) -> DropGuard {
        self.sender.call.insert((frame.clone(), CancellationToken::new())).1.clone().drop_guard()
    }

    pub(super) fn end(&mut self) {
        self.sender.call = None;
    }
}

impl WasiHttpView for Context {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        let Outgoing { settings, sender } = &mut self.faces.http;
        WasiHttpCtxView { hooks: sender, table: &mut self.handles, ctx: settings }
    }
}

impl WasiHttpHooks for Sender {
    fn set_host_header(&mut self) -> bool {
        false
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        PIECE
    }

    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        let sender = self.clone();
        Box::new(async move {
            let Some((frame, ended)) = &sender.call else { return Err(Code::HttpRequestDenied) };
            let sent = ended.run_until_cancelled(sender.send(frame, request, options.unwrap_or_default())).await;
            let response = sent.unwrap_or_else(|| Err(cancelled())).map_err(|error| {
                frame.note_refusal(&error);
                code(&sender.untold, error)
            })?;
            Ok((response, Box::new(async { Ok(()) }) as Pending<()>))
        })
    }
}

impl Sender {
    /// The whole body is taken first, since a person may have to be shown it. No redirect is
    /// followed: a client does that itself, with a request that is checked in turn.
    async fn send(
        &self,
        frame: &Frame,
        request: http::Request<WasiBody>,
        options: RequestOptions,
    ) -> Result<http::Response<WasiBody>, Error> {
        let (head, mut body) = request.into_parts();
        let mut draft = Draft::new(head.method.as_str(), &head.uri.to_string());
        for (name, value) in head.headers.iter().filter(|(name, _)| *name != http::header::CONTENT_LENGTH) {
            draft.header(name.as_str(), &String::from_utf8_lossy(value.as_bytes()));
        }
        let (mut bytes, mut charge) = (Vec::new(), self.buffers.charge(0)?);
        while let Some(piece) = body.frame().await {
            let piece = piece.map_err(|_| Error::invalid("The request's body was dropped before it was finished."))?;
            let piece = piece.into_data().unwrap_or_default();
            charge.add(piece.len())?;
            bytes.extend(piece);
        }
        if !bytes.is_empty() {
            draft.bytes(bytes);
        }
        draft.redirects = 0;
        draft.head_time =
            options.first_byte_timeout.map(|time| time.saturating_add(options.connect_timeout.unwrap_or_default()));

        let held = self.buffers.charge(toolcrib_egress::Response::HELD)?;
        let fetched = draft.send(frame).await?;
        let mut response = http::Response::builder().status(fetched.response.status());
        for (name, value) in fetched.response.headers() {
            response = response.header(name, value.as_bytes());
        }
        let body = self.body(fetched, held, options.between_bytes_timeout.unwrap_or(Duration::MAX));
        response.body(body).map_err(|error| Error::failed(format!("The reply cannot be passed on: {error}.")))
    }

    fn body(&self, fetched: Fetched, held: Charge, silence: Duration) -> WasiBody {
        let pieces =
            stream::try_unfold((fetched, held, self.untold.clone()), move |(mut fetched, held, untold)| async move {
                let read = tokio::time::timeout(silence, fetched.read(PIECE)).await;
                let read =
                    read.unwrap_or_else(|_| Err(Error::timeout(format!("The reply stalled for {}.", Span(silence)))));
                let piece = read.map_err(|error| code(&untold, error))?;
                Ok((!piece.is_empty()).then(|| (Piece::data(Bytes::from(piece)), (fetched, held, untold))))
            });
        StreamBody::new(pieces).boxed_unsync()
    }
}

fn code(untold: &Untold, error: Error) -> Code {
    untold.keep(&error, Attempt::Use);
    match error.kind {
        ErrorKind::Denied => Code::HttpRequestDenied,
        ErrorKind::Timeout => Code::HttpResponseTimeout,
        _ => Code::InternalError(Some(error.message)),
    }
}
