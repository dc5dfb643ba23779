//! One verified pack, on its way into the store.

use std::fs::File;
use std::os::unix::fs::FileExt;

use serde_json::{Map, Value};
use toolcrib_policy::{Error, Manifest, PackName, Param};

use super::Client;
use super::choosing::shadowing;
use crate::listing::unfit_wit;
use crate::store::{MANIFEST, PACK};
use crate::{Choice, Digest, Installed, Parcel, PublicKey, Signer, Source, State, Store, Stored, about, distrust};

/// A pack whose file has passed every check. What it is granted is yet to be settled: see [`Self::offer`].
#[non_exhaustive]
pub struct Step {
    /// What it says of itself, with no setting filled in.
    pub manifest: Manifest,
    /// Who signed it.
    pub signer: Option<Signer>,
    /// How the store will have it.
    pub stored: Stored,
    /// What it takes the place of.
    pub before: Option<Installed>,
    /// The pack that needs it, unless the user named it.
    pub needed_by: Option<PackName>,
    /// What the user may want to know.
    pub notes: Vec<String>,
    /// What a person has to agree to, though its grant may be the same.
    pub(crate) cautions: Vec<String>,
    /// The key of the market that it comes from.
    pub(crate) operator: Option<Signer>,
    pub(crate) choice: Choice,
    pub(crate) tie: Tie,
    /// Whether the user named its key.
    pub(crate) is_vouched: bool,
    /// The manifest of what it takes the place of, with that one's settings.
    pub(crate) old: Option<Manifest>,
    manifest_text: Vec<u8>,
    /// None if the store has the file.
    spooled: Option<File>,
    store: Store,
}

/// How its signer stands to the pinned key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tie {
    /// Nothing is pinned.
    New,
    Same,
    /// The pinned key handed over to it.
    Successor,
    /// It handed over to the pinned key, perhaps because it was stolen.
    Retired,
    Other,
}

impl Step {
    pub(super) fn new(
        client: &Client,
        state: &State,
        parcel: Parcel,
        source: Source,
        choice: Choice,
    ) -> Result<Self, Error> {
        let (title, store) = (parcel.to_string(), client.store.clone());
        let Parcel { bytes, digest, manifest, signer, wit, manifest_text } = parcel;
        let (name, before) = (&manifest.name, state.packs.get(&manifest.name).cloned());
        if let Some(why) = unfit_wit(wit.as_ref()) {
            return Err(Error::failed(format!("{title} {why}. Upgrade Toolcrib, or take an older version.")));
        }
        (client.vet)(&bytes, &client.limits).map_err(about(&title))?;
        if let Some(Stored { source: had, .. }) = before.as_ref().map(|before| &before.current)
            && had.market() != source.market()
        {
            return Err(shadowing(name, had, &source));
        }
        let known = before.iter().flat_map(|before| before.previous.iter().chain([&before.current]));
        let known = known.into_iter().find(|known| known.digest == digest);
        let is_current = before.as_ref().is_some_and(|before| before.current.digest == digest);
        known.filter(|_| !is_current).map_or(Ok(()), |known| known.check_not_revoked(name))?;

        let tie = match (before.as_ref().and_then(|before| before.publisher.as_ref()), &signer) {
            _ if is_current => Tie::Same,
            (None, _) => Tie::New,
            (Some(pinned), Some(signer)) if signer.key == pinned.key => Tie::Same,
            (Some(pinned), Some(signer)) if signer.follows(&pinned.key) => Tie::Successor,
            // These very bytes were installed while that key still held.
            (Some(pinned), Some(signer)) if pinned.follows(&signer.key) => known.map_or(Tie::Retired, |_| Tie::Same),
            (Some(_), _) => Tie::Other,
        };
        let stored = Stored {
            version: manifest.version.clone(),
            digest,
            size: bytes.len() as u64,
            source,
            key: signer.as_ref().map(|signer| signer.key),
            dependencies: manifest.dependencies.clone(),
            tools: manifest.tools.iter().map(|tool| (tool.name.tool().to_owned(), tool.glance())).collect(),
            yanked: known.and_then(|known| known.yanked.clone()),
            revoked: known.and_then(|known| known.revoked.clone()),
            manifest: Digest::of(&manifest_text),
        };
        if !is_current && stored.source.market().is_none() {
            super::applying::check_not_withdrawn(&client.indexes(&state.markets), name, &stored)?;
        }
        let operator = stored.source.market().and_then(|market| Some(state.markets.get(market)?.operator.clone()));
        let old = before.as_ref().and_then(|before| {
            let written = if is_current { Ok(manifest.clone()) } else { store.manifest(name, &before.current) };
            Some(written.ok()?.with_settings(before.settings.clone()).ok()?.0)
        });
        let is_kept = known.is_some() && store.file(&digest, PACK, stored.size).is_some();
        let spooled = if is_kept { None } else { Some(store.spool(&bytes)?) };
        let (needed_by, notes, cautions, is_vouched) = Default::default();
        Ok(Self {
            manifest,
            signer,
            stored,
            before,
            needed_by,
            notes,
            cautions,
            operator,
            choice,
            tie,
            is_vouched,
            old,
            manifest_text,
            spooled,
            store,
        })
    }

