//! `trace`.

mod figures;
mod timeline;

use serde_json::json;
use toolcrib::{AuditLog, Error, Figures, LogIndex, LoggedSession, escape_controls, quote};

use super::Outcome;
use crate::args::Global;
use crate::report::Report;

const MOST_CANDIDATES_NAMED: usize = 5;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A session's id, or the start of one [default: this workspace's latest]
    session: Option<String>,
    /// List this workspace's sessions instead, the latest first
    #[arg(long, conflicts_with = "session")]
    list: bool,
}

/// It reads no config, so that it still works when a mistake there is what stopped the work.
pub(super) fn trace(global: &Global, args: &Args) -> Outcome {
    let log = AuditLog::new(&global.folders()?);
    let index = log.index()?;
    let (text, mut json) = match &args.session {
        Some(start) => show(&log, named(&index, start)?)?,
        None => {
            let root = global.root_name()?;
            let root = root.to_string_lossy();
            let mut here = index.sessions.iter().filter(|session| session.workspace.as_deref() == Some(&root));
            if args.list {
                list(global, &here.collect::<Vec<_>>())
            } else {
                let none = format!(
                    "The audit log has no session in {}. Check `--root`.{}",
                    quote(&root),
                    global.project_above()
                );
                show(&log, here.next().ok_or_else(|| Error::not_found(none + &passed_over(&index)))?)?
            }
        }
    };
    json["unreadable_lines"] = index.unreadable.into();
    Ok(Report::done(text + &passed_over(&index), json))
}

fn named<'a>(index: &'a LogIndex, start: &str) -> Result<&'a LoggedSession, Error> {
    let found: Vec<_> = index.sessions.iter().filter(|session| session.id.starts_with(start)).collect();
    match found[..] {
        [session] => Ok(session),
        [] => Err(Error::not_found(format!(
            "No session's id starts with {}. `toolcrib trace --list` shows this workspace's.",
            quote(start)
        ))),
        _ => {
            let ids: Vec<_> = found.iter().take(MOST_CANDIDATES_NAMED).map(|session| quote(&session.id)).collect();
            let (count, start, ids) = (found.len(), quote(start), ids.join(", "));
            Err(Error::invalid(format!("{count} sessions start with {start}, such as {ids}. Give more of the id.")))
        }
    }
}

fn show(log: &AuditLog, session: &LoggedSession) -> Result<(String, serde_json::Value), Error> {
    let events = log.events(&session.id)?;
    let mut counted = Figures::default();
    events.iter().for_each(|event| counted.add(event));
    let tools = counted.by_tool();
    let place = session.workspace.as_deref().map(|root| format!(" in {root}")).unwrap_or_default();
    let heading = one_line(&format!("Session {}{place}, from {}", session.id, to_seconds(&session.first)));
    let mark = if session.repeating { "\nMarked: it was last seen repeating one call." } else { "" };
    let text = format!("{heading}{mark}\n\n{}\n{}", timeline::of(&events), figures::table(&tools));
    Ok((text, json!({ "session": session, "events": events, "tools": tools })))
}

fn list(global: &Global, sessions: &[&LoggedSession]) -> (String, serde_json::Value) {
    let line = |session: &&LoggedSession| {
        let LoggedSession { id, calls, failures, .. } = session;
        let (last, mark) = (to_seconds(&session.last), if session.repeating { "  repeating" } else { "" });
        one_line(&format!("{id:<12}  {last}  {calls:>6}  {failures:>6}{mark}")) + "\n"
    };
    let heading = format!("{:<12}  {:<20}  {:>6}  {:>6}\n", "session", "last event", "calls", "failed");
    let lines: String = sessions.iter().map(line).collect();
    let text =
        if sessions.is_empty() { format!("No sessions yet.{}\n", global.project_above()) } else { heading + &lines };
    (text, json!({ "sessions": sessions }))
}

fn passed_over(index: &LogIndex) -> String {
    let Some((file, line)) = &index.last_unreadable else { return String::new() };
    let lines = if index.unreadable == 1 { "1 line".to_owned() } else { format!("{} lines", index.unreadable) };
    format!("\nPassed over {lines} of the log, torn or in a later format. The last is line {line} of {file:?}.\n")
}

fn to_seconds(time: &str) -> String {
    time.split_once('.').map_or_else(|| time.to_owned(), |(whole, _)| format!("{whole}Z"))
}

/// Models and packs wrote much of the log. Even in a pipe, their text must not pass for another event's line.
fn one_line(text: &str) -> String {
    escape_controls(text).replace('\n', "\\n").replace('\t', "\\t")
}
