//! One JSON-RPC message to a line.
//!
//! rmcp's own transport passes over a line that it cannot parse, and the client then waits for
//! ever. Clients do send such lines: half an emoji, cut off by a model, is a lone surrogate. This
//! one answers with an error, under the request's id wherever that can still be read.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequest, ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
    ServerResult,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use toolcrib::{CancellationToken, Size};

use crate::batch::{self, Batch, Batches, MOST_MEMBERS};

const BUFFER: usize = 64 << 10;
/// How far from either end of a line that is too long its id is looked for.
const EDGE: usize = 1024;

pub(crate) struct Lines<R, W> {
    input: BufReader<R>,
    output: Arc<Mutex<W>>,
    /// The line so far. `receive` may be dropped and called again at any await.
    line: Vec<u8>,
    longest: usize,
    /// Set while the rest of a line that is too long is passed over, to its id if that came first.
    overlong: Option<Option<RequestId>>,
    /// The answer to a bad line, which is written before the next line is read.
    answering: Option<JoinHandle<io::Result<()>>>,
    /// Whether the revision that was agreed on has batches.
    takes_batches: bool,
    batches: Batches,
    /// The messages that were read, and not yet handed on.
    received: VecDeque<ClientJsonRpcMessage>,
    /// Cancelled at the end of the input.
    pub(crate) ended: CancellationToken,
}

/// What can be read of a message without decoding its strings or minding its depth.
#[derive(Default, Deserialize)]
struct Envelope {
    id: Option<RequestId>,
    method: Option<IgnoredAny>,
    result: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
}

impl<R: AsyncRead, W: AsyncWrite + Send + Unpin + 'static> Lines<R, W> {
    pub(crate) fn new(input: R, output: W, arguments: Size) -> Self {
        // Arguments over their limit should still be read, so that the call gets the refusal.
        let longest = arguments.bytes().saturating_mul(4).max(1 << 20);
        let (input, output) = (BufReader::with_capacity(BUFFER, input), Arc::new(Mutex::new(output)));
        let (line, overlong, answering, takes_batches, batches, received, ended) = Default::default();
        Self { input, output, line, longest, overlong, answering, takes_batches, batches, received, ended }
    }

    fn take_batch(&mut self, members: &[Vec<u8>]) {
        let mut batch = Batch::default();
        for member in members {
            match parse(member) {
                Ok(message) => {
                    if let ClientJsonRpcMessage::Request(request) = &message {
                        batch.awaited.insert(request.id.clone());
                    }
                    self.received.push_back(message);
                }
                Err(answer) => batch.answers.extend(answer.map(|answer| *answer)),
            }
        }
        self.batches.begin(batch);
        self.answer_complete_batch();
    }

    /// A request that is cancelled gets no answer, so its batch must not wait for one.
    fn note_cancellation(&mut self, message: &ClientJsonRpcMessage) {
        if let ClientJsonRpcMessage::Notification(sent) = message
            && let ClientNotification::CancelledNotification(cancelled) = &sent.notification
            && cancelled.params.request_id.as_ref().is_some_and(|id| self.batches.stop_awaiting(id).is_some())
        {
            self.answer_complete_batch();
        }
    }

    fn answer_complete_batch(&mut self) {
        if let Some(answers) = self.batches.take_complete() {
            self.answering = Some(tokio::spawn(write_line(self.output.clone(), answers)));
        }
    }
}

