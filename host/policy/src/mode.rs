//! Modes: the ceiling of a session.

use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize, Serializer};

use crate::{Error, Origin, Patterns, Refusal, Rule, Tier, ToolSpec, Use, did_you_mean, quote};

/// A ceiling on what a session's tools may do.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Mode(Arc<Row>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Row {
    name: &'static str,
    alias: Option<&'static str>,
    /// Every tool up to this tier is admitted.
    ceiling: Tier,
    /// Sensitive tools that only work on files are admitted too, and may write these paths.
    edits: Option<Patterns>,
    /// Every tool of these built-in packs is admitted too.
    packs: &'static [&'static str],
    /// Calls of this tier and above ask first.
    asks_from: Option<Tier>,
}

static MODES: LazyLock<[Mode; 5]> = LazyLock::new(|| {
    let row =
        |name, alias, ceiling| Row { name, alias, ceiling, edits: None, packs: &[], asks_from: Some(Tier::Dangerous) };
    let documents = Patterns::new(["*.md", "docs/**"]).expect("the built-in patterns are valid");
    [
        row("plan", Some("brainstorming"), Tier::Safe),
        Row { edits: Some(documents), ..row("discussion", Some("prepare"), Tier::Safe) },
        Row { packs: &["test", "lint", "sast", "gate"], ..row("assess", None, Tier::Safe) },
        row("execute", None, Tier::Dangerous),
        Row { asks_from: None, ..row("auto", Some("autopilot"), Tier::Dangerous) },
    ]
    .map(|row| Mode(Arc::new(row)))
});

impl Mode {
    /// Every mode, from the lowest.
    pub fn all() -> &'static [Mode] {
        &*MODES
    }

    /// Its main name.
    pub fn name(&self) -> &str {
        self.0.name
    }

    /// Whether a call of this tier must ask before it starts.
    pub fn asks_for(&self, tier: Tier) -> bool {
        self.0.asks_from.is_some_and(|lowest| tier >= lowest)
    }

    /// Refuses a tool that this mode does not admit.
    pub fn admits(&self, tool: &ToolSpec, origin: Origin) -> Result<(), Refusal> {
        if self.allows(tool, origin) {
            return Ok(());
        }
        let others: Vec<_> = Self::all().iter().filter(|mode| mode.allows(tool, origin)).map(Self::name).collect();
        let remedy = if others.is_empty() {
            "Its manifest names no mode that admits its tier.".to_owned()
        } else {
            format!("The user can choose {} with `--mode`.", others.join(" or "))
        };
        Err(Refusal::new(Rule::Mode, format!("{} is not available in {} mode", tool.name, self.name()), remedy))
    }

    /// The only paths that may be written, if this mode limits them.
    pub(crate) fn edits(&self) -> Option<&Patterns> {
        self.0.edits.as_ref()
    }

    fn allows(&self, tool: &ToolSpec, origin: Origin) -> bool {
        let only_edits = || {
            let uses = |kind| tool.capabilities.has(kind);
            tool.tier == Tier::Sensitive && uses(Use::Write) && !uses(Use::Programs) && !uses(Use::Hosts)
        };
        let under_ceiling = tool.tier <= self.0.ceiling
            || (self.0.edits.is_some() && only_edits())
            || (origin == Origin::BuiltIn && self.0.packs.contains(&tool.name.pack()));
        under_ceiling && tool.modes.as_ref().is_none_or(|modes| modes.contains(self))
    }
}

impl Default for Mode {
    fn default() -> Self {
        "execute".parse().expect("execute is a built-in mode")
    }
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let names = |mode: &Mode| [mode.0.name].into_iter().chain(mode.0.alias);
        Self::all().iter().find(|mode| names(mode).any(|known| known == name)).cloned().ok_or_else(|| {
            Error::invalid(format!(
                "{} is not a mode: use {}.{}",
                quote(name),
                Self::all().iter().map(Self::name).collect::<Vec<_>>().join(", "),
                did_you_mean(name, Self::all().iter().flat_map(names))
            ))
        })
    }
}

impl TryFrom<String> for Mode {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        name.parse()
    }
}

impl Serialize for Mode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
