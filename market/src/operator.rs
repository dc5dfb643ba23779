//! A market's own folder, as its operator changes it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use semver::Version;
use toolcrib_packfile::{read_bounded, save};
use toolcrib_policy::{Error, Limits, PackName, Span, did_you_mean};

use crate::location::{INDEX_FILE, pack_path};
use crate::{Digest, Header, Index, Key, Listing, Parcel, Release, about, cannot, distrust, shown, site};

/// Every user downloads these with the index.
const LONGEST_CAPABILITIES: usize = 16 << 10;
const MOST_DEPENDENCIES: usize = 64;
const LONGEST_REASON: usize = 300;

/// A market's folder, locked against other changes. Its index stays as it was until [`Self::commit`].
pub struct MarketFolder {
    folder: PathBuf,
    limits: Limits,
    index: Index,
    header: Header,
    changed: BTreeMap<PackName, Listing>,
    /// Each new release's digest, and the file that it came from.
    added: Vec<(Digest, PathBuf)>,
    _lock: File,
}

/// What an operator says of a published version.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Withdrawal<'a> {
    /// It is no longer offered, for this reason.
    Yank(&'a str),
    /// It is offered again.
    Unyank,
    /// It must not run, for this reason. That is final.
    Revoke(&'a str),
}

impl MarketFolder {
    /// Starts a market with no packs.
    pub fn init(folder: &Path, name: PackName, valid_for: Span, key: &Key, limits: &Limits) -> Result<Self, Error> {
        fs::create_dir_all(folder).map_err(cannot("make", folder))?;
        let held = lock(folder)?;
        let mut own = [INDEX_FILE].into_iter().chain(site::FILES).map(|name| folder.join(name));
        if let Some(taken) = own.find(|path| path.symlink_metadata().is_ok()) {
            return Err(Error::invalid(format!("{} exists. Start a market in a new folder.", shown(&taken))));
        }
        let header = Header::new(name, None, valid_for, key.signer().clone())?;
        Ok(Self::new(folder, limits, Index::sign(header.clone(), &[], key)?, header, held))
    }

    /// Opens a market. Its index may have expired.
    pub fn open(folder: &Path, limits: &Limits) -> Result<Self, Error> {
        let path = folder.join(INDEX_FILE);
        if !path.exists() {
            return Err(no_market_in(folder));
        }
        let held = lock(folder)?;
        let bytes = read_bounded(&path, limits.index_file.0).map_err(cannot("read", &path))?;
        let index = Index::verify(bytes.ok_or_else(|| too_large(limits))?, None).map_err(about(&shown(&path)))?;
        let header = index.header().clone();
        Ok(Self::new(folder, limits, index, header, held))
    }

    fn new(folder: &Path, limits: &Limits, index: Index, header: Header, held: File) -> Self {
        let (changed, added) = Default::default();
        Self { folder: folder.to_owned(), limits: limits.clone(), index, header, changed, added, _lock: held }
    }

    /// The index as it was opened.
    pub fn index(&self) -> &Index {
        &self.index
    }

    /// The next index's header, whose name, address and lifetime may be changed.
    pub fn header_mut(&mut self) -> &mut Header {
        &mut self.header
    }

    /// Adds a pack that was read from `file`. Returns false if the market has it already.
    ///
    /// A name belongs to whoever published it first, and to that key's successors, unless it `changes_hands`.
    pub fn add(&mut self, parcel: &Parcel, file: &Path, changes_hands: bool) -> Result<bool, Error> {
        let Parcel { manifest, digest, .. } = parcel;
        let (name, version) = (&manifest.name, &manifest.version);
        let Some(signer) = &parcel.signer else {
            let remedy = "Its publisher signs it with `toolcrib pack sign FILE.wasm --key FILE`.";
            return Err(distrust(format!("{parcel} is not signed"), remedy));
        };
        let mut listing =
            self.listing(name).unwrap_or_else(|| Listing::new(name.clone(), version.clone(), signer.clone()));
        match listing.release(version) {
            // Its file and its page are written all the same, in case an earlier run was cut short.
            Some(known) if known.digest == *digest => {
                self.stage(listing, *digest, file);
                return Ok(false);
            }
            Some(_) => {
                let cause = format!("{parcel} is published already, as another file, and a version never changes");
                return Err(distrust(cause, "Give this one a new version."));
            }
            None => {}
        }
        if !changes_hands && !signer.follows(&listing.publisher.key) {
            let cause =
                format!("`{name}` belongs to {}, and {parcel} is signed by {}", listing.publisher.key, signer.key);
            let remedy =
                "Sign it with that key or its successor. The operator can pass the name on with `--new-publisher`.";
            return Err(distrust(cause, remedy));
        }
        if manifest.capabilities.to_table().to_string().len() > LONGEST_CAPABILITIES
            || manifest.dependencies.len() > MOST_DEPENDENCIES
        {
            return Err(Error::limit(format!(
                "{parcel} asks for too much to be listed: {MOST_DEPENDENCIES} dependencies and {} KiB of capabilities \
                 at most. Split it.",
                LONGEST_CAPABILITIES >> 10
            )));
        }
        listing.publisher = signer.clone();
        listing.releases.push(Release {
            version: version.clone(),
            digest: *digest,
            size: parcel.bytes.len() as u64,
            publisher: signer.key,
            tier: manifest.highest_tier(),
            wit: parcel.wit.clone(),
            dependencies: manifest.dependencies.clone(),
            published: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            yanked: None,
            revoked: None,
        });
        listing.releases.sort_by(|a, b| b.version.cmp(&a.version));
        self.stage(listing, *digest, file);
        Ok(true)
    }

    fn stage(&mut self, listing: Listing, digest: Digest, file: &Path) {
        self.added.push((digest, file.to_owned()));
        self.changed.insert(listing.name.clone(), listing);
    }

    /// Yanks or revokes a version.
    pub fn withdraw(&mut self, name: &PackName, version: &Version, how: Withdrawal<'_>) -> Result<(), Error> {
        if matches!(how, Withdrawal::Yank(why) | Withdrawal::Revoke(why) if why.len() > LONGEST_REASON) {
            return Err(Error::invalid(format!("A reason may be {LONGEST_REASON} bytes at most. Link to the rest.")));
        }
        let mut listing = self.listing(name).ok_or_else(|| {
            let near = did_you_mean(name.as_str(), self.index.lines().map(|(name, _)| name));
            Error::not_found(format!("This market has no pack `{name}`.{near}"))
        })?;
        let versions: Vec<_> = listing.releases.iter().map(|release| release.version.to_string()).collect();
        let release = listing.releases.iter_mut().find(|release| release.version.cmp_precedence(version).is_eq());
        let missing =
            || Error::not_found(format!("`{name}` has no version {version}. It has {}.", versions.join(", ")));
        let release = release.ok_or_else(missing)?;
        match how {
            Withdrawal::Yank(reason) => release.yanked = Some(reason.to_owned()),
            Withdrawal::Unyank => release.yanked = None,
            Withdrawal::Revoke(reason) => release.revoked = Some(reason.to_owned()),
        }
        self.changed.insert(name.clone(), listing);
        Ok(())
    }

    /// A pack as the next index will have it.
    pub fn listing(&self, name: &PackName) -> Option<Listing> {
        self.changed.get(name).cloned().or_else(|| self.index.listing(name.as_str()))
    }

    /// A published pack's file.
    pub fn parcel(&self, digest: &Digest) -> Result<Parcel, Error> {
        self.read(digest, &self.folder.join(pack_path(digest)))
    }

    /// Writes the new packs, then the next index, then the site.
    pub fn commit(mut self, key: &Key) -> Result<Index, Error> {
        let operator = self.index.header().signer.key;
        if !key.signer().follows(&operator) {
            let cause = format!("this market is signed by {operator}, not by {}", key.signer().key);
            return Err(distrust(cause, "Use that key, or one that `toolcrib key rotate` made of it."));
        }
        for (digest, file) in &self.added {
            site::write(&self.folder, &pack_path(digest), &self.read(digest, file)?.bytes)?;
        }
        let (mut lines, mut pages) = (Vec::new(), Vec::new());
        let unpaged = self.index.lines().filter(|(name, _)| !self.folder.join(site::page_path(name)).exists());
        let unpaged: Vec<_> = unpaged.filter_map(|(name, _)| self.index.listing(name)).collect();
        let all =
            unpaged.into_iter().map(|listing| (listing.name.clone(), listing)).chain(std::mem::take(&mut self.changed));
        for (name, mut listing) in all.collect::<BTreeMap<_, _>>() {
            // A file that has gone missing must not stand in the way of revoking it.
            let parcel = listing.foremost().map(|release| self.parcel(&release.digest));
            let manifest = parcel.and_then(Result::ok).map(|parcel| parcel.manifest);
            listing.withdrawn = !listing.releases.iter().any(Release::is_offered);
            manifest.iter().for_each(|manifest| listing.describe(manifest));
            pages.push((site::page_path(name.as_str()), site::pack_page(&listing, manifest.as_ref())));
            lines.push((name, serde_json::to_vec(&listing).map_err(|error| Error::failed(error.to_string()))?));
        }
        let all = self.index.lines().chain(lines.iter().map(|(name, line)| (name.as_str(), &line[..])));
        let all: Vec<_> = all.collect::<BTreeMap<_, _>>().into_values().collect();
        let index = Index::sign(self.header.clone(), &all, key)?;
        if index.bytes().len() > self.limits.index_file.bytes() {
            return Err(too_large(&self.limits));
        }
        let path = self.folder.join(INDEX_FILE);
        save(&path, index.bytes()).map_err(cannot("write", &path))?;
        pages.iter().try_for_each(|(path, page)| site::write(&self.folder, path, page.as_bytes()))?;
        site::write_front(&self.folder, &index, key)?;
        Ok(index)
    }

    fn read(&self, digest: &Digest, file: &Path) -> Result<Parcel, Error> {
        Some(Parcel::read(file, &self.limits)?)
            .filter(|parcel| parcel.digest == *digest)
            .ok_or_else(|| distrust(format!("{} is no longer {digest}", shown(file)), "Publish the right file again."))
    }
}

pub(crate) fn no_market_in(folder: &Path) -> Error {
    Error::not_found(format!("{} is not a market. `toolcrib market init` makes one.", shown(folder)))
}

fn lock(folder: &Path) -> Result<File, Error> {
    File::open(folder).and_then(|held| held.lock().map(|()| held)).map_err(cannot("lock", folder))
}

fn too_large(limits: &Limits) -> Error {
    Error::limit(format!(
        "The index is larger than the {} that one may be (`index_file` under [limits]).",
        limits.index_file
    ))
}
