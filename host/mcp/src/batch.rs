//! JSON-RPC batches. Only revision 2025-03-26 has them, and rmcp does not.

use std::collections::HashSet;

use rmcp::model::{ProtocolVersion, RequestId, ServerJsonRpcMessage};
use serde_json::Value;

pub(crate) const REVISION: ProtocolVersion = ProtocolVersion::V_2025_03_26;
/// Of a client's batch, whose answers are held until the last.
pub(crate) const MOST_MEMBERS: usize = 100;

/// The messages of a batch, each as JSON. None for anything else, an empty array included.
pub(crate) fn members(json: &[u8]) -> Option<Vec<Vec<u8>>> {
    let array = Some(json.trim_ascii_start()).filter(|json| json.starts_with(b"["))?;
    let members: Vec<Value> = serde_json::from_slice(array).ok()?;
    Some(members.iter().map(|member| member.to_string().into_bytes()).collect()).filter(|_| !members.is_empty())
}

/// The batches that are not yet answered in full.
#[derive(Default)]
pub(crate) struct Batches(Vec<Batch>);

#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) awaited: HashSet<RequestId>,
    pub(crate) answers: Vec<ServerJsonRpcMessage>,
}

impl Batches {
    pub(crate) fn begin(&mut self, batch: Batch) {
        self.0.push(batch);
    }

    /// Keeps an answer for its batch, and gives any other message back.
    pub(crate) fn keep(&mut self, message: ServerJsonRpcMessage) -> Option<ServerJsonRpcMessage> {
        let id = match &message {
            ServerJsonRpcMessage::Response(response) => Some(&response.id),
            ServerJsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let Some(batch) = id.and_then(|id| self.stop_awaiting(id)) else { return Some(message) };
        batch.answers.push(message);
        None
    }

    /// Returns the batch that awaited an answer to this request.
    pub(crate) fn stop_awaiting(&mut self, id: &RequestId) -> Option<&mut Batch> {
        self.0.iter_mut().find_map(|batch| batch.awaited.remove(id).then_some(batch))
    }

    /// The answers of a batch that awaits no more, if it has any.
    pub(crate) fn take_complete(&mut self) -> Option<Vec<ServerJsonRpcMessage>> {
        let batch = self.0.extract_if(.., |batch| batch.awaited.is_empty()).next()?;
        Some(batch.answers).filter(|answers| !answers.is_empty())
    }
}
