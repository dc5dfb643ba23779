//! The host's answers in words.

use toolcrib_sdk::Value;

const LONGEST_SUMMARY: usize = 120;

pub(crate) fn servers(found: &Value) -> String {
    let line = |server| format!("{}: {} ({})", word(server, "name"), word(server, "target"), standing(server));
    let lines: Vec<_> = each(found, "servers").map(line).collect();
    if lines.is_empty() { "There are no servers.".to_owned() } else { lines.join("\n") }
}

pub(crate) fn server(server: &Value) -> String {
    let headers = server["headers"].as_object().into_iter().flatten();
    let headers: Vec<_> =
        headers.map(|(name, value)| format!("{name}: {}", value.as_str().unwrap_or_default())).collect();
    let rows = [
        (word(server, "name"), standing(server)),
        (word(server, "transport"), word(server, "target").to_owned()),
        ("variables", words(server, "env").join(" ")),
        ("headers", headers.join(", ")),
        ("allowed", words(server, "allow").join(" ")),
        ("timeout", word(server, "timeout").to_owned()),
    ];
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    rows.map(|(label, value)| format!("{label}: {value}\n")).collect::<String>() + &held(server)
}

pub(crate) fn tools(server: &Value) -> String {
    let line = |tool: &Value| {
        let about = word(tool, "description").lines().next().unwrap_or_default();
        let about = match word(tool, "state") {
            "ready" => about[..about.floor_char_boundary(LONGEST_SUMMARY)].to_owned(),
            state => format!("held, as it is {state}"),
        };
        format!("{}.{} ({}): {about}\n", word(server, "name"), word(tool, "name"), word(tool, "tier"))
    };
    match each(server, "tools").map(line).collect::<String>() {
        none if none.is_empty() => format!("{}: {}", word(server, "name"), standing(server)),
        lines => lines + &held(server),
    }
}

pub(crate) fn tested(server: &Value) -> String {
    let name = word(server, "name");
    match server["error"].as_str() {
        Some(error) => format!("{name} has not listed its tools; test it again once this is mended. {error}\n"),
        None => {
            format!("{name} works, with MCP {} ({}).\n{}", word(server, "revision"), standing(server), held(server))
        }
    }
}

pub(crate) fn changed(done: &Value) -> String {
    let (summary, notes) = (word(done, "summary"), words(done, "notes").into_iter().map(|note| format!("{note}\n")));
    match word(done, "state") {
        "unchanged" => format!("Nothing has changed.\n{}", notes.collect::<String>()),
        "preview" => format!(
            "{}\nThis would {summary}. Nothing has changed: call again with confirm=true, and the user is asked.",
            word(done, "screen")
        ),
        _ => format!("Done: {summary}.\n{}", notes.chain(each(done, "servers").map(tested)).collect::<String>()),
    }
}

fn standing(server: &Value) -> String {
    let count = |is_ready| each(server, "tools").filter(|tool| (tool["state"] == "ready") == is_ready).count();
    let own = each(server, "tools").filter(|tool| tool["tier"] != server["tier"]);
    let own: Vec<_> = own.map(|tool| format!("{} is {}", word(tool, "name"), word(tool, "tier"))).collect();
    let parts = [
        Some(word(server, "tier").to_owned()),
        (!own.is_empty()).then(|| format!("but {}", own.join(" and "))),
        Some(match count(true) {
            _ if server["tools"].is_null() => "tools not listed yet".to_owned(),
            1 => "1 tool".to_owned(),
            ready => format!("{ready} tools"),
        }),
        (count(false) > 0).then(|| format!("{} held", count(false))),
        (server["enabled"] == false).then(|| "turned off".to_owned()),
        server["workspace"].as_str().map(|root| format!("only in {root}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn held(server: &Value) -> String {
    let tools = each(server, "tools").filter(|tool| tool["state"] != "ready");
    let tools: Vec<_> = tools.map(|tool| format!("{} ({})", word(tool, "name"), word(tool, "state"))).collect();
    if tools.is_empty() {
        return String::new();
    }
    format!("Held until the user runs `toolcrib mcp accept {}`: {}\n", word(server, "name"), tools.join(", "))
}

fn each<'a>(object: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    object[key].as_array().into_iter().flatten()
}

fn word<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default()
}

fn words<'a>(object: &'a Value, key: &str) -> Vec<&'a str> {
    each(object, key).filter_map(Value::as_str).collect()
}
