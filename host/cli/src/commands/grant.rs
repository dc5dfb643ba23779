//! `grant` and `revoke`.

use serde_json::json;
use toolcrib::market::wording;
use toolcrib::{PackName, Tier};

use super::Outcome;
use super::installed::granted;
use crate::args::Global;
use crate::consent;
use crate::granting::check_settings;
use crate::report::Report;
use crate::shop::{Shop, secret_notes};

#[derive(clap::Args)]
pub(crate) struct Grant {
    /// The pack; with nothing more, it is offered all that it asks for
    pack: PackName,
    /// What to add, such as read=src, hosts or all
    #[arg(value_name = "KIND[=VALUE]")]
    items: Vec<String>,
    /// The same, as `run` takes it
    #[arg(long, value_name = "KIND[=VALUE]")]
    allow: Vec<String>,
    /// Its highest tier: safe, sensitive or dangerous
    #[arg(long)]
    tier: Option<Tier>,
    /// Change one of its settings; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct Revoke {
    /// The pack; with nothing more, it loses its whole grant and has no tools
    pack: PackName,
    /// What to take, such as write=src, hosts or all
    #[arg(value_name = "KIND[=VALUE]")]
    items: Vec<String>,
    /// The same, as `run` takes it
    #[arg(long, value_name = "KIND[=VALUE]")]
    allow: Vec<String>,
    /// Leave it no tool above this tier
    #[arg(long)]
    tier: Option<Tier>,
}

pub(super) fn grant(global: &Global, Grant { pack, items, allow, tier, set }: &Grant) -> Outcome {
    let (shop, items) = (Shop::open(global, true)?, [&items[..], allow].concat());
    let step = shop.client.plan_regrant(pack)?;
    check_settings(&[&step.manifest], set)?;
    let mut offer = consent::offer(global, step, set)?;
    // What a person spelled out needs no question. What the pack or a setting fills in does.
    let is_spelled_out =
        offer.added().is_empty() && items.iter().all(|item| item.contains('=') && !item.starts_with("secret"));
    let is_bare = items.is_empty() && tier.is_none() && set.is_empty();
    if is_bare {
        offer.choose(Some(Tier::Dangerous), Some(&["all".to_owned()]))?;
    } else if !items.is_empty() || tier.is_some() {
        let mut grant = offer.grant().cloned().unwrap_or(toolcrib::Grant::new(Tier::Safe));
        (grant.tier, grant.capabilities) =
            (tier.unwrap_or(grant.tier), grant.capabilities.union(&offer.asked_for(&items)?));
        offer.set_grant(Some(&grant));
    }
    if is_bare || !is_spelled_out {
        consent::agree(global, &mut offer)?;
    }
    shop.apply(std::slice::from_ref(&offer), &[], false)?;
    let notes = [offer.concerns(), secret_notes(&offer)].concat();
    let (text, json) = held(pack, offer.grant());
    Ok(Report::done(text + &wording::section("Notes", &notes), json))
}

pub(super) fn revoke(global: &Global, Revoke { pack, items, allow, tier }: &Revoke) -> Outcome {
    let left = Shop::open(global, true)?.client.revoke(pack, *tier, &[&items[..], allow].concat())?;
    let (text, json) = held(pack, left.as_ref());
    Ok(Report::done(text, json))
}

fn held(pack: &PackName, grant: Option<&toolcrib::Grant>) -> (String, serde_json::Value) {
    let allow = grant.map(|grant| grant.capabilities.items()).unwrap_or_default();
    let json = json!({ "name": pack, "tier": grant.map(|grant| grant.tier), "allow": allow });
    (format!("{pack} now has: {}\n", granted(grant)), json)
}
