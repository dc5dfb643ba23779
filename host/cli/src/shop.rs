//! What the commands for markets and installed packs share.

use serde_json::{Value, json};
use tokio::runtime::Runtime;
use toolcrib::market::{Client, Lock, Offer};
use toolcrib::{Error, Folders, Host, Pack, PackName};

use crate::args::Global;
use crate::progress::{self, Downloads};
use crate::report::warn;
use crate::setup::{Setup, runtime};

pub(crate) struct Shop {
    pub(crate) client: Client,
    pub(crate) host: Host,
    pub(crate) folders: Folders,
    downloads: Downloads,
    /// It catches no signal: the store is safe from any, and Ctrl-C has to work at a question.
    runtime: Runtime,
}

impl Shop {
    /// The store is the user's, so a workspace's config has no say here.
    pub(crate) fn open(global: &Global, is_offline: bool) -> Result<Self, Error> {
        let (setup, downloads) = (Setup::of(global)?, Downloads::default());
        let (host, shown) = (setup.host().build()?, downloads.clone());
        let client = host.market_client().offline(is_offline).on_event(move |event| shown.show(event));
        Ok(Self { client, host, folders: setup.folders, downloads, runtime: runtime()? })
    }

    pub(crate) fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        let done = self.runtime.block_on(work);
        self.downloads.clear();
        done
    }

    /// Makes a change that was agreed to. New files are compiled first, so that one which cannot run is not installed.
    pub(crate) fn apply(&self, offers: &[Offer], removals: &[PackName], compiles: bool) -> Result<Vec<String>, Error> {
        let new = offers.iter().map(|offer| &offer.step).filter(|step| compiles && !step.is_current());
        let new: Vec<_> = new.map(|step| (step.name().to_string(), step.stored.size, step)).collect();
        progress::compiling(&new, |step| {
            self.host.compile(&Pack::from_bytes(step.bytes()?, &self.host.config().limits)?)
        })?;
        self.client.apply(offers, removals)?;
        if removals.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.folders.forget(removals).inspect_err(|error| warn(error)).unwrap_or_default())
    }

    /// Warns if these packs are no longer as the workspace's lock file has them.
    pub(crate) fn compare_with_lock<'a>(&self, global: &Global, changed: impl IntoIterator<Item = &'a PackName>) {
        let lock = global.root().and_then(|root| Lock::read(&root)).ok().flatten();
        let Some((lock, state)) = lock.zip(self.client.store().read().ok()) else { return };
        for (name, locked) in changed.into_iter().filter_map(|name| lock.packs.get_key_value(name)) {
            if state.packs.get(name).is_none_or(|pack| pack.current.digest != locked.digest) {
                let (file, version) = (Lock::FILE, &locked.version);
                warn(format_args!(
                    "{file} has {name} {version}. `toolcrib lock` changes that, and `toolcrib sync` restores it."
                ));
            }
        }
    }
}

/// What became of one offer, for a person and for a program.
pub(crate) fn outcome(offer: &Offer) -> (String, Value) {
    let step = &offer.step;
    let (name, version) = (step.name(), &step.stored.version);
    let was = step.before.as_ref().map(|before| &before.current.version);
    let (change, mut text) = match was {
        None => ("installed", format!("Installed {name} {version}.")),
        Some(was) if !step.is_current() => ("replaced", format!("Replaced {name} {was} by {version}.")),
        Some(_) if step.brings_a_file() => ("mended", format!("Mended the file of {name} {version}.")),
        Some(_) if offer.changes_nothing() => ("none", format!("{name} {version} stays as it is.")),
        Some(_) => ("granted", format!("{name} {version} stays, as you now have it.")),
    };
    let granted =
        offer.manifest().tools.iter().filter(|tool| offer.grant().is_some_and(|grant| tool.tier <= grant.tier));
    let tools: Vec<_> = granted.map(|tool| tool.name.as_str()).collect();
    if !matches!(change, "none" | "mended") {
        text += &if tools.is_empty() {
            " No tool of it is granted.".to_owned()
        } else {
            format!(" Tools: {}.", tools.join(", "))
        };
    }
    let rotated = step
        .rotated_from()
        .map(|old| format!("Its publisher's key {old} handed over to a new one, which is now pinned."));
    let notes: Vec<_> = step.notes.iter().cloned().chain(rotated).chain(secret_notes(offer)).collect();
    notes.iter().for_each(|note| text += &format!("\n  {note}"));
    let json = json!({
        "name": name,
        "version": version,
        "was": was,
        "change": change,
        "digest": step.stored.digest,
        "publisher": step.stored.key,
        "tier": offer.grant().map(|grant| grant.tier),
        "allow": offer.grant().map(|grant| grant.capabilities.items()).unwrap_or_default(),
        "tools": tools,
        "notes": notes,
    });
    (text + "\n", json)
}

/// How to store each secret that it is newly granted.
pub(crate) fn secret_notes(offer: &Offer) -> Vec<String> {
    offer.secrets_to_set().iter().map(|command| format!("Unless its secret is stored, run: {command}")).collect()
}

/// What became of them all.
pub(crate) fn outcomes(offers: &[Offer]) -> (String, Value) {
    let (text, packs): (String, Vec<_>) = offers.iter().map(outcome).unzip();
    (text, json!({ "packs": packs }))
}
