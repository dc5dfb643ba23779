//! Keeps a large request from holding up the runtime's workers, which all tenants share.
//!
//! Parsing and checking megabytes of JSON takes up to seconds, and has no await in it.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::Mutex;
use tokio::task::block_in_place;

/// Where a request's work is done. By default that is on the workers.
#[derive(Clone, Default)]
pub(crate) struct Lane(Option<Arc<Mutex<()>>>);

impl Lane {
    /// Its clones take turns, so a tenant occupies one thread however much it sends.
    pub(super) fn apart() -> Self {
        Self(Some(Arc::default()))
    }

    pub(super) fn is_apart(&self) -> bool {
        self.0.is_some()
    }

    /// The caller pins `work`, or this future would be as large as two of it.
    pub(crate) async fn run<T>(&self, mut work: Pin<&mut impl Future<Output = T>>) -> T {
        let turns = self.0.as_ref().filter(|_| Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread);
        let Some(turns) = turns else { return work.await };
        loop {
            // A turn is one poll, so work that waits holds up no other.
            let mut turn = Some(turns.lock().await);
            let step = poll_fn(|context| match turn.take() {
                Some(_turn) => block_in_place(|| work.as_mut().poll(context)).map(Some),
                None => Poll::Ready(None),
            });
            if let Some(done) = step.await {
                return done;
            }
        }
    }
}
