//! The `plugin` pack: list, install, update and uninstall packs. The host plans each change and asks the user.

use toolcrib_kit::json::{string, strings};
use toolcrib_sdk::admin::{self, Area};
use toolcrib_sdk::{Output, Result, Value, json};

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn list(_: ListArgs) -> Result<Output> {
        let found: Value = admin::query(Area::Packs, "list", "{}")?.parse().unwrap_or_default();
        let each = |key: &str, line: fn(&Value) -> String, none: &str| match found[key].as_array() {
            Some(all) if !all.is_empty() => all.iter().map(line).collect::<Vec<_>>().join("\n"),
            _ => none.to_owned(),
        };
        let text = format!(
            "{}\n{}",
            each("packs", pack, "No packs are installed."),
            each("markets", market, "There are no markets.")
        );
        Ok(Output::from(text).with_data(&found))
    }

    fn install(InstallArgs { name, version, market, tier, allow, settings, confirm }: InstallArgs) -> Result<Output> {
        let (settings, tier) = (settings.unwrap_or_default(), tier.map(|tier| format!("{tier:?}").to_lowercase()));
        let arguments = json!({ "name": name, "version": version, "market": market, "tier": tier, "allow": allow, "settings": settings });
        change("install", &arguments, confirm)
    }

    fn update(UpdateArgs { name, rollback, settings, confirm }: UpdateArgs) -> Result<Output> {
        change(
            "update",
            &json!({ "name": name, "rollback": rollback, "settings": settings.unwrap_or_default() }),
            confirm,
        )
    }

    fn uninstall(UninstallArgs { name, confirm }: UninstallArgs) -> Result<Output> {
        change("uninstall", &json!({ "name": name }), confirm)
    }
}

fn change(operation: &str, arguments: &Value, confirm: bool) -> Result<Output> {
    let run = if confirm { admin::change } else { admin::preview };
    let done: Value = run(Area::Packs, operation, &arguments.to_string())?.parse().unwrap_or_default();
    let (name, summary) = (string(&done["name"]), string(&done["summary"]));
    let text = match string(&done["state"]) {
        "unchanged" => format!("{name} stays as it is. {}", strings(&done["notes"]).join(" ")),
        "preview" => format!(
            "{}\nThis would {summary}. Nothing has changed: call again with confirm=true, and the user is asked.",
            string(&done["screen"])
        ),
        _ => {
            let rules = strings(&done["removed_rules"]).into_iter().map(|rule| format!("\nRemoved the rule {rule}."));
            let secrets = strings(&done["secrets"])
                .into_iter()
                .map(|command| format!("\nUnless it is stored, the user must run: {command}"));
            let tools =
                (operation != "uninstall").then(|| format!("\ntools_load with category={name} gives its tools."));
            format!("Done: {summary}.{}", rules.chain(secrets).chain(tools).collect::<String>())
        }
    };
    Ok(Output::from(text.trim()).with_data(&done))
}

fn pack(pack: &Value) -> String {
    let grant = pack["tier"]
        .as_str()
        .map_or("no grant".to_owned(), |tier| [vec![tier], strings(&pack["allow"])].concat().join(" "));
    let head =
        format!("{} {}, from {} ({grant})", string(&pack["name"]), string(&pack["version"]), string(&pack["source"]));
    strings(&pack["notes"]).into_iter().fold(head, |line, note| format!("{line}\n  {note}"))
}

fn market(market: &Value) -> String {
    let token = market["token"].as_str().map(|token| format!(", token {token}")).unwrap_or_default();
    let expired = if market["expired"] == true { ", whose last index has expired" } else { "" };
    format!("Market {}: {}{token}{expired}", string(&market["name"]), string(&market["location"]))
}
