//! Packs' own keys and values, for the length of a session.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::sync::Arc;

use parking_lot::Mutex;
use toolcrib_policy::{Error, PackName, Size, Tier, Use};

use crate::frame::Frame;

/// What an entry costs beyond its key and value, so that empty ones cannot be stored without end.
const OVERHEAD: usize = 64;

/// Apart by publisher too, and by tier and by network, or a tool that may read could leave its findings for one
/// that may send.
type Owner = (PackName, String, Tier, bool);

#[derive(Default)]
pub(crate) struct Stores(Mutex<HashMap<Owner, Arc<Mutex<Store>>>>);

pub(crate) struct Store {
    entries: BTreeMap<String, Vec<u8>>,
    bytes: usize,
    quota: Size,
}

impl Stores {
    pub(crate) fn open(&self, frame: &Frame) -> Arc<Mutex<Store>> {
        let pack = frame.tool.owner.pack.manifest().name.clone();
        let owner =
            (pack, frame.tool.owner.keeper.clone(), frame.authority.tier(), frame.authority.held().has(Use::Hosts));
        let empty = || Arc::new(Mutex::new(Store { entries: BTreeMap::new(), bytes: 0, quota: frame.limits().state }));
        self.0.lock().entry(owner).or_insert_with(empty).clone()
    }
}

impl Store {
    pub(crate) fn get(&self, key: &str) -> Option<&Vec<u8>> {
        self.entries.get(key)
    }

    /// Sets or deletes every key, or none if the result would be over the quota.
    pub(crate) fn set(&mut self, changes: impl IntoIterator<Item = (String, Option<Vec<u8>>)>) -> Result<(), Error> {
        let changes: BTreeMap<_, _> = changes.into_iter().collect();
        let cost = |key: &str, value: Option<&Vec<u8>>| value.map_or(0, |value| OVERHEAD + key.len() + value.len());
        let freed: usize = changes.keys().map(|key| cost(key, self.get(key))).sum();
        let bytes = self.bytes - freed + changes.iter().map(|(key, value)| cost(key, value.as_ref())).sum::<usize>();
        if bytes > self.quota.bytes() {
            return Err(Error::limit(format!("The pack's store is full at {} (`state` under [limits]).", self.quota)));
        }
        self.bytes = bytes;
        for (key, value) in changes {
            match value {
                Some(value) => self.entries.insert(key, value),
                None => self.entries.remove(&key),
            };
        }
        Ok(())
    }

    pub(crate) fn scan(&self, prefix: &str, after: Option<&str>, limit: usize) -> Vec<(String, Vec<u8>)> {
        let start = after.filter(|after| *after >= prefix).map_or(Bound::Included(prefix), Bound::Excluded);
        let entries = self.entries.range::<str, _>((start, Bound::Unbounded));
        let matching = entries.take_while(|(key, _)| key.starts_with(prefix)).take(limit);
        matching.map(|(key, value)| (key.clone(), value.clone())).collect()
    }
}
