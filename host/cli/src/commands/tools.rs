//! `tools`.

use std::fmt::Write;

use serde_json::{Value, json};
use toolcrib::{ToolInfo, escape_controls};

use super::Outcome;
use crate::args::Global;
use crate::report::Report;
use crate::setup::Setup;

pub(super) fn tools(global: &Global, name: Option<&str>) -> Outcome {
    let setup = Setup::for_workspace(global)?;
    let host = setup.host().build()?;
    let is_pack = |name: &str| {
        host.packs().any(|(pack, _)| pack.manifest().name.as_str() == name)
            || setup.folders.store().read().is_ok_and(|state| state.packs.contains_key(name))
    };
    let dialect = global.dialect()?;
    let is_alias = |name: &str| dialect.is_some_and(|dialect| dialect.alias(name).is_some());
    // Listing touches no file, so it may be done from anywhere, home included.
    let session = if global.root.is_some() { global.session(&host) } else { global.session_in(&host, "/".into()) };
    let session = session?.open()?;
    let tools = match name {
        None => session.tools(),
        Some(name) if is_pack(name) && !is_alias(name) => session.tools_of(name)?,
        Some(name) => {
            let tool = session.tool(name)?;
            return Ok(Report::done(escape_controls(&describe(&tool)), json!({ "tool": tool })));
        }
    };
    let width = tools.iter().map(|tool| title(tool).len()).max().unwrap_or(0);
    let line = |tool: &ToolInfo| {
        let summary = tool.description.lines().next().unwrap_or_default().split(". ").next().unwrap_or_default();
        format!("{:width$}  {:9}  {}\n", title(tool), tool.tier.to_string(), summary.trim_end_matches('.'))
    };
    Ok(Report::done(escape_controls(&tools.iter().map(line).collect::<String>()), json!({ "tools": tools })))
}

/// Where a dialect has another name for a tool, the real one is still what a rule must say.
fn title(tool: &ToolInfo) -> String {
    if tool.wire_name == tool.name.wire() {
        tool.name.to_string()
    } else {
        format!("{} = {}", tool.wire_name, tool.name)
    }
}

fn describe(tool: &ToolInfo) -> String {
    let mut text = format!("{} ({})\n{}\n\n", title(tool), tool.tier, tool.description);
    add_parameters(&mut text, &Value::Object(tool.parameters.clone()), 1);
    text.trim_end().to_owned()
}

fn add_parameters(text: &mut String, schema: &Value, depth: usize) {
    let required =
        |name: &str| schema["required"].as_array().is_some_and(|names| names.iter().any(|known| known == name));
    for (name, parameter) in schema["properties"].as_object().into_iter().flatten() {
        let choices =
            parameter["enum"].as_array().map(|choices| choices.iter().filter_map(Value::as_str).collect::<Vec<_>>());
        let kind = choices
            .map_or_else(|| parameter["type"].as_str().unwrap_or_default().to_owned(), |choices| choices.join(" | "));
        let _ = write!(text, "{}{name} ({kind}", "  ".repeat(depth));
        let _ = match &parameter["default"] {
            Value::Null => write!(text, "{})", if required(name) { ", required" } else { "" }),
            default => write!(text, ", default {default})"),
        };
        let _ = writeln!(
            text,
            "{}",
            parameter["description"].as_str().map(|about| format!(": {about}")).unwrap_or_default()
        );
        add_parameters(text, parameter.get("items").unwrap_or(parameter), depth + 1);
    }
}
