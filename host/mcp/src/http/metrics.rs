//! Figures for Prometheus.
//!
//! No label's value comes from a client: each is a status, a kind of error, or a tenant that the operator made.

use std::collections::BTreeMap;
use std::time::Instant;

use http::StatusCode;
use parking_lot::Mutex;
use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, Result, TextEncoder,
};

use crate::activity::Busy;

const SECONDS: [f64; 10] = [0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 60.0];

pub(super) struct Metrics {
    /// Held while a scrape sets the gauges and reads them.
    registry: Mutex<Registry>,
    answers: IntCounterVec,
    connections: IntGauge,
    draining: IntGauge,
    sessions: IntGaugeVec,
    running: IntGaugeVec,
    calls: IntCounterVec,
    seconds: HistogramVec,
}

/// Counts one tenant's calls.
pub(super) struct Meter {
    tenant: String,
    running: IntGauge,
    calls: IntCounterVec,
    seconds: Histogram,
}

/// One `tools/call` request, which is counted when this is dropped.
pub(crate) struct Metered<'a> {
    meter: &'a Meter,
    since: Instant,
    _busy: [Busy; 2],
    pub(crate) outcome: String,
}

impl Metrics {
    pub(super) fn new() -> Result<Self> {
        fn add<C: Collector + Clone + 'static>(registry: &Registry, collector: Result<C>) -> Result<C> {
            let collector = collector?;
            registry.register(Box::new(collector.clone())).map(|()| collector)
        }
        let all = Registry::new_custom(Some("toolcrib".to_owned()), None)?;
        let counters = |name, help, labels| add(&all, IntCounterVec::new(Opts::new(name, help), labels));
        let gauges = |name, help| add(&all, IntGaugeVec::new(Opts::new(name, help), &["tenant"]));
        let seconds = HistogramOpts::new("call_seconds", "How long calls took to answer.").buckets(SECONDS.into());
        Ok(Self {
            answers: counters("http_requests_total", "Requests, by the status of their answer.", &["status"])?,
            connections: add(&all, IntGauge::new("http_connections", "Open connections."))?,
            draining: add(&all, IntGauge::new("draining", "1 while the server is shutting down."))?,
            sessions: gauges("sessions", "Open sessions.")?,
            running: gauges("calls_running", "Calls that have no answer yet.")?,
            calls: counters("calls_total", "Calls, by how they were answered.", &["tenant", "outcome"])?,
            seconds: add(&all, HistogramVec::new(seconds, &["tenant"]))?,
            registry: Mutex::new(all),
        })
    }

    pub(super) fn answered(&self, status: StatusCode) {
        self.answers.with_label_values(&[status.as_str()]).inc();
    }

    pub(super) fn meter(&self, tenant: &str) -> Meter {
        Meter {
            tenant: tenant.to_owned(),
            running: self.running.with_label_values(&[tenant]),
            calls: self.calls.clone(),
            seconds: self.seconds.with_label_values(&[tenant]),
        }
    }

    pub(super) fn text(
        &self,
        connections: usize,
        is_draining: bool,
        sessions: &BTreeMap<String, usize>,
    ) -> Result<String> {
        let (registry, number) = (self.registry.lock(), |count: usize| i64::try_from(count).unwrap_or(i64::MAX));
        self.connections.set(number(connections));
        self.draining.set(is_draining.into());
        self.sessions.reset();
        sessions.iter().for_each(|(tenant, count)| self.sessions.with_label_values(&[tenant]).set(number(*count)));
        TextEncoder::new().encode_to_string(&registry.gather())
    }
}

impl Meter {
    pub(super) fn begin(&self, busy: [Busy; 2]) -> Metered<'_> {
        self.running.inc();
        Metered { meter: self, since: Instant::now(), _busy: busy, outcome: "rejected".to_owned() }
    }
}

impl Drop for Metered<'_> {
    fn drop(&mut self) {
        let Meter { tenant, running, calls, seconds } = self.meter;
        running.dec();
        calls.with_label_values(&[tenant, &self.outcome]).inc();
        seconds.observe(self.since.elapsed().as_secs_f64());
    }
}
