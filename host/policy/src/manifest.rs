//! `pack.toml`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use indexmap::IndexMap;
use semver::Version;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::document::{FormatOne, parse};
use crate::{Capabilities, DocumentError, Mode, PackName, Params, Tier, ToolName, Use, VersionRange, decode_document};

/// The custom section of a component that holds its `pack.toml`.
pub const MANIFEST_SECTION: &str = "toolcrib-manifest";

/// A manifest is read before its pack is trusted, and its descriptions end up in a model's context.
const LARGEST_MANIFEST: usize = 1 << 20;

/// What a pack says of itself.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Manifest {
    /// Its name, which its tools' names start with.
    pub name: PackName,
    /// Its version.
    pub version: Version,
    /// What it is for.
    pub description: String,
    /// Words in a message that suggest this pack.
    pub keywords: Vec<String>,
    /// How long an instance lives.
    pub lifetime: Lifetime,
    /// What its user is asked to set.
    pub settings: Params,
    /// What it asks for. A grant may be smaller.
    pub capabilities: Capabilities,
    /// The packs whose tools it calls, which are installed with it.
    pub dependencies: BTreeMap<PackName, VersionRange>,
    /// Its tools, in the order written.
    pub tools: Vec<ToolSpec>,
}

/// How long an instance of a pack lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lifetime {
    /// A fresh instance for each call.
    #[default]
    Call,
    /// One instance for each session and authority.
    Session,
}

/// Whether the host may run a failed call again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Retry {
    /// Never: only other arguments would help.
    #[default]
    Args,
    /// After a `transient` error, if the call had no effect.
    Transient,
}

/// One tool of a pack.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolSpec {
    /// Its full name.
    pub name: ToolName,
    /// What a model is told of it.
    pub description: String,
    /// Its tier.
    pub tier: Tier,
    /// Its share of what the pack asks for.
    pub capabilities: Capabilities,
    /// The only modes that it runs in, if it names any.
    pub modes: Option<Vec<Mode>>,
    /// A lower cap on its result's characters than the host's.
    pub output_cap: Option<NonZeroUsize>,
    /// Its retry class.
    pub retry: Retry,
    /// Whether calling it again with the same arguments is how it is meant to be used.
    pub polling: bool,
    /// Whether it is of no use without a model, and so is listed only where there is one.
    pub needs_model: bool,
    /// Its parameters.
    pub params: Params,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "format")]
    _format: FormatOne,
    name: PackName,
    version: Version,
    description: String,
    #[serde(default)]
    keywords: Vec<String>,
    #[serde(default)]
    lifetime: Lifetime,
    #[serde(default)]
    settings: Params,
    #[serde(default)]
    capabilities: Capabilities,
    #[serde(default)]
    dependencies: BTreeMap<PackName, VersionRange>,
    tools: IndexMap<Spanned<String>, WrittenTool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenTool {
    description: String,
    tier: Tier,
    uses: Option<Vec<Use>>,
    capabilities: Option<Capabilities>,
    modes: Option<Vec<Mode>>,
    output_cap: Option<NonZeroUsize>,
    #[serde(default)]
    retry: Retry,
    #[serde(default)]
    polling: bool,
    #[serde(default)]
    needs_model: bool,
    #[serde(default)]
    params: Params,
}

impl Manifest {
    /// Reads the bytes of a `pack.toml`.
    pub fn parse(bytes: &[u8]) -> Result<Self, DocumentError> {
        if bytes.len() > LARGEST_MANIFEST {
            return Err(DocumentError::new("a manifest may be 1 MiB at most: split the pack"));
        }
        let text = decode_document(bytes)?;
        let Written {
            name, version, description, keywords, lifetime, settings, capabilities, dependencies, tools, ..
        } = parse(&text)?;
        let near = |words: &str, why| DocumentError::at(&text, text.find(words).unwrap_or(0), why);
        settings.check().map_err(|why| near("[settings", format!("[settings]: {why}")))?;
        crate::settings::check(&settings, &capabilities).map_err(|(words, why)| near(&words, why))?;
        if let Some(needed) = dependencies.keys().find(|needed| needed.is_reserved() || **needed == name) {
            let why = format!("[dependencies]: leave out `{needed}`, which is built in or is this pack itself");
            return Err(near("[dependencies", why));
        }
        if tools.is_empty() {
            return Err(DocumentError::new("a pack needs at least one [tools.NAME] table"));
        }
        let tools = tools.into_iter().map(|(key, tool)| {
            let placed = |why| DocumentError::at(&text, key.span().start, format!("[tools.{key}]: {why}"));
            tool.resolve(&name, key.get_ref(), &capabilities).map_err(placed)
        });
        let tools = tools.collect::<Result<_, _>>()?;
        Ok(Self { name, version, description, keywords, lifetime, settings, capabilities, dependencies, tools })
    }