    /// The pack's name.
    pub fn name(&self) -> &PackName {
        &self.manifest.name
    }

    /// Whether that very file is the one installed.
    pub fn is_current(&self) -> bool {
        self.before.as_ref().is_some_and(|before| before.current.digest == self.stored.digest)
    }

    /// Whether the store lacks its file, or has a damaged one.
    pub fn brings_a_file(&self) -> bool {
        self.spooled.is_some()
    }

    /// Whether its key is neither the pinned one nor a successor of it, and the user has not named it.
    /// Only a person who reads the question may agree to that.
    pub fn changes_key(&self) -> bool {
        matches!(self.tie, Tie::Retired | Tie::Other) && !self.is_vouched
    }

    /// The pinned key, if that has handed over to this one's.
    pub fn rotated_from(&self) -> Option<PublicKey> {
        Some(self.before.as_ref()?.publisher.as_ref()?.key).filter(|_| self.tie == Tie::Successor)
    }

    /// Refuses a step that [changes the key](Self::changes_key).
    pub fn check_key(&self) -> Result<(), Error> {
        let Some(pinned) =
            self.before.as_ref().and_then(|before| before.publisher.as_ref()).filter(|_| self.changes_key())
        else {
            return Ok(());
        };
        let (name, version) = (self.name(), &self.stored.version);
        let (signed, remedy) = match self.stored.key {
            Some(key) => {
                (format!("is signed by another key, {key}"), "at a terminal, or by naming the new key with `--key`")
            }
            None => ("is not signed".to_owned(), "at a terminal"),
        };
        Err(distrust(
            format!("{name} {version} {signed}, and `{name}` is pinned to {}", pinned.key),
            format!("The installed version stays. The user can agree to the change {remedy}."),
        ))
    }

    /// Holds it to a key that the user named.
    pub fn vouch(&mut self, key: &PublicKey) -> Result<(), Error> {
        let follows = self.signer.as_ref().is_some_and(|signer| signer.follows(key));
        // Whoever steals a retired key can have it hand over a second time.
        let pinned = self.before.as_ref().and_then(|before| before.publisher.as_ref());
        let is_retired = pinned.is_some_and(|pinned| pinned.key != *key && pinned.follows(key));
        self.is_vouched = follows && (!is_retired || self.stored.key == Some(*key));
        if follows {
            return self.check_key();
        }
        let signed = self.stored.key.map_or("is not signed".to_owned(), |own| format!("is signed by {own}"));
        let cause = format!("{} {} {signed}, not by {key}", self.name(), self.stored.version);
        Err(distrust(cause, "Check both the pack and the key with its publisher."))
    }

    /// Has a person asked if it goes back from a version that nothing is known against.
    pub(super) fn caution_if_older(&mut self) {
        let sound = self.before.as_ref().map(|before| &before.current).filter(|current| current.revoked.is_none());
        if let Some(Stored { version, .. }) = sound.filter(|current| current.version > self.stored.version) {
            self.cautions
                .push(format!("It is older than the {version} that you have, and takes its place everywhere."));
        }
    }

    /// The settings that it cannot do without, and that are neither given nor stored.
    pub fn missing_settings<'a>(&'a self, given: &Map<String, Value>) -> Vec<(&'a str, &'a Param)> {
        let stored = |name: &str| self.before.as_ref().is_some_and(|before| before.settings.contains_key(name));
        self.manifest.needed_settings().filter(|(name, _)| !given.contains_key(*name) && !stored(name)).collect()
    }

    /// Its file.
    pub fn bytes(&self) -> Result<Vec<u8>, Error> {
        let Some(file) = &self.spooled else { return self.store.pack(self.name(), &self.stored) };
        let mut bytes = vec![0; usize::try_from(self.stored.size).unwrap_or(0)];
        file.read_exact_at(&mut bytes, 0).map_err(|error| self.store.unwritable(&error))?;
        Ok(bytes)
    }

    /// Puts its files in the store, in a change.
    pub(super) fn put_files(&self) -> Result<(), Error> {
        let Stored { digest, manifest, size, .. } = &self.stored;
        if self.spooled.is_some() || !self.store.path(digest, PACK).exists() {
            self.store.put(digest, PACK, &self.bytes()?[..])?;
        }
        if self.store.file(manifest, MANIFEST, *size).is_none() {
            self.store.put(manifest, MANIFEST, &self.manifest_text[..])?;
        }
        Ok(())
    }
}
