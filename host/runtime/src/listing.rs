//! Which tools a session may use, and which of them a model is shown up front.

use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value, json};
use toolcrib_dialect::{Alias, DIALECTS};
use toolcrib_policy::{
    Error, Limits, NameSet, Origin, Params, Tier, ToolName, check_arguments, did_you_mean, nearest, quote,
};

use crate::Session;
use crate::registry::Entry;

/// The packs that are always listed.
const CORE: [&str; 4] = ["fs", "exec", "tools", "agent"];
/// Up to this many tools are all listed.
const FEW: usize = 32;

/// `tools.call`, which the pipeline unwraps. It has a definition and no code.
pub(crate) static DISPATCHER: LazyLock<(ToolName, Params)> = LazyLock::new(|| {
    let name = "tools".parse().and_then(|pack| ToolName::new(&pack, "call"));
    let params = json!({ "name": { "type": "string", "required": true }, "arguments": { "type": "object" } });
    (name.expect("the name is valid"), serde_json::from_value(params).expect("the parameters are valid"))
});

/// A tool as a model is told of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolInfo {
    /// Its full name, which rules and the audit log use.
    #[serde(deserialize_with = "read_name")]
    pub name: ToolName,
    /// The name that a model is told, and calls it by.
    pub wire_name: String,
    /// What it does.
    pub description: String,
    /// Its tier. For `tools.call`, the highest that the session can reach through it.
    pub tier: Tier,
    /// Whether it may reach beyond the workspace, by network or by programs.
    pub open_world: bool,
    /// A JSON Schema of its arguments.
    pub parameters: Map<String, Value>,
    /// Whether it is listed from the start of the session.
    pub listed: bool,
    /// Whether the session has loaded its pack since.
    pub loaded: bool,
}

/// A pack that has a tool for a session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PackInfo {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// What it is for.
    pub description: String,
    /// Words in a message that suggest it.
    pub keywords: Vec<String>,
}

/// A tool's full name, as it is written.
pub(crate) fn parse_name(name: &str) -> Option<ToolName> {
    let (pack, tool) = ToolName::split(name)?;
    ToolName::new(&pack.parse().ok()?, tool).ok()
}

fn read_name<'de, D: Deserializer<'de>>(from: D) -> Result<ToolName, D::Error> {
    parse_name(&String::deserialize(from)?).ok_or_else(|| de::Error::custom("not a tool's name"))
}

impl Session {
    /// A pack that has a tool for this session.
    pub(crate) fn usable_pack(&self, name: &str) -> Result<crate::Pack, Error> {
        Ok(self.usable_entry(name)?.registered()?.pack.clone())
    }

    /// The names of such a pack's assets.
    pub(crate) fn assets_of(&self, name: &str) -> Result<Vec<String>, Error> {
        match self.usable_entry(name)? {
            Entry::Fixed(owner) => Ok(owner.pack.assets().map(str::to_owned).collect()),
            Entry::Installed(shelved) => shelved.assets().map(<[_]>::to_vec),
        }
    }

    fn usable_entry(&self, name: &str) -> Result<Entry, Error> {
        let entry = self.host().0.registry.entry(name).filter(|entry| !entry.glances(self).is_empty());
        entry.ok_or_else(|| Error::not_found(format!("This session has no pack {}.", quote(name))))
    }

    /// Every tool that the grants, the mode and the rules allow, by pack. Show a model those that are `listed`.
    pub fn tools(&self) -> Vec<ToolInfo> {
        self.describe(|_, _| true)
    }

    /// Those that are `listed` or `loaded`. With many packs installed, this is much quicker than [`Self::tools`].
    pub fn listed_tools(&self) -> Vec<ToolInfo> {
        let mut tools = self.describe(|_, may_be_shown| may_be_shown);
        tools.retain(|tool| tool.listed || tool.loaded);
        tools
    }

    /// The packs that have a tool for this session which is not listed.
    pub fn unlisted_packs(&self) -> Vec<String> {
        let view = View::of(self);
        let has_more = |entry: &&Entry| match view.may_list(entry.name()) {
            true => !view.lists_all && entry.usable(self).iter().any(|spec| !view.lists(&spec.name)),
            false => !entry.glances(self).is_empty(),
        };
        view.entries.iter().filter(has_more).map(|entry| entry.name().to_owned()).collect()
    }

