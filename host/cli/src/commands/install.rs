//! `install`, `update` and `rollback`.

use serde_json::json;
use toolcrib::market::{Offer, Outlook, PublicKey, Request, Step, Wanted};
use toolcrib::{Error, PackName, Tier};

use super::Outcome;
use crate::args::Global;
use crate::consent;
use crate::granting::check_settings;
use crate::report::Report;
use crate::shop::{Shop, outcomes};

#[derive(clap::Args)]
pub(crate) struct Install {
    /// NAME, NAME@RANGE, FILE.wasm, or the https:// or oci:// address of one pack
    #[arg(required = true, value_name = "PACK")]
    packs: Vec<String>,
    /// Take it from this market
    #[arg(long, value_name = "NAME")]
    market: Option<PackName>,
    /// Take pre-releases too, now and in updates
    #[arg(long)]
    pre: bool,
    /// Accept a file or an address that has no signature
    #[arg(long)]
    unsigned: bool,
    #[command(flatten)]
    terms: Terms,
}

#[derive(clap::Args)]
pub(crate) struct Update {
    /// The packs [default: all]
    packs: Vec<PackName>,
    /// Only say what would be updated
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    terms: Terms,
}

#[derive(clap::Args)]
pub(crate) struct Rollback {
    /// The pack
    pack: PackName,
    #[command(flatten)]
    terms: Terms,
}

/// A key is for the packs that are named. The rest also bound what is new for those that they need.
#[derive(clap::Args)]
struct Terms {
    /// Grant no tool above this tier: safe, sensitive or dangerous [default: what it asks for]
    #[arg(long)]
    tier: Option<Tier>,
    /// Grant only this, such as read=src or hosts, or `none`; may be repeated [default: what it asks for]
    #[arg(long, value_name = "KIND[=VALUE]")]
    allow: Vec<String>,
    /// Take the new version without granting it anything new
    #[arg(long, conflicts_with_all = ["tier", "allow"])]
    keep_grant: bool,
    /// Give one of its settings; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The publisher's key that must have signed it, as a file or written out
    #[arg(long, value_name = "FILE.pub")]
    key: Option<String>,
    /// Use the indexes as they were last fetched
    #[arg(long)]
    offline: bool,
    /// Leave compiling to its first call
    #[arg(long)]
    no_compile: bool,
}

pub(super) fn install(global: &Global, Install { packs, market, pre, unsigned, terms }: &Install) -> Outcome {
    let wanted: Vec<Wanted> = packs.iter().map(|pack| pack.parse()).collect::<Result<_, _>>()?;
    let mut request = Request::default();
    (request.market, request.pre, request.unsigned, request.key) = (market.clone(), *pre, *unsigned, terms.key()?);
    let shop = Shop::open(global, terms.offline)?;
    let steps = shop.wait(shop.client.plan_install(&wanted, &request))?;
    let (text, json) = outcomes(&terms.carry_out(global, &shop, steps)?);
    Ok(Report::done(text, json))
}

pub(super) fn rollback(global: &Global, Rollback { pack, terms }: &Rollback) -> Outcome {
    let shop = Shop::open(global, terms.offline)?;
    let steps = shop.wait(shop.client.plan_rollback(pack))?;
    let (text, json) = outcomes(&terms.carry_out(global, &shop, steps)?);
    Ok(Report::done(text, json))
}

/// Each pack is a change of its own, so that one which is refused holds up no other.
pub(super) fn update(global: &Global, Update { packs, check, terms }: &Update) -> Outcome {
    let shop = Shop::open(global, terms.offline)?;
    if *check {
        return Ok(outlooks(&shop.wait(shop.client.outlooks(packs))?));
    }
    if packs.is_empty()
        && (terms.tier.is_some() || terms.key.is_some() || !terms.allow.is_empty() || !terms.set.is_empty())
    {
        return Err(Report::usage("Name the pack that --tier, --allow, --set or --key is for."));
    }
    let state = shop.client.store().read()?;
    packs.iter().try_for_each(|name| state.pack(name).map(drop))?;
    let mut waiting: Vec<_> = state.packs.keys().filter(|name| packs.is_empty() || packs.contains(name)).collect();
    if waiting.is_empty() {
        return Ok(Report::done("No packs are installed.", json!({ "packs": [] })));
    }
    let (mut done, mut failures) = (Vec::<Offer>::new(), Vec::new());
    while !waiting.is_empty() {
        // A pack goes before those that it needs, since its old version may be what holds them back.
        let free = waiting.iter().position(|name| !state.dependents(name).any(|other| waiting.contains(&other)));
        let name = waiting.remove(free.unwrap_or(0));
        match shop.wait(shop.client.plan_update(name)).and_then(|steps| terms.carry_out(global, &shop, steps)) {
            Ok(mut offers) => {
                offers.retain(|offer| {
                    !offer.changes_nothing() || done.iter().all(|other| other.step.name() != offer.step.name())
                });
                done.append(&mut offers);
            }
            Err(error) if failures.contains(&error) => {}
            Err(error) => failures.push(error),
        }
    }
    let (text, json) = outcomes(&done);
    Ok(Report::despite(failures, text, json))
}

fn outlooks(all: &[Outlook]) -> Report {
    let line = |Outlook { name, version, update, tier, notes, fault, .. }: &Outlook| {
        let news = update.as_ref().zip(*tier).map(|(newer, tier)| format!("{newer} is available, with {tier} tools"));
        let head = format!(
            "{name} {version}: {}.\n",
            news.as_deref().unwrap_or(if fault.is_some() { "not checked" } else { "no update" })
        );
        notes.iter().fold(head, |text, note| format!("{text}  {note}\n"))
    };
    let text = if all.is_empty() { "No packs are installed.".to_owned() } else { all.iter().map(line).collect() };
    let mut faults: Vec<_> = all.iter().filter_map(|outlook| outlook.fault.clone()).collect();
    faults.dedup();
    Report::despite(faults, text, json!({ "packs": all }))
}

impl Terms {
    fn key(&self) -> Result<Option<PublicKey>, Error> {
        self.key.as_deref().map(PublicKey::given).transpose()
    }

    /// Settles each step's grant, asks where that is needed, and applies them all or none.
    fn carry_out(&self, global: &Global, shop: &Shop, steps: Vec<Step>) -> Result<Vec<Offer>, Error> {
        check_settings(&steps.iter().map(|step| &step.manifest).collect::<Vec<_>>(), &self.set)?;
        let (key, mut offers) = (self.key()?, Vec::new());
        for mut step in steps {
            let is_named = step.needed_by.is_none();
            key.iter().filter(|_| is_named).try_for_each(|key| step.vouch(key))?;
            let mut offer = consent::offer(global, step, &self.set)?;
            let items = Some(&self.allow[..]).filter(|allow| !allow.is_empty());
            if is_named {
                offer.choose(self.tier, items)?
            } else {
                offer.cap(self.tier, items)?
            }
            if self.keep_grant {
                offer.set_grant(offer.kept().cloned().as_ref());
            }
            offers.push(offer);
        }
        offers.iter_mut().try_for_each(|offer| consent::agree(global, offer))?;
        shop.apply(&offers, &[], !self.no_compile)?;
        shop.compare_with_lock(
            global,
            offers.iter().filter(|offer| !offer.step.is_current()).map(|offer| offer.step.name()),
        );
        Ok(offers)
    }
}
