//! A session's events, a line for each.

use std::collections::HashMap;

use serde_json::Value;

use super::figures::duration;
use super::one_line;

/// `--json` has all that the log has.
const LONGEST_TEXT: usize = 200;
const DEEPEST_INDENT: usize = 16;
/// How the guard's message ends when it has no more to say than "allowed". The log has no field for that.
const NO_OBJECTION: &str = ": The guard has no objection";

pub(super) fn of(events: &[Value]) -> String {
    let (mut lines, mut depths, mut today) = (String::new(), HashMap::new(), None);
    let is_same_run = |a: &Value, b: &Value| a["call"] == b["call"] && program(a).is_some() && program(a) == program(b);
    for run in events.chunk_by(is_same_run) {
        let event = &run[0];
        let (day, time) = event["time"].as_str().and_then(|time| time.split_once('T')).unwrap_or_default();
        if today.replace(day).is_some_and(|before| before != day) {
            lines += &(one_line(day) + "\n");
        }
        let call = event["call"].as_u64().unwrap_or_default();
        let depth = event["caller"].as_u64().map_or(0, |caller| depths.get(&caller).map_or(1, |depth| depth + 1));
        depths.insert(call, depth);
        let indent = "  ".repeat(usize::min(depth, DEEPEST_INDENT));
        let time = time.get(.."00:00:00.000".len()).unwrap_or(time);
        let number = if call == 0 { String::new() } else { format!("#{call} ") };
        let text = match passed_command(event) {
            Some(command) if run.len() == 1 => format!("  allowed (guard): {}", brief(&command.into())),
            Some(_) => format!("  allowed (guard): {} commands of `{}`", run.len(), brief(&program(event).into())),
            None => describe(event),
        };
        lines += &(one_line(&format!("{time}  {indent}{number}{text}")) + "\n");
    }
    lines
}

/// The command, in its quotes, if the event is only the guard letting it pass.
fn passed_command(event: &Value) -> Option<&str> {
    let is_guards = event["event"] == "allowed" && event["rule"] == "guard";
    event["message"].as_str().filter(|_| is_guards)?.strip_suffix(NO_OBJECTION)
}

fn program(event: &Value) -> Option<&str> {
    passed_command(event)?.trim_matches('`').split(' ').next()
}

fn describe(event: &Value) -> String {
    let field = |name: &str| brief(&event[name]);
    let then = |name: &str| Some(field(name)).filter(|text| !text.is_empty()).map(|text| format!(": {text}"));
    let took = || duration(event["duration_us"].as_u64().unwrap_or_default());
    match event["event"].as_str().unwrap_or_default() {
        "started" => format!("{} {}", field("tool"), field("arguments")),
        kind @ ("allowed" | "refused") => format!("  {kind} ({}): {}", field("rule"), field("message")),
        "asked" => format!("  asked, answer {}: {}", field("answer"), field("question")),
        "inquired" => format!("  asked the user: {}", field("question")),
        "replied" if event["reply"].is_null() => "  no answer".to_owned(),
        "replied" => format!("  the user answered: {}", field("reply")),
        "hook" => {
            let said: String = ["reason", "note", "arguments"].into_iter().filter_map(then).collect();
            format!("  {}-hook {} {} in {}{said}", field("when"), field("hook"), field("outcome"), took())
        }
        "committed" => {
            let changes = event["changes"].as_array().into_iter().flatten();
            let changes: Vec<_> =
                changes.map(|change| format!("{} {}", brief(&change["effect"]), brief(&change["path"]))).collect();
            format!("  committed change {}: {}", field("id"), brief(&changes.join(", ").into()))
        }
        "completed" => {
            let tokens = event["tokens"].as_array().and_then(|tokens| Some((tokens.first()?, tokens.get(1)?)));
            let tokens = tokens.map(|(read, written)| format!(": {read} tokens in, {written} out")).unwrap_or_default();
            format!("  the model answered in {}{tokens}", took())
        }
        "repeated" => format!("  repeated: the same call {} times in a row", field("count")),
        "moved-on" if event["call"] == 0 => "the user sent a message, which ends the repeating".to_owned(),
        "moved-on" => "  no longer repeating".to_owned(),
        "ended" => {
            let outcome = event["error"].as_str().map_or("ok".to_owned(), |kind| format!("error ({kind})"));
            let tries = event["attempts"].as_u64().filter(|&attempts| attempts > 1);
            let tries = tries.map(|attempts| format!(" and {attempts} attempts")).unwrap_or_default();
            format!("  {outcome} in {}{tries}{}", took(), then("result").unwrap_or_default())
        }
        other => format!("  {other}"),
    }
}

fn brief(value: &Value) -> String {
    let mut text = match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim_end().to_owned(),
        other => other.to_string(),
    };
    if text.len() > LONGEST_TEXT {
        text.truncate(text.floor_char_boundary(LONGEST_TEXT));
        text.push('…');
    }
    text
}
