//! The config's `[modes.NAME]` tables.

use serde::{Deserialize, Serialize};

use crate::{Config, Error, Mode, PackName, Patterns, Tier, ToolPattern, did_you_mean, quote};

/// Rules for one mode. With `based_on`, also the definition of a new one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ModeSettings {
    /// The built-in mode that gives whatever is not set. Its `allow`, `ask` and `deny` hold too, and tools whose
    /// manifests name it run here.
    pub based_on: Option<Mode>,
    /// Every tool up to this tier is admitted.
    pub ceiling: Option<Tier>,
    /// The only paths that may be written. Sensitive tools that only work on files are admitted, and commands can
    /// write nothing.
    pub edits: Option<Patterns>,
    /// Calls of this tier and above ask before they start, those of `exec` and `git` included.
    pub asks_from: Option<Tier>,
    /// These tools start without asking.
    pub allow: Vec<ToolPattern>,
    /// These ask.
    pub ask: Vec<ToolPattern>,
    /// These are not listed, and never run.
    pub deny: Vec<ToolPattern>,
}

impl ModeSettings {
    /// Says why this cannot be the table of that name.
    pub(crate) fn check(&self, name: &str) -> Result<(), String> {
        let defines = self.based_on.is_some() || self.ceiling.is_some() || self.edits.is_some();
        match name.parse::<Mode>() {
            Ok(mode) if mode.name() != name => Err(format!("that is an alias: write [modes.{}]", mode.name())),
            Ok(_) if defines || self.asks_from.is_some() => {
                Err("a built-in mode takes only `allow`, `ask` and `deny`: give a new mode a name of its own".into())
            }
            Ok(_) => Ok(()),
            Err(_) if name.parse::<PackName>().is_err() => {
                Err("name a mode with up to 40 lower-case letters, digits and hyphens".into())
            }
            Err(_) if self.based_on.is_none() => Err(format!(
                "a new mode needs `based_on`, with the name of a built-in one.{}",
                did_you_mean(name, Mode::all().iter().map(Mode::name))
            )),
            Err(_) => Ok(()),
        }
    }
}

impl Config {
    /// The built-in mode, or the user's own, of this name.
    pub fn mode_named(&self, name: &str) -> Result<Mode, Error> {
        if let Ok(mode) = name.parse() {
            return Ok(mode);
        }
        if let Some(own @ ModeSettings { based_on: Some(base), .. }) = self.modes.get(name) {
            return Ok(base.varied(name, own));
        }
        let own = self.modes.iter().filter(|(_, own)| own.based_on.is_some()).map(|(name, _)| name.as_str());
        let known: Vec<_> = Mode::all().iter().map(Mode::name).chain(own).collect();
        let near = did_you_mean(name, known.iter().copied());
        Err(Error::invalid(format!("{} is not a mode: use {}.{near}", quote(name), known.join(", "))))
    }
}
