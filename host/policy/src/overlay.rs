//! A workspace's own config, laid over the user's.
//!
//! Anyone may have written it, so until a person trusts it only what tightens is taken. That is
//! chosen key by key: a setting that this file does not know of is ignored, and reported.

use toml::{Table, Value};

use crate::document::parse;
use crate::{Config, DocumentError, Mode, Scope, Size, Span, Unlisted, decode_document, quote};

/// A workspace's `.toolcrib/config.toml`.
#[derive(Clone, Debug)]
pub struct Overlay {
    config: Config,
    /// The keys that the file sets, with their values spelt as a config is printed.
    written: Table,
}

impl Overlay {
    /// Reads the file's bytes. It may name the modes that `user` defines.
    pub fn parse(bytes: &[u8], user: &Config) -> Result<Self, DocumentError> {
        let text = decode_document(bytes)?;
        let config = Config::parse_knowing(&text, &user.modes)?;
        let written = only_keys_of(&parse(&text)?, printed(&config)?);
        Ok(Self { config, written })
    }

    /// All of it over `user`: lists are joined, and single values are the workspace's.
    pub fn trusted(&self, user: &Config) -> Result<Config, DocumentError> {
        let mut merged = printed(user)?;
        merge(&mut merged, &self.written);
        let unplaced = |error: DocumentError| DocumentError::new(error.message);
        let mut config = Config::parse(merged.to_string().as_bytes()).map_err(unplaced)?;
        config.packs.clone_from(&user.packs);
        // It has no list of exceptions, so this is how a project says that its samples are meant to be run.
        if self.sets("files", "samples") {
            config.files.samples.clone_from(&self.config.files.samples);
        }

        self.narrow_packs(&mut config);
        for (name, theirs) in &self.config.packs {
            config.packs.entry(name.clone()).or_default().settings.extend(theirs.settings.clone());
        }
        Ok(config)
    }

    /// What of it tightens `user`, and the keys that were ignored in whole or in part.
    pub fn untrusted(&self, user: &Config) -> Result<(Config, Vec<String>), DocumentError> {
        let (mut config, theirs) = (user.clone(), &self.config);

        let mut taken = Table::new();
        for (table, key) in [("files", "hidden"), ("files", "protected"), ("files", "samples"), ("network", "deny")] {
            if let Some(entries) = self.written.get(table).and_then(|table| table.get(key)) {
                merge(&mut taken, &nested(table, key, entries));
            }
        }
        let limits = printed(&user.limits)?;
        for (key, value) in self.written.get("limits").and_then(Value::as_table).into_iter().flatten() {
            if limits.get(key).and_then(amount).zip(amount(value)).is_some_and(|(ours, theirs)| theirs < ours) {
                merge(&mut taken, &nested("limits", key, value));
            }
        }
        let mut merged = printed(user)?;
        merge(&mut merged, &taken);
        let merged: Config = merged.try_into().map_err(DocumentError::new)?;
        (config.files, config.network, config.limits) = (merged.files, merged.network, merged.limits);

        join(&mut config.rules.ask, &theirs.rules.ask);
        join(&mut config.rules.deny, &theirs.rules.deny);
        config.rules.ask_every_call |= theirs.rules.ask_every_call;
        for (name, mode) in theirs.modes.iter().filter(|(name, _)| user.mode_named(name).is_ok()) {
            let ours = config.modes.entry(name.clone()).or_default();
            join(&mut ours.ask, &mode.ask);
            join(&mut ours.deny, &mode.deny);
        }
        if self.written.contains_key("mode") {
            lower_mode(&mut config, &theirs.mode);
        }
        config.modes.retain(|_, mode| *mode != Default::default());

        // Where the user denies what no prefix names, a new prefix that asks would open a way.
        let opens_nothing = |prefix: &&String| {
            let mut named = user.commands.allow.iter().chain(&user.commands.ask);
            user.commands.others != Unlisted::Deny || named.any(|known| words(prefix).starts_with(&words(known)))
        };
        join(&mut config.commands.ask, theirs.commands.ask.iter().filter(opens_nothing));
        join(&mut config.commands.deny, &theirs.commands.deny);
        config.commands.others = config.commands.others.max(theirs.commands.others);
        if self.sets("network", "registries") {
            config.network.registries &= theirs.network.registries;
        }
        if self.written.contains_key("confinement") {
            config.confinement = config.confinement.max(theirs.confinement);
        }
        self.narrow_packs(&mut config);

        let mut written = self.written.clone();
        let packs = written.get_mut("packs").and_then(Value::as_table_mut).into_iter().flatten();
        packs.filter_map(|(_, pack)| pack.as_table_mut()).for_each(|pack| pack.retain(|key, _| key == "settings"));
        let mut ignored = not_in_force(&written, Some(&printed(&config)?), "");
        if self.sets("files", "samples")
            && config.files.samples.as_slice().len() > theirs.files.samples.as_slice().len()
        {
            ignored.push(quote("files.samples"));
        }

        Ok((config, ignored))
    }

