//! Offers in plain words. A stranger's text comes first and is set off, and the
//! host's own comes last, where no amount of the former can push it off the screen.

use serde_json::Value;
use toolcrib_policy::{Grant, Manifest, Tier, escape_controls};

use crate::client::Tie;
use crate::offer::cut_to;
use crate::wording::{self, named, section};
use crate::{Offer, Step};

impl Offer {
    /// All that a person should read before answering. For an update, that is what differs.
    pub fn screen(&self) -> String {
        let Step { stored, before, needed_by, notes, .. } = &self.step;
        let (name, size) = (self.step.name(), wording::size(stored.size));
        let was = before.as_ref().filter(|_| !self.step.is_current());
        let was = was.map(|before| format!(" (now {})", before.current.version)).unwrap_or_default();
        let why = needed_by.as_ref().map(|other| format!(", which `{other}` needs")).unwrap_or_default();
        let mut text = format!("{name} {}{was}{why}, from {}, {size}\n", stored.version, stored.source);
        text += &wording::described(&self.manifest.description, "  ");
        text += &match self.step.old.as_ref().filter(|_| self.step.goes_on() && self.kept.is_some()) {
            Some(old) => self.differences(old),
            None => account(&self.manifest, self.grant.as_ref()),
        };
        text += &section("Settings", &self.new_settings());
        text + &section("Publisher", &self.publisher()) + &section("Notes", notes)
    }

    /// What is being agreed to, on one line without its full stop. It starts with a verb in lower case.
    pub fn summary(&self) -> String {
        let (name, version, granted) = (self.step.name(), &self.step.stored.version, self.granted());
        let action = match &self.step.before {
            Some(_) if self.step.is_current() && !self.new_settings().is_empty() => {
                format!("change the settings of {name} {version}")
            }
            Some(_) if self.step.is_current() => format!("change the grant of {name} {version}"),
            Some(before) if self.step.goes_on() || before.publisher.is_none() => {
                format!("replace {name} {} by {version}", before.current.version)
            }
            Some(before) => format!("replace {name} {} by ANOTHER PUBLISHER'S {version}", before.current.version),
            None => format!("install {name} {version}"),
        };
        if granted.tools.is_empty() {
            return format!("{action}, with no tool granted");
        }
        let tier = granted.highest_tier();
        format!("{action}, with {tier} tools that can {}", wording::kinds(&granted.capabilities, tier))
    }

    /// What is new in it, in a few words each.
    pub fn wants(&self) -> Vec<String> {
        let tiers = self.kept.as_ref().zip(self.grant.as_ref()).filter(|(kept, grant)| grant.tier > kept.tier);
        let tier = tiers.map(|(kept, grant)| format!("It raises its tier from {} to {}.", kept.tier, grant.tier));
        let highest = self.grant.as_ref().map_or(Tier::Safe, |grant| grant.tier);
        tier.into_iter().chain(wording::capabilities(&self.added(), highest)).chain(self.concerns()).collect()
    }

    /// Each setting that is given or changed, and a change to the versions that updates may take.
    fn new_settings(&self) -> Vec<String> {
        let (before, range) = (self.step.before.as_ref(), &self.step.choice.range);
        let shown = |value: &Value| escape_controls(&value.to_string()).into_owned();
        let changed =
            self.settings.iter().filter_map(|(name, value)| match before.and_then(|old| old.settings.get(name)) {
                Some(old) if old == value => None,
                Some(old) => Some(format!("{} becomes {}, and was {}.", named(name), shown(value), shown(old))),
                None => Some(format!("{} is {}.", named(name), shown(value))),
            });
        let had = before.map(|before| &before.choice.range).filter(|had| *had != range);
        changed.chain(had.map(|had| format!("Updates keep to {range}, and no longer to {had}."))).collect()
    }

    fn differences(&self, old: &Manifest) -> String {
        let (granted, had) = (self.granted(), cut_to(old, self.kept.as_ref()));
        let is_new =
            |tool: &&toolcrib_policy::ToolSpec| had.tool(tool.name.tool()).is_none_or(|was| was.tier != tool.tier);
        let tools: String = granted.tools.iter().filter(is_new).map(wording::tool).collect();
        let kept = wording::capabilities(&granted.capabilities.beyond(&self.added()), granted.highest_tier());
        let tools = if tools.is_empty() { tools } else { format!("\nNew or changed tools:\n{tools}") };
        tools + &section("As before", &kept) + &section("More than before", &self.wants())
    }

    fn publisher(&self) -> Vec<String> {
        let pinned = self.step.before.as_ref().and_then(|before| before.publisher.as_ref());
        let own = self.step.signer.as_ref().map(|signer| format!("The key {signer}."));
        let standing = match (self.step.tie, pinned, &own) {
            (Tie::New, _, Some(_)) => "Its updates must come from this key.".to_owned(),
            (Tie::Successor, Some(old), _) => format!("The key that you pinned, {}, handed over to it.", old.key),
            (Tie::Retired, Some(new), _) => {
                format!("THAT KEY WAS RETIRED, and may be stolen. It handed over to {}.", new.key)
            }
            (Tie::Other, Some(old), _) => format!("THAT IS NOT THE PUBLISHER THAT YOU PINNED, which is {old}."),
            (_, _, Some(_)) => "It is the one that you pinned.".to_owned(),
            (_, _, None) => "Nothing shows who made it, or that it is as they made it.".to_owned(),
        };
        vec![own.unwrap_or("Unknown: it is not signed.".to_owned()), standing]
    }
}

/// A pack's tools, what a grant lets it do, and what it asks for in vain.
pub(crate) fn account(manifest: &Manifest, grant: Option<&Grant>) -> String {
    let granted = cut_to(manifest, grant);
    let tools: String = granted.tools.iter().map(wording::tool).collect();
    let above = manifest.tools.iter().filter(|tool| granted.tool(tool.name.tool()).is_none());
    let mut denied: Vec<_> =
        above.map(|tool| format!("The tool {}, which is {}.", named(tool.name.tool()), tool.tier)).collect();
    let items: Vec<_> =
        manifest.capabilities.beyond(&granted.capabilities).items().iter().map(|item| named(item)).collect();
    denied.extend((!items.is_empty()).then(|| format!("{}.", wording::listed(&items))));
    let needs = manifest.dependencies.iter().map(|(name, range)| format!("{name} {range}"));
    let tools = if tools.is_empty() { tools } else { format!("\nTools:\n{tools}") };
    tools
        + &section("Packs that it needs", &needs.collect::<Vec<_>>())
        + &section("Asked for, and not granted", &denied)
        + &section("With this grant", &wording::abilities(&granted))
        + &section("Warnings", &wording::warnings(&granted))
}
