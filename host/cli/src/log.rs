//! The host's log, on stderr.

use toolcrib::{AuditEvent, AuditSink};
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

pub(crate) fn audit(_: &toolcrib::Folders) -> std::sync::Arc<dyn AuditSink> {
    std::sync::Arc::new(Audit)
}

/// Logs each audit event as JSON, at the `info` level.
pub(crate) struct Audit;

impl AuditSink for Audit {
    fn record(&self, event: AuditEvent) {
        tracing::info!(target: "toolcrib::audit", "{}", serde_json::json!(event));
    }
}
