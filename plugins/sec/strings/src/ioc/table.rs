//! Counts indicators, in bounded room.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::kinds::{Kind, Verdict};

/// For each kind, so that a flood of one does not hide the others.
const MOST_VALUES: usize = 50_000;
const MOST_BYTES: usize = 4 << 20;

/// One value, however often and in whatever spelling it was written.
#[derive(Debug, PartialEq, Eq)]
pub struct Indicator {
    /// What it is.
    pub kind: Kind,
    /// In its usual spelling, and not defanged.
    pub value: String,
    /// How often it occurs.
    pub count: u64,
}

/// What an [`Extractor`](super::Extractor) found.
#[derive(Debug, PartialEq, Eq)]
pub struct Findings {
    /// By kind, and then the most frequent first.
    pub indicators: Vec<Indicator>,
    /// The kinds whose tables filled, each with the number of occurrences that found no room.
    pub overflows: Vec<(Kind, u64)>,
    /// Occurrences left out as doubtful.
    pub doubtful: u64,
    /// Wide strings of which only the first [`KEPT`](crate::scan::KEPT) characters were searched.
    pub cut_strings: u64,
}

#[derive(Default)]
struct Shelf {
    values: BTreeMap<String, Entry>,
    bytes: usize,
    overflow: u64,
}

struct Entry {
    count: u64,
    /// Where the key is not fit to show.
    spelling: Option<String>,
}

pub struct Table {
    shelves: [Shelf; Kind::ALL.len()],
    keeps_doubtful: bool,
    doubtful: u64,
}

impl Table {
    pub fn new(keeps_doubtful: bool) -> Self {
        Self { shelves: Default::default(), keeps_doubtful, doubtful: 0 }
    }

    pub fn count(&mut self, kind: Kind, Verdict { value, is_doubtful }: Verdict) {
        if is_doubtful && !self.keeps_doubtful {
            self.doubtful += 1;
            return;
        }
        let shelf = &mut self.shelves[kind as usize];
        let (key, spelling) =
            if kind == Kind::Registry { (value.to_ascii_lowercase(), Some(value)) } else { (value, None) };
        if let Some(entry) = shelf.values.get_mut(&key) {
            entry.count += 1;
        } else if shelf.values.len() < MOST_VALUES && shelf.bytes < MOST_BYTES {
            shelf.bytes += key.len();
            shelf.values.insert(key, Entry { count: 1, spelling });
        } else {
            shelf.overflow += 1;
        }
    }

    pub fn findings(self, cut_strings: u64) -> Findings {
        let (mut indicators, mut overflows) = (Vec::new(), Vec::new());
        for (kind, shelf) in Kind::ALL.into_iter().zip(self.shelves) {
            overflows.extend((shelf.overflow > 0).then_some((kind, shelf.overflow)));
            for (key, Entry { count, spelling }) in shelf.values {
                indicators.push(Indicator { kind, value: spelling.unwrap_or(key), count });
            }
        }
        indicators.sort_by_key(|indicator| (indicator.kind as u8, Reverse(indicator.count)));
        Findings { indicators, overflows, doubtful: self.doubtful, cut_strings }
    }
}
