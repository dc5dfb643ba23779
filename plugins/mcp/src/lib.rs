//! The `mcp` pack: list, test, add, change and import other MCP servers. The host plans each change and asks the user.

mod text;

use std::fmt::Debug;

use toolcrib_sdk::admin::{self, Area};
use toolcrib_sdk::{Output, Result, Value, json};

toolcrib_sdk::pack!(Pack);

struct Pack;

/// The arguments that adding and updating share, as the host takes them.
macro_rules! settings {
    ($given:expr) => {
        json!({
            "name": $given.name, "command": $given.command, "args": $given.args, "env": $given.env,
            "folder": $given.folder, "url": $given.url, "headers": $given.headers, "tier": $given.tier.map(word),
            "allow": $given.allow, "here": $given.here, "timeout": $given.timeout, "description": $given.description,
        })
    };
}

impl Tools for Pack {
    fn list_servers(_: ListServersArgs) -> Result<Output> {
        query("list", "", text::servers)
    }

    fn get_server(GetServerArgs { name }: GetServerArgs) -> Result<Output> {
        query("get", &name, text::server)
    }

    fn list_tools(ListToolsArgs { name }: ListToolsArgs) -> Result<Output> {
        query("get", &name, text::tools)
    }

    fn test_server(TestServerArgs { name }: TestServerArgs) -> Result<Output> {
        query("test", &name, text::tested)
    }

    fn add_server(given: AddServerArgs) -> Result<Output> {
        change("add", &settings!(given), given.confirm)
    }

    fn update_server(given: UpdateServerArgs) -> Result<Output> {
        let mut settings = settings!(given);
        let tiers = given.tool_tiers.into_iter().flatten().map(|(tool, tier)| (tool, word(tier)));
        settings["tool_tiers"] = tiers.collect();
        (settings["unset"], settings["revoke"]) = (json!(given.unset), json!(given.revoke));
        settings["accept"] = json!(given.accept);
        change("update", &settings, given.confirm)
    }

    fn remove_server(RemoveServerArgs { name, confirm }: RemoveServerArgs) -> Result<Output> {
        change("remove", &json!({ "name": name }), confirm)
    }

    fn toggle_server(ToggleServerArgs { name, enabled, confirm }: ToggleServerArgs) -> Result<Output> {
        change("update", &json!({ "name": name, "enabled": enabled }), confirm)
    }

    fn import(ImportArgs { from, path, names, tier, allow, confirm }: ImportArgs) -> Result<Output> {
        let (from, tier) = (from.map(word), tier.map(word));
        change("import", &json!({ "from": from, "path": path, "names": names, "tier": tier, "allow": allow }), confirm)
    }
}

fn word(choice: impl Debug) -> String {
    format!("{choice:?}").to_lowercase()
}

fn query(operation: &str, name: &str, text: fn(&Value) -> String) -> Result<Output> {
    Ok(output(&admin::query(Area::Servers, operation, &json!({ "name": name }).to_string())?, text))
}

fn change(operation: &str, arguments: &Value, confirm: bool) -> Result<Output> {
    let run = if confirm { admin::change } else { admin::preview };
    Ok(output(&run(Area::Servers, operation, &arguments.to_string())?, text::changed))
}

fn output(answer: &str, text: fn(&Value) -> String) -> Output {
    let answer: Value = answer.parse().unwrap_or_default();
    Output::from(text(&answer).trim()).with_data(&answer)
}
