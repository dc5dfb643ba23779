//! The built-in tools, from their manifests.

use std::fmt::Display;

use serde_json::Value;
use toolcrib::{Manifest, Mode, Origin, Param, ParamType, Params, Retry, ToolSpec, Use};

use super::{escaped, holding, keep_current, one_of, table};
use crate::manual::anchor;

const INTRODUCTION: &str = "\
Each built-in tool, with the words that a model is shown. Over MCP, `fs.read` is `fs_read`. The modes are the
[built-in ones](../policy.md#modes) that admit the tool. [`tools.call`](../mcp.md#which-tools-are-listed) is the
host's own, and the packs' settings are in [the config reference](config.md#packsname).

";
const USES: [Use; 9] =
    [Use::Read, Use::Write, Use::Folders, Use::Programs, Use::Hosts, Use::Env, Use::Tools, Use::Secrets, Use::Model];

pub(super) fn manifests() -> Vec<Manifest> {
    toolcrib_builtin::MANIFESTS.iter().map(|bytes| Manifest::parse(bytes).unwrap()).collect()
}

#[test]
fn is_current() {
    let manifests = manifests();
    let link = |words: &str, heading: &str| format!("[`{words}`](#{})", anchor(heading));
    let contents = manifests.iter().map(|Manifest { name, tools, .. }| {
        let tools = tools.iter().map(|tool| link(tool.name.tool(), tool.name.as_str()));
        [link(name.as_str(), name.as_str()), joined(tools)]
    });
    let mut page = format!("{INTRODUCTION}{}", table(["Pack", "Tools"], &contents.collect::<Vec<_>>()));
    for manifest in &manifests {
        page += &format!("## {}\n\n{}.\n\n", manifest.name, escaped(manifest.description.trim_end_matches('.')));
        page.extend(manifest.tools.iter().map(section));
    }
    keep_current("tools.md", "Tool reference", "the manifests in plugins/", &page);
}

fn section(tool: &ToolSpec) -> String {
    let modes: Vec<_> = Mode::all().iter().filter(|mode| mode.admits(tool, Origin::BuiltIn).is_ok()).collect();
    let modes = if modes.len() == Mode::all().len() { "all".into() } else { joined(modes.iter().map(|m| m.name())) };
    let uses = joined(USES.iter().filter(|kind| tool.capabilities.has(**kind)));
    let facts = [
        Some(format!("Tier: **{}**.", tool.tier)),
        Some(format!("Modes: {modes}.")),
        (!uses.is_empty()).then(|| format!("Uses: {uses}.")),
        tool.needs_model.then(|| "Listed only where there is a model.".into()),
        (tool.retry == Retry::Transient).then(|| "Retried after a transient error.".into()),
        tool.output_cap.map(|cap| format!("Its result is cut at {cap} characters.")),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let params = table(["Parameter", "Type", "Default", "Meaning"], &rows("", &tool.params));
    format!("### {}\n\n{}\n\n{facts}\n\n{params}", tool.name, escaped(&tool.description))
}

/// A row for each parameter, and below it those of its own properties.
pub(super) fn rows(within: &str, params: &Params) -> Vec<[String; 4]> {
    let mut found = Vec::new();
    for (name, param) in params.iter() {
        let default = match &param.default {
            Some(value) => format!("`{}`", bare(value)),
            None => if param.required { "required" } else { "" }.to_owned(),
        };
        let meaning = escaped(param.description.as_deref().unwrap_or_default());
        found.push([format!("`{within}{name}`"), kind(param), default, meaning]);
        for (inner, mark) in [(Some(param), "."), (param.items.as_deref(), "[].")] {
            let properties = inner.and_then(|inner| inner.properties.as_ref());
            found.extend(properties.into_iter().flat_map(|inner| rows(&format!("{within}{name}{mark}"), inner)));
        }
    }
    found
}

fn kind(param: &Param) -> String {
    let alternatives = param.any_of.as_ref().or(param.one_of.as_ref());
    let name = match (&param.allowed, &param.items, &param.values, alternatives) {
        (Some(allowed), ..) => one_of(allowed.iter().map(bare)),
        (_, Some(items), ..) => holding("array", &kind(items)),
        (_, _, Some(values), _) if param.properties.is_none() => holding("object", &kind(values)),
        (.., Some(all)) if param.kind == ParamType::Any => all.iter().map(kind).collect::<Vec<_>>().join(" or "),
        _ => bare(&serde_json::json!(param.kind)),
    };
    let unit = if param.kind == ParamType::Array { "count" } else { "length" };
    let bounds = [
        range(param.minimum.as_ref(), param.maximum.as_ref()),
        range(param.min_length, param.max_length).map(|range| format!("{unit} {range}")),
        param.pattern.as_ref().map(|pattern| format!("matching `{pattern}`")),
    ];
    joined([name].into_iter().chain(bounds.into_iter().flatten()))
}

fn range<T: Display>(lowest: Option<T>, highest: Option<T>) -> Option<String> {
    match (lowest, highest) {
        (Some(lowest), Some(highest)) => Some(format!("{lowest} to {highest}")),
        (Some(lowest), None) => Some(format!("from {lowest}")),
        (None, highest) => highest.map(|highest| format!("up to {highest}")),
    }
}

fn bare(value: &Value) -> String {
    value.as_str().filter(|text| !text.is_empty()).map_or_else(|| value.to_string(), str::to_owned)
}

fn joined(items: impl Iterator<Item = impl Display>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
