//! `market`: the commands for those who use markets. Those for operators are in [`operate`].

mod operate;

use std::path::Path;

use serde_json::{Value, json};
use toolcrib::market::wording::listed;
use toolcrib::market::{Index, Location, PublicKey};
use toolcrib::{Error, PackName, escape_controls};

use super::{Outcome, secret};
use crate::args::Global;
use crate::report::{Report, table};
use crate::shop::Shop;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Use a market, trusting its operator's key
    Add {
        /// Your name for it
        name: PackName,
        /// A folder, an https:// address, or oci://HOST/PATH
        location: String,
        /// Its operator's public key, as a file or written out
        #[arg(long, value_name = "FILE.pub")]
        key: String,
        #[command(flatten)]
        token: TokenFlags,
    },
    /// List your markets
    List,
    /// Stop using a market; its packs stay installed
    Remove {
        /// Your name for it
        name: PackName,
    },
    /// Fetch the latest indexes, which stops any installed version that they revoke
    Refresh {
        /// The markets [default: all]
        names: Vec<PackName>,
    },
    /// Show a market's pack: its tools, what it asks for, and its versions
    Info {
        /// The pack
        pack: PackName,
        /// In this market
        #[arg(long, value_name = "NAME")]
        market: Option<PackName>,
    },
    #[command(flatten)]
    Operate(operate::Command),
}

#[derive(clap::Args)]
pub(crate) struct TokenFlags {
    /// Read a token, or USER:PASSWORD, from stdin [default: for a registry, Docker's credentials]
    #[arg(long)]
    token: bool,
    /// Take it from this environment variable, each time that it is needed
    #[arg(long, value_name = "VARIABLE", conflicts_with = "token")]
    token_env: Option<String>,
}

impl TokenFlags {
    fn typed(&self) -> Result<Option<String>, Error> {
        let typed = self.token.then(|| secret::from_stdin("Token")).transpose()?;
        match typed.as_deref().map(str::trim) {
            Some("") => Err(Error::invalid("No token came on stdin. Type or pipe it in.")),
            typed => Ok(typed.map(str::to_owned)),
        }
    }
}

pub(super) fn run(global: &Global, command: &Command) -> Outcome {
    let shop = Shop::open(global, false)?;
    let (client, store) = (&shop.client, shop.client.store());
    match command {
        Command::Add { name, location, key, token } => {
            let (location, key) = (Location::of_market(location, Path::new("."))?, PublicKey::given(key)?);
            let (typed, variable) = (token.typed()?, token.token_env.as_deref());
            let index = shop.wait(client.add_market(name, location, &key, typed.as_deref(), variable))?;
            let text = format!("Added the market `{name}`: {}", standing(&index));
            Ok(Report::done(text, json!({ "market": store.summary(name, store.read()?.market(name)?) })))
        }
        Command::List => {
            let markets: Vec<_> =
                store.read()?.markets.iter().map(|(name, market)| store.summary(name, market)).collect();
            let text = if markets.is_empty() { "No markets.".to_owned() } else { table(markets.iter().map(row)) };
            Ok(Report::done(text, json!({ "markets": markets })))
        }
        Command::Remove { name } => {
            let packs: Vec<_> = client.remove_market(name)?.iter().map(ToString::to_string).collect();
            let stay = format!(" These packs stay, and will hear of no update or revocation: {}.", listed(&packs));
            let text = format!("Removed the market `{name}`.{}", if packs.is_empty() { "" } else { &stay });
            Ok(Report::done(text, json!({ "market": name, "packs": packs })))
        }
        Command::Refresh { names } => refresh(&shop, names),
        Command::Info { pack, market } => {
            let (market, listing) = shop.wait(client.listing(pack, market.as_ref()))?;
            let installed = store.read()?.packs.remove(pack).map(|pack| pack.current.version);
            let text = listing.account(&market, installed.as_ref());
            Ok(Report::done(text, json!({ "market": market, "installed": installed, "pack": listing })))
        }
        Command::Operate(command) => operate::run(global, &shop, command),
    }
}

fn refresh(shop: &Shop, names: &[PackName]) -> Outcome {
    let state = shop.client.store().read()?;
    names.iter().try_for_each(|name| state.market(name).map(drop))?;
    if state.markets.is_empty() {
        return Ok(Report::done("No markets.", json!({ "markets": [] })));
    }
    let (mut text, mut markets, mut failures) = (String::new(), Vec::new(), Vec::new());
    for name in state.markets.keys().filter(|name| names.is_empty() || names.contains(name)) {
        match shop.wait(shop.client.refresh(name)) {
            Ok(index) => {
                text += &format!("{name}: {}\n", standing(&index));
                markets.push(json!({ "name": name, "sequence": index.header().sequence, "packs": index.count() }));
            }
            Err(error) => failures.push(error),
        }
    }
    Ok(Report::despite(failures, text, json!({ "markets": markets })))
}

fn row(market: &Value) -> [String; 5] {
    let word = |key: &str| escape_controls(market[key].as_str().unwrap_or_default()).into_owned();
    let ends = format!("{} {}", if market["expired"] == true { "EXPIRED" } else { "until" }, word("expires"));
    let token = market["token"].as_str().map(|_| format!("token {}", word("token"))).unwrap_or_default();
    [word("name"), word("location"), word("key"), ends, token]
}

fn standing(index: &Index) -> String {
    let (header, count) = (index.header(), index.count());
    let packs = if count == 1 { "pack" } else { "packs" };
    format!("{count} {packs} in index number {}, which lasts until {}.", header.sequence, header.expires)
}
