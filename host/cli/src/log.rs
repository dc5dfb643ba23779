//! The host's log on stderr, and its audit log.

use std::sync::Arc;

use toolcrib::{AuditEvent, AuditLog, AuditSink, Folders, escape_controls};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

/// `TOOLCRIB_LOG` is a level such as `info`, or `TARGET=LEVEL` pairs. By default only Toolcrib's own warnings show.
pub(crate) fn start() {
    let chosen =
        std::env::var("TOOLCRIB_LOG").ok().filter(|filter| !filter.is_empty()).and_then(|filter| filter.parse().ok());
    let filter = chosen.unwrap_or_else(|| Targets::new().with_target("toolcrib", LevelFilter::WARN));
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
        .with(filter)
        .init();
}

/// The sink for a host's audit events.
pub(crate) fn audit(folders: &Folders) -> Arc<dyn AuditSink> {
    Arc::new(Audit(AuditLog::new(folders)))
}

/// Writes each event to the audit log, and shows it as JSON at the `info` level.
struct Audit(AuditLog);

impl AuditSink for Audit {
    fn record(&self, event: AuditEvent) {
        tracing::info!(target: "toolcrib::audit", "{}", escape_controls(&serde_json::json!(event).to_string()));
        self.0.record(event);
    }
}
