//! Counts and times for each tool.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::one_line;

#[derive(Default)]
pub(super) struct Figures<'a> {
    tool: &'a str,
    failures: u64,
    /// In microseconds, the shortest first. Never empty.
    durations: Vec<u64>,
}

/// From the calls that ended, by the tool's name.
pub(super) fn by_tool(events: &[Value]) -> Vec<Figures<'_>> {
    let mut tools = BTreeMap::new();
    for event in events.iter().filter(|event| event["event"] == "ended") {
        let tool = event["tool"].as_str().unwrap_or_default();
        let figures = tools.entry(tool).or_insert_with(|| Figures { tool, ..Default::default() });
        figures.failures += u64::from(!event["error"].is_null());
        figures.durations.push(event["duration_us"].as_u64().unwrap_or_default());
    }
    tools.values_mut().for_each(|figures| figures.durations.sort_unstable());
    tools.into_values().collect()
}

impl Figures<'_> {
    /// The p50, the p95 and the longest, by nearest rank: each is a time that some call took.
    fn times(&self) -> [u64; 3] {
        [50, 95, 100].map(|percent| self.durations[(self.durations.len() * percent).div_ceil(100) - 1])
    }

    pub(super) fn json(&self) -> Value {
        let ([p50, p95, max], Self { tool, failures, durations }) = (self.times(), self);
        json!({ "tool": tool, "count": durations.len(), "failures": failures, "p50_us": p50, "p95_us": p95, "max_us": max })
    }
}

pub(super) fn table(tools: &[Figures<'_>]) -> String {
    let mut rows = vec![["tool", "count", "failed", "p50", "p95", "max"].map(str::to_owned)];
    rows.extend(tools.iter().map(|figures| {
        let [p50, p95, max] = figures.times().map(duration);
        [one_line(figures.tool), figures.durations.len().to_string(), figures.failures.to_string(), p50, p95, max]
    }));
    let width = rows.iter().map(|row| row[0].chars().count()).max().unwrap_or_default();
    let line = |[tool, count, failed, p50, p95, max]: [String; 6]| {
        format!("{tool:<width$}  {count:>6}  {failed:>6}  {p50:>9}  {p95:>9}  {max:>9}\n")
    };
    rows.into_iter().map(line).collect()
}

pub(super) fn duration(micros: u64) -> String {
    match micros {
        ..1_000_000 => format!("{:.1} ms", micros as f64 / 1e3),
        _ => format!("{:.2} s", micros as f64 / 1e6),
    }
}
