//! One call: the little that is kept in memory, and where the rest is in the log.

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use serde::Serialize;
use serde_json::{Value, json};
use toolcrib::{AuditLog, LogPlace};

use super::logged_time;

const LONGEST_TITLE: usize = 120;
/// Of a card, besides its start and its end.
const MOST_EVENTS: usize = 200;
/// The arguments that say most about a call, the best first. Failing those, the first that is text does.
const TELLING: [&str; 8] = ["command", "pattern", "query", "url", "path", "paths", "question", "name"];

#[derive(Default, Serialize)]
pub(super) struct Row {
    n: u64,
    pub(super) caller: Option<u64>,
    tool: String,
    title: String,
    start_ms: f64,
    duration_us: Option<u64>,
    pub(super) status: Status,
    error: Option<String>,
    changes: u64,
    asked: bool,
    repeated: u64,
    /// The count of the session's events at this call's latest.
    #[serde(skip)]
    pub(super) revision: u64,
    /// The host that runs it.
    #[serde(skip)]
    process: Option<Pid>,
    #[serde(skip)]
    tokens: Option<Tokens>,
    #[serde(skip)]
    places: Vec<LogPlace>,
    #[serde(skip)]
    more_events: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    #[default]
    Running,
    Ok,
    Failed,
    Denied,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Tokens {
    input: u64,
    output: u64,
}

impl Tokens {
    /// Adds those of a `completed` event, if the model told them.
    pub(super) fn add(sum: &mut Option<Self>, event: &Value) {
        if let (Some(input), Some(output)) = (event["tokens"][0].as_u64(), event["tokens"][1].as_u64()) {
            let sum = sum.get_or_insert_default();
            (sum.input, sum.output) = (sum.input.saturating_add(input), sum.output.saturating_add(output));
        }
    }
}

impl Row {
    /// From the first of its events that the log still has.
    pub(super) fn new(n: u64, event: &Value, time_ms: f64) -> Self {
        let tool = event["tool"].as_str().unwrap_or_default().to_owned();
        Self { n, caller: event["caller"].as_u64(), tool, start_ms: time_ms, ..Default::default() }
    }

    pub(super) fn add(&mut self, place: LogPlace, event: &Value) {
        let kind = event["event"].as_str().unwrap_or_default();
        match kind {
            "started" => {
                self.title = title(&event["arguments"]);
                self.process = event["process"].as_u64().and_then(|id| Pid::from_raw(id.try_into().ok()?));
            }
            "asked" | "inquired" => self.asked = true,
            "committed" => self.changes += 1,
            "completed" => Tokens::add(&mut self.tokens, event),
            "repeated" => self.repeated = event["count"].as_u64().unwrap_or_default(),
            "ended" => {
                (self.duration_us, self.error) =
                    (event["duration_us"].as_u64(), event["error"].as_str().map(Into::into));
                self.status = match self.error.as_deref() {
                    None => Status::Ok,
                    Some("denied") => Status::Denied,
                    Some(_) => Status::Failed,
                };
            }
            _ => {}
        }
        if self.places.len() <= MOST_EVENTS || (kind == "ended" && self.places.len() == MOST_EVENTS + 1) {
            self.places.push(place);
        } else {
            self.more_events += 1;
        }
    }

    /// Ends a call whose host has gone, and returns whether it did. An end that is logged after all overrides this.
    pub(super) fn end_if_orphaned(&mut self) -> bool {
        let is_gone = |process| test_kill_process(process) == Err(Errno::SRCH);
        let is_orphaned = self.status == Status::Running && self.process.is_some_and(is_gone);
        if is_orphaned {
            (self.status, self.error) = (Status::Failed, Some("stopped".to_owned()));
        }
        is_orphaned
    }

    /// The row, with what its events say.
    pub(super) fn card(&self, log: &AuditLog, nested: Vec<u64>) -> Value {
        let (mut started, mut ended, mut events) = (Value::Null, Value::Null, Vec::new());
        for event in self.places.iter().filter_map(|&place| log.event_at(place)) {
            match event["event"].as_str() {
                Some("started") => started = event,
                Some("ended") => ended = event,
                _ => events.extend(own_part(event)),
            }
        }
        let mut card = json!(self);
        for key in ["mode", "digest", "arguments"] {
            card[key] = started[key].clone();
        }
        for key in ["result", "attempts"] {
            card[key] = ended[key].clone();
        }
        if self.status != Status::Running && self.duration_us.is_none() {
            card["result"] = "Its server stopped before the call ended.".into();
        }
        (card["tokens"], card["nested"]) = (json!(self.tokens), nested.into());
        (card["events"], card["more_events"]) = (events.into(), self.more_events.into());
        card
    }
}

/// An event without what every event of its call has.
fn own_part(event: Value) -> Option<Value> {
    let time = logged_time(event["time"].as_str()?);
    let Value::Object(mut fields) = event else { return None };
    fields.retain(|key, _| !["format", "time", "session", "call", "caller", "tool", "digest"].contains(&key.as_str()));
    fields.insert("time_ms".to_owned(), time.into());
    Some(fields.into())
}

fn title(arguments: &Value) -> String {
    let text = |value: &Value| match value {
        Value::Array(items) => Some(items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")),
        other => other.as_str().map(str::to_owned),
    };
    let others = arguments.as_object().into_iter().flat_map(|all| all.values());
    let mut texts = TELLING.iter().map(|&name| &arguments[name]).chain(others).filter_map(text);
    let found = texts.find(|text| !text.trim().is_empty()).unwrap_or_default();
    let line = found.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.split_at(line.floor_char_boundary(LONGEST_TITLE)) {
        (all, "") => all.to_owned(),
        (start, _) => format!("{start}…"),
    }
}
