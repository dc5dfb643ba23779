//! A step together with what it would be granted.

use serde_json::{Map, Value};
use toolcrib_policy::{Capabilities, Error, Grant, Manifest, Secret, Tier, quote};

use crate::client::Tie;
use crate::wording::{self, named};
use crate::{Installed, Step};

/// What a person is asked to agree to. Its grant can be changed, but never past what the pack asks for.
pub struct Offer {
    /// The pack.
    pub step: Step,
    /// With its settings filled in.
    pub(crate) manifest: Manifest,
    pub(crate) settings: Map<String, Value>,
    pub(crate) grant: Option<Grant>,
    /// What the user gave this publisher's pack before, as far as it still asks for that.
    pub(crate) kept: Option<Grant>,
}

impl Step {
    /// Offers a new pack all that it asks for. An update is offered the grant that it has, and whatever it
    /// asks for that the version before did not. `given` adds to the stored settings.
    pub fn offer(self, given: Map<String, Value>) -> Result<Offer, Error> {
        let mut settings = self.before.as_ref().map(|before| before.settings.clone()).unwrap_or_default();
        settings.retain(|name, _| self.manifest.settings.iter().any(|(known, _)| known == name));
        settings.extend(given);
        let (manifest, _) = self.manifest.with_settings(settings.clone())?;
        let asked = Grant::as_requested(&manifest, manifest.highest_tier());
        let Some(before) = self.before.as_ref().filter(|_| self.goes_on()) else {
            return Ok(Offer { step: self, manifest, settings, grant: Some(asked), kept: None });
        };
        let kept = before.grant.as_ref().map(|had| within(had, &asked));
        let grant = kept.clone().map(|mut grant| {
            let seen = self.old.as_ref().map_or(grant.clone(), |old| Grant::as_requested(old, old.highest_tier()));
            grant.capabilities = grant.capabilities.union(&asked.capabilities.beyond(&seen.capabilities));
            grant.tier = if asked.tier > seen.tier { asked.tier } else { grant.tier };
            grant
        });
        Ok(Offer { step: self, manifest, settings, grant, kept })
    }

    /// Whether it is the same publisher's, so that the grant carries over.
    pub(crate) fn goes_on(&self) -> bool {
        matches!(self.tie, Tie::Same | Tie::Successor)
    }
}

impl Offer {
    /// The pack's manifest, with its settings filled in.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// What it would be granted. With none, it would have no tools.
    pub fn grant(&self) -> Option<&Grant> {
        self.grant.as_ref()
    }

    /// What it would be granted that it does not hold.
    pub fn added(&self) -> Capabilities {
        let held = |grant: &Option<Grant>| grant.as_ref().map(|grant| grant.capabilities.clone()).unwrap_or_default();
        held(&self.grant).beyond(&held(&self.kept))
    }

    /// What it holds already, and would keep whatever the answer.
    pub fn kept(&self) -> Option<&Grant> {
        self.kept.as_ref()
    }

    /// Grants this instead, as far as the pack asks for it.
    pub fn set_grant(&mut self, grant: Option<&Grant>) {
        self.grant =
            grant.map(|grant| within(grant, &Grant::as_requested(&self.manifest, self.manifest.highest_tier())));
    }

    /// Sets the tier, and grants just these items, where either is given.
    pub fn choose(&mut self, tier: Option<Tier>, items: Option<&[String]>) -> Result<(), Error> {
        if tier.is_some() || items.is_some() {
            let mut grant = self.grant.clone().unwrap_or(Grant::new(Tier::Safe));
            grant.tier = tier.unwrap_or(grant.tier);
            grant.capabilities = items.map_or(Ok(grant.capabilities), |items| self.asked_for(items))?;
            self.set_grant(Some(&grant));
        }
        Ok(())
    }

    /// Keeps what is new in it within this tier and these items, where either is given. This is for a pack that
    /// comes along with another, and so need not ask for what the items name.
    pub fn cap(&mut self, tier: Option<Tier>, items: Option<&[String]>) -> Result<(), Error> {
        let Some(mut grant) = self.grant.clone() else { return Ok(()) };
        let kept = self.kept.clone().unwrap_or(Grant::new(Tier::Safe));
        grant.tier = tier.map_or(grant.tier, |tier| tier.max(kept.tier).min(grant.tier));
        if let Some(items) = items {
            let mut named = items.iter().filter(|item| *item != "none").map(|item| grant.capabilities.pick(item));
            grant.capabilities =
                named.try_fold(kept.capabilities, |all, picked| picked.map(|more| all.union(&more)))?;
        }
        self.set_grant(Some(&grant));
        Ok(())
    }

