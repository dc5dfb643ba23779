//! One run of one hook, and how it shows in the result and the audit.

use std::sync::Arc;
use std::time::Instant;

use serde_json::{Value, json};
use toolcrib_confine::Trusted;
use toolcrib_policy::{HookSettings, HookTime, escape_controls, quote};

use super::because;
use super::reply::Reply;
use crate::frame::Frame;
use crate::{AuditKind, HookOutcome};

const FORMAT: u64 = 1;
/// What a hook may print beyond the arguments that it was given, which it may print back.
const MOST_PRINTED: u64 = 1 << 20;
const LONGEST_NOTE: usize = 4000;
const LONGEST_REASON: usize = 1000;
/// A tool may make thousands of nested calls, and notes are not cut with its result.
const MOST_NOTES: usize = 16;
const TOO_MANY: &str = "More hooks ran. `toolcrib trace` shows them all.";

/// Dropping it reports the run, however that ended.
pub(super) struct Run<'a> {
    frame: &'a Frame,
    hook: &'a HookSettings,
    place: usize,
    started: Instant,
    outcome: HookOutcome,
    reason: Option<String>,
    pub(super) note: Option<String>,
    pub(super) changed: Option<Arc<str>>,
}

impl<'a> Run<'a> {
    pub(super) fn new(frame: &'a Frame, place: usize, hook: &'a HookSettings) -> Self {
        let (started, outcome) = (Instant::now(), HookOutcome::Cancelled);
        Self { frame, hook, place, started, outcome, reason: None, note: None, changed: None }
    }

    pub(super) fn title(&self) -> String {
        format!("Hook {}", self.hook.name.as_deref().map_or_else(|| self.place.to_string(), quote))
    }

    pub(super) fn set(&mut self, outcome: HookOutcome, reason: Option<String>) {
        (self.outcome, self.reason) = (outcome, reason);
    }

    /// Runs the command. Dropping the future ends it and what it started.
    pub(super) async fn reply(&self, arguments: &str, result: Option<Value>) -> Result<Reply, String> {
        let (input, timeout) = (self.input(arguments, result), self.hook.timeout);
        let mut command = Trusted::outside(self.frame.session().folder(), "/bin/sh");
        // Python would otherwise import from the working folder, which tools can write.
        command.env("PYTHONSAFEPATH", "1");
        command.arg("-c").arg(&self.hook.command).current_dir(self.frame.session().folder());
        // An encoder that writes only ASCII makes text up to six times as long.
        let most = MOST_PRINTED + 6 * arguments.len() as u64;
        let _paused = self.frame.top.idle.pause();
        let ended = tokio::time::timeout(timeout.0, command.finish(input.as_bytes(), most)).await;
        let output = ended.map_err(|_| format!("it did not end in {timeout} (its `timeout`)"))?;
        let output = output.map_err(|error| error.to_string())?;
        if !output.status.success() {
            let said = if output.stderr.trim_ascii().is_empty() { &output.stdout } else { &output.stderr };
            let said = self.brief(String::from_utf8_lossy(said).into_owned(), LONGEST_REASON);
            return Err(format!("it ended with {}{}", output.status, because(said.as_deref())));
        }
        let parsed = Reply::parse(&output.stdout, self.hook.when);
        let mut reply = parsed.map_err(|why| self.brief(why, LONGEST_REASON).unwrap_or_default())?;
        reply.reason = reply.reason.and_then(|reason| self.brief(reason, LONGEST_REASON));
        reply.note = reply.note.and_then(|note| self.brief(note, LONGEST_NOTE));
        Ok(reply)
    }

    /// One line of JSON.
    fn input(&self, arguments: &str, result: Option<Value>) -> String {
        let (frame, session) = (self.frame, self.frame.session());
        let mut input = json!({
            "format": FORMAT,
            "when": self.hook.when,
            "session": session.id(),
            "workspace": session.root().to_string_lossy(),
            "mode": frame.mode().name(),
            "call": frame.recorder.call,
            "chain": frame.chain(),
            "tool": frame.name(),
            "tier": frame.tool.spec().tier,
        });
        input["arguments"] = arguments.parse().unwrap_or_default();
        if let Some(result) = result {
            input["result"] = result;
        }
        format!("{input}\n")
    }

    /// A hook's words, fit for a result. None if there are none.
    fn brief(&self, mut text: String, most: usize) -> Option<String> {
        self.frame.session().0.redactor.redact(&mut text);
        let text = text.trim();
        let end = text.floor_char_boundary(most);
        let more = if end < text.len() { "…" } else { "" };
        (end > 0).then(|| format!("{}{more}", escape_controls(&text[..end])))
    }

    fn wording(&self) -> Option<String> {
        let (tool, when) = (self.frame.name(), self.hook.when);
        let deed = match self.outcome {
            HookOutcome::Passed => format!("ran {when} {tool}"),
            HookOutcome::Changed => format!("changed the arguments of {tool}"),
            HookOutcome::Asked if self.changed.is_some() => format!("changed the arguments of {tool}, and asked"),
            HookOutcome::Asked => format!("asked about {tool}"),
            HookOutcome::Denied => format!("denied {tool}"),
            HookOutcome::Withheld => format!("withheld the result of {tool}"),
            HookOutcome::Failed => format!("failed {when} {tool}{}", because(self.reason.as_deref())),
            HookOutcome::Cancelled => format!("was stopped {when} {tool}"),
        };
        // A top-level call's error already says so. A nested call's caller may keep quiet about it.
        let refused = matches!(
            (self.outcome, when),
            (HookOutcome::Denied | HookOutcome::Withheld, _) | (HookOutcome::Failed, HookTime::Before)
        );
        match &self.note {
            Some(note) => Some(format!("{} {deed}: {note}", self.title())),
            None if refused && self.frame.caller.is_none() => None,
            None => Some(format!("{} {deed}.", self.title())),
        }
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        if let Some(note) = self.wording() {
            let mut notes = self.frame.top.notes.lock();
            let crowded = self.frame.caller.is_some() && notes.len() >= MOST_NOTES;
            let note = if crowded && !notes.contains(&note) { TOO_MANY.to_owned() } else { note };
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        let redactor = &self.frame.session().0.redactor;
        let changed = || self.changed.as_deref()?.parse().ok().map(|changed| redactor.excerpt_json(&changed));
        self.frame.recorder.record(|| AuditKind::Hook {
            hook: self.hook.name.clone().unwrap_or_else(|| self.place.to_string()),
            when: self.hook.when,
            outcome: self.outcome,
            reason: self.reason.clone(),
            note: self.note.clone(),
            arguments: changed(),
            duration: self.started.elapsed(),
        });
    }
}
