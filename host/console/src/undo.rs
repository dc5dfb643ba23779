//! A change's diff, and undoing it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use toolcrib::{Answer, ApprovalRequest, Approver, Call, ChangeId, Error, Inbox, Recorded, Session, async_trait};

use crate::Service;

const LOOK_EVERY: Duration = Duration::from_millis(50);

pub(crate) async fn show(service: &Arc<Service>, session: &str, change: ChangeId) -> Result<Value, Error> {
    let own = open(service, session, change).await?;
    let found = recorded(&own, session, change).await;
    own.host().disconnect().await;
    found.map(|Recorded { diff, undone_by, .. }| json!({ "id": change, "diff": diff, "undone_by": undone_by }))
}

/// This is the tool `fs.undo`, under the same rules as any call.
pub(crate) async fn undo(service: &Arc<Service>, session: &str, change: ChangeId) -> Result<Value, Error> {
    let own = open(service, session, change).await?;
    let call = Call::new("fs.undo", json!({ "id": change.to_string() })).approver(Arc::new(OnThePage(own.clone())));
    let done = match recorded(&own, session, change).await {
        Ok(_) => own.run(call).await.map_err(|error| Error::new(error.kind, error.message)),
        Err(error) => Err(error),
    };
    own.host().disconnect().await;
    done.map(|output| json!({ "text": output.text }))
}

/// A session of the console's own, in the workspace where `session` made `change`.
async fn open(service: &Arc<Service>, session: &str, change: ChangeId) -> Result<Session, Error> {
    let id = session.to_owned();
    let open = move |service: &Service| {
        let workspace = service.sessions.with(&id, |calls| calls.workspace_of(change))?;
        service.hosts.session(&workspace)?.one_shot().open()
    };
    service.blocking(open).await
}

/// The numbers start again if a journal is deleted, so the one there now may be another session's.
async fn recorded(own: &Session, session: &str, change: ChangeId) -> Result<Recorded, Error> {
    let found = Some(own.fetch_recorded(change).await?).filter(|found| found.session == session);
    found.ok_or_else(|| {
        Error::not_found(format!("The workspace's journal no longer has this session's change {change}."))
    })
}

/// Puts an undo's question, such as for a protected file, among those that the page shows.
struct OnThePage(Session);

#[async_trait]
impl Approver for OnThePage {
    async fn approve(&self, request: &ApprovalRequest) -> Answer {
        let posted = Inbox::post(&self.0, request).inspect_err(|error| tracing::warn!("{error}"));
        let Ok(posted) = posted else { return Answer::No };
        loop {
            match posted.answer() {
                Some(answer) => return answer,
                None => tokio::time::sleep(LOOK_EVERY).await,
            }
        }
    }
}
