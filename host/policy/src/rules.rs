//! The user's allow, ask and deny rules for tools.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Config, Error, Mode, Origin, PackName, Refusal, Rule, ToolName, ToolSpec, quote};

/// A tool (`fs.write`), a pack (`fs`), or the start of a name and `*` (`git.s*`).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ToolPattern(String);

/// The config's `[rules]`, which hold in every mode.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RuleSettings {
    /// These start without asking, whatever their tier.
    pub allow: Vec<ToolPattern>,
    /// These ask before they start.
    pub ask: Vec<ToolPattern>,
    /// These are not listed, and never run.
    pub deny: Vec<ToolPattern>,
    /// Whether every call asks, each time, whatever `allow` says.
    pub ask_every_call: bool,
}

/// What happens to a call before it starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    /// It starts.
    Allow {
        /// The rule that decided.
        rule: Rule,
        /// The reason, as a sentence without its full stop.
        why: String,
    },
    /// A person is asked.
    Ask {
        /// The rule that asks.
        rule: Rule,
        /// The reason, as a sentence without its full stop.
        why: String,
        /// What would make asking unnecessary.
        remedy: String,
        /// Whether the answer may stand for later calls to the tool.
        may_stand: bool,
    },
    /// It never runs.
    Deny(Refusal),
}

/// The three lists of one table of the config.
#[derive(Clone, Copy)]
struct Table<'a> {
    mode: Option<&'a str>,
    allow: &'a [ToolPattern],
    ask: &'a [ToolPattern],
    deny: &'a [ToolPattern],
}

impl ToolPattern {
    /// Whether it names `tool`.
    pub fn matches(&self, tool: &ToolName) -> bool {
        self.0.strip_suffix('*').map_or(self.0 == tool.as_str(), |start| tool.as_str().starts_with(start))
    }

    /// The one pack that it can match, if it spells that out.
    pub fn pack(&self) -> Option<&str> {
        self.0.split_once('.').map(|(pack, _)| pack)
    }

    /// The pattern, with a tool's full name or with `*`.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// A whole name outranks every pattern, and a longer pattern a shorter one.
    fn specificity(&self) -> usize {
        self.0.strip_suffix('*').map_or(usize::MAX, str::len)
    }
}

impl TryFrom<String> for ToolPattern {
    type Error = Error;

    fn try_from(written: String) -> Result<Self, Error> {
        let (start, star) = written.strip_suffix('*').map_or((written.as_str(), ""), |start| (start, "*"));
        let is_pack = |name: &str| name.parse::<PackName>().is_ok();
        let is_tool = |pack: &str, tool| pack.parse().and_then(|pack| ToolName::new(&pack, tool)).is_ok();
        match ToolName::split(start) {
            None if written == "*" => Ok(Self(written)),
            None if is_pack(start) => Ok(Self(format!("{start}{}", if star.is_empty() { ".*" } else { star }))),
            Some((pack, "")) if is_pack(pack) && !star.is_empty() => Ok(Self(format!("{pack}.*"))),
            Some(("tools", "call")) => Err(Error::invalid(
                "`tools.call` only passes a call on, under its target's rules: name the target instead",
            )),
            Some((pack, tool)) if is_tool(pack, tool) => Ok(Self(format!("{pack}.{tool}{star}"))),
            _ => Err(Error::invalid(format!(
                "{} is not a tool pattern: write a tool such as `fs.write`, a pack, or the start of a name and `*`. \
                 Command prefixes go under [commands]",
                quote(&written)
            ))),
        }
    }
}

impl fmt::Display for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mode {
            Some(mode) => write!(f, "[modes.{mode}]"),
            None => f.write_str("[rules]"),
        }
    }
}

impl Config {
    /// Refuses a tool that a `deny` entry names.
    pub fn check_not_denied(&self, tool: &ToolName, mode: &Mode) -> Result<(), Refusal> {
        for table in self.tables(mode) {
            if let Some(ToolPattern(pattern)) = table.deny.iter().find(|pattern| pattern.matches(tool)) {
                return Err(Refusal::new(
                    Rule::Rules,
                    format!("{tool} is denied by `{pattern}` under {table}"),
                    "The user can remove it from `deny` in Toolcrib's config or the workspace's.",
                ));
            }
        }
        Ok(())
    }

    /// Decides on a call to a tool that its grant and the mode admit.
    ///
    /// Deny always wins. Between allow and ask the more specific pattern does, then the mode's own
    /// table, then ask. Where no entry matches, the mode decides by the tier.
    pub fn ruling(&self, tool: &ToolSpec, origin: Origin, mode: &Mode) -> Ruling {
        let (name, tier) = (&tool.name, tool.tier);
        if let Err(refusal) = self.check_not_denied(name, mode) {
            return Ruling::Deny(refusal);
        }
        if self.rules.ask_every_call {
            return Ruling::Ask {
                rule: Rule::Rules,
                why: format!("{name} is called, and every call asks"),
                remedy: "The user can turn off `ask_every_call` under [rules].".to_owned(),
                may_stand: false,
            };
        }
        let entries = self.tables(mode).flat_map(|table| {
            let marked = move |patterns, asks| <[_]>::iter(patterns).map(move |pattern| (pattern, asks, table));
            marked(table.allow, false).chain(marked(table.ask, true))
        });
        // Of equals, `max_by_key` takes the last.
        match entries.filter(|(pattern, ..)| pattern.matches(name)).max_by_key(|(pattern, ..)| pattern.specificity()) {
            Some((ToolPattern(pattern), false, table)) => {
                Ruling::Allow { rule: Rule::Rules, why: format!("{name} matches `{pattern}` in `allow` under {table}") }
            }
            Some((ToolPattern(pattern), true, table)) => Ruling::Ask {
                rule: Rule::Rules,
                why: format!("{name} matches `{pattern}` in `ask` under {table}"),
                remedy: "The user can remove it from `ask` in Toolcrib's config or the workspace's.".to_owned(),
                may_stand: true,
            },
            None if !mode.asks_for(tier) => Ruling::Allow {
                rule: Rule::Mode,
                why: format!("{name} is a {tier} tool, for which {} mode does not ask", mode.name()),
            },
            None if mode.asks_at_spawn(name, origin) => Ruling::Allow {
                rule: Rule::Mode,
                why: format!("{name} may start in {} mode, and asks if what it then does needs it", mode.name()),
            },
            None => Ruling::Ask {
                rule: Rule::Tier,
                why: format!("{name} is a {tier} tool"),
                remedy: "The user can add it to `allow` under [rules], choose `--mode auto`, \
                         or make the call with `toolcrib --yes`."
                    .to_owned(),
                may_stand: true,
            },
        }
    }

    /// Every entry of `[rules]` and of the modes' tables.
    pub fn tool_patterns(&self) -> impl Iterator<Item = &ToolPattern> {
        let of_modes = self.modes.values().flat_map(|mode| [&mode.allow, &mode.ask, &mode.deny]);
        [&self.rules.allow, &self.rules.ask, &self.rules.deny].into_iter().chain(of_modes).flatten()
    }

    /// The tables that hold in `mode`, from the most general.
    fn tables<'a>(&'a self, mode: &'a Mode) -> impl Iterator<Item = Table<'a>> {
        let RuleSettings { allow, ask, deny, .. } = &self.rules;
        let of_modes = mode.lineage().filter_map(|name| {
            let own = self.modes.get(name)?;
            Some(Table { mode: Some(name), allow: &own.allow, ask: &own.ask, deny: &own.deny })
        });
        [Table { mode: None, allow, ask, deny }].into_iter().chain(of_modes)
    }
}