    fn sets(&self, table: &str, key: &str) -> bool {
        self.written.get(table).and_then(|table| table.get(key)).is_some()
    }

    /// These keys only ever take away, so the user's and the workspace's both hold. A pack's `settings` are not
    /// among them: one could move a secret, or name a program.
    fn narrow_packs(&self, config: &mut Config) {
        let both = |ours: &Option<Scope>, theirs: &Option<Scope>| {
            ours.iter().chain(theirs).cloned().reduce(|ours, theirs| ours.intersect(&theirs))
        };
        for (name, theirs) in &self.config.packs {
            let ours = config.packs.entry(name.clone()).or_default();
            ours.tier = ours.tier.into_iter().chain(theirs.tier).min();
            (ours.read, ours.write) = (both(&ours.read, &theirs.read), both(&ours.write, &theirs.write));
        }
    }
}

/// Starts in `lower` if it is lower. The rules of the user's mode go along, or changing the mode
/// would be a way round them.
fn lower_mode(config: &mut Config, lower: &Mode) {
    if lower.name() == config.mode.name() || !Mode::all().contains(lower) || !lower.is_within(&config.mode) {
        return;
    }
    let before: Vec<_> = config.mode.lineage().filter_map(|name| config.modes.get(name)).cloned().collect();
    let rules = config.modes.entry(lower.name().to_owned()).or_default();
    rules.allow.retain(|pattern| before.iter().any(|mode| mode.allow.contains(pattern)));
    for mode in &before {
        join(&mut rules.ask, &mode.ask);
        join(&mut rules.deny, &mode.deny);
    }
    config.mode = lower.clone();
}

fn printed(settings: &impl serde::Serialize) -> Result<Table, DocumentError> {
    Table::try_from(settings).map_err(DocumentError::new)
}

fn nested(table: &str, key: &str, value: &Value) -> Table {
    Table::from_iter([(table.to_owned(), Table::from_iter([(key.to_owned(), value.clone())]).into())])
}

fn only_keys_of(written: &Table, all: Table) -> Table {
    let kept = all.into_iter().filter_map(|(key, value)| match (written.get(&key)?, value) {
        (Value::Table(written), Value::Table(all)) => Some((key, only_keys_of(written, all).into())),
        (_, value) => Some((key, value)),
    });
    kept.collect()
}

fn merge(ours: &mut Table, theirs: &Table) {
    for (key, value) in theirs {
        match (ours.get_mut(key), value) {
            (Some(Value::Table(ours)), Value::Table(theirs)) => merge(ours, theirs),
            // A mode's `edits` is one setting, which joining would widen.
            (Some(Value::Array(ours)), Value::Array(theirs)) if key != "edits" => join(ours, theirs),
            _ => drop(ours.insert(key.clone(), value.clone())),
        }
    }
}

fn join<'a, T: Clone + PartialEq + 'a>(ours: &mut Vec<T>, theirs: impl IntoIterator<Item = &'a T>) {
    let more: Vec<_> = theirs.into_iter().filter(|entry| !ours.contains(entry)).cloned().collect();
    ours.extend(more);
}

fn words(prefix: &str) -> Vec<&str> {
    prefix.split_whitespace().collect()
}

/// A limit as it is printed. A time is tried first, since `10m` would also pass for a size.
fn amount(limit: &Value) -> Option<u128> {
    match limit {
        Value::Integer(count) => u128::try_from(*count).ok(),
        Value::String(text) => {
            let time = text.parse().map(|Span(time)| time.as_nanos());
            time.or_else(|_| text.parse().map(|Size(bytes)| bytes.into())).ok()
        }
        _ => None,
    }
}

fn not_in_force(written: &Table, in_force: Option<&Table>, above: &str) -> Vec<String> {
    let mut ignored = Vec::new();
    for (key, value) in written {
        let found = in_force.and_then(|table| table.get(key));
        let has = |entry| found.and_then(Value::as_array).is_some_and(|entries| entries.contains(entry));
        match value {
            Value::Table(table) => {
                ignored.extend(not_in_force(table, found.and_then(Value::as_table), &format!("{above}{key}.")));
            }
            Value::Array(entries) if entries.iter().all(has) => {}
            _ if found == Some(value) => {}
            _ => ignored.push(quote(&format!("{above}{key}"))),
        }
    }
    ignored
}