    /// The manifest of tools that are no component's, and have no `pack.toml`. It asks for all that they use.
    pub fn of_tools(name: PackName, description: String, tools: Vec<ToolSpec>) -> Self {
        Self {
            name,
            version: Version::new(0, 0, 0),
            description,
            keywords: Vec::new(),
            lifetime: Lifetime::Call,
            settings: Params::default(),
            capabilities: tools.iter().fold(Capabilities::default(), |all, tool| all.union(&tool.capabilities)),
            dependencies: BTreeMap::new(),
            tools,
        }
    }

    /// The highest tier of its tools.
    pub fn highest_tier(&self) -> Tier {
        self.tools.iter().map(|tool| tool.tier).max().unwrap_or(Tier::Safe)
    }

    /// The tool of this short name.
    pub fn tool(&self, name: &str) -> Option<&ToolSpec> {
        self.tools.iter().find(|tool| tool.name.tool() == name)
    }
}

impl ToolSpec {
    /// A tool with no parameters and no capabilities.
    pub fn new(name: ToolName, description: String, tier: Tier) -> Self {
        let (capabilities, modes, output_cap, retry, polling, needs_model, params) = Default::default();
        Self { name, description, tier, capabilities, modes, output_cap, retry, polling, needs_model, params }
    }
}

