//! What a server says unasked. It is offered no roots, no model and no way to ask the user.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rmcp::model::{
    ClientConfig, ErrorCode, ProgressNotificationParam, ProgressToken, ProtocolVersion, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, ErrorData, Peer, RoleClient};
use tokio::sync::watch;

use crate::convert;

#[derive(Default)]
pub(super) struct Listener {
    has_changed: Arc<AtomicBool>,
    pub(super) calls: Mutex<HashMap<ProgressToken, watch::Sender<Option<ProgressNotificationParam>>>>,
}

impl Listener {
    /// Whether the server has said that its tools changed since this was last asked.
    pub(super) fn take_change(&self) -> bool {
        self.has_changed.swap(false, Relaxed)
    }

    /// With no handshake, a server announces changes only when asked to. This lasts as long as the connection.
    pub(super) fn subscribe(&self, peer: &Peer<RoleClient>) {
        let must_ask = peer.peer_info().is_some_and(|hello| {
            let announces = hello.capabilities.tools.as_ref().is_some_and(|tools| tools.list_changed == Some(true));
            announces && !hello.protocol_version.has_initialize()
        });
        if !must_ask {
            return;
        }
        let (peer, has_changed) = (peer.clone(), self.has_changed.clone());
        tokio::spawn(async move {
            let Ok(mut changes) = peer.listen(SubscriptionFilter::builder().tools_list_changed().build()).await else {
                return;
            };
            while let Ok(Some(_)) = changes.next().await {
                has_changed.store(true, Relaxed);
            }
        });
    }
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        let mut config = ClientConfig::default();
        config.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        config.client_info = convert::implementation();
        config
    }

    /// rmcp would answer with an empty list, which a server takes to mean that it may use no folder.
    #[expect(deprecated, reason = "servers of the older revisions still ask")]
    async fn list_roots(&self, _: RequestContext<RoleClient>) -> Result<rmcp::model::ListRootsResult, ErrorData> {
        Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "This client has no roots.", None))
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.has_changed.store(true, Relaxed);
    }

    async fn on_progress(&self, report: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        if let Some(call) = self.calls.lock().get(&report.progress_token) {
            call.send_replace(Some(report));
        }
    }
}
