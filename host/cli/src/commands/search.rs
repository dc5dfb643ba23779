//! `search`.

use serde_json::json;
use toolcrib::PackName;
use toolcrib::market::Hit;
use toolcrib::market::wording::line;

use super::Outcome;
use crate::args::Global;
use crate::report::{Report, table};
use crate::shop::Shop;

const DESCRIPTION_WIDTH: usize = 70;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to look for in names, keywords, descriptions and tools [default: every pack]
    words: Vec<String>,
    /// Only in this market
    #[arg(long, value_name = "NAME")]
    market: Option<PackName>,
    /// The most to show
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Use the indexes as they were last fetched
    #[arg(long)]
    offline: bool,
}

pub(super) fn search(global: &Global, Args { words, market, limit, offline }: &Args) -> Outcome {
    let shop = Shop::open(global, *offline)?;
    let found = shop.wait(shop.client.search(&words.join(" "), market.as_ref(), *limit))?;
    let installed = shop.client.store().read()?.packs;
    let row = |Hit { market, listing, .. }: &Hit| {
        let tier = listing.release(&listing.version).map(|release| release.tier.to_string()).unwrap_or_default();
        let is_installed =
            installed.get(&listing.name).is_some_and(|pack| pack.current.source.market() == Some(market));
        let place = format!("{market}{}", if is_installed { " (installed)" } else { "" });
        [
            listing.name.to_string(),
            listing.version.to_string(),
            tier,
            place,
            line(&listing.description, DESCRIPTION_WIDTH),
        ]
    };
    let mut text = table(found.hits.iter().map(row));
    match found.total - found.hits.len() {
        0 if found.hits.is_empty() => text += "No pack matches.\n",
        0 => {}
        more => text += &format!("[{more} more match. Add a word, or raise --limit.]\n"),
    }
    if found.partial {
        text += "[No pack has every word. These have some.]\n";
    }
    Ok(Report::done(text, json!({ "packs": found.hits, "total": found.total, "partial": found.partial })))
}