impl WrittenTool {
    fn resolve(self, pack: &PackName, name: &str, asked: &Capabilities) -> Result<ToolSpec, String> {
        let Self { description, tier, uses, capabilities: own, modes, output_cap, retry, polling, needs_model, params } =
            self;
        let name = ToolName::new(pack, name).map_err(|error| error.message)?;
        params.check()?;
        if let Some(kind) = uses.iter().flatten().find(|&&kind| !asked.has(kind)) {
            return Err(format!("`uses` names `{kind}`, which [capabilities] does not ask for"));
        }
        let mut capabilities = uses.map_or_else(|| asked.clone(), |uses| asked.share(&uses));
        if let Some(own) = own {
            capabilities = Capabilities { memory: asked.memory, cpu: asked.cpu, ..capabilities.intersect(&own) };
        }
        if tier == Tier::Safe && capabilities.can_upload() {
            return Err("a safe tool cannot have hosts together with files, programs, environment or other tools: \
                        say which it needs with `uses`, or make it sensitive"
                .to_owned());
        }
        if needs_model && !capabilities.model {
            return Err("`needs_model` is set, but the tool does not use `model`".to_owned());
        }
        Ok(ToolSpec { name, description, tier, capabilities, modes, output_cap, retry, polling, needs_model, params })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TODO: &str = r#"format = 1
name = "todo"
version = "1.2.0"
description = "Find and close TODO comments"
keywords = ["todo", "待办"]
lifetime = "call"

[settings]
site = { type = "string", description = "Your tracker's host" }

[capabilities]
read = ["."]
write = ["src"]
programs = "*"
hosts = ["{site}"]
env = ["TODO_STYLE"]
tools = ["fs.grep"]
secrets = [{ name = "TOKEN", host = "{site}", scheme = "bearer" }]
model = false

[tools.list]
description = "List TODO comments"
tier = "safe"
uses = ["read"]
modes = ["plan", "execute"]
output_cap = 8000
retry = "args"

[tools.list.params]
path = { type = "string", description = "Folder to scan", default = "." }
"#;

    #[test]
    fn a_tool_gets_its_share() {
        let manifest = Manifest::parse(TODO.as_bytes()).unwrap();
        let list = manifest.tool("list").unwrap();
        assert_eq!(list.name.wire(), "todo_list");
        assert!(list.capabilities.has(Use::Read) && !list.capabilities.has(Use::Hosts));
        assert_eq!(list.params.schema()["properties"]["path"]["default"], ".");
    }

    #[test]
    fn a_tools_own_capabilities_only_narrow() {
        let manifest =
            Manifest::parse(format!("{TODO}[tools.list.capabilities]\nread = 'src'\nenv = 'HOME'").as_bytes());
        let held = manifest.unwrap().tools.remove(0).capabilities;
        assert!(held.read.to_string() == "`src`" && !held.has(Use::Env));
    }

    #[test]
    fn a_setting_names_one_host() {
        let manifest = Manifest::parse(TODO.as_bytes()).unwrap();
        let bind = |site: &str| manifest.with_settings(serde_json::Map::from_iter([("site".into(), site.into())]));
        let (bound, values) = bind(" https://Acme.Example/ ").unwrap();
        assert_eq!(values, r#"{"site":"acme.example"}"#);
        assert_eq!(bound.capabilities.hosts.to_string(), "`acme.example`");
        assert_eq!(bound.capabilities.secrets.first().unwrap().host, "acme.example");
        for wrong in [
            "*",
            "acme.*",
            "",
            "a.test/path",
            "me@a.test",
            "a.test b.test",
            "{site}",
            "a.test#",
            "a:b:c",
            "[",
            "a.test:99999",
            "a..test",
        ] {
            assert!(bind(wrong).unwrap_err().message.contains("must be a host"), "{wrong}");
        }
        assert!(manifest.with_settings(Default::default()).unwrap_err().message.contains("--set site="));
    }

    #[test]
    fn defaults_cannot_multiply_without_end() {
        let many = vec!["{}"; 200].join(",");
        let nest = |inner, _| {
            format!("{{ type = 'array', default = [{many}], items = {{ type = 'object', properties.a = {inner} }} }}")
        };
        let param = (0..4).fold("{ type = 'string', default = 'x' }".to_owned(), nest);
        let error = Manifest::parse(format!("{TODO}bomb = {param}").as_bytes()).unwrap_err();
        assert!(error.message.contains("too large"), "{error}");
    }

    #[test]
    fn mistakes_give_the_line_and_the_fix() {
        for (right, wrong, expected) in [
            ("output_cap", "output_cpa", "line 26: unknown key `output_cpa`"),
            ("\"safe\"", "\"save\"", "Did you mean `safe`?"),
            ("[\"src\"]", "[\"src/*.rs\"]", "line 13: `src/*.rs` is a glob"),
            ("[\"src\"]", "[\"../src\"]", "not a path under the root"),
            ("uses = [\"read\"]", "", "line 21: [tools.list]: a safe tool cannot have hosts"),
            ("uses = [\"read\"]", "uses = [\"model\"]", "does not ask for"),
            ("default = \".\"", "default = []", "parameter `path`: `default` must be a string"),
            ("tools.list", "tools.a_name_that_is_far_too_long_for_any_client_to_take", "48 characters"),
            ("\"todo\"\n", "\"to_do\"\n", "line 2: `to_do` is not a pack name"),
            ("format = 1", "format = 2", "upgrade"),
            ("[settings]", "[dependencies]\nfs = '1'\n[settings]", "line 8: [dependencies]: leave out `fs`"),
            ("[settings]", "[dependencies]\ncsv = 'new'\n[settings]", "line 9: `new` is not a range"),
            (
                "[\"{site}\"]",
                "[\"{stie}\"]",
                "line 15: `{stie}` names no string under [settings]. Did you mean `site`?",
            ),
            ("host = \"{site}\"", "host = \"other.test\"", "line 18: the secret `TOKEN` is for `other.test`, which"),
            ("host = \"{site}\"", "host = \"*\"", "line 18: the secret `TOKEN` must name one host"),
            ("\"bearer\"", "{ header = \"Host\" }", "line 18: the secret `TOKEN` cannot go in the header `Host`"),
        ] {
            let error = Manifest::parse(TODO.replace(right, wrong).as_bytes()).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
