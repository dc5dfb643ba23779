//! Requests, replies and notices over one channel, the same on either side.
//!
//! A message is its kind in one byte, a request's number in eight, and then JSON.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::{Buf, Bytes};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use toolcrib_egress::Task;
use toolcrib_link::channel::{Channel, LARGEST_MESSAGE};
use toolcrib_policy::Error;

use super::messages::Fault;

const REQUEST: u8 = 0;
const REPLY: u8 = 1;
/// Whoever made the request no longer waits for it.
const ABANDON: u8 = 2;
const NOTICE: u8 = 3;
const HEAD: usize = 9;

pub(super) struct Peer {
    /// The other side, as a message names it.
    name: String,
    channel: Channel,
    requests_made: AtomicU64,
    /// Who waits for each reply, or why none will come.
    waiting: Mutex<Result<HashMap<u64, oneshot::Sender<Bytes>>, String>>,
    answering: Mutex<HashMap<u64, Task>>,
}

pub(super) enum Incoming<R, N> {
    Request { id: u64, size: usize, request: R },
    Notice(N),
}

/// A reply that is ready to be sent.
pub(super) struct Reply(Vec<u8>);

/// Abandons a request unless its reply has come.
struct Awaited<'a>(&'a Peer, u64);

/// Fails whatever waits when the listening stops, even if that is because its runtime has gone.
pub(super) struct Listening(pub(super) Arc<Peer>);

impl Peer {
    pub(super) fn over(name: String, channel: Channel) -> Listening {
        let (requests_made, answering) = Default::default();
        Listening(Arc::new(Self { name, channel, requests_made, waiting: Mutex::new(Ok(HashMap::new())), answering }))
    }

    pub(super) fn is_open(&self) -> bool {
        self.waiting.lock().is_ok() && self.channel.ended().is_none()
    }

    /// The number for a request that is yet to be made.
    pub(super) fn number(&self) -> u64 {
        self.requests_made.fetch_add(1, Relaxed)
    }

    pub(super) async fn request<T: DeserializeOwned>(&self, request: &impl Serialize) -> Result<T, Error> {
        self.request_as(self.number(), request, LARGEST_MESSAGE).await
    }

    /// Sends a request once, and takes a reply of `most` bytes at most. Dropping the future abandons it.
    pub(super) async fn request_as<T: DeserializeOwned>(
        &self,
        id: u64,
        request: &impl Serialize,
        most: usize,
    ) -> Result<T, Error> {
        let unsent =
            |why: &dyn Display| Error::failed(format!("Nothing could be sent to {}: {}", self.name, stop(why)));
        let (tell, reply) = oneshot::channel();
        self.waiting.lock().as_mut().map_err(|why| unsent(why))?.insert(id, tell);
        let _awaited = Awaited(self, id);
        self.channel.send(encode(REQUEST, id, request)).await.map_err(|error| unsent(&error))?;
        let reply = reply.await.map_err(|_| self.lost())?;
        let read = (reply.len() <= most).then(|| serde_json::from_slice::<Result<T, Fault>>(&reply).ok()).flatten();
        Ok(read.ok_or_else(|| Error::failed(format!("The reply from {} cannot be understood.", self.name)))??)
    }

    /// Never `transient`, which would have the call made again.
    fn lost(&self) -> Error {
        let why = self.waiting.lock().as_ref().err().cloned().unwrap_or_default();
        Error::failed(format!(
            "The link to {} was lost: {} The call may or may not have run, and was not tried again. Check before you \
             repeat it.",
            self.name,
            stop(&why)
        ))
    }

    /// It keeps its place among the other messages. One that cannot be sent has nobody to go to.
    pub(super) fn notify(&self, notice: &impl Serialize) {
        let _ = self.channel.send_now(encode(NOTICE, 0, notice));
    }

