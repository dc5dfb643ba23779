//! Puts what a pack would be granted to a person.

use std::io::{self, Write};

use toolcrib::market::wording::named;
use toolcrib::market::{Offer, Step};
use toolcrib::{Error, Grant, Refusal, Rule, Tier, escape_controls};

use crate::args::Global;
use crate::granting::{ask_for_the_rest, settings_for};
use crate::report::warn;
use crate::terminal;

/// A step with its settings: those given, those stored, and for the rest what a person types.
pub(crate) fn offer(global: &Global, step: Step, set: &[String]) -> Result<Offer, Error> {
    // A script that always says yes would otherwise undo the pin.
    if global.yes || !terminal::is_present() {
        step.check_key()?;
    }
    let given = settings_for(&step.manifest, set);
    let given = ask_for_the_rest(&step.manifest, step.missing_settings(&given), given);
    step.offer(given)
}

/// Asks about an offer if it needs that. The person may narrow it first.
pub(crate) fn agree(global: &Global, offer: &mut Offer) -> Result<(), Error> {
    if !offer.needs_consent() {
        return Ok(());
    }
    loop {
        let _ = writeln!(io::stderr(), "{}", escape_controls(&offer.screen()));
        let summary = offer.summary();
        if global.yes {
            return Ok(());
        }
        if !terminal::is_present() {
            let more = if offer.kept().is_some() { offer.wants().join(" ") + " " } else { String::new() };
            let remedy = format!("{more}No pack was changed. Run this at a terminal, or agree with `--yes`.");
            return Err(Refusal::new(Rule::Grant, format!("Toolcrib needs your consent to {summary}"), remedy).into());
        }
        match terminal::reply(&format!("Toolcrib is about to {summary}.\nAllow it? [y]es, grant [l]ess, [N]o: "))
            .as_str()
        {
            "y" | "yes" => return Ok(()),
            "l" | "less" => narrow(offer),
            _ => {
                return Err(
                    Refusal::new(Rule::Approval, format!("You declined to {summary}"), "No pack was changed.").into()
                );
            }
        }
    }
}

/// Asks a question that has no grant in it.
pub(crate) fn confirm(global: &Global, question: &str) -> Result<(), Error> {
    let refuse = |why: &str| Err(Refusal::new(Rule::Approval, question, why).into());
    if global.yes {
        warn(format_args!("{question}."));
        return Ok(());
    }
    if !terminal::is_present() {
        return refuse("That needs your consent. Run this at a terminal, or agree with `--yes`.");
    }
    match terminal::reply(&format!("{question}.\nAllow it? [y/N] ")).as_str() {
        "y" | "yes" => Ok(()),
        _ => refuse("You declined, and no pack was changed."),
    }
}

/// Goes through what is new in the offer, one thing at a time.
fn narrow(offer: &mut Offer) {
    let Some(offered) = offer.grant().map(|grant| grant.tier) else { return };
    let (mut grant, added) = (offer.kept().cloned().unwrap_or(Grant::new(Tier::Safe)), offer.added());
    grant.tier = if offered == Tier::Safe {
        offered
    } else {
        answered(&format!("The highest tier, from safe up to {offered} [{offered}]: "), |typed| match typed {
            "" => Ok(offered),
            typed => typed.parse::<Tier>().map(|tier| tier.min(offered)),
        })
        .unwrap_or(Tier::Safe)
    };
    for item in added.items() {
        let kind = item.split_once('=').map(|(kind, _)| kind);
        let choices = if kind.is_some_and(|kind| kind != "secrets") { "[Y/n, or a narrower value]" } else { "[Y/n]" };
        let picked = answered(&format!("Grant {}? {choices} ", named(&item)), |typed| {
            let whole = added.pick(&item)?;
            match (typed.to_ascii_lowercase().as_str(), kind) {
                ("" | "y" | "yes", _) => Ok(whole),
                ("n" | "no", _) => Ok(Default::default()),
                (_, kind) => Some(whole.pick(&format!("{}={typed}", kind.unwrap_or("model")))?)
                    .filter(|part| !part.is_empty())
                    .ok_or_else(|| Error::invalid("That is no part of what it asks for.")),
            }
        });
        grant.capabilities = grant.capabilities.union(&picked.unwrap_or_default());
    }
    offer.set_grant(Some(&grant));
}

/// Asks until the answer can be read, three times at most.
fn answered<T>(question: &str, read: impl Fn(&str) -> Result<T, Error>) -> Option<T> {
    (0..3).find_map(|_| read(&terminal::line(question).ok()?).inspect_err(|error| warn(error)).ok())
}
