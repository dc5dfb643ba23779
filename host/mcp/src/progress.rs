//! Tells a client that a long call is still alive.

use std::convert::Infallible;
use std::time::Duration;

use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};
use tokio::sync::watch;
use toolcrib::Progress;

/// Clients give up after about a minute of silence.
const HEARTBEAT: Duration = Duration::from_secs(10);
/// Reports that come faster than this replace one another.
const PACE: Duration = Duration::from_millis(100);

/// Sends the tool's latest report, or in silence a heartbeat, until it is dropped.
pub(crate) async fn relay(
    peer: &Peer<RoleServer>,
    token: ProgressToken,
    mut reports: watch::Receiver<Option<Progress>>,
) -> Infallible {
    // The protocol wants a number that always grows, which a tool's own count need not be.
    let mut sent = 0.0;
    loop {
        if let Ok(Err(_closed)) = tokio::time::timeout(HEARTBEAT, reports.changed()).await {
            tokio::time::sleep(HEARTBEAT).await;
        }
        sent += 1.0;
        let mut notification = ProgressNotificationParam::new(token.clone(), sent);
        notification.message = reports.borrow_and_update().as_ref().map(|report| match report.total {
            Some(total) => format!("{} ({}/{total})", report.message, report.done),
            None => report.message.clone(),
        });
        // If the client is gone, the call is being cancelled anyway.
        let _ = peer.notify_progress(notification).await;
        tokio::time::sleep(PACE).await;
    }
}
