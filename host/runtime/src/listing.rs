//! Which tools a session may use, and which of them a model is shown up front.

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{Map, Value, json};
use toolcrib_policy::{Error, Limits, Params, Tier, ToolName, Use, check_arguments, did_you_mean, nearest, quote};

use crate::Session;
use crate::registry::Tool;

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
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ToolInfo {
    /// Its name. [`ToolName::wire`] gives the form for model APIs.
    pub name: ToolName,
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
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

impl Session {
    /// Every tool that the grants, the mode and the rules allow, by pack. Show a model those that are `listed`.
    pub fn tools(&self) -> Vec<ToolInfo> {
        self.describe(|_| true)
    }

    /// The tools of one pack.
    pub fn tools_of(&self, pack: &str) -> Result<Vec<ToolInfo>, Error> {
        let tools = self.describe(|name| name.pack() == pack);
        if !tools.is_empty() {
            return Ok(tools);
        }
        if let Some(first) = self.host().0.registry.pack(pack).and_then(|entry| entry.tools().next()) {
            first.check_usable(self)?;
        }
        let packs = self.packs();
        let near = did_you_mean(pack, packs.iter().map(|pack| pack.name.as_str()));
        Err(Error::not_found(format!("There is no category {}.{near} tools_list shows them all.", quote(pack))))
    }

    /// One tool, by its full name or its wire name.
    pub fn tool(&self, name: &str) -> Result<ToolInfo, Error> {
        if let Some(tool) = self.host().0.registry.find(name) {
            tool.check_usable(self)?;
        }
        self.describe(|known| is_named(known, name)).pop().ok_or_else(|| self.unknown_tool(name))
    }

    /// The packs that have a tool for this session.
    pub fn packs(&self) -> Vec<PackInfo> {
        let usable =
            self.host().0.registry.packs().filter(|entry| entry.tools().any(|tool| tool.check_usable(self).is_ok()));
        let manifests = usable.map(|entry| entry.pack.manifest());
        manifests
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
        let names = self.usable().into_iter().map(|tool| tool.spec().name.clone()).chain([DISPATCHER.0.clone()]);
        // The answer is in the form that the caller used.
        let on_wire = !name.contains('.') && name.contains('_');
        let names: Vec<_> = names.map(|known| if on_wire { known.wire() } else { known.to_string() }).collect();
        let hint = match nearest(name, names.iter().map(String::as_str)) {
            Some(near) => format!("Did you mean `{near}`?"),
            None => "tools_list shows what there is.".to_owned(),
        };
        Error::not_found(format!("There is no tool {}. {hint}", quote(name)))
    }

    fn usable(&self) -> Vec<Tool> {
        let all = self.host().0.registry.packs().flat_map(|entry| entry.tools());
        all.filter(|tool| tool.check_usable(self).is_ok()).collect()
    }

    fn describe(&self, wanted: impl Fn(&ToolName) -> bool) -> Vec<ToolInfo> {
        let usable = self.usable();
        let (dispatcher, dispatcher_params) = &*DISPATCHER;
        let last_of_tools = usable.iter().rposition(|tool| tool.spec().name.pack() == dispatcher.pack());
        // Without the tools pack, a model could not find what is not listed.
        let all = self.0.lists_everything || usable.len() < FEW || last_of_tools.is_none();
        let (pinned, loaded) = (&self.host().config().tools.pin, self.0.loaded.lock().clone());
        let info = |name: &ToolName, description: &str, tier, open_world, params: &Params| ToolInfo {
            name: name.clone(),
            description: description.to_owned(),
            tier,
            open_world,
            parameters: params.schema(),
            listed: all
                || CORE.contains(&name.pack())
                || [name.pack(), name.as_str(), &name.wire()].iter().any(|name| pinned.contains(name)),
            loaded: loaded.contains(name.pack()),
        };
        let reaches_out =
            |tool: &Tool| [Use::Hosts, Use::Programs].into_iter().any(|kind| tool.spec().capabilities.has(kind));

        let mut described = Vec::new();
        for (index, tool) in usable.iter().enumerate() {
            let spec = tool.spec();
            if wanted(&spec.name) {
                described.push(info(&spec.name, &spec.description, spec.tier, reaches_out(tool), &spec.params));
            }
            if Some(index) == last_of_tools && wanted(dispatcher) {
                let highest = usable.iter().map(|tool| tool.spec().tier).max().unwrap_or(Tier::Safe);
                let description = "Run any tool by name, whether or not it is in your list.";
                described.push(info(
                    dispatcher,
                    description,
                    highest,
                    usable.iter().any(reaches_out),
                    dispatcher_params,
                ));
            }
        }
        described
    }
}

/// The call that is left when each `tools.call` around it is taken off.
pub(crate) fn unwrap_dispatch(
    mut name: String,
    mut arguments: Value,
    limits: &Limits,
) -> Result<(String, Value), Error> {
    let mut depth = 0;
    while is_named(&DISPATCHER.0, &name) {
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

/// Whether `name` is the tool's full name or its wire name.
pub(crate) fn is_named(tool: &ToolName, name: &str) -> bool {
    ToolName::split(name) == Some((tool.pack(), tool.tool()))
}
