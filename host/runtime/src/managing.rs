//! The `packs` area of the `admin` import: markets and installed packs, for the built-in packs that manage them.
//!
//! A model can name only packs in the user's own markets, never a file, an address or a key. Every change is
//! put to a person, in the host's words, and what is applied is the very plan that they were shown.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use toolcrib_market::{Client, Event, Offer, Request, Step, Wanted, wording};
use toolcrib_policy::{Error, PackName, Tier, quote};

use crate::Progress;
use crate::frame::Frame;

const MOST_HITS: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    query: String,
    limit: usize,
    name: Option<String>,
    version: Option<String>,
    market: Option<PackName>,
    tier: Option<Tier>,
    allow: Option<Vec<String>>,
    settings: Map<String, Value>,
    rollback: bool,
}

pub(crate) async fn query(frame: &Arc<Frame>, operation: &str, arguments: &str) -> Result<Value, Error> {
    let (client, arguments) = (client(frame), parse(arguments)?);
    match operation {
        "search" => {
            Ok(json!(client.search(&arguments.query, arguments.market.as_ref(), arguments.limit.min(MOST_HITS)).await?))
        }
        "info" => {
            let (market, listing) = client.listing(&arguments.pack()?, arguments.market.as_ref()).await?;
            let installed = client.store().read()?.packs.remove(&listing.name).map(|pack| pack.current.version);
            Ok(
                json!({ "text": listing.account(&market, installed.as_ref()), "market": market, "installed": installed, "pack": listing }),
            )
        }
        "check" => Ok(
            json!({ "packs": client.outlooks(&Vec::from_iter(arguments.name.is_some().then(|| arguments.pack()).transpose()?)).await? }),
        ),
        "list" => {
            let state = client.store().read()?;
            let packs: Vec<_> = state.packs.iter().map(|(name, pack)| pack.summary(name, &state)).collect();
            let markets: Vec<_> =
                state.markets.iter().map(|(name, market)| client.store().summary(name, market)).collect();
            Ok(json!({ "packs": packs, "markets": markets }))
        }
        _ => Err(unknown(operation)),
    }
}

/// Says what a change would do. If it `is_confirmed`, also asks a person and then makes it.
pub(crate) async fn change(
    frame: &Arc<Frame>,
    operation: &str,
    arguments: &str,
    is_confirmed: bool,
) -> Result<Value, Error> {
    frame.check_tier(Tier::Dangerous, "change packs")?;
    let (client, arguments, folders) = (client(frame), parse(arguments)?, &frame.session().host().0.folders);
    let name = arguments.pack()?;
    let (steps, removals) = match operation {
        "install" => {
            let wanted: Wanted = format!("{name}@{}", arguments.version.as_deref().unwrap_or("*")).parse()?;
            if !matches!(wanted, Wanted::Named(..)) {
                return Err(Error::invalid("`version` is a range of versions, such as `^1.2`."));
            }
            let mut request = Request::default();
            request.market.clone_from(&arguments.market);
            (client.plan_install(&[wanted], &request).await?, Vec::new())
        }
        "update" if arguments.rollback => (client.plan_rollback(&name).await?, Vec::new()),
        "update" => (client.plan_update(&name).await?, Vec::new()),
        "uninstall" => (Vec::new(), vec![name.clone()]),
        _ => return Err(unknown(operation)),
    };
    let offers: Vec<_> = steps.into_iter().map(|step| arguments.offer(step)).collect::<Result<_, _>>()?;
    let (summaries, screen) = if removals.is_empty() {
        let news = offers.iter().filter(|offer| !offer.changes_nothing());
        (news.clone().map(Offer::summary).collect(), news.map(Offer::screen).collect::<Vec<_>>().join("\n"))
    } else {
        let version = client.check_removal(&removals)?.pack(&name)?.current.version.clone();
        let rules = wording::section("Your rules for it, which go with it", &folders.rules_for(&removals));
        (
            vec![format!("remove {name} {version}, with its grant, settings and approvals")],
            rules.trim_start().to_owned(),
        )
    };
    if summaries.is_empty() {
        let notes: Vec<_> = offers.iter().flat_map(|offer| &offer.step.notes).collect();
        return Ok(json!({ "state": "unchanged", "name": name, "notes": notes }));
    }
    let summary = summaries.join("; and ");
    if !is_confirmed {
        return Ok(json!({ "state": "preview", "name": name, "summary": summary, "screen": screen }));
    }
    let remedy = format!(
        "The user can do it at a terminal, with `toolcrib {} {name}`.",
        operation.replace("uninstall", "remove")
    );
    frame.confirm(&summary, screen, remedy).await?;
    client.apply(&offers, &removals)?;
    let rules = folders.forget(&removals).unwrap_or_else(|error| {
        frame.top.notes.lock().push(error.message);
        Vec::new()
    });
    let next: Vec<_> = offers.iter().flat_map(Offer::secrets_to_set).collect();
    Ok(json!({ "state": "done", "name": name, "summary": summary, "removed_rules": rules, "secrets": next }))
}

impl Arguments {
    fn pack(&self) -> Result<PackName, Error> {
        self.name.as_deref().unwrap_or_default().parse().map_err(|error: Error| Error::invalid(error.message + "."))
    }

    fn offer(&self, step: Step) -> Result<Offer, Error> {
        step.check_key()?;
        let is_named = step.needed_by.is_none();
        let given = if is_named { self.settings.clone() } else { Map::new() };
        if let Some((setting, _)) = step.missing_settings(&given).first() {
            let how = if is_named { "Ask the user, and give it in `settings`." } else { "Install that pack first." };
            return Err(Error::invalid(format!("`{}` needs its setting `{setting}`. {how}", step.name())));
        }
        let mut offer = step.offer(given)?;
        let (tier, items) = (self.tier, self.allow.as_deref());
        if is_named { offer.choose(tier, items) } else { offer.cap(tier, items) }.map(|()| offer)
    }
}

fn client(frame: &Arc<Frame>) -> Client {
    let top = frame.top.clone();
    frame.session().host().market_client().on_event(move |event| match event {
        Event::Download { what, done, total } => {
            top.idle.restart();
            top.progress.iter().for_each(|sink| sink(Progress { message: format!("Downloading {what}"), done, total }));
        }
        Event::Warning(warning) => top.notes.lock().push(warning.to_owned()),
        _ => {}
    })
}

fn parse(arguments: &str) -> Result<Arguments, Error> {
    serde_json::from_str(arguments).map_err(|error| Error::invalid(format!("The arguments do not fit: {error}.")))
}

fn unknown(operation: &str) -> Error {
    Error::invalid(format!("There is no operation {} on packs.", quote(operation)))
}
