//! What happens to a call of one tool in one mode, by the checks that a real one meets.

use serde::Serialize;
use toolcrib::{Config, Decision, Mode, Rule, Ruling, ToolSpec};

use crate::packs::Known;

#[derive(Serialize)]
pub(super) struct Cell {
    pub(super) decision: Decision,
    pub(super) source: Source,
    pub(super) why: String,
    /// The tool's own entry in the mode's table.
    pub(super) set: Option<Decision>,
}

/// What decides.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Source {
    Grant,
    Ceiling,
    Rule,
    Tier,
    Workspace,
}

impl Cell {
    pub(super) fn of(config: &Config, pack: &Known, tool: &ToolSpec, mode: &Mode) -> Self {
        let cell = |decision, source, why| Self { decision, source, why, set: None };
        let Known { manifest, origin, grant } = pack;
        let Some(grant) = grant else {
            return cell(Decision::Deny, Source::Grant, format!("The pack `{}` is revoked", manifest.name));
        };
        if let Err(refusal) = grant.admits(manifest, tool, *origin) {
            return cell(Decision::Deny, Source::Grant, refusal.cause);
        }
        if let Err(refusal) = mode.admits(tool, *origin) {
            return cell(Decision::Deny, Source::Ceiling, refusal.cause);
        }
        let source = |rule| if rule == Rule::Rules { Source::Rule } else { Source::Tier };
        match config.ruling(tool, *origin, mode) {
            Ruling::Allow { rule, why } => cell(Decision::Allow, source(rule), why),
            Ruling::Ask { rule, why, .. } => cell(Decision::Ask, source(rule), why),
            Ruling::Deny(refusal) => cell(Decision::Deny, Source::Rule, refusal.cause),
        }
    }

    /// This cell as a workspace's own config leaves it. `in_force` is that config over the user's.
    pub(super) fn under(self, in_force: &Config, pack: &Known, tool: &ToolSpec, mode: &Mode) -> Self {
        let narrowed =
            in_force.packs.get(&pack.manifest.name).and_then(|own| own.tier).filter(|&tier| tool.tier > tier);
        let theirs = match narrowed {
            Some(tier) => {
                Self { decision: Decision::Deny, why: format!("Its pack is held to {tier} tools"), set: None, ..self }
            }
            None => Self::of(in_force, pack, tool, mode),
        };
        if theirs.decision == self.decision {
            return self;
        }
        Self { source: Source::Workspace, why: format!("{}, in the workspace's own config", theirs.why), ..theirs }
    }
}

/// The built-in modes, and then the user's own.
pub(super) fn modes(config: &Config) -> Vec<Mode> {
    let own = config.modes.iter().filter(|(_, own)| own.based_on.is_some());
    Mode::all().iter().cloned().chain(own.filter_map(|(name, _)| config.mode_named(name).ok())).collect()
}
