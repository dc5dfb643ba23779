//! `market`: the commands for those who run one.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use clap::ValueHint;
use serde_json::{Value, json};
use toolcrib::market::{Key, Location, MarketFolder, Parcel, Version, WORKFLOW, Withdrawal, serve_folder, wording};
use toolcrib::{Error, Pack, PackName, Span, quote};

use super::{TokenFlags, standing};
use crate::args::Global;
use crate::commands::{Outcome, key, secret};
use crate::report::Report;
use crate::shop::Shop;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Start a market of your own in a folder
    Init {
        #[command(flatten)]
        own: Own,
        #[command(flatten)]
        header: HeaderFlags,
    },
    /// Add signed packs to your market, and write its index and its site
    Publish {
        /// The market's folder
        #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
        folder: PathBuf,
        /// Packs that their publishers have signed
        #[arg(required = true, value_name = "FILE.wasm", value_hint = ValueHint::FilePath)]
        files: Vec<PathBuf>,
        /// The operator's secret key
        #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, required_unless_present = "dry_run")]
        key: Option<PathBuf>,
        /// Only check the packs, and say what they ask for; this needs no key
        #[arg(long)]
        dry_run: bool,
        /// Let a name pass to another publisher, which each user then has to agree to
        #[arg(long)]
        new_publisher: bool,
    },
    /// Stop offering a version; it goes on working where it is installed or locked
    Yank {
        #[command(flatten)]
        version: OwnVersion,
        /// Why, for its users
        #[arg(long, default_value = "")]
        reason: String,
        /// Offer it again
        #[arg(long, conflicts_with = "reason")]
        undo: bool,
    },
    /// Stop a version from running anywhere, for good
    Revoke {
        #[command(flatten)]
        version: OwnVersion,
        /// Why, for its users
        #[arg(long, default_value = "")]
        reason: String,
    },
    /// Sign your market's index again, before it expires
    Renew {
        #[command(flatten)]
        own: Own,
        #[command(flatten)]
        header: HeaderFlags,
    },
    /// Copy your market to an OCI registry
    Push {
        /// The market's folder
        #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
        folder: PathBuf,
        /// Where to
        #[arg(value_name = "oci://HOST/PATH")]
        to: String,
        #[command(flatten)]
        token: TokenFlags,
    },
    /// Print a GitHub Actions workflow that checks, publishes and renews
    Workflow,
    /// Serve your market and its site over HTTP
    Serve {
        /// The market's folder
        #[arg(default_value = ".", value_name = "DIR", value_hint = ValueHint::DirPath)]
        folder: PathBuf,
        /// The address to listen on
        #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:8420")]
        listen: SocketAddr,
    },
}

#[derive(clap::Args)]
pub(crate) struct Own {
    /// The market's folder
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// The operator's secret key
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    key: PathBuf,
}

#[derive(clap::Args)]
pub(crate) struct OwnVersion {
    #[command(flatten)]
    own: Own,
    /// The pack and its version
    #[arg(value_name = "NAME@VERSION")]
    release: String,
}

#[derive(clap::Args)]
pub(crate) struct HeaderFlags {
    /// What the market calls itself [default at first: its folder's name]
    #[arg(long)]
    name: Option<PackName>,
    /// Where its site tells people to find it [default: wherever the site is served]
    #[arg(long)]
    url: Option<String>,
    /// How long each index lasts, and so how long a server can hide a revocation [default at first: 30d]
    #[arg(long, value_name = "TIME")]
    valid_for: Option<Span>,
}

const USUAL_LIFE: Span = Span::seconds(30 * 24 * 3600);

pub(super) fn run(global: &Global, shop: &Shop, command: &Command) -> Outcome {
    let limits = &shop.host.config().limits;
    match command {
        Command::Init { own: Own { folder, key }, header } => {
            let own = std::path::absolute(folder)
                .ok()
                .and_then(|path| path.file_name()?.to_str()?.to_lowercase().parse().ok());
            let (name, key) = (own.map_or_else(|| "market".parse(), Ok)?, key_for(folder, key)?);
            commit(
                header.applied(MarketFolder::init(folder, name, USUAL_LIFE, &key, limits)?)?,
                &key,
                String::new(),
                json!({}),
            )
        }
        Command::Renew { own: Own { folder, key }, header } => commit(
            header.applied(MarketFolder::open(folder, limits)?)?,
            &key_for(folder, key)?,
            String::new(),
            json!({}),
        ),
        Command::Publish { folder, files, key, dry_run, new_publisher } => {
            let key = key.as_deref().filter(|_| !dry_run).map(|key| key_for(folder, key)).transpose()?;
            publish(shop, MarketFolder::open(folder, limits)?, files, key.as_ref(), *new_publisher)
        }
        Command::Yank { version, undo: true, .. } => version.withdraw(shop, Withdrawal::Unyank, "Restored"),
        Command::Yank { version, reason, .. } => version.withdraw(shop, Withdrawal::Yank(reason), "Yanked"),
        Command::Revoke { version, reason } => version.withdraw(shop, Withdrawal::Revoke(reason), "Revoked"),
        Command::Push { folder, to, token } => {
            let token = token.typed()?.or(token.token_env.as_deref().map(secret::from_variable).transpose()?);
            let (market, to) = (MarketFolder::open(folder, limits)?, Location::of_market(to, Path::new("."))?);
            let pushed = shop.wait(shop.client.push(&market, &to, token))?;
            let text = format!(
                "Uploaded {} versions, found {} there, and pushed {}",
                pushed.uploaded,
                pushed.present,
                standing(market.index())
            );
            Ok(Report::done(text, json!(pushed)))
        }
        Command::Workflow => Ok(Report::done(WORKFLOW, json!({ "workflow": WORKFLOW }))),
        Command::Serve { folder, listen } => shop.wait(async {
            let (address, _serving) = serve_folder(folder, *listen)?;
            let url = format!("http://{address}/");
            Report::done(format!("Serving at {url}"), json!({ "url": url })).print(global.json);
            std::future::pending().await
        }),
    }
}

