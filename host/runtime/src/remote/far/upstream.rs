//! How a call on a machine reaches what stays near: the user, the audit log, other tools, the network and the model.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use toolcrib_egress::{Request, Response};
use toolcrib_policy::Error;

use crate::approval::Question;
use crate::call::ProgressSink;
use crate::frame::{Frame, cancelled};
use crate::remote::messages::{Blob, Changed, Head, Lookup, Need, Needed, Outcome, Outgoing, Report, Reported};
use crate::remote::peer::Peer;
use crate::{AuditKind, CallError, Chat, Completion, Model, Output, Progress, network, standing};

/// A pack that reports in a loop must not fill the link: so many reports go in each such time.
const PROGRESS_RATE: (u32, Duration) = (100, Duration::from_secs(1));

/// A far session's way to its near one. There, a call's number is that of the request for it.
#[derive(Clone)]
pub(crate) struct Upstream(Arc<Peer>);

/// The user's model, for the call of this number.
pub(super) struct NearModel(pub(super) Upstream, pub(super) u64);

/// The body of a response that near is receiving.
pub(crate) struct FarBody {
    near: Upstream,
    call: u64,
    response: u64,
}

impl Frame {
    /// None unless the call runs on a machine, for another host.
    pub(crate) fn upstream(&self) -> Option<&Upstream> {
        self.session().0.upstream.as_ref()
    }
}

impl Upstream {
    pub(super) fn new(peer: Arc<Peer>) -> Self {
        Self(peer)
    }

    /// Near has clocks of its own for the wait.
    async fn need<T: DeserializeOwned>(&self, frame: &Frame, need: Need) -> Result<T, Error> {
        let (_paused, needed) = (frame.top.idle.pause(), Needed(frame.recorder.call, need));
        frame.top.cancel.run_until_cancelled(self.0.request(&needed)).await.unwrap_or_else(|| Err(cancelled()))
    }

    /// What only near can know, such as that a person was asked, near records itself.
    pub(crate) fn record(&self, call: u64, kind: AuditKind) {
        let report = match kind {
            AuditKind::Allowed { rule, message } => Report::Allowed { rule, message },
            AuditKind::Refused { rule, message } => Report::Refused { rule, message },
            AuditKind::Committed { id, changes, .. } => Report::Committed { id, changes: Changed::all(&changes) },
            _ => return,
        };
        self.0.notify(&Reported(call, report));
    }

    pub(super) fn progress_sink(self, call: u64) -> ProgressSink {
        let ((most, time), spell) = (PROGRESS_RATE, Mutex::new((Instant::now(), 0)));
        Arc::new(move |Progress { message, done, total }| {
            let mut spell = spell.lock();
            if spell.0.elapsed() > time {
                *spell = (Instant::now(), 0);
            }
            if spell.1 < most {
                spell.1 += 1;
                self.0.notify(&Reported(call, Report::Progress { message, done, total }));
            }
        })
    }

    pub(crate) async fn ask(&self, frame: &Frame, mut question: Question) -> Result<(), Error> {
        frame.session().0.redactor.redact(&mut question.text);
        let covered = self.need(frame, Need::Approval(question)).await?;
        standing::replace(frame.session(), &network::chain(frame), covered);
        frame.approved.store(true, Relaxed);
        Ok(())
    }

    pub(crate) async fn inquire(&self, frame: &Frame, question: &str, options: &[String]) -> Result<String, Error> {
        let redacted = |text: &str| {
            let mut text = text.to_owned();
            frame.session().0.redactor.redact(&mut text);
            text
        };
        let shown: Vec<_> = options.iter().map(|option| redacted(option)).collect();
        let text = self.need(frame, Need::Inquiry { question: redacted(question), options: shown.clone() }).await?;
        Ok(shown.iter().position(|one| *one == text).map_or(text, |place| options[place].clone()))
    }

    /// A nested call, which takes near's whole pipeline.
    pub(crate) async fn call(&self, frame: &Frame, tool: String, arguments: &Value) -> Result<Output, CallError> {
        self.need::<Outcome>(frame, Need::Call { tool, arguments: arguments.to_string() }).await?.into_result()
    }

    pub(crate) async fn dispatch(&self, frame: &Frame, tool: String, arguments: &Value) -> Result<Output, CallError> {
        self.need::<Outcome>(frame, Need::Dispatch { tool, arguments: arguments.to_string() }).await?.into_result()
    }

    /// Has near check a pack's request, add its secrets and send it.
    pub(crate) async fn send(&self, frame: &Frame, outgoing: Outgoing) -> Result<(Response, FarBody), Error> {
        let Head { response, status, url, headers } = self.need(frame, Need::Send(outgoing)).await?;
        let body = FarBody { near: self.clone(), call: frame.recorder.call, response };
        Ok((Response::made_up(&Request::new("GET", &url)?, status, &headers, Vec::new())?, body))
    }

    /// For an import that does not wait. It blocks the guest's own thread.
    pub(crate) fn look_up<T: DeserializeOwned + Send + 'static>(
        &self,
        frame: &Arc<Frame>,
        lookup: Lookup,
    ) -> Result<T, Error> {
        let (this, frame, (tell, found)) = (self.clone(), frame.clone(), std::sync::mpsc::channel());
        tokio::spawn(async move { drop(tell.send(this.need(&frame, Need::Lookup(lookup)).await)) });
        found.recv().unwrap_or_else(|_| Err(cancelled()))
    }
}

#[async_trait]
impl Model for NearModel {
    async fn complete(&self, chat: &Chat) -> Result<Completion, Error> {
        self.0.0.request(&Needed(self.1, Need::Completion(chat.clone()))).await
    }
}

impl FarBody {
    pub(crate) async fn read(&self, most: usize) -> Result<Vec<u8>, Error> {
        let needed = Needed(self.call, Need::Read { response: self.response, most });
        self.near.0.request(&needed).await.map(|Blob(bytes)| bytes)
    }
}

impl Drop for FarBody {
    fn drop(&mut self) {
        self.near.0.notify(&Reported(self.call, Report::Dropped { response: self.response }));
    }
}