    /// The tools of one pack.
    pub fn tools_of(&self, pack: &str) -> Result<Vec<ToolInfo>, Error> {
        let tools = self.describe(|name, _| name == pack);
        if !tools.is_empty() {
            return Ok(tools);
        }
        if let Some(entry) = self.host().0.registry.entry(pack) {
            entry.manifest()?.tools.iter().take(1).try_for_each(|first| entry.check_usable(first, self))?;
        }
        let packs = self.packs();
        let near = did_you_mean(pack, packs.iter().map(|pack| pack.name.as_str()));
        Err(Error::not_found(format!("There is no category {}.{near} tools_list shows them all.", quote(pack))))
    }

    /// One tool, by its full name, its wire name or its name in the session's dialect.
    pub fn tool(&self, name: &str) -> Result<ToolInfo, Error> {
        self.check_available(name)?;
        let real = self.real_name(name);
        let (pack, tool) = ToolName::split(real.as_deref().unwrap_or(name)).unwrap_or_default();
        if let Some(entry) = self.host().0.registry.entry(pack) {
            entry.manifest()?.tool(tool).map_or(Ok(()), |spec| entry.check_usable(spec, self))?;
        }
        // A dialect may have several rows for one tool.
        let row = self.0.dialect.and_then(|dialect| dialect.alias(name)).map(Alias::wire_name);
        let is_it = |known: &ToolInfo| known.name.tool() == tool && row.iter().all(|row| *row == known.wire_name);
        let found = self.describe(|known, _| known == pack).into_iter().find(is_it);
        found.ok_or_else(|| self.unknown_tool(name))
    }

    /// The packs that have a tool for this session.
    pub fn packs(&self) -> Vec<PackInfo> {
        let entries = self.host().0.registry.entries();
        let usable = entries.iter().filter(|entry| !entry.usable(self).is_empty());
        usable
            .filter_map(|entry| entry.manifest().ok())
            .map(|manifest| PackInfo {
                name: manifest.name.to_string(),
                version: manifest.version.to_string(),
                description: manifest.description.clone(),
                keywords: manifest.keywords.clone(),
            })
            .collect()
    }

    /// Marks a pack's tools as `loaded`, and returns them. This changes no authority.
    pub fn load(&self, pack: &str) -> Result<Vec<ToolInfo>, Error> {
        if self.tools_of(pack)?.iter().any(|tool| !tool.listed) {
            self.0.loaded.lock().insert(pack.to_owned());
        }
        self.tools_of(pack)
    }

    /// How many packs have been loaded. When it grows, a client's list is out of date.
    pub fn loaded_packs(&self) -> usize {
        self.0.loaded.lock().len()
    }

    pub(crate) fn unknown_tool(&self, name: &str) -> Error {
        let entries = self.host().0.registry.entries();
        let names = entries.iter().flat_map(|entry| entry.usable(self)).map(|spec| &spec.name).chain([&DISPATCHER.0]);
        // The answer is in the form that the caller used.
        let on_wire = !name.contains('.') && name.contains('_');
        let shown = |known: &ToolName| match self.0.dialect {
            Some(dialect) => dialect.wire_name(known.as_str()),
            None if on_wire => known.wire(),
            None => known.to_string(),
        };
        let tools: Vec<_> = names.collect();
        let names: Vec<_> = tools.iter().copied().map(shown).collect();
        // A model may have learnt another harness's name for it.
        let mut elsewhere = DIALECTS.iter().filter_map(|dialect| dialect.alias(name));
        let meant = elsewhere.find_map(|alias| tools.iter().position(|known| known.as_str() == alias.tool));
        let hint = match nearest(name, names.iter().map(String::as_str)).or(meant.map(|at| names[at].as_str())) {
            Some(near) => format!("Did you mean `{near}`?"),
            None => "tools_list shows what there is.".to_owned(),
        };
        Error::not_found(format!("There is no tool {}. {hint}", quote(name)))
    }

