//! The `market` pack: search the user's markets, and check for updates.

use toolcrib_kit::json::{each, string};
use toolcrib_sdk::admin::{self, Area};
use toolcrib_sdk::{Output, Result, Value, json};

const LONGEST_DESCRIPTION: usize = 160;

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn search(args: SearchArgs) -> Result<Output> {
        let found = query("search", &json!({ "query": args.query, "market": args.market, "limit": args.limit }))?;
        let mut lines: Vec<_> = each(&found["hits"]).map(hit).collect();
        let left_out = found["total"].as_u64().unwrap_or(0).saturating_sub(lines.len() as u64);
        if lines.is_empty() {
            lines.push("No pack matches. Try other words, or none.".to_owned());
        }
        lines.extend((found["partial"] == true).then(|| "[No pack has every word. These have some.]".to_owned()));
        lines.extend((left_out > 0).then(|| format!("[{left_out} more match. Add a word, or raise `limit`.]")));
        let brief = |hit: &Value| json!({ "name": hit["name"], "version": hit["version"], "market": hit["market"] });
        let data = json!({ "packs": each(&found["hits"]).map(brief).collect::<Value>(), "total": found["total"] });
        Ok(Output::from(lines.join("\n")).with_data(&data))
    }

    fn info(args: InfoArgs) -> Result<Output> {
        let mut found = query("info", &json!({ "name": args.name, "market": args.market }))?;
        let account = found.as_object_mut().and_then(|found| found.remove("text")).unwrap_or_default();
        Ok(Output::from(string(&account).trim_end()).with_data(&found))
    }

    fn check(args: CheckArgs) -> Result<Output> {
        let found = query("check", &json!({ "name": args.name }))?;
        let mut lines: Vec<_> = each(&found["packs"]).filter_map(outlook).collect();
        match each(&found["packs"]).count() - lines.len() {
            0 if lines.is_empty() => lines.push("No packs are installed.".to_owned()),
            0 => {}
            current => lines.push(format!("{current} up to date.")),
        }
        Ok(Output::from(lines.join("\n")).with_data(&found))
    }
}

fn query(operation: &str, arguments: &Value) -> Result<Value> {
    Ok(admin::query(Area::Packs, operation, &arguments.to_string())?.parse().unwrap_or_default())
}

fn hit(hit: &Value) -> String {
    let shown = each(&hit["releases"]).find(|release| release["version"] == hit["version"]);
    // On one line, so that a description cannot pass for another hit.
    let words = string(&hit["description"]).split(|c: char| c.is_whitespace() || c.is_control());
    let description = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let end = description.floor_char_boundary(LONGEST_DESCRIPTION);
    format!(
        "{} {} ({}, in {}): {}{}",
        string(&hit["name"]),
        string(&hit["version"]),
        shown.map_or("", |release| string(&release["tier"])),
        string(&hit["market"]),
        &description[..end],
        if end < description.len() { "…" } else { "" }
    )
}

/// Nothing for a pack that is up to date.
fn outlook(pack: &Value) -> Option<String> {
    let update =
        pack["update"].as_str().map(|version| format!("plugin_update takes {version} ({}).", string(&pack["tier"])));
    let news: Vec<_> = update.as_deref().into_iter().chain(each(&pack["notes"]).map(string)).collect();
    (!news.is_empty()).then(|| format!("{} {}: {}", string(&pack["name"]), string(&pack["version"]), news.join(" ")))
}
