//! One session's calls, kept current as the log grows.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use serde_json::{Value, json};
use toolcrib::{AuditLog, ChangeId, Error, Figures, LogCursor, LogPlace};

use super::logged_time;
use super::row::{Row, Status, Tokens};

/// In one answer.
const MOST_ROWS: usize = 2000;

pub(crate) struct Calls {
    /// Tells this reading of the session from an earlier one, whose cursors mean nothing here.
    reading: u64,
    cursor: LogCursor,
    /// How many events have been read, and calls found to have lost their host.
    revision: u64,
    rows: BTreeMap<u64, Row>,
    changes: HashSet<ChangeId>,
    figures: Figures,
    summary: Summary,
}

#[derive(Default, Serialize)]
struct Summary {
    id: String,
    workspace: Option<String>,
    mode: Option<String>,
    first_ms: f64,
    last_ms: f64,
    calls: u64,
    failures: u64,
    running: usize,
    refusals: u64,
    questions: u64,
    changes: u64,
    /// A nested call's time is part of its caller's.
    busy_us: u64,
    tokens: Option<Tokens>,
    repeating: bool,
}

impl Calls {
    pub(super) fn new(id: &str, reading: u64) -> Self {
        let (cursor, revision, rows, changes, figures) = Default::default();
        let summary = Summary { id: id.to_owned(), ..Default::default() };
        Self { reading, cursor, revision, rows, changes, figures, summary }
    }

    pub(super) fn id(&self) -> &str {
        &self.summary.id
    }

    pub(super) fn is_empty(&self) -> bool {
        self.revision == 0
    }

    /// Once a file has gone the session is read afresh, so that memory holds no more than the log does.
    pub(super) fn is_still_in(&self, log: &AuditLog) -> bool {
        log.still_has(&self.cursor)
    }

    pub(super) fn read_on(&mut self, log: &AuditLog) -> Result<(), Error> {
        let (id, mut cursor) = (self.id().to_owned(), self.cursor.clone());
        let read = log.events_since(&id, &mut cursor, |place, event| self.add(place, &event));
        self.cursor = cursor;
        for row in self.rows.values_mut() {
            if row.end_if_orphaned() {
                self.revision += 1;
                row.revision = self.revision;
            }
        }
        read
    }

    fn add(&mut self, place: LogPlace, event: &Value) {
        let time = logged_time(event["time"].as_str().unwrap_or_default());
        if self.is_empty() {
            self.summary.first_ms = time;
        }
        self.revision += 1;
        self.summary.add(event, time);
        self.figures.add(event);
        if event["event"] == "committed" {
            self.changes.extend(serde_json::from_value::<ChangeId>(event["id"].clone()));
        }
        // What happened outside any call has the number 0.
        if let Some(number @ 1..) = event["call"].as_u64() {
            let row = self.rows.entry(number).or_insert_with(|| Row::new(number, event, time));
            row.add(place, event);
            row.revision = self.revision;
        }
    }

    /// The figures, and the rows that are new or have changed since `cursor`.
    pub(crate) fn page(&mut self, cursor: Option<&str>) -> Value {
        let seen = cursor.and_then(|cursor| cursor.strip_prefix(&format!("{}.", self.reading))?.parse::<u64>().ok());
        let mut rows: Vec<_> = self.rows.values().filter(|row| Some(row.revision) > seen).collect();
        rows.sort_by_key(|row| row.revision);
        let more = rows.len() > MOST_ROWS;
        rows.truncate(MOST_ROWS);
        let reached = rows.last().filter(|_| more).map_or(self.revision, |last| last.revision);
        self.summary.running = self.rows.values().filter(|row| row.status == Status::Running).count();
        json!({
            "cursor": format!("{}.{reached}", self.reading),
            "more": more,
            "reset": seen.is_none(),
            "summary": self.summary,
            "tools": self.figures.by_tool(),
            "calls": rows,
        })
    }

    pub(super) fn card(&self, number: u64, log: &AuditLog) -> Result<Value, Error> {
        let row = self.rows.get(&number);
        let row =
            row.ok_or_else(|| Error::not_found(format!("The audit log has no call {number} of this session.")))?;
        let nested = self.rows.range(number..).filter(|(_, other)| other.caller == Some(number));
        Ok(row.card(log, nested.map(|(&number, _)| number).collect()))
    }

    /// The workspace where the session made this change.
    pub(crate) fn workspace_of(&self, change: ChangeId) -> Result<String, Error> {
        let workspace = self.summary.workspace.clone().filter(|_| self.changes.contains(&change));
        workspace.ok_or_else(|| Error::not_found(format!("The audit log has no change {change} of this session.")))
    }
}

impl Summary {
    fn add(&mut self, event: &Value, time: f64) {
        let text = |key: &str| event[key].as_str().map(str::to_owned);
        self.last_ms = time;
        match event["event"].as_str().unwrap_or_default() {
            "started" => (self.workspace, self.mode) = (text("workspace"), text("mode")),
            "refused" => self.refusals += 1,
            "asked" | "inquired" => self.questions += 1,
            "committed" => self.changes += 1,
            "completed" => Tokens::add(&mut self.tokens, event),
            kind @ ("repeated" | "moved-on") => self.repeating = kind == "repeated",
            "ended" => {
                self.calls += 1;
                self.failures += u64::from(!event["error"].is_null());
                let own = event["duration_us"].as_u64().filter(|_| event["caller"].is_null());
                self.busy_us = self.busy_us.saturating_add(own.unwrap_or_default());
            }
            _ => {}
        }
    }
}
