//! What tools there are.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use toolcrib_sdk::admin::{self, PackInfo, ToolInfo};
use toolcrib_sdk::{Output, Result, Value, json};

const UNLISTED: &str = "A tool that is not in your list is not missing: tools_load gives a category's schemas, and tools_call runs any tool.";
/// A directory line names this many tools, so that its length does not grow with a pack's.
const NAMES_PER_CATEGORY: usize = 12;
const MOST_FOUND: usize = 25;

pub(crate) fn list(category: Option<&str>, query: Option<&str>) -> Result<Output> {
    let packs = admin::packs()?;
    let tools = admin::tools(category)?;
    let (mut lines, shown) = match (category, query) {
        (None, None) => (category_lines(&packs, &tools), tools),
        (_, None) => (tools.iter().map(tool_line).collect(), tools),
        (_, Some(query)) => {
            let mut found = ranked(tools, &packs, query);
            let left_out = found.len().saturating_sub(MOST_FOUND);
            found.truncate(MOST_FOUND);
            let mut lines: Vec<_> = found.iter().map(tool_line).collect();
            if found.is_empty() {
                lines.push("No tool matches. Without `query`, this lists every category.".to_owned());
            } else if left_out > 0 {
                lines.push(format!("[{left_out} weaker matches are left out. Name a category to narrow it.]"));
            }
            (lines, found)
        }
    };
    if shown.iter().any(|tool| !tool.listed) {
        lines.push(UNLISTED.to_owned());
    }
    let names: Vec<_> = shown.iter().map(|tool| &tool.name).collect();
    Ok(Output::from(lines.join("\n")).with_data(&json!({ "tools": names })))
}

pub(crate) fn describe(name: &str) -> Result<Output> {
    let tool = admin::tool(name)?;
    let mut text = definition(&tool);
    if !tool.listed {
        text += "\nRun it with tools_call.";
    }
    Ok(Output::from(text).with_data(&data(&tool)))
}

pub(crate) fn load(category: &str) -> Result<Output> {
    let tools = admin::load(category)?;
    let mut parts: Vec<_> = tools.iter().map(definition).collect();
    parts.push("If these do not appear in your tool list, run them with tools_call.".to_owned());
    Ok(Output::from(parts.join("\n\n")).with_data(&json!({ "tools": tools.iter().map(data).collect::<Vec<_>>() })))
}

/// The tools that match any word of the query, those that match most first, after any that it names in full.
fn ranked(tools: Vec<ToolInfo>, packs: &[PackInfo], query: &str) -> Vec<ToolInfo> {
    let query = query.to_lowercase();
    let words: Vec<_> = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let keywords: BTreeMap<_, _> = packs.iter().map(|pack| (&pack.name, &pack.keywords)).collect();
    let score = |tool: &ToolInfo| {
        let keywords = keywords.get(&tool.pack).copied().into_iter().flatten();
        let description = tool.description.to_lowercase();
        // A dialect has names of its own.
        let names = format!("{} {}", tool.name, tool.wire_name.to_lowercase());
        let by_word = |word: &&str| 2 * usize::from(names.contains(word)) + usize::from(description.contains(word));
        // Chinese has no spaces, so keywords are looked for in the query as a whole.
        let by_keywords = keywords.filter(|word| query.contains(&word.to_lowercase())).count();
        // Otherwise `jira-logs-2` could lose to a `jira-logs-1` that says more of Jira and logs.
        let is_named = query.split_whitespace().any(|name| name.contains(['-', '_', '.']) && is_name_of(tool, name));
        (is_named, words.iter().map(by_word).sum::<usize>() + by_keywords)
    };
    let mut scored: Vec<_> =
        tools.into_iter().map(|tool| (score(&tool), tool)).filter(|((_, score), _)| *score > 0).collect();
    scored.sort_by_key(|(score, _)| Reverse(*score));
    scored.into_iter().map(|(_, tool)| tool).collect()
}

fn is_name_of(tool: &ToolInfo, name: &str) -> bool {
    [&tool.pack, &tool.name, &tool.wire_name].iter().any(|own| own.eq_ignore_ascii_case(name))
}

fn category_lines(packs: &[PackInfo], tools: &[ToolInfo]) -> Vec<String> {
    let mut names = BTreeMap::<_, Vec<_>>::new();
    tools.iter().for_each(|tool| names.entry(&tool.pack).or_default().push(tool.wire_name.clone()));
    packs.iter().map(|pack| category_line(pack, names.remove(&pack.name).unwrap_or_default())).collect()
}

fn category_line(pack: &PackInfo, mut names: Vec<String>) -> String {
    if names.len() > NAMES_PER_CATEGORY {
        let more = names.drain(NAMES_PER_CATEGORY..).count();
        names.push(format!("{more} more"));
    }
    format!("{}: {} ({})", pack.name, first_sentence(&pack.description), names.join(", "))
}

fn tool_line(tool: &ToolInfo) -> String {
    format!("{} ({}): {}", tool.wire_name, tool.tier, first_sentence(&tool.description))
}

fn definition(tool: &ToolInfo) -> String {
    format!("{} ({}): {}\nParameters: {}", tool.wire_name, tool.tier, tool.description, tool.parameters)
}

fn data(tool: &ToolInfo) -> Value {
    let parameters: Value = tool.parameters.parse().unwrap_or_default();
    json!({ "name": tool.name, "tier": tool.tier, "description": tool.description, "parameters": parameters })
}

fn first_sentence(text: &str) -> &str {
    let line = text.lines().next().unwrap_or_default();
    let sentence = line.split_once(". ").map_or(line, |(first, _)| first).trim_end_matches('.');
    &sentence[..sentence.floor_char_boundary(200)]
}