    /// The part of the pack's request that these items name, as in `read=src`. Each but `none` must name some.
    pub fn asked_for(&self, items: &[String]) -> Result<Capabilities, Error> {
        let asked = &self.manifest.capabilities;
        items.iter().filter(|item| *item != "none").try_fold(Capabilities::default(), |all, item| {
            let picked = asked.pick(item)?;
            if picked.is_empty() && item != "all" {
                let wants = Some(asked.items().join(" ")).filter(|all| !all.is_empty());
                return Err(Error::invalid(format!(
                    "`{}` does not ask for {}, and a pack holds no more than it asks for. It asks for {}.",
                    self.manifest.name,
                    quote(item),
                    wants.map_or("nothing".to_owned(), |all| quote(&all))
                )));
            }
            Ok(all.union(&picked))
        })
    }

    /// Whether a person has to agree: it is new, it is another publisher's, or it could do more than before.
    pub fn needs_consent(&self) -> bool {
        let is_wider =
            self.grant.as_ref().is_some_and(|grant| !self.kept.as_ref().is_some_and(|kept| grant.is_within(kept)));
        !self.step.goes_on() || is_wider || !self.concerns().is_empty()
    }

    /// Whether the store would be just as it is.
    pub fn changes_nothing(&self) -> bool {
        !self.step.brings_a_file() && self.step.before.as_ref() == Some(&self.record())
    }

    /// The command that stores each secret that it is newly granted.
    pub fn secrets_to_set(&self) -> Vec<String> {
        let command = |secret: &Secret| {
            format!("toolcrib secret set {} --host {}", secret.name, wording::shell_word(&secret.host))
        };
        self.added().secrets.iter().map(command).collect()
    }

    /// The manifest as the grant would leave it.
    pub(crate) fn granted(&self) -> Manifest {
        cut_to(&self.manifest, self.grant.as_ref())
    }

    /// What an update could do that the version before could not, even with the same grant, and
    /// what else about it a person has to agree to.
    pub fn concerns(&self) -> Vec<String> {
        let Some((old, before)) = self.step.old.as_ref().zip(self.step.before.as_ref()) else {
            return self.step.cautions.clone();
        };
        let (new, had) = (self.granted(), cut_to(old, before.grant.as_ref()));
        let risen = new.tools.iter().filter_map(|tool| {
            let was = old.tool(tool.name.tool()).map(|old| old.tier).filter(|was| *was < tool.tier)?;
            Some(format!("{} was {was}, and is now {}.", named(tool.name.tool()), tool.tier))
        });
        risen.chain(wording::new_warnings(&new, &had.tools)).chain(self.step.cautions.clone()).collect()
    }

    pub(crate) fn record(&self) -> Installed {
        let Step { before, stored, signer, choice, tie, .. } = &self.step;
        let before = before.as_ref();
        // A key that was retired does not become the pinned one again.
        let pinned =
            before.and_then(|before| before.publisher.clone()).filter(|_| matches!(tie, Tie::Same | Tie::Retired));
        let previous = before.and_then(|before| match self.step.is_current() {
            true => before.previous.clone(),
            false => Some(before.current.clone()),
        });
        Installed {
            publisher: pinned.or_else(|| signer.clone()),
            grant: self.grant.clone(),
            settings: self.settings.clone(),
            choice: choice.clone(),
            current: stored.clone(),
            previous,
        }
    }
}

fn within(grant: &Grant, bound: &Grant) -> Grant {
    let mut within = Grant::new(grant.tier.min(bound.tier));
    within.capabilities = grant.capabilities.intersect(&bound.capabilities);
    // Left as it is written where nothing is cut, so that an unchanged grant compares as equal.
    if grant.is_within(bound) { grant.clone() } else { within }
}

/// The tools that a grant admits, each with what it would hold.
pub(crate) fn cut_to(manifest: &Manifest, grant: Option<&Grant>) -> Manifest {
    let (mut cut, held) = (manifest.clone(), grant.map(|grant| grant.capabilities.clone()).unwrap_or_default());
    cut.tools.retain(|tool| grant.is_some_and(|grant| tool.tier <= grant.tier));
    cut.tools.iter_mut().for_each(|tool| tool.capabilities = tool.capabilities.intersect(&held));
    cut.capabilities = cut.capabilities.intersect(&held);
    cut
}