    /// Sends what `work` gives, unless the request is abandoned first, which drops it. `room` is held until then,
    /// so that replies which the other side does not take cannot pile up.
    pub(super) fn answer(
        self: &Arc<Self>,
        id: u64,
        room: Option<OwnedSemaphorePermit>,
        work: impl Future<Output = Reply> + Send + 'static,
    ) {
        let (this, mut answering) = (self.clone(), self.answering.lock());
        let task = Task::spawn(async move {
            // A panic fails this request alone.
            let (done, reply) = oneshot::channel();
            let _working = Task::spawn(async move { drop(done.send(work.await)) });
            let crashed = |_| Reply::failure(Error::failed("The host failed while running the tool."));
            let _ = this.channel.send(reply.await.unwrap_or_else(crashed).numbered(id)).await;
            drop((room, this.answering.lock().remove(&id)));
        });
        answering.insert(id, task);
    }

    /// The same for a reply that takes no waiting.
    pub(super) fn answer_now(&self, id: u64, reply: Reply) {
        let _ = self.channel.send_now(reply.numbered(id));
    }

    pub(super) async fn close(&self) {
        self.channel.close().await;
    }

    fn end(&self, why: &dyn Display) {
        let mut waiting = self.waiting.lock();
        if waiting.is_ok() {
            *waiting = Err(why.to_string());
        }
        drop(waiting);
        self.answering.lock().clear();
    }
}

impl Listening {
    /// Hands out replies until something else comes. None once the channel has ended.
    pub(super) async fn next<R: DeserializeOwned, N: DeserializeOwned>(&self) -> Option<Incoming<R, N>> {
        let peer = &self.0;
        loop {
            let mut body = peer.channel.recv().await.inspect_err(|ended| peer.end(ended)).ok()?;
            let head = (body.len() >= HEAD).then(|| (body.get_u8(), body.get_u64()));
            let incoming = match head {
                Some((REPLY, id)) => {
                    let waiter = peer.waiting.lock().as_mut().ok().and_then(|waiting| waiting.remove(&id));
                    let _ = waiter.map(|waiter| waiter.send(body));
                    continue;
                }
                Some((ABANDON, id)) => {
                    peer.answering.lock().remove(&id);
                    continue;
                }
                Some((REQUEST, id)) => {
                    let request = serde_json::from_slice(&body).ok();
                    request.map(|request| Incoming::Request { id, size: body.len(), request })
                }
                Some((NOTICE, _)) => serde_json::from_slice(&body).ok().map(Incoming::Notice),
                _ => None,
            };
            if incoming.is_none() {
                peer.end(&"it sent what this version of Toolcrib does not understand");
                peer.close().await;
            }
            return incoming;
        }
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.0.end(&"the host stopped listening to it");
    }
}

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        let Self(peer, id) = self;
        if peer.waiting.lock().as_mut().is_ok_and(|waiting| waiting.remove(id).is_some()) {
            let _ = peer.channel.send_now(encode(ABANDON, *id, &()));
        }
    }
}

impl Reply {
    pub(super) fn of<T: Serialize>(outcome: Result<T, Error>) -> Self {
        let message = encode(REPLY, 0, &outcome.map_err(Fault::from));
        if message.len() > LARGEST_MESSAGE {
            return Self::failure(Error::limit("The result is too large to cross the link. Ask for less."));
        }
        Self(message)
    }

    pub(super) fn with(value: impl Serialize) -> Self {
        Self::of(Ok(value))
    }

    pub(super) fn failure(error: Error) -> Self {
        Self(encode(REPLY, 0, &Err::<(), _>(Fault::from(error))))
    }

    fn numbered(mut self, id: u64) -> Vec<u8> {
        self.0[1..HEAD].copy_from_slice(&id.to_be_bytes());
        self.0
    }
}

fn encode(kind: u8, id: u64, body: &impl Serialize) -> Vec<u8> {
    let mut message = [&[kind][..], &id.to_be_bytes()].concat();
    serde_json::to_writer(&mut message, body).expect("a message has only text for keys");
    message
}

/// As the end of a sentence.
fn stop(why: &dyn Display) -> String {
    format!("{}.", why.to_string().trim_end_matches('.'))
}