/// With no key, it only checks.
fn publish(
    shop: &Shop,
    mut market: MarketFolder,
    files: &[PathBuf],
    key: Option<&Key>,
    changes_hands: bool,
) -> Outcome {
    let (limits, mut text, mut packs, mut needs) = (&shop.host.config().limits, String::new(), Vec::new(), Vec::new());
    for file in files {
        let parcel = Parcel::read(file, limits)?;
        // One for a later WIT is listed all the same, for those who have that.
        if parcel.fits_this_host() {
            Pack::from_file(file, limits)?;
        }
        let (is_new, manifest) = (market.add(&parcel, file, changes_hands)?, &parcel.manifest);
        text += &match (key, is_new) {
            (_, false) => format!("{parcel} is there already.\n"),
            (Some(_), true) => format!("Published {parcel}.\n"),
            (None, true) => {
                let publisher: Vec<_> = parcel.signer.iter().map(|signer| format!("The key {signer}.")).collect();
                format!("{parcel} can be published. Its highest tier is {}.\n", manifest.highest_tier())
                    + &wording::section("Publisher", &publisher)
                    + &wording::section("If it is granted all that it asks for", &wording::abilities(manifest))
                    + &wording::section("Warnings", &wording::warnings(manifest))
                    + "\n"
            }
        };
        packs.push(
            json!({ "name": manifest.name, "version": manifest.version, "digest": parcel.digest, "new": is_new }),
        );
        needs.extend(
            manifest.dependencies.iter().map(|(name, range)| (parcel.to_string(), name.clone(), range.clone())),
        );
    }
    for (needer, name, range) in needs {
        let mut releases = market.listing(&name).into_iter().flat_map(|listing| listing.releases);
        if !releases.any(|release| release.is_offered() && range.admits_early(&release.version)) {
            text += &format!("{needer} needs {name} {range}, which this market does not have.\n");
        }
    }
    let json = json!({ "packs": packs });
    match key {
        Some(key) => commit(market, key, text, json),
        None => Ok(Report::done(text.trim_end(), json)),
    }
}

fn commit(market: MarketFolder, key: &Key, text: String, mut json: Value) -> Outcome {
    let index = market.commit(key)?;
    let header = index.header();
    (json["sequence"], json["expires"], json["key"]) =
        (json!(header.sequence), json!(header.expires), json!(header.signer.key));
    Ok(Report::done(format!("{text}The market `{}` has {}", header.name, standing(&index)), json))
}

fn key_for(folder: &Path, file: &Path) -> Result<Key, Error> {
    if file.canonicalize().ok().zip(folder.canonicalize().ok()).is_some_and(|(file, folder)| file.starts_with(folder)) {
        return Err(Error::invalid(format!(
            "The key {} lies in the market's folder, all of which is meant to be served. Move it elsewhere.",
            quote(&file.to_string_lossy())
        )));
    }
    key::read(file)
}

impl OwnVersion {
    fn withdraw(&self, shop: &Shop, how: Withdrawal<'_>, done: &str) -> Outcome {
        let Self { own: Own { folder, key }, release } = self;
        let named =
            release.split_once('@').and_then(|(name, version)| Some((name.parse().ok()?, version.parse().ok()?)));
        let (name, version): (PackName, Version) = named
            .ok_or_else(|| Error::invalid(format!("{} is not NAME@VERSION, such as `csv@1.2.0`.", quote(release))))?;
        let mut market = MarketFolder::open(folder, &shop.host.config().limits)?;
        market.withdraw(&name, &version, how)?;
        commit(
            market,
            &key_for(folder, key)?,
            format!("{done} {name} {version}.\n"),
            json!({ "name": name, "version": version }),
        )
    }
}

impl HeaderFlags {
    fn applied(&self, mut market: MarketFolder) -> Result<MarketFolder, Error> {
        let header = market.header_mut();
        header.name = self.name.clone().unwrap_or(header.name.clone());
        if self.valid_for.is_some_and(|time| time.0.as_secs() == 0) {
            return Err(Error::invalid(
                "That index would have expired already. Give `--valid-for` a time such as 30d.",
            ));
        }
        header.valid_for = self.valid_for.unwrap_or(header.valid_for);
        if let Some(url) = &self.url {
            match url.parse()? {
                Location::Folder(_) => return Err(Error::invalid("--url is an https:// address, or oci://HOST/PATH.")),
                _ => header.url = Some(Location::of_market(url, Path::new("."))?.to_string()),
            }
        }
        Ok(market)
    }
}