    /// The tools of each pack that is `wanted`, given its name and whether any of them may be listed or loaded.
    fn describe(&self, wanted: impl Fn(&str, bool) -> bool) -> Vec<ToolInfo> {
        let (view, loaded) = (View::of(self), self.0.loaded.lock().clone());
        let info = |name: &ToolName, description: &str, tier, open_world, params: &Params| ToolInfo {
            name: name.clone(),
            wire_name: name.wire(),
            description: description.to_owned(),
            tier,
            open_world,
            parameters: params.schema(),
            listed: view.lists(name),
            loaded: loaded.contains(name.pack()),
        };
        let mut described = Vec::new();
        for entry in &view.entries {
            if !wanted(entry.name(), view.may_list(entry.name()) || loaded.contains(entry.name())) {
                continue;
            }
            let (usable, (dispatcher, params)) = (entry.usable(self), &*DISPATCHER);
            for spec in &usable {
                described.push(info(&spec.name, &spec.description, spec.tier, spec.glance().reaches_out, &spec.params));
            }
            if entry.name() == dispatcher.pack() && !usable.is_empty() {
                let all = || view.entries.iter().flat_map(|entry| entry.glances(self));
                let has = |tier: &Tier| all().any(|tool| tool.tier == *tier);
                let highest = [Tier::Dangerous, Tier::Sensitive].into_iter().find(has).unwrap_or(Tier::Safe);
                let description = "Run any tool by name, whether or not it is in your list.";
                described.push(info(dispatcher, description, highest, all().any(|tool| tool.reaches_out), params));
            }
        }
        match self.0.dialect {
            Some(dialect) => described.into_iter().flat_map(|tool| self.present(dialect, tool)).collect(),
            None => described,
        }
    }
}

/// The packs at one moment, and which of their tools are listed.
struct View<'a> {
    entries: Vec<Entry>,
    lists_all: bool,
    /// The packs that the host was given one by one, if their tools are few. Whoever named them means to use them.
    named: Vec<String>,
    pinned: &'a NameSet,
    /// The dialect's rows. A prompt that was written for it expects to find them in the list.
    aliases: &'static [Alias],
}

impl<'a> View<'a> {
    fn of(session: &'a Session) -> Self {
        let entries = session.host().0.registry.entries();
        // Without the tools pack, a model could not find what is not listed.
        let has_directory =
            entries.iter().any(|entry| entry.name() == DISPATCHER.0.pack() && !entry.glances(session).is_empty());
        let are_few = || entries.iter().flat_map(|entry| entry.glances(session)).nth(FEW - 1).is_none();
        let lists_all = session.0.lists_everything || !has_directory || are_few();
        let is_named = |entry: &&Entry| matches!(entry, Entry::Fixed(owner) if matches!(owner.pack.origin(), Origin::File | Origin::Native));
        let named = || entries.iter().filter(is_named);
        let named_are_few = named().flat_map(|entry| entry.usable(session)).nth(FEW).is_none();
        let named = named().filter(|_| named_are_few).map(|entry| entry.name().to_owned()).collect();
        let aliases = session.0.dialect.map_or(&[][..], |dialect| dialect.aliases);
        Self { entries, lists_all, named, pinned: &session.host().config().tools.pin, aliases }
    }

    fn lists(&self, tool: &ToolName) -> bool {
        self.lists_whole(tool.pack())
            || self.aliases.iter().any(|alias| alias.tool == tool.as_str())
            || [tool.pack(), tool.as_str(), &tool.wire()].iter().any(|name| self.pinned.contains(name))
    }

    fn lists_whole(&self, pack: &str) -> bool {
        self.lists_all || CORE.contains(&pack) || self.named.iter().any(|named| named == pack)
    }

    /// False only if none of a pack's tools is listed.
    fn may_list(&self, pack: &str) -> bool {
        let could_name = |pin: &String| pin.starts_with(pack) || pack.starts_with(pin.trim_end_matches('*'));
        self.lists_whole(pack)
            || self.pinned.iter().any(could_name)
            || self.aliases.iter().any(|alias| alias.tool.starts_with(pack))
    }
}

/// The call that is left when each `tools.call` around it is taken off.
pub(crate) fn unwrap_dispatch(
    mut name: String,
    mut arguments: Value,
    limits: &Limits,
) -> Result<(String, Value), Error> {
    let mut depth = 0;
    while DISPATCHER.0.is_named(&name) {
        depth += 1;
        check_depth(depth, limits)?;
        let checked = check_arguments(DISPATCHER.0.as_str(), &DISPATCHER.1, arguments, limits)?;
        let mut wrapper: Value = checked.parse().unwrap_or_default();
        name = wrapper["name"].as_str().unwrap_or_default().to_owned();
        arguments = wrapper["arguments"].take();
    }
    Ok((name, arguments))
}

pub(crate) fn check_depth(depth: usize, limits: &Limits) -> Result<(), Error> {
    let most = limits.nesting;
    if depth > most {
        return Err(Error::limit(format!("Tools may call tools only {most} deep (`nesting` under [limits]).")));
    }
    Ok(())
}
