//! Markets, their listings and installed packs, as they are shown to a person or a model.

use semver::Version;
use serde_json::{Value, json};
use toolcrib_policy::{Capabilities, Manifest, PackName, Tier};

use crate::listing::withdrawn;
use crate::screen::account;
use crate::wording::{self, named, section};
use crate::{Installed, Listing, Market, State, Store, Token};

const MOST_VERSIONS: usize = 20;
/// Four characters of a shorter token would be too much of it.
const SHORTEST_HINTED: usize = 12;

impl Installed {
    /// Its tools and its grant in plain words, given its manifest.
    pub fn account(&self, manifest: &Manifest) -> String {
        let bound = manifest.with_settings(self.settings.clone()).map(|(bound, _)| bound);
        let publisher =
            self.publisher.as_ref().map_or("Unknown: it is not signed.".to_owned(), |own| format!("The key {own}."));
        let settings =
            self.settings.iter().map(|(name, value)| format!("{} is {}.", named(name), named(&value.to_string())));
        wording::described(&manifest.description, "  ")
            + &account(bound.as_ref().unwrap_or(manifest), self.grant.as_ref())
            + &section("Settings", &settings.collect::<Vec<_>>())
            + &section("Publisher", &[publisher])
    }

    /// What its market says against it, or can no longer say.
    pub fn standing(&self, state: &State) -> Vec<String> {
        let current = &self.current;
        let revoked =
            current.revoked.as_deref().map(|why| format!("It does not run, since it {}.", withdrawn("revoked", why)));
        let yanked = current.yanked.as_deref().map(|why| format!("It {}.", withdrawn("yanked", why)));
        let gone = current.source.market().filter(|market| !state.markets.contains_key(*market));
        let gone =
            gone.map(|market| format!("Its market `{market}` was removed, so it hears of no update or revocation."));
        revoked.or(yanked).into_iter().chain(gone).collect()
    }

    /// Its facts, with a sentence on each thing that keeps a tool of it from being registered.
    pub fn summary(&self, name: &PackName, state: &State) -> Value {
        let (current, mut notes) = (&self.current, self.standing(state));
        let is_granted = |tier: Tier| self.grant.as_ref().is_some_and(|grant| tier <= grant.tier);
        let (granted, above): (Vec<_>, Vec<_>) = current.tools.iter().partition(|(_, tool)| is_granted(tool.tier));
        notes.extend(match (&self.grant, above.iter().map(|(_, tool)| tool.tier).max()) {
            (None, _) => Some(format!("Its grant was revoked. `toolcrib grant {name}` gives one again.")),
            (Some(grant), Some(needed)) => Some(format!(
                "Not registered, being above its {} grant: {}. `toolcrib grant {name} --tier {needed}` allows that.",
                grant.tier,
                wording::listed(&above.iter().map(|(tool, _)| named(tool)).collect::<Vec<_>>())
            )),
            _ => None,
        });
        let granted = granted.iter().filter(|_| current.revoked.is_none());
        json!({
            "name": name,
            "version": current.version,
            "digest": current.digest,
            "market": current.source.market(),
            "source": current.source.to_string(),
            "publisher": self.publisher.as_ref().map(|publisher| publisher.key),
            "tier": self.grant.as_ref().map(|grant| grant.tier),
            "allow": self.grant.as_ref().map(|grant| grant.capabilities.items()).unwrap_or_default(),
            "tools": granted.map(|(tool, _)| format!("{name}.{tool}")).collect::<Vec<_>>(),
            "range": self.choice.range,
            "previous": self.previous.as_ref().map(|previous| &previous.version),
            "needed_by": state.dependents(name).collect::<Vec<_>>(),
            "yanked": current.yanked,
            "revoked": current.revoked,
            "notes": notes,
        })
    }
}

impl Store {
    /// A market's facts. Of a stored token they have the last four characters, and of a variable just its name.
    pub fn summary(&self, name: &PackName, market: &Market) -> Value {
        let token = market.token.as_ref().map(|token| match token {
            Token::Variable(name) => format!("${name}"),
            Token::Stored(_) => {
                let value: Vec<_> = self.token(Some(token)).ok().flatten().unwrap_or_default().chars().collect();
                let hint = value.last_chunk::<4>().filter(|_| value.len() >= SHORTEST_HINTED);
                format!("…{}", String::from_iter(hint.into_iter().flatten()))
            }
        });
        json!({
            "name": name,
            "location": market.location,
            "key": market.operator.key,
            "sequence": market.sequence,
            "expires": market.expires,
            "expired": market.has_expired(),
            "token": token,
        })
    }
}

impl Listing {
    /// All that the index says of it, in plain words.
    pub fn account(&self, market: &PackName, installed: Option<&Version>) -> String {
        let (name, version) = (&self.name, &self.version);
        let have = installed.map(|version| format!("; {version} is installed")).unwrap_or_default();
        let tools = self.tools.iter().map(|tool| {
            format!("  {} is {}.\n{}", named(&tool.name), tool.tier, wording::described(&tool.description, "    "))
        });
        let shown = self.release(version);
        let asks = match serde_json::from_value::<Capabilities>(self.capabilities.clone()) {
            Ok(asked) if asked.is_empty() => vec!["It can only compute.".to_owned()],
            Ok(asked) => wording::capabilities(&asked, shown.map_or(Tier::Dangerous, |release| release.tier)),
            Err(_) => vec!["It asks for something that this Toolcrib does not know.".to_owned()],
        };
        let needs =
            shown.into_iter().flat_map(|release| &release.dependencies).map(|(name, range)| format!("{name} {range}"));
        let versions = self.releases.iter().take(MOST_VERSIONS).map(|release| {
            let bar = release.bar().map(|why| format!("; it {why}")).unwrap_or_default();
            format!("{}, {}, {}{bar}", release.version, release.tier, wording::size(release.size))
        });
        let older = self.releases.len().checked_sub(MOST_VERSIONS + 1).map(|more| format!("and {} older", more + 1));
        format!("{name} {version}, in the market `{market}`{have}\n")
            + &wording::described(&self.description, "  ")
            + "\nTools:\n"
            + &tools.collect::<String>()
            + &section("Packs that it needs", &needs.collect::<Vec<_>>())
            + &section("If you grant all that it asks for", &asks)
            + &section("Versions", &versions.chain(older).collect::<Vec<_>>())
            + &section("Publisher", &[format!("The key {}.", self.publisher)])
    }
}
