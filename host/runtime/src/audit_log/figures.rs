//! Counts and times for each tool.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

/// Adds up a session's events as they are read.
#[derive(Clone, Debug, Default)]
pub struct Figures(BTreeMap<String, Ends>);

#[derive(Clone, Debug, Default)]
struct Ends {
    failures: u64,
    /// In microseconds. Never empty.
    durations: Vec<u64>,
}

/// One tool's calls that ended. Percentiles are by nearest rank, so each is a time that some call took.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ToolFigures {
    /// The tool's name.
    pub tool: String,
    /// How many there were.
    pub count: usize,
    /// Those that failed.
    pub failures: u64,
    /// The median time, in microseconds.
    pub p50_us: u64,
    /// The 95th percentile.
    pub p95_us: u64,
    /// The longest.
    pub max_us: u64,
}

impl Figures {
    /// Counts a line of the log, if it is a call's end.
    pub fn add(&mut self, event: &Value) {
        if event["event"] == "ended" {
            let ends = self.0.entry(event["tool"].as_str().unwrap_or_default().to_owned()).or_default();
            ends.failures += u64::from(!event["error"].is_null());
            ends.durations.push(event["duration_us"].as_u64().unwrap_or_default());
        }
    }

    /// The figures so far, by the tool's name.
    pub fn by_tool(&mut self) -> Vec<ToolFigures> {
        let of = |(tool, Ends { failures, durations }): (&String, &mut Ends)| {
            // This sort gains from those that were in order the last time.
            durations.sort();
            let count = durations.len();
            let [p50_us, p95_us, max_us] = [50, 95, 100].map(|percent| durations[(count * percent).div_ceil(100) - 1]);
            ToolFigures { tool: tool.clone(), count, failures: *failures, p50_us, p95_us, max_us }
        };
        self.0.iter_mut().map(of).collect()
    }
}
