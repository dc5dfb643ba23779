//! Modes: the ceiling of a session.

use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    Error, Glance, ModeSettings, Origin, Patterns, Refusal, Rule, Tier, ToolName, ToolSpec, did_you_mean, quote,
};

/// A ceiling on what a session's tools may do.
///
/// Parsing gives a built-in mode. [`Config::mode_named`](crate::Config::mode_named) also knows the user's own.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Mode(Arc<Row>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Row {
    name: String,
    /// The built-in mode that this one is, or is based on.
    base: &'static str,
    alias: Option<&'static str>,
    /// Every tool up to this tier is admitted.
    ceiling: Tier,
    /// Sensitive tools that only work on files are admitted too, and may write these paths.
    edits: Option<Patterns>,
    /// Every tool of these built-in packs is admitted too.
    packs: &'static [&'static str],
    /// Calls of this tier and above ask first.
    asks_from: Option<Tier>,
    /// These built-in packs do not ask first. They ask once the real command, request, remote or
    /// pack is known, if that calls for it.
    asks_at_spawn: &'static [&'static str],
}

static MODES: LazyLock<[Mode; 5]> = LazyLock::new(|| {
    let row = |name: &'static str, alias, ceiling| Row {
        name: name.to_owned(),
        base: name,
        alias,
        ceiling,
        edits: None,
        packs: &[],
        asks_from: Some(Tier::Dangerous),
        asks_at_spawn: &[],
    };
    let documents = Patterns::new(["*.md", "docs/**"]).expect("the built-in patterns are valid");
    [
        row("plan", Some("brainstorming"), Tier::Safe),
        Row { edits: Some(documents), ..row("discussion", Some("prepare"), Tier::Safe) },
        Row { packs: &["test", "lint", "sast", "gate"], ..row("assess", None, Tier::Safe) },
        Row {
            asks_at_spawn: &["exec", "gh", "git", "machine", "mcp", "plugin", "vt"],
            ..row("execute", None, Tier::Dangerous)
        },
        Row { asks_from: None, ..row("auto", Some("autopilot"), Tier::Dangerous) },
    ]
    .map(|row| Mode(Arc::new(row)))
});

impl Mode {
    /// Every built-in mode, from the lowest.
    pub fn all() -> &'static [Mode] {
        &*MODES
    }

    /// Its main name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether this tier alone is a reason to ask.
    pub fn asks_for(&self, tier: Tier) -> bool {
        self.0.asks_from.is_some_and(|lowest| tier >= lowest)
    }

    /// Refuses a tool that this mode does not admit.
    pub fn admits(&self, tool: &ToolSpec, origin: Origin) -> Result<(), Refusal> {
        let (pack, glance) = (tool.name.pack(), tool.glance());
        if self.allows(pack, &glance, origin) {
            return Ok(());
        }
        let others: Vec<_> =
            Self::all().iter().filter(|mode| mode.allows(pack, &glance, origin)).map(Self::name).collect();
        let remedy = if others.is_empty() {
            "Its manifest names no mode that admits its tier.".to_owned()
        } else {
            format!("The user can choose {} with `--mode`.", others.join(" or "))
        };
        Err(Refusal::new(Rule::Mode, format!("{} is not available in {} mode", tool.name, self.name()), remedy))
    }

    /// Whether the tool's tier is left to be asked about when it starts a program.
    pub(crate) fn asks_at_spawn(&self, tool: &ToolName, origin: Origin) -> bool {
        origin == Origin::BuiltIn && self.0.asks_at_spawn.contains(&tool.pack())
    }

    /// The name of the built-in mode that it is based on, if it is the user's, and then its own.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &str> {
        (self.0.base != self.name()).then_some(self.0.base).into_iter().chain([self.name()])
    }

    /// A mode of the user's, based on this one.
    pub(crate) fn varied(&self, name: &str, settings: &ModeSettings) -> Self {
        let mut row = Row { name: name.to_owned(), alias: None, ..Row::clone(&self.0) };
        row.ceiling = settings.ceiling.unwrap_or(row.ceiling);
        row.edits = settings.edits.clone().or(row.edits);
        if settings.asks_from.is_some() {
            (row.asks_from, row.asks_at_spawn) = (settings.asks_from, &[]);
        }
        Self(Arc::new(row))
    }

    /// Stands for a mode that the rest of a config may define. Until it is looked up, it is the lowest.
    pub(crate) fn by_name_alone<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Ok(name.parse().unwrap_or_else(|_| MODES[0].varied(&name, &ModeSettings::default())))
    }

    /// Whether it admits no tool and no write that `other` does not, and asks wherever that does.
    pub fn is_within(&self, other: &Self) -> bool {
        let (ours, theirs) = (&*self.0, &*other.0);
        let highest = match ours {
            Row { edits: None, packs: [], .. } => ours.ceiling,
            _ => ours.ceiling.max(Tier::Sensitive),
        };
        let admits_less = highest <= theirs.ceiling;
        let writes_less = highest == Tier::Safe || theirs.edits.is_none() || ours.edits == theirs.edits;
        let asks_as_often = theirs.asks_from.filter(|&tier| tier <= highest).is_none_or(|tier| {
            self.asks_for(tier) && ours.asks_at_spawn.iter().all(|pack| theirs.asks_at_spawn.contains(pack))
        });
        admits_less && writes_less && asks_as_often
    }

    /// The only paths that may be written, if this mode limits them.
    pub(crate) fn edits(&self) -> Option<&Patterns> {
        self.0.edits.as_ref()
    }

    /// Whether it admits such a tool of this pack.
    pub fn allows(&self, pack: &str, tool: &Glance, origin: Origin) -> bool {
        let only_edits = tool.tier == Tier::Sensitive && tool.writes && !tool.reaches_out;
        let under_ceiling = tool.tier <= self.0.ceiling
            || (self.0.edits.is_some() && only_edits)
            || (origin == Origin::BuiltIn && self.0.packs.contains(&pack));
        under_ceiling && tool.modes.as_ref().is_none_or(|modes| modes.iter().any(|mode| mode.name() == self.0.base))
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
        let names = |mode: &Mode| [mode.0.base].into_iter().chain(mode.0.alias);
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
