//! The host's answers in words.

use toolcrib_kit::json::{each, string, strings};
use toolcrib_sdk::Value;

const LONGEST_SUMMARY: usize = 120;

pub(crate) fn servers(found: &Value) -> String {
    let line =
        |server: &Value| format!("{}: {} ({})", string(&server["name"]), string(&server["target"]), standing(server));
    let lines: Vec<_> = each(&found["servers"]).map(line).collect();
    if lines.is_empty() { "There are no servers.".to_owned() } else { lines.join("\n") }
}

pub(crate) fn server(server: &Value) -> String {
    let headers = server["headers"].as_object().into_iter().flatten();
    let headers: Vec<_> = headers.map(|(name, value)| format!("{name}: {}", string(value))).collect();
    let rows = [
        (string(&server["name"]), standing(server)),
        (string(&server["transport"]), string(&server["target"]).to_owned()),
        ("variables", strings(&server["env"]).join(" ")),
        ("headers", headers.join(", ")),
        ("allowed", strings(&server["allow"]).join(" ")),
        ("timeout", string(&server["timeout"]).to_owned()),
    ];
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    rows.map(|(label, value)| format!("{label}: {value}\n")).collect::<String>() + &held(server)
}

pub(crate) fn tools(server: &Value) -> String {
    let line = |tool: &Value| {
        let about = string(&tool["description"]).lines().next().unwrap_or_default();
        let about = match string(&tool["state"]) {
            "ready" => about[..about.floor_char_boundary(LONGEST_SUMMARY)].to_owned(),
            state => format!("held, as it is {state}"),
        };
        format!("{}.{} ({}): {about}\n", string(&server["name"]), string(&tool["name"]), string(&tool["tier"]))
    };
    match each(&server["tools"]).map(line).collect::<String>() {
        none if none.is_empty() => format!("{}: {}", string(&server["name"]), standing(server)),
        lines => lines + &held(server),
    }
}

pub(crate) fn tested(server: &Value) -> String {
    let name = string(&server["name"]);
    match server["error"].as_str() {
        Some(error) => format!("{name} has not listed its tools; test it again once this is mended. {error}\n"),
        None => {
            format!("{name} works, with MCP {} ({}).\n{}", string(&server["revision"]), standing(server), held(server))
        }
    }
}

pub(crate) fn changed(done: &Value) -> String {
    let (summary, notes) =
        (string(&done["summary"]), strings(&done["notes"]).into_iter().map(|note| format!("{note}\n")));
    match string(&done["state"]) {
        "unchanged" => format!("Nothing has changed.\n{}", notes.collect::<String>()),
        "preview" => format!(
            "{}\nThis would {summary}. Nothing has changed: call again with confirm=true, and the user is asked.",
            string(&done["screen"])
        ),
        _ => format!("Done: {summary}.\n{}", notes.chain(each(&done["servers"]).map(tested)).collect::<String>()),
    }
}

fn standing(server: &Value) -> String {
    let count = |is_ready| each(&server["tools"]).filter(|tool| (tool["state"] == "ready") == is_ready).count();
    let own = each(&server["tools"]).filter(|tool| tool["tier"] != server["tier"]);
    let own: Vec<_> = own.map(|tool| format!("{} is {}", string(&tool["name"]), string(&tool["tier"]))).collect();
    let parts = [
        Some(string(&server["tier"]).to_owned()),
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
    let tools = each(&server["tools"]).filter(|tool| tool["state"] != "ready");
    let tools: Vec<_> = tools.map(|tool| format!("{} ({})", string(&tool["name"]), string(&tool["state"]))).collect();
    if tools.is_empty() {
        return String::new();
    }
    format!("Held until the user runs `toolcrib mcp accept {}`: {}\n", string(&server["name"]), tools.join(", "))
}
