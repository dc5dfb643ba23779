//! Decides whether a call may start, must ask first, or is denied.

use toolcrib_policy::{Config, Error, Ruling, ToolName, did_you_mean};

use crate::AuditKind;
use crate::approval::Question;
use crate::frame::Frame;
use crate::registry::Registry;

const LONGEST_DETAIL: usize = 1 << 20;

/// Records what lets the call through. The caller records a refusal.
pub(crate) async fn check(frame: &Frame, arguments: &str) -> Result<(), Error> {
    match frame.session().host().config().ruling(frame.tool.spec(), frame.tool.owner.pack.origin(), &frame.mode) {
        Ruling::Allow { rule, why } => {
            frame.recorder.record(|| AuditKind::Allowed { rule, message: why });
            Ok(())
        }
        Ruling::Ask { rule, why, remedy, may_stand } => {
            let subjects = subjects(frame.name(), may_stand);
            frame.ask(Question { rule, text: why, detail: shown(arguments), remedy, subjects }).await
        }
        Ruling::Deny(refusal) => Err(refusal.into()),
    }
}

/// What a standing answer to a question about a whole tool would cover.
pub(crate) fn subjects(tool: &ToolName, may_stand: bool) -> Vec<String> {
    may_stand.then(|| format!("tool {tool}")).into_iter().collect()
}

pub(crate) fn shown(arguments: &str) -> String {
    match arguments.split_at(arguments.floor_char_boundary(LONGEST_DETAIL)) {
        (all, "") => all.to_owned(),
        (start, rest) => format!("{start}\n[{} more bytes of the arguments are not shown]", rest.len()),
    }
}

/// Refuses a rule for a tool that its pack does not have: a misspelt `deny` would deny nothing.
/// A rule for an absent pack is left alone, since one config serves hosts with different packs.
pub(crate) fn check_names(config: &Config, registry: &Registry) -> Result<(), Error> {
    for pattern in config.tool_patterns() {
        let Some(entry) = pattern.pack().and_then(|pack| registry.pack(pack)) else { continue };
        let names = || entry.pack.manifest().tools.iter().map(|tool| &tool.name);
        if !names().any(|name| pattern.matches(name)) {
            let pattern = pattern.as_str();
            let near = did_you_mean(pattern, names().map(ToolName::as_str));
            return Err(Error::invalid(format!("The config has a rule for `{pattern}`, which names no tool.{near}")));
        }
    }
    Ok(())
}
