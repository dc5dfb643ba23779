//! `packs` and `remove`.

use serde_json::{Value, json};
use toolcrib::market::wording::{self, section};
use toolcrib::{Grant, PackName, SecretStore, escape_controls};

use super::Outcome;
use crate::args::Global;
use crate::report::{Report, table};
use crate::shop::Shop;

#[derive(clap::Args)]
pub(crate) struct Packs {
    /// An installed pack to show in full
    pack: Option<PackName>,
}

#[derive(clap::Args)]
pub(crate) struct Remove {
    /// The packs
    #[arg(required = true)]
    packs: Vec<PackName>,
}

pub(super) fn packs(global: &Global, Packs { pack }: &Packs) -> Outcome {
    let shop = Shop::open(global, true)?;
    let (store, state) = (shop.client.store(), shop.client.store().read()?);
    let notes = |summary: &Value| {
        let notes = summary["notes"].as_array().into_iter().flatten();
        notes.filter_map(|note| note.as_str().map(str::to_owned)).collect::<Vec<_>>()
    };
    if let Some(name) = pack {
        let installed = state.pack(name)?;
        let (current, summary) = (&installed.current, installed.summary(name, &state));
        let mut notes = notes(&summary);
        notes.extend(store.pack(name, current).err().map(|error| error.message));
        notes.extend(
            installed.previous.iter().map(|old| format!("`toolcrib rollback {name}` goes back to {}.", old.version)),
        );
        let account = store.manifest(name, current).map(|manifest| installed.account(&manifest)).unwrap_or_default();
        let text = format!("{name} {}, from {}\n{}\n{account}", current.version, current.source, current.digest);
        return Ok(Report::done(text + &section("Notes", &notes), json!({ "pack": summary })));
    }

    let summaries: Vec<_> = state.packs.iter().map(|(name, pack)| pack.summary(name, &state)).collect();
    let rows = state.packs.iter().map(|(name, pack)| {
        let source = pack.current.source.market().map_or_else(|| pack.current.source.to_string(), ToString::to_string);
        [name.to_string(), pack.current.version.to_string(), source, granted(pack.grant.as_ref())]
    });
    let lines = table(rows);
    let lines = lines.lines().zip(&summaries).map(|(line, summary)| {
        notes(summary).iter().fold(format!("{line}\n"), |text, note| format!("{text}  {note}\n"))
    });
    let mut text = Some(lines.collect::<String>())
        .filter(|text| !text.is_empty())
        .unwrap_or("No packs are installed.\n".to_owned());

    let mut built_in = Vec::new();
    for (pack, grant) in shop.host.packs() {
        let manifest = pack.manifest();
        let refused = manifest.tools.iter().filter_map(|tool| grant.admits(manifest, tool, pack.origin()).err());
        let notes: Vec<_> = refused.map(|refusal| refusal.to_string()).collect();
        built_in
            .push(json!({ "name": manifest.name, "version": manifest.version, "tier": grant.tier, "notes": notes }));
    }
    let names: Vec<_> = shop.host.packs().map(|(pack, _)| pack.manifest().name.to_string()).collect();
    text += &format!("Built in: {}.\n", wording::listed(&names));
    built_in.iter().flat_map(notes).for_each(|note| text += &format!("  {note}\n"));
    Ok(Report::done(text, json!({ "packs": summaries, "built_in": built_in })))
}

/// A grant on one line, as `--tier` and `--allow` would give it.
pub(super) fn granted(grant: Option<&Grant>) -> String {
    let items = |grant: &Grant| {
        grant.capabilities.items().iter().map(|item| format!(" {}", wording::shell_word(item))).collect::<String>()
    };
    grant.map_or("no grant".to_owned(), |grant| format!("{}{}", grant.tier, escape_controls(&items(grant))))
}

pub(super) fn remove(global: &Global, Remove { packs }: &Remove) -> Outcome {
    let shop = Shop::open(global, true)?;
    let before = shop.client.check_removal(packs)?;
    let rules = shop.apply(&[], packs, false)?;
    let removed = || before.packs.iter().filter(|(name, _)| packs.contains(name));
    let mut text: String =
        removed().map(|(name, pack)| format!("Removed {name} {}.\n", pack.current.version)).collect();
    rules.iter().for_each(|rule| text += &format!("Removed the rule {rule}.\n"));

    let was_needed = |name: &PackName| removed().any(|(_, pack)| pack.current.dependencies.contains_key(name));
    let after = shop.client.store().read()?;
    for (name, _) in after.packs.iter().filter(|(name, pack)| pack.choice.is_dependency && was_needed(name)) {
        if after.dependents(name).next().is_none() {
            text += &format!("Nothing needs `{name}` any more. `toolcrib remove {name}` removes it.\n");
        }
    }
    for key in SecretStore::new(&shop.folders)
        .list()
        .iter()
        .filter(|key| key.pack.as_ref().is_some_and(|own| packs.contains(own)))
    {
        text += &format!("Its secret stays. `toolcrib secret remove {key}` forgets it.\n");
    }
    shop.compare_with_lock(global, packs);
    Ok(Report::done(text, json!({ "removed": packs, "rules": rules })))
}