impl<R, W> Transport<RoleServer> for Lines<R, W>
where
    R: AsyncRead + Send + Unpin,
    W: AsyncWrite + Send + Unpin + 'static,
{
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        if let ServerJsonRpcMessage::Response(response) = &message
            && let ServerResult::InitializeResult(hello) = &response.result
        {
            self.takes_batches = hello.protocol_version == batch::REVISION;
        }
        let (output, alone, batch) = (self.output.clone(), self.batches.keep(message), self.batches.take_complete());
        async move {
            match (alone, batch) {
                (Some(message), _) => write_line(output, message).await,
                (_, Some(answers)) => write_line(output, answers).await,
                _ => Ok(()),
            }
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(answering) = &mut self.answering {
                let _ = answering.await;
                self.answering = None;
            }
            if let Some(message) = self.received.pop_front() {
                self.note_cancellation(&message);
                return Some(message);
            }
            let room = (self.longest - self.line.len()) as u64;
            let read = (&mut self.input).take(room).read_until(b'\n', &mut self.line).await;
            if !read.is_ok_and(|count| count > 0 || !self.line.is_empty()) {
                self.ended.cancel();
                return None;
            }
            let line = std::mem::take(&mut self.line);
            if line.len() == self.longest && !line.ends_with(b"\n") {
                self.overlong.get_or_insert_with(|| leading_id(&line));
                continue;
            }
            let parsed = if let Some(id) = self.overlong.take() {
                let id = id.or_else(|| trailing_id(&line));
                let message = format!("A message may be {} bytes at most. Send less in one call.", self.longest);
                Err(Some(Box::new(ServerJsonRpcMessage::error(ErrorData::invalid_request(message, None), id))))
            } else if let Some(members) = self.takes_batches.then(|| batch::members(&line)).flatten()
                && members.len() <= MOST_MEMBERS
            {
                self.take_batch(&members);
                continue;
            } else {
                parse(&line)
            };
            match parsed {
                Ok(message) => self.received.push_back(message),
                Err(Some(answer)) => self.answering = Some(tokio::spawn(write_line(self.output.clone(), answer))),
                Err(None) => {}
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        // Each line was flushed as it was written.
        Ok(())
    }
}

async fn write_line(
    output: Arc<Mutex<impl AsyncWrite + Send + Unpin + 'static>>,
    message: impl Serialize,
) -> io::Result<()> {
    let mut line = serde_json::to_vec(&message)?;
    line.push(b'\n');
    let mut output = output.lock_owned().await;
    // A task of its own: if this future were dropped midway, half a line would be left.
    tokio::spawn(async move {
        output.write_all(&line).await?;
        output.flush().await
    })
    .await?
}

/// Whether a message, or one of a batch, wants an answer, as a notification or an answer does not.
pub(crate) fn is_request(message: &[u8]) -> bool {
    let wants_answer = |message: &[u8]| {
        serde_json::from_slice(message).is_ok_and(|Envelope { id, method, .. }| id.is_some() && method.is_some())
    };
    batch::members(message).map_or_else(|| wants_answer(message), |all| all.iter().any(|member| wants_answer(member)))
}

/// The id of a request that is cut off in its `params`.
fn leading_id(start: &[u8]) -> Option<RequestId> {
    let params = start.windows(8).take(EDGE).position(|window| window == b"\"params\"")?;
    serde_json::from_slice::<Envelope>(&[&start[..params], b"\"params\":0}"].concat()).ok()?.id
}

/// The id among the last keys of a request whose start is gone.
fn trailing_id(end: &[u8]) -> Option<RequestId> {
    let end = &end[end.len().saturating_sub(EDGE)..];
    let key = end.windows(4).rposition(|window| window == b"\"id\"")?;
    serde_json::from_slice::<Envelope>(&[b"{", &end[key..]].concat()).ok()?.id
}

/// A message; or else the error to answer with, unless the line calls for no answer.
pub(crate) fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage, Option<Box<ServerJsonRpcMessage>>> {
    let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii();
    // Nearly every line is a call, and rmcp would try a dozen other methods on it first.
    if let Ok(JsonRpcMessage::<CallToolRequest, IgnoredAny, IgnoredAny>::Request(call)) = serde_json::from_slice(line) {
        return Ok(ClientJsonRpcMessage::request(call.request.into(), call.id));
    }
    serde_json::from_slice(line).map_err(|cause| {
        if cause.is_data() && line.starts_with(b"[") {
            let rule = format!("Only revision {} has batches, of 1 to {MOST_MEMBERS} messages.", batch::REVISION);
            return Some(Box::new(ServerJsonRpcMessage::error(ErrorData::invalid_request(rule, None), None)));
        }
        let Envelope { id, method, result, error } = serde_json::from_slice(line).unwrap_or_default();
        // Answering an answer could go back and forth for ever.
        if line.is_empty() || result.is_some() || error.is_some() || (method.is_some() && id.is_none()) {
            tracing::debug!("passed over a message: {cause}");
            return None;
        }
        let error = if cause.is_data() {
            ErrorData::invalid_request("This is JSON, but not a request that MCP knows.", None)
        } else {
            ErrorData::parse_error(format!("This is not valid JSON, or it nests too deeply: {cause}."), None)
        };
        Some(Box::new(ServerJsonRpcMessage::error(error, id)))
    })
}
