//! What the server holds for each token that is in use.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use http::Request;
use http_body_util::Full;
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use toolcrib::{Bounds, CancellationToken, Error, Session, SessionBuilder};

use super::body::Answer;
use super::conversations::Conversations;
use super::metrics::{Meter, Metered};
use super::refusal::Refusal;
use super::{LAST_WORDS, Service};
use crate::activity::{Activity, Busy};
use crate::server::Served;
use crate::tokens::Fingerprint;
use crate::{ToolAccess, sessions};

#[derive(Default)]
pub(super) struct Seats(Mutex<HashMap<Fingerprint, Arc<Seat>>>);

pub(super) struct Seat {
    name: String,
    access: ToolAccess,
    activity: Activity,
    ended: CancellationToken,
    opened: OnceCell<Opened>,
}

struct Opened {
    served: Arc<Served>,
    conversations: Conversations,
}

/// What a token's requests know of the service.
pub(crate) struct Remote {
    pub(crate) draining: CancellationToken,
    /// The seat's and the service's.
    activities: [Activity; 2],
    meter: Meter,
}

impl Seats {
    /// A token's seat, which does not expire while the second value is held.
    pub(super) fn take(&self, fingerprint: Fingerprint, name: &str, access: &ToolAccess) -> (Arc<Seat>, Busy) {
        let mut seats = self.0.lock();
        let seat = seats.entry(fingerprint).or_insert_with(|| {
            let (activity, ended, opened) = Default::default();
            Arc::new(Seat { name: name.to_owned(), access: access.clone(), activity, ended, opened })
        });
        (seat.clone(), seat.activity.begin())
    }

    /// Ends what was revoked, or is idle.
    pub(super) fn sweep(&self, service: &Service) {
        let idle = service.config.http.session_idle.0;
        for (fingerprint, seat) in self.all() {
            // A passing failure to read it refuses new requests, and is no reason to end jobs.
            let found = service.tokens.find(&fingerprint);
            let is_revoked = found.is_ok_and(|token| token.is_none_or(|token| token.tools() != Some(&seat.access)));
            let has_ended = {
                let mut seats = self.0.lock();
                (is_revoked || seat.activity.has_been_idle_for(idle)) && seats.remove(&fingerprint).is_some()
            };
            if has_ended {
                seat.end();
            } else if let Some(opened) = seat.opened.get() {
                opened.served.sessions.expire(idle);
                opened.conversations.expire(idle);
            }
        }
    }

    /// Ends the calls, and leaves the streams open for their last results.
    pub(super) fn close_sessions(&self) {
        for (_, seat) in self.all() {
            seat.opened.get().inspect(|opened| opened.served.sessions.whole.close());
        }
    }

    pub(super) fn end_all(&self) {
        std::mem::take(&mut *self.0.lock()).values().for_each(|seat| seat.end());
    }

    /// By tenant.
    pub(super) async fn count_sessions(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for (_, seat) in self.all() {
            if let Some(Opened { served, conversations }) = seat.opened.get() {
                let count = 1 + served.sessions.count_named() + conversations.count().await;
                *counts.entry(seat.access.tenant.clone()).or_default() += count;
            }
        }
        counts
    }

    fn all(&self) -> Vec<(Fingerprint, Arc<Seat>)> {
        self.0.lock().iter().map(|(fingerprint, seat)| (fingerprint.clone(), seat.clone())).collect()
    }
}

impl Seat {
    pub(super) async fn answer(&self, request: Request<Full<Bytes>>, service: &Service) -> Result<Answer, Refusal> {
        let answering = async {
            let opened = self.opened.get_or_try_init(|| self.open(service)).await.map_err(|error| {
                tracing::warn!("the token `{}` cannot be served: {error}", self.name);
                Refusal::Unavailable
            })?;
            opened.conversations.answer(request).await
        };
        tokio::select! {
            biased;
            () = self.ended.cancelled() => Err(Refusal::BadToken),
            answer = answering => answer,
        }
    }

    async fn open(&self, service: &Service) -> Result<Opened, Error> {
        let (open, access, settings) = (service.open.clone(), self.access.clone(), &service.config.http);
        let opening = tokio::task::spawn_blocking(move || held_to(&access, open(&access)?));
        let session = opening.await.map_err(|error| Error::failed(error.to_string()))??;
        let remote = Remote {
            activities: [self.activity.clone(), service.work.clone()],
            draining: service.draining.clone(),
            meter: service.metrics.meter(&self.access.tenant),
        };
        let served = Served::new(session, settings.sessions.get(), Some(remote));
        let served = served.map_err(|error| Error::failed(error.to_string()))?;
        Ok(Opened { conversations: Conversations::new(served.clone(), &service.config, self.ended.clone()), served })
    }

    /// Its calls end now, and its streams once they have said so.
    fn end(&self) {
        self.opened.get().inspect(|opened| sessions::end(opened.served.sessions.whole.clone()));
        let (activity, ending) = (self.activity.clone(), self.ended.clone().drop_guard());
        if let (Some(_), Ok(runtime)) = (self.opened.get(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move {
                let _ = tokio::time::timeout(LAST_WORDS, activity.quiet()).await;
                drop(ending);
            });
        }
    }
}

impl Remote {
    /// Counts a call, and keeps the token's session and a drain waiting for it even if its client has gone.
    pub(crate) fn begin_call(&self) -> Metered<'_> {
        self.meter.begin(self.activities.each_ref().map(Activity::begin))
    }
}

/// Opens a token's session, under its ceilings.
fn held_to(access: &ToolAccess, session: SessionBuilder) -> Result<Session, Error> {
    let outer = session.bounds(&Bounds::default().tier(access.tier)).open()?;
    // On any other host, the client itself would be asked whether a command may leave the sandbox.
    if !outer.host().is_tenant() {
        return Err(Error::invalid("Its session is not a tenant's. Open it on a host from `Host::tenant`."));
    }
    // Whoever can write above the root could have put a link in its place.
    if outer.root() != access.root {
        let (root, real) = (access.root.display(), outer.root().display());
        return Err(Error::invalid(format!("Its root is {root}, and that now leads to {real}. Make the token anew.")));
    }
    if let Some(mode) = &access.mode {
        outer.set_mode(outer.host().config().mode_named(mode)?);
    }
    // The outer session's mode holds in this one, whatever its own becomes.
    outer.sub_session().open()
}
