//! Keeps one record of a kind for each session, in the workspace's durable store.
//!
//! A session writes only its own key, so two hosts never overwrite each other. A restart is a new session, and so
//! one that has written nothing is shown the workspace's newest record, and can go back from there to its own.

use std::cmp::Reverse;
use std::time::{Duration, UNIX_EPOCH};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toolcrib_sdk::state::{self, Lifetime, Store};
use toolcrib_sdk::{Error, Result, Value, json, serde_json, session};

const FORMAT: u64 = 1;
/// With both kinds at their largest, this many fill half of the store's usual quota.
const MOST_SESSIONS: usize = 64;
pub(crate) const LARGEST: usize = 64 << 10;

pub(crate) struct Shelf {
    kind: &'static str,
    store: Store,
    /// A copy of its own record, which busier sessions cannot push out.
    at_hand: Store,
}

pub(crate) struct Found<T> {
    pub(crate) value: T,
    /// How long ago another session wrote it, if it is not this one's.
    age: Option<Duration>,
    /// The `earlier` that shows the record before it, if there is one.
    pub(crate) before: Option<usize>,
}

struct Stored {
    key: String,
    time: u64,
    bytes: Vec<u8>,
}

impl Shelf {
    pub(crate) fn open(kind: &'static str) -> Result<Self> {
        Ok(Self { kind, store: state::open(Lifetime::Workspace)?, at_hand: state::open(Lifetime::Session)? })
    }

    pub(crate) fn put(&self, value: &Value) -> Result<()> {
        let (own, mut others) = (self.own_key(), self.newest_first()?);
        // The newest must stay the newest if the clock is set back.
        let time = now().max(others.first().map_or(0, |newest| newest.time + 1));
        let record = json!({ "format": FORMAT, "time": time, "value": value }).to_string();
        if record.len() > LARGEST {
            return Err(Error::limit(format!("A {} may be 64 KiB at most. Keep the detail in a file.", self.kind)));
        }
        others.retain(|other| other.key != own);
        let oldest = others.into_iter().skip(MOST_SESSIONS - 1).map(|old| (old.key, None));
        let own = [(own, Some(record.into_bytes()))];
        self.store.set_many(&oldest.chain(own.clone()).collect::<Vec<_>>())?;
        self.at_hand.set_many(&own)
    }

    /// Its own record. With none, the workspace's newest, or the one that is `earlier` places before that.
    pub(crate) fn get<T: DeserializeOwned>(&self, earlier: Option<i64>) -> Result<Option<Found<T>>> {
        let key = self.own_key();
        let (mut record, age, before) = match self.store.get(&key)?.or(self.at_hand.get(&key)?) {
            Some(own) => (parse(&own), None, None),
            None => {
                let mut all = self.newest_first()?;
                let Some(last) = all.len().checked_sub(1) else { return Ok(None) };
                let place = usize::try_from(earlier.unwrap_or_default()).ok().filter(|place| *place <= last);
                let place = place.ok_or_else(|| Error::invalid(format!("`earlier` must be from 0 to {last}.")))?;
                let Stored { time, bytes, .. } = all.swap_remove(place);
                let age = Duration::from_micros(now().saturating_sub(time));
                (parse(&bytes), Some(age), (place < last).then_some(place + 1))
            }
        };
        let value = (record["format"] == FORMAT).then(|| serde_json::from_value(record["value"].take()).ok());
        let unreadable =
            || Error::failed(format!("The {} is in a newer Toolcrib's format. Write a new one.", self.kind));
        Ok(Some(Found { value: value.flatten().ok_or_else(unreadable)?, age, before }))
    }

    fn own_key(&self) -> String {
        format!("{}/{}", self.kind, session::id())
    }

    fn newest_first(&self) -> Result<Vec<Stored>> {
        let entries = self.store.scan(&format!("{}/", self.kind), None, u32::MAX)?;
        let mut records: Vec<_> =
            entries.into_iter().map(|(key, bytes)| Stored { time: time_of(&bytes), key, bytes }).collect();
        records.sort_by_key(|record| Reverse(record.time));
        Ok(records)
    }
}

impl<T> Found<T> {
    /// A line to follow the record, if it is another session's.
    pub(crate) fn note(&self) -> String {
        let Some(minutes) = self.age.map(|age| age.as_secs() / 60) else { return String::new() };
        let age = match minutes {
            0..120 => format!("{minutes} min"),
            120..2880 => format!("{} hours", minutes / 60),
            _ => format!("{} days", minutes / 1440),
        };
        let before = self.before.map(|place| format!(" earlier={place} shows the one before.")).unwrap_or_default();
        format!("\n[Written {age} ago by another session, or before a restart. This one has written none.{before}]")
    }
}

fn parse(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap_or_default()
}

/// In microseconds since 1970.
fn now() -> u64 {
    UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as u64)
}

/// Each write needs every record's time, so their values are passed over and not built.
fn time_of(record: &[u8]) -> u64 {
    #[derive(Deserialize)]
    struct Stamp {
        time: u64,
    }
    serde_json::from_slice(record).map_or(0, |Stamp { time }| time)
}
