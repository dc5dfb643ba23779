//! `lock` and `sync`.

use std::cell::RefCell;
use std::path::PathBuf;

use clap::ValueHint;
use serde_json::json;
use toolcrib::market::wording::listed;
use toolcrib::market::{Grants, Lock, State};
use toolcrib::{Error, Pack, PackName, quote};

use super::Outcome;
use crate::args::Global;
use crate::granting::check_settings;
use crate::report::{Report, warn};
use crate::shop::{Shop, outcomes};
use crate::{consent, progress};

#[derive(clap::Args)]
pub(crate) struct LockArgs {
    /// Installed packs to add to it [default: those that it has, or for a new one all]
    packs: Vec<PackName>,
    /// Take this pack out of it; may be repeated
    #[arg(long, value_name = "NAME")]
    drop: Vec<PackName>,
    /// Also write your grants and settings for those packs to this new file, for `sync --grants`
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    grants: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Fail if there is no lock file, instead of writing one
    #[arg(long)]
    locked: bool,
    /// Take the grants from this file instead of asking
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    grants: Option<PathBuf>,
    /// Compile every pack into the store, for an image in which that is read-only
    #[arg(long)]
    precompile: bool,
    /// Also remove the installed packs that are not in the lock file
    #[arg(long)]
    prune: bool,
    /// Accept locked packs that have no signature
    #[arg(long)]
    unsigned: bool,
    /// Give a pack's setting; may be repeated
    #[arg(long, value_name = "PACK.KEY=VALUE")]
    set: Vec<String>,
    /// Use the indexes as they were last fetched
    #[arg(long)]
    offline: bool,
    /// Leave compiling to each pack's first call
    #[arg(long, conflicts_with = "precompile")]
    no_compile: bool,
}

pub(super) fn lock(global: &Global, LockArgs { packs, drop, grants }: &LockArgs) -> Outcome {
    let (root, state) = (global.root()?, Shop::open(global, true)?.client.store().read()?);
    let earlier = Lock::read(&root)?;
    let had: Vec<_> = match &earlier {
        Some(earlier) => earlier.packs.keys().collect(),
        None => state.packs.keys().filter(|_| packs.is_empty()).collect(),
    };
    if let Some(name) = had.iter().find(|name| !state.packs.contains_key(**name) && !drop.contains(name)) {
        return Err(Report::usage(format!(
            "`{name}` is in the lock file, and is not installed. Run `toolcrib sync` first, or add `--drop {name}`."
        )));
    }
    drop.iter().filter(|name| !had.contains(name)).try_for_each(|name| state.pack(name).map(|_| ()))?;
    let names: Vec<_> = had.into_iter().chain(packs).filter(|name| !drop.contains(name)).cloned().collect();
    let lock = Lock::of(&state, &names, &root, earlier.as_ref())?;
    if let Some(name) = drop.iter().find(|name| lock.packs.contains_key(*name)) {
        return Err(Report::usage(format!("Another locked pack needs `{name}`. Drop that too.")));
    }
    let mut text = written(&lock);
    if let Some(file) = grants {
        let shown = quote(&file.to_string_lossy());
        if file.symlink_metadata().is_ok() {
            return Err(Report::usage(format!("{shown} exists. Remove it first, or choose another name.")));
        }
        toolcrib_author::save(file, Grants::text_of(&state, &lock)?.as_bytes())?;
        text += &format!("Wrote their grants to {shown}. Whoever can change that file decides what they may do.\n");
    }
    lock.save()?;
    Ok(Report::done(text, json!({ "packs": lock.packs })))
}

pub(super) fn sync(global: &Global, args: &Args) -> Outcome {
    let (root, shop) = (global.root()?, Shop::open(global, args.offline)?);
    let (client, grants) = (&shop.client, args.grants.as_deref().map(Grants::read).transpose()?);
    let (lock, mut text) = match Lock::read(&root)? {
        Some(lock) => (lock, String::new()),
        None if args.locked || args.prune => {
            return Err(Report::usage(format!("This workspace has no {}. `toolcrib lock` writes one.", Lock::FILE)));
        }
        None => {
            let state = client.store().read()?;
            let lock = Lock::of(&state, &Vec::from_iter(state.packs.keys().cloned()), &root, None)?;
            lock.save()?;
            (lock.clone(), written(&lock))
        }
    };

    for (name, market) in shop.wait(client.missing_markets(&lock))? {
        let location = lock.locate(market)?;
        if !grants.as_ref().is_some_and(|grants| grants.trusts(&market.key)) {
            let place = quote(&location.to_string());
            let question =
                format!("The lock file would add the market `{name}` at {place}, with the key {}", market.key);
            consent::confirm(global, &question).map_err(|mut refusal| {
                refusal.message.extend(grants.iter().map(|_| " A grants file agrees by having that key in `markets`."));
                refusal
            })?;
        }
        shop.wait(client.add_market(name, location, &market.key, None, None))?;
        // At once, since it stays even if a pack is then refused.
        warn(format_args!("Added the market `{name}`."));
    }
    for (name, source) in client.new_addresses(&lock)? {
        if !grants.as_ref().is_some_and(|grants| grants.lets_fetch(name)) {
            consent::confirm(global, &format!("The lock file would fetch `{name}` from {source}"))?;
        }
    }
    let steps = shop.wait(client.plan_sync(&lock, args.unsigned))?;
    check_settings(&steps.iter().map(|step| &step.manifest).collect::<Vec<_>>(), &args.set)?;
    let mut offers = Vec::new();
    for step in steps {
        offers.push(match grants.as_ref().filter(|grants| grants.covers(step.name())) {
            Some(grants) => grants.offer(step)?,
            None => consent::offer(global, step, &args.set)
                .and_then(|mut offer| consent::agree(global, &mut offer).map(|()| offer))?,
        });
    }
    let others: Vec<_> =
        client.store().read()?.packs.into_keys().filter(|name| !lock.packs.contains_key(name)).collect();
    let removals = if args.prune { &others[..] } else { &[] };
    let rules = shop.apply(&offers, removals, !args.precompile && !args.no_compile)?;

    let (changes, mut json) = outcomes(&offers);
    text += &changes;
    rules.iter().for_each(|rule| text += &format!("Removed the rule {rule}.\n"));
    if !others.is_empty() {
        let others = listed(&others.iter().map(ToString::to_string).collect::<Vec<_>>());
        text += &if args.prune {
            format!("Removed {others}.\n")
        } else {
            format!("Not in the lock file, and left installed: {others}.\n")
        };
    }
    (json["removed"], json["others"]) = (json!(removals), json!(others[removals.len()..]));
    if args.precompile {
        let count = precompile(&shop, &client.store().read()?)?;
        text += &format!("Compiled {count} packs into {}.\n", quote(&client.store().folder().to_string_lossy()));
    }
    Ok(Report::done(if text.is_empty() { "The lock file has no packs.".to_owned() } else { text }, json))
}

fn written(lock: &Lock) -> String {
    let packs: Vec<_> = lock.packs.iter().map(|(name, pack)| format!("{name} {}", pack.version)).collect();
    format!("Wrote {}, with {}.\n", Lock::FILE, if packs.is_empty() { "no packs".to_owned() } else { listed(&packs) })
}

/// The built-in packs too, since the image has to run those as well.
fn precompile(shop: &Shop, state: &State) -> Result<usize, Error> {
    type Read<'a> = Box<dyn Fn() -> Result<Pack, Error> + 'a>;
    let built_in = shop.host.packs().map(|(pack, _)| {
        (pack.manifest().name.to_string(), pack.bytes().len() as u64, Box::new(|| Ok(pack.clone())) as Read)
    });
    let installed = state.packs.iter().map(|(name, pack)| {
        let read = || Pack::from_bytes(shop.client.store().pack(name, &pack.current)?, &shop.host.config().limits);
        (name.to_string(), pack.current.size, Box::new(read) as Read)
    });
    let all: Vec<_> = built_in.chain(installed).collect();
    let digests = RefCell::new(Vec::new());
    progress::compiling(&all, |read| {
        let pack = read()?;
        digests.borrow_mut().push(pack.digest().to_owned());
        shop.host.compile_into_store(&pack)
    })?;
    shop.host.keep_compiled_in_store(&digests.borrow());
    Ok(all.len())
}
